/* Telling the user's files from cudaenv's. user_files_keep.c keeps them. */
#include "prefix/user_files.h"

#include "base/path.h"
#include "platform/digest.h"
#include "platform/os.h"
#include "prefix/env.h"
#include "prefix/tree.h"

typedef struct {
    ce_arena *arena;
    const char *home, *folder;
    bool compare;
    uint64_t device;
    int64_t built_ns;
    bool folder_changed; /* a folder on the way here may have been moved in, with its old files */
    ce_made_files listed;
    ce_map files, folders; /* of what is listed */
    ce_user_files *found;
} scan;

static const char *key_of(ce_arena *arena, const char *path)
{
    return ce_os_is_windows() ? ce_lower(arena, path) : path;
}

static ce_error *read_list(scan *s)
{
    ce_error *err = ce_made_files_read(s->arena, s->folder, &s->listed);
    if (err && err->code != CE_NOT_FOUND && err->code != CE_BAD_INPUT)
        return err;
    if (!ce_ok(err))
        s->listed.len = 0;
    ce_map_put(&s->folders, CE_OWN_FOLDER, 0);
    for (size_t i = 0; i < s->listed.len; i++) {
        const char *path = key_of(s->arena, s->listed.at[i].path);
        if (!ce_map_get(&s->files, path, NULL))
            ce_map_put(&s->files, path, i);
        while (strchr(path, '/') &&
               !ce_map_get(&s->folders, path = ce_path_parent(s->arena, path), NULL))
            ce_map_put(&s->folders, path, 0);
    }
    return NULL;
}

/* What cudaenv writes without listing it, and what a network file system keeps of a deleted file
 * while it is open. */
static bool is_disposable(const char *path)
{
    const char *name = ce_path_name(path);
    return ce_streq(path, CE_FILES_PATH) || ce_streq(path, CE_RECEIPT_PATH) ||
           ce_starts_with(path, CE_RECEIPT_PATH ".new-") ||
           ce_glob(".nfs????????????????????????", name) ||
           ce_glob(".fuse_hidden????????????????", name);
}

/* Python compiles the bindings where they lie. Left behind, its folders would pass for packages. */
static ce_error *is_python_cache(const scan *s, const char *path, bool *is_cache)
{
    ce_strs names = {0};
    *is_cache = ce_streq(ce_path_name(path), "__pycache__");
    CE_TRY(*is_cache ? ce_os_list(s->arena, ce_path(s->arena, s->folder, path), &names) : NULL);
    for (size_t i = 0; i < names.len; i++)
        *is_cache &= ce_ends_with(names.at[i], ".pyc");
    return NULL;
}

static bool is_listed_link(const scan *s, const ce_made_file *listed, const char *target)
{
    if (listed->link)
        return ce_streq(target, listed->link);
    /* A file from a site's store is a link to it. */
    return listed->entry &&
           ce_ends_with(target, ce_store_member_path(s->arena, "", listed->entry, listed->member));
}

/* Whether the file system's own records show that nobody has written the file. A reflink or a copy
 * has only its times to show that, so they count only where reading it would be slow. */
static bool is_untouched(const scan *s, const ce_made_file *listed, ce_file_info file)
{
    enum { QUICK_TO_READ = 1024 * 1024 };
    if (file.size > QUICK_TO_READ && file.changed_ns < s->built_ns && !s->folder_changed)
        return true;
    if (!listed->entry || file.modified_ns > s->built_ns)
        return false;
    ce_file_info stored =
        ce_os_lstat(ce_store_member_path(s->arena, s->home, listed->entry, listed->member));
    return stored.kind == CE_FILE_REGULAR && stored.device == file.device &&
           stored.inode == file.inode;
}

static ce_error *is_as_listed(const scan *s, const ce_made_file *listed, const char *full,
                              ce_file_info file, bool *same)
{
    *same = false;
    if (file.kind == CE_FILE_LINK) {
        char *target = NULL;
        CE_TRY(ce_os_readlink(s->arena, full, &target));
        *same = is_listed_link(s, listed, target);
        return NULL;
    }
    if (file.kind != CE_FILE_REGULAR)
        return NULL;
    /* A power cut leaves files empty, and there is nothing in those to keep. */
    *same = !file.size;
    if (*same || listed->link || file.size != listed->size)
        return NULL;
    const char *checksum = listed->checksum;
    if (!is_untouched(s, listed, file))
        CE_TRY(ce_file_digest(s->arena, full, CE_XXH3, -1, &checksum));
    *same = ce_streq(checksum, listed->checksum);
    return NULL;
}

static ce_error *scan_folder(const scan *s, const char *below);

static ce_error *scan_path(const scan *s, const char *path)
{
    const char *key = key_of(s->arena, path), *full = ce_path(s->arena, s->folder, path);
    ce_file_info file;
    CE_TRY(ce_os_examine(full, false, &file));
    size_t index = 0;
    bool is_ours = file.kind == CE_FILE_NONE || is_disposable(path);
    if (file.kind == CE_FILE_FOLDER) {
        CE_TRY(ce_check_same_volume(full, file, s->device));
        scan inner = *s;
        inner.folder_changed |= file.changed_ns > s->built_ns;
        if (ce_map_get(&s->folders, key, NULL))
            return scan_folder(&inner, path);
        CE_TRY(is_python_cache(s, path, &is_ours));
    }
    if (is_ours)
        return NULL;
    if (!ce_map_get(&s->files, key, &index)) {
        CE_PUSH(s->arena, s->found->added, path);
        return NULL;
    }
    is_ours = !s->compare;
    CE_TRY(is_ours ? NULL : is_as_listed(s, &s->listed.at[index], full, file, &is_ours));
    if (!is_ours)
        CE_PUSH(s->arena, s->found->replaced, path);
    return NULL;
}

static ce_error *scan_folder(const scan *s, const char *below)
{
    ce_strs names = {0};
    CE_TRY(ce_os_list(s->arena, ce_path(s->arena, s->folder, below), &names));
    for (size_t i = 0; i < names.len; i++)
        CE_TRY(scan_path(s, ce_path(s->arena, below, names.at[i])));
    return NULL;
}

ce_error *ce_check_same_volume(const char *path, ce_file_info folder, uint64_t device)
{
    if (folder.device == device)
        return NULL;
    return ce_hint(ce_fail(CE_EXISTS, "another file system is mounted at %s", path),
                   "unmount it first");
}

ce_error *ce_user_files_find(ce_ctx *ctx, const char *folder, bool compare, ce_user_files *out)
{
    ce_arena *arena = ctx->arena;
    *out = (ce_user_files){0};
    scan s = {.arena = arena,
              .home = ce_home_path(ctx, ""),
              .folder = folder,
              .compare = compare,
              .device = ce_os_stat(folder).device,
              .built_ns = ce_os_stat(ce_path(arena, folder, CE_FILES_PATH)).modified_ns,
              .files.arena = arena,
              .folders.arena = arena,
              .found = out};
    CE_TRY(read_list(&s));
    return scan_folder(&s, "");
}

const char *ce_some_paths(ce_arena *arena, ce_strs paths)
{
    enum { MOST_NAMED = 10 };
    ce_strs named = {0};
    for (size_t i = 0; i < paths.len && i < MOST_NAMED; i++)
        CE_PUSH(arena, named, paths.at[i]);
    if (paths.len > MOST_NAMED)
        CE_PUSH(arena, named, ce_format(arena, "%zu more", paths.len - MOST_NAMED));
    return ce_join_prose(arena, named, "and");
}
