#include "features/python/advice.h"

#include "base/version.h"
#include "features/python/cpu_packages.h"
#include "features/python/pip_command.h"
#include "features/python/project_wants.h"
#include "platform/file.h"
#include "requirement/specifier.h"
#include "resolve/fit.h"

const char *ce_wants_name(ce_arena *arena, const ce_wants *wants)
{
    enum { MOST_NAMED = 3 };
    ce_strs names = {0};
    for (size_t i = 0; i < wants->wants.len && names.len < MOST_NAMED; i++) {
        const ce_want *want = &wants->wants.at[i];
        if (want->kind != CE_WANT_BINDING)
            ce_strs_add(arena, &names,
                        ce_format(arena, "%s-%.7s", want->framework->name,
                                  ce_version_head(arena, ce_want_release(arena, want), 2)));
    }
    return names.len ? ce_join(arena, names, "+") : NULL;
}

static void explain_own(ce_arena *arena, const ce_want *want, ce_plan *plan)
{
    const char *who = ce_want_need(arena, want).who, *built = want->chosen->built;
    ce_plan_reason(arena, plan,
                   "%s brings its own CUDA libraries, so it gets nvcc and headers for extensions, "
                   "and the environment's libraries stay off the loader's path",
                   who);
    if (built && !ce_version_in(plan->toolkit, built))
        ce_plan_warn(arena, plan,
                     "%s was built with CUDA %s; extensions built with %s usually work, and its "
                     "builder may warn",
                     who, built, ce_version_head(arena, plan->toolkit, 2));
}

static void explain_binding(ce_arena *arena, const ce_wants *wants, const ce_want *want,
                            ce_plan *plan)
{
    ce_packages installed = ce_python_packages(arena, &wants->python);
    for (size_t i = 0; i < want->framework->packages.len; i++) {
        const ce_package *other = ce_package_find(installed, want->framework->packages.at[i]);
        if (other)
            ce_plan_warn(arena, plan,
                         "this Python has its own %s %s, which is left as it is; inside the "
                         "environment the one that matches the toolkit is imported instead",
                         other->name, other->version);
    }
}

/* Whether an environment after --for holds the very build that a requirement stands for. */
static bool is_installed(const ce_wants *wants, const ce_want *want, const ce_supply_route *route)
{
    for (size_t i = 0; !want->file && !want->bringers.len && i < wants->wants.len; i++) {
        const ce_want *other = &wants->wants.at[i];
        if (other->kind == CE_WANT_INSTALLED && other->framework == want->framework &&
            ce_specifiers_allow(route->requirement.specifiers, other->version) &&
            ce_streq(other->chosen->variant, want->chosen->variant))
            return true;
    }
    return false;
}

/* Whether pip would end up with the route's build when it is given the project's file as well. */
static bool file_allows(ce_arena *arena, const ce_want *want, const ce_supply_route *route)
{
    const char *variant = want->chosen->variant;
    const ce_required_list *lists[] = {&want->lines, &want->bringers};
    for (size_t i = 0; i < CE_COUNT(lists); i++)
        for (size_t j = 0; j < lists[i]->len; j++) {
            const ce_required *line = &lists[i]->at[j];
            const char *local = line->requirement.local;
            const char *index = ce_line_variant(arena, want->project, line).value;
            bool named = ce_streq(local, variant) || ce_streq(local, route->requirement.local);
            for (size_t k = 0; k < route->companions.len; k++)
                named |= ce_streq(local, route->companions.at[k].local);
            if ((local && !named) || (line->hashes.len && (route->option || want->was_cpu)) ||
                (index && want->cuda.value && !route->option && !ce_streq(index, variant)) ||
                (want->was_cpu && ce_streq(index, "cpu")))
                return false;
        }
    /* Two packages that hold the same modules would overwrite each other. */
    bool layered = ce_streq(want->chosen->selector, "extra") || route->companions.len;
    for (size_t i = 0; !layered && i < want->replaces.len; i++)
        if (!ce_streq(want->replaces.at[i], route->requirement.name) &&
            (want->was_cpu || !want->version))
            return false;
    return true;
}

static bool has_hashes(const ce_declared *project)
{
    for (size_t i = 0; i < project->dependencies.len; i++)
        if (project->dependencies.at[i].hashes.len)
            return true;
    return false;
}

/* A local version in the file, such as +cu124, is only on the maker's index, default or not. */
static bool names_local(const ce_want *want)
{
    const ce_required_list *lists[] = {&want->lines, &want->bringers};
    for (size_t i = 0; i < CE_COUNT(lists); i++)
        for (size_t j = 0; j < lists[i]->len; j++)
            if (lists[i]->at[j].requirement.local && !lists[i]->at[j].location)
                return true;
    return want->requirement.local != NULL;
}

