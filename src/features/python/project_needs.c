/* What a project asks of a toolkit apart from its frameworks. */
#include "base/version.h"
#include "features/python/makers.h"
#include "manifest/headers.h"
#include "manifest/inventory.h"
#include "resolve/fit.h"

typedef struct {
    ce_arena *arena;
    const ce_declared *project;
    ce_wants *wants;
    ce_needs *out;
} asker;

static const char *where(const asker *a, ce_origin origin)
{
    return ce_origin_text(a->arena, a->project->folder, origin);
}

static const ce_required *cuda_package(const ce_declared *project)
{
    for (size_t i = 0; i < project->dependencies.len; i++)
        if (project->dependencies.at[i].compiles_cuda)
            return &project->dependencies.at[i];
    return project->itself.compiles_cuda ? &project->itself : NULL;
}

const char *ce_project_needs_toolkit(ce_arena *arena, const ce_declared *project,
                                     const ce_wants *wants)
{
    const asker a = {.arena = arena, .project = project};
    const ce_required *package = cuda_package(project);
    if (package)
        return ce_format(arena, "%s builds CUDA code",
                         package->requirement.name ? package->requirement.name : "the project");
    if (project->compiler.value)
        return ce_format(arena, "the project needs nvcc: %s (%s)", project->compiler.value,
                         where(&a, project->compiler.origin));
    for (size_t i = 0; i < wants->wants.len; i++)
        if (wants->wants.at[i].compiles)
            return ce_format(arena, "%s compiles kernels with nvcc as it runs",
                             wants->wants.at[i].compiles);
    ce_stated stated = project->cuda_at_least;
    if (project->architectures.len)
        stated = project->architectures.at[0];
    if (project->cuda_targets.len)
        stated = project->cuda_targets.at[0];
    if (!stated.value && !wants->wants.len)
        stated = project->cuda.value ? project->cuda : project->cudnn;
    return stated.value ? ce_format(arena, "the project uses CUDA (%s)", where(&a, stated.origin))
                        : NULL;
}

static ce_strs compiling(ce_arena *arena, const ce_catalog *catalog, ce_strs architectures)
{
    ce_strs kept = {0};
    for (size_t i = 0; i < catalog->toolkits.len; i++) {
        bool all = true;
        for (size_t j = 0; j < architectures.len; j++)
            all &= ce_strs_has(catalog->toolkits.at[i].targets, architectures.at[j]);
        if (all)
            CE_PUSH(arena, kept, catalog->toolkits.at[i].cuda);
    }
    return kept;
}

/* A list that no toolkit compiles, such as one of every GPU there has been, loses its oldest. */
static ce_strs buildable(ce_arena *arena, const ce_catalog *catalog, const ce_declared *project,
                         ce_strs *left_out)
{
    ce_strs list = {0};
    for (size_t i = 0; i < project->architectures.len; i++) {
        const char *cc = ce_version_head(arena, project->architectures.at[i].value, 2);
        bool known = compiling(arena, catalog, CE_STRS(arena, cc)).len > 0;
        ce_strs_add(arena, known ? &list : left_out, cc);
    }
    while (list.len && !compiling(arena, catalog, list).len) {
        size_t oldest = 0;
        for (size_t i = 1; i < list.len; i++)
            oldest = ce_version_compare(list.at[i], list.at[oldest]) < 0 ? i : oldest;
        CE_PUSH(arena, *left_out, list.at[oldest]);
        list.at[oldest] = list.at[--list.len];
    }
    return list;
}

ce_needs ce_project_limits(ce_arena *arena, const ce_catalog *catalog, const ce_declared *project)
{
    const asker a = {.arena = arena, .project = project};
    ce_needs needs = {0};
    ce_strs left_out = {0}, architectures = buildable(arena, catalog, project, &left_out);
    if (architectures.len)
        CE_PUSH(arena, needs,
                (ce_need){.who = ce_format(arena, "building for %s (%s)",
                                           ce_join_prose(arena, architectures, "and"),
                                           where(&a, project->architectures.at[0].origin)),
                          .toolkits = compiling(arena, catalog, architectures)});
    if (project->cuda_at_least.value)
        CE_PUSH(arena, needs,
                (ce_need){.who = ce_format(arena, "the project (%s)",
                                           where(&a, project->cuda_at_least.origin)),
                          .toolkits = ce_toolkits_between(arena, catalog,
                                                          project->cuda_at_least.value, NULL)});
    return needs;
}

static void say(const asker *a, const char *reason)
{
    ce_strs_add(a->arena, &a->wants->reasons, reason);
}

