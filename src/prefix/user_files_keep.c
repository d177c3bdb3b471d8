/* Keeping the user's files when their tree is replaced or removed. They are put into the new tree
 * before it is published, so a command that dies at any step leaves them in the environment. */
#include "base/path.h"
#include "platform/digest.h"
#include "platform/os.h"
#include "prefix/env.h"
#include "prefix/user_files.h"

typedef struct {
    ce_ctx *ctx;
    ce_arena *arena;
    const char *from, *to;
    uint64_t device; /* of `from` */
    ce_strs done;    /* paths below `from` */
    ce_strs unsynced;
} transfer;

static ce_error *duplicate(transfer *t, const char *from, const char *to, ce_file_kind kind)
{
    if (kind == CE_FILE_LINK) {
        char *target = NULL;
        CE_TRY(ce_os_readlink(t->arena, from, &target));
        return ce_os_symlink(target, to);
    }
    ce_error *err = ce_os_hardlink(from, to);
    if (!err || kind != CE_FILE_REGULAR)
        return err;
    ce_error_free(err);
    CE_PUSH(t->arena, t->unsynced, to);
    return ce_os_copy(from, to);
}

/* Makes the folders above a path, and has them synced later. */
static ce_error *make_room(transfer *t, const char *path)
{
    const char *parent = ce_path_parent(t->arena, path);
    if (t->unsynced.len && ce_streq(t->unsynced.at[t->unsynced.len - 1], parent))
        return NULL;
    const char *existing = ce_nearest_existing(t->arena, parent);
    if (!ce_streq(existing, parent))
        CE_PUSH(t->arena, t->unsynced, existing);
    CE_PUSH(t->arena, t->unsynced, parent);
    return ce_make_folders(parent);
}

/* The new tree may have a link where the old one had a folder, as `include` is. Only its own links
 * are followed, and those stay inside it. */
static bool is_folder_within(const transfer *t, const char *path)
{
    const char *real = ce_os_realpath(t->arena, path);
    return real && ce_is_folder(real) && ce_path_below(real, t->to);
}

/* What has no place in the new tree is left for ce_user_files_rescue(). */
static ce_error *carry(transfer *t, const char *path)
{
    const char *from = ce_path(t->arena, t->from, path), *to = ce_path(t->arena, t->to, path);
    const char *existing = ce_nearest_existing(t->arena, to);
    bool is_new = !ce_streq(existing, to);
    ce_file_info file;
    CE_TRY(ce_os_examine(from, false, &file));
    if (file.kind == CE_FILE_NONE || !is_folder_within(t, existing) ||
        (!is_new && file.kind != CE_FILE_FOLDER))
        return NULL;
    CE_TRY(make_room(t, to));
    if (file.kind != CE_FILE_FOLDER) {
        ce_error *err = duplicate(t, from, to, file.kind);
        if (err && err->code != CE_UNSUPPORTED)
            return err;
        if (ce_ok(err))
            CE_PUSH(t->arena, t->done, path);
        return NULL;
    }
    ce_strs names = {0};
    CE_TRY(ce_check_same_volume(from, file, t->device));
    CE_TRY(ce_os_list(t->arena, from, &names));
    CE_TRY(is_new ? ce_os_mkdir(to) : NULL);
    /* It is as private as the old one while it is filled. */
    CE_TRY(is_new ? ce_os_chmod(to, file.mode | 0700U) : NULL);
    for (size_t i = 0; i < names.len; i++)
        CE_TRY(carry(t, ce_path(t->arena, path, names.at[i])));
    return is_new ? ce_os_chmod(to, file.mode) : NULL;
}

static transfer start(ce_ctx *ctx, const char *from)
{
    return (transfer){
        .ctx = ctx, .arena = ctx->arena, .from = from, .device = ce_os_stat(from).device};
}

ce_error *ce_user_files_carry(ce_ctx *ctx, const char *from, const char *to)
{
    ce_user_files files;
    CE_TRY(ce_user_files_find(ctx, from, false, &files));
    transfer t = start(ctx, from);
    t.to = ce_os_realpath(t.arena, to);
    if (!t.to)
        return ce_fail(CE_NOT_FOUND, "%s is gone", to);
    for (size_t i = 0; i < files.added.len; i++)
        CE_TRY(carry(&t, files.added.at[i]));
    if (t.done.len)
        ce_note(ctx, "Keeping what was added to it: %s", ce_some_paths(t.arena, t.done));
    return ce_os_sync_paths(t.unsynced);
}

