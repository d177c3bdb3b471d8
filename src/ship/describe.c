/* What a shipment needs, in words and in JSON. */
#include "ship/shipment.h"

static const char *driver_line(ce_arena *arena, const ce_ship_needs *needs)
{
    ce_strs uses = {0};
    if (needs->ptx_gpus.len)
        CE_PUSH(arena, uses, "for the GPUs that run PTX");
    if (needs->compiles)
        CE_PUSH(arena, uses, "to load PTX that is made at run time");
    if (!uses.len || ce_streq(needs->driver, needs->ptx_driver))
        return ce_format(arena, "Driver: %s or newer", needs->driver);
    return ce_format(arena, "Driver: %s or newer; %s or newer %s", needs->driver, needs->ptx_driver,
                     ce_join_prose(arena, uses, "and"));
}

static const char *gpus_line(ce_arena *arena, const ce_ship_needs *needs)
{
    if (!needs->gpus.len)
        return "GPUs:   none runs all of the code";
    const char *ptx = "";
    if (needs->ptx_gpus.len)
        ptx = ce_format(arena, "; the driver compiles PTX for %s",
                        needs->ptx_gpus.len == needs->gpus.len ? "all of them"
                                                               : needs->ptx_gpus_text);
    return ce_format(arena, "GPUs:   compute capability %s%s", needs->gpus_text, ptx);
}

ce_strs ce_shipment_need_lines(ce_arena *arena, const ce_shipment *shipment)
{
    const ce_ship_needs *needs = &shipment->needs;
    ce_strs lines = {0}, system = CE_STRS(arena, shipment->env->plan.platform);
    if (needs->driver) {
        CE_PUSH(arena, lines, driver_line(arena, needs));
        CE_PUSH(arena, lines, gpus_line(arena, needs));
    }
    if (needs->glibc)
        CE_PUSH(arena, system, ce_format(arena, "glibc %s or newer", needs->glibc));
    for (size_t i = 0; i < needs->system_libraries.len; i++)
        CE_PUSH(arena, system, needs->system_libraries.at[i]);
    CE_PUSH(arena, lines, ce_format(arena, "System: %s", ce_join(arena, system, ", ")));
    return lines;
}

const char *ce_shipment_note(ce_arena *arena, const ce_shipment *shipment)
{
    ce_buf note = {.arena = arena};
    ce_buf_format(&note, "To run %s, a machine needs no CUDA toolkit, only this:\n\n%s\n",
                  ce_join_prose(arena, shipment->programs, "and"),
                  ce_join(arena, ce_shipment_need_lines(arena, shipment), "\n"));
    bool licenses = false;
    for (size_t i = 0; i < shipment->files.len; i++)
        licenses |= shipment->files.at[i].kind == CE_SHIPPED_LICENSE;
    if (licenses)
        ce_buf_format(&note,
                      "\nThe libraries of CUDA %s are unchanged copies. Their terms are in the "
                      "folder \"licenses\".\n",
                      shipment->env->plan.toolkit);
    if (shipment->unlicensed.len)
        ce_buf_format(&note, "\nNo licence file came with %s. Their maker's terms still apply.\n",
                      ce_join_prose(arena, shipment->unlicensed, "and"));
    const char *text = ce_buf_text(&note);
    return shipment->windows ? ce_replace(arena, text, "\n", "\r\n") : text;
}

void ce_shipment_needs_to_json(const ce_shipment *shipment, json_t *object)
{
    const ce_ship_needs *needs = &shipment->needs;
    ce_json_set(object, "toolkit", shipment->env->plan.toolkit);
    ce_json_set(object, "platform", shipment->env->plan.platform);
    ce_json_set_strs(object, "programs", shipment->programs);
    json_t *json = ce_json_set_object(object, "needs");
    ce_json_set(json, "driver", needs->driver);
    ce_json_set(json, "ptx_driver", needs->ptx_driver);
    ce_json_set_strs(json, "gpus", needs->gpus);
    ce_json_set_strs(json, "ptx_gpus", needs->ptx_gpus);
    ce_json_set(json, "glibc", needs->glibc);
    ce_json_set_strs(json, "system_libraries", needs->system_libraries);
}
