#include "project/files/package.h"

#include "base/map.h"
#include "base/path.h"
#include "platform/file.h"
#include "project/files/kinds.h"
#include "project/files/merge.h"
#include "project/files/reading.h"

enum { MOST_FOLDERS = 64 };

static void merge_package(ce_arena *arena, ce_required *into, const ce_required *more)
{
    if (!into->location || (more->builds_on_torch && !into->builds_on_torch))
        into->origin = more->origin;
    if (!into->location) {
        into->location = more->location;
        into->editable = more->editable;
    }
    if (!into->requirement.name)
        into->requirement.name = more->requirement.name;
    into->compiles_cuda |= more->compiles_cuda;
    into->builds_on_torch |= more->builds_on_torch;
    for (size_t i = 0; i < more->build_requires.len && i < 100; i++)
        ce_strs_add(arena, &into->build_requires, more->build_requires.at[i]);
}

static ce_error *read_part(ce_arena *arena, const char *path, const ce_declared_options *options,
                           ce_declared *out)
{
    ce_declared part = {.folder = out->folder};
    CE_TRY(ce_project_kind_of(arena, path)->read(arena, path, options, &part));
    ce_declared rest = part;
    if (!out->dependencies.len && part.dependencies.len) {
        rest = *out;
        *out = part;
        out->winner = path;
    }
    ce_merge_notes(arena, out, &rest);
    ce_merge_list(arena, &out->python, rest.python);
    ce_merge_fact(&out->index, rest.index);
    ce_merge_indexes(arena, out, &rest);
    ce_merge_build(arena, out, &rest);
    merge_package(arena, &out->itself, &rest.itself);
    for (size_t i = 0; i < rest.constraints.len; i++)
        CE_PUSH(arena, out->constraints, rest.constraints.at[i]);
    return NULL;
}

static bool builds_with(ce_arena *arena, const ce_required *package, const char *pattern)
{
    ce_requirement tool;
    for (size_t i = 0; i < package->build_requires.len; i++)
        if (ce_ok(ce_requirement_parse(arena, package->build_requires.at[i], &tool)) &&
            ce_glob(pattern, tool.name))
            return true;
    return false;
}

/* A package that CMake builds has CMake's needs. */
static ce_error *read_cmake(ce_arena *arena, const char *folder, const ce_declared_options *options,
                            ce_declared *out)
{
    bool uses_cmake = builds_with(arena, &out->itself, "*cmake") ||
                      builds_with(arena, &out->itself, "scikit-build*");
    const char *path = uses_cmake ? ce_find_any_case(arena, folder, "CMakeLists.txt") : NULL;
    if (!path)
        return NULL;
    ce_declared build = {.folder = out->folder};
    CE_TRY(ce_read_cmake_lists(arena, path, options, &build));
    out->itself.compiles_cuda |= build.compiler.value != NULL;
    ce_merge_build(arena, out, &build);
    ce_merge_notes(arena, out, &build);
    return NULL;
}

ce_error *ce_read_package(ce_arena *arena, const char *folder, const char *first,
                          const ce_declared_options *options, ce_declared *out)
{
    if (first)
        CE_TRY(read_part(arena, first, options, out));
    ce_project_kinds kinds = ce_project_kinds_all(arena);
    for (size_t i = 0; i < kinds.len; i++) {
        const char *path = kinds.at[i]->role == CE_ROLE_PACKAGE
                               ? ce_find_any_case(arena, folder, kinds.at[i]->title)
                               : NULL;
        if (path && ce_is_file(path) && !(first && ce_project_kind_of(arena, first) == kinds.at[i]))
            CE_TRY(read_part(arena, path, options, out));
    }
    if (!out->itself.location)
        return NULL;
    out->itself.builds_on_torch |=
        builds_with(arena, &out->itself, "torch") && out->itself.compiles_cuda;
    if (!out->winner)
        out->winner = out->itself.origin.file;
    return read_cmake(arena, folder, options, out);
}

static void add_needs(ce_arena *arena, ce_declared *out, const ce_declared *package)
{
    if (!out->closed)
        ce_merge_dependencies(arena, out, package->dependencies);
    ce_merge_notes(arena, out, package);
    ce_merge_indexes(arena, out, package);
    ce_merge_build(arena, out, package);
    ce_merge_list(arena, &out->python, package->python);
}

void ce_adopt_package(ce_arena *arena, ce_declared *out, const ce_declared *package)
{
    if (package->itself.location) {
        merge_package(arena, &out->itself, &package->itself);
        add_needs(arena, out, package);
    }
    for (size_t i = 0; i < package->extras_taken.len; i++)
        ce_strs_add(arena, &out->extras_taken, package->extras_taken.at[i]);
}

static bool is_same_folder(ce_arena *arena, const char *a, const char *b)
{
    const char *real = ce_os_realpath(arena, a);
    return real && ce_streq(real, ce_os_realpath(arena, b));
}

