/* Packages that bring a framework, and which of its releases they leave. */
#pragma once

#include "features/python/wants.h"

typedef CE_VEC(const ce_bringer *) ce_bringers;

/* The manifest's rows for the releases that the requirement allows, the newest first. For a release
 * that has no row, it is the package's newest row with no versions in it. */
ce_bringers ce_bringers_of(ce_arena *arena, const ce_package_rules *rules,
                           const ce_requirement *requirement);

/* What the row asks of a framework. False when it does not bring that one. */
bool ce_bringer_asks(ce_arena *arena, const ce_bringer *row, const ce_framework *framework,
                     ce_requirement *out);

/* Adds the line to the want's bringers if it is one, with the companions that it brings along. */
void ce_want_add_bringer(ce_arena *arena, const ce_package_rules *rules, const ce_required *line,
                         ce_want *want);

/* Matches the want, and keeps the builds that its bringers allow, in the order of their releases.
 * Pins that contradict each other are a conflict, or with `force` a warning. */
ce_error *ce_want_match_brought(ce_arena *arena, ce_wants *wants, ce_want *want, bool force);

/* The package's newest row that goes with a release of the framework, or NULL. `release` is a whole
 * one or a series. */
const ce_bringer *ce_bringer_for(ce_arena *arena, const ce_package_rules *rules,
                                 const ce_requirement *package, const ce_framework *framework,
                                 const char *release);
