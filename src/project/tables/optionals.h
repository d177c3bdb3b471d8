/* A project's extras, dependency groups and pixi environments, and which of them to take. */
#pragma once

#include "project/tables/table_file.h"

typedef struct {
    const char *name; /* normalised */
    const char *cuda; /* the CUDA that its contents tell, or NULL */
    bool is_extra, is_default_group;
} ce_optional;

typedef struct {
    CE_VEC(ce_optional) all;
    const ce_data *conflicts; /* uv's lists of those that exclude each other */
    bool may_lack_some;       /* another file, such as setup.py, may define more */
    /* The choice. A name that is both an extra and a group means the extra. */
    ce_strs extras, groups;
} ce_optionals;

/* Gives the entry for a name, which is added if it is new. It is valid until the next call. */
ce_error *ce_optionals_add(const ce_table_file *file, const ce_data *node, const char *name,
                           ce_optionals *optionals, ce_optional **out);
/* Adds each key of a table. */
ce_error *ce_optionals_add_keys(const ce_table_file *file, const ce_data *table, bool extras,
                                ce_optionals *optionals);
ce_optional *ce_optionals_find(const ce_optionals *optionals, const char *name);

/* Takes those that were asked for, the one for a GPU, and the default groups, and says why. */
ce_error *ce_optionals_choose(const ce_table_file *file, ce_optionals *optionals);
void ce_optionals_take(ce_arena *arena, ce_optionals *optionals, const char *name);
bool ce_optionals_taken(const ce_optionals *optionals, const char *name);

/* The CUDA that a word of a name or URL tells: "12.8" for cu128, cuda128 or cuda-12-8, and "12" for
 * cuda12x. NULL when none does. */
const char *ce_cuda_of_variant(ce_arena *arena, const char *name);
/* Whether a word of the name stands for a CPU or another maker's GPU. */
bool ce_names_other_hardware(ce_arena *arena, const char *name);
