/* Where else a part can be had, for the hint of a release that lacks it. */
#include "base/version.h"
#include "resolve/resolver.h"

typedef struct {
    const ce_resolver *r;
    const ce_component *component;
    const char *part;
    CE_VEC(const ce_packaging *) packages; /* those that offer it */
} search;

static bool offers(const search *s, const ce_archive *archive)
{
    for (size_t i = 0; i < s->packages.len; i++)
        if (ce_glob(s->packages.at[i]->pattern, archive->name) &&
            ce_packaging_find(s->r->inventory, archive) == s->packages.at[i])
            return true;
    return false;
}

static bool release_has(const search *s, const ce_release *release)
{
    ce_archives archives = {0};
    if (!ce_version_between(release->release, s->component->first, s->component->last) ||
        !ce_ok(ce_release_archives(s->r->ctx, release, s->r->platform, &archives)))
        return false;
    for (size_t i = 0; i < archives.len; i++)
        if (offers(s, &archives.at[i]))
            return true;
    return false;
}

/* The source's best release of a series that has it, or NULL. */
static const char *release_in(const search *s, const ce_source *source, const char *series)
{
    for (size_t i = 0; i < s->r->releases.len; i++) {
        const ce_release *release = &s->r->releases.at[i];
        if (ce_streq(release->source, source->name) && ce_version_in(release->release, series) &&
            release_has(s, release))
            return release->release;
    }
    return NULL;
}

/* The nearest few are enough to choose from. */
static const char *other_toolkits(const search *s, const ce_source *source, const char *cuda)
{
    enum { MOST = 4 };
    const ce_toolkits *all = &s->r->toolkits;
    size_t origin = (size_t)(ce_toolkit_find(*all, cuda) - all->at);
    ce_strs found = {0};
    for (size_t step = 1; step < all->len && found.len <= MOST; step++) {
        if (step <= origin && release_in(s, source, all->at[origin - step].cuda))
            CE_PUSH(s->r->arena, found, all->at[origin - step].cuda);
        if (origin + step < all->len && release_in(s, source, all->at[origin + step].cuda))
            CE_PUSH(s->r->arena, found, all->at[origin + step].cuda);
    }
    ce_strs ordered = {0}, nearest = {.at = found.at, .len = CE_MIN(found.len, MOST)};
    for (size_t i = all->len; i-- > 0;)
        if (ce_strs_has(nearest, all->at[i].cuda))
            CE_PUSH(s->r->arena, ordered, all->at[i].cuda);
    if (found.len > MOST)
        CE_PUSH(s->r->arena, ordered, "others");
    return ordered.len ? ce_format(s->r->arena, "%s has it for CUDA %s", source->title,
                                   ce_join_prose(s->r->arena, ordered, "and"))
                       : NULL;
}

const char *ce_where_else(const ce_resolver *r, const ce_plan *plan, const char *part)
{
    ce_arena *arena = r->arena;
    search s = {.r = r,
                .component = ce_component_find(r->inventory, ce_part_component(arena, part)),
                .part = part};
    for (size_t i = 0; i < r->inventory->packages.len; i++)
        if (ce_strs_has(ce_parts_expand(arena, r->inventory, r->inventory->packages.at[i].offers),
                        part))
            CE_PUSH(arena, s.packages, &r->inventory->packages.at[i]);
    const char *cuda = ce_version_head(arena, plan->toolkit, 2);
    const char *name = r->request->name;
    const ce_source *own = ce_source_named(plan->source);
    ce_sources sources = ce_all_sources(arena);
    ce_strs places = {0};
    for (size_t i = 0; i < sources.len; i++) {
        const char *release = release_in(&s, sources.at[i], cuda);
        if (!release)
            continue;
        const char *place = ce_format(arena, "%s has it in CUDA %s", sources.at[i]->title, release);
        if (!places.len)
            place = ce_format(arena, "%s: `cudaenv install %s%s%s --source %s --with %s`", place,
                              release, name ? " --name " : "", name ? name : "",
                              sources.at[i]->name, ce_part_thing(arena, part));
        CE_PUSH(arena, places, place);
    }
    const char *others = other_toolkits(&s, own, cuda);
    for (size_t i = 0; !others && !places.len && i < sources.len; i++)
        others = other_toolkits(&s, sources.at[i], cuda);
    if (others)
        CE_PUSH(arena, places, others);
    return places.len ? ce_join(arena, places, "; ")
                      : ce_format(arena, "no source has it for %s", plan->platform);
}
