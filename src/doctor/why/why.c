/* Finds the files to examine in the path that the user names. */
#include "doctor/why/steps.h"

#include "archive/zip_read.h"
#include "base/path.h"
#include "doctor/mixing/cmake_folder.h"
#include "doctor/mixing/mixing.h"
#include "platform/os.h"

#include <inttypes.h>

enum { MOST_FILES = 5000, MOST_ENTRIES = 500000, DEEPEST = 32 };
static const size_t largest_wheel = (size_t)3 << 30;

ce_error *ce_why_start(ce_diagnosis *d, ce_why *out)
{
    *out = (ce_why){.d = d, .arena = d->arena, .package = ""};
    return ce_loader_start(d, &out->loader);
}

static ce_strs binary_patterns(ce_arena *arena)
{
    return CE_STRS(arena, "*.so", "*.so.?", "*.so.?.*", "*.so.??", "*.so.??.*", "*.dll", "*.pyd",
                   "*.exe");
}

static bool starts_as_binary(const char *path)
{
    ce_file *file = NULL;
    char head[4] = "";
    size_t got = 0;
    bool read = ce_ok(ce_os_open(&file, path, CE_OPEN_READ)) &&
                ce_ok(ce_os_read(file, head, sizeof head, &got));
    return ce_ok(ce_os_close(file)) && read && memcmp(head, "\177ELF", sizeof head) == 0;
}

typedef struct {
    ce_why *why;
    ce_strs patterns, found;
    ce_map seen;
    size_t entries;
} walk;

static bool is_new(walk *w, ce_file_info info)
{
    const char *key = ce_format(w->why->arena, "%" PRIu64 ":%" PRIu64, info.device, info.inode);
    bool seen = ce_map_get(&w->seen, key, NULL);
    ce_map_put(&w->seen, key, 0);
    return !seen;
}

/* A library is reported under its versioned name, which sorts after its development link. */
static bool is_development_link(ce_arena *arena, ce_strs names, size_t index)
{
    return index + 1 < names.len && ce_ends_with(names.at[index], ".so") &&
           ce_starts_with(names.at[index + 1], ce_format(arena, "%s.", names.at[index]));
}

static bool is_source_or_hidden(const char *name)
{
    return ce_ends_with(name, ".py") || ce_ends_with(name, ".h") || *name == '.';
}

/* Stubs are only for the linker, CMake keeps its own trial programs, and links to folders may loop.
 */
static bool is_worth_entering(const char *path)
{
    return ce_os_lstat(path).kind == CE_FILE_FOLDER && !ce_streq(ce_path_name(path), "stubs") &&
           !ce_streq(ce_path_name(path), "CMakeFiles");
}

static ce_error *visit(walk *w, const char *folder, int depth)
{
    ce_arena *arena = w->why->arena;
    ce_strs names = ce_loader_list(&w->why->loader, folder);
    for (size_t i = 0; i < names.len; i++) {
        if (is_development_link(arena, names, i))
            continue;
        const char *name = names.at[i], *path = ce_path(arena, folder, name);
        if (++w->entries > MOST_ENTRIES || w->found.len > MOST_FILES)
            return ce_hint(ce_fail(CE_BAD_INPUT,
                                   "the folder holds more than %d binaries or %d files", MOST_FILES,
                                   MOST_ENTRIES),
                           "name a folder or a file inside it");
        bool named_as_binary = ce_matches_any(w->patterns, name);
        if (!named_as_binary && is_source_or_hidden(name))
            continue;
        ce_file_info info = ce_os_stat(path);
        if (info.kind == CE_FILE_FOLDER && depth < DEEPEST && is_worth_entering(path))
            CE_TRY(visit(w, path, depth + 1));
        if (info.kind != CE_FILE_REGULAR)
            continue;
        bool binary = named_as_binary || (info.executable && starts_as_binary(path));
        if (binary && is_new(w, info))
            CE_PUSH(arena, w->found, path);
    }
    return NULL;
}

ce_error *ce_why_list_binaries(ce_why *why, const char *folder, ce_strs *out)
{
    walk w = {.why = why, .patterns = binary_patterns(why->arena), .seen = {.arena = why->arena}};
    CE_TRY(visit(&w, folder, 0));
    *out = w.found;
    return NULL;
}

static void add_to_listing(ce_loader *loader, const char *path)
{
    const char *folder = ce_path_parent(loader->arena, path);
    size_t index = 0;
    ce_loader_list(loader, folder);
    if (ce_map_get(&loader->listed, folder, &index))
        CE_PUSH(loader->arena, loader->listings.at[index], ce_path_name(path));
}

static ce_error *read_wheel(ce_why *why, const char *path)
{
    ce_zip_members members;
    CE_TRY(ce_zip_read(why->arena, path, binary_patterns(why->arena), largest_wheel, &members));
    if (!ce_ok(ce_wheel_requires(why->arena, path, &why->required)))
        why->required = (ce_strs){0};
    for (size_t i = 0; i < members.len && i < MOST_FILES; i++) {
        const ce_zip_member *member = &members.at[i];
        if (!ce_path_is_contained(member->path))
            continue;
        const char *inside = ce_path_clean(why->arena, ce_path(why->arena, path, member->path));
        ce_map_put(&why->loader.in_memory, inside, why->loader.contents.len);
        CE_PUSH(why->arena, why->loader.contents,
                (ce_span){.at = (const unsigned char *)member->bytes, .len = member->size});
        add_to_listing(&why->loader, inside);
        CE_PUSH(why->arena, why->files, inside);
    }
    return NULL;
}

