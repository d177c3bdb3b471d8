#include "archive/unpack/zip_early.h"

#include "archive/codec/codec.h"
#include "base/hash.h"
#include "base/path.h"
#include "platform/os.h"

#include <stdlib.h>

/* Whatever this pass cannot do ends it without an error, a header longer than this included. The
 * pass after the download meets the same trouble if it matters, and reports it. */
enum { HEADER_SIZE = 4096, NOWHERE = -1 };

typedef struct {
    ce_zip_entry entry; /* its sizes and CRC are those that were found */
    const char *file;   /* NULL once it is claimed */
    char checksum[CE_HASH_TEXT_SIZE];
} inflated;

struct ce_zip_early {
    ce_unpacker u;
    ce_thread *thread;
    ce_monitor *monitor;
    int64_t room; /* the bytes that may still be inflated */

    /* Under the monitor. */
    ce_arena *arena;
    CE_VEC(inflated) members; /* in the file's order */
    int64_t working_at;       /* the offset of the member that is being written */
    bool closing;
};

static bool download_is_over(const ce_zip_early *early)
{
    ce_spool_state state = ce_spool_look(early->u.spool);
    return state.complete || state.stopped;
}

static bool is_closing(ce_zip_early *early)
{
    ce_monitor_enter(early->monitor);
    bool closing = early->closing;
    ce_monitor_leave(early->monitor);
    return closing;
}

/* Without a file, the content is only read to find its end. */
static bool copy_content(ce_zip_early *early, ce_reader *content, ce_file *file, inflated *member)
{
    ce_zip_entry *entry = &member->entry;
    int64_t most = entry->sizes_follow ? early->room : CE_MIN(entry->size, early->room);
    ce_hash *hash = ce_hash_new(CE_XXH3);
    entry->size = entry->crc = 0;
    bool good = true;
    while (good && (good = ce_ok(ce_reader_peek(content, 1))) && content->left) {
        size_t count = content->left;
        entry->size += (int64_t)count;
        entry->crc = ce_crc32(entry->crc, content->at, count);
        ce_hash_add(hash, content->at, count);
        good = entry->size <= most && !(file ? is_closing(early) : download_is_over(early)) &&
               (!file || ce_ok(ce_os_write(file, content->at, count)));
        ce_reader_drop(content, count);
    }
    early->room -= entry->size;
    ce_hash_finish(hash, member->checksum);
    ce_hash_free(hash);
    return good;
}

/* Moves `*offset` from the member's data to whatever follows it. */
static bool read_member(ce_zip_early *early, ce_file *file, inflated *member, int64_t *offset)
{
    ce_zip_entry *entry = &member->entry;
    bool deflated = entry->method == CE_ZIP_DEFLATED;
    /* Nothing marks the end of stored data, so it is found only if it is empty, as for a folder. */
    int64_t limit = entry->stored_size;
    if (entry->sizes_follow)
        limit = deflated ? -1 : 0;
    unsigned flags = entry->size > CE_ZIP_LARGE_MEMBER ? CE_DECODE_AHEAD : 0;
    ce_reader *stored = ce_reader_of_spool(early->u.spool, *offset, limit), *decoded = NULL;
    bool good = !deflated ||
                ce_ok(ce_codec_open(&ce_codec_deflate, stored, early->u.pool, flags, &decoded));
    good = good && copy_content(early, deflated ? decoded : stored, file, member);
    ce_reader_close(decoded);
    int64_t read = ce_reader_spool_offset(stored) - *offset;
    ce_reader_close(stored);
    if (entry->sizes_follow)
        return good && ce_zip_find_descriptor(early->u.spool, read, entry, offset);
    *offset += entry->stored_size;
    return good;
}

/* False once the download is over, since the other pass may have taken the member by then. */
static bool begin_member(ce_zip_early *early, int64_t offset)
{
    ce_monitor_enter(early->monitor);
    bool allowed = !download_is_over(early);
    if (allowed)
        early->working_at = offset;
    ce_monitor_leave(early->monitor);
    return allowed;
}

