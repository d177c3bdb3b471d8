/* Unpacks zip archives, whose members the pool inflates side by side, and the .conda packages that
 * are zips around a tar. */
#include "archive/zip.h"

#include "archive/unpack/unpack.h"
#include "archive/unpack/zip_early.h"
#include "base/map.h"

#include <stdlib.h>

typedef struct {
    ce_zip_entry entry;
    ce_incoming in;
} member;

typedef struct {
    ce_unpacker u;
    ce_arena *arena;
    ce_zip_early *early;
    CE_VEC(member) wanted;
} zip;

static ce_error *open_entry(const zip *z, const ce_zip_entry *entry, ce_reader **out)
{
    ce_thread_pool *pool = entry->size > CE_ZIP_LARGE_MEMBER ? z->u.pool : NULL;
    return ce_zip_open_entry(z->u.spool, entry, pool, out);
}

static ce_error *put_member(void *state, size_t index)
{
    const zip *z = state;
    const member *m = &z->wanted.at[index];
    ce_reader *reader = NULL;
    ce_arena *scratch = ce_arena_new();
    const char *file = NULL, *checksum = NULL;
    if (m->in.kind == CE_INCOMING_FILE)
        file = ce_zip_early_claim(z->early, &m->entry, &checksum);
    ce_error *err = file ? ce_sink_adopt(z->u.sink, scratch, &m->in, file, checksum)
                         : open_entry(z, &m->entry, &reader);
    if (!err && !file)
        err = ce_sink_put(z->u.sink, scratch, &m->in, reader);
    ce_reader_close(reader);
    ce_arena_free(scratch);
    return err;
}

static ce_error *describe(const zip *z, const ce_zip_entry *entry, ce_incoming *out)
{
    *out = (ce_incoming){.within = z->u.within,
                         .path = entry->path,
                         .kind = entry->kind,
                         .rules = CE_RULES_WINDOWS,
                         .size = entry->size,
                         .executable = entry->executable};
    if (entry->kind != CE_INCOMING_LINK)
        return NULL;
    ce_reader *target = NULL;
    ce_error *err = open_entry(z, entry, &target);
    if (!err)
        err = ce_reader_peek(target, CE_PATH_LIMIT + 1);
    if (!err)
        out->link = ce_strndup(z->arena, (const char *)target->at, target->left);
    ce_reader_close(target);
    return err;
}

static int largest_first(const void *a, const void *b)
{
    int64_t first = ((const member *)a)->in.size, second = ((const member *)b)->in.size;
    return (first < second) - (first > second);
}

static ce_error *unpack_members(zip *z, ce_zip_entries entries)
{
    ce_map places = {.arena = z->arena};
    for (size_t i = 0; i < entries.len; i++) {
        member m = {.entry = entries.at[i]};
        bool wanted = false;
        CE_TRY(describe(z, &m.entry, &m.in));
        CE_TRY(ce_sink_admit(z->u.sink, z->arena, &m.in, &wanted));
        if (!wanted)
            continue;
        /* Of two members with one name the later counts, whichever thread is quicker. */
        size_t place = 0;
        if (z->wanted.at && ce_map_get(&places, m.in.path, &place)) {
            z->wanted.at[place] = m;
        } else {
            ce_map_put(&places, m.in.path, z->wanted.len);
            CE_PUSH(z->arena, z->wanted, m);
        }
    }
    if (z->wanted.len)
        qsort(z->wanted.at, z->wanted.len, sizeof(member), largest_first);
    return ce_thread_pool_each(z->u.pool, z->wanted.len, put_member, z);
}

static bool is_conda_payload(const char *name)
{
    return ce_glob("pkg-*.tar.zst", name) && !strchr(name, '/');
}

static ce_error *unpack_conda(const zip *z, ce_reader *payload)
{
    ce_unpacker u = z->u;
    u.rules = CE_RULES_CONDA;
    return ce_unpack_tar(u, payload);
}

/* Finds a .conda package's payload while it downloads, when the local headers allow that. */
static ce_error *find_conda_payload(const zip *z, ce_reader *input, ce_reader **payload)
{
    for (;;) {
        ce_zip_entry entry;
        CE_TRY(ce_zip_read_local_header(z->arena, input, &entry));
        if (!entry.path || entry.encrypted || entry.sizes_follow || entry.method != CE_ZIP_STORED)
            return NULL;
        if (is_conda_payload(entry.path))
            *payload = ce_reader_slice(input, entry.stored_size);
        if (!ce_streq(entry.path, "metadata.json") && !ce_glob("info-*.tar.zst", entry.path))
            return NULL;
        CE_TRY(ce_reader_take(input, NULL, entry.stored_size));
    }
}

ce_error *ce_unpack_zip(ce_unpacker u, ce_reader *input)
{
    zip z = {.u = u, .arena = ce_arena_new()};
    ce_zip_entries entries = {0};
    ce_reader *payload = NULL;
    ce_error *err = find_conda_payload(&z, input, &payload);
    if (!err && !payload) {
        z.early = ce_zip_early_start(u);
        err = ce_zip_list(z.arena, u.spool, &entries);
    }
    for (size_t i = 0; !err && !payload && i < entries.len; i++)
        if (is_conda_payload(entries.at[i].path))
            err = open_entry(&z, &entries.at[i], &payload);
    if (!err)
        err = payload ? unpack_conda(&z, payload) : unpack_members(&z, entries);
    ce_reader_close(payload);
    ce_zip_early_free(z.early);
    ce_arena_free(z.arena);
    return err;
}
