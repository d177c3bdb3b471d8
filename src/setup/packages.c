/* Which of a project's packages come from where, and in what order. */
#include "setup/packages.h"

#include "base/path.h"
#include "base/version.h"
#include "extension/extension.h"
#include "plan/lock.h"
#include "platform/os.h"
#include "requirement/specifier.h"

typedef struct {
    ce_ctx *ctx;
    ce_arena *arena;
    const ce_package_input *input;
    const ce_declared *project;
    ce_package_plan *out;
    ce_required_list listed;  /* for the user's index, in one command */
    ce_required_list swapped; /* builds that a lock does not hold, so it lacks their dependencies */
    ce_extension_target torch;
} planner;

static const ce_found_framework *installed_build(const ce_package_input *input, const ce_want *want)
{
    for (size_t i = 0; i < input->installed.len; i++)
        if (input->installed.at[i].framework == want->framework)
            return &input->installed.at[i];
    return NULL;
}

const ce_found_framework *ce_kept_build(ce_arena *arena, const ce_package_input *input,
                                        const ce_want *want)
{
    const ce_found_framework *found = installed_build(input, want);
    if (!found || ce_installed_obstacle(arena, &input->wants->catalog, found, input->machines) ||
        !ce_specifiers_allow(ce_specifiers_without_local(arena, want->requirement.specifiers),
                             found->version))
        return NULL;
    /* Where the project names a CUDA and gets it, a build for another one is not what it means. */
    const char *cuda = want->cuda.value;
    bool is_other =
        cuda && ce_build_is_for(want->chosen, cuda) && !ce_build_is_for(&found->build, cuda);
    return is_other ? NULL : found;
}

static const char *host_of(ce_arena *arena, const char *url)
{
    ce_strs pieces = ce_split(arena, url, "/");
    return pieces.len > 1 && strstr(url, "://") ? pieces.at[1] : "";
}

/* Whether the URL is on the host of a framework's own builds, where only the chosen one is taken.
 */
static bool is_frameworks_place(const planner *p, const char *url)
{
    const ce_package_rules *rules = &p->input->wants->rules;
    for (size_t i = 0; i < rules->indexes.len; i++)
        if (ce_streq_case(host_of(p->arena, url), host_of(p->arena, rules->indexes.at[i].url)))
            return true;
    return false;
}

static void constrain(planner *p, ce_requirement requirement)
{
    requirement.extras = (ce_strs){0};
    if (requirement.specifiers.len)
        ce_strs_add(p->arena, &p->out->constraints, ce_requirement_text(p->arena, &requirement));
}

static const ce_required *line_of(const planner *p, const char *name)
{
    for (size_t i = 0; i < p->project->dependencies.len; i++)
        if (ce_streq(p->project->dependencies.at[i].requirement.name, name))
            return &p->project->dependencies.at[i];
    return NULL;
}

/* Whether the project's own line means the very file that the route leads to. */
static bool is_as_written(const ce_want *want, const ce_supply_route *route,
                          const ce_required *line)
{
    if (!line || want->was_cpu)
        return false;
    return route->option ? ce_streq(line->requirement.local, want->chosen->variant)
                         : !line->requirement.local && !line->index;
}

/* The route's packages, with the hashes of a lock that holds these very ones. */
static ce_required_list packages_of(const planner *p, const ce_supply_route *route, bool locked)
{
    ce_required_list packages = {0};
    for (size_t i = 0; i <= route->companions.len; i++) {
        ce_required one = {.requirement = i ? route->companions.at[i - 1] : route->requirement};
        const ce_required *line = locked ? line_of(p, one.requirement.name) : NULL;
        if (line)
            one = (ce_required){.requirement = line->requirement, .hashes = line->hashes};
        CE_PUSH(p->arena, packages, one);
    }
    return packages;
}

/* A project may name a nearer copy of the maker's index for this very build. */
static void prefer_projects_copy(planner *p, const ce_want *want, ce_supply_route *route)
{
    ce_stated_list indexes = p->project->extra_indexes;
    for (size_t i = 0; ce_streq(route->option, "--index-url") && i <= indexes.len; i++) {
        const char *url = i ? indexes.at[i - 1].value : p->project->index.value;
        ce_strs pieces = ce_split(p->arena, url, "/");
        if (pieces.len && ce_streq(pieces.at[pieces.len - 1], want->chosen->variant) &&
            !is_frameworks_place(p, url))
            route->url = url;
    }
}

static void keep(planner *p, const ce_found_framework *kept, ce_required_list packages)
{
    for (size_t i = 0; i < packages.len; i++)
        if (ce_streq(packages.at[i].requirement.name, kept->package))
            packages.at[i].requirement.specifiers =
                CE_STRS(p->arena, ce_format(p->arena, "==%s", kept->version));
        else if (!p->project->closed)
            /* The installed release decides its companions, not the one that would be chosen. */
            packages.at[i].requirement.specifiers = (ce_strs){0};
    CE_PUSH(p->arena, p->out->reasons,
            ce_format(p->arena, "%s %s is installed, and stays", kept->package, kept->version));
}

