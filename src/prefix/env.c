#include "prefix/env.h"

#include "base/path.h"
#include "platform/os.h"

enum { RECEIPT_FORMAT = 1, LARGEST_RECEIPT = 8 * 1024 * 1024 };

const char *ce_env_folder(ce_ctx *ctx, const char *name)
{
    return ce_path(ctx->arena, ce_home_path(ctx, "envs"), name);
}

ce_env ce_env_for_plan(ce_ctx *ctx, const ce_plan *plan)
{
    const char *folder = ce_env_folder(ctx, plan->name);
    return (ce_env){.name = plan->name, .folder = folder, .prefix = folder, .plan = ce_plan_copy(ctx->arena, plan)};
}

static ce_error *parse_receipt(ce_arena *arena, const char *text, ce_env *env)
{
    json_t *json = NULL;
    CE_TRY(ce_json_parse(arena, text, &json));
    CE_TRY(ce_json_check_format(json, RECEIPT_FORMAT));
    const char *adopted = ce_json_get(json, "adopted");
    env->adopted = adopted != NULL;
    env->prefix = adopted ? adopted : env->folder;
    const json_t *local = json_object_get(json, "local_extras");
    env->fingerprint = ce_json_get(local, "fingerprint");
    env->wheels_supplied = ce_json_get_bool(json_object_get(local, "python"), "supplied");
    env->library_folders = ce_json_get_strs(arena, local, "library_folders");
    env->system_cudnn = ce_json_get(local, "system_cudnn");
    CE_TRY(ce_plan_from_json(arena, json, CE_PLAN_LOCAL, &env->plan, NULL));
    return ce_variables_from_json(arena, json_object_get(json, "variables"), &env->variables);
}

/* The artifacts are most of a receipt, and parsing them would slow `run` down. No JSON
 * string holds a line end, so the indentation tells where they end. */
static void cut_artifacts(char *text)
{
    static const char opening[] = "\n  \"artifacts\": [\n";
    char *start = strstr(text, opening);
    const char *end = start ? strstr(start, "\n  ]") : NULL;
    if (end)
        memmove(start + strlen(opening) - 1, end, strlen(end) + 1);
}

ce_error *ce_env_read(ce_ctx *ctx, const char *folder, ce_env *out)
{
    const char *path = ce_path(ctx->arena, folder, CE_RECEIPT_PATH);
    *out = (ce_env){.name = ce_path_name(folder), .folder = folder};
    char *text = NULL;
    CE_TRY(ce_read_file(ctx->arena, path, LARGEST_RECEIPT, &text, NULL));
    if (ctx->skims_receipts)
        cut_artifacts(text);
    ce_error *err = parse_receipt(ctx->arena, text, out);
    if (err && err->code != CE_NEWER_FORMAT)
        ce_hint(err, "run `cudaenv remove %s`, then install it again", out->name);
    if (!err)
        out->plan.name = out->name;
    return ce_context(err, "%s", ce_os_native_path(ctx->arena, path));
}

json_t *ce_env_receipt(ce_arena *arena, const ce_env *env)
{
    json_t *json = ce_json_own(arena, json_object());
    ce_json_set_int(json, "format", RECEIPT_FORMAT);
    ce_json_set_opt(json, "adopted", env->adopted ? env->prefix : NULL);
    json_object_update(json, ce_json_own(arena, ce_plan_to_json(&env->plan, CE_PLAN_LOCAL)));
    json_object_set_new(json, "variables", ce_variables_to_json(env->variables));
    json_t *local = json_object_get(json, "local_extras");
    ce_json_set_opt(local, "fingerprint", env->fingerprint);
    if (env->wheels_supplied)
        ce_json_set_bool(json_object_get(local, "python"), "supplied", true);
    ce_json_set_opt(local, "system_cudnn", env->system_cudnn);
    if (env->adopted)
        ce_json_set_strs(local, "library_folders", env->library_folders);
    return json;
}
