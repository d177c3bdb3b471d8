#include "project/tables/locked.h"

#include "base/path.h"
#include "base/version.h"
#include "platform/file.h"
#include "requirement/specifier.h"

enum { MOST_VERSIONS = 100, SHA256_DIGITS = 64, MOST_NAMED = 5 };

static ce_error *list_packages(ce_lock_walk *walk)
{
    const ce_table_file *file = &walk->file;
    const ce_data *list = ce_data_get(file->root, "package");
    CE_TRY(ce_table_expect(file, list, CE_DATA_ARRAY));
    CE_EACH_CHILD (node, list) {
        ce_locked package = {.node = node, .version = ce_data_text(node, "version")};
        const char *pin = ce_py_version_valid(package.version)
                              ? ce_format(file->arena, "==%s", package.version)
                              : "";
        CE_TRY(
            ce_table_named(file, node, ce_data_text(node, "name"), NULL, pin, &package.required));
        package.name = package.required.requirement.name;
        CE_PUSH(file->arena, walk->packages, package);
    }
    for (size_t i = walk->packages.len; i-- > 0;) {
        ce_locked *package = &walk->packages.at[i];
        size_t count = 0;
        package->other = ce_lock_walk_find(walk, package->name);
        ce_map_put(&walk->by_name, package->name, i);
        for (const ce_locked *same = package; same; same = same->other)
            count++;
        if (count > MOST_VERSIONS)
            return ce_table_error(
                file, package->node,
                ce_fail(CE_BAD_INPUT, "%s has more than %d entries", package->name, MOST_VERSIONS));
    }
    return NULL;
}

ce_error *ce_lock_walk_start(ce_lock_walk *walk)
{
    ce_arena *arena = walk->file.arena;
    ce_declared *out = walk->file.out;
    walk->by_name.arena = walk->queued.arena = arena;
    CE_TRY(list_packages(walk));
    ce_declared_options options = walk->file.options;
    options.markers = walk->facts = ce_table_one_python(&walk->file, out->python);
    const char *path = ce_path(arena, walk->file.folder, "pyproject.toml");
    walk->project.first = out->dependencies.len;
    if (ce_is_file(path))
        CE_TRY(ce_pyproject_read(arena, path, &options, out, &walk->project));
    for (size_t i = walk->project.first; i < out->dependencies.len; i++)
        if (!out->dependencies.at[i].from_conda && out->dependencies.at[i].requirement.name)
            CE_PUSH(arena, walk->asked, out->dependencies.at[i]);
    out->dependencies.len = walk->project.first;
    return NULL;
}

ce_locked *ce_lock_walk_find(const ce_lock_walk *walk, const char *name)
{
    size_t at = 0;
    bool found = name && (ce_map_get(&walk->by_name, name, &at) ||
                          ce_map_get(&walk->by_name, ce_package_name(walk->file.arena, name), &at));
    return found ? &walk->packages.at[at] : NULL;
}

void ce_lock_walk_reach(ce_lock_walk *walk, ce_locked *package, ce_strs extras)
{
    ce_arena *arena = walk->file.arena;
    if (!package->reached)
        CE_PUSH(arena, walk->steps, (ce_lock_step){.package = package});
    package->reached = true;
    for (size_t i = 0; i < extras.len; i++) {
        const char *extra = ce_package_name(arena, extras.at[i]);
        const char *key = ce_format(arena, "%zu %s", (size_t)(package - walk->packages.at), extra);
        if (ce_map_get(&walk->queued, key, NULL))
            continue;
        ce_map_put(&walk->queued, key, 0);
        CE_PUSH(arena, walk->steps, (ce_lock_step){.package = package, .extra = extra});
        /* An extra may be all that tells a GPU build, as in tensorflow[and-cuda]. */
        if (!extra[strspn(extra, "abcdefghijklmnopqrstuvwxyz0123456789-")] && *extra)
            CE_PUSH(arena, package->required.requirement.extras, extra);
    }
}

void ce_lock_walk_restart(ce_lock_walk *walk)
{
    walk->steps.len = walk->missing.len = 0;
    walk->queued = (ce_map){.arena = walk->file.arena};
    for (size_t i = 0; i < walk->packages.len; i++) {
        walk->packages.at[i].reached = false;
        walk->packages.at[i].required.requirement.extras.len = 0;
    }
}

static const char *build_of(const ce_locked *package)
{
    const char *local = package->required.requirement.local;
    return local || !package->registry ? local : ce_path_name(package->registry);
}

/* A build that was asked for by name comes first, then CUDA's, then a plain one, then a CPU's. */
static int build_rank(const ce_lock_walk *walk, const char *build)
{
    if (!build)
        return 1;
    if (ce_strs_has(walk->file.options.markers.extras, build))
        return 3;
    return ce_cuda_of_variant(walk->file.arena, build)
               ? 2
               : !ce_names_other_hardware(walk->file.arena, build);
}

bool ce_lock_walk_prefers(const ce_lock_walk *walk, const ce_locked *a, const ce_locked *b)
{
    if (!b)
        return true;
    int side = build_rank(walk, build_of(a)) - build_rank(walk, build_of(b));
    if (!side && a->version && b->version)
        side = ce_py_version_compare(a->version, b->version);
    const char *cuda_a = ce_cuda_of_variant(walk->file.arena, build_of(a));
    const char *cuda_b = ce_cuda_of_variant(walk->file.arena, build_of(b));
    return side ? side > 0 : cuda_a && cuda_b && ce_version_compare(cuda_a, cuda_b) > 0;
}

