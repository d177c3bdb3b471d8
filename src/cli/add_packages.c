#include "cli/add_packages.h"

#include "base/version.h"
#include "config/command_word.h"
#include "extension/extension.h"
#include "features/python/hook.h"
#include "platform/os.h"
#include "resolve/machines.h"

typedef CE_VEC(ce_extension_added) results;

static void say_dry_run(ce_cli *cli, const ce_extension_added *added, const char *root)
{
    ce_say(cli, "Would add %s to %s", added->name, root);
    for (size_t i = 0; i < added->reasons.len; i++)
        ce_say(cli, "  - %s", added->reasons.at[i]);
    ce_say(cli, "Steps:");
    for (size_t i = 0; i < added->steps.len; i++) {
        ce_strs words = {0};
        for (size_t k = 0; k < added->steps.at[i].len; k++)
            CE_PUSH(cli->arena, words, ce_command_word(cli->arena, added->steps.at[i].at[k]));
        ce_say(cli, "  %s", ce_join(cli->arena, words, " "));
    }
}

static void say(ce_cli *cli, const ce_extension_added *added, const char *root)
{
    if (!added->changed)
        ce_say(cli, "%s already has %s %s", root, added->name, added->version);
    else if (cli->ctx->dry_run)
        say_dry_run(cli, added, root);
    else
        ce_say(cli, "Added %s %s to %s", added->name, added->version, root);
}

/* A prebuilt wheel needs no environment, and scripts still find a plan's keys. */
static json_t *empty_plan(ce_cli *cli)
{
    json_t *json = json_pack("{sn sn sn ss sn sn s{} s[] s[] s[] s{} si s[] s[] s[]}", "name",
                             "prefix", "toolkit", "platform", ce_os_platform(), "source", "profile",
                             "libraries", "parts", "arch", "artifacts", "extras", "download_bytes",
                             0, "reasons", "warnings", "next_steps");
    return ce_json_own(cli->arena, json);
}

static ce_error *plan_json(ce_cli *cli, const ce_python *python, const ce_plan *plan, json_t **out)
{
    const char *linked = ce_link_read(cli->arena, python).folder;
    ce_env env;
    if (!plan && linked && ce_ok(ce_env_read(cli->ctx, linked, &env)))
        plan = &env.plan;
    if (!plan) {
        *out = empty_plan(cli);
        return NULL;
    }
    ce_cost cost, *dry_cost = cli->ctx->dry_run ? &cost : NULL;
    CE_TRY(dry_cost ? ce_plan_cost(cli->ctx, plan, dry_cost) : NULL);
    return ce_plan_report(cli, plan, dry_cost, out);
}

static ce_error *say_json(ce_cli *cli, const ce_python *python, results all,
                          const ce_cli_change *things)
{
    ce_arena *arena = cli->arena;
    const ce_plan *plan = things ? &things->applied.env.plan : NULL;
    ce_differences changes =
        things ? ce_plan_differences(arena, &things->before.plan, plan) : (ce_differences){0};
    bool changed = things && things->applied.changed;
    int64_t downloaded = things ? things->applied.downloaded : 0;
    for (size_t i = 0; i < all.len && !plan; i++)
        plan = all.at[i].plan;
    json_t *json = NULL;
    CE_TRY(plan_json(cli, python, plan, &json));
    ce_strs reasons = ce_json_get_strs(arena, json, "reasons");
    json_t *packages = ce_json_set_array(json, "packages");
    json_t *steps = ce_json_set_array(json, "steps");
    for (size_t i = 0; i < all.len; i++) {
        const ce_extension_added *added = &all.at[i];
        json_t *item = ce_json_add_object(packages);
        ce_json_set(item, "name", added->name);
        ce_json_set(item, "version", added->version);
        ce_json_set(item, "origin", added->origin);
        ce_json_set(item, "wheel", added->wheel ? ce_os_native_path(arena, added->wheel) : NULL);
        for (size_t k = 0; k < added->steps.len; k++)
            json_array_append_new(steps, ce_json_strs(added->steps.at[k]));
        for (size_t k = 0; k < added->reasons.len; k++)
            CE_PUSH(arena, reasons, added->reasons.at[k]);
        if (added->changed)
            CE_PUSH(arena, changes,
                    (ce_difference){
                        .name = added->name, .before = added->before, .after = added->version});
        changed |= added->changed;
        downloaded += added->downloaded;
    }
    ce_json_set_strs(json, "reasons", reasons);
    ce_json_set(json, "python", ce_version_head(arena, python->version, 2));
    ce_json_set(json, "venv", ce_os_native_path(arena, python->root));
    if (!cli->ctx->dry_run)
        ce_json_set_int(json, "download_bytes", downloaded);
    ce_json_set_bool(json, "changed", changed);
    json_object_set_new(json, "changes", ce_differences_to_json(changes));
    ce_say_json(cli, json);
    return NULL;
}

static ce_error *apply_options(ce_cli *cli, ce_required *package)
{
    const char *index = ce_value(cli, "index");
    if (index && package->location)
        return ce_hint(ce_fail(CE_USAGE, "--index is for packages that are named, not located"),
                       "leave it out, or type the package's name");
    package->index = index && !strstr(index, "://") ? ce_os_absolute(cli->arena, index) : index;
    package->editable = ce_flag(cli, "editable");
    if (package->editable && !(package->location && ce_is_folder(package->location)))
        return ce_hint(ce_fail(CE_USAGE, "--editable needs a folder"),
                       "clone the package, and name its folder");
    return NULL;
}

ce_error *ce_cli_add_packages(ce_cli *cli, const ce_typed_packages *typed,
                              const ce_cli_change *things)
{
    ce_ctx *ctx = cli->ctx;
    ctx->dry_run = ce_flag(cli, "dry-run");
    ce_extension_job job = {.python = typed->python,
                            .toolkit = {.name = ce_value(cli, "name"),
                                        .allow_unverified = ce_flag(cli, "allow-unverified")},
                            .force = ce_flag(cli, "force")};
    for (size_t i = 0; i < typed->packages.len; i++)
        CE_TRY(apply_options(cli, &typed->packages.at[i]));
    CE_TRY(ce_machines_load(ctx, &job.machines));
    CE_TRY(ce_package_tool_find(ctx, &job.python, ce_value(cli, "installer"), &job.tool));
    results all = {0};
    for (size_t i = 0; i < typed->packages.len; i++) {
        ce_extension_added added;
        CE_TRY(ce_extension_add(ctx, &job, &typed->packages.at[i], &added));
        CE_PUSH(cli->arena, all, added);
        if (!cli->json)
            say(cli, &added, ce_os_native_path(cli->arena, job.python.root));
    }
    return cli->json ? say_json(cli, &job.python, all, things) : NULL;
}
