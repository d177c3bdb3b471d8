#include "archive/unpack/sink.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/path.h"
#include "platform/os.h"

#include <stdlib.h>

enum { TOP_NAME_LIMIT = 200, LONGEST_NAME = 255 };

typedef struct {
    ce_members members;
    ce_map index, folders;
    ce_map dropped_links; /* nothing may lie below a link that was left out */
    ce_strs top_names;
    int64_t entries, bytes;
} pass;

struct ce_sink {
    ce_arena *arena;
    ce_member_filter filter;
    const char *folder;
    ce_monitor *monitor;
    pass now;
    ce_map needed; /* the content of hard links */
    bool rewound;
};

static void start_pass(ce_sink *sink)
{
    ce_map empty = {.arena = sink->arena};
    sink->now = (pass){.index = empty, .folders = empty, .dropped_links = empty};
}

static void free_monitor(void *monitor)
{
    ce_monitor_free(monitor);
}

ce_sink *ce_sink_new(ce_arena *arena, ce_member_filter filter, const char *folder)
{
    ce_sink *sink = CE_NEW(arena, ce_sink);
    *sink = (ce_sink){.arena = arena,
                      .filter = filter,
                      .folder = folder,
                      .monitor = ce_monitor_new(),
                      .needed.arena = arena};
    ce_arena_defer(arena, free_monitor, sink->monitor);
    start_pass(sink);
    return sink;
}

static ce_error *refuse(const char *path, const char *problem)
{
    return ce_fail(CE_BAD_ARCHIVE, "its entry '%.200s' %s", path, problem);
}

static bool is_rooted(const char *path)
{
    return path[0] == '/' || path[0] == '\\' || (ce_is_alpha(path[0]) && path[1] == ':');
}

static ce_error *clean_path(ce_arena *scratch, const ce_incoming *entry, const char **path)
{
    const char *given = *path;
    if (strlen(given) + strlen(entry->within) > CE_PATH_LIMIT)
        return refuse(given, "has a name longer than the limit of 1024 bytes");
    ce_strs pieces = ce_split(scratch, given, "/\\");
    if (is_rooted(given) || ce_strs_has(pieces, ".."))
        return refuse(given, "would lie outside the archive's folder");
    for (size_t i = 0; entry->rules == CE_RULES_WINDOWS && i < pieces.len; i++)
        if (!ce_streq(pieces.at[i], ".") && !ce_path_name_fits_windows(pieces.at[i]))
            return refuse(given, "names a device or a stream, or cannot be a file on Windows");
    if (entry->rules == CE_RULES_WINDOWS)
        given = ce_join(scratch, pieces, "/");
    *path = ce_path_clean(scratch, ce_path(scratch, entry->within, given));
    return NULL;
}

static bool can_be_stored(ce_arena *scratch, const char *path)
{
    ce_strs pieces = ce_split(scratch, path, "/");
    for (size_t i = 0; i < pieces.len; i++)
        if (strlen(pieces.at[i]) > LONGEST_NAME ||
            (ce_os_is_windows() && !ce_path_name_fits_windows(pieces.at[i])))
            return false;
    return ce_path_is_contained(path);
}

static void note_top_name(ce_sink *sink, ce_arena *scratch, const char *path)
{
    ce_strs *names = &sink->now.top_names;
    if (names->len == TOP_NAME_LIMIT)
        return;
    size_t length = strcspn(path, "/");
    if (path[length])
        length += 1 + strcspn(path + length + 1, "/");
    const char *top = ce_strndup(scratch, path, length);
    /* Entries come folder by folder, so a look at the last name usually saves the search. */
    if (names->len && ce_streq(names->at[names->len - 1], top))
        return;
    if (ce_path_is_contained(top) && !ce_strs_has(*names, top))
        CE_PUSH(sink->arena, *names, ce_strdup(sink->arena, top));
}

static ce_error *count_entry(ce_sink *sink, ce_arena *scratch, const ce_incoming *entry)
{
    pass *now = &sink->now;
    if (++now->entries > CE_ENTRY_LIMIT)
        return ce_fail(CE_BAD_ARCHIVE, "it has more entries than the limit of %d", CE_ENTRY_LIMIT);
    if (entry->size < 0 || entry->size > CE_UNPACKED_LIMIT - now->bytes)
        return ce_fail(CE_BAD_ARCHIVE, "it unpacks to more than the limit of %s",
                       ce_human_size(scratch, CE_UNPACKED_LIMIT));
    now->bytes += entry->size;
    for (const char *at = entry->path; now->dropped_links.len && strchr(at, '/');) {
        at = ce_path_parent(scratch, at);
        if (ce_map_get(&now->dropped_links, at, NULL))
            return refuse(entry->path, "lies behind a link that leads outside the archive");
    }
    note_top_name(sink, scratch, entry->path);
    return NULL;
}

