/* CMakeLists.txt, with the folders and files that it adds. */
#include "base/path.h"
#include "platform/file.h"
#include "project/files/cmake_needs.h"
#include "project/files/readers.h"
#include "project/files/reading.h"

enum { MOST_FILES = 1000, MOST_BYTES = 8 * 1024 * 1024, DEEPEST = 16 };

typedef struct {
    ce_arena *arena;
    const char *root;
    ce_cmake_variables variables;
    ce_cmake_needs needs;
    ce_map seen;
    size_t bytes;
    int depth;
} reader;

/* An open if(), loop or function. */
typedef struct {
    ce_cmake_reach outer, otherwise;
} block;

static ce_error *read_file(reader *r, const char *path, const char *folder, ce_cmake_reach reach);

static const char *included_path(reader *r, const char *name, const char *folder)
{
    if (ce_ends_with(name, ".cmake") || ce_ends_with(name, ".txt"))
        return ce_os_is_absolute(name) ? name : ce_path(r->arena, folder, name);
    ce_strs places = ce_cmake_expand(&r->variables, CE_STRS(r->arena, "${CMAKE_MODULE_PATH}"));
    for (size_t i = 0; i < places.len && i < DEEPEST; i++) {
        const char *path = ce_format(r->arena, "%s/%s.cmake", places.at[i], name);
        if (ce_os_is_absolute(path) && ce_is_file(path))
            return path;
    }
    return NULL;
}

static ce_error *follow(reader *r, const ce_cmake_command *command, const char *folder,
                        ce_cmake_reach reach)
{
    ce_strs words = ce_cmake_expand(&r->variables, command->arguments);
    bool descends = ce_streq(command->name, "add_subdirectory");
    if (!words.len || reach == CE_CMAKE_NEVER)
        return NULL;
    const char *name = words.at[0];
    const char *path =
        descends ? ce_path(r->arena, ce_os_is_absolute(name) ? "" : folder, name, "CMakeLists.txt")
                 : included_path(r, name, folder);
    path = path ? ce_path_clean(r->arena, path) : NULL;
    if (!path || !ce_path_below(path, r->root) || ce_map_get(&r->seen, path, NULL) ||
        !ce_is_file(path))
        return NULL;
    if (r->seen.len >= MOST_FILES || r->bytes > MOST_BYTES || r->depth == DEEPEST) {
        ce_declared_warn(r->arena, r->needs.out, (ce_origin){.file = r->needs.out->files.at[0]},
                         "it adds more files than cudaenv follows, so some needs may be missing");
        return NULL;
    }
    size_t settings = r->variables.settings.len;
    r->depth++;
    CE_TRY(read_file(r, path, descends ? ce_path_parent(r->arena, path) : folder, reach));
    r->depth--;
    if (descends) {
        ce_cmake_note_variables(&r->needs, &r->variables);
        ce_cmake_forget(&r->variables, settings);
    }
    return NULL;
}

static void set_folders(reader *r, const char *path, const char *folder)
{
    ce_cmake_set(&r->variables, "CMAKE_CURRENT_SOURCE_DIR", folder, (ce_origin){0});
    ce_cmake_set(&r->variables, "CMAKE_CURRENT_LIST_DIR", ce_path_parent(r->arena, path),
                 (ce_origin){0});
}

static bool opens_block(const char *name)
{
    return ce_streq(name, "if") || ce_streq(name, "foreach") || ce_streq(name, "while") ||
           ce_streq(name, "function") || ce_streq(name, "macro");
}

static ce_error *read_file(reader *r, const char *path, const char *folder, ce_cmake_reach reach)
{
    char *text;
    ce_cmake_commands commands;
    ce_map_put(&r->seen, path, 0);
    CE_TRY(ce_declared_text(r->arena, path, r->needs.out, &text));
    CE_TRY(ce_cmake_parse(r->arena, path, text, &commands));
    r->bytes += strlen(text);
    set_folders(r, path, folder);
    CE_VEC(block) blocks = {0};
    for (size_t i = 0; i < commands.len; i++) {
        const ce_cmake_command *command = &commands.at[i];
        const char *name = command->name;
        if (opens_block(name))
            CE_PUSH(r->arena, blocks, (block){.outer = reach});
        block *open = blocks.len ? &blocks.at[blocks.len - 1] : NULL;
        if (open && (ce_streq(name, "if") || ce_streq(name, "elseif"))) {
            ce_cmake_reach fails,
                holds = ce_cmake_condition(&r->variables, command->arguments, &fails);
            reach = CE_MAX(open->outer, CE_MAX(open->otherwise, holds));
            open->otherwise = CE_MAX(open->otherwise, fails);
        } else if (open && ce_streq(name, "else")) {
            reach = CE_MAX(open->outer, open->otherwise);
        } else if (opens_block(name)) {
            reach = CE_MAX(reach, CE_CMAKE_MAYBE);
        } else if (open && ce_starts_with(name, "end") && opens_block(name + strlen("end"))) {
            reach = open->outer;
            blocks.len--;
        } else if (ce_streq(name, "return") && reach <= CE_CMAKE_MAYBE) {
            reach = CE_CMAKE_MAYBE;
            for (size_t j = 0; j < blocks.len && j < DEEPEST; j++)
                blocks.at[j].outer = CE_CMAKE_MAYBE;
        } else if (ce_streq(name, "add_subdirectory") || ce_streq(name, "include")) {
            CE_TRY(follow(r, command, folder, reach));
            set_folders(r, path, folder);
        } else {
            ce_cmake_note_command(&r->needs, &r->variables, command, reach);
            ce_cmake_assign(&r->variables, command, reach);
        }
    }
    return NULL;
}

ce_error *ce_read_cmake_lists(ce_arena *arena, const char *path, const ce_declared_options *options,
                              ce_declared *out)
{
    reader r = {.arena = arena,
                .root = ce_path_parent(arena, path),
                .variables = {.arena = arena, .platform = options->markers.platform},
                .needs = {.arena = arena, .out = out},
                .seen.arena = arena};
    ce_cmake_set(&r.variables, "CMAKE_SOURCE_DIR", r.root, (ce_origin){0});
    ce_cmake_set(&r.variables, "PROJECT_SOURCE_DIR", r.root, (ce_origin){0});
    CE_TRY(read_file(&r, path, r.root, CE_CMAKE_ALWAYS));
    ce_cmake_note_variables(&r.needs, &r.variables);
    ce_cmake_needs_finish(&r.needs);
    return NULL;
}
