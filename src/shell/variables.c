/* Which variables an environment sets. */
#include "base/path.h"
#include "base/version.h"
#include "platform/os.h"
#include "prefix/place.h"
#include "resolve/fit.h"
#include "shell/activation.h"
#include "shell/build_variables.h"

typedef struct {
    ce_arena *arena;
    const ce_env *env;
    const ce_tree *tree; /* NULL looks on disk */
    bool windows;
    ce_variables found;
} survey;

static bool has_folder(const survey *s, const char *folder)
{
    return ce_env_has_folder(s->arena, s->env, s->tree, folder);
}

static const char *native(const survey *s, const char *folder)
{
    return ce_os_native_path(s->arena, ce_path(s->arena, s->env->prefix, folder));
}

static void add(survey *s, const char *name, const char *value, ce_variable_action action)
{
    CE_PUSH(s->arena, s->found, (ce_variable){.name = name, .value = value, .action = action});
}

static bool add_libraries(survey *s, const char *folder, bool certain)
{
    if (s->env->plan.own_libraries || !(certain || has_folder(s, folder)))
        return false;
    add(s, s->windows ? "PATH" : "LD_LIBRARY_PATH", native(s, folder), CE_VARIABLE_LIBRARY);
    return true;
}

static void add_windows_folders(survey *s)
{
    const char *toolkit = s->env->plan.toolkit;
    const char *machine = ce_machine_folder(s->env->plan.platform);
    add(s,
        ce_format(s->arena, "CUDA_PATH_V%d_%d", ce_version_part(toolkit, 0),
                  ce_version_part(toolkit, 1)),
        native(s, ""), CE_VARIABLE_SET);
    add_libraries(s, "extras/CUPTI/lib64", false);
    add_libraries(s, "extras/CUPTI/libx64", false);
    add_libraries(s, ce_path(s->arena, "extras/CUPTI/lib", machine), false);
    if (!add_libraries(s, ce_path(s->arena, "nvvm/bin", machine), false))
        add_libraries(s, "nvvm/bin", false);
    add_libraries(s, ce_path(s->arena, "bin", machine), false);
    add(s, "PATH", native(s, "bin"), CE_VARIABLE_PREPEND);
}

/* Never plain `lib`: in an adopted conda environment it also holds libstdc++. */
static void add_linux_folders(survey *s)
{
    const char *architecture = strchr(s->env->plan.platform, '-');
    add(s, "PATH", native(s, "bin"), CE_VARIABLE_PREPEND);
    add_libraries(s, "extras/CUPTI/lib64", false);
    add_libraries(s, "nvvm/lib64", false);
    if (!add_libraries(s, "lib64", !s->env->adopted) && architecture)
        add_libraries(s, ce_format(s->arena, "targets/%s-linux/lib", architecture + 1), false);
    if (has_folder(s, "lib64/pkgconfig") ||
        (architecture &&
         has_folder(s, ce_format(s->arena, "targets/%s-linux/lib/pkgconfig", architecture + 1))))
        add(s, "PKG_CONFIG_PATH", native(s, "lib64/pkgconfig"), CE_VARIABLE_PREPEND);
}

/* XLA splits its flags at spaces, except within quotes; in double ones a backslash escapes. Single
 * ones come first since cmd takes no notice of them. Forward slashes serve on Windows too. */
static const char *xla_flag(ce_arena *arena, const char *prefix)
{
    if (strchr(prefix, '\''))
        prefix =
            ce_format(arena, "\"%s\"",
                      ce_replace(arena, ce_replace(arena, prefix, "\\", "\\\\"), "\"", "\\\""));
    else if (strpbrk(prefix, " \t\""))
        prefix = ce_format(arena, "'%s'", prefix);
    return ce_format(arena, "--xla_gpu_cuda_data_dir=%s", prefix);
}

static void add_all(survey *s, ce_variables more)
{
    for (size_t i = 0; i < more.len; i++)
        CE_PUSH(s->arena, s->found, more.at[i]);
}

