/* NVIDIA's wheels among an interpreter's packages. */
#pragma once

#include "features/python/interpreter.h"
#include "resolve/input.h"

ce_error *ce_nvidia_wheels(ce_ctx *ctx, const ce_python *python, const char *platform,
                           ce_installed_wheels *out);

/* Gives the resolver those that can serve a framework of that interpreter. If the framework loads
 * them itself, its need is changed to ask for them. */
ce_error *ce_offer_installed_wheels(ce_ctx *ctx, const ce_python *python, ce_need *need,
                                    ce_plan_input *input, ce_strs *warnings);
