/* Downloading exact conda packages through the user's own client, which knows the channel's
 * address, its mirrors and its credentials. The files are then checked like any other. */
#include "base/path.h"
#include "platform/os.h"
#include "source/client.h"
#include "store/store.h"

enum { SEARCH_DEPTH = 5, OUTPUT_LINES = 6, LOOK_MS = 200 };

static ce_strs find_clients(ce_arena *arena)
{
    static const char *const programs[] = {"micromamba", "mamba", "conda"};
    /* With their shell hooks, the clients are functions and need not be on the PATH. */
    static const char *const variables[] = {"MAMBA_EXE", "CONDA_EXE"};
    ce_strs clients = {0};
    for (size_t i = 0; i < CE_COUNT(programs); i++) {
        const char *path = ce_os_which(arena, programs[i], NULL);
        if (path)
            ce_strs_add(arena, &clients, path);
    }
    for (size_t i = 0; i < CE_COUNT(variables); i++) {
        const char *path = ce_os_getenv(arena, variables[i]);
        if (path && ce_is_file(path))
            ce_strs_add(arena, &clients, path);
    }
    return clients;
}

const char *ce_conda_client(ce_arena *arena)
{
    ce_strs clients = find_clients(arena);
    return clients.len ? clients.at[0] : NULL;
}

/* Newer clients keep archives below folders that mirror the channel's address. */
static const char *search(ce_arena *arena, const char *folder, const char *name, int depth)
{
    const char *path = ce_path(arena, folder, name);
    if (ce_is_file(path))
        return path;
    ce_strs names = {0};
    if (!depth || ce_exists(ce_path(arena, folder, "info")) ||
        !ce_ok(ce_os_list(arena, folder, &names)))
        return NULL;
    path = NULL;
    for (size_t i = 0; !path && i < names.len; i++)
        path = search(arena, ce_path(arena, folder, names.at[i]), name, depth - 1);
    return path;
}

/* Takes what a package cache holds, and leaves in `files` those that are still missing. */
static ce_error *take_cached(ce_arena *arena, const char *cache, ce_client_files *files)
{
    size_t missing = 0;
    for (size_t i = 0; i < files->len; i++) {
        const ce_artifact *artifact = files->at[i].artifact;
        const char *path = search(arena, cache, ce_path_name(artifact->path), SEARCH_DEPTH);
        if (!path || (artifact->size && ce_os_stat(path).size != artifact->size)) {
            files->at[missing++] = files->at[i];
            continue;
        }
        CE_TRY(ce_client_deliver(arena, path, &files->at[i]));
    }
    files->len = missing;
    return NULL;
}

static ce_strs own_caches(ce_arena *arena)
{
    ce_strs caches = ce_split(arena, ce_os_getenv(arena, "CONDA_PKGS_DIRS"), ",");
    const char *root = ce_os_getenv(arena, "MAMBA_ROOT_PREFIX");
    const char *user = ce_os_folder(arena, CE_FOLDER_USER);
    const char *data = ce_os_folder(arena, CE_FOLDER_DATA);
    if (!ce_is_empty(root))
        CE_PUSH(arena, caches, ce_path(arena, root, "pkgs"));
    if (user)
        CE_PUSH(arena, caches, ce_path(arena, user, ".conda/pkgs"));
    if (data)
        CE_PUSH(arena, caches, ce_path(arena, data, "mamba/pkgs"));
    return caches;
}

/* "linux-64/NAME-VERSION-BUILD.conda" gives "NAME=VERSION=BUILD". */
static const char *spec_of(ce_arena *arena, const char *conda_path)
{
    char *spec = ce_strdup(arena, ce_path_name(conda_path));
    const char *ending = ce_ends_with(spec, ".conda") ? ".conda" : ".tar.bz2";
    if (ce_ends_with(spec, ending))
        spec[strlen(spec) - strlen(ending)] = '\0';
    for (int i = 0; i < 2 && strrchr(spec, '-'); i++)
        *strrchr(spec, '-') = '=';
    return spec;
}

