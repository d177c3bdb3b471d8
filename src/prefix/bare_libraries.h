/* The links and stubs that NVIDIA's archives have beside each library, and its wheels lack. */
#pragma once

#include "prefix/place.h"
#include "prefix/tree.h"

/* Adds them for the files that the tree took from an artifact's entry. */
ce_error *ce_complete_libraries(ce_arena *arena, const ce_place_rules *rules,
                                const ce_artifact *artifact, const ce_entry *entry, ce_tree *tree);