static void add_standard(survey *s)
{
    static const char *const roots[] = {CE_PREFIX_VARIABLE, "CUDA_HOME", "CUDA_PATH", "CUDA_ROOT",
                                        "CUDAToolkit_ROOT"};
    add(s, CE_ACTIVE_VARIABLE, s->env->name, CE_VARIABLE_SET);
    for (size_t i = 0; i < CE_COUNT(roots); i++)
        add(s, roots[i], native(s, ""), CE_VARIABLE_SET);
    /* A distribution's toolkit is on every path already, among all its other programs. */
    if (s->windows)
        add_windows_folders(s);
    else if (!ce_streq(s->env->prefix, "/usr"))
        add_linux_folders(s);
    add_all(s, ce_build_variables(s->arena, s->env, s->tree));
    /* Double quotes around the path would expose these characters to cmd. */
    bool unsafe = s->windows && strchr(s->env->prefix, '\'') && strpbrk(s->env->prefix, "&^");
    if (!unsafe && has_folder(s, "nvvm/libdevice"))
        add(s, CE_XLA_FLAGS, xla_flag(s->arena, s->env->prefix), CE_VARIABLE_FLAG);
}

ce_variables ce_tree_variables(ce_ctx *ctx, const ce_env *env, const ce_tree *tree)
{
    survey s = {.arena = ctx->arena,
                .env = env,
                .tree = tree,
                .windows = ce_platform_is_windows(env->plan.platform)};
    add_standard(&s);
    for (size_t i = 0; i < env->variables.len; i++) {
        const ce_variable *extra = &env->variables.at[i];
        const char *value = ce_replace(s.arena, extra->value, "{prefix}", native(&s, ""));
        if (ce_starts_with(extra->value, "{prefix}"))
            value = ce_os_native_path(s.arena, value);
        add(&s, extra->name, value, extra->action);
    }
    return s.found;
}

ce_variables ce_env_variables(ce_ctx *ctx, const ce_env *env)
{
    return ce_tree_variables(ctx, env, NULL);
}

ce_variables ce_session_variables(ce_ctx *ctx, const ce_env *env)
{
    survey s = {.arena = ctx->arena, .found = ce_env_variables(ctx, env)};
    if (!ce_is_empty(ce_os_getenv(s.arena, "INCLUDE")))
        add_all(&s, ce_msvc_variables(s.arena, env));
    return s.found;
}

ce_variables ce_variables_merge(ce_arena *arena, ce_variables variables, char separator,
                                bool no_libs)
{
    ce_variables merged = {0};
    for (size_t i = 0; i < variables.len; i++) {
        ce_variable next = variables.at[i];
        if (next.action == CE_VARIABLE_LIBRARY && no_libs)
            continue;
        if (next.action == CE_VARIABLE_LIBRARY)
            next.action = CE_VARIABLE_PREPEND;
        size_t at = 0;
        while (at < merged.len && !ce_streq(merged.at[at].name, next.name))
            at++;
        if (at == merged.len) {
            CE_PUSH(arena, merged, next);
            continue;
        }
        ce_variable *known = &merged.at[at];
        if (next.action == CE_VARIABLE_PREPEND)
            known->value = ce_format(arena, "%s%c%s", next.value, separator, known->value);
        else if (next.action == CE_VARIABLE_FLAG)
            known->value = ce_format(arena, "%s %s", known->value, next.value);
        else
            *known = next;
    }
    return merged;
}

ce_error *ce_env_check_usable(ce_ctx *ctx, const ce_env *env)
{
    const char *prefix = ce_os_native_path(ctx->arena, env->prefix);
    if (env->adopted && !ce_is_folder(env->prefix)) {
        CE_TRY(ce_check_visible(env->prefix));
        return ce_hint(ce_fail(CE_NO_ENVIRONMENT, "the toolkit adopted as %s is gone from %s",
                               env->name, prefix),
                       "put it back, or forget it with `cudaenv remove %s`", env->name);
    }
    /* glibc splits its loader path at semicolons too. */
    const char *separator = strpbrk(prefix, ce_os_is_windows() ? ";\n" : ":;\n");
    if (separator)
        return ce_hint(ce_fail(CE_BAD_INPUT, "%s cannot go on a search path, since it holds \"%c\"",
                               prefix, *separator),
                       "choose another home with `cudaenv config home FOLDER`, and install again");
    return NULL;
}