/* A new private folder, HOME/set-aside/NAME-NUMBER. */
static ce_error *make_aside(transfer *t, const char *name)
{
    for (int number = 1;; number++) {
        t->to = ce_home_path(t->ctx, ce_format(t->arena, "set-aside/%s-%d", name, number));
        CE_TRY(make_room(t, t->to));
        ce_error *err = ce_os_mkdir(t->to);
        if (!err || err->code != CE_EXISTS)
            return err ? err : ce_os_chmod(t->to, 0700);
        ce_error_free(err);
    }
}

static ce_error *move_aside(transfer *t, const char *name, const char *path, ce_file_kind kind)
{
    CE_TRY(t->to ? NULL : make_aside(t, name));
    const char *from = ce_path(t->arena, t->from, path), *to = ce_path(t->arena, t->to, path);
    CE_TRY(make_room(t, to));
    if (!ce_ok(ce_os_rename(from, to)))
        CE_TRY(duplicate(t, from, to, kind));
    CE_PUSH(t->arena, t->done, path);
    return NULL;
}

/* When in doubt they differ, which only sets aside one file more. */
static bool are_alike(ce_arena *arena, const char *path, ce_file_info file, const char *twin)
{
    ce_file_info other = ce_os_lstat(twin);
    if (file.kind != other.kind || file.size != other.size)
        return false;
    if (file.inode && file.inode == other.inode && file.device == other.device)
        return true;
    char *targets[2] = {NULL, NULL};
    const char *sums[2] = {NULL, NULL};
    if (file.kind == CE_FILE_LINK)
        return ce_ok(ce_os_readlink(arena, path, &targets[0])) &&
               ce_ok(ce_os_readlink(arena, twin, &targets[1])) && ce_streq(targets[0], targets[1]);
    return file.kind == CE_FILE_REGULAR &&
           ce_ok(ce_file_digest(arena, path, CE_XXH3, -1, &sums[0])) &&
           ce_ok(ce_file_digest(arena, twin, CE_XXH3, -1, &sums[1])) && ce_streq(sums[0], sums[1]);
}

static ce_error *rescue(transfer *t, const char *name, const char *path)
{
    const char *from = ce_path(t->arena, t->from, path);
    ce_file_info file;
    CE_TRY(ce_os_examine(from, false, &file));
    if (file.kind == CE_FILE_FOLDER) {
        ce_strs names = {0};
        CE_TRY(ce_check_same_volume(from, file, t->device));
        CE_TRY(ce_os_list(t->arena, from, &names));
        for (size_t i = 0; i < names.len; i++)
            CE_TRY(rescue(t, name, ce_path(t->arena, path, names.at[i])));
        return NULL;
    }
    const char *twin = ce_path(t->arena, ce_env_folder(t->ctx, name), path);
    if (file.kind == CE_FILE_NONE || are_alike(t->arena, from, file, twin))
        return NULL;
    return move_aside(t, name, path, file.kind);
}

ce_error *ce_user_files_rescue(ce_ctx *ctx, const char *old, const char *name)
{
    ce_user_files files;
    CE_TRY(ce_user_files_find(ctx, old, true, &files));
    transfer t = start(ctx, old);
    ce_error *err = NULL;
    for (size_t i = 0; !err && i < files.replaced.len; i++)
        err = rescue(&t, name, files.replaced.at[i]);
    for (size_t i = 0; !err && i < files.added.len; i++)
        err = rescue(&t, name, files.added.at[i]);
    if (t.done.len)
        ce_warn(ctx, "what was changed in %s or added to it is set aside in %s: %s", name,
                ce_os_native_path(t.arena, t.to), ce_some_paths(t.arena, t.done));
    return err ? err : ce_os_sync_paths(t.unsynced);
}

ce_error *ce_set_aside(ce_ctx *ctx, const char *path)
{
    const char *name = ce_path_name(path);
    transfer t = start(ctx, ce_path_parent(ctx->arena, path));
    CE_TRY(move_aside(&t, name, name, ce_os_lstat(path).kind));
    ce_warn(ctx, "%s is not as cudaenv writes it, and is set aside in %s",
            ce_os_native_path(t.arena, path), ce_os_native_path(t.arena, t.to));
    return ce_os_sync_paths(t.unsynced);
}