static bool is_sha256(const char *hash)
{
    return hash && ce_starts_with(hash, "sha256:") &&
           ce_is_hex(hash + strlen("sha256:"), SHA256_DIGITS);
}

/* The minor version of the one Python 3 that a wheel is for, or INT32_MAX when later ones take it.
 */
static int last_python(const ce_wheel_name *wheel)
{
    const char *abi = wheel->abis.len ? wheel->abis.at[0] : "";
    if (ce_starts_with(abi, "cp3"))
        return ce_version_part(abi + strlen("cp3"), 0);
    return ce_streq(abi, "none") || ce_streq(abi, "abi3") ? INT32_MAX : 0;
}

/* A package that has no source can be installed only where it has a wheel. */
static void limit_python(const ce_lock_walk *walk, const ce_locked *package, int last)
{
    ce_arena *arena = walk->file.arena;
    ce_stated_list *python = &walk->file.out->python;
    const char *next = ce_format(arena, "3.%d", last + 1);
    for (size_t i = 0; i < python->len; i++)
        if (!ce_specifiers_meet(arena, ce_split(arena, python->at[i].value, ","), next, "3"))
            return;
    ce_stated_add(arena, python, ce_format(arena, "<%s", next), package->required.origin);
}

ce_error *ce_lock_walk_add(ce_lock_walk *walk, ce_locked *package, ce_locked_files files)
{
    ce_arena *arena = walk->file.arena, *scratch = ce_arena_new();
    ce_required required = package->required;
    bool all_hashed = true;
    int last = 0;
    for (size_t i = 0; i < files.len; i++) {
        const char *name = files.at[i].name ? ce_path_name(files.at[i].name) : "";
        ce_wheel_name wheel;
        bool is_wheel = ce_wheel_name_parse(scratch, name, &wheel);
        if (is_wheel && !ce_wheel_suits(scratch, &wheel, NULL, walk->facts.platform))
            continue;
        last = is_wheel ? CE_MAX(last, last_python(&wheel)) : INT32_MAX;
        all_hashed &= is_sha256(files.at[i].hash);
        CE_PUSH(arena, required.hashes, files.at[i].hash);
    }
    ce_arena_free(scratch);
    /* With only some of the hashes, an installer would refuse the other files. */
    if (!all_hashed)
        required.hashes = (ce_strs){0};
    if (last && last != INT32_MAX)
        limit_python(walk, package, last);
    walk->incomplete |= !required.location && !required.requirement.specifiers.len;
    for (const ce_locked *same = package->other; same; same = same->other)
        if (same->reached) {
            ce_declared_warn(arena, walk->file.out, required.origin,
                             "several entries of %s fit, so the last is taken", package->name);
            walk->incomplete = true;
            return NULL;
        }
    return ce_table_add(&walk->file, &required, &walk->file.out->dependencies);
}

static bool is_met(const ce_lock_walk *walk, const ce_requirement *wanted)
{
    for (const ce_locked *package = ce_lock_walk_find(walk, wanted->name); package;
         package = package->other)
        if (package->reached &&
            (!package->version || ce_specifiers_allow(wanted->specifiers, package->version)))
            return true;
    return false;
}

/* What the lock lacks is installed as it is asked for, in place of any version that does not fit.
 */
static ce_strs add_missing(ce_lock_walk *walk)
{
    ce_arena *arena = walk->file.arena;
    ce_required_list *list = &walk->file.out->dependencies, kept = {0};
    ce_map replaced = {.arena = arena};
    ce_strs texts = {0};
    for (size_t i = 0; i < walk->missing.len; i++) {
        const ce_required *one = &walk->missing.at[i];
        if (ce_map_get(&replaced, one->requirement.name, NULL))
            continue;
        ce_map_put(&replaced, one->requirement.name, 0);
        CE_PUSH(arena, kept, *one);
        if (texts.len <= MOST_NAMED)
            CE_PUSH(arena, texts,
                    texts.len < MOST_NAMED ? ce_requirement_text(arena, &one->requirement)
                                           : "more");
    }
    for (size_t i = 0; i < list->len; i++)
        if (i < walk->project.first || !ce_map_get(&replaced, list->at[i].requirement.name, NULL))
            CE_PUSH(arena, kept, list->at[i]);
    *list = kept;
    return texts;
}

ce_error *ce_lock_walk_finish(ce_lock_walk *walk, const char *command)
{
    ce_arena *arena = walk->file.arena;
    ce_declared *out = walk->file.out;
    for (size_t i = 0; i < walk->asked.len; i++)
        if (!is_met(walk, &walk->asked.at[i].requirement))
            CE_PUSH(arena, walk->missing, walk->asked.at[i]);
    if (walk->missing.len)
        ce_declared_warn(arena, out, ce_table_origin(&walk->file, NULL),
                         "it is out of date, since it lacks %s; `%s` updates it",
                         ce_join_prose(arena, add_missing(walk), "and"), command);
    out->closed = !walk->incomplete && !walk->missing.len;
    /* Each package says where it comes from, and nothing is left to resolve. */
    if (out->closed) {
        out->index = (ce_stated){0};
        out->extra_indexes.len = out->constraints.len = out->overrides.len = 0;
    }
    return walk->project.file.root ? ce_uv_mark_builds(&walk->project.file, out->dependencies)
                                   : NULL;
}
