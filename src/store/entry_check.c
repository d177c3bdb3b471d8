#include "store/entry_check.h"

#include "base/path.h"
#include "platform/digest.h"
#include "platform/os.h"

typedef struct {
    const ce_entry *entry;
    ce_entry_scrutiny how;
    int64_t known_good_ns; /* a member that was written later has to be read */
} checker;

/* Members are not synced, for the sake of speed. A power cut can leave one with its size and its
 * time, and with zeros for content. So an entry from before the machine started is read once. */
static bool awaits_first_check(ce_arena *arena, const char *folder)
{
    ce_file_info list = ce_os_lstat(ce_path(arena, folder, "list"));
    return list.kind != CE_FILE_NONE && list.modified_ns < ce_os_boot_time_ns() &&
           !ce_exists(ce_path(arena, folder, "checked"));
}

bool ce_entry_is_in_doubt(const char *folder)
{
    ce_arena *scratch = ce_arena_new();
    bool doubt =
        ce_exists(ce_path(scratch, folder, "suspect")) || awaits_first_check(scratch, folder);
    ce_arena_free(scratch);
    return doubt;
}

/* On a share the bits may say less than the server allows, so this asks. */
static bool is_usable(const char *path, bool executable)
{
    ce_file *file = NULL;
    bool opened = ce_ok(ce_os_open(&file, path, CE_OPEN_READ));
    return ce_ok(ce_os_close(file)) && opened && (!executable || ce_os_can_run(path));
}

static ce_error *check_member(const checker *c, const char *path, const ce_member *member,
                              bool *sound)
{
    ce_file_info file;
    CE_TRY(ce_os_examine(path, false, &file));
    *sound = file.kind == CE_FILE_REGULAR && file.size == member->size;
    if (!*sound)
        return NULL;
    unsigned wanted = ce_os_mode_for(false, member->executable);
    if (c->entry->site)
        *sound = !((wanted | 0444U) & ~file.mode) || is_usable(path, member->executable);
    else if (c->how.restore_modes && wanted & ~file.mode)
        CE_TRY(ce_os_chmod(path, file.mode | wanted));
    if (!*sound || (!c->how.distrust && file.modified_ns <= c->known_good_ns))
        return NULL;
    ce_arena *scratch = ce_arena_new();
    const char *checksum = NULL;
    ce_error *err = ce_file_digest(scratch, path, CE_XXH3, -1, &checksum);
    *sound = ce_streq(checksum, member->checksum);
    ce_arena_free(scratch);
    return err;
}

static ce_error *check_members(ce_arena *scratch, const checker *c, const char **damaged)
{
    ce_buf path = {.arena = scratch};
    ce_buf_format(&path, "%s/", c->entry->folder);
    size_t folder_length = path.len;
    for (size_t i = 0; !*damaged && i < c->entry->members.len; i++) {
        const ce_member *member = &c->entry->members.at[i];
        bool sound = true;
        path.len = folder_length;
        ce_buf_add(&path, member->path);
        CE_TRY(member->link ? NULL : check_member(c, ce_buf_text(&path), member, &sound));
        *damaged = sound ? NULL : member->path;
    }
    return NULL;
}

/* A note that cannot be written only costs the next command another reading. */
static void take_note(ce_arena *scratch, const char *folder, bool damaged)
{
    const char *suspect = ce_path(scratch, folder, "suspect");
    ce_error_free(damaged ? ce_write_file(suspect, "", 0) : ce_os_remove(suspect));
    if (!damaged && awaits_first_check(scratch, folder))
        ce_error_free(ce_write_file(ce_path(scratch, folder, "checked"), "", 0));
}

ce_error *ce_entry_check(const ce_entry *entry, ce_entry_scrutiny how, const char **damaged)
{
    ce_arena *scratch = ce_arena_new();
    const char *folder = ce_path_parent(scratch, entry->folder);
    checker c = {.entry = entry,
                 .how = how,
                 .known_good_ns =
                     CE_MAX(ce_os_lstat(ce_path(scratch, folder, "list")).modified_ns,
                            ce_os_lstat(ce_path(scratch, folder, "checked")).modified_ns)};
    /* Users cannot note a first check in a site's store, and would repeat it at every install. */
    c.how.distrust |=
        entry->site ? ce_exists(ce_path(scratch, folder, "suspect")) : ce_entry_is_in_doubt(folder);
    *damaged = NULL;
    ce_error *err = check_members(scratch, &c, damaged);
    if (!err && c.how.distrust && how.take_notes && !entry->site)
        take_note(scratch, folder, *damaged != NULL);
    ce_arena_free(scratch);
    return err;
}
