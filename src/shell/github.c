#include "shell/github.h"

#include "platform/os.h"
#include "shell/activation.h"

static ce_error *append(const char *path, const ce_buf *text)
{
    ce_file *file = NULL;
    int64_t size = 0;
    CE_TRY(ce_os_open(&file, path, CE_OPEN_UPDATE));
    ce_error *err = ce_os_size(file, &size);
    if (!err && text->len)
        err = ce_os_write_at(file, size, text->data, text->len);
    return ce_first(err, ce_os_close(file));
}

/* The runner cannot unset a variable, so it gets an empty one. */
static void add_variable(ce_buf *out, const char *change)
{
    int length = (int)strcspn(change, "=");
    const char *value = change[length] ? change + length + 1 : "", *end = "END";
    if (!strpbrk(value, "\r\n")) {
        ce_buf_format(out, "%.*s=%s\n", length, change, value);
        return;
    }
    while (strstr(value, end))
        end = ce_format(out->arena, "%s_", end);
    ce_buf_format(out, "%.*s<<%s\n%s\n%s\n", length, change, end, value, end);
}

ce_error *ce_github_activate(ce_ctx *ctx, const ce_env *env, bool no_libs)
{
    const char *variables_file = ce_os_getenv(ctx->arena, "GITHUB_ENV");
    const char *path_file = ce_os_getenv(ctx->arena, "GITHUB_PATH");
    if (ce_is_empty(variables_file) || ce_is_empty(path_file))
        return ce_hint(ce_fail(CE_FAILED, "GITHUB_ENV and GITHUB_PATH are not both set"),
                       "--shell github is for a step of a GitHub Actions job; elsewhere name your "
                       "shell");
    ce_buf variables = {.arena = ctx->arena}, folders = {.arena = ctx->arena};
    ce_strs changes = ce_env_changes(ctx, env, no_libs);
    for (size_t i = 0; i < changes.len; i++)
        if (!ce_starts_with(changes.at[i], "PATH="))
            add_variable(&variables, changes.at[i]);
    /* The runner puts each line in front of those before it, as activation does. */
    ce_variables all = ce_env_variables(ctx, env);
    for (size_t i = 0; i < all.len; i++)
        if (ce_streq(all.at[i].name, "PATH") &&
            !(no_libs && all.at[i].action == CE_VARIABLE_LIBRARY))
            ce_buf_format(&folders, "%s\n", all.at[i].value);
    CE_TRY(append(variables_file, &variables));
    return append(path_file, &folders);
}
