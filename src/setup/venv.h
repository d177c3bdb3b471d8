/* A project's virtual environment: the one that is there, or how to make it. */
#pragma once

#include "setup/interpreters.h"
#include "setup/record.h"
#include "setup/steps.h"

typedef enum { CE_VENV_KEEP, CE_VENV_MAKE, CE_VENV_REMAKE } ce_venv_action;

typedef struct {
    const char *root;
    ce_venv_action action;
    ce_python python;    /* until it is made, only what is known in advance */
    ce_interpreter base; /* what it is made from; with no program, uv or conda gets that Python */
    ce_package_tool tool;
} ce_venv;

/* Looks at what lies at the root. `python` has a version only if it is to be kept. Refuses anything
 * there that is no working environment, unless `setup` made it. */
ce_error *ce_venv_open(ce_ctx *ctx, const char *root, const ce_setup_record *record, ce_venv *out);

/* Whether uv or a conda client could get a Python that the machine lacks. */
bool ce_venv_can_get_python(ce_ctx *ctx);

/* With `base` chosen: fills in `tool` and `python`, and adds the commands that make it. */
ce_error *ce_venv_plan(ce_ctx *ctx, ce_venv *venv, const char *installer, const char *platform,
                       ce_steps *steps);

/* Makes it, unless it is to be kept, and starts its record. */
ce_error *ce_venv_make(ce_ctx *ctx, ce_venv *venv, const char *installer, ce_setup_record *record);

/* The log of a step of the project that this environment belongs to. */
const char *ce_venv_log(ce_ctx *ctx, const ce_venv *venv, const char *step);

/* "whisperx-3f9a": the folder's name, kept apart from other projects of that name. */
const char *ce_project_label(ce_arena *arena, const char *folder);