typedef struct {
    ce_ctx *ctx;
    const char *cache;
    ce_client_files files;
    int64_t looked;
} watch;

static const char progress_label[] = "conda packages";

/* Even with --download-only a client goes on to unpack, which can take minutes and is of no use
 * here. So it is ended once every file has its full size. */
static bool all_arrived(void *state)
{
    watch *w = state;
    if (ce_os_now_ms() - w->looked < LOOK_MS)
        return false;
    ce_arena *scratch = ce_arena_new();
    ce_event event = {.kind = CE_EVENT_PROGRESS, .text = progress_label, .phase = "downloading"};
    bool arrived = true;
    for (size_t i = 0; i < w->files.len; i++) {
        const ce_artifact *artifact = w->files.at[i].artifact;
        const char *path = search(scratch, w->cache, ce_path_name(artifact->path), SEARCH_DEPTH);
        int64_t size = path ? ce_os_stat(path).size : 0;
        arrived &= size && size == artifact->size;
        event.done += size;
        event.total += artifact->size;
    }
    ce_arena_free(scratch);
    if (event.done)
        ce_emit(w->ctx, &event);
    w->looked = ce_os_now_ms();
    return arrived;
}

static ce_error *run_client(ce_ctx *ctx, const char *client, const char *work,
                            ce_client_files files, const char **output)
{
    ce_arena *arena = ctx->arena;
    const char *prefix = ce_os_native_path(arena, ce_path(arena, work, "env"));
    ce_spawn spawn = {
        .argv = CE_STRS(arena, client, "create", "--yes", "--quiet", "--download-only", "--no-deps",
                        "--override-channels", "--channel", "conda-forge", "--prefix", prefix),
        /* The plan has judged the machine, which need not be this one. */
        .env = CE_STRS(arena, "CONDA_OVERRIDE_GLIBC=2.99", "CONDA_OVERRIDE_CUDA=99",
                       ce_format(arena, "CONDA_PKGS_DIRS=%s",
                                 ce_os_native_path(arena, ce_path(arena, work, "pkgs"))))};
    for (size_t i = 0; i < files.len; i++) {
        const char *path = files.at[i].artifact->path, *spec = spec_of(arena, path);
        if (!ce_is_alpha(spec[0]) && !ce_is_digit(spec[0]) && spec[0] != '_')
            return ce_fail(CE_BAD_INPUT, "%s is not the name of a conda package", path);
        CE_PUSH(arena, spawn.argv, spec);
        if (!ce_starts_with(path, "noarch/"))
            ce_strs_add(arena, &spawn.env,
                        ce_format(arena, "CONDA_SUBDIR=%s", ce_path_parent(arena, path)));
    }
    ce_detail(ctx, "Running %s", ce_join(arena, spawn.argv, " "));
    ce_spawn_result result;
    watch progress = {.ctx = ctx,
                      .cache = ce_path(arena, work, "pkgs"),
                      .files = files,
                      .looked = ce_os_now_ms()};
    spawn.enough = all_arrived;
    spawn.state = &progress;
    ce_error *err = ce_os_run(arena, &spawn, &result);
    ce_emit(ctx, &(ce_event){.kind = CE_EVENT_FINISHED, .text = progress_label});
    *output = result.output;
    return err;
}

/* The channel's index stays for the next time; the client's own unpacked copies go. */
static void tidy(ce_arena *arena, const char *work)
{
    const char *cache = ce_path(arena, work, "pkgs");
    ce_strs names = {0};
    ce_error_free(ce_os_list(arena, cache, &names));
    for (size_t i = 0; i < names.len; i++)
        if (!ce_streq(names.at[i], "cache"))
            ce_error_free(ce_remove_tree(ce_path(arena, cache, names.at[i])));
    ce_error_free(ce_remove_tree(ce_path(arena, work, "env")));
}

