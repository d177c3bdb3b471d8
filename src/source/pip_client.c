/* Downloading exact wheels through the user's pip, which knows the index's address, its mirrors and
 * its credentials. The files are then checked like any other. */
#include "base/path.h"
#include "base/text.h"
#include "platform/os.h"
#include "source/client.h"

static ce_error *run(ce_ctx *ctx, ce_strs argv, ce_spawn_result *result)
{
    ce_spawn spawn = {.argv = argv,
                      .env = CE_STRS(ctx->arena, "CUDAENV_NO_LINK=1",
                                     "PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_NO_INPUT=1",
                                     "NO_COLOR=1")};
    ce_detail(ctx, "Running %s", ce_join(ctx->arena, argv, " "));
    CE_TRY(ce_os_run(ctx->arena, &spawn, result));
    result->output = ce_redact(ctx->arena, result->output);
    return NULL;
}

static bool has_pip(ce_ctx *ctx, const char *python, ce_strs *command)
{
    ce_spawn_result result;
    *command = CE_STRS(ctx->arena, python, "-m", "pip");
    return python &&
           ce_ok(run(ctx, CE_STRS(ctx->arena, python, "-m", "pip", "--version"), &result)) &&
           result.status == 0;
}

static ce_error *find_pip(ce_ctx *ctx, const ce_routes *routes, ce_strs *command)
{
    static const char *const programs[] = {"pip3", "pip"};
    static const char *const interpreters[] = {"python3", "python", "py"};
    if (has_pip(ctx, routes->python, command))
        return NULL;
    for (size_t i = 0; i < CE_COUNT(programs); i++) {
        *command = CE_STRS(ctx->arena, ce_os_which(ctx->arena, programs[i], NULL));
        if (command->len)
            return NULL;
    }
    for (size_t i = 0; i < CE_COUNT(interpreters); i++)
        if (has_pip(ctx, ce_os_which(ctx->arena, interpreters[i], NULL), command))
            return NULL;
    return ce_hint(ce_fail(CE_NOT_FOUND, "there is no pip to download wheels with"),
                   "add pip with `python -m ensurepip`");
}

static void add_each(ce_arena *arena, ce_strs *argv, const char *option, const char *tags)
{
    ce_strs each = ce_split(arena, tags, ".");
    for (size_t i = 0; i < each.len; i++)
        if (!ce_streq(each.at[i], "any") && !ce_streq(each.at[i], "none"))
            CE_PUSH(arena, *argv, ce_format(arena, "%s=%s", option, each.at[i]));
}

/* NAME-VERSION-PYTHON-ABI-PLATFORM.whl says what pip must pretend in order to take that file. Some
 * versions have two files for one platform, and the hash chooses between them. */
static ce_error *add_wheel(ce_arena *arena, const ce_artifact *artifact, const char *folder,
                           ce_strs *argv)
{
    const char *file = ce_path_name(artifact->path);
    size_t stem = ce_ends_with(file, ".whl") ? strlen(file) - strlen(".whl") : 0;
    ce_strs pieces = ce_split(arena, ce_strndup(arena, file, stem), "-");
    if (pieces.len < 5 || strpbrk(file, " ;@$") || !artifact->sha256)
        return ce_fail(CE_BAD_INPUT, "%s is not a wheel with a known SHA-256", file);
    const char *python = pieces.at[pieces.len - 3];
    if (ce_starts_with(python, "cp")) {
        int digits = (int)strspn(python + 2, "0123456789");
        CE_PUSH(arena, *argv, "--implementation=cp");
        CE_PUSH(arena, *argv, ce_format(arena, "--python-version=%.*s", digits, python + 2));
    }
    add_each(arena, argv, "--abi", pieces.at[pieces.len - 2]);
    add_each(arena, argv, "--platform", pieces.at[pieces.len - 1]);
    const char *list = ce_path(arena, folder, "requirements.txt");
    const char *line =
        ce_format(arena, "%s==%s --hash=sha256:%s\n", pieces.at[0], pieces.at[1], artifact->sha256);
    CE_PUSH(arena, *argv, "-r");
    CE_PUSH(arena, *argv, ce_os_native_path(arena, list));
    return ce_write_file(list, line, strlen(line));
}

/* pip ends with "No matching distribution" when its index is out of reach, too. */
static ce_error *failure(ce_ctx *ctx, const char *name, const char *output)
{
    ce_strs lines = ce_split(ctx->arena, output, "\r\n");
    for (size_t i = 0; i < lines.len; i++)
        if (ce_glob("*connection broken*", lines.at[i]) ||
            ce_glob("*Could not fetch URL*", lines.at[i]))
            return ce_hint(ce_fail(CE_DOWNLOAD, "pip cannot reach its index for %s: %.300s", name,
                                   lines.at[i]),
                           "check the network, and pip's own index and proxy settings");
    if (strstr(output, "DO NOT MATCH THE HASHES"))
        return ce_hint(
            ce_fail(CE_WRONG_HASH, "pip's index has no %s with the expected SHA-256", name),
            "use the index that a lock was made with, a mirror or a bundle");
    if (strstr(output, "No matching distribution found"))
        return ce_fail(CE_UNAVAILABLE, "pip finds no %s%s", name,
                       ctx->offline ? " without the network" : "");
    return ce_hint(ce_fail(CE_DOWNLOAD, "pip could not get %s: %.300s", name,
                           ce_client_last_line(ctx->arena, output)),
                   "--verbose shows the command, to try it by hand");
}

static ce_error *download(ce_ctx *ctx, ce_strs pip, const ce_client_file *file)
{
    ce_arena *arena = ctx->arena;
    const char *folder = NULL, *name = ce_path_name(file->artifact->path);
    CE_TRY(ce_client_folder(ctx, "wheel", &folder));
    ce_strs argv = {0};
    ce_strs options =
        CE_STRS(arena, "download", "--no-deps", "--only-binary=:all:", "--ignore-requires-python",
                "-d", ce_os_native_path(arena, folder), ctx->offline ? "--no-index" : NULL);
    for (size_t i = 0; i < pip.len; i++)
        CE_PUSH(arena, argv, pip.at[i]);
    for (size_t i = 0; i < options.len; i++)
        CE_PUSH(arena, argv, options.at[i]);
    CE_TRY(add_wheel(arena, file->artifact, folder, &argv));
    ce_note(ctx, "Downloading %s (%s) with pip", name, ce_human_size(arena, file->artifact->size));
    ce_spawn_result result;
    CE_TRY(run(ctx, argv, &result));
    if (result.status)
        return failure(ctx, name, result.output);
    ce_strs names;
    CE_TRY(ce_os_list(arena, folder, &names));
    for (size_t i = 0; i < names.len; i++)
        if (ce_ends_with(names.at[i], ".whl"))
            CE_TRY(ce_client_deliver(arena, ce_path(arena, folder, names.at[i]), file));
    return ce_remove_tree(folder);
}

ce_error *ce_pip_download(ce_ctx *ctx, const ce_routes *routes, ce_client_files *files)
{
    ce_strs pip;
    CE_TRY(find_pip(ctx, routes, &pip));
    for (; files->len; files->len--)
        CE_TRY(download(ctx, pip, &files->at[files->len - 1]));
    return NULL;
}
