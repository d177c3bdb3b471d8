#include "project/tables/optionals.h"

#include "base/path.h"
#include "base/version.h"
#include "platform/file.h"

enum { MOST_OPTIONALS = 1000, LONGEST_NAME = 100, MOST_LISTED = 12 };

static const char gpu_words[] = "gpu cuda nvidia cu1* cu9* cuda1* cuda9*";
static const char hardware_words[] =
    "cpu rocm* amd xpu intel mps metal mac* tpu npu jetson directml no non nogpu nocuda";
static const char development_words[] = "dev test* ci doc docs bench* nightly";
/* These may stand beside a GPU word in the name of a whole project's GPU variant. */
static const char filler_words[] =
    "torch* pytorch* jax tensorflow tf with and linux pip 0* 1* 2* 3* 4* 5* 6* 7* 8* 9*";

static size_t count_words(ce_arena *arena, const char *name, const char *patterns)
{
    ce_strs words = ce_split(arena, name, "-_./"), list = ce_split(arena, patterns, " ");
    size_t count = 0;
    for (size_t i = 0; i < words.len; i++) {
        size_t j = 0;
        while (j < list.len && !ce_glob(list.at[j], words.at[i]))
            j++;
        count += j < list.len;
    }
    return count;
}

bool ce_names_other_hardware(ce_arena *arena, const char *name)
{
    return count_words(arena, name, hardware_words) > 0;
}

const char *ce_cuda_of_variant(ce_arena *arena, const char *name)
{
    for (const char *at = name; at && (at = strstr(at, "cu")); at++) {
        const char *number = at + (ce_starts_with(at, "cuda") ? 4 : 2);
        number += *number == '-' || *number == '_';
        int digits = (int)strspn(number, "0123456789"), major = *number == '1' ? 2 : 1;
        if ((at > name && ce_is_alpha(at[-1])) || digits < major || digits > major + 1)
            continue;
        const char *minor = number + major;
        minor += *minor && strchr("-_.", *minor);
        return ce_is_digit(*minor) ? ce_format(arena, "%.*s.%c", major, number, *minor)
                                   : ce_format(arena, "%.*s", major, number);
    }
    return NULL;
}

ce_optional *ce_optionals_find(const ce_optionals *optionals, const char *name)
{
    for (size_t i = 0; i < optionals->all.len; i++)
        if (ce_streq(optionals->all.at[i].name, name))
            return &optionals->all.at[i];
    return NULL;
}

