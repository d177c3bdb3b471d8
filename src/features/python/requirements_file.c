/* requirements.txt, with the files that it includes. */
#include "base/map.h"
#include "base/path.h"
#include "platform/file.h"
#include "requirement/requirement.h"

enum { LARGEST_FILE = 4 * 1024 * 1024, MOST_FILES = 64 };

typedef struct {
    ce_arena *arena;
    const ce_marker_facts *facts;
    ce_requirements_file *out;
    ce_requirements constraints;
    ce_strs seen;
} reader;

static ce_error *read_file(reader *r, const char *path, bool constraints);

/* The value of "-r FILE", "-rFILE", "--requirement FILE" or "--requirement=FILE", else NULL. */
static const char *option_value(ce_arena *arena, const char *line, const char *brief,
                                const char *full)
{
    const char *name = ce_starts_with_case(line, full) ? full : brief;
    if (!name || !ce_starts_with_case(line, name))
        return NULL;
    const char *rest = line + strlen(name);
    char *value = ce_trim(arena, rest + (*rest == '='));
    size_t length = strlen(value);
    if (length > 1 && strchr("\"'", *value) && value[length - 1] == *value)
        return ce_strndup(arena, value + 1, length - 2);
    return value;
}

static ce_error *include(reader *r, const char *from, const char *name, bool constraints)
{
    if (strstr(name, "://"))
        return ce_hint(ce_fail(CE_BAD_INPUT, "it includes a file by its URL"),
                       "download that file and include it by its path");
    name = ce_replace(r->arena, name, "\\", "/");
    const char *folder = ce_os_is_absolute(name) ? "" : ce_path_parent(r->arena, from);
    return read_file(r, ce_path(r->arena, folder, name), constraints);
}

static void note_index(reader *r, const char *url)
{
    ce_strs pieces = ce_split(r->arena, ce_lower(r->arena, url), "/");
    for (size_t i = pieces.len; i-- > 2;) {
        const char *piece = pieces.at[i];
        if (ce_starts_with(piece, "cu") && ce_is_digit(piece[2]))
            r->out->index_variant = piece;
    }
}

static ce_error *read_option(reader *r, const char *path, const char *line, bool constraints)
{
    static const char *const indexes[][2] = {
        {"-i", "--index-url"}, {NULL, "--extra-index-url"}, {"-f", "--find-links"}};
    const char *value = option_value(r->arena, line, "-r", "--requirement");
    if (value)
        return include(r, path, value, constraints);
    value = option_value(r->arena, line, "-c", "--constraint");
    if (value)
        return include(r, path, value, true);
    for (size_t i = 0; i < CE_COUNT(indexes); i++) {
        value = option_value(r->arena, line, indexes[i][0], indexes[i][1]);
        if (value)
            note_index(r, value);
    }
    return NULL;
}

/* The text before a word that starts with `mark`. */
static char *cut_at(ce_arena *arena, const char *line, const char *mark)
{
    const char *at = line;
    while (*at && !(ce_starts_with(at, mark) && (at == line || ce_is_space(at[-1]))))
        at++;
    return ce_trim(arena, ce_strndup(arena, line, (size_t)(at - line)));
}

static ce_error *read_line(reader *r, const char *path, const char *line, bool constraints)
{
    if (*line == '-')
        return read_option(r, path, line, constraints);
    ce_requirement requirement;
    ce_error *err = ce_requirement_parse(r->arena, cut_at(r->arena, line, "--"), &requirement);
    if (err && (*line == '.' || strpbrk(line, "/\\$"))) {
        ce_error_free(err);
        return NULL;
    }
    CE_TRY(err);
    bool holds;
    CE_TRY(ce_marker_holds(r->arena, requirement.marker, r->facts, &holds));
    ce_requirements *list = constraints ? &r->constraints : &r->out->requirements;
    if (holds)
        CE_PUSH(r->arena, *list, requirement);
    return NULL;
}

static ce_error *read_file(reader *r, const char *path, bool constraints)
{
    const char *real = ce_os_realpath(r->arena, path);
    const char *key = ce_format(r->arena, "%d%s", constraints, real ? real : path);
    if (ce_strs_has(r->seen, key))
        return NULL;
    if (r->seen.len == MOST_FILES)
        return ce_fail(CE_BAD_INPUT, "more than %d files are included", MOST_FILES);
    CE_PUSH(r->arena, r->seen, key);
    char *text;
    CE_TRY(ce_read_text(r->arena, path, LARGEST_FILE, &text));
    /* Text pasted from a web page has no-break spaces. */
    ce_strs lines = ce_split_all(r->arena, ce_replace(r->arena, text, "\xc2\xa0", " "), '\n');
    for (size_t i = 0; i < lines.len; i++) {
        size_t number = i + 1;
        ce_buf whole = {.arena = r->arena};
        const char *piece = cut_at(r->arena, lines.at[i], "#");
        while (ce_ends_with(piece, "\\")) {
            ce_buf_add_bytes(&whole, piece, strlen(piece) - 1);
            ce_buf_add_char(&whole, ' ');
            piece = i + 1 < lines.len ? cut_at(r->arena, lines.at[++i], "#") : "";
        }
        ce_buf_add(&whole, piece);
        const char *line = ce_trim(r->arena, ce_buf_text(&whole));
        if (*line)
            CE_TRY(ce_context(read_line(r, path, line, constraints), "%s, line %zu",
                              ce_os_native_path(r->arena, path), number));
    }
    return NULL;
}

ce_error *ce_requirements_read(ce_arena *arena, const char *path, const ce_marker_facts *facts,
                               ce_requirements_file *out)
{
    *out = (ce_requirements_file){0};
    reader r = {.arena = arena, .facts = facts, .out = out};
    CE_TRY(read_file(&r, path, false));
    ce_map required = {.arena = arena};
    for (size_t i = 0; i < out->requirements.len; i++)
        ce_map_put(&required, out->requirements.at[i].name, i);
    for (size_t i = 0; i < r.constraints.len; i++)
        if (ce_map_get(&required, r.constraints.at[i].name, NULL))
            CE_PUSH(arena, out->requirements, r.constraints.at[i]);
    return NULL;
}
