/* The user's pip or uv, with the user's own configuration. It only ever downloads and builds. */
#pragma once

#include "features/python/interpreter.h"
#include "requirement/requirement.h"

typedef struct {
    ce_ctx *ctx;
    ce_python python;
    const char *platform, *glibc; /* of the machine that gets the wheels; `glibc` may be NULL */
    bool portable; /* for a lock: the index's own files, chosen by the facts above alone */
    ce_strs command;
    bool uv;
} ce_installer;

/* Fills in `command`: the interpreter's pip, else uv, else a pip on the PATH. */
ce_error *ce_installer_find(ce_installer *installer);

/* Downloads one wheel and nothing that it depends on. The file lasts as long as the context's
 * arena. CE_UNAVAILABLE when no wheel matches. */
ce_error *ce_installer_download(ce_installer *installer, const ce_requirement *requirement,
                                const char **file);

/* Builds one wheel from source, with changes to the variables as in ce_spawn. CE_UNAVAILABLE when
 * no release matches; CE_BUILD_FAILED carries the output, and its hint names `log`, which has a
 * copy. */
ce_error *ce_installer_build(ce_installer *installer, const ce_requirement *requirement,
                             ce_strs variables, const char *log, const char **file);

/* Keeps a link from changing the variables of an interpreter that cudaenv starts. */
#define CE_NO_LINK "CUDAENV_NO_LINK=1"

/* The last line of a program's output that is not empty. */
const char *ce_last_line(ce_arena *arena, const char *output);
