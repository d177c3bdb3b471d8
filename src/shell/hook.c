/* The code that shells evaluate: the hook, and what it gets for each switch. */
#include "base/embedded.h"
#include "base/path.h"
#include "platform/os.h"
#include "shell/shell.h"

enum { LARGEST_WRAPPER = 64 * 1024 };

const ce_shell *ce_shell_of_hook(ce_arena *arena)
{
    const char *name = ce_os_getenv(arena, "CUDAENV_HOOK");
    const ce_shell *shell = NULL;
    return name && ce_ok(ce_shell_find(arena, name, &shell)) ? shell : NULL;
}

char *ce_shell_switch(ce_ctx *ctx, const ce_dialect *dialect, const ce_env *env, bool no_libs,
                      ce_strs extra)
{
    ce_arena *arena = ctx->arena;
    const char *more = ce_shell_code(arena, dialect, extra);
    const char *code = ce_shell_code(arena, dialect, ce_env_changes(ctx, env, no_libs));
    /* Plain assignments cannot serve Git Bash, whose PATH reaches us translated, nor cmd beyond
     * ASCII. Those get a script that works on the values in place. */
    bool in_place =
        dialect == &ce_batch ? !ce_is_ascii(code) : dialect == &ce_sh && ce_os_is_windows();
    if (in_place) {
        ce_variables merged = {0};
        ce_batch_folder folder = {0};
        if (env) {
            merged = ce_variables_merge(arena, ce_env_variables(ctx, env), ';', no_libs);
            folder = (ce_batch_folder){.path = env->folder,
                                       .expression = ce_batch_path(arena, env->folder)};
        }
        return ce_format(arena, "%s%s", more,
                         ce_shell_script(arena, dialect, merged, true, folder));
    }
    char *all = ce_format(arena, "%s%s", code, more);
    return dialect == &ce_batch ? ce_batch_file(arena, all) : all;
}

/* Every new shell comes here, so the file is written only when it differs. */
static ce_error *keep_wrapper(ce_ctx *ctx, const char *path, const char *text)
{
    char *present = NULL;
    if (ce_ok(ce_read_file(ctx->arena, path, LARGEST_WRAPPER, &present, NULL)) &&
        ce_streq(present, text))
        return NULL;
    CE_TRY(ce_home_prepare(ctx));
    CE_TRY(ce_make_folders(ce_path_parent(ctx->arena, path)));
    return ce_replace_file(path, text, strlen(text));
}

static ce_error *cmd_hook(ce_ctx *ctx, const char *program, const char **code)
{
    ce_arena *arena = ctx->arena;
    const char *folder = ce_home_path(ctx, "shell");
    const char *places = ce_format(arena,
                                   "for %%%%d in (\"%%~dp0..\") do set \"_cudaenv_home=%%%%~fd\"\n"
                                   "set \"_cudaenv_program=%s\"\n",
                                   ce_batch_path(arena, program));
    const char *wrapper = ce_replace(arena, ce_embedded("shell/templates/wrapper.bat"),
                                     "@SET_PROGRAM@\n", ce_batch_lines(arena, places));
    CE_TRY(keep_wrapper(ctx, ce_path(arena, folder, "cudaenv.bat"), ce_batch_file(arena, wrapper)));
    *code = ce_batch_file(arena, ce_replace(arena, ce_embedded("shell/templates/hook.bat"),
                                            "@WRAPPER@", ce_batch_path(arena, folder)));
    return NULL;
}

ce_error *ce_shell_hook(ce_ctx *ctx, const ce_shell *shell, bool follow, const char **code)
{
    ce_arena *arena = ctx->arena;
    const ce_dialect *dialect = shell->dialect;
    const char *program = ce_os_self_path(arena);
    if (follow && !shell->on_cd)
        return ce_hint(ce_fail(CE_UNSUPPORTED, "%s cannot act on a change of folder", shell->name),
                       "leave out --auto, and run `cudaenv activate` in the project");
    if (dialect == &ce_batch)
        return cmd_hook(ctx, program, code);
    const char *text = ce_embedded(ce_format(arena, "shell/templates/hook.%s", dialect->extension));
    if (dialect == &ce_csh) {
        const char *wrapper = ce_home_path(ctx, "shell/cudaenv.csh");
        CE_TRY(keep_wrapper(ctx, wrapper, ce_embedded("shell/templates/wrapper.csh")));
        text = ce_replace(arena, text, "@WRAPPER@", dialect->quote(arena, wrapper));
    }
    *code = ce_format(
        arena, "%s%s", ce_replace(arena, text, "@PROGRAM@", dialect->quote(arena, program)),
        follow ? ce_embedded(ce_format(arena, "shell/templates/%s", shell->on_cd)) : "");
    return NULL;
}