static void add_limits(const asker *a)
{
    ce_needs limits = ce_project_limits(a->arena, &a->wants->catalog, a->project);
    for (size_t i = 0; i < limits.len; i++) {
        ce_strs toolkits = limits.at[i].toolkits;
        if (!toolkits.len) {
            ce_strs_add(
                a->arena, &a->wants->warnings,
                ce_format(a->arena, "%s needs a newer CUDA than cudaenv knows", limits.at[i].who));
            continue;
        }
        CE_PUSH(a->arena, *a->out, limits.at[i]);
        bool open = ce_streq(toolkits.at[0], a->wants->catalog.toolkits.at[0].cuda);
        say(a, ce_format(a->arena, "%s needs CUDA %s", limits.at[i].who,
                         ce_range_prose(a->arena, toolkits.at[toolkits.len - 1],
                                        open ? NULL : toolkits.at[0])));
    }
    ce_strs left_out = {0};
    buildable(a->arena, &a->wants->catalog, a->project, &left_out);
    if (left_out.len)
        ce_strs_add(a->arena, &a->wants->warnings,
                    ce_format(a->arena,
                              "no toolkit builds for all the architectures of %s; take out %s",
                              where(a, a->project->architectures.at[0].origin),
                              ce_join_prose(a->arena, left_out, "and")));
}

static const ce_need *need_against(const asker *a, const char *cuda)
{
    for (size_t i = 0; i < a->out->len; i++)
        if (a->out->at[i].toolkits.len && !ce_strs_has(a->out->at[i].toolkits, cuda))
            return &a->out->at[i];
    return NULL;
}

/* Why the toolkit cannot be taken, or NULL. */
static const char *obstacle(const asker *a, const ce_toolkit *toolkit, ce_machines machines)
{
    ce_fit fit = ce_toolkit_fit(a->arena, toolkit, machines);
    bool hands_over_ptx = false;
    for (size_t i = 0; i < a->out->len; i++)
        hands_over_ptx |= a->out->at[i].needs_ptx;
    if (fit.level == CE_FIT_NO || (fit.driver_limited && hands_over_ptx))
        return fit.limits.at[0];
    const ce_need *need = need_against(a, toolkit->cuda);
    return need ? ce_format(a->arena, "it is not the toolkit for %s", need->who) : NULL;
}

/* Takes the project's CUDA where it runs and serves, and says whether it did. */
static bool add_cuda(const asker *a, ce_machines machines, ce_need *need)
{
    const ce_stated *cuda = &a->project->cuda;
    const ce_toolkits *all = &a->wants->catalog.toolkits;
    const char *series = ce_version_head(a->arena, cuda->value, 2);
    series = ce_version_parts(cuda->value) > 1 ? series : cuda->value;
    const char *why = "cudaenv knows no such toolkit";
    for (size_t i = 0; why && i < all->len; i++)
        if (ce_version_in(all->at[i].cuda, series))
            why = obstacle(a, &all->at[i], machines);
    const char *asked = ce_format(a->arena, "CUDA %s (%s)", series, where(a, cuda->origin));
    if (why) {
        say(a, ce_format(a->arena, "the project's %s gives way: %s", asked, why));
        return false;
    }
    say(a, ce_format(a->arena, "the project asks for %s", asked));
    /* The rest of its major version stands in when no source has that very toolkit. */
    const char *major = ce_version_head(a->arena, series, 1);
    need->toolkits = ce_toolkits_between(a->arena, &a->wants->catalog, major, major);
    for (size_t i = 0; ce_version_parts(series) > 1 && i < a->out->len; i++)
        if (!ce_streq(a->out->at[i].preferred, series))
            a->out->at[i].preferred = NULL;
    need->preferred = ce_version_parts(series) > 1 ? series : NULL;
    return true;
}

/* Prefers the newest of these toolkits, unless that would cost the machine something. */
static bool prefer(const asker *a, ce_machines machines, ce_strs toolkits, ce_need *need)
{
    const char *best = NULL;
    for (size_t i = 0; i < toolkits.len; i++) {
        const ce_toolkit *toolkit = ce_toolkit_find(a->wants->catalog.toolkits, toolkits.at[i]);
        if (!obstacle(a, toolkit, machines) &&
            ce_toolkit_fit(a->arena, toolkit, machines).level == CE_FIT_FULL &&
            (!best || ce_version_compare(toolkit->cuda, best) > 0))
            best = toolkit->cuda;
    }
    if (best && (!need->preferred || ce_version_compare(best, need->preferred) < 0))
        need->preferred = best;
    need->preferred_as = "the newest that builds the project as it is";
    return best;
}