ce_error *ce_optionals_add(const ce_table_file *file, const ce_data *node, const char *name,
                           ce_optionals *optionals, ce_optional **out)
{
    name = ce_package_name(file->arena, name);
    if (!*name || strlen(name) > LONGEST_NAME ||
        name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-+")])
        return ce_hint(
            ce_error_at(file->arena,
                        ce_fail(CE_BAD_INPUT, "\"%.100s\" is not a name for a group", name),
                        ce_table_origin(file, node)),
            "use at most %d letters, digits and dashes", LONGEST_NAME);
    if (!ce_optionals_find(optionals, name))
        CE_PUSH(file->arena, optionals->all, (ce_optional){.name = name});
    *out = ce_optionals_find(optionals, name);
    if (optionals->all.len <= MOST_OPTIONALS)
        return NULL;
    return ce_table_error(
        file, node,
        ce_fail(CE_BAD_INPUT, "there are more than %d optional groups", MOST_OPTIONALS));
}

ce_error *ce_optionals_add_keys(const ce_table_file *file, const ce_data *table, bool extras,
                                ce_optionals *optionals)
{
    CE_TRY(ce_table_expect(file, table, CE_DATA_TABLE));
    CE_EACH_CHILD (child, table) {
        ce_optional *optional = NULL;
        CE_TRY(ce_optionals_add(file, child, child->key, optionals, &optional));
        if (optional)
            optional->is_extra |= extras;
    }
    return NULL;
}

void ce_optionals_take(ce_arena *arena, ce_optionals *optionals, const char *name)
{
    const ce_optional *optional = ce_optionals_find(optionals, name);
    if (optional)
        ce_strs_add(arena, optional->is_extra ? &optionals->extras : &optionals->groups,
                    optional->name);
}

bool ce_optionals_taken(const ce_optionals *optionals, const char *name)
{
    return ce_strs_has(optionals->extras, name) || ce_strs_has(optionals->groups, name);
}

/* One that is taken and that the project forbids together with `name`, or NULL. */
static const char *conflicting(ce_arena *arena, const ce_optionals *optionals, const char *name)
{
    CE_EACH_CHILD (set, optionals->conflicts) {
        const char *other = NULL;
        bool member = false;
        CE_EACH_CHILD (item, set) {
            const char *extra = ce_data_text(item, "extra"), *group = ce_data_text(item, "group");
            if (!extra && !group)
                continue;
            const char *named = ce_package_name(arena, extra ? extra : group);
            if (ce_streq(named, name))
                member = true;
            else if (ce_strs_has(extra ? optionals->extras : optionals->groups, named))
                other = named;
        }
        if (member && other)
            return other;
    }
    return NULL;
}

static const char *listing(ce_arena *arena, ce_strs names)
{
    if (names.len > MOST_LISTED + 1) {
        names.at[MOST_LISTED] = ce_format(arena, "%zu more", names.len - MOST_LISTED);
        names.len = MOST_LISTED + 1;
    }
    return ce_join_prose(arena, names, "and");
}

static ce_error *unknown(const ce_table_file *file, const ce_optionals *optionals, const char *name)
{
    ce_strs known = {0};
    for (size_t i = 0; i < optionals->all.len; i++)
        CE_PUSH(file->arena, known, optionals->all.at[i].name);
    ce_error *err = ce_fail(CE_BAD_INPUT, "%s has no extra or group \"%.100s\"",
                            ce_os_native_path(file->arena, file->path), name);
    return known.len ? ce_hint(err, "it has %s", ce_join_prose(file->arena, known, "and"))
                     : ce_hint(err, "it has none, so ask for none");
}

static ce_error *take_asked(const ce_table_file *file, ce_optionals *optionals)
{
    ce_strs asked = file->options.markers.extras;
    for (size_t i = 0; i < asked.len; i++) {
        const char *name = ce_package_name(file->arena, asked.at[i]);
        if (!ce_optionals_find(optionals, name) && !optionals->may_lack_some &&
            !file->as_dependency)
            return unknown(file, optionals, name);
        const char *other = conflicting(file->arena, optionals, name);
        if (other)
            return ce_table_error(
                file, optionals->conflicts,
                ce_hint(
                    ce_fail(CE_BAD_INPUT, "%s and %s cannot be installed together", other, name),
                    "choose one of them"));
        ce_optionals_take(file->arena, optionals, name);
    }
    return NULL;
}

/* 2 for a name such as "cu128", 1 for one such as "onnx-gpu", and 0 for what is not for NVIDIA's
 * GPUs. */
static int gpu_rank(ce_arena *arena, const ce_optional *optional)
{
    const char *name = optional->name;
    size_t gpu = count_words(arena, name, gpu_words);
    if (ce_names_other_hardware(arena, name) || count_words(arena, name, development_words))
        return 0;
    if (!gpu)
        return optional->cuda != NULL;
    return gpu + count_words(arena, name, filler_words) == ce_split(arena, name, "-").len ? 2 : 1;
}

/* Those of the best rank, with the newest CUDA first. */
static ce_variants gpu_variants(ce_arena *arena, const ce_optionals *optionals, int *best)
{
    ce_variants variants = {0};
    *best = 1;
    for (size_t i = 0; i < optionals->all.len; i++) {
        const ce_optional *optional = &optionals->all.at[i];
        int rank = gpu_rank(arena, optional);
        if (rank < *best)
            continue;
        variants.len = rank > *best ? 0 : variants.len;
        *best = rank;
        ce_variant variant = {.extra = optional->name,
                              .cuda = optional->cuda ? optional->cuda
                                                     : ce_cuda_of_variant(arena, optional->name)};
        CE_PUSH(arena, variants, variant);
        size_t at = variants.len - 1;
        for (; at && variant.cuda &&
               (!variants.at[at - 1].cuda ||
                ce_version_compare(variants.at[at - 1].cuda, variant.cuda) < 0);
             at--)
            variants.at[at] = variants.at[at - 1];
        variants.at[at] = variant;
    }
    return variants;
}

static bool asked_for_hardware(const ce_table_file *file, const ce_optionals *optionals)
{
    for (size_t i = 0; i < optionals->all.len; i++) {
        const ce_optional *optional = &optionals->all.at[i];
        if (ce_optionals_taken(optionals, optional->name) &&
            (gpu_rank(file->arena, optional) ||
             ce_names_other_hardware(file->arena, optional->name)))
            return true;
    }
    return false;
}

static void take_gpu(const ce_table_file *file, ce_optionals *optionals)
{
    ce_arena *arena = file->arena;
    int rank = 0;
    ce_variants variants = gpu_variants(arena, optionals, &rank);
    /* Several such as "faiss-gpu" and "onnx-gpu" are features, and not ways to get the same thing.
     */
    if (!variants.len || (rank == 1 && variants.len > 1 && !variants.at[0].cuda) ||
        asked_for_hardware(file, optionals))
        return;
    const char *name = variants.at[0].extra;
    if (conflicting(arena, optionals, name))
        return;
    ce_optionals_take(arena, optionals, name);
    ce_strs names = {0};
    for (size_t i = 0; i < variants.len; i++)
        CE_PUSH(arena, names, variants.at[i].extra);
    if (variants.len > 1)
        file->out->variants = variants;
    const char *among = variants.len > 1 ? ce_format(arena, ", of %s", listing(arena, names)) : "";
    ce_strs_add(arena, &file->out->reasons,
                ce_format(arena, "the optional group %s of %s is taken for the GPU%s", name,
                          ce_path_name(file->path), among));
}

ce_error *ce_optionals_choose(const ce_table_file *file, ce_optionals *optionals)
{
    ce_arena *arena = file->arena;
    CE_TRY(ce_table_expect(file, optionals->conflicts, CE_DATA_ARRAY));
    CE_TRY(take_asked(file, optionals));
    if (file->as_dependency)
        return NULL;
    take_gpu(file, optionals);
    ce_strs left = {0};
    for (size_t i = 0; i < optionals->all.len; i++) {
        const ce_optional *optional = &optionals->all.at[i];
        if (ce_optionals_taken(optionals, optional->name))
            ce_strs_add(arena, &file->out->extras_taken, optional->name);
        if (optional->is_default_group && !conflicting(arena, optionals, optional->name))
            ce_strs_add(arena, &optionals->groups, optional->name);
        if (!ce_optionals_taken(optionals, optional->name))
            CE_PUSH(arena, left, optional->name);
    }
    if (left.len)
        ce_strs_add(arena, &file->out->reasons,
                    ce_format(arena, "these optional groups of %s are left out: %s",
                              ce_path_name(file->path), listing(arena, left)));
    return NULL;
}
