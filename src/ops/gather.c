/* Getting a lock's archives themselves, for a mirror or a bundle. */
#include "base/path.h"
#include "ops/provision.h"
#include "plan/bundle.h"
#include "platform/access.h"
#include "platform/digest.h"
#include "platform/os.h"

ce_error *ce_workspace_open(ce_ctx *ctx, ce_workspace *out)
{
    *out = (ce_workspace){0};
    ce_os_catch_interrupts();
    CE_TRY(ce_home_prepare(ctx));
    CE_TRY(ce_store_open(ctx, CE_LOCK_SHARED, &out->store));
    return ce_make_temp_folder(ctx->arena, ce_home_path(ctx, "downloads"), "work-", &out->folder);
}

void ce_workspace_close(ce_workspace *workspace)
{
    if (workspace->folder)
        ce_error_free(ce_remove_tree(workspace->folder));
    ce_store_close(workspace->store);
}

ce_error *ce_artifact_download(const ce_fetcher *fetcher, ce_artifact *artifact, const char *path)
{
    ce_item item;
    CE_TRY(ce_artifact_item(fetcher->ctx, fetcher->plan, artifact, &item));
    CE_TRY(ce_fetch_file(fetcher, artifact, &item, path));
    artifact->sha256 = item.sha256;
    artifact->size = item.size;
    return NULL;
}

typedef struct {
    const ce_plan *plan;
    ce_artifact artifact;
    const char *path; /* in a mirror or a bundle */
} wanted_file;

typedef CE_VEC(wanted_file) wanted_files;

static wanted_files files_of(ce_arena *arena, const ce_lockfile *lock)
{
    wanted_files files = {0};
    ce_map seen = {.arena = arena};
    for (size_t i = 0; i < lock->plans.len; i++) {
        const ce_plan *plan = &lock->plans.at[i].plan;
        for (size_t a = 0; a < plan->artifacts.len; a++) {
            const char *path = ce_artifact_mirror_path(arena, &plan->artifacts.at[a]);
            if (!ce_map_get(&seen, path, NULL))
                CE_PUSH(
                    arena, files,
                    (wanted_file){.plan = plan, .artifact = plan->artifacts.at[a], .path = path});
            ce_map_put(&seen, path, 0);
        }
    }
    return files;
}

/* `mirror` is the folder that is being filled, or NULL. */
static ce_error *fetch(ce_ctx *ctx, ce_store *store, const char *mirror, wanted_file *file,
                       const char *path, ce_gathered *sum)
{
    ce_routes routes = ce_routes_load(ctx, &file->plan->request);
    if (mirror)
        ce_routes_avoid(ctx->arena, &routes, mirror);
    ce_fetcher fetcher = {.ctx = ctx, .store = store, .routes = &routes, .plan = file->plan};
    CE_TRY(ce_artifact_download(&fetcher, &file->artifact, path));
    sum->added++;
    sum->bytes += file->artifact.size;
    return NULL;
}

static ce_error *check_file(ce_arena *arena, const char *path, const ce_artifact *artifact,
                            bool *sound)
{
    const char *hash = NULL;
    ce_error *err = ce_file_digest(arena, path, artifact->sha256 ? CE_SHA256 : CE_MD5, -1, &hash);
    if (err && err->code != CE_NOT_FOUND)
        return err;
    *sound = ce_ok(err) && ce_streq(hash, artifact->sha256 ? artifact->sha256 : artifact->md5);
    return NULL;
}

ce_error *ce_mirror_fill(ce_ctx *ctx, const ce_lockfile *lock, const char *folder, ce_gathered *sum)
{
    wanted_files files = files_of(ctx->arena, lock);
    ce_os_create_for(CE_READERS_ALL);
    ce_workspace work;
    ce_error *err = ce_workspace_open(ctx, &work);
    for (size_t i = 0; !err && i < files.len; i++) {
        const char *path = ce_path(ctx->arena, folder, files.at[i].path);
        sum->files++;
        bool sound = false;
        err = check_file(ctx->arena, path, &files.at[i].artifact, &sound);
        if (err || sound)
            continue;
        if (ce_exists(path))
            ce_warn(ctx, "%s does not match its hash, so it is fetched again", files.at[i].path);
        err = fetch(ctx, work.store, folder, &files.at[i], path, sum);
    }
    ce_workspace_close(&work);
    return err;
}

/* One archive at a time lies loose, so the home needs room only for the largest. */
static ce_error *fill_bundle(ce_ctx *ctx, const ce_workspace *work, const ce_lockfile *lock,
                             ce_bundle_writer *writer, ce_gathered *sum)
{
    const char *loose = ce_path(ctx->arena, work->folder, "file");
    const char *text = ce_lockfile_text(ctx->arena, lock);
    CE_TRY(ce_write_file(loose, text, strlen(text)));
    CE_TRY(ce_bundle_add(writer, CE_LOCK_FILE, loose));
    wanted_files files = files_of(ctx->arena, lock);
    for (size_t i = 0; i < files.len; i++, sum->files++) {
        CE_TRY(ce_os_remove(loose));
        CE_TRY(fetch(ctx, work->store, NULL, &files.at[i], loose, sum));
        CE_TRY(ce_bundle_add(writer, files.at[i].path, loose));
    }
    return ce_bundle_finish(writer);
}

ce_error *ce_make_bundle(ce_ctx *ctx, const ce_lockfile *lock, const char *path, ce_gathered *out)
{
    *out = (ce_gathered){0};
    const char *staged = ce_format(ctx->arena, "%s.cudaenv-part", path);
    ce_bundle_writer *writer = NULL;
    ce_workspace work;
    ce_error_free(ce_os_remove(staged));
    ce_error *err = ce_workspace_open(ctx, &work);
    if (!err)
        err = ce_bundle_create(staged, &writer);
    if (!err)
        err = fill_bundle(ctx, &work, lock, writer, out);
    ce_bundle_close(writer);
    ce_workspace_close(&work);
    if (!err)
        err = ce_os_rename(staged, path);
    if (err)
        ce_error_free(ce_os_remove(staged));
    return err;
}
