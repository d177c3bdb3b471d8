/* The driver, the GPUs and the system that a shipment needs. */
#include "ship/steps.h"

#include "base/version.h"
#include "features/program/builder.h"

#include <stdlib.h>

typedef struct {
    const ce_toolkit *toolkit;
    CE_VEC(ce_device_targets) files; /* the code of those that the programs cannot do without */
    const char *oldest_gpu;          /* by the manifest's rules for the add-on libraries */
} limits;

static const char *newer(const char *a, const char *b)
{
    return !a || (b && ce_version_compare(b, a) > 0) ? b : a;
}

static int ascending(const void *a, const void *b)
{
    return ce_version_compare(*(const char *const *)a, *(const char *const *)b);
}

static ce_strs known_gpus(ce_shipping *s)
{
    ce_toolkits toolkits = s->diagnosis.names.toolkits;
    ce_strs all = {0};
    for (size_t t = 0; t < toolkits.len; t++)
        for (size_t i = 0; i < toolkits.at[t].targets.len; i++)
            ce_strs_add(s->arena, &all, toolkits.at[t].targets.at[i]);
    if (all.at)
        qsort((void *)all.at, all.len, sizeof *all.at, ascending);
    return all;
}

static const char *ranges_text(ce_arena *arena, ce_strs all, ce_strs some)
{
    ce_strs ranges = {0};
    for (size_t i = 0; i < all.len; i++) {
        if (!ce_strs_has(some, all.at[i]))
            continue;
        const char *first = all.at[i];
        while (i + 1 < all.len && ce_strs_has(some, all.at[i + 1]))
            i++;
        if (i + 1 == all.len)
            CE_PUSH(arena, ranges, ce_format(arena, "%s or newer", first));
        else
            CE_PUSH(arena, ranges,
                    first == all.at[i] ? first : ce_format(arena, "%s to %s", first, all.at[i]));
    }
    return ranges.len ? ce_join_prose(arena, ranges, "and") : NULL;
}

static ce_error *check_builder(ce_shipping *s, const ce_module *m, bool has_libraries, limits *l)
{
    const ce_toolkit *builder = ce_builder_of(s->arena, s->diagnosis.names.toolkits, m->binary);
    if (!builder || (l->toolkit && ce_version_compare(builder->cuda, l->toolkit->cuda) <= 0))
        return NULL;
    l->toolkit = builder;
    if (!has_libraries ||
        ce_version_part(builder->cuda, 0) == ce_version_part(s->env->plan.toolkit, 0))
        return NULL;
    return ce_hint(
        ce_fail(CE_CONFLICT, "%s was built with CUDA %s, and the environment %s has %s", m->name,
                builder->cuda, s->env->name, s->env->plan.toolkit),
        "build it again inside `cudaenv run %s`, or name another environment with --name",
        s->env->name);
}

static bool makes_ptx(const ce_module *m)
{
    return m->nvidia && (ce_streq(m->library.stem, "nvrtc") || ce_streq(m->library.stem, "nvvm"));
}

static ce_error *read_limits(ce_shipping *s, const ce_toolkit *environments, limits *l)
{
    bool has_libraries = false;
    for (size_t i = 0; i < s->taken.len; i++)
        has_libraries |= s->taken.at[i].module->nvidia;
    /* Without its libraries, the environment counts only if the files name no toolkit. */
    l->toolkit = has_libraries ? environments : NULL;
    for (size_t i = 0; i < s->taken.len; i++) {
        const ce_taken *taken = &s->taken.at[i];
        const ce_shipped_file *file = &s->out->files.at[taken->file];
        bool own = file->kind != CE_SHIPPED_ENV_LIBRARY;
        s->out->needs.compiles |= makes_ptx(taken->module);
        ce_archive_limits archive = {0};
        if (file->artifact)
            CE_TRY(ce_archive_limits_load(s->ctx, file->artifact->source, file->artifact->path,
                                          &archive));
        l->oldest_gpu = newer(l->oldest_gpu, archive.cc_min);
        /* What NVIDIA's libraries open by name may be for a few GPUs, and they choose among it. */
        if (!own && file->optional)
            continue;
        ce_device_targets targets = ce_device_code_read(s->arena, file->binary).targets;
        if (targets.len)
            CE_PUSH(s->arena, l->files, targets);
        if (own)
            CE_TRY(check_builder(s, taken->module, has_libraries, l));
    }
    if (!l->toolkit)
        l->toolkit = environments;
    s->uses_driver |= has_libraries || l->files.len > 0;
    return NULL;
}

