#include "setup/venv.h"

#include "base/path.h"
#include "base/version.h"
#include "machine/machine.h"
#include "platform/os.h"
#include "source/client.h"

enum { LONGEST_LABEL = 32 };

/* Earlier ones take none of today's Linux wheels. */
static const char oldest_pip[] = "20.3";

const char *ce_project_label(ce_arena *arena, const char *folder)
{
    ce_buf name = {.arena = arena};
    for (const char *c = ce_path_name(folder); *c && name.len < LONGEST_LABEL; c++)
        if (ce_is_alpha(*c) || ce_is_digit(*c) || (name.len && strchr("_-", *c)))
            ce_buf_add_char(&name, ce_to_lower(*c));
    return ce_format(arena, "%s-%.6s", name.len ? ce_buf_text(&name) : "project",
                     ce_setup_hash(arena, CE_STRS(arena, folder)));
}

const char *ce_venv_log(ce_ctx *ctx, const ce_venv *venv, const char *step)
{
    ce_arena *arena = ctx->arena;
    const char *label = ce_project_label(arena, ce_path_parent(arena, venv->root));
    return ce_home_path(ctx, ce_format(arena, "logs/setup-%s-%s.log", label, step));
}

ce_error *ce_venv_open(ce_ctx *ctx, const char *root, const ce_setup_record *record, ce_venv *out)
{
    ce_arena *arena = ctx->arena;
    *out = (ce_venv){.root = root, .action = CE_VENV_MAKE};
    ce_file_info info;
    ce_strs names = {0};
    CE_TRY(ce_os_examine(root, false, &info));
    if (info.kind == CE_FILE_NONE ||
        (ce_is_folder(root) && ce_ok(ce_os_list(arena, root, &names)) && !names.len))
        return NULL;
    bool is_environment = ce_is_python_environment(arena, root);
    ce_error *err =
        is_environment ? ce_python_open(ctx, root, CE_PYTHON_FILES_ONLY, &out->python) : NULL;
    bool works = !err && out->python.program && ce_is_file(out->python.program);
    if (works && (!record->made || record->finished)) {
        out->action = CE_VENV_KEEP;
        return NULL;
    }
    out->python = (ce_python){0};
    out->action = CE_VENV_REMAKE;
    if (record->made) {
        ce_error_free(err);
        return NULL;
    }
    CE_TRY(err);
    return ce_hint(
        ce_fail(CE_EXISTS, "%s %s", ce_os_native_path(arena, root),
                is_environment ? "has no Python that starts" : "is not a virtual environment"),
        "`setup` did not make it and leaves it alone; move it away and run this again");
}

static bool has_uv(ce_ctx *ctx, const char *installer)
{
    return !ce_streq(installer, "pip") && ce_os_which(ctx->arena, "uv", NULL);
}

static bool uv_gets_pythons(ce_ctx *ctx)
{
    const char *downloads = ce_os_getenv(ctx->arena, "UV_PYTHON_DOWNLOADS");
    return has_uv(ctx, NULL) && !ctx->offline &&
           (ce_is_empty(downloads) || ce_starts_with(downloads, "auto"));
}

bool ce_venv_can_get_python(ce_ctx *ctx)
{
    return uv_gets_pythons(ctx) || (!ctx->offline && ce_conda_client(ctx->arena));
}

/* A mirror stands for a network where only the site's own indexes answer, and uv's Pythons come
 * from none of those. */
static bool prefers_conda(ce_ctx *ctx)
{
    bool walled = ce_setting_value(ctx, CE_SETTING_MIRROR) &&
                  ce_is_empty(ce_os_getenv(ctx->arena, "UV_PYTHON_INSTALL_MIRROR"));
    return ce_conda_client(ctx->arena) && (walled || !uv_gets_pythons(ctx));
}

static ce_step conda_step(ce_ctx *ctx, const ce_venv *venv)
{
    ce_arena *arena = ctx->arena;
    const char *series = venv->base.series, *client = ce_conda_client(arena);
    return (ce_step){
        .title = ce_format(arena, "getting Python %s with %s", series, ce_path_name(client)),
        .argv = CE_STRS(arena, client, "create", "--yes", "--quiet", "--override-channels",
                        "--channel", "conda-forge", "--prefix",
                        ce_os_native_path(arena, ce_own_python_folder(ctx, series)),
                        ce_format(arena, "python=%s", series)),
        .log = ce_venv_log(ctx, venv, "python")};
}

static ce_interpreter from_conda(ce_ctx *ctx, const char *series)
{
    return (ce_interpreter){.program =
                                ce_python_program_in(ctx->arena, ce_own_python_folder(ctx, series)),
                            .series = series,
                            .has_ensurepip = true};
}

static ce_step making_step(ce_ctx *ctx, const ce_venv *venv, const ce_interpreter *base,
                           const char *installer)
{
    ce_arena *arena = ctx->arena;
    const char *program = base->program ? ce_os_native_path(arena, base->program) : NULL;
    ce_strs argv = CE_STRS(arena, "uv", "venv", "--no-project", "--allow-existing", "--python",
                           program ? program : base->series);
    if (program && !has_uv(ctx, installer))
        argv = CE_STRS(arena, program, "-m", "venv", base->has_ensurepip ? NULL : "--without-pip");
    else if (!has_uv(ctx, installer))
        CE_PUSH(arena, argv, "--seed");
    CE_PUSH(arena, argv, ce_os_native_path(arena, venv->root));
    return (ce_step){.title = ce_format(arena, "making .venv with Python %s%s", base->series,
                                        program ? "" : ", which uv downloads"),
                     .argv = argv,
                     .log = ce_venv_log(ctx, venv, "venv")};
}

