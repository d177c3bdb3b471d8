/* Taking parts from the wheels that a Python environment already holds. */
#include "base/version.h"
#include "resolve/resolver.h"

/* A framework that loads these wheels itself has settled that they work together. Otherwise the
 * toolkit's own libraries must be of that toolkit. */
static bool serves(const ce_resolver *r, const ce_installed_wheel *wheel, const char *cuda)
{
    bool is_addon = ce_streq(ce_component_find(r->inventory, wheel->component)->group, "addons");
    if (!ce_version_in(cuda, wheel->major))
        return false;
    return wheel->loaded || is_addon || ce_strs_has(wheel->toolkits, cuda);
}

/* Parts of one component must be of one build. */
static bool has_all_wanted(const ce_resolver *r, const ce_installed_wheel *wheel)
{
    ce_strs others =
        ce_parts_without(r->arena, r->wanted.parts, ce_archive_parts(r, &wheel->archive));
    return others.len < r->wanted.parts.len && !ce_parts_have_component(others, wheel->component);
}

const ce_installed_wheel *ce_installed_supplier(const ce_resolver *r, const char *cuda,
                                                const char *component)
{
    for (size_t i = 0; i < r->input->installed.len; i++) {
        const ce_installed_wheel *wheel = &r->input->installed.at[i];
        if (ce_streq(wheel->component, component) && !ce_goes_with_nvcc(r->inventory, component) &&
            serves(r, wheel, cuda) && has_all_wanted(r, wheel))
            return wheel;
    }
    return NULL;
}

const ce_installed_wheel *ce_installed_instead(const ce_resolver *r, const ce_archive *archive)
{
    const char *cuda = ce_version_head(r->arena, archive->release, 2);
    for (size_t i = 0; i < r->input->installed.len; i++) {
        const ce_installed_wheel *wheel = &r->input->installed.at[i];
        if (!ce_streq(wheel->archive.source, archive->source) ||
            !ce_streq(wheel->archive.name, archive->name))
            continue;
        /* The compiler's own wheels must all be of one build. */
        if (ce_streq(wheel->archive.path, archive->path) ||
            (!ce_streq(wheel->component, "nvcc") && ce_strs_has(wheel->toolkits, cuda) &&
             ce_goes_with_nvcc(r->inventory, wheel->component)))
            return wheel;
    }
    return NULL;
}

ce_strs ce_add_installed_parts(const ce_resolver *r, const char *cuda, ce_strs wanted,
                               ce_plan *plan)
{
    for (size_t i = 0; r->input->installed.len && i < r->inventory->components.len; i++) {
        const ce_installed_wheel *wheel =
            ce_installed_supplier(r, cuda, r->inventory->components.at[i].name);
        if (wheel)
            ce_add_installed(r, wheel, wanted, plan);
    }
    return ce_parts_without(r->arena, wanted, plan->parts);
}

void ce_explain_installed(const ce_resolver *r, ce_plan *plan)
{
    ce_strs titles = {0};
    for (size_t i = 0; i < plan->artifacts.len; i++) {
        const ce_artifact *artifact = &plan->artifacts.at[i];
        if (artifact->installed)
            ce_strs_add(r->arena, &titles,
                        ce_component_find(r->inventory, artifact->component)->title);
    }
    if (titles.len)
        ce_plan_reason(r->arena, plan, "the wheels in that Python environment supply %s",
                       ce_join_prose(r->arena, titles, "and"));
}
