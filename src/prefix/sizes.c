#include "prefix/sizes.h"

#include "base/path.h"
#include "prefix/tree.h"

static ce_entry_use *use_of(ce_arena *arena, ce_env_size *size, const char *entry)
{
    /* An entry's files are listed together, so the search starts at the end. */
    for (size_t i = size->entries.len; i-- > 0;)
        if (ce_streq(size->entries.at[i].entry, entry))
            return &size->entries.at[i];
    CE_PUSH(arena, size->entries, (ce_entry_use){.entry = ce_strdup(arena, entry)});
    return &size->entries.at[size->entries.len - 1];
}

/* Leaves in `unshared` only the files that were written for this environment. */
static ce_env_size measure(ce_arena *arena, const ce_env *env)
{
    ce_arena *scratch = ce_arena_new();
    ce_made_files files = {0};
    ce_map seen = {.arena = scratch};
    ce_env_size size = {.known = !env->adopted &&
                                 ce_ok(ce_made_files_read(scratch, env->folder, &files))};
    for (size_t i = 0; size.known && i < files.len; i++) {
        const ce_made_file *file = &files.at[i];
        if (file->link)
            continue;
        const char *origin = file->entry ? ce_path(scratch, file->entry, file->member) : file->path;
        if (ce_map_get(&seen, origin, NULL))
            continue;
        ce_map_put(&seen, origin, i);
        size.bytes += file->size;
        if (file->entry)
            use_of(arena, &size, file->entry)->bytes += file->size;
        else
            size.unshared += file->size;
    }
    ce_arena_free(scratch);
    return size;
}

typedef struct {
    size_t users; /* among the user's own environments */
    int64_t most_bytes;
} entry_tally;

ce_env_size *ce_env_sizes(ce_ctx *ctx, ce_envs envs, int64_t *together)
{
    ce_arena *arena = ctx->arena;
    ce_env_size *sizes = ce_alloc(arena, envs.len * sizeof *sizes);
    ce_map index = {.arena = arena};
    CE_VEC(entry_tally) tallies = {0};
    int64_t total = 0;
    for (size_t i = 0; i < envs.len; i++) {
        sizes[i] = measure(arena, &envs.at[i]);
        total += sizes[i].unshared;
        for (size_t j = 0; j < sizes[i].entries.len; j++) {
            const ce_entry_use *use = &sizes[i].entries.at[j];
            size_t at = tallies.len;
            if (!ce_map_get(&index, use->entry, &at) || at >= tallies.len) {
                ce_map_put(&index, use->entry, at);
                CE_PUSH(arena, tallies, (entry_tally){0});
            }
            tallies.at[at].users += !envs.at[i].site;
            tallies.at[at].most_bytes = CE_MAX(tallies.at[at].most_bytes, use->bytes);
        }
    }
    const char *store = ce_home_path(ctx, "store");
    for (size_t i = 0; i < envs.len; i++) {
        for (size_t j = 0; j < sizes[i].entries.len; j++) {
            const ce_entry_use *use = &sizes[i].entries.at[j];
            size_t at = 0;
            if (ce_map_get(&index, use->entry, &at) && at < tallies.len &&
                tallies.at[at].users == 1 && ce_exists(ce_path(arena, store, use->entry)))
                sizes[i].unshared += use->bytes;
        }
        if (envs.at[i].site)
            sizes[i].unshared = 0;
    }
    for (size_t i = 0; i < tallies.len; i++)
        total += tallies.at[i].most_bytes;
    if (together)
        *together = total;
    return sizes;
}
