#include "cli/changing.h"

#include "config/command_word.h"
#include "features/python/wants.h"
#include "platform/os.h"
#include "prefix/environments.h"
#include "resolve/machines.h"
#include "shell/activation.h"

static const char *variables_text(ce_cli *cli, const ce_env *env)
{
    json_t *json = ce_variables_to_json(ce_env_variables(cli->ctx, env));
    return ce_json_text(cli->arena, ce_json_own(cli->arena, json));
}

ce_error *ce_cli_change_start(ce_cli *cli, const char *name, ce_cli_change *run)
{
    ce_request options = {.python = ce_value(cli, "python"),
                          .from = ce_values(cli, "from"),
                          .allow_unverified = ce_flag(cli, "allow-unverified"),
                          .force = ce_flag(cli, "force")};
    ce_request_anchor(cli->arena, &options);
    ce_machines machines;
    cli->ctx->dry_run = ce_flag(cli, "dry-run");
    CE_TRY(ce_env_select(cli->ctx, name, &run->before));
    if (ce_streq(ce_env_active_name(cli->ctx), run->before.name))
        run->variables = variables_text(cli, &run->before);
    CE_TRY(ce_machines_load(cli->ctx, &machines));
    return ce_change_input(cli->ctx, &run->before, &run->change, &options, machines, &run->input);
}

ce_error *ce_cli_change_plan(ce_cli *cli, ce_cli_change *run)
{
    ce_plan plan;
    const char *base = NULL;
    CE_TRY(ce_plan_change(cli->ctx, &run->input, &plan, &base));
    run->applied = (ce_applied){.env = ce_env_for_plan(cli->ctx, &plan),
                                .changed = !ce_plan_is_applied(cli->ctx, &plan)};
    return NULL;
}

ce_error *ce_cli_change_apply(ce_cli *cli, ce_cli_change *run)
{
    if (!cli->ctx->dry_run)
        return ce_install_input(cli->ctx, &run->input, &run->applied);
    CE_TRY(ce_cli_change_plan(cli, run));
    const ce_plan *plan = &run->applied.env.plan;
    CE_TRY(ce_check_programs_can_run(cli->ctx, plan));
    for (size_t i = 0; run->applied.changed && i < plan->warnings.len; i++)
        ce_warn(cli->ctx, "%s", plan->warnings.at[i]);
    return run->applied.changed ? ce_warn_of_replaced_files(cli->ctx, plan) : NULL;
}

json_t *ce_differences_to_json(ce_differences differences)
{
    json_t *list = json_array();
    for (size_t i = 0; i < differences.len; i++) {
        json_t *json = ce_json_add_object(list);
        ce_json_set(json, "name", differences.at[i].name);
        ce_json_set(json, "before", differences.at[i].before);
        ce_json_set(json, "after", differences.at[i].after);
    }
    return list;
}

static ce_strs row_of(ce_arena *arena, const ce_difference *d)
{
    if (!d->before || !d->after)
        return CE_STRS(arena, d->after ? "+" : "-", d->name, d->after ? d->after : d->before);
    if (ce_streq(d->before, d->after))
        return CE_STRS(arena, "~", d->name, ce_format(arena, "%s, with other files", d->after));
    return CE_STRS(arena, "~", d->name, ce_format(arena, "%s -> %s", d->before, d->after));
}

static void say_change(ce_cli *cli, const ce_cli_change *run, ce_differences differences,
                       const ce_cost *cost)
{
    const ce_plan *plan = &run->applied.env.plan;
    ce_table table = {0};
    for (size_t i = 0; i < differences.len; i++)
        CE_PUSH(cli->arena, table, row_of(cli->arena, &differences.at[i]));
    ce_say(cli, "%s %s%s", cost ? "Would change" : "Changed", plan->name, table.len ? ":" : "");
    ce_say_table(cli, "  ", table);
    if (cost)
        ce_say(cli, "%s", ce_join(cli->arena, ce_cost_lines(cli->arena, cost), "\n"));
    if (run->undo)
        ce_say(cli, "To go back, run `cudaenv sync %s`.",
               ce_command_word(cli->arena, ce_os_native_path(cli->arena, run->undo)));
}

ce_error *ce_cli_change_report(ce_cli *cli, const ce_cli_change *run, const char *unchanged)
{
    const ce_env *env = &run->applied.env;
    ce_differences differences = ce_plan_differences(cli->arena, &run->before.plan, &env->plan);
    ce_cost cost, *dry_cost = cli->ctx->dry_run ? &cost : NULL;
    CE_TRY(dry_cost ? ce_plan_cost(cli->ctx, &env->plan, dry_cost) : NULL);
    if (cli->json) {
        json_t *json = NULL;
        CE_TRY(ce_plan_report(cli, &env->plan, dry_cost, &json));
        if (!dry_cost)
            ce_json_set_int(json, "download_bytes", run->applied.downloaded);
        ce_json_set_bool(json, "changed", run->applied.changed);
        json_object_set_new(json, "changes", ce_differences_to_json(differences));
        ce_json_set_opt(json, "undo", run->undo ? ce_os_native_path(cli->arena, run->undo) : NULL);
        ce_say_json(cli, json);
    } else if (run->applied.changed) {
        say_change(cli, run, differences, dry_cost);
    } else {
        ce_say(cli, "%s", unchanged);
    }
    if (!dry_cost && run->variables && !ce_streq(run->variables, variables_text(cli, env)))
        ce_warn(cli->ctx, "its variables have changed, so run `cudaenv activate %s` again",
                env->name);
    return NULL;
}
