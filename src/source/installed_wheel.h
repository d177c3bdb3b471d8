/* A wheel as pip or uv left it in a Python environment. Its .dist-info folder lists its files. */
#pragma once

#include "source/fetch.h"

/* Why its files cannot be taken, as far as their sizes show; NULL when they can. */
const char *ce_installed_wheel_fault(ce_arena *arena, const char *info);

/* Gives the item of an `installed` artifact an entry with no download. When the wheel has gone or
 * changed it says so and gives none, or fails if the wheel may not be downloaded either. */
ce_error *ce_take_installed_wheel(const ce_fetcher *fetcher, const ce_artifact *artifact,
                                  ce_item *item);
