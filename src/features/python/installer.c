#include "features/python/installer.h"

#include "base/embedded.h"
#include "base/path.h"
#include "base/text.h"
#include "base/version.h"
#include "features/python/tool_output.h"
#include "platform/os.h"
#include "resolve/fit.h"

enum { OLDEST_MANYLINUX = 5, USUAL_MANYLINUX = 28, NEWEST_MANYLINUX = 99 };

/* Whether the tool must be told about an interpreter that it cannot look at. */
static bool is_remote(const ce_installer *installer)
{
    return installer->portable || !installer->python.program;
}

ce_error *ce_installer_find(ce_installer *installer)
{
    ce_arena *arena = installer->ctx->arena;
    const char *program = installer->python.program;
    if (installer->command.len)
        return NULL;
    const char *uv = is_remote(installer) ? NULL : ce_os_which(arena, "uv", NULL);
    const char *pip = ce_os_which(arena, "pip3", NULL);
    pip = pip ? pip : ce_os_which(arena, "pip", NULL);
    if (program && ce_package_find(ce_python_packages(arena, &installer->python), "pip"))
        installer->command = CE_STRS(arena, program, "-m", "pip");
    else if ((installer->uv = uv != NULL))
        installer->command = CE_STRS(arena, uv);
    else if (pip)
        installer->command =
            is_remote(installer) ? CE_STRS(arena, pip) : CE_STRS(arena, pip, "--python", program);
    else
        return ce_hint(ce_fail(CE_NOT_FOUND, "bindings are fetched with pip%s, and none was found",
                               is_remote(installer) ? "" : " or uv"),
                       "add pip with `python -m ensurepip`");
    return NULL;
}

static void remove_folder(void *folder)
{
    ce_error_free(ce_remove_tree(folder));
}

static ce_error *work_folder(ce_ctx *ctx, char **out)
{
    CE_TRY(ce_home_prepare(ctx));
    CE_TRY(ce_make_temp_folder(ctx->arena, ce_home_path(ctx, "downloads"), "wheel", out));
    ce_arena_defer(ctx->arena, remove_folder, *out);
    return NULL;
}

static ce_error *run(const ce_installer *installer, ce_strs argv, ce_strs variables,
                     ce_spawn_result *result)
{
    ce_arena *arena = installer->ctx->arena;
    ce_spawn spawn = {.argv = argv,
                      .env = CE_STRS(arena, CE_NO_LINK, "PIP_DISABLE_PIP_VERSION_CHECK=1",
                                     "PIP_NO_INPUT=1", "NO_COLOR=1")};
    ce_strs_append(arena, &spawn.env, variables);
    ce_detail(installer->ctx, "running %s", ce_join(arena, argv, " "));
    CE_TRY(ce_os_run(arena, &spawn, result));
    result->output =
        ce_redact(arena, ce_text_decode(arena, result->output, strlen(result->output)));
    return NULL;
}

const char *ce_last_line(ce_arena *arena, const char *output)
{
    ce_strs lines = ce_split(arena, ce_trim(arena, output), "\r\n");
    return lines.len ? ce_trim(arena, lines.at[lines.len - 1]) : "it printed nothing";
}

static const char *line_matching(ce_arena *arena, const char *output, ce_strs patterns)
{
    ce_strs lines = ce_split(arena, output, "\n");
    for (size_t i = 0; i < patterns.len; i++)
        for (size_t j = 0; j < lines.len; j++)
            if (ce_glob(patterns.at[i], lines.at[j]))
                return ce_trim(arena, lines.at[j]);
    return NULL;
}

/* Why the tool could not get a package, or NULL when that is not what failed. pip ends with "no
 * matching distribution" when the index is out of reach too. */
static ce_error *fetch_failure(const ce_installer *installer, const ce_requirement *requirement,
                               const char *output)
{
    ce_arena *arena = installer->ctx->arena;
    const char *wanted = ce_requirement_text(arena, requirement);
    const char *network = ce_tool_network_fault(arena, output);
    if (network)
        return ce_hint(ce_fail(CE_DOWNLOAD, "%s cannot reach its index for %s: %.300s",
                               installer->uv ? "uv" : "pip", wanted, network),
                       "check the network, and that tool's own index and proxy settings");
    const char *none =
        ce_format(arena, "*No matching distribution found for %s*", requirement->name);
    if (!line_matching(arena, output, CE_STRS(arena, none, "*No solution found*")))
        return NULL;
    return ce_fail(CE_UNAVAILABLE, "%s finds no %s for Python %s%s", installer->uv ? "uv" : "pip",
                   wanted, ce_version_head(arena, installer->python.version, 2),
                   installer->ctx->offline ? " without the network" : "");
}

