#include "store/entry.h"

#include "archive/unpack/unpack.h"
#include "base/hash.h"
#include "base/path.h"
#include "net/net.h"
#include "store/listing.h"

#include <time.h>

enum { KEY_DIGITS = 24, PARTS_DIGITS = 8, SETTLED_SECONDS = 2 };

static char *short_hash(ce_arena *arena, const char *text, size_t digits)
{
    return ce_strndup(arena, ce_hash_bytes(arena, CE_SHA256, text, strlen(text)), digits);
}

/* What stands for the archive while its SHA-256 is unknown, or NULL. A file that has only just
 * been written could change again without its time changing. */
static const char *alias_of(ce_arena *arena, const ce_item *item)
{
    if (item->alias)
        return ce_format(arena, "alias %s", item->alias);
    if (item->md5)
        return ce_format(arena, "md5 %s", item->md5);
    if (!item->location)
        return item->path;
    if (ce_net_is_url(item->location))
        return ce_net_display(arena, item->location);
    ce_file_info file = ce_os_stat(item->location);
    if (file.modified + SETTLED_SECONDS > (int64_t)time(NULL))
        return NULL;
    return ce_format(arena, "file %s %llu %lld %lld", item->location,
                     (unsigned long long)file.inode, (long long)file.size,
                     (long long)file.modified);
}

char *ce_item_key(ce_arena *arena, const ce_item *item)
{
    if (item->sha256 && ce_is_hex(item->sha256, CE_SHA256_DIGITS))
        return ce_strndup(arena, item->sha256, KEY_DIGITS);
    const char *alias = alias_of(arena, item);
    return short_hash(arena, alias ? alias : "new file", KEY_DIGITS);
}

static const char *alias_path(ce_arena *arena, const char *store_folder, const char *alias)
{
    return ce_path(arena, store_folder, ".aliases", short_hash(arena, alias, KEY_DIGITS));
}

static char *name_start(ce_arena *arena, const char *sha256)
{
    return ce_format(arena, "%.*s-%d-", KEY_DIGITS, sha256, CE_UNPACKER_VERSION);
}

static ce_strs sorted_parts(ce_arena *arena, const ce_item *item)
{
    ce_strs parts = {0};
    for (size_t i = 0; i < item->parts.len; i++)
        ce_strs_add(arena, &parts, item->parts.at[i]);
    ce_strs_sort(parts);
    return parts;
}

static char *entry_name(ce_arena *arena, const char *sha256, ce_strs parts)
{
    return ce_format(arena, "%s%s", name_start(arena, sha256),
                     parts.len ? short_hash(arena, ce_join(arena, parts, " "), PARTS_DIGITS)
                               : "all");
}

static ce_error *read_list(ce_arena *arena, const char *store_folder, const char *name,
                           ce_entry *out, ce_strs *parts)
{
    const char *path = ce_path(arena, store_folder, name, "list");
    *out = (ce_entry){.name = name, .folder = ce_path(arena, store_folder, name, "files")};
    char *rows = NULL;
    CE_TRY(ce_listing_read(arena, path, "cudaenv-entry", &rows));
    for (ce_listing_row row; ce_listing_next(&rows, &row);) {
        ce_member member;
        if (ce_listing_member(&row, &member))
            CE_PUSH(arena, out->members, member);
        else if (ce_streq(row.cell[0], "sha256"))
            out->sha256 = row.cell[1];
        else if (ce_streq(row.cell[0], "part"))
            CE_PUSH(arena, *parts, row.cell[1]);
        else if (ce_streq(row.cell[0], "top"))
            CE_PUSH(arena, out->top_names, row.cell[1]);
        else
            return ce_fail(CE_BAD_INPUT, "%s is damaged", path);
    }
    return NULL;
}

ce_error *ce_entry_read(ce_arena *arena, const char *store_folder, const char *name, ce_entry *out)
{
    return read_list(arena, store_folder, name, out, &(ce_strs){0});
}

static bool selects_all(ce_strs parts)
{
    for (size_t i = 0; i < parts.len; i++)
        if (!ce_starts_with(parts.at[i], CE_MARK))
            return false;
    return true;
}

static bool covers(ce_strs kept, ce_strs wanted)
{
    bool has_all = selects_all(kept);
    for (size_t i = 0; i < wanted.len; i++)
        if ((!has_all || ce_starts_with(wanted.at[i], CE_MARK)) && !ce_strs_has(kept, wanted.at[i]))
            return false;
    return has_all || !selects_all(wanted);
}

/* Members are not synced, for the sake of speed. What a power cut does to such
 * files is to leave them short or missing, and that is seen here. */
static bool is_intact(const ce_entry *entry)
{
    ce_buf path = {.arena = ce_arena_new()};
    ce_buf_format(&path, "%s/", entry->folder);
    size_t folder_length = path.len;
    bool intact = true;
    for (size_t i = 0; intact && i < entry->members.len; i++) {
        const ce_member *member = &entry->members.at[i];
        if (member->link)
            continue;
        path.len = folder_length;
        ce_buf_add(&path, member->path);
        ce_file_info file = ce_os_lstat(ce_buf_text(&path));
        intact = file.kind == CE_FILE_REGULAR && file.size == member->size;
    }
    ce_arena_free(path.arena);
    return intact;
}