/* Sets `*usable` to false for a link that the rules leave out. */
static ce_error *check_link(ce_sink *sink, ce_arena *scratch, const ce_incoming *entry,
                            bool *usable)
{
    const char *end =
        ce_path_clean(scratch, ce_path(scratch, ce_path_parent(scratch, entry->path), entry->link));
    bool absolute = is_rooted(entry->link), outside = ce_path_below(end, "..") != NULL;
    bool odd = !*entry->link || strlen(entry->link) > CE_PATH_LIMIT ||
               strpbrk(entry->link, "\\\t\r\n") != NULL;
    *usable = !absolute && !outside && !odd;
    if (*usable)
        return NULL;
    if (entry->rules != CE_RULES_SYSTEM && !(entry->rules == CE_RULES_CONDA && absolute))
        return refuse(entry->path, "is a link that leads outside the archive");
    ce_monitor_enter(sink->monitor);
    ce_map_put(&sink->now.dropped_links, ce_strdup(sink->arena, entry->path), 0);
    ce_monitor_leave(sink->monitor);
    return NULL;
}

ce_error *ce_sink_admit(ce_sink *sink, ce_arena *scratch, ce_incoming *entry, bool *wanted)
{
    *wanted = false;
    CE_TRY(clean_path(scratch, entry, &entry->path));
    if (entry->kind == CE_INCOMING_DEVICE)
        return refuse(entry->path, "is a device or a pipe");
    if (entry->kind == CE_INCOMING_HARD_LINK)
        CE_TRY(clean_path(scratch, entry, &entry->link));
    ce_monitor_enter(sink->monitor);
    ce_error *err = count_entry(sink, scratch, entry);
    bool needed = sink->rewound && ce_map_get(&sink->needed, entry->path, NULL);
    ce_monitor_leave(sink->monitor);
    CE_TRY(err);
    bool usable = entry->kind != CE_INCOMING_FOLDER;
    if (entry->kind == CE_INCOMING_LINK)
        CE_TRY(check_link(sink, scratch, entry, &usable));
    ce_member_filter filter = sink->filter;
    if (!usable || (!needed && filter.keep && !filter.keep(filter.rules, entry->path)))
        return NULL;
    *wanted = can_be_stored(scratch, entry->path);
    if (*wanted || entry->rules == CE_RULES_CONDA || entry->rules == CE_RULES_SYSTEM)
        return NULL;
    return refuse(entry->path, "has a name that cannot be stored on every system");
}

static const char *key_of(ce_arena *arena, const char *path)
{
    return ce_os_is_windows() ? ce_lower(arena, path) : path;
}

/* A later entry replaces an earlier one of the same name, as it does for tar. */
static void record(ce_sink *sink, ce_member member)
{
    ce_arena *arena = sink->arena;
    ce_monitor_enter(sink->monitor);
    member.path = ce_strdup(arena, member.path);
    member.link = ce_strdup(arena, member.link);
    member.checksum = ce_strdup(arena, member.checksum);
    const char *key = key_of(arena, member.path);
    size_t index = 0;
    if (ce_map_get(&sink->now.index, key, &index)) {
        sink->now.members.at[index] = member;
    } else {
        ce_map_put(&sink->now.index, key, sink->now.members.len);
        CE_PUSH(arena, sink->now.members, member);
    }
    ce_monitor_leave(sink->monitor);
}

/* Makes the file's folder, and removes an earlier file of that name. */
static ce_error *make_room(ce_sink *sink, ce_arena *scratch, const char *member, const char **path)
{
    *path = ce_path(scratch, sink->folder, member);
    const char *parent = ce_path_parent(scratch, *path);
    ce_error *err = NULL;
    ce_monitor_enter(sink->monitor);
    if (!ce_map_get(&sink->now.folders, parent, NULL)) {
        ce_map_put(&sink->now.folders, ce_strdup(sink->arena, parent), 0);
        err = ce_make_folders(parent);
    }
    if (!err && ce_map_get(&sink->now.index, key_of(scratch, member), NULL))
        err = ce_remove_tree(*path);
    ce_monitor_leave(sink->monitor);
    return err;
}

static ce_error *copy_content(ce_file *file, ce_hash *hash, ce_reader *content, int64_t size)
{
    for (int64_t done = 0;;) {
        CE_TRY(ce_reader_peek(content, 1));
        size_t count = content->left;
        done += (int64_t)count;
        if (count ? done > size : done != size)
            return ce_fail(CE_BAD_ARCHIVE, "an entry's content is not of its stated size");
        if (!count)
            return NULL;
        ce_hash_add(hash, content->at, count);
        CE_TRY(ce_os_write(file, content->at, count));
        ce_reader_drop(content, count);
    }
}

