/* The commands that `setup` shows, and then runs. */
#pragma once

#include "features/python/step.h"

typedef CE_VEC(ce_step) ce_steps;

/* A title with a capital letter. */
const char *ce_step_heading(ce_arena *arena, const char *title);

/* Says what is under way, such as "installing torch". */
void ce_setup_announce(ce_ctx *ctx, const char *title);
ce_error *ce_setup_run(ce_ctx *ctx, ce_step step);
