#include "prefix/env.h"

#include "base/path.h"
#include "base/version.h"
#include "platform/os.h"
#include "source/source.h"

enum { RECEIPT_FORMAT = 2, ACTIVATION_FORMAT = 1, LARGEST_RECEIPT = 8 * 1024 * 1024 };

const char *ce_env_folder(ce_ctx *ctx, const char *name)
{
    return ce_path(ctx->arena, ce_home_path(ctx, "envs"), name);
}

ce_error *ce_env_place_of(const char *folder, ce_env_place *out)
{
    ce_arena *scratch = ce_arena_new();
    ce_file_info place, own = {0};
    ce_strs names = {0};
    ce_error *err = ce_os_examine(folder, false, &place);
    if (!err && place.kind == CE_FILE_LINK)
        err = ce_check_no_broken_link(folder);
    if (!err && place.kind != CE_FILE_NONE)
        err = ce_os_examine(ce_path(scratch, folder, CE_OWN_FOLDER), true, &own);
    if (!err && place.kind == CE_FILE_FOLDER && own.kind != CE_FILE_FOLDER)
        err = ce_list_if_present(scratch, folder, &names); /* another command may remove it now */
    ce_arena_free(scratch);
    if (own.kind == CE_FILE_FOLDER)
        *out = CE_PLACE_ENVIRONMENT;
    else if (place.kind == CE_FILE_NONE || (place.kind == CE_FILE_FOLDER && !names.len))
        *out = CE_PLACE_FREE;
    else
        *out = CE_PLACE_OTHER;
    return err;
}

ce_error *ce_env_check_place(const char *folder)
{
    ce_env_place place;
    CE_TRY(ce_env_place_of(folder, &place));
    if (place != CE_PLACE_OTHER)
        return NULL;
    return ce_hint(
        ce_fail(CE_EXISTS, "%s is not an environment of cudaenv's, so it is left alone", folder),
        "use another name, or move it away yourself");
}

ce_env ce_env_for_plan(ce_ctx *ctx, const ce_plan *plan)
{
    const char *folder = ce_env_folder(ctx, plan->name);
    return (ce_env){.name = plan->name,
                    .folder = folder,
                    .prefix = folder,
                    .plan = ce_plan_copy(ctx->arena, plan)};
}

static void read_prefix(const json_t *json, ce_env *env)
{
    const char *adopted = ce_json_get(json, "adopted");
    env->adopted = adopted != NULL;
    env->prefix = adopted ? adopted : env->folder;
}

static ce_error *parse_receipt(ce_arena *arena, const char *text, ce_env *env)
{
    json_t *json = NULL;
    CE_TRY(ce_json_parse(arena, text, &json));
    CE_TRY(ce_json_check_format(json, RECEIPT_FORMAT));
    read_prefix(json, env);
    const json_t *local = json_object_get(json, "local_extras");
    env->fingerprint = ce_json_get(local, "fingerprint");
    env->wheels_supplied = ce_json_get_bool(json_object_get(local, "python"), "supplied");
    env->library_folders = ce_json_get_strs(arena, local, "library_folders");
    env->system_cudnn = ce_json_get(local, "system_cudnn");
    CE_TRY(ce_plan_from_json(arena, json, CE_PLAN_LOCAL, &env->plan, NULL));
    return ce_variables_from_json(arena, json_object_get(json, "variables"), &env->variables);
}

ce_error *ce_env_read(ce_ctx *ctx, const char *folder, ce_env *out)
{
    const char *path = ce_path(ctx->arena, folder, CE_RECEIPT_PATH);
    *out = (ce_env){.name = ce_path_name(folder), .folder = folder};
    char *text = NULL;
    CE_TRY(ce_read_file(ctx->arena, path, LARGEST_RECEIPT, &text, NULL));
    ce_error *err = parse_receipt(ctx->arena, text, out);
    if (err && err->code != CE_NEWER_FORMAT)
        ce_hint(ce_recode(err, CE_BAD_INPUT), "run `cudaenv remove %s`, then install it again",
                out->name);
    if (!err)
        out->plan.name = out->name;
    return ce_context(err, "%s", ce_os_native_path(ctx->arena, path));
}

/* The lowest that serves, so that an older cudaenv which shares the home can open what it knows. */
static int receipt_format(const ce_plan *plan)
{
    int format = 1;
    for (size_t i = 0; i < plan->artifacts.len; i++)
        format = CE_MAX(format, ce_source_of(&plan->artifacts.at[i])->receipt_format);
    return format;
}

json_t *ce_env_receipt(ce_arena *arena, const ce_env *env)
{
    json_t *json = ce_json_own(arena, json_object());
    ce_json_set_int(json, "format", receipt_format(&env->plan));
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

json_t *ce_env_activation(ce_arena *arena, const ce_env *env)
{
    json_t *json = ce_json_own(arena, json_object());
    ce_json_set_int(json, "format", ACTIVATION_FORMAT);
    ce_json_set_opt(json, "adopted", env->adopted ? env->prefix : NULL);
    ce_json_set(json, "toolkit", env->plan.toolkit);
    ce_json_set(json, "platform", env->plan.platform);
    ce_json_set_bool(json, "own_libraries", env->plan.own_libraries);
    ce_json_set_bool(json, "nvcc", ce_plan_has(&env->plan, "nvcc:bin"));
    ce_json_set_strs(json, "site_files", env->site_files);
    json_object_set_new(json, "variables", ce_variables_to_json(env->variables));
    return json;
}

static ce_error *read_activation(ce_arena *arena, const char *folder, ce_env *env)
{
    char *text = NULL;
    json_t *json = NULL;
    CE_TRY(ce_read_file(arena, ce_path(arena, folder, CE_ACTIVATION_PATH), LARGEST_RECEIPT, &text,
                        NULL));
    CE_TRY(ce_json_parse(arena, text, &json));
    CE_TRY(ce_json_check_format(json, ACTIVATION_FORMAT));
    *env = (ce_env){.name = ce_path_name(folder), .folder = folder};
    read_prefix(json, env);
    env->plan = (ce_plan){.name = env->name,
                          .toolkit = ce_json_get(json, "toolkit"),
                          .platform = ce_json_get(json, "platform"),
                          .own_libraries = ce_json_get_bool(json, "own_libraries")};
    if (ce_json_get_bool(json, "nvcc"))
        CE_PUSH(arena, env->plan.parts, "nvcc:bin");
    env->site_files = ce_json_get_strs(arena, json, "site_files");
    env->knows_site_files = true;
    const json_t *variables = json_object_get(json, "variables");
    if (!ce_version_valid(env->plan.toolkit) || !env->plan.platform || !json_is_array(variables))
        return ce_fail(CE_BAD_INPUT, "it lacks the toolkit, the platform or the variables");
    return ce_variables_from_json(arena, variables, &env->variables);
}

/* The receipt says the same, so it stands in whatever is wrong with the small file. */
ce_error *ce_env_read_to_activate(ce_ctx *ctx, const char *folder, ce_env *out)
{
    if (ce_exists(ce_path(ctx->arena, folder, CE_RECEIPT_PATH)) &&
        ce_ok(read_activation(ctx->arena, folder, out)))
        return NULL;
    return ce_env_read(ctx, folder, out);
}
