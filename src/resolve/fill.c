/* Completing a release of a partial source with the same builds from other sources. */
#include "base/version.h"
#include "resolve/resolver.h"

typedef struct {
    const ce_archive *archive;
    const char *component;
    ce_strs parts; /* those that it has whole */
} candidate;

typedef CE_VEC(candidate) candidates;

typedef struct {
    const ce_resolver *r;
    const ce_release *release;
    ce_strs wanted;
    candidates own;
    ce_strs missing; /* wanted, and in no archive so far */
    ce_strs taken;   /* from other sources */
    ce_picks picks;  /* of other sources */
} filling;

static ce_error *load(const ce_resolver *r, const ce_release *release, candidates *out)
{
    const ce_source *source = ce_source_named(release->source);
    ce_index_request request = {.routes = &r->input->routes,
                                .release = release->release,
                                .platform = r->platform,
                                .only_copy = r->only_index_copies};
    ce_archives archives;
    CE_TRY(source->read_index ? source->read_index(r->ctx, &request, &archives)
                              : ce_release_archives(r->ctx, release, r->platform, &archives));
    for (size_t i = 0; i < archives.len; i++) {
        const ce_archive *archive = &archives.at[i];
        const ce_packaging *package = ce_packaging_find(r->inventory, archive);
        if (package)
            CE_PUSH(r->arena, *out,
                    (candidate){.archive = archive,
                                .component = package->component,
                                .parts = ce_parts_expand(r->arena, r->inventory, package->offers)});
    }
    return NULL;
}

static const ce_archive *largest_of(candidates all, const char *component)
{
    const ce_archive *largest = NULL;
    int64_t size = -1;
    for (size_t i = 0; i < all.len; i++) {
        if (ce_streq(all.at[i].component, component) && all.at[i].archive->size > size) {
            largest = all.at[i].archive;
            size = largest->size;
        }
    }
    return largest;
}

/* A component's version tells its build. One that the partial source lacks altogether may also come
 * from another patch release with the same compiler, since such a patch replaces only libraries. */
static bool has_same_build(const filling *f, candidates others, const char *component)
{
    if (!largest_of(f->own, component)) {
        if (ce_streq(others.at[0].archive->release, f->release->release))
            return true;
        component = "nvcc";
    }
    const ce_archive *own = largest_of(f->own, component);
    for (size_t i = 0; own && i < others.len; i++)
        if (ce_streq(others.at[i].component, component) &&
            ce_version_compare(others.at[i].archive->version, own->version) == 0)
            return true;
    return false;
}

/* An archive that is fetched for one part supplies all its wanted parts. That can bring in further
 * archives, which hold the rest of those parts. */
static void take_from(filling *f, candidates others)
{
    ce_arena *arena = f->r->arena;
    ce_strs needed = f->missing, taken = {0};
    bool *is_picked = ce_alloc(arena, others.len * sizeof *is_picked);
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < others.len; i++) {
            const candidate *other = &others.at[i];
            if (is_picked[i] || !ce_parts_common(arena, other->parts, needed).len ||
                !has_same_build(f, others, other->component))
                continue;
            ce_strs parts = ce_parts_common(arena, other->parts, f->wanted);
            parts = ce_parts_without(arena, parts, f->taken);
            CE_PUSH(arena, f->picks, (ce_pick){.archive = other->archive, .parts = parts});
            for (size_t p = 0; p < parts.len; p++) {
                ce_strs_add(arena, &needed, parts.at[p]);
                CE_PUSH(arena, taken, parts.at[p]);
            }
            grew = is_picked[i] = true;
        }
    }
    f->missing = ce_parts_without(arena, f->missing, taken);
    for (size_t i = 0; i < taken.len; i++)
        ce_strs_add(arena, &f->taken, taken.at[i]);
}

/* The source's releases of the same toolkit that come in components: the same release first. */
static ce_releases releases_near(const filling *f, const ce_source *source)
{
    const ce_resolver *r = f->r;
    const char *series = ce_version_head(r->arena, f->release->release, 2);
    ce_releases near = {0};
    for (int same = 1; same >= 0; same--)
        for (size_t i = 0; i < r->releases.len; i++) {
            const ce_release *other = &r->releases.at[i];
            if (ce_streq(other->source, source->name) && !other->whole &&
                ce_version_in(other->release, series) &&
                ce_streq(other->release, f->release->release) == same)
                CE_PUSH(r->arena, near, *other);
        }
    return near;
}

static ce_error *fill(filling *f)
{
    const ce_resolver *r = f->r;
    f->missing = f->wanted;
    for (size_t i = 0; i < f->own.len; i++)
        f->missing = ce_parts_without(r->arena, f->missing, f->own.at[i].parts);
    for (size_t s = 0; s < r->fillers.len; s++) {
        if (r->fillers.at[s]->partial)
            continue;
        ce_releases near = releases_near(f, r->fillers.at[s]);
        for (size_t i = 0; i < near.len && f->missing.len; i++) {
            candidates others = {0};
            CE_TRY(load(r, &near.at[i], &others));
            take_from(f, others);
        }
    }
    return NULL;
}

ce_error *ce_pick_archives(const ce_resolver *r, const ce_release *release, ce_strs wanted,
                           ce_picks *out)
{
    *out = (ce_picks){0};
    filling f = {.r = r, .release = release, .wanted = wanted};
    CE_TRY(load(r, release, &f.own));
    if (ce_source_named(release->source)->partial)
        CE_TRY(fill(&f));
    ce_strs rest = ce_parts_without(r->arena, wanted, f.taken);
    for (size_t i = 0; i < f.own.len; i++)
        CE_PUSH(r->arena, *out, (ce_pick){.archive = f.own.at[i].archive, .parts = rest});
    for (size_t i = 0; i < f.picks.len; i++)
        CE_PUSH(r->arena, *out, f.picks.at[i]);
    return NULL;
}
