#include "doctor/build_parts.h"

#include "base/path.h"
#include "platform/os.h"
#include "resolve/parts.h"

static const ce_component *owner_of(const ce_diagnosis *d, const char *stem)
{
    /* Later rows have the longer names, as cuSPARSELt's is beside cuSPARSE's. */
    for (size_t i = d->inventory->components.len; i-- > 0;) {
        const ce_component *component = &d->inventory->components.at[i];
        for (size_t k = 0; ce_strs_has(component->kinds, "dev") && k < component->files.len; k++)
            if (ce_glob(component->files.at[k], stem))
                return component;
    }
    return NULL;
}

const char *ce_part_of_library(const ce_diagnosis *d, const char *name)
{
    char *stem = ce_lower(d->arena, name);
    stem += ce_starts_with(stem, "lib") ? strlen("lib") : 0;
    bool archive = ce_ends_with(stem, ".a");
    stem[strcspn(stem, ".")] = '\0';
    if (ce_streq(stem, "cuda") || ce_streq(stem, "cuda_driver"))
        return "cudart:dev";
    const ce_component *owner = owner_of(d, stem);
    if (!owner)
        return NULL;
    const char *kind = "lib";
    if (strstr(stem, "_static") && ce_strs_has(owner->kinds, "static"))
        kind = "static";
    else if (archive || strstr(stem, "_static") || !ce_strs_has(owner->kinds, kind))
        kind = "dev";
    return ce_format(d->arena, "%s:%s", owner->name, kind);
}

const ce_component *ce_component_of_part(const ce_diagnosis *d, const char *part)
{
    return ce_component_find(d->inventory, ce_part_component(d->arena, part));
}

bool ce_part_is_addon(const ce_diagnosis *d, const char *part)
{
    const ce_component *component = ce_component_of_part(d, part);
    return component && ce_streq(component->group, "addons");
}

const char *ce_part_title(const ce_diagnosis *d, const char *part)
{
    const ce_component *component = ce_component_of_part(d, part);
    const char *title = component ? ce_replace(d->arena, component->title, "'s headers", "") : part;
    return ce_ends_with(part, ":static") ? ce_format(d->arena, "static %s", title) : title;
}

static void need_library(ce_arena *arena, ce_need *need, ce_library_need library)
{
    for (size_t i = 0; i < need->libraries.len; i++)
        if (ce_streq(need->libraries.at[i].name, library.name))
            return;
    CE_PUSH(arena, need->libraries, library);
}

void ce_need_add_part(const ce_diagnosis *d, ce_need *need, const char *part)
{
    ce_strs_add(d->arena, &need->parts, part);
    if (ce_part_is_addon(d, part))
        need_library(d->arena, need, (ce_library_need){.name = ce_part_component(d->arena, part)});
}

void ce_need_join(ce_arena *arena, ce_need *need, const ce_need *other)
{
    for (size_t i = 0; i < other->parts.len; i++)
        ce_strs_add(arena, &need->parts, other->parts.at[i]);
    for (size_t i = 0; i < other->libraries.len; i++)
        need_library(arena, need, other->libraries.at[i]);
}

static void look_beside(const ce_diagnosis *d, ce_env *env, const char *folder)
{
    const char *headers = ce_path(d->arena, ce_path_parent(d->arena, folder), "include");
    for (size_t i = 0; i < d->inventory->components.len; i++) {
        const char *name = d->inventory->components.at[i].name;
        const char *header = ce_main_header(d->headers, name);
        if (header && (ce_is_file(ce_path(d->arena, headers, header)) ||
                       ce_is_file(ce_path(d->arena, env->prefix, "include", header))))
            ce_strs_add(d->arena, &env->plan.parts, ce_format(d->arena, "%s:dev", name));
    }
    ce_strs files = {0};
    ce_error_free(ce_os_list(d->arena, folder, &files));
    for (size_t i = 0; i < files.len; i++) {
        const char *part =
            strstr(files.at[i], "_static") ? ce_part_of_library(d, files.at[i]) : NULL;
        if (part)
            ce_strs_add(d->arena, &env->plan.parts, part);
    }
}

void ce_look_for_build_parts(const ce_diagnosis *d, ce_env *adopted)
{
    for (size_t i = 0; i < adopted->library_folders.len; i++)
        look_beside(d, adopted, adopted->library_folders.at[i]);
    if (adopted->system_cudnn &&
        ce_is_file(ce_path(d->arena, adopted->system_cudnn, "libcudnn.so")))
        ce_strs_add(d->arena, &adopted->plan.parts, "cudnn:dev");
}
