/* The commands that remain for the user once the environment is made. */
#include "config/command_word.h"
#include "features/python/advice.h"
#include "features/python/brought.h"
#include "features/python/cpu_packages.h"
#include "features/python/pip_command.h"
#include "features/python/project_wants.h"
#include "platform/file.h"
#include "requirement/specifier.h"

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
    ce_required_list lines = ce_want_lines(arena, want);
    for (size_t i = 0; i < lines.len; i++) {
        const ce_required *line = &lines.at[i];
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
static bool names_local(ce_arena *arena, const ce_want *want)
{
    ce_required_list lines = ce_want_lines(arena, want);
    for (size_t i = 0; i < lines.len; i++)
        if (lines.at[i].requirement.local && !lines.at[i].location)
            return true;
    return false;
}

static ce_error *find_route(ce_ctx *ctx, const ce_wants *wants, const ce_want *want,
                            const char *platform, ce_supply_route *out)
{
    ce_want asked = *want;
    ce_build build = *want->chosen;
    if (want->project && names_local(ctx->arena, want) && ce_streq(build.windows, "local"))
        build.selector = "local";
    asked.chosen = &build;
    return ce_want_route(ctx, wants, &asked, platform, out);
}

/* Whether pip would leave a build without CUDA, or for another one, in the route's place. */
static bool has_other_build(ce_ctx *ctx, const ce_wants *wants, const ce_want *want,
                            const ce_supply_route *route)
{
    ce_found_frameworks found = {0};
    if (route->option || !wants->has_python ||
        !ce_ok(ce_python_frameworks(ctx, &wants->catalog, &wants->python, &found)))
        return false;
    for (size_t i = 0; i < found.len; i++) {
        const ce_found_framework *one = &found.at[i];
        bool is_other = one->cpu_only || (one->build.variant &&
                                          !ce_streq(one->build.variant, want->chosen->variant));
        if (is_other && !ce_streq(want->chosen->selector, "extra") &&
            ce_streq(one->package, route->requirement.name) &&
            ce_specifiers_allow(route->requirement.specifiers, one->version))
            return true;
    }
    return false;
}

static bool is_extension(ce_arena *arena, const ce_wants *wants, const ce_required *line)
{
    ce_bringers rows = ce_bringers_of(arena, &wants->rules, &line->requirement);
    return line->builds_on_torch || (rows.len && rows.at[0]->extension);
}

/* pip builds a package apart from the environment, where there is no PyTorch to build against. */
static bool pip_can_install(ce_arena *arena, const ce_wants *wants, const ce_declared *project)
{
    for (size_t i = 0; i < project->dependencies.len; i++)
        if (is_extension(arena, wants, &project->dependencies.at[i]))
            return false;
    return ce_project_suits_pip(project);
}

static void add_typed_bringers(ce_arena *arena, const ce_wants *wants, const ce_want *want,
                               ce_pip_job *job)
{
    for (size_t i = 0; i < want->bringers.len; i++) {
        const ce_required *line = &want->bringers.at[i];
        if (!ce_strs_has(want->unnamed, line->requirement.name))
            ce_strs_add(arena, is_extension(arena, wants, line) ? &job->extensions : &job->packages,
                        ce_requirement_text(arena, &line->requirement));
    }
}

/* Adds the want to the job. False when pip cannot do it, and only `setup` can. */
static bool add_want(ce_ctx *ctx, const ce_wants *wants, const ce_want *want, ce_pip_job *job,
                     ce_plan *plan)
{
    ce_arena *arena = ctx->arena;
    if (want->project && !pip_can_install(arena, wants, want->project))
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
    if (has_other_build(ctx, wants, want, &route))
        CE_PUSH(arena, job->routes, route);
    bool is_said = (want->project || want->file) && want->version && want->lines.len &&
                   !route.option && !want->was_cpu;
    if (!want->project && !want->file)
        add_typed_bringers(arena, wants, want, job);
    if (is_said)
        route.requirement.name = NULL;
    ce_pip_add_route(arena, &route, job);
    return true;
}

void ce_wants_next_steps(ce_ctx *ctx, const ce_wants *wants, ce_plan *plan)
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
    const ce_python *python = job.python;
    if (commands.len && python && python->root && !strstr(commands.at[0], "uv pip ") &&
        !ce_package_find(ce_python_packages(arena, python), "pip"))
        ce_plan_warn(
            arena, plan, "this Python has no pip; `%s -m ensurepip` adds it",
            ce_program_word(arena, python->program, ce_platform_is_windows(plan->platform)));
    if (commands.len && job.files.len)
        ce_plan_reason(arena, plan,
                       "`cudaenv setup` in the project's folder would install its packages too");
}
