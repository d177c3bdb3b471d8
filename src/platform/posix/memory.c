/* How much memory is free, on the machine and in this process's control groups. */
#include "base/path.h"
#include "platform/os.h"

enum { LARGEST_FILE = 64 * 1024 };

static const char *text_of(ce_arena *arena, const char *path)
{
    char *text = NULL;
    return ce_ok(ce_read_file(arena, path, LARGEST_FILE, &text, NULL)) ? text : NULL;
}

/* The number after a word of the file, or with NULL its first word; -1 when that is no number. */
static int64_t number_in(ce_arena *arena, const char *path, const char *word)
{
    ce_strs words = ce_split(arena, text_of(arena, path), " \n");
    int64_t number = 0;
    for (size_t i = 0; i < words.len; i++)
        if (!word || (i && ce_streq(words.at[i - 1], word)))
            return ce_parse_count(words.at[i], &number) ? number : -1;
    return -1;
}

static const struct {
    const char *controller, *root, *limit, *usage, *reclaimable;
} layouts[] = {
    {"", "/sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"},
    {"memory", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
     "total_inactive_file"},
};

/* A batch system puts the limit on a group above the process's own. */
static int64_t room_in_groups(ce_arena *arena, size_t layout, const char *group)
{
    const char *folder = ce_path(arena, layouts[layout].root, group);
    int64_t limit = number_in(arena, ce_path(arena, folder, layouts[layout].limit), NULL);
    int64_t used = number_in(arena, ce_path(arena, folder, layouts[layout].usage), NULL);
    int64_t cached =
        number_in(arena, ce_path(arena, folder, "memory.stat"), layouts[layout].reclaimable);
    int64_t room = limit < 0 ? INT64_MAX : CE_MAX(limit - CE_MAX(used - CE_MAX(cached, 0), 0), 0);
    if (strlen(group) <= 1)
        return room;
    int64_t above = room_in_groups(arena, layout, ce_path_parent(arena, group));
    return CE_MIN(room, above);
}

int64_t ce_os_available_memory(void)
{
    ce_arena *arena = ce_arena_new();
    int64_t kilobytes = number_in(arena, "/proc/meminfo", "MemAvailable:");
    int64_t least = kilobytes < 0 ? INT64_MAX : kilobytes * 1024;
    ce_strs lines = ce_split(arena, text_of(arena, "/proc/self/cgroup"), "\n");
    for (size_t i = 0; i < lines.len; i++) {
        ce_strs fields = ce_split_all(arena, lines.at[i], ':');
        for (size_t k = 0; k < CE_COUNT(layouts) && fields.len == 3; k++) {
            if (!ce_streq(fields.at[1], layouts[k].controller))
                continue;
            int64_t room = room_in_groups(arena, k, fields.at[2]);
            least = CE_MIN(least, room);
        }
    }
    ce_arena_free(arena);
    return least == INT64_MAX ? -1 : least;
}