static ce_error *find_route(ce_ctx *ctx, const ce_wants *wants, const ce_want *want,
                            const char *platform, ce_supply_route *out)
{
    ce_want asked = *want;
    ce_build build = *want->chosen;
    if (want->project && names_local(want) && ce_streq(build.windows, "local"))
        build.selector = "local";
    asked.chosen = &build;
    return ce_want_route(ctx, wants, &asked, platform, out);
}

/* Adds the want to the job. False when pip cannot do it, and only `setup` can. */
static bool add_want(ce_ctx *ctx, const ce_wants *wants, const ce_want *want, ce_pip_job *job,
                     ce_plan *plan)
{
    ce_arena *arena = ctx->arena;
    if (want->project && !ce_project_suits_pip(want->project))
        return false;
    ce_supply_route route = {0};
    ce_error *err =
        want->kind == CE_WANT_NAMED ? find_route(ctx, wants, want, plan->platform, &route) : NULL;
    if (err) {
        ce_plan_warn(arena, plan, "%s; %s", err->message,
                     err->hint ? err->hint : "install it yourself");
        ce_error_free(err);
        return true;
    }
    if (want->kind == CE_WANT_NAMED && is_installed(wants, want, &route))
        return true;
    if (want->project && !file_allows(arena, want, &route))
        return false;
    if (ce_streq(want->framework->binding, "source"))
        job->environment = plan->name;
    if (want->file)
        ce_strs_add(arena, &job->wheels, want->file);
    if (want->project)
        ce_strs_add(arena, &job->files, want->project->winner);
    if (want->kind == CE_WANT_WHEEL || (want->project && has_hashes(want->project)))
        return true;
    bool is_said = (want->project || want->file) && want->version && want->lines.len &&
                   !route.option && !want->was_cpu;
    for (size_t i = 0; !want->project && !want->file && i < want->bringers.len; i++)
        ce_strs_add(arena, &job->packages,
                    ce_requirement_text(arena, &want->bringers.at[i].requirement));
    if (is_said)
        route.requirement.name = NULL;
    ce_pip_add_route(arena, &route, job);
    return true;
}

static void add_steps(ce_ctx *ctx, const ce_wants *wants, ce_plan *plan)
{
    ce_arena *arena = ctx->arena;
    ce_pip_job job = {.python = wants->has_python ? &wants->python : NULL,
                      .is_active = !wants->python_named,
                      .platform = plan->platform};
    ce_strs folders = {0};
    for (int projects = 1; projects >= 0; projects--) {
        for (size_t i = 0; i < wants->wants.len; i++) {
            const ce_want *want = &wants->wants.at[i];
            if ((want->kind == CE_WANT_NAMED || want->kind == CE_WANT_WHEEL) &&
                (want->project != NULL) == projects && !add_want(ctx, wants, want, &job, plan))
                ce_strs_add(arena, &folders, want->project->folder);
        }
        /* `setup` installs all of a project or none of it. */
        if (projects && folders.len)
            job = (ce_pip_job){
                .python = job.python, .is_active = job.is_active, .platform = job.platform};
    }
    for (size_t i = 0; i < folders.len; i++)
        CE_PUSH(arena, plan->next_steps,
                ce_format(arena, "cudaenv setup %s",
                          ce_pasted_word(arena, ce_os_native_path(arena, folders.at[i]),
                                         ce_platform_is_windows(plan->platform))));
    ce_strs commands = ce_pip_commands(arena, &job);
    ce_strs_append(arena, &plan->next_steps, commands);
    if (commands.len && job.has_password)
        ce_plan_warn(arena, plan,
                     "put the mirror's user name and password in place of *** in the command");
    if (commands.len && job.files.len)
        ce_plan_reason(arena, plan,
                       "`cudaenv setup` in the project's folder would install its packages too");
}

void ce_wants_advise(ce_ctx *ctx, const ce_wants *wants, ce_plan *plan)
{
    ce_arena *arena = ctx->arena;
    for (size_t i = 0; i < wants->reasons.len; i++)
        ce_plan_reason(arena, plan, "%s", wants->reasons.at[i]);
    for (size_t i = 0; i < wants->warnings.len; i++)
        ce_plan_warn(arena, plan, "%s", wants->warnings.at[i]);
    for (size_t i = 0; i < wants->wants.len; i++) {
        const ce_want *want = &wants->wants.at[i];
        if (want->kind == CE_WANT_BINDING)
            explain_binding(arena, wants, want, plan);
        else if (ce_want_is_own(want, want->chosen))
            explain_own(arena, want, plan);
        if (want->compiles)
            ce_plan_reason(arena, plan, "%s compiles kernels with nvcc as it runs", want->compiles);
        if (want->kind == CE_WANT_NAMED && ce_platform_is_windows(plan->platform) &&
            ce_streq(want->chosen->windows, "local"))
            ce_plan_reason(arena, plan,
                           "on Windows the usual index has %s only without CUDA, so it comes from "
                           "its maker's",
                           want->framework->title);
    }
    add_steps(ctx, wants, plan);
}
