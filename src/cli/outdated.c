#include "cli/outdated.h"

#include "cli/changing.h"
#include "prefix/environments.h"
#include "resolve/machines.h"

static ce_error *find_upgrades(ce_ctx *ctx, const ce_env *env, ce_machines machines,
                               ce_differences *out)
{
    ce_change change = {.upgrades = true};
    ce_plan_input input;
    ce_plan plan;
    const char *base = NULL;
    CE_TRY(ce_change_input(ctx, env, &change, &(ce_request){0}, machines, &input));
    CE_TRY(ce_plan_change(ctx, &input, &plan, &base));
    *out = ce_plan_differences(ctx->arena, &env->plan, &plan);
    return NULL;
}

/* A new release of the toolkit stands for its components, unless --verbose is given. */
static void add_rows(ce_cli *cli, const ce_env *env, ce_differences changes, ce_table *table)
{
    bool new_release = ce_streq(changes.at[0].name, CE_TOOLKIT_PRODUCT);
    for (size_t i = 0; i < changes.len; i++) {
        const ce_difference *d = &changes.at[i];
        if (!i || !new_release || cli->ctx->verbose || ce_plan_library(&env->plan, d->name))
            CE_PUSH(cli->arena, *table,
                    CE_STRS(cli->arena, env->name, d->name, d->before ? d->before : "-",
                            d->after ? d->after : "-"));
    }
}

ce_error *ce_list_outdated(ce_cli *cli)
{
    ce_envs envs;
    ce_machines machines;
    CE_TRY(ce_envs_list(cli->ctx, &envs));
    CE_TRY(ce_machines_load(cli->ctx, &machines));
    json_t *root = ce_json_own(cli->arena, json_object());
    json_t *list = ce_json_set_array(root, "environments");
    ce_table table = {0};
    CE_PUSH(cli->arena, table, CE_STRS(cli->arena, "NAME", "PART", "HAS", "NEWEST"));
    for (const ce_env *env = envs.at; env && env < envs.at + envs.len; env++) {
        ce_differences changes = {0};
        ce_error *err =
            env->adopted || env->site ? NULL : find_upgrades(cli->ctx, env, machines, &changes);
        if (err) {
            ce_warn(cli->ctx, "%s could not be checked: %s", env->name, err->message);
            cli->status = 1;
        }
        if (!ce_ok(err) || !changes.len)
            continue;
        json_t *json = ce_json_add_object(list);
        ce_json_set(json, "name", env->name);
        ce_json_set(json, "toolkit", env->plan.toolkit);
        json_object_set_new(json, "changes", ce_differences_to_json(changes));
        add_rows(cli, env, changes, &table);
    }
    if (cli->json) {
        ce_say_json(cli, root);
    } else if (table.len > 1) {
        ce_say_table(cli, "", table);
        ce_note(cli->ctx, "`cudaenv upgrade NAME` takes them.");
    } else if (!cli->status) {
        ce_note(cli->ctx, "None of your environments is outdated. `cudaenv update` learns of "
                          "releases that are newer than this cudaenv.");
    }
    return NULL;
}
