#include "cli/probably_meant.h"

#include "ops/install.h"
#include "plan/compare.h"
#include "prefix/environments.h"

static const char *things_text(ce_arena *arena, const ce_request *request)
{
    ce_strs things = {0};
    for (size_t i = 0; i < request->with.len; i++)
        CE_PUSH(arena, things, ce_addition_text(arena, request->with.at[i]));
    return ce_join(arena, things.len ? things : request->without, " ");
}

/* The `add` or `drop` that does what the request's --with or --without asks for. */
static const char *change_command(ce_arena *arena, const ce_request *request, const char *name)
{
    return ce_format(arena, "`cudaenv %s %s%s%s`", request->with.len ? "add" : "drop",
                     things_text(arena, request), name ? " --name " : "", name ? name : "");
}

static bool names_things(ce_ctx *ctx, const ce_request *request)
{
    return (request->with.len || request->without.len) &&
           ce_ok(ce_check_things(ctx, request, "--with", "--without"));
}

ce_error *ce_check_version_argument(ce_cli *cli, const ce_request *request)
{
    const char *typed = request->version;
    if (!typed || ce_version_typed(cli->arena, typed))
        return NULL;
    bool locks = ce_streq(cli->command->name, "lock");
    ce_request as_thing = {0};
    ce_additions_read(cli->arena, CE_STRS(cli->arena, typed), &as_thing.with);
    ce_env env;
    const char *hint = NULL;
    if (ce_ok(ce_env_select(cli->ctx, typed, &env))) {
        if (locks)
            hint = ce_format(cli->arena, "`cudaenv freeze %s` locks that environment", env.name);
        else if (names_things(cli->ctx, request))
            hint = ce_format(cli->arena, "%s changes that environment",
                             change_command(cli->arena, request, env.name));
        else
            hint = ce_format(cli->arena, "an environment is named with --name %s", env.name);
    } else if (names_things(cli->ctx, &as_thing)) {
        hint = ce_format(cli->arena,
                         "%s adds it to the environment in use, and `cudaenv %s --with %s` plans a "
                         "toolkit with it",
                         change_command(cli->arena, &as_thing, NULL), cli->command->name,
                         things_text(cli->arena, &as_thing));
    }
    return hint ? ce_hint(ce_fail(CE_USAGE, "\"%.100s\" is not a CUDA version", typed), "%s", hint)
                : NULL;
}

static bool chooses_toolkit(const ce_request *request)
{
    return request->version || request->targets.len || request->from.len;
}

void ce_point_to_add(ce_cli *cli, const ce_request *typed, const ce_request *request,
                     ce_machines machines)
{
    ce_env env;
    ce_plan plan;
    if (chooses_toolkit(typed) || typed->name || typed->profile || !names_things(cli->ctx, typed) ||
        !ce_ok(ce_env_select(cli->ctx, NULL, &env)) || env.adopted)
        return;
    bool is_planned = ce_ok(ce_plan_install(cli->ctx, request, machines, &plan));
    if (!is_planned || !ce_streq(plan.name, env.name))
        ce_warn(cli->ctx,
                "`install` chooses a toolkit anew%s, and leaves %s as it is; %s changes it",
                is_planned ? ce_format(cli->arena, ", here CUDA %s", plan.toolkit) : "", env.name,
                change_command(cli->arena, typed, NULL));
}

/* The first few ways in which a locked plan is not the installed one, or NULL. */
static const char *how_it_differs(ce_arena *arena, const ce_plan *installed, const ce_plan *locked)
{
    enum { MOST = 3 };
    ce_strs ways = {0};
    if (!ce_streq(installed->toolkit, locked->toolkit))
        return ce_format(arena, "CUDA %s", installed->toolkit);
    if (!ce_streq(installed->source, locked->source))
        CE_PUSH(arena, ways, ce_format(arena, "the source %s", installed->source));
    ce_differences differences = ce_plan_differences(arena, installed, locked);
    for (size_t i = 0; i < differences.len && ways.len < MOST; i++) {
        const ce_difference *d = &differences.at[i];
        /* A lock leaves the choice of a compiler to each machine. */
        if (!ce_streq(d->name, CE_COMPILER_COMPONENT))
            CE_PUSH(arena, ways,
                    d->before ? ce_format(arena, "%s %s", d->name, d->before)
                              : ce_format(arena, "no %s", d->name));
    }
    return ways.len ? ce_join(arena, ways, ", ") : NULL;
}

void ce_point_to_freeze(ce_cli *cli, const ce_request *typed, const ce_lockfile *lock)
{
    const ce_plan *plan = &lock->plans.at[0].plan;
    bool describes_another = typed->targets.len || typed->from.len || typed->profile ||
                             typed->source || typed->with.len || typed->without.len;
    const char *name = typed->version || typed->name ? plan->name : NULL;
    ce_env env;
    if (describes_another || lock->plans.len > 1 || !ce_ok(ce_env_select(cli->ctx, name, &env)) ||
        env.adopted || !ce_streq(env.plan.platform, plan->platform))
        return;
    const char *ways = how_it_differs(cli->arena, &env.plan, plan);
    if (ways)
        ce_warn(cli->ctx,
                "`lock` plans anew, and this lock differs from the installed %s, which has %s; "
                "`cudaenv freeze %s` locks what is installed",
                env.name, ways, env.name);
}
