#include "base/text.h"
#include "base/version.h"
#include "cli/env_output.h"
#include "cli/outdated.h"
#include "cli/plan_output.h"
#include "ops/mirror_check.h"
#include "platform/os.h"
#include "prefix/environments.h"
#include "resolve/machines.h"

static const ce_option options[] = {
    {.name = "available",
     .help = "List the releases, with whether and why each fits this machine",
     .letter = 'a'},
    {.name = "outdated", .help = "List what `upgrade` would change in each environment"},
    {0},
};

static const char *size_cell(ce_arena *arena, const ce_env_size *size, int64_t bytes)
{
    return size->known ? ce_human_size(arena, bytes) : "-";
}

static ce_strs env_row(ce_cli *cli, const ce_env *env, ce_env_state state)
{
    ce_strs notes = {0};
    if (state.active)
        CE_PUSH(cli->arena, notes, "active");
    if (state.is_default)
        CE_PUSH(cli->arena, notes, "default");
    if (env->site)
        CE_PUSH(cli->arena, notes, "site");
    if (state.links.len)
        CE_PUSH(cli->arena, notes, ce_format(cli->arena, "%zu linked", state.links.len));
    if (!ce_plan_has(&env->plan, "nvcc:bin") && !env->adopted)
        CE_PUSH(cli->arena, notes, "no nvcc");
    for (size_t i = 0; i < state.faults.len; i++)
        CE_PUSH(cli->arena, notes, state.faults.at[i].brief);
    if (env->adopted || cli->ctx->verbose)
        CE_PUSH(cli->arena, notes, ce_os_native_path(cli->arena, env->prefix));
    return CE_STRS(
        cli->arena, env->name, env->plan.toolkit, env->adopted ? "adopted" : env->plan.source,
        env->plan.profile ? env->plan.profile : "-",
        size_cell(cli->arena, &state.size, state.size.bytes),
        size_cell(cli->arena, &state.size, state.size.unshared),
        ce_plan_libraries_text(cli->arena, &env->plan), ce_join(cli->arena, notes, ", "));
}

static ce_error *list_installed(ce_cli *cli)
{
    ce_envs envs;
    CE_TRY(ce_envs_list(cli->ctx, &envs));
    const char *active = ce_env_active_name(cli->ctx), *fallback = ce_env_default_name(cli->ctx);
    json_t *root = ce_json_own(cli->arena, json_object());
    json_t *list = ce_json_set_array(root, "environments");
    int64_t together = 0;
    const ce_env_size *sizes = ce_env_sizes(cli->ctx, envs, &together);
    ce_json_set_int(root, "size_bytes", together);
    ce_live_links links = ce_links_load(cli->ctx);
    ce_table table = {0};
    CE_PUSH(cli->arena, table,
            CE_STRS(cli->arena, "NAME", "CUDA", "SOURCE", "PROFILE", "SIZE", "UNSHARED",
                    "LIBRARIES", "NOTES"));
    for (size_t i = 0; i < envs.len; i++) {
        const ce_env *env = &envs.at[i];
        ce_env_state state = {.active = ce_streq(env->name, active),
                              .is_default = ce_streq(env->name, fallback),
                              .faults = ce_env_find_faults(cli->ctx, env),
                              .size = sizes[i],
                              .links = ce_env_links(cli->ctx, links, env)};
        ce_env_to_json(cli->arena, env, &state, ce_json_add_object(list));
        CE_PUSH(cli->arena, table, env_row(cli, env, state));
        ce_warn_of_faults(cli->ctx, state.faults);
    }
    if (cli->json)
        ce_say_json(cli, root);
    else if (envs.len)
        ce_say_table(cli, "", table);
    else
        ce_note(cli->ctx,
                "Nothing is installed yet. `cudaenv install` takes the best CUDA for this "
                "machine, and `cudaenv list --available` shows them all.");
    if (!cli->json && envs.len > 1 && ce_os_is_terminal(CE_STDOUT))
        ce_note(cli->ctx,
                "They share files, and take %s together. Removing one frees its UNSHARED.",
                ce_human_size(cli->arena, together));
    return NULL;
}

