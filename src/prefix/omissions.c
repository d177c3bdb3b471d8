#include "prefix/omissions.h"

#include "base/version.h"
#include "store/entry.h"

static bool concerns(const ce_omission *omission, const ce_plan *plan, const ce_artifact *artifact)
{
    if (!ce_glob(omission->platform, plan->platform) ||
        !ce_version_between(plan->toolkit, omission->first, omission->last))
        return false;
    if (!ce_streq(artifact->component, "toolkit") &&
        !ce_streq(artifact->component, omission->component))
        return false;
    for (size_t i = 0; i < omission->parts.len; i++)
        if (ce_strs_has(artifact->parts, omission->parts.at[i]))
            return true;
    return !artifact->parts.len;
}

static bool holds(const ce_entry *entry, const char *pattern)
{
    for (size_t i = 0; i < entry->members.len; i++)
        if (ce_glob(pattern, entry->members.at[i].path))
            return true;
    return false;
}

static bool lacks_any(const ce_entry *entry, const ce_inventory *inventory, ce_strs names)
{
    for (size_t i = 0; i < inventory->omissions.len; i++) {
        const ce_omission *omission = &inventory->omissions.at[i];
        if (ce_strs_has(names, omission->name) && holds(entry, omission->beside) &&
            !holds(entry, omission->files))
            return true;
    }
    return false;
}

/* A repair restores the files that the environment had, and a user's file that is gone cannot be
 * unpacked again. */
static bool must_do(const ce_entry *entry, const ce_artifact *artifact)
{
    return ce_streq(entry->name, artifact->entry) ||
           (artifact->users_file && !ce_is_file(artifact->local));
}

void ce_mark_omissions(ce_ctx *ctx, const ce_inventory *inventory, const ce_plan *plan,
                       const ce_artifact *artifact, ce_item *item)
{
    ce_strs names = {0};
    for (size_t i = 0; i < inventory->omissions.len; i++)
        if (concerns(&inventory->omissions.at[i], plan, artifact))
            CE_PUSH(ctx->arena, names, inventory->omissions.at[i].name);
    if (!names.len)
        return;
    ce_item unmarked = *item, marked = *item;
    marked.parts = (ce_strs){0};
    for (size_t i = 0; i < item->parts.len; i++)
        CE_PUSH(ctx->arena, marked.parts, item->parts.at[i]);
    for (size_t i = 0; i < names.len; i++)
        CE_PUSH(ctx->arena, marked.parts, ce_format(ctx->arena, CE_MARK "%s", names.at[i]));
    ce_store_find(ctx, &unmarked);
    const ce_entry *found = unmarked.entry;
    if (found && !lacks_any(found, inventory, names))
        return;
    if (found && must_do(found, artifact) && !ce_store_seems_to_have(ctx, &marked))
        return;
    *item = marked;
}