static ce_error *client_failed(ce_arena *arena, const char *client, const ce_artifact *artifact,
                               const char *output)
{
    ce_strs lines = ce_split(arena, output, "\r\n");
    size_t first = lines.len > OUTPUT_LINES ? lines.len - OUTPUT_LINES : 0;
    ce_buf said = {.arena = arena};
    for (size_t i = first; i < lines.len; i++)
        ce_buf_format(&said, "%s\n  %s", i == first ? ":" : "", lines.at[i]);
    return ce_hint(ce_fail(CE_UNREACHABLE, "%s could not download %s%s", ce_path_name(client),
                           artifact->path, ce_buf_text(&said)),
                   "check that it can reach conda-forge, or set `conda-url` to a mirror of it");
}

/* Without that option a client would install the packages, and run their scripts. */
static bool lacks_download_only(ce_arena *arena, const char *output)
{
    ce_strs lines = ce_split(arena, output, "\r\n");
    for (size_t i = 0; i < lines.len; i++)
        if (ce_glob("*not expected*--download-only*", lines.at[i]) ||
            ce_glob("*unrecognized*--download-only*", lines.at[i]))
            return true;
    return false;
}

static ce_error *download_with(ce_ctx *ctx, const char *client, const char *work,
                               ce_client_files *files, bool *too_old)
{
    ce_arena *arena = ctx->arena;
    ce_note(ctx, "Downloading %zu package%s with %s", files->len, files->len == 1 ? "" : "s",
            ce_path_name(client));
    /* The client solves even with --no-deps, and packages that do not go together, or are for two
     * platforms, have to be asked for one at a time. */
    for (bool together = true; files->len; together = false) {
        ce_client_files asked = {.at = files->at, .len = together ? files->len : 1};
        const ce_artifact *first = files->at[0].artifact;
        const char *output = "";
        CE_TRY(run_client(ctx, client, work, asked, &output));
        CE_TRY(take_cached(arena, ce_path(arena, work, "pkgs"), files));
        tidy(arena, work);
        *too_old = files->len && lacks_download_only(arena, output);
        if (*too_old)
            return ce_hint(ce_fail(CE_UNREACHABLE, "%s is too old: it has no --download-only",
                                   ce_os_native_path(arena, client)),
                           "update it, or set `conda-url` to a mirror of conda-forge");
        if (asked.len == 1 && files->len && files->at[0].artifact == first)
            return client_failed(arena, client, first, output);
    }
    return NULL;
}

static ce_error *download(ce_ctx *ctx, ce_client_files *files)
{
    ce_arena *arena = ctx->arena;
    ce_strs clients = find_clients(arena);
    if (ctx->offline)
        return ce_fail(CE_UNREACHABLE, "--offline rules out downloading %s",
                       files->at[0].artifact->path);
    if (!clients.len)
        return ce_hint(
            ce_fail(CE_UNREACHABLE, "conda packages need micromamba, mamba or conda"),
            "put one of them on the PATH, or set `conda-url` to a mirror of conda-forge");
    const char *work = ce_home_path(ctx, "downloads/conda" CE_CLIENT_ENDING);
    const char *cache = ce_path(arena, work, "pkgs");
    CE_TRY(ce_make_folders(cache));
    /* A run that was interrupted may have left whole files. */
    CE_TRY(take_cached(arena, cache, files));
    tidy(arena, work);
    for (size_t i = 0; files->len; i++) {
        bool too_old = false;
        ce_error *err = download_with(ctx, clients.at[i], work, files, &too_old);
        if (!too_old || i + 1 == clients.len)
            return err;
        ce_note(ctx, "%s", err->message);
        ce_error_free(err);
    }
    return NULL;
}

ce_error *ce_conda_download(ce_ctx *ctx, const ce_routes *routes, ce_client_files *files)
{
    (void)routes;
    ce_strs caches = own_caches(ctx->arena);
    for (size_t i = 0; i < caches.len; i++)
        CE_TRY(take_cached(ctx->arena, caches.at[i], files));
    return files->len ? download(ctx, files) : NULL;
}
