/* Why no build of an add-on library serves. */
#include "base/version.h"
#include "resolve/library_search.h"

static const char *versions_of(ce_arena *arena, const ce_library_need *need)
{
    if (!need->at_least)
        return need->series;
    if (!need->series)
        return ce_format(arena, "%s or later", need->at_least);
    return ce_format(arena, "%s or a later %s.x", need->at_least, need->series);
}

static ce_error *unmet_demands(const ce_library_search *s)
{
    ce_arena *arena = s->r->arena;
    ce_strs asks = {0}, lines = {0};
    for (size_t i = 0; i < s->demands.len; i++) {
        const ce_library_need *need = &s->demands.at[i].need;
        if (need->at_least || need->series)
            CE_PUSH(
                arena, asks,
                ce_format(arena, "%s asks for %s", s->demands.at[i].who, versions_of(arena, need)));
    }
    for (size_t i = 0; i < s->builds.len; i++)
        if (ce_search_test(s, &s->builds.at[i]) >= CE_BUILD_IN_SOURCES)
            ce_strs_add(arena, &lines, ce_version_head(arena, s->builds.at[i].archive.version, 2));
    return ce_hint(ce_fail(asks.len > 1 ? CE_CONFLICT : CE_UNAVAILABLE,
                           "no %s for CUDA %s serves: %s", s->component->title, s->toolkit->cuda,
                           ce_join_prose(arena, asks, "and")),
                   "for this toolkit there is %s", ce_join_prose(arena, lines, "and"));
}

/* The sources that are not in use and have a build for the toolkit. */
static const char *other_sources(const ce_library_search *s, bool is_static)
{
    ce_arena *arena = s->r->arena;
    ce_sources with_static = ce_search_static_sources(s);
    ce_strs names = {0};
    for (size_t i = 0; i < s->builds.len; i++) {
        const ce_source *source = ce_source_named(s->builds.at[i].archive.source);
        if (ce_search_test(s, &s->builds.at[i]) == CE_BUILD_FOR_TOOLKIT &&
            (!is_static || ce_sources_have(with_static, source)))
            ce_strs_add(arena, &names, ce_format(arena, "--source %s", source->name));
    }
    return names.len ? ce_format(arena, "`cudaenv install` gets it with %s; ",
                                 ce_join_prose(arena, names, "or"))
                     : "";
}

ce_error *ce_search_refusal(const ce_library_search *s, ce_build_progress furthest)
{
    const char *title = s->component->title, *cuda = s->toolkit->cuda;
    if (furthest == CE_BUILD_IN_SOURCES)
        return unmet_demands(s);
    if (furthest == CE_BUILD_RUNS_ON_SYSTEM && s->oldest_gpu)
        return ce_hint(ce_fail(CE_GPU_OLD,
                               "no fitting %s for CUDA %s supports compute capability %s", title,
                               cuda, s->oldest_gpu->cc),
                       "choose an older toolkit or an older %s", title);
    const char *where = furthest == CE_BUILD_FOR_TOOLKIT ? " in the usable sources" : "";
    bool is_static = ce_strs_has(s->r->wanted.named_static, s->component->name);
    return ce_hint(ce_fail(CE_UNAVAILABLE, "there is no %s%s for CUDA %s on %s%s",
                           is_static ? "static " : "", title, cuda, s->r->platform,
                           furthest == CE_BUILD_MEETS_DEMANDS ? " that runs on its glibc" : where),
                   "%sif you have its archive, give it with --from FILE",
                   other_sources(s, is_static));
}
