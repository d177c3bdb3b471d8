/* The stubs of the driver's libraries, for a toolkit that has their headers but not them. */
#pragma once

#include "prefix/place.h"
#include "prefix/tree.h"

/* Adds the stub that belongs to the rules' component, if the tree has its header and lacks it. */
ce_error *ce_add_driver_stub(ce_arena *arena, const ce_place_rules *rules, ce_tree *tree);
