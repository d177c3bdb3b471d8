/* The kinds of project file, told apart by their names. */
#pragma once

#include "project/files/readers.h"

/* Of two files that say as much, the earlier role wins. */
typedef enum {
    CE_ROLE_LOCK, /* or another file that stands above the pyproject.toml beside it */
    CE_ROLE_REQUIREMENTS,
    CE_ROLE_PACKAGE, /* one of the files that make a folder a package; they are read together */
    CE_ROLE_CONDA,
    CE_ROLE_IMAGE,
    CE_ROLE_BUILD, /* it names no Python packages */
} ce_project_role;

typedef struct {
    const char *title;    /* as a list of what was looked for names it */
    const char *patterns; /* of file names, with spaces between */
    ce_project_role role;
    ce_file_reader *read;
} ce_project_kind;

typedef CE_VEC(const ce_project_kind *) ce_project_kinds;

ce_project_kinds ce_project_kinds_all(ce_arena *arena);
/* The kind that a file's name tells, or NULL. */
const ce_project_kind *ce_project_kind_of(ce_arena *arena, const char *path);
