/* What the files that CMake generated for Ninja, make or Visual Studio say that a build uses. */
#pragma once

#include "base/map.h"
#include "base/str.h"

typedef struct {
    bool generated;   /* there are such files, which a failed configuring may not leave */
    ce_map libraries; /* the file names in its commands */
    ce_strs headers;  /* the paths below an `include` folder that its compilers read, each once */
} ce_build_records;

/* A file that is absent or damaged gives only less evidence, and never an error. */
ce_build_records ce_build_records_read(ce_arena *arena, const char *folder);