/* The worst outcome among the files. */
static ce_gpu_outcome judge(const limits *l, const char *cc)
{
    if (ce_gpu_judge_toolkit(l->toolkit, cc).outcome == CE_GPU_TOO_OLD ||
        !ce_version_between(cc, l->oldest_gpu, NULL))
        return CE_GPU_TOO_OLD;
    ce_gpu_outcome worst = CE_GPU_RUNS_SASS;
    for (size_t i = 0; i < l->files.len; i++)
        worst = CE_MAX(worst, ce_gpu_judge_code(l->files.at[i], cc, NULL).outcome);
    return worst;
}

static void find_driver_and_gpus(ce_shipping *s, const limits *l)
{
    ce_ship_needs *needs = &s->out->needs;
    ce_strs all = known_gpus(s);
    for (size_t i = 0; i < all.len; i++) {
        ce_gpu_outcome outcome = judge(l, all.at[i]);
        if (ce_gpu_runs(outcome))
            CE_PUSH(s->arena, needs->gpus, all.at[i]);
        if (outcome == CE_GPU_RUNS_PTX)
            CE_PUSH(s->arena, needs->ptx_gpus, all.at[i]);
    }
    needs->gpus_text = ranges_text(s->arena, all, needs->gpus);
    needs->ptx_gpus_text = ranges_text(s->arena, all, needs->ptx_gpus);
    if (!needs->gpus.len)
        ce_ship_warn(s, "no GPU runs the code of all these files; `cudaenv why` lists the targets "
                        "of each");
    const char *full = s->out->windows ? l->toolkit->windows_driver : l->toolkit->linux_driver;
    const char *floor = s->out->windows ? l->toolkit->windows_floor : l->toolkit->linux_floor;
    needs->ptx_driver = full;
    needs->driver = floor && needs->ptx_gpus.len < needs->gpus.len ? floor : full;
}

/* The highest version with this prefix that any file asks of the library, or of any with NULL. */
static const char *highest_version(const ce_shipping *s, const char *library, const char *prefix)
{
    const char *highest = NULL;
    for (size_t i = 0; i < s->taken.len; i++) {
        const ce_binary *binary = s->taken.at[i].module->binary;
        for (size_t k = 0; k < binary->version_needs.len; k++) {
            const ce_version_need *need = &binary->version_needs.at[k];
            if ((!library || ce_streq(need->library, library)) &&
                ce_starts_with(need->name, prefix) && ce_version_valid(need->name + strlen(prefix)))
                highest = newer(highest, need->name + strlen(prefix));
        }
    }
    return highest;
}

static void find_system(ce_shipping *s)
{
    ce_ship_needs *needs = &s->out->needs;
    needs->glibc = highest_version(s, NULL, "GLIBC_");
    /* A program from Nix or from a sysroot names a loader that other systems lack. */
    for (size_t i = 0; i < s->taken.len; i++) {
        const ce_binary *binary = s->taken.at[i].module->binary;
        if (binary->program && binary->interpreter && !ce_glob("/lib*/ld*", binary->interpreter))
            ce_strs_add(s->arena, &needs->system_libraries, binary->interpreter);
    }
    ce_strs_sort(s->system_libraries);
    for (size_t i = 0; i < s->system_libraries.len; i++) {
        const char *name = s->system_libraries.at[i];
        if (s->out->windows ? ce_streq(ce_dll_owner(&s->why.loader, name), "windows")
                            : ce_is_of_glibc(s->arena, name))
            continue;
        const char *version = highest_version(s, name, "GLIBCXX_");
        CE_PUSH(s->arena, needs->system_libraries,
                version ? ce_format(s->arena, "%s (GLIBCXX_%s)", name, version) : name);
    }
}

ce_error *ce_ship_find_needs(ce_shipping *s)
{
    const ce_toolkit *toolkit = ce_toolkit_find(s->diagnosis.names.toolkits, s->env->plan.toolkit);
    limits l = {0};
    if (!toolkit)
        return ce_hint(ce_fail(CE_UNKNOWN_VERSION, "it is not known which driver CUDA %s needs",
                               s->env->plan.toolkit),
                       "run `cudaenv update`, or upgrade cudaenv");
    CE_TRY(read_limits(s, toolkit, &l));
    find_system(s);
    if (s->uses_driver)
        find_driver_and_gpus(s, &l);
    else
        ce_ship_warn(s, "nothing here uses CUDA, as far as the files show; name what is opened by "
                        "a computed name with --library");
    if (s->uses_driver && s->env->plan.compat == CE_COMPAT_REQUIRED)
        ce_ship_warn(s, "the environment runs here through its forward-compatibility driver, which "
                        "is not shipped");
    return NULL;
}