static void enter_enclosing_package(ce_why *why, const char *path)
{
    for (const char *inner = path, *outer;; inner = outer) {
        outer = ce_path_parent(why->arena, inner);
        if (strlen(outer) >= strlen(inner))
            return;
        if (ce_glob("*-packages", ce_path_name(outer))) {
            ce_why_enter_package(why, outer, inner);
            return;
        }
    }
}

static ce_error *check_single_file(ce_why *why, const char *path)
{
    ce_binary binary;
    ce_error *err = ce_binary_open(why->arena, path, &binary);
    bool named_as_binary = ce_matches_any(binary_patterns(why->arena), ce_path_name(path));
    if (!err || err->code == CE_BAD_INPUT || (err->code == CE_UNSUPPORTED && named_as_binary)) {
        ce_error_free(err);
        CE_PUSH(why->arena, why->files, path);
        return NULL;
    }
    if (err->code != CE_UNSUPPORTED)
        return err;
    return ce_hint(ce_context(ce_recode(err, CE_BAD_INPUT), "cannot examine %s",
                              ce_os_native_path(why->arena, path)),
                   "name a program, a library, a wheel or a folder. For a Python module use "
                   "--python, and for an error message `cudaenv explain`");
}

ce_error *ce_why_path(ce_diagnosis *d, const char *typed, ce_why *out)
{
    CE_TRY(ce_why_start(d, out));
    const char *path = ce_os_absolute(d->arena, typed);
    const char *on_path = ce_exists(path) ? NULL : ce_os_which(d->arena, typed, NULL);
    path = on_path ? on_path : path;
    ce_file_kind kind = ce_os_stat(path).kind;
    if (kind == CE_FILE_NONE)
        return ce_hint(ce_fail(CE_NOT_FOUND, "%s does not exist", ce_shown_path(d->arena, path)),
                       "for a Python module, use `cudaenv why --python PATH MODULE`");
    if (kind == CE_FILE_OTHER)
        return ce_fail(CE_BAD_INPUT, "%s is not a file or a folder", ce_shown_path(d->arena, path));
    bool wheel = kind == CE_FILE_REGULAR && ce_ends_with_case(path, ".whl");
    out->one_folder = wheel || kind == CE_FILE_FOLDER;
    if (wheel)
        CE_TRY(read_wheel(out, path));
    else if (kind == CE_FILE_FOLDER)
        CE_TRY(ce_why_list_binaries(out, path, &out->files));
    else
        CE_TRY(check_single_file(out, path));
    if (kind == CE_FILE_FOLDER && ce_is_cmake_folder(d->arena, path))
        out->build = path;
    if (!out->files.len && !out->build)
        return ce_hint(ce_fail(CE_NOT_FOUND, "%s holds no program or shared library",
                               ce_shown_path(d->arena, path)),
                       "`cudaenv doctor` checks the machine and this shell");
    enter_enclosing_package(out, path);
    return ce_why_examine(out);
}

ce_error *ce_why_extension(ce_diagnosis *d, const ce_python *python, const char *host,
                           const char *wheel, ce_strs files, ce_why *out)
{
    CE_TRY(ce_why_start(d, out));
    out->one_folder = out->roots_only = true;
    CE_TRY(wheel ? read_wheel(out, wheel) : NULL);
    /* What it requires is installed by now, or will not be. */
    out->required = (ce_strs){0};
    for (size_t i = 0; i < files.len; i++)
        if (ce_matches_any(binary_patterns(d->arena), ce_path_name(files.at[i])))
            CE_PUSH(d->arena, out->files, files.at[i]);
    ce_loader_enter_python(&out->loader, python);
    if (host)
        ce_why_enter_package(out, ce_path_parent(d->arena, host), host);
    return ce_why_examine(out);
}

ce_error *ce_why_examine(ce_why *why)
{
    size_t windows = 0, elf = 0;
    for (size_t i = 0; i < why->files.len; i++) {
        const ce_binary *binary = ce_loader_read(&why->loader, why->files.at[i]).binary;
        windows += binary && binary->kind == CE_BINARY_PE;
        elf += binary && binary->kind == CE_BINARY_ELF;
        if (why->one_folder)
            ce_strs_add(why->arena, &why->loader.nearby_folders,
                        ce_path_parent(why->arena, why->files.at[i]));
    }
    if (windows || elf)
        ce_diagnosis_on(why->d, windows > elf);
    for (size_t i = 0; i < why->files.len; i++) {
        ce_module file = ce_loader_read(&why->loader, why->files.at[i]);
        bool stray = file.binary && file.binary->kind != CE_BINARY_DEVICE &&
                     (file.binary->kind == CE_BINARY_PE) != (windows > elf);
        if (!stray)
            CE_PUSH(why->arena, why->processes, ce_loader_load(&why->loader, file));
    }
    CE_TRY(ce_why_check_libraries(why));
    for (size_t i = 0; i < why->processes.len; i++)
        ce_why_check_symbols(why, &why->processes.at[i]);
    ce_why_check_code(why);
    if (why->roots_only)
        return NULL;
    return ce_check_mixing(why->d, why->build, why->processes.at, why->processes.len, false);
}