static const char *reason_for(ce_arena *arena, const ce_offer *offer, bool has_driver)
{
    if (offer->fit.limits.len)
        return ce_join(arena, offer->fit.limits, "; ");
    if (offer->derived)
        return "no compatibility facts, so it must be asked for by name";
    if (!has_driver)
        return "no driver to check against";
    return offer->chosen ? "runs in full; the automatic choice" : "runs in full";
}

static const char *verdict_for(const ce_offer *offer, bool has_driver)
{
    if (offer->fit.level != CE_FIT_FULL)
        return offer->fit.level == CE_FIT_NO ? "no" : "limited";
    return has_driver && !offer->derived ? "yes" : "unknown";
}

static ce_error *list_available(ce_cli *cli)
{
    ce_machines machines;
    ce_offers offers;
    CE_TRY(ce_machines_load(cli->ctx, &machines));
    ce_plan_input input = ce_plan_input_of(cli->ctx, &(ce_request){0}, machines);
    CE_TRY(ce_list_offers(cli->ctx, &input, &offers));
    bool has_driver = false;
    for (size_t i = 0; i < machines.len; i++)
        has_driver |= machines.at[i].driver_version || machines.at[i].driver_cuda;
    json_t *root = ce_json_own(cli->arena, json_object());
    ce_json_set(root, "platform", machines.at[0].platform);
    json_t *list = ce_json_set_array(root, "releases");
    ce_table table = {0};
    CE_PUSH(cli->arena, table,
            CE_STRS(cli->arena, "CUDA", "RELEASE", "SOURCE", "CUDNN", "FITS", "WHY"));
    for (size_t i = 0; i < offers.len; i++) {
        const ce_offer *offer = &offers.at[i];
        const char *reason = reason_for(cli->arena, offer, has_driver);
        json_t *json = ce_json_add_object(list);
        ce_json_set(json, "cuda", offer->cuda);
        ce_json_set(json, "release", offer->release);
        ce_json_set_strs(json, "releases", offer->releases);
        ce_json_set(json, "source", offer->source);
        ce_json_set(json, "url", offer->location ? ce_redact(cli->arena, offer->location) : NULL);
        ce_json_set(json, "cudnn", offer->cudnn);
        ce_json_set(json, "fits", verdict_for(offer, has_driver));
        ce_json_set(json, "reason", reason);
        ce_json_set_bool(json, "automatic", offer->chosen);
        if (cli->ctx->verbose)
            reason = ce_format(cli->arena, "%s (%s%s%s)", reason,
                               ce_join(cli->arena, offer->releases, ", "),
                               offer->location ? "; " : "", offer->location ? offer->location : "");
        CE_PUSH(cli->arena, table,
                CE_STRS(cli->arena, offer->cuda, offer->release, offer->source,
                        offer->cudnn ? ce_version_head(cli->arena, offer->cudnn, 3) : "-",
                        verdict_for(offer, has_driver), reason));
    }
    if (cli->json)
        ce_say_json(cli, root);
    else
        ce_say_table(cli, "", table);
    return NULL;
}

static ce_error *run(ce_cli *cli)
{
    if (ce_flag(cli, "available") && ce_flag(cli, "outdated"))
        return ce_hint(ce_fail(CE_USAGE, "--available and --outdated are two different lists"),
                       "give one of them");
    if (ce_flag(cli, "outdated"))
        return ce_list_outdated(cli);
    return ce_flag(cli, "available") ? list_available(cli) : list_installed(cli);
}

const ce_command ce_cmd_list = {
    .name = "list",
    .aliases = "ls",
    .group = CE_GROUP_INSTALL,
    .summary = "List the environments, or the releases that can be installed",
    .description =
        "Environments share their files. SIZE is all that one holds, and UNSHARED is what removing "
        "it "
        "would free.\n"
        "With --available, --verbose adds every patch release and each installer's address.",
    .options = options,
    .run = run,
};
