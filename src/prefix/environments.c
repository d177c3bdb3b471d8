#include "prefix/environments.h"

#include "base/path.h"
#include "base/version.h"
#include "platform/os.h"
#include "prefix/pin.h"
#include "prefix/transaction.h"
#include "prefix/user_files.h"

#include <stdlib.h>

#define DEFAULT_FILE "default.json"

enum { DEFAULT_FORMAT = 1, LARGEST_DEFAULT = 4096 };

typedef ce_error *(*env_reader)(ce_ctx *ctx, const char *folder, ce_env *out);

const char *ce_site_home(ce_ctx *ctx)
{
    const char *site = ce_setting_value(ctx, CE_SETTING_SITE_HOME);
    return ce_streq(site, ce_setting_value(ctx, CE_SETTING_HOME)) ? NULL : site;
}

static ce_error *read_named(ce_ctx *ctx, env_reader reader, const char *home, const char *name,
                            ce_env *out)
{
    CE_TRY(reader(ctx, ce_path(ctx->arena, home, "envs", name), out));
    out->site = home == ce_site_home(ctx);
    return NULL;
}

/* Frees an error that only says that nothing is there. */
static ce_error *unless_absent(ce_error *err)
{
    if (!err || err->code != CE_NOT_FOUND)
        return err;
    ce_error_free(err);
    return NULL;
}

/* The same for reading an environment, which is not absent if a link to it is broken. */
static ce_error *unless_none(ce_ctx *ctx, const char *home, const char *name, ce_error *err)
{
    if (!err || err->code != CE_NOT_FOUND)
        return err;
    ce_error_free(err);
    return ce_check_no_broken_link(ce_path(ctx->arena, home, "envs", name));
}

static void warn_of(ce_ctx *ctx, ce_error *err)
{
    if (err)
        ce_warn(ctx, "%s%s%s", err->message, err->hint ? "; " : "", err->hint ? err->hint : "");
    ce_error_free(err);
}

static bool is_listed(ce_envs envs, const char *name)
{
    for (size_t i = 0; i < envs.len; i++)
        if (ce_streq(envs.at[i].name, name))
            return true;
    return false;
}

static ce_error *list_home(ce_ctx *ctx, env_reader reader, const char *home, ce_envs *envs)
{
    ce_strs names = {0};
    CE_TRY(ce_list_if_present(ctx->arena, ce_path(ctx->arena, home, "envs"), &names));
    for (size_t i = 0; i < names.len; i++) {
        if (!ce_ok(ce_check_name(names.at[i])) || is_listed(*envs, names.at[i]))
            continue;
        ce_env env;
        ce_error *err = read_named(ctx, reader, home, names.at[i], &env);
        if (!err)
            CE_PUSH(ctx->arena, *envs, env);
        warn_of(ctx, unless_none(ctx, home, names.at[i], err));
    }
    return NULL;
}

static int by_version(const void *left, const void *right)
{
    const ce_env *a = left, *b = right;
    int order = ce_version_compare(a->plan.toolkit, b->plan.toolkit);
    return order ? order : strcmp(a->name, b->name);
}

static ce_error *list_all(ce_ctx *ctx, env_reader reader, ce_envs *out)
{
    *out = (ce_envs){0};
    CE_TRY(list_home(ctx, reader, ce_home_path(ctx, ""), out));
    if (ce_site_home(ctx))
        warn_of(ctx, list_home(ctx, reader, ce_site_home(ctx), out));
    if (out->len)
        qsort(out->at, out->len, sizeof *out->at, by_version);
    return NULL;
}

ce_error *ce_envs_list(ce_ctx *ctx, ce_envs *out)
{
    warn_of(ctx, ce_transactions_recover(ctx));
    return list_all(ctx, ce_env_read, out);
}

ce_strs ce_env_names(ce_ctx *ctx)
{
    ce_strs names = {0};
    const char *homes[] = {ce_home_path(ctx, ""), ce_site_home(ctx)};
    for (size_t i = 0; i < CE_COUNT(homes) && homes[i]; i++) {
        ce_strs listed = {0};
        ce_error_free(ce_os_list(ctx->arena, ce_path(ctx->arena, homes[i], "envs"), &listed));
        for (size_t j = 0; j < listed.len; j++)
            if (ce_ok(ce_check_name(listed.at[j])))
                ce_strs_add(ctx->arena, &names, listed.at[j]);
    }
    return names;
}