static bool write_member(ce_zip_early *early, ce_arena *scratch, inflated *member, int64_t *offset)
{
    if (!begin_member(early, member->entry.offset))
        return false;
    const char *name = ce_format(scratch, "%lld", (long long)member->entry.offset);
    const char *path = ce_path(scratch, early->u.scratch_folder, name);
    ce_file *file = NULL;
    bool good =
        ce_ok(ce_os_open(&file, path, CE_OPEN_NEW)) && read_member(early, file, member, offset);
    good &= ce_ok(ce_os_close(file));
    /* The other pass may need the space. */
    if (!good)
        ce_error_free(ce_os_remove(path));
    ce_monitor_enter(early->monitor);
    member->entry.path = NULL;
    member->file = ce_strdup(early->arena, path);
    if (good)
        CE_PUSH(early->arena, early->members, *member);
    early->working_at = NOWHERE;
    ce_monitor_wake_all(early->monitor);
    ce_monitor_leave(early->monitor);
    return good;
}

/* Moves `*offset` from one local header to the next. */
static bool pass_member(ce_zip_early *early, ce_arena *scratch, int64_t *offset)
{
    inflated member = {0};
    ce_zip_entry *entry = &member.entry;
    ce_reader *header = ce_reader_of_spool(early->u.spool, *offset, HEADER_SIZE);
    bool found = ce_ok(ce_zip_read_local_header(scratch, header, entry)) && entry->path;
    entry->offset = *offset;
    *offset = ce_reader_spool_offset(header);
    ce_reader_close(header);
    if (!found || !ce_zip_is_readable(entry))
        return false;
    ce_incoming in = {.within = early->u.within, .path = entry->path, .rules = CE_RULES_WINDOWS};
    if (entry->kind == CE_INCOMING_FILE && ce_sink_would_keep(early->u.sink, scratch, &in))
        return write_member(early, scratch, &member, offset);
    if (entry->sizes_follow)
        return read_member(early, NULL, &member, offset);
    *offset += entry->stored_size;
    return true;
}

static void run(void *object)
{
    ce_zip_early *early = object;
    bool going = ce_ok(ce_make_folders(early->u.scratch_folder));
    int64_t offset = 0;
    for (int count = 0; going && count < CE_ENTRY_LIMIT && !download_is_over(early); count++) {
        ce_arena *scratch = ce_arena_new();
        going = pass_member(early, scratch, &offset);
        ce_arena_free(scratch);
    }
}

ce_zip_early *ce_zip_early_start(ce_unpacker u)
{
    if (ce_spool_look(u.spool).complete)
        return NULL;
    ce_zip_early *early = ce_calloc(sizeof *early);
    *early = (ce_zip_early){.u = u,
                            .monitor = ce_monitor_new(),
                            .room = CE_UNPACKED_LIMIT,
                            .arena = ce_arena_new(),
                            .working_at = NOWHERE};
    if (ce_ok(ce_os_thread_start(&early->thread, run, early)))
        return early;
    ce_zip_early_free(early);
    return NULL;
}

static int by_offset(const void *wanted, const void *member)
{
    int64_t a = ((const ce_zip_entry *)wanted)->offset,
            b = ((const inflated *)member)->entry.offset;
    return (a > b) - (a < b);
}

static bool same_content(const ce_zip_entry *found, const ce_zip_entry *listed)
{
    return !listed->encrypted && found->method == listed->method && found->crc == listed->crc &&
           found->size == listed->size && found->stored_size == listed->stored_size;
}

const char *ce_zip_early_claim(ce_zip_early *early, const ce_zip_entry *entry,
                               const char **checksum)
{
    if (!early)
        return NULL;
    ce_monitor_enter(early->monitor);
    while (early->working_at == entry->offset)
        ce_monitor_wait(early->monitor, -1);
    inflated *member = NULL;
    if (early->members.len)
        member = bsearch(entry, early->members.at, early->members.len, sizeof *member, by_offset);
    const char *file = NULL;
    if (member && same_content(&member->entry, entry)) {
        file = member->file;
        *checksum = ce_strdup(early->arena, member->checksum);
        member->file = NULL;
    }
    ce_monitor_leave(early->monitor);
    return file;
}

void ce_zip_early_free(ce_zip_early *early)
{
    if (!early)
        return;
    ce_monitor_enter(early->monitor);
    early->closing = true;
    ce_monitor_leave(early->monitor);
    ce_os_thread_join(early->thread);
    ce_monitor_free(early->monitor);
    ce_arena_free(early->arena);
    free(early);
}