static bool names_own_file(const planner *p, const ce_want *want)
{
    const ce_required *line = line_of(p, want->chosen->package);
    return line && line->location && !is_frameworks_place(p, line->location);
}

static ce_error *plan_framework(planner *p, const ce_want *want)
{
    ce_arena *arena = p->arena;
    const ce_package_input *input = p->input;
    const ce_found_framework *kept = ce_kept_build(arena, input, want);
    if (want->framework == ce_framework_of(&input->wants->catalog, "torch")) {
        p->torch.build = kept ? &kept->build : want->chosen;
        p->torch.version =
            kept ? ce_py_release(arena, kept->version) : ce_want_release(arena, want);
    }
    if (names_own_file(p, want))
        return NULL;
    ce_supply_route route;
    CE_TRY(ce_want_route(p->ctx, input->wants, want, input->machines.at[0].platform, &route));
    prefer_projects_copy(p, want, &route);
    bool locked =
        p->project->closed && is_as_written(want, &route, line_of(p, route.requirement.name));
    ce_required_list packages = packages_of(p, &route, locked);
    bool is_unfit = !kept && installed_build(input, want);
    if (kept)
        keep(p, kept, packages);
    else if (route.option || is_unfit)
        ce_packages_add_route_step(p->ctx, input->venv, &route, packages, is_unfit, p->out);
    ce_strs_append(arena, &p->out->replaced, want->replaces);
    for (size_t i = 0; i < packages.len; i++) {
        ce_strs_add(arena, &p->out->replaced, packages.at[i].requirement.name);
        constrain(p, packages.at[i].requirement);
        if (p->project->closed && !locked)
            CE_PUSH(arena, p->swapped, packages.at[i]);
        else if (!p->project->closed || !route.option)
            CE_PUSH(arena, p->listed, packages.at[i]);
    }
    CE_PUSH(arena, p->out->frameworks, ce_requirement_text(arena, &packages.at[0].requirement));
    for (size_t i = 0; i < route.limits.len && !p->project->closed; i++)
        constrain(p, route.limits.at[i]);
    return NULL;
}

static ce_error *add_index_option(planner *p, const char *option, const char *url)
{
    if (!url || is_frameworks_place(p, url))
        return NULL;
    CE_TRY(ce_maker_url(p->ctx, url, &url));
    CE_PUSH(p->arena, p->out->index_options,
            ce_format(p->arena, "%s=%s", option,
                      ce_os_is_absolute(url) ? ce_os_native_path(p->arena, url) : url));
    return NULL;
}

static ce_error *plan_indexes(planner *p)
{
    const ce_declared *project = p->project;
    CE_TRY(add_index_option(p, "--index-url", project->index.value));
    for (size_t i = 0; i < project->extra_indexes.len; i++)
        CE_TRY(add_index_option(p, "--extra-index-url", project->extra_indexes.at[i].value));
    for (size_t i = 0; i < project->find_links.len; i++)
        CE_TRY(add_index_option(p, "--find-links", project->find_links.at[i].value));
    return NULL;
}

static ce_error *check_present(const planner *p, const ce_required *package)
{
    const char *path = package->location;
    if (!path || !ce_os_is_absolute(path) || ce_is_file(path) ||
        ce_list_matching(p->arena, path, "*").len)
        return NULL;
    return ce_hint(ce_fail(CE_NOT_FOUND, "%s: %s is %s",
                           ce_origin_text(p->arena, p->project->folder, package->origin),
                           ce_os_native_path(p->arena, path),
                           ce_exists(path) ? "empty" : "missing"),
                   "if it is a submodule, run `git submodule update --init --recursive`");
}

static ce_error *plan_from_own_index(planner *p, const ce_required *package)
{
    ce_supply_route route = {.option = "--index-url"};
    CE_TRY(ce_maker_url(p->ctx, package->index, &route.url));
    ce_required_list one = {0};
    CE_PUSH(p->arena, one, *package);
    ce_packages_add_route_step(p->ctx, p->input->venv, &route, one, false, p->out);
    return NULL;
}

static ce_error *plan_package(planner *p, ce_required package)
{
    ce_arena *arena = p->arena;
    const ce_wants *wants = p->input->wants;
    const char *name = package.requirement.name;
    bool is_folder = ce_required_is_folder(&package);
    if (name && !is_folder &&
        (ce_strs_has(p->out->replaced, name) ||
         (p->swapped.len && ce_matches_any(wants->catalog.cuda_packages, name))))
        return NULL;
    CE_TRY(check_present(p, &package));
    ce_extension_route route = CE_ROUTE_SOURCE;
    const char *reason = NULL;
    if (!ce_strs_has(p->input->found_extensions, ce_required_argument(arena, &package)))
        CE_TRY(ce_extension_route_of(p->ctx, &p->torch, &package, &route, &reason));
    if (route != CE_ROUTE_ORDINARY) {
        CE_PUSH(arena, p->out->extensions, package);
        p->out->builds |= route == CE_ROUTE_SOURCE;
        if (reason)
            CE_PUSH(arena, p->out->reasons, reason);
        return NULL;
    }
    if (is_folder) {
        CE_PUSH(arena, p->out->folders, package);
        return NULL;
    }
    if (package.location && !ce_starts_with(package.location, "git+"))
        CE_TRY(ce_maker_url(p->ctx, package.location, &package.location));
    if (!p->project->closed)
        package.hashes = (ce_strs){0};
    bool is_apart = package.index && !is_frameworks_place(p, package.index);
    if (package.index && !is_apart)
        package.hashes = (ce_strs){0};
    CE_TRY(is_apart ? plan_from_own_index(p, &package) : NULL);
    if (!is_apart || !p->project->closed)
        CE_PUSH(arena, p->listed, package);
    return NULL;
}