/* Leaves out->name NULL when there is none. */
static ce_error *find_exact(ce_ctx *ctx, env_reader reader, const char *name, ce_env *out)
{
    *out = (ce_env){0};
    if (!name || !ce_ok(ce_check_name(name)))
        return NULL;
    const char *homes[] = {ce_home_path(ctx, ""), ce_site_home(ctx)};
    for (size_t i = 0; i < CE_COUNT(homes) && homes[i]; i++) {
        ce_error *err = read_named(ctx, reader, homes[i], name, out);
        if (!err)
            return NULL;
        *out = (ce_env){0};
        /* list_all() warns of a site's home that is gone. */
        CE_TRY(i ? unless_absent(err) : unless_none(ctx, homes[i], name, err));
    }
    return NULL;
}

static ce_strs names_of(ce_arena *arena, ce_envs envs)
{
    ce_strs names = {0};
    for (size_t i = 0; i < envs.len; i++)
        CE_PUSH(arena, names, envs.at[i].name);
    return names;
}

static ce_error *not_installed(ce_arena *arena, const char *name, ce_envs envs)
{
    const char *version = ce_version_typed(arena, name);
    ce_strs names = names_of(arena, envs);
    const char *known = names.len ? ce_format(arena, "installed: %s", ce_join(arena, names, ", "))
                                  : "nothing is installed yet";
    if (version)
        return ce_hint(ce_fail(CE_NO_ENVIRONMENT, "CUDA %s is not installed", version),
                       "run `cudaenv install %s` (%s)", version, known);
    ce_error *err = ce_fail(CE_NO_ENVIRONMENT, "there is no environment \"%.100s\"", name);
    const char *guess = ce_suggest(name, names);
    if (guess)
        return ce_hint(err, "did you mean %s?", guess);
    return ce_hint(err, "%s", names.len ? known : "run `cudaenv install` to make one");
}

static ce_error *select_named(ce_ctx *ctx, env_reader reader, const char *name, ce_env *out)
{
    CE_TRY(find_exact(ctx, reader, name, out));
    if (out->name)
        return NULL;
    const char *version = ce_version_typed(ctx->arena, name);
    ce_envs envs;
    CE_TRY(list_all(ctx, reader, &envs));
    for (size_t i = 0; i < envs.len; i++) {
        const ce_env *env = &envs.at[i];
        bool exact = ce_streq_case(env->name, name) || ce_streq(env->name, version);
        if (exact || ce_streq(version, "latest") ||
            (version && ce_version_in(env->plan.toolkit, version)))
            *out = *env;
        if (exact)
            break;
    }
    return out->name ? NULL : not_installed(ctx->arena, name, envs);
}

/* A prefix's own script may have activated it from a home that is not in the settings. */
static ce_error *select_active(ce_ctx *ctx, env_reader reader, const char *name, ce_env *out)
{
    const char *prefix = ce_os_getenv(ctx->arena, CE_PREFIX_VARIABLE);
    prefix = ce_is_empty(prefix) ? NULL : ce_os_absolute(ctx->arena, prefix);
    if (prefix && ce_streq(ce_path_name(prefix), name)) {
        ce_error *err = reader(ctx, prefix, out);
        out->site = !ce_path_below(prefix, ce_home_path(ctx, "envs"));
        if (!err || err->code != CE_NOT_FOUND)
            return err;
        ce_error_free(err);
    }
    CE_TRY(find_exact(ctx, reader, name, out));
    if (out->name)
        return NULL;
    return ce_hint(ce_fail(CE_NO_ENVIRONMENT, "the active environment, %.100s, is gone", name),
                   "run `cudaenv deactivate`, or name another");
}

static ce_error *parse_default(ce_arena *arena, const char *text, const char **name)
{
    json_t *json = NULL;
    CE_TRY(ce_json_parse(arena, text, &json));
    CE_TRY(ce_json_check_format(json, DEFAULT_FORMAT));
    *name = ce_json_get(json, "name");
    return *name ? NULL : ce_fail(CE_BAD_INPUT, "it names no environment");
}

static ce_error *read_default(ce_ctx *ctx, const char *home, const char **name)
{
    const char *path = ce_path(ctx->arena, home, DEFAULT_FILE);
    char *text = NULL;
    *name = NULL;
    ce_error *err = ce_read_text(ctx->arena, path, LARGEST_DEFAULT, &text);
    if (err)
        return unless_absent(err);
    return ce_context(parse_default(ctx->arena, text, name), "%s",
                      ce_os_native_path(ctx->arena, path));
}