static ce_strs target_options(const ce_installer *installer)
{
    ce_arena *arena = installer->ctx->arena;
    ce_strs options =
        CE_STRS(arena, "--implementation", "cp", "--python-version", installer->python.version);
    if (ce_ends_with(installer->python.tag, "t"))
        ce_strs_append(arena, &options, CE_STRS(arena, "--abi", installer->python.tag));
    if (ce_platform_is_windows(installer->platform)) {
        CE_PUSH(arena, options, "--platform=win_amd64");
        return options;
    }
    const char *processor = ce_wheel_processor(installer->platform);
    int newest = installer->glibc ? ce_version_part(installer->glibc, 1) : USUAL_MANYLINUX;
    for (int minor = CE_MIN(newest, NEWEST_MANYLINUX); minor >= OLDEST_MANYLINUX; minor--)
        CE_PUSH(arena, options, ce_format(arena, "--platform=manylinux_2_%d_%s", minor, processor));
    CE_PUSH(arena, options, ce_format(arena, "--platform=manylinux2014_%s", processor));
    return options;
}

/* uv keeps no wheel, so it unpacks the package into a folder of ours. */
static ce_strs command_line(const ce_installer *installer, const ce_requirement *requirement,
                            const char *folder, bool build)
{
    ce_arena *arena = installer->ctx->arena;
    ce_strs argv = {0};
    ce_strs_append(arena, &argv, installer->command);
    const char *native = ce_os_native_path(arena, folder);
    if (installer->uv)
        ce_strs_append(arena, &argv,
                       CE_STRS(arena, "pip", "install", "--python", installer->python.program,
                               "--target",
                               ce_os_native_path(arena, ce_path(arena, folder, "unpacked"))));
    else
        ce_strs_append(arena, &argv,
                       CE_STRS(arena, build ? "wheel" : "download", build ? "-w" : "-d", native));
    CE_PUSH(arena, argv, "--no-deps");
    /* The tools' caches would hand back a wheel that was built against another toolkit. */
    if (build)
        ce_strs_append(arena, &argv,
                       CE_STRS(arena, installer->uv ? "--no-cache" : "--no-cache-dir",
                               "--no-binary", requirement->name));
    else
        ce_strs_append(arena, &argv, CE_STRS(arena, "--only-binary", ":all:"));
    if (!build && is_remote(installer))
        ce_strs_append(arena, &argv, target_options(installer));
    if (installer->ctx->offline)
        CE_PUSH(arena, argv, installer->uv ? "--offline" : "--no-index");
    ce_requirement bare = {.name = requirement->name, .specifiers = requirement->specifiers};
    CE_PUSH(arena, argv, ce_requirement_text(arena, &bare));
    return argv;
}

static ce_error *collect(const ce_installer *installer, const char *folder, const char **file)
{
    ce_arena *arena = installer->ctx->arena;
    ce_spawn_result result = {.output = ""};
    if (installer->uv)
        CE_TRY(run(installer,
                   CE_STRS(arena, installer->python.program, "-I", "-c",
                           ce_embedded("features/python/templates/repack.py"),
                           ce_path(arena, folder, "unpacked"), folder),
                   (ce_strs){0}, &result));
    ce_strs wheels = ce_list_matching(arena, folder, "*.whl");
    if (result.status || wheels.len != 1)
        return ce_fail(CE_FAILED, "%s left no wheel: %s", installer->uv ? "uv" : "pip",
                       ce_last_line(arena, result.output));
    *file = ce_path(arena, folder, wheels.at[0]);
    return NULL;
}

ce_error *ce_installer_download(ce_installer *installer, const ce_requirement *requirement,
                                const char **file)
{
    ce_arena *arena = installer->ctx->arena;
    char *folder;
    ce_spawn_result result;
    CE_TRY(ce_installer_find(installer));
    CE_TRY(work_folder(installer->ctx, &folder));
    CE_TRY(
        run(installer, command_line(installer, requirement, folder, false), (ce_strs){0}, &result));
    if (!result.status)
        return collect(installer, folder, file);
    CE_TRY(fetch_failure(installer, requirement, result.output));
    return ce_hint(ce_fail(CE_DOWNLOAD, "%s could not get %s: %.300s", installer->uv ? "uv" : "pip",
                           requirement->name, ce_last_line(arena, result.output)),
                   "--verbose shows the command, to try it by hand");
}

ce_error *ce_installer_build(ce_installer *installer, const ce_requirement *requirement,
                             ce_strs variables, const char *log, const char **file)
{
    ce_arena *arena = installer->ctx->arena;
    char *folder;
    ce_spawn_result result;
    CE_TRY(ce_installer_find(installer));
    CE_TRY(work_folder(installer->ctx, &folder));
    CE_TRY(run(installer, command_line(installer, requirement, folder, true), variables, &result));
    if (!result.status)
        return collect(installer, folder, file);
    CE_TRY(fetch_failure(installer, requirement, result.output));
    CE_TRY(ce_make_folders(ce_path_parent(arena, log)));
    CE_TRY(ce_replace_file(log, result.output, strlen(result.output)));
    ce_error *err = ce_fail(CE_BUILD_FAILED, "building %s failed", requirement->name);
    err->output = ce_strdup(err->arena, result.output);
    return ce_hint(err, "the whole output is in %s", ce_os_native_path(arena, log));
}