static void plan_overrides(planner *p)
{
    ce_strs names = {0};
    for (size_t i = 0; !p->project->closed && i < p->project->overrides.len; i++) {
        const ce_required *one = &p->project->overrides.at[i];
        if (one->location || ce_strs_has(p->out->replaced, one->requirement.name))
            continue;
        CE_PUSH(p->arena, names, one->requirement.name);
        if (p->input->venv->tool.uv)
            CE_PUSH(p->arena, p->out->overrides, ce_requirement_text(p->arena, &one->requirement));
    }
    if (names.len && !p->input->venv->tool.uv)
        CE_PUSH(
            p->arena, p->out->reasons,
            ce_format(p->arena,
                      "the project overrides what its packages require of %s, which only uv can do",
                      ce_join_prose(p->arena, names, "and")));
}

/* pip checks hashes for all the packages of a command or for none. */
static void add_locked_steps(planner *p, const char *title)
{
    ce_required_list hashed = {0}, others = {0};
    for (size_t i = 0; i < p->listed.len; i++)
        CE_PUSH(p->arena, *(p->listed.at[i].hashes.len ? &hashed : &others), p->listed.at[i]);
    ce_strs options = CE_STRS(p->arena, "--no-deps");
    ce_strs_append(p->arena, &options, p->out->index_options);
    const ce_venv *venv = p->input->venv;
    ce_packages_add_step(p->ctx, venv, title, options, hashed, p->out);
    ce_packages_add_step(p->ctx, venv, hashed.len ? "installing those that have no hash" : title,
                         options, others, p->out);
    ce_packages_add_step(p->ctx, venv, "installing what the GPU build needs beyond those",
                         ce_packages_resolving_options(p->arena, venv, p->out), p->swapped, p->out);
}

ce_error *ce_packages_plan(ce_ctx *ctx, const ce_package_input *input, ce_package_plan *out)
{
    ce_arena *arena = ctx->arena;
    const ce_declared *project = input->project;
    *out = (ce_package_plan){0};
    planner p = {.ctx = ctx,
                 .arena = arena,
                 .input = input,
                 .project = project,
                 .out = out,
                 .torch = {.python = ce_version_head(arena, input->venv->python.version, 2),
                           .machines = input->machines}};
    CE_TRY(plan_indexes(&p));
    for (size_t i = 0; i < input->wants->wants.len; i++)
        CE_TRY(plan_framework(&p, &input->wants->wants.at[i]));
    for (size_t i = 0; i < project->dependencies.len; i++)
        CE_TRY(plan_package(&p, project->dependencies.at[i]));
    CE_TRY(project->itself.location ? plan_package(&p, project->itself) : NULL);
    for (size_t i = 0; i < project->constraints.len; i++) {
        const ce_requirement *limit = &project->constraints.at[i].requirement;
        if (limit->name && !ce_strs_has(out->replaced, limit->name))
            constrain(&p, *limit);
    }
    plan_overrides(&p);
    const char *title = project->winner ? ce_format(arena, "installing the packages of %s",
                                                    ce_path_name(project->winner))
                                        : "installing the packages";
    if (project->closed)
        add_locked_steps(&p, title);
    else
        ce_packages_add_step(ctx, input->venv, title,
                             ce_packages_resolving_options(arena, input->venv, out), p.listed, out);
    return NULL;
}

static void add_facts(ce_arena *arena, ce_strs *facts, const ce_required *one)
{
    CE_PUSH(arena, *facts,
            ce_format(arena, "%s %d %s", ce_required_argument(arena, one), one->editable,
                      one->index ? one->index : ""));
}

const char *ce_packages_hash(ce_arena *arena, const ce_declared *project)
{
    ce_strs facts = CE_STRS(arena, project->index.value ? project->index.value : "");
    for (size_t i = 0; i < project->dependencies.len; i++)
        add_facts(arena, &facts, &project->dependencies.at[i]);
    for (size_t i = 0; i < project->constraints.len; i++)
        if (!ce_streq(ce_path_name(project->constraints.at[i].origin.file), CE_LOCK_FILE))
            add_facts(arena, &facts, &project->constraints.at[i]);
    for (size_t i = 0; i < project->overrides.len; i++)
        add_facts(arena, &facts, &project->overrides.at[i]);
    if (project->itself.location)
        add_facts(arena, &facts, &project->itself);
    return ce_setup_hash(arena, facts);
}