/* A damaged file holds no choice, and gets a warning. One that cannot be read may hold one. */
static ce_error *find_default(ce_ctx *ctx, const char **name)
{
    const char *homes[] = {ce_home_path(ctx, ""), ce_site_home(ctx)};
    *name = NULL;
    for (size_t i = 0; !*name && i < CE_COUNT(homes) && homes[i]; i++) {
        ce_error *err = read_default(ctx, homes[i], name);
        if (err && err->code != CE_BAD_INPUT)
            return err;
        warn_of(ctx, ce_hint(err, "`cudaenv default NAME` sets the default anew"));
    }
    return NULL;
}

static ce_error *select_only(ce_ctx *ctx, env_reader reader, ce_env *out)
{
    ce_envs envs;
    CE_TRY(list_all(ctx, reader, &envs));
    if (!envs.len)
        return ce_hint(ce_fail(CE_NO_ENVIRONMENT, "no environment is installed"),
                       "run `cudaenv install`");
    if (envs.len > 1)
        return ce_hint(ce_fail(CE_NO_ENVIRONMENT, "there are several environments: %s",
                               ce_join_prose(ctx->arena, names_of(ctx->arena, envs), "and")),
                       "name one, or choose one for good with `cudaenv default NAME`");
    *out = envs.at[0];
    return NULL;
}

static ce_error *select_for_folder(ce_ctx *ctx, env_reader reader, ce_env *out, ce_meant *why)
{
    warn_of(ctx, ce_transactions_recover(ctx));
    ce_pin pin;
    CE_TRY(ce_pin_find(ctx, &pin));
    *why = (ce_meant){.by = CE_MEANT_PINNED, .pin_file = pin.file};
    if (pin.file)
        return ce_context(select_named(ctx, reader, pin.wanted, out), "%s",
                          ce_os_native_path(ctx->arena, pin.file));
    const char *chosen = NULL;
    CE_TRY(find_default(ctx, &chosen));
    CE_TRY(find_exact(ctx, reader, chosen, out));
    why->by = out->name ? CE_MEANT_DEFAULT : CE_MEANT_ONLY;
    return out->name ? NULL : select_only(ctx, reader, out);
}

static ce_error *select_env(ce_ctx *ctx, env_reader reader, const char *name, ce_env *out)
{
    const char *active = ce_env_active_name(ctx);
    if (!name && !active)
        return select_for_folder(ctx, reader, out, &(ce_meant){0});
    warn_of(ctx, ce_transactions_recover(ctx));
    return name ? select_named(ctx, reader, name, out) : select_active(ctx, reader, active, out);
}

ce_error *ce_env_select(ce_ctx *ctx, const char *name, ce_env *out)
{
    return select_env(ctx, ce_env_read, name, out);
}

ce_error *ce_env_select_to_activate(ce_ctx *ctx, const char *name, ce_env *out)
{
    return select_env(ctx, ce_env_read_to_activate, name, out);
}

ce_error *ce_env_select_for_folder(ce_ctx *ctx, ce_env *out)
{
    return select_for_folder(ctx, ce_env_read_to_activate, out, &(ce_meant){0});
}

ce_error *ce_env_select_meant(ce_ctx *ctx, ce_env *out, ce_meant *why)
{
    *why = (ce_meant){.by = CE_MEANT_ACTIVE};
    return ce_env_active_name(ctx) ? ce_env_select(ctx, NULL, out)
                                   : select_for_folder(ctx, ce_env_read, out, why);
}

const char *ce_env_active_name(ce_ctx *ctx)
{
    const char *name = ce_os_getenv(ctx->arena, CE_ACTIVE_VARIABLE);
    return ce_is_empty(name) ? NULL : name;
}

const char *ce_env_default_name(ce_ctx *ctx)
{
    const char *name = NULL;
    warn_of(ctx, find_default(ctx, &name));
    return name;
}

ce_error *ce_env_set_default(ce_ctx *ctx, const char *name)
{
    const char *path = ce_home_path(ctx, DEFAULT_FILE), *present = NULL;
    ce_error *err = read_default(ctx, ce_home_path(ctx, ""), &present);
    if (err && err->code != CE_BAD_INPUT)
        return err;
    if (!ce_ok(err))
        CE_TRY(ce_set_aside(ctx, path));
    if (!name)
        return unless_absent(ce_os_remove(path));
    CE_TRY(ce_home_prepare(ctx));
    json_t *json = ce_json_own(ctx->arena, json_object());
    ce_json_set_int(json, "format", DEFAULT_FORMAT);
    ce_json_set(json, "name", name);
    const char *text = ce_json_text(ctx->arena, json);
    return ce_replace_file(path, text, strlen(text));
}