static ce_entry *read_if_it_serves(ce_arena *arena, const char *store_folder, const char *name,
                                   const char *sha256, ce_strs wanted, bool trusting)
{
    ce_entry *entry = CE_NEW(arena, ce_entry);
    ce_strs kept = {0};
    bool serves = ce_ok(read_list(arena, store_folder, name, entry, &kept)) &&
                  ce_streq(entry->sha256, sha256) && covers(kept, wanted) &&
                  (trusting || is_intact(entry));
    return serves ? entry : NULL;
}

static ce_entry *find_in(ce_arena *arena, const char *store_folder, const ce_item *item,
                         bool trusting)
{
    const char *sha256 = item->sha256, *alias = sha256 ? NULL : alias_of(arena, item);
    char *aliased = NULL;
    if (alias && ce_ok(ce_read_file(arena, alias_path(arena, store_folder, alias), CE_SHA256_DIGITS,
                                    &aliased, NULL)))
        sha256 = aliased;
    if (!sha256 || !ce_is_hex(sha256, CE_SHA256_DIGITS))
        return NULL;
    /* The entry with just these parts is found without listing the store. */
    const char *exact = entry_name(arena, sha256, sorted_parts(arena, item));
    if (trusting && ce_is_file(ce_path(arena, store_folder, exact, "list")))
        return CE_NEW(arena, ce_entry);
    ce_entry *entry = read_if_it_serves(arena, store_folder, exact, sha256, item->parts, trusting);
    ce_strs names = {0};
    if (entry || !ce_ok(ce_os_list(arena, store_folder, &names)))
        return entry;
    const char *start = name_start(arena, sha256);
    for (size_t i = 0; i < names.len && !entry; i++)
        if (ce_starts_with(names.at[i], start) && !ce_streq(names.at[i], exact))
            entry =
                read_if_it_serves(arena, store_folder, names.at[i], sha256, item->parts, trusting);
    return entry;
}

const ce_entry *ce_entry_find(ce_arena *arena, const ce_store *store, const ce_item *item)
{
    ce_entry *entry = find_in(arena, store->folder, item, store->trusting);
    if (!entry && store->site_folder &&
        (entry = find_in(arena, store->site_folder, item, store->trusting)))
        entry->site = true;
    return entry;
}

ce_error *ce_entry_remove(ce_arena *arena, const ce_store *store, const char *name)
{
    const char *path = ce_path(arena, store->folder, name);
    const char *gone = ce_format(arena, "%s/.%s.gone", store->folder, name);
    if (!ce_exists(path))
        return NULL;
    CE_TRY(ce_remove_tree(gone));
    CE_TRY(ce_os_rename(path, gone));
    ce_error_free(ce_remove_tree(gone));
    return NULL;
}

static ce_error *write_list(ce_arena *arena, const char *path, const ce_entry *entry, ce_strs parts)
{
    ce_buf listing = ce_listing_start(arena, "cudaenv-entry");
    ce_buf_format(&listing, "sha256\t%s\n", entry->sha256);
    for (size_t i = 0; i < parts.len; i++)
        ce_buf_format(&listing, "part\t%s\n", parts.at[i]);
    for (size_t i = 0; i < entry->top_names.len; i++)
        ce_buf_format(&listing, "top\t%s\n", entry->top_names.at[i]);
    for (size_t i = 0; i < entry->members.len; i++) {
        ce_listing_add_member(&listing, &entry->members.at[i]);
        ce_buf_add_char(&listing, '\n');
    }
    return ce_listing_write(&listing, path);
}

static ce_error *write_alias(ce_arena *arena, const ce_store *store, const ce_item *item,
                             const char *sha256)
{
    const char *alias = item->sha256 && !item->alias ? NULL : alias_of(arena, item);
    if (!alias)
        return NULL;
    const char *path = alias_path(arena, store->folder, alias);
    CE_TRY(ce_make_folders(ce_path_parent(arena, path)));
    return ce_replace_file(path, sha256, strlen(sha256));
}

ce_error *ce_entry_publish(ce_arena *arena, const ce_store *store, const ce_item *item,
                           const char *staged, ce_entry *entry)
{
    ce_strs parts = sorted_parts(arena, item);
    entry->name = entry_name(arena, entry->sha256, parts);
    const char *path = ce_path(arena, store->folder, entry->name);
    entry->folder = ce_path(arena, path, "files");
    CE_TRY(write_alias(arena, store, item, entry->sha256));

    /* An archive with no hash in advance may turn out to be here already. */
    ce_entry present;
    ce_error *err = ce_entry_read(arena, store->folder, entry->name, &present);
    if (err && err->code == CE_NEWER_FORMAT)
        return err;
    if (ce_ok(err) && is_intact(&present)) {
        *entry = present;
        return NULL;
    }
    CE_TRY(ce_make_folders(ce_path(arena, staged, "files")));
    CE_TRY(write_list(arena, ce_path(arena, staged, "list"), entry, parts));
    CE_TRY(ce_entry_remove(arena, store, entry->name));
    /* Another process may know the archive by another key, and have been quicker. */
    err = ce_os_rename(staged, path);
    if (!err || err->code != CE_EXISTS)
        return err;
    ce_error_free(err);
    return NULL;
}