/* What a plain build needs, and the user can change. */
static ce_error *add_preferences(ce_ctx *ctx, const asker *a, ce_machines machines, ce_need *need)
{
    ce_arena *arena = a->arena;
    const ce_catalog *catalog = &a->wants->catalog;
    const ce_stated *oldest = &a->project->default_architecture;
    if (oldest->value) {
        bool fits =
            prefer(a, machines, compiling(arena, catalog, CE_STRS(arena, oldest->value)), need);
        say(a,
            ce_format(arena, "the project builds for %s by default (%s)%s", oldest->value,
                      where(a, oldest->origin),
                      fits ? ""
                           : ", which no fitting toolkit does; give CMake your own architectures"));
    }
    ce_headers headers;
    CE_TRY(ce_headers_load(ctx, &headers));
    for (size_t i = 0; i < a->project->cuda_targets.len; i++) {
        const ce_stated *target = &a->project->cuda_targets.at[i];
        const ce_header *header = ce_header_find(headers, ce_format(arena, "%s.h", target->value));
        if (!header || !header->last)
            continue;
        prefer(a, machines, ce_toolkits_between(arena, catalog, NULL, header->last), need);
        say(a, ce_format(arena, "CUDA::%s (%s) ended with CUDA %s", target->value,
                         where(a, target->origin), header->last));
    }
    return NULL;
}

static void add_cudnn(const asker *a, ce_need *need)
{
    /* A framework knows best which cuDNN it opens, or has its own. */
    for (size_t i = 0; i < a->out->len; i++) {
        const ce_need *other = &a->out->at[i];
        for (size_t j = 0; j < other->libraries.len; j++)
            if (ce_streq(other->libraries.at[j].name, "cudnn"))
                return;
        if (other->own_libraries)
            return;
    }
    const ce_stated *cudnn = &a->project->cudnn;
    CE_PUSH(
        a->arena, need->libraries,
        (ce_library_need){.name = "cudnn", .series = ce_version_head(a->arena, cudnn->value, 1)});
    say(a, ce_format(a->arena, "the project asks for cuDNN %s (%s)", cudnn->value,
                     where(a, cudnn->origin)));
}

static void add_target(const asker *a, const ce_inventory *inventory, const ce_stated *target,
                       ce_need *need)
{
    for (size_t i = 0; i < inventory->components.len; i++) {
        const ce_component *component = &inventory->components.at[i];
        if (!ce_strs_has(component->kinds, "dev") ||
            !ce_matches_any(component->files, target->value))
            continue;
        ce_strs kinds = CE_STRS(a->arena, "dev", "lib");
        if (strstr(target->value, "_static"))
            CE_PUSH(a->arena, kinds, "static");
        for (size_t j = 0; j < kinds.len; j++)
            ce_strs_add(a->arena, &need->parts,
                        ce_format(a->arena, "%s:%s", component->name, kinds.at[j]));
        say(a, ce_format(a->arena, "CUDA::%s (%s) needs %s", target->value,
                         where(a, target->origin), component->title));
        return;
    }
}

ce_error *ce_project_needs(ce_ctx *ctx, const ce_declared *project, ce_machines machines,
                           ce_wants *wants, ce_needs *needs)
{
    ce_arena *arena = ctx->arena;
    const asker a = {.arena = arena, .project = project, .wants = wants, .out = needs};
    /* With no framework to say what is used, the default profile stays. */
    ce_need need = {.who = "the project", .adds_parts = true};
    add_limits(&a);
    bool has_its_cuda = !project->cuda.value || add_cuda(&a, machines, &need);
    if (!need.toolkits.len && !wants->wants.len)
        CE_TRY(add_preferences(ctx, &a, machines, &need));
    if (project->cudnn.value && has_its_cuda)
        add_cudnn(&a, &need);
    if (cuda_package(project) || project->compiler.value || project->architectures.len ||
        project->cuda_targets.len) {
        need.parts = CE_STRS(arena, "minimal");
        say(&a, ce_project_needs_toolkit(arena, project, wants));
    }
    if (cuda_package(project))
        CE_PUSH(arena, need.parts, "libraries:dev");
    const ce_inventory *inventory;
    CE_TRY(ce_inventory_load(ctx, &inventory));
    for (size_t i = 0; i < project->cuda_targets.len; i++)
        add_target(&a, inventory, &project->cuda_targets.at[i], &need);
    if (need.parts.len || need.toolkits.len || need.libraries.len)
        CE_PUSH(arena, *needs, need);
    return NULL;
}