ce_error *ce_venv_plan(ce_ctx *ctx, ce_venv *venv, const char *installer, const char *platform,
                       ce_steps *steps)
{
    ce_arena *arena = ctx->arena;
    if (venv->action == CE_VENV_KEEP)
        return ce_package_tool_find(ctx, &venv->python, installer, &venv->tool);
    bool windows = ce_platform_is_windows(platform);
    ce_interpreter base = venv->base;
    if (!base.program && prefers_conda(ctx)) {
        CE_PUSH(arena, *steps, conda_step(ctx, venv));
        base = from_conda(ctx, base.series);
    }
    CE_PUSH(arena, *steps, making_step(ctx, venv, &base, installer));
    venv->python = (ce_python){
        .program = ce_path(arena, venv->root, windows ? "Scripts/python.exe" : "bin/python"),
        .root = venv->root,
        .windows = windows,
        .version = base.series};
    bool gets_pip = !base.program || base.has_ensurepip;
    if (has_uv(ctx, installer) || ce_streq(installer, "uv") || !gets_pip)
        return ce_package_tool_find(ctx, &venv->python, installer, &venv->tool);
    const char *program = ce_os_native_path(arena, venv->python.program);
    venv->tool =
        (ce_package_tool){.command = CE_STRS(arena, program, "-m", "pip"), .python = program};
    return NULL;
}

static ce_error *make_through_conda(ce_ctx *ctx, const ce_venv *venv, const char *installer)
{
    ce_interpreter base = from_conda(ctx, venv->base.series);
    const char *folder = ce_own_python_folder(ctx, base.series);
    CE_TRY(ce_home_prepare(ctx));
    CE_TRY(ce_make_folders(ce_path_parent(ctx->arena, folder)));
    ce_file_lock *lock = NULL;
    CE_TRY(ce_os_lock(&lock, ce_format(ctx->arena, "%s.lock", folder), CE_LOCK_ALONE, true));
    ce_error *err = NULL;
    if (!ce_own_python_is_whole(ctx->arena, folder)) {
        err = ce_remove_tree(folder);
        err = err ? err : ce_setup_run(ctx, conda_step(ctx, venv));
        err = err ? err : ce_own_python_mark_whole(ctx->arena, folder);
    }
    ce_os_unlock(lock);
    return err ? err : ce_setup_run(ctx, making_step(ctx, venv, &base, installer));
}

static ce_error *make(ce_ctx *ctx, const ce_venv *venv, const char *installer)
{
    if (!venv->base.program && prefers_conda(ctx))
        return make_through_conda(ctx, venv, installer);
    ce_error *err = ce_setup_run(ctx, making_step(ctx, venv, &venv->base, installer));
    if (!err || err->code == CE_INTERRUPTED || venv->base.program || !ce_conda_client(ctx->arena))
        return err;
    return ce_failed_too(err, "turning to conda", make_through_conda(ctx, venv, installer));
}

static ce_error *renew_old_pip(ce_ctx *ctx, const ce_venv *venv)
{
    ce_arena *arena = ctx->arena;
    const ce_package *pip = ce_package_find(ce_python_packages(arena, &venv->python), "pip");
    if (venv->tool.uv || !pip || ce_version_compare(pip->version, oldest_pip) >= 0)
        return NULL;
    ce_step step = {.title = ce_format(arena, "upgrading pip %s", pip->version),
                    .argv = ce_package_tool_command(ctx, &venv->tool, "install"),
                    .log = ce_venv_log(ctx, venv, "venv")};
    CE_PUSH(arena, step.argv, ce_format(arena, "pip>=%s", oldest_pip));
    return ce_setup_run(ctx, step);
}

/* The record goes last, so that a removal that is cut short can go on. */
static ce_error *empty_out(ce_arena *arena, const char *root)
{
    ce_strs names = {0};
    CE_TRY(ce_list_if_present(arena, root, &names));
    for (size_t i = 0; i < names.len; i++) {
        const char *path = ce_path(arena, root, names.at[i]);
        if (!ce_streq(path, ce_setup_file(arena, root, "")))
            CE_TRY(ce_remove_tree(path));
    }
    return NULL;
}

ce_error *ce_venv_make(ce_ctx *ctx, ce_venv *venv, const char *installer, ce_setup_record *record)
{
    ce_arena *arena = ctx->arena;
    if (venv->action == CE_VENV_KEEP)
        return renew_old_pip(ctx, venv);
    *record = (ce_setup_record){.made = true};
    CE_TRY(ce_setup_record_write(arena, venv->root, record));
    CE_TRY(venv->action == CE_VENV_REMAKE ? empty_out(arena, venv->root) : NULL);
    CE_TRY(make(ctx, venv, installer));
    /* Python's own venv writes none before 3.13. */
    const char *ignore = ce_path(arena, venv->root, ".gitignore");
    CE_TRY(ce_exists(ignore) ? NULL : ce_write_file(ignore, "*\n", 2));
    CE_TRY(ce_python_open(ctx, venv->root, CE_PYTHON_FILES_ONLY, &venv->python));
    CE_TRY(ce_package_tool_find(ctx, &venv->python, installer, &venv->tool));
    record->finished = true;
    CE_TRY(ce_setup_record_write(arena, venv->root, record));
    venv->action = CE_VENV_KEEP;
    return renew_old_pip(ctx, venv);
}
