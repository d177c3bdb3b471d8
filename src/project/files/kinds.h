/* The kinds of project file, told apart by their names. */
#pragma once

#include "project/files/readers.h"

typedef struct {
    const char *title;    /* as a list of what was looked for names it */
    const char *patterns; /* of file names, with spaces between */
    ce_file_reader *read;
} ce_project_kind;

typedef CE_VEC(const ce_project_kind *) ce_project_kinds;

/* In the order in which they win, when nothing else decides. */
ce_project_kinds ce_project_kinds_all(ce_arena *arena);
/* The kind that a file's name tells, or NULL. */
const ce_project_kind *ce_project_kind_of(ce_arena *arena, const char *path);
