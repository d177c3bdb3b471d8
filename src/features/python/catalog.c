#include "features/python/catalog.h"

#include "base/version.h"
#include "features/python/interpreter.h"
#include "requirement/specifier.h"

bool ce_is_arm_linux(const char *platform)
{
    return ce_streq(platform, "linux-sbsa") || ce_streq(platform, "linux-aarch64");
}

void ce_catalog_select_for(ce_catalog *catalog, const char *platform)
{
    for (size_t i = 0; ce_is_arm_linux(platform) && i < catalog->frameworks.len; i++) {
        ce_builds builds = catalog->frameworks.at[i].builds;
        for (size_t j = 0; j < builds.len; j++)
            if (builds.at[j].arm.selector)
                builds.at[j].selector = builds.at[j].arm.selector;
    }
}

const ce_framework *ce_framework_of(const ce_catalog *catalog, const char *package)
{
    for (size_t i = 0; i < catalog->frameworks.len; i++) {
        const ce_framework *framework = &catalog->frameworks.at[i];
        if (ce_streq(framework->name, package) || ce_matches_any(framework->packages, package))
            return framework;
    }
    return NULL;
}

const char *ce_cuda_in_name(ce_arena *arena, const char *name)
{
    for (const char *at = name; at && (at = strstr(at, "cu")) != NULL; at++) {
        const char *digits = at + (ce_starts_with(at, "cuda") ? 4 : 2);
        size_t count = strspn(digits, "0123456789");
        if (count == 2 || count == 3)
            return ce_version_typed(arena, ce_format(arena, "cu%.*s", (int)count, digits));
    }
    return NULL;
}

bool ce_build_is_for(const ce_build *build, const char *cuda)
{
    if (build->built && ce_streq(build->runtime, "own"))
        return ce_version_in(build->built, cuda);
    for (size_t i = 0; i < build->toolkits.len; i++)
        if (ce_version_in(build->toolkits.at[i], cuda))
            return true;
    return false;
}

bool ce_build_has_python(const ce_build *build, const char *python)
{
    return !python || ce_version_between(python, build->python_first, build->python_last);
}

const char *ce_range_prose(ce_arena *arena, const char *first, const char *last)
{
    if (!first && !last)
        return "of any version";
    if (!last)
        return ce_format(arena, "%s or later", first);
    if (!first)
        return ce_format(arena, "%s or earlier", last);
    return ce_streq(first, last) ? first : ce_format(arena, "%s to %s", first, last);
}

ce_need ce_build_need(ce_arena *arena, const ce_build *build, const char *version, bool own)
{
    const ce_framework *framework = build->framework;
    ce_need need = {
        .who = ce_format(arena, "%s %s", framework->name,
                         version ? version : ce_range_prose(arena, build->first, build->last)),
        .toolkits = build->toolkits,
        .preferred = ce_strs_has(build->toolkits, build->built) ? build->built : NULL,
        .needs_ptx = framework->jit,
        .own_libraries = own,
        /* With libraries of its own, all it lacks is what builds its extensions. */
        .parts = own ? CE_STRS(arena, "minimal", "libraries:dev") : framework->parts,
    };
    if (own)
        return need;
    if (build->cudnn) {
        /* A build that is tied to one toolkit is safest with the very cuDNN that it knows. */
        const char *tested = build->toolkits.len == 1 ? build->cudnn_first : NULL;
        CE_PUSH(arena, need.libraries,
                (ce_library_need){.name = "cudnn",
                                  .series = build->cudnn,
                                  .at_least = build->cudnn_first,
                                  .preferred = tested});
    }
    if (build->library)
        CE_PUSH(arena, need.libraries,
                (ce_library_need){.name = build->library, .series = build->first});
    return need;
}

ce_library_needs ce_build_recommended(ce_arena *arena, const ce_build *build, const char *version)
{
    const char *release = version ? ce_py_release(arena, version) : build->last;
    ce_library_needs libraries = {0};
    for (size_t i = 0; i < build->framework->recommended.len; i++) {
        const ce_recommendation *row = &build->framework->recommended.at[i];
        if (ce_version_between(release, row->first, row->last) && ce_build_is_for(build, row->cuda))
            CE_PUSH(arena, libraries,
                    (ce_library_need){.name = row->library, .at_least = row->at_least});
    }
    return libraries;
}
