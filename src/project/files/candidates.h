/* The files of a folder that may say what a project needs, and what their names tell. */
#pragma once

#include "project/files/kinds.h"

/* What a file is for, from the most fitting to the least. */
typedef enum {
    CE_FOR_PROJECT,
    CE_FOR_SOMETHING, /* its name has a word of its own, as requirements-train.txt does */
    CE_FOR_IMAGE,
    CE_FOR_OTHER_MACHINE,
    CE_FOR_DEVELOPERS,
} ce_file_purpose;

typedef struct {
    const char *path;
    const char *name; /* below the project's folder */
    const ce_project_kind *kind;
    ce_file_purpose purpose;
    bool for_gpu, for_platform; /* its name says so */

    /* Once it has been read: */
    ce_declared declared;
    ce_error *error;
    bool names_framework, pins_framework;
} ce_candidate;

typedef CE_VEC(ce_candidate) ce_candidates;

/* Lists them, the most fitting first. One stands for all the files of the folder's own package. */
ce_error *ce_candidates_find(ce_arena *arena, const char *folder, const char *platform,
                             ce_candidates *out);
/* Whether projects keep such files in a subfolder of this name. */
bool ce_is_files_folder(const char *name);
/* "uv.lock, ... and CMakeLists.txt" */
const char *ce_candidates_prose(ce_arena *arena);

/* Chooses the winner among a folder's files, and adds to it what only the others say. */
ce_error *ce_read_folder(ce_arena *arena, const char *folder, const ce_declared_options *options,
                         ce_declared *out);
/* Adds to `out`, which the winner gave, what it lacks and the loser has. */
void ce_borrow(ce_arena *arena, const ce_declared_options *options, const ce_candidate *winner,
               const ce_candidate *loser, ce_declared *out);
