/* Reading a toolkit that something else installed. Nothing in it is run or changed. */
#pragma once

#include "config/context.h"

typedef struct {
    const char *prefix;
    const char *version;
    bool windows;
    bool debian; /* spread over a system's own folders, with an nvcc that picks its compiler */
    bool has_nvcc;
    ce_strs library_folders;  /* the toolkit's, then cuDNN's when it lies apart */
    const char *cudnn;        /* its version, or NULL */
    const char *cudnn_folder; /* set when it lies outside the toolkit's library folders */
    const char *system_cudnn; /* instead: the system folder that holds it */
} ce_survey;

/* `path` is the toolkit's root, its `bin`, or its nvcc. */
ce_error *ce_survey_toolkit(ce_ctx *ctx, const char *path, ce_survey *out);

/* The roots of the toolkits in the places where installers put them, each once. */
ce_strs ce_usual_toolkits(ce_arena *arena);