static ce_error *put_file(ce_sink *sink, ce_arena *scratch, const ce_incoming *entry,
                          ce_reader *content)
{
    const char *path = NULL;
    ce_file *file = NULL;
    CE_TRY(make_room(sink, scratch, entry->path, &path));
    CE_TRY(ce_os_open(&file, path, CE_OPEN_NEW));
    ce_hash *hash = ce_hash_new(CE_XXH3);
    ce_error *err = copy_content(file, hash, content, entry->size);
    if (!err)
        err = ce_os_seal(file, entry->executable);
    char checksum[CE_HASH_TEXT_SIZE];
    ce_hash_finish(hash, checksum);
    ce_hash_free(hash);
    CE_TRY(ce_first(err, ce_os_close(file)));
    record(sink, (ce_member){.path = entry->path,
                             .size = entry->size,
                             .checksum = checksum,
                             .executable = entry->executable});
    return NULL;
}

static ce_error *put_hard_link(ce_sink *sink, ce_arena *scratch, const ce_incoming *entry)
{
    size_t index = 0;
    ce_monitor_enter(sink->monitor);
    bool known = ce_map_get(&sink->now.index, key_of(scratch, entry->link), &index);
    ce_member member = known ? sink->now.members.at[index] : (ce_member){0};
    if (!known)
        ce_map_put(&sink->needed, ce_strdup(sink->arena, entry->link), 0);
    ce_monitor_leave(sink->monitor);
    if (!known)
        return sink->rewound ? refuse(entry->path, "is a hard link to nothing") : NULL;
    if (member.link)
        return refuse(entry->path, "is a hard link to a symbolic link");
    if (ce_streq(key_of(scratch, entry->path), key_of(scratch, entry->link)))
        return NULL;
    const char *from = ce_path(scratch, sink->folder, member.path), *to = NULL;
    CE_TRY(make_room(sink, scratch, entry->path, &to));
    if (!ce_ok(ce_os_hardlink(from, to)))
        CE_TRY(ce_os_copy(from, to));
    member.path = entry->path;
    record(sink, member);
    return NULL;
}

static ce_error *explain_clash(const ce_incoming *entry, ce_error *err)
{
    if (!err || (err->code != CE_EXISTS && err->code != CE_NOT_FOUND))
        return err;
    ce_error_free(err);
    return refuse(entry->path, "clashes with another entry");
}

ce_error *ce_sink_put(ce_sink *sink, ce_arena *scratch, const ce_incoming *entry,
                      ce_reader *content)
{
    ce_error *err = NULL;
    if (entry->kind == CE_INCOMING_LINK)
        record(sink, (ce_member){.path = entry->path, .link = entry->link});
    else if (entry->kind == CE_INCOMING_HARD_LINK)
        err = put_hard_link(sink, scratch, entry);
    else
        err = put_file(sink, scratch, entry, content);
    return explain_clash(entry, err);
}

ce_error *ce_sink_adopt(ce_sink *sink, ce_arena *scratch, const ce_incoming *entry,
                        const char *file, const char *checksum)
{
    const char *path = NULL;
    CE_TRY(ce_os_set_mode(file, false, entry->executable));
    CE_TRY(explain_clash(entry, make_room(sink, scratch, entry->path, &path)));
    /* A rename would replace a file. The monitor keeps others from making a folder meanwhile. */
    ce_monitor_enter(sink->monitor);
    ce_error *err =
        ce_exists(path) ? ce_fail(CE_EXISTS, "%s exists", path) : ce_os_rename(file, path);
    ce_monitor_leave(sink->monitor);
    CE_TRY(explain_clash(entry, err));
    record(sink, (ce_member){.path = entry->path,
                             .size = entry->size,
                             .checksum = checksum,
                             .executable = entry->executable});
    return NULL;
}

bool ce_sink_would_keep(const ce_sink *sink, ce_arena *scratch, const ce_incoming *entry)
{
    const char *path = entry->path;
    return ce_ok(clean_path(scratch, entry, &path)) &&
           (!sink->filter.keep || sink->filter.keep(sink->filter.rules, path));
}

ce_error *ce_sink_rewind(ce_sink *sink, bool *again)
{
    *again = sink->needed.len && !sink->rewound;
    if (!*again)
        return NULL;
    sink->rewound = true;
    start_pass(sink);
    return ce_remove_tree(sink->folder);
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const ce_member *)a)->path, ((const ce_member *)b)->path);
}

void ce_sink_finish(ce_sink *sink, ce_members *members, ce_strs *top_names)
{
    if (sink->now.members.len)
        qsort(sink->now.members.at, sink->now.members.len, sizeof(ce_member), by_path);
    *members = sink->now.members;
    *top_names = sink->now.top_names;
    ce_strs_sort(*top_names);
}
