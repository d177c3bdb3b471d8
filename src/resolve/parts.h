/* Which parts an environment gets. A part is COMPONENT:KIND; manifests/schema/inventory.sql lists
 * the kinds and describes selectors. */
#pragma once

#include "manifest/inventory.h"
#include "resolve/input.h"

/* The parts that the selectors stand for. */
ce_strs ce_parts_expand(ce_arena *arena, const ce_inventory *inventory, ce_strs selectors);

typedef struct {
    const char *profile; /* NULL when needs chose the parts */
    ce_strs parts;
    ce_strs named;        /* components asked for by name, which must not go missing */
    ce_strs named_static; /* likewise, those whose static libraries were asked for */
} ce_wanted;

/* The profile or the needs' parts, with --with and all that they bring along, less --without. */
ce_wanted ce_parts_wanted(ce_arena *arena, const ce_inventory *inventory,
                          const ce_plan_input *input);

/* The parts that are held, with the things and all that those bring along. */
ce_wanted ce_parts_adding(ce_arena *arena, const ce_inventory *inventory, const char *profile,
                          ce_strs held, ce_additions things);

/* The parts that a part brings along itself. */
ce_strs ce_part_needs(ce_arena *arena, const ce_inventory *inventory, const char *part);
/* Whether the component is nvcc or one that it needs, and so must be of nvcc's own toolkit. */
bool ce_goes_with_nvcc(const ce_inventory *inventory, const char *component);
bool ce_parts_have_component(ce_strs parts, const char *component);
ce_strs ce_parts_common(ce_arena *arena, ce_strs a, ce_strs b);
ce_strs ce_parts_without(ce_arena *arena, ce_strs parts, ce_strs others);

/* What `have` lacks of `wanted` in words, such as "nvcc" and "headers"; empty when nothing. */
ce_strs ce_parts_lacking(ce_arena *arena, const ce_inventory *inventory, ce_strs wanted,
                         ce_strs have);

/* The parts that users would miss, leaving out small ones that not every source packages. */
ce_strs ce_parts_notable(ce_arena *arena, const ce_inventory *inventory, ce_strs parts);
