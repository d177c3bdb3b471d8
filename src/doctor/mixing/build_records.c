#include "doctor/mixing/build_records.h"

#include "base/path.h"
#include "binfmt/span.h"
#include "platform/os.h"

enum { LONGEST_PATH = 4096, LARGEST_LIST = 16 * 1024 * 1024, DEEPEST = 32 };

typedef struct {
    ce_arena *arena;
    const char *folder;
    ce_build_records records;
    ce_map seen; /* of headers */
} reader;

static ce_span map_file(ce_arena *scratch, const char *path)
{
    ce_span bytes = {0};
    if (!ce_is_file(path) || !ce_ok(ce_os_map(scratch, path, &bytes.at, &bytes.len)))
        return (ce_span){0};
    return bytes;
}

static void note_library(reader *r, const char *word)
{
    const char *name = ce_path_name(word);
    if ((strstr(name, ".so") || ce_ends_with(name, ".a") || ce_ends_with_case(name, ".lib")) &&
        !ce_map_get(&r->records.libraries, name, NULL))
        ce_map_put(&r->records.libraries, ce_strdup(r->arena, name), 0);
}

static void note_header(reader *r, const char *word)
{
    if (!strstr(word, "/include/") || ce_map_get(&r->seen, word, NULL))
        return;
    const char *path = ce_strdup(r->arena, word);
    ce_map_put(&r->seen, path, 0);
    if (ce_os_is_absolute(path))
        CE_PUSH(r->arena, r->records.headers, path);
}

/* A backslash before a space keeps it in the word, and any other is a Windows separator. */
static void read_words(reader *r, const char *path, void (*note)(reader *, const char *))
{
    ce_arena *scratch = ce_arena_new();
    ce_span bytes = map_file(scratch, path);
    char word[LONGEST_PATH];
    size_t length = 0;
    for (size_t i = 0; i <= bytes.len; i++) {
        char c = (char)ce_span_number(bytes, i, 1);
        if (c == '\\') {
            bool escapes = ce_span_number(bytes, i + 1, 1) == ' ';
            c = escapes ? ' ' : '/';
            i += escapes;
        } else if (!c || ce_is_space(c) || c == '"' || c == ';' || c == '<' || c == '>') {
            word[length] = '\0';
            if (length)
                note(r, word);
            length = 0;
            continue;
        }
        if (length + 1 < sizeof word)
            word[length++] = c;
    }
    ce_arena_free(scratch);
}

static void read_commands(reader *r, const char *path)
{
    if (!ce_is_file(path))
        return;
    r->records.generated = true;
    read_words(r, path, note_library);
}

/* Ninja keeps its compilers' dependency files in one log. Each record is a path, which gets the
 * next number, or a list: an object's number, a time, and the numbers of its inputs. An object's
 * last list is the one that holds. */
static void read_ninja_log(reader *r)
{
    enum { VERSION_AT = 12, VERSION = 4, INPUTS_AT = 12 };
    static const uint32_t is_list = UINT32_C(1) << 31;
    ce_arena *scratch = ce_arena_new();
    ce_span rest = map_file(scratch, ce_path(scratch, r->folder, ".ninja_deps"));
    bool known =
        ce_span_starts_with(rest, "# ninjadeps\n") && ce_span_u32(rest, VERSION_AT) == VERSION;
    ce_strs paths = {0};
    CE_VEC(ce_span) inputs = {0};
    for (rest = ce_span_from(rest, VERSION_AT + 4); known && rest.len;) {
        uint32_t head = ce_span_u32(rest, 0);
        ce_span record = ce_span_part(rest, 4, head & ~is_list);
        if (record.len < 4)
            break;
        if (!(head & is_list)) {
            CE_PUSH(scratch, paths, ce_strndup(scratch, (const char *)record.at, record.len - 4));
            CE_PUSH(scratch, inputs, (ce_span){0});
        } else if (ce_span_u32(record, 0) < inputs.len) {
            inputs.at[ce_span_u32(record, 0)] = ce_span_from(record, INPUTS_AT);
        }
        rest = ce_span_from(rest, 4 + record.len);
    }
    for (size_t i = 0; i < inputs.len; i++) {
        if (!inputs.at[i].len || !ce_is_file(ce_path(scratch, r->folder, paths.at[i])))
            continue;
        for (size_t at = 0; at < inputs.at[i].len; at += 4)
            if (ce_span_u32(inputs.at[i], at) < paths.len)
                note_header(r, paths.at[ce_span_u32(inputs.at[i], at)]);
    }
    ce_arena_free(scratch);
}

static void read_target_folder(reader *r, const char *folder, int depth)
{
    ce_arena *scratch = ce_arena_new();
    ce_strs names = {0};
    ce_error_free(ce_os_list(scratch, folder, &names));
    for (size_t i = 0; i < names.len; i++) {
        const char *name = names.at[i], *path = ce_path(scratch, folder, name);
        if (ce_streq(name, "build.make"))
            read_commands(r, path);
        else if (ce_ends_with(name, ".d") &&
                 ce_is_file(ce_strndup(scratch, path, strlen(path) - 2)))
            read_words(r, path, note_header);
        else if (depth < DEEPEST && ce_os_lstat(path).kind == CE_FILE_FOLDER)
            read_target_folder(r, path, depth + 1);
    }
    ce_arena_free(scratch);
}

/* Each line is FOLDER/CMakeFiles/TARGET.dir, and Visual Studio's file is FOLDER/TARGET.vcxproj. */
static void read_targets(reader *r)
{
    const char *list = ce_path(r->arena, r->folder, "CMakeFiles/TargetDirectories.txt");
    char *text = NULL;
    if (!ce_is_file(list) || !ce_ok(ce_read_text(r->arena, list, LARGEST_LIST, &text)))
        return;
    ce_strs targets = ce_split(r->arena, text, "\n");
    for (size_t i = 0; i < targets.len; i++) {
        const char *target = targets.at[i];
        if (!ce_glob("*/CMakeFiles/*.dir", target))
            continue;
        read_target_folder(r, target, 0);
        const char *project = ce_replace(r->arena, ce_path_name(target), ".dir", ".vcxproj");
        read_commands(r, ce_path_clean(r->arena, ce_path(r->arena, target, "../..", project)));
    }
}

ce_build_records ce_build_records_read(ce_arena *arena, const char *folder)
{
    reader r = {
        .arena = arena, .folder = folder, .records.libraries.arena = arena, .seen.arena = arena};
    const char *own = ce_path(arena, folder, "CMakeFiles");
    ce_strs names = {0};
    ce_error_free(ce_os_list(arena, own, &names));
    for (size_t i = 0; i < names.len; i++)
        if (ce_glob("impl-*.ninja", names.at[i]))
            read_commands(&r, ce_path(arena, own, names.at[i]));
    read_commands(&r, ce_path(arena, folder, "build.ninja"));
    if (r.records.generated)
        read_ninja_log(&r);
    else
        read_targets(&r);
    return r.records;
}
