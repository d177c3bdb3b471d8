/* What `setup` has done to a virtual environment. It lies there, so it goes with it. */
#pragma once

#include "features/python/interpreter.h"

typedef struct {
    bool made;            /* `setup` made the virtual environment, so it may make it anew */
    bool finished;        /* and got as far as a working one */
    const char *packages; /* a hash of the steps that installed them, once those have all run */
    ce_strs held;         /* NAME==VERSION of what was installed then */
    const char *proof;    /* a hash of what was shown to work, and on which machine */
} ce_setup_record;

/* A file of `setup`'s own in the virtual environment. */
const char *ce_setup_file(ce_arena *arena, const char *venv, const char *name);

/* One that is absent or damaged reads as empty, and everything is then done again. */
ce_error *ce_setup_record_read(ce_arena *arena, const char *venv, ce_setup_record *out);
ce_error *ce_setup_record_write(ce_arena *arena, const char *venv, const ce_setup_record *record);

/* NAME==VERSION for each package, sorted. */
ce_strs ce_packages_held(ce_arena *arena, const ce_python *python);

const char *ce_setup_hash(ce_arena *arena, ce_strs facts);
