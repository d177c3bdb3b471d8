/* What a project says of a framework apart from its version: the CUDA, and the Python. */
#pragma once

#include "features/python/wants.h"

/* Turns the want's local version, its index or the project's CUDA into a preference. */
void ce_want_take_variant(ce_arena *arena, ce_want *want);

/* Matches a want that a list made, and says where it came from. A project's release that is newer
 * than the manifest gets the builds of the newest known one. */
ce_error *ce_want_match_listed(ce_arena *arena, ce_wants *wants, ce_want *want, bool force);

/* Gives the project's wants from `start` on its Python pins, and each other's limits. */
void ce_wants_share_python(ce_arena *arena, ce_wants *wants, size_t start);

/* Whether one of the build's Pythons passes the pins. */
bool ce_build_meets_pythons(ce_arena *arena, const ce_build *build, ce_stated_list pins);