static bool is_local(const ce_required *required)
{
    return required->location && ce_os_is_absolute(required->location) &&
           !ce_is_file(required->location);
}

/* `-e .` and `.[gpu]` stand for the project itself. Says whether they ask for anything new. */
static bool take_out_itself(ce_arena *arena, ce_declared *out)
{
    ce_required *itself = &out->itself;
    size_t kept = 0, extras = itself->requirement.extras.len;
    for (size_t i = 0; i < out->dependencies.len; i++) {
        ce_required one = out->dependencies.at[i];
        bool here = is_local(&one) && is_same_folder(arena, one.location, out->folder);
        bool named = itself->location && one.requirement.name &&
                     ce_streq(one.requirement.name, itself->requirement.name);
        if (!here && !named) {
            out->dependencies.at[kept++] = one;
            continue;
        }
        if (!itself->location)
            *itself =
                (ce_required){.location = out->folder, .editable = true, .origin = one.origin};
        for (size_t j = 0; j < one.requirement.extras.len && itself->requirement.extras.len < 100;
             j++)
            ce_strs_add(arena, &itself->requirement.extras, one.requirement.extras.at[j]);
    }
    out->dependencies.len = kept;
    return itself->requirement.extras.len > extras;
}

static ce_error *read_itself(ce_arena *arena, const ce_declared_options *options, ce_declared *out)
{
    ce_declared package = {.folder = out->folder};
    ce_declared_options with_extras = *options;
    with_extras.markers.extras = (ce_strs){0};
    ce_strs_append(arena, &with_extras.markers.extras, options->markers.extras);
    ce_strs_append(arena, &with_extras.markers.extras, out->itself.requirement.extras);
    CE_TRY(ce_read_package(arena, out->itself.location, NULL, &with_extras, &package));
    ce_adopt_package(arena, out, &package);
    take_out_itself(arena, out);
    return NULL;
}

static ce_error *read_dependency(ce_arena *arena, const ce_declared_options *options, size_t index,
                                 ce_declared *out)
{
    ce_required *one = &out->dependencies.at[index];
    const char *name = ce_origin_text(arena, out->folder, (ce_origin){.file = one->location});
    if (ce_ends_with_case(name, ".whl") || ce_ends_with_case(name, ".gz") ||
        ce_ends_with_case(name, ".zip")) {
        ce_declared_warn(arena, out, one->origin, "%s does not exist", name);
        return NULL;
    }
    if (!ce_exists(one->location) || ce_is_submodule_missing(arena, one->location)) {
        ce_declared_warn(
            arena, out, one->origin,
            "%s is %s; if it is a submodule, run `git submodule update --init --recursive`", name,
            ce_exists(one->location) ? "empty" : "missing");
        return NULL;
    }
    ce_declared package = {.folder = out->folder};
    ce_declared_options with_extras = *options;
    with_extras.markers.extras = one->requirement.extras;
    CE_TRY(ce_read_package(arena, one->location, NULL, &with_extras, &package));
    ce_origin origin = one->origin;
    merge_package(arena, one, &package.itself);
    one->origin = origin;
    add_needs(arena, out, &package);
    return NULL;
}

void ce_require_torch(ce_arena *arena, ce_declared *out, ce_origin origin)
{
    for (size_t i = 0; i < out->dependencies.len; i++)
        if (ce_streq(out->dependencies.at[i].requirement.name, "torch"))
            return;
    CE_PUSH(arena, out->dependencies, (ce_required){.requirement.name = "torch", .origin = origin});
    out->closed = false;
}

ce_error *ce_read_local_packages(ce_arena *arena, const ce_declared_options *options, bool adopted,
                                 ce_declared *out)
{
    if ((take_out_itself(arena, out) || !adopted) && out->itself.location)
        CE_TRY(read_itself(arena, options, out));
    ce_map seen = {.arena = arena};
    for (size_t i = 0; i < out->dependencies.len; i++) {
        const ce_required *one = &out->dependencies.at[i];
        if (!is_local(one) || is_same_folder(arena, one->location, out->folder))
            continue;
        const char *real = ce_os_realpath(arena, one->location);
        size_t earlier;
        if (real && ce_map_get(&seen, real, &earlier)) {
            merge_package(arena, &out->dependencies.at[i], &out->dependencies.at[earlier]);
            continue;
        }
        if (real && seen.len == MOST_FOLDERS)
            return ce_error_at(
                arena,
                ce_hint(ce_fail(CE_BAD_INPUT, "more than %d local folders are named", MOST_FOLDERS),
                        "name the files of the one package that you need"),
                one->origin);
        if (real)
            ce_map_put(&seen, real, i);
        CE_TRY(read_dependency(arena, options, i, out));
    }
    take_out_itself(arena, out);
    const ce_required *builder = &out->itself;
    for (size_t i = 0; !builder->builds_on_torch && i < out->dependencies.len; i++)
        builder = &out->dependencies.at[i];
    if (builder->builds_on_torch)
        ce_require_torch(arena, out, builder->origin);
    return NULL;
}
