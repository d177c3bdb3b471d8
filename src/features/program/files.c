/* The program may be for another machine, so this machine's own search path plays no part. */
#include "features/program/files.h"

#include "base/map.h"
#include "base/path.h"
#include "binfmt/named_libraries.h"
#include "platform/os.h"

enum { HEAD_SIZE = 64, MOST_FILES = 512, MOST_FOLDERS = 64 };

typedef struct {
    ce_arena *arena;
    const ce_library_names *names;
    ce_binaries files;
    ce_strs folders;
    ce_map seen;
} walk;

bool ce_is_compiled(const char *path)
{
    ce_file *file = NULL;
    unsigned char head[HEAD_SIZE];
    ce_span start = {.at = head};
    bool read = ce_is_file(path) && ce_ok(ce_os_open(&file, path, CE_OPEN_READ)) &&
                ce_ok(ce_os_read(file, head, sizeof head, &start.len));
    /* A list of requirements could start with MZ too, but holds no NUL. */
    return ce_ok(ce_os_close(file)) && read &&
           (ce_span_starts_with(start, "\177ELF") ||
            (ce_span_starts_with(start, "MZ") && memchr(head, 0, start.len)));
}

static void add_file(walk *w, const char *path, ce_binary binary)
{
    const char *real = ce_os_realpath(w->arena, path);
    const char *origin = ce_path_parent(w->arena, real ? real : path);
    ce_strs folders = ce_split(w->arena, binary.runpath ? binary.runpath : binary.rpath, ":");
    CE_PUSH(w->arena, w->files, binary);
    ce_strs_add(w->arena, &w->folders, origin);
    for (size_t i = 0; i < folders.len && w->folders.len < MOST_FOLDERS; i++) {
        const char *folder = ce_replace(w->arena, folders.at[i], "${ORIGIN}", "$ORIGIN");
        ce_strs_add(w->arena, &w->folders, ce_replace(w->arena, folder, "$ORIGIN", origin));
    }
}

static void add_library(walk *w, const char *name)
{
    ce_library_name known;
    if (w->files.len == MOST_FILES || ce_map_get(&w->seen, name, NULL) ||
        ce_library_identify(w->arena, w->names, name, &known))
        return;
    for (size_t i = 0; i < w->folders.len; i++) {
        const char *path =
            ce_os_is_absolute(name) ? name : ce_path(w->arena, w->folders.at[i], name);
        ce_binary binary;
        if (ce_is_file(path) && ce_ok(ce_binary_open(w->arena, path, &binary)) &&
            binary.kind == w->files.at[0].kind && ce_streq(binary.arch, w->files.at[0].arch)) {
            ce_map_put(&w->seen, name, 0);
            add_file(w, path, binary);
            return;
        }
    }
}

ce_error *ce_program_files(ce_arena *arena, const ce_library_names *names, const char *path,
                           ce_binaries *out, ce_strs *named)
{
    walk w = {.arena = arena, .names = names, .seen.arena = arena};
    ce_binary program;
    CE_TRY(ce_hint(ce_context(ce_binary_open(arena, path, &program), "cannot read %s",
                              ce_os_native_path(arena, path)),
                   "build or download it again"));
    add_file(&w, path, program);
    *named = (ce_strs){0};
    for (size_t i = 0; i < w.files.len; i++) {
        ce_binary file = w.files.at[i];
        for (size_t k = 0; k < file.needed.len; k++)
            add_library(&w, file.needed.at[k].name);
        ce_strs opened = ce_binary_named_libraries(arena, &file);
        for (size_t k = 0; k < opened.len; k++) {
            add_library(&w, opened.at[k]);
            CE_PUSH(arena, *named, opened.at[k]);
        }
    }
    *out = w.files;
    return NULL;
}
