#include "prefix/check.h"

#include "base/hash.h"
#include "base/path.h"
#include "platform/os.h"
#include "platform/thread_pool.h"

enum { CHUNK = 128 * 1024 };

typedef struct {
    const char *folder;
    ce_made_files files;
    ce_damage *damage;
} checker;

static ce_error *checksum(ce_arena *scratch, const char *path, int64_t size,
                          char text[CE_HASH_TEXT_SIZE])
{
    ce_file *file = NULL;
    CE_TRY(ce_os_open(&file, path, CE_OPEN_READ));
    size_t room = (size_t)CE_MIN(size + 1, CHUNK), got = room;
    void *buffer = ce_alloc(scratch, room);
    ce_hash *hash = ce_hash_new(CE_XXH3);
    ce_error *err = NULL;
    while (!err && got == room && !ce_os_interrupted()) {
        err = ce_os_read(file, buffer, room, &got);
        ce_hash_add(hash, buffer, err ? 0 : got);
    }
    ce_hash_finish(hash, text);
    ce_hash_free(hash);
    return ce_first(err, ce_os_close(file));
}

static ce_damage examine(ce_arena *scratch, const char *path, const ce_made_file *file)
{
    char *target = NULL, text[CE_HASH_TEXT_SIZE];
    if (!ce_exists(path))
        return CE_DAMAGE_MISSING;
    if (file->link)
        return ce_ok(ce_os_readlink(scratch, path, &target)) && ce_streq(target, file->link)
                   ? CE_DAMAGE_NONE
                   : CE_DAMAGE_CHANGED;
    /* A file from a site's store is a link to it. */
    ce_file_info info = ce_os_stat(path);
    if (info.kind != CE_FILE_REGULAR || info.size != file->size)
        return info.kind == CE_FILE_NONE ? CE_DAMAGE_MISSING : CE_DAMAGE_CHANGED;
    if (!ce_ok(checksum(scratch, path, file->size, text)))
        return CE_DAMAGE_UNREADABLE;
    if (!ce_streq(text, file->checksum))
        return CE_DAMAGE_CHANGED;
    bool runs = info.executable || ce_os_is_windows();
    return file->executable && !runs ? CE_DAMAGE_NOT_EXECUTABLE : CE_DAMAGE_NONE;
}

static ce_error *check_one(void *state, size_t index)
{
    const checker *c = state;
    const ce_made_file *file = &c->files.at[index];
    ce_arena *scratch = ce_arena_new();
    c->damage[index] = examine(scratch, ce_path(scratch, c->folder, file->path), file);
    ce_arena_free(scratch);
    return ce_interruption();
}

ce_error *ce_check_files(ce_ctx *ctx, const char *folder, ce_made_files files, ce_damage **damage)
{
    *damage = ce_alloc(ctx->arena, (files.len + 1) * sizeof **damage);
    checker c = {.folder = folder, .files = files, .damage = *damage};
    ce_thread_pool *pool = ce_thread_pool_new(ce_jobs(ctx));
    ce_error *err = ce_thread_pool_each(pool, files.len, check_one, &c);
    ce_thread_pool_free(pool);
    return err;
}

ce_made_files ce_entry_files(ce_arena *arena, const ce_entry *entry)
{
    ce_made_files files = {0};
    for (size_t i = 0; i < entry->members.len; i++) {
        const ce_member *member = &entry->members.at[i];
        if (!member->link)
            CE_PUSH(arena, files,
                    (ce_made_file){.path = member->path,
                                   .size = member->size,
                                   .checksum = member->checksum,
                                   .executable = member->executable});
    }
    return files;
}
