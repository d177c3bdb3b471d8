/* pip's requirements files, with the files that they include. */
#include "base/path.h"
#include "platform/file.h"
#include "project/files/conda_names.h"
#include "project/files/readers.h"
#include "project/files/reading.h"
#include "requirement/specifier.h"

enum { MOST_FILES = 64 };

typedef struct {
    ce_arena *arena;
    const ce_declared_options *options;
    ce_declared *out;
    bool constraints, conda;
    ce_origin origin;
} reader;

typedef enum {
    INCLUDE,
    CONSTRAIN,
    EDITABLE,
    INDEX,
    EXTRA_INDEX,
    FIND_LINKS,
    HASH,
    HARMLESS
} meaning;

typedef struct {
    const char *full, *brief;
    meaning meaning;
} option;

static const option known_options[] = {
    {"--requirement", "-r", INCLUDE},
    {"--constraint", "-c", CONSTRAIN},
    {"--editable", "-e", EDITABLE},
    {"--index-url", "-i", INDEX},
    {"--extra-index-url", NULL, EXTRA_INDEX},
    {"--find-links", "-f", FIND_LINKS},
    {"--hash", NULL, HASH},
    {"--require-hashes", NULL, HARMLESS},
    {"--prefer-binary", NULL, HARMLESS},
    {"--use-feature", NULL, HARMLESS},
    {"--no-cache-dir", NULL, HARMLESS},
    {"--upgrade", "-U", HARMLESS},
};

static ce_error *read_file(reader r, const char *path);

/* Finds the option of "-r FILE", "-rFILE", "--requirement FILE" or "--requirement=FILE". */
static const option *find_option(ce_arena *arena, const char *text, const char **value)
{
    for (size_t i = 0; i < CE_COUNT(known_options); i++) {
        const option *row = &known_options[i];
        const char *name = ce_starts_with_case(text, row->full) ? row->full : row->brief;
        if (!name || !ce_starts_with_case(text, name))
            continue;
        const char *rest = text + strlen(name);
        rest = ce_trim(arena, rest + (*rest == '='));
        size_t length = strlen(rest);
        bool quoted = length > 1 && strchr("\"'", *rest) && rest[length - 1] == *rest;
        *value = quoted ? ce_strndup(arena, rest + 1, length - 2) : rest;
        return row;
    }
    return NULL;
}

static ce_error *include(reader r, const char *name, bool constraints)
{
    if (strstr(name, "://"))
        return ce_hint(ce_fail(CE_BAD_INPUT, "it includes a file by its URL"),
                       "download that file and include it by its path");
    r.constraints |= constraints;
    if (ce_starts_with(name, "file:"))
        name += strlen("file:");
    return read_file(r, ce_location_resolve(r.arena, name, r.origin, r.out->folder));
}

static ce_error *add_hash(const reader *r, ce_required *required, const char *value)
{
    const char *hash = ce_lower(r->arena, value), *colon = strchr(hash, ':');
    if (colon && ce_glob("sha???:?*", hash) && ce_is_hex(colon + 1, strlen(colon + 1)))
        CE_PUSH(r->arena, required->hashes, hash);
    else
        ce_declared_warn(r->arena, r->out, r->origin, "\"%.80s\" is not a hash", value);
    return NULL;
}

/* `required` is the package on the same line, or NULL. */
static ce_error *read_option(const reader *r, const char *text, ce_required *required)
{
    const char *value = NULL;
    const option *row = find_option(r->arena, text, &value);
    if (!row)
        ce_declared_warn(r->arena, r->out, r->origin, "the option %.80s is passed over", text);
    if (!row || row->meaning == HARMLESS || row->meaning == EDITABLE)
        return NULL;
    if (row->meaning == HASH)
        return required ? add_hash(r, required, value) : NULL;
    CE_TRY(ce_check_argument(r->arena, value));
    if (row->meaning == INCLUDE || row->meaning == CONSTRAIN)
        return include(*r, value, row->meaning == CONSTRAIN);
    if (strstr(value, "://"))
        value = ce_strndup(r->arena, value, strcspn(value, " "));
    if (row->meaning == FIND_LINKS || !ce_starts_with_case(value, "file:"))
        value = ce_location_resolve(r->arena, value, r->origin, r->out->folder);
    CE_TRY(ce_check_argument(r->arena, value));
    if (row->meaning == FIND_LINKS)
        ce_stated_add(r->arena, &r->out->find_links, value, r->origin);
    else if (row->meaning == EXTRA_INDEX)
        ce_stated_add(r->arena, &r->out->extra_indexes, value, r->origin);
    else if (required)
        required->index = value;
    else
        r->out->index = (ce_stated){.value = value, .origin = r->origin};
    return NULL;
}

/* Splits a line before each word that starts with "-" and a letter or another "-". */
static ce_strs split_at_options(ce_arena *arena, const char *line)
{
    ce_strs pieces = {0};
    const char *start = line;
    char quote = 0;
    for (const char *at = line;; at++) {
        bool starts = at > start && *at == '-' && ce_is_space(at[-1]) && !quote &&
                      (at[1] == '-' || ce_is_alpha(at[1]));
        if (starts || !*at) {
            CE_PUSH(arena, pieces, ce_trim(arena, ce_strndup(arena, start, (size_t)(at - start))));
            start = at;
        }
        if (!*at)
            return pieces;
        if (*at == quote)
            quote = 0;
        else if (!quote && strchr("\"'", *at) && at > line && ce_is_space(at[-1]))
            quote = *at;
    }
}

static ce_error *add_required(const reader *r, const ce_required *required)
{
    bool holds;
    CE_TRY(ce_marker_holds(r->arena, required->requirement.marker, &r->options->markers, &holds));
    /* Ubuntu's pip used to freeze this, and no index has it. */
    if (!holds || ce_streq(required->requirement.name, "pkg-resources"))
        return NULL;
    if (!r->constraints)
        CE_PUSH(r->arena, r->out->dependencies, *required);
    else if (required->requirement.name)
        CE_PUSH(r->arena, r->out->constraints, *required);
    return NULL;
}

static ce_error *read_line(const reader *r, const char *line)
{
    ce_strs pieces = split_at_options(r->arena, line);
    const char *package = *line == '-' ? NULL : line, *value = NULL;
    bool editable = false;
    if (package)
        package = pieces.at[0];
    for (size_t i = 0; !package && i < pieces.len; i++) {
        const option *row = find_option(r->arena, pieces.at[i], &value);
        editable = row && row->meaning == EDITABLE;
        package = editable ? value : NULL;
    }
    ce_required required = {0};
    if (package) {
        /* After -e, even a bare word is a folder. */
        if (editable && *package && !strpbrk(package, "/\\:@") && !strchr(".-", *package))
            package = ce_format(r->arena, "./%s", package);
        ce_error *err = ce_required_parse(r->arena, package, r->origin, r->out->folder, &required);
        if (err && strpbrk(package, "$/\\")) {
            ce_declared_warn(r->arena, r->out, r->origin, "%s, so it is passed over", err->message);
            ce_error_free(err);
            return NULL;
        }
        CE_TRY(err);
        required.editable = editable;
    }
    for (size_t i = *line != '-'; i < pieces.len; i++)
        CE_TRY(read_option(r, pieces.at[i], package ? &required : NULL));
    return package ? add_required(r, &required) : NULL;
}

static char *without_comment(ce_arena *arena, const char *line)
{
    const char *at = line;
    while (*at && !(*at == '#' && (at == line || ce_is_space(at[-1]))))
        at++;
    return ce_trim(arena, ce_strndup(arena, line, (size_t)(at - line)));
}

/* `conda list --export` writes NAME=VERSION=BUILD, and `conda list --explicit` writes URLs. */
static bool is_conda_list(ce_strs lines)
{
    for (size_t i = 0; i < lines.len; i++) {
        const char *line = lines.at[i], *first = line + strcspn(line, "=<>!~;#@:/ ");
        if (ce_starts_with(line, "@EXPLICIT") || ce_starts_with(line, "# $ conda create --name"))
            return true;
        if (*line != '-' && *first == '=' && ce_is_digit(first[1]) &&
            first[1 + strcspn(first + 1, "=<>!~,;# ")] == '=')
            return true;
    }
    return false;
}

static ce_error *read_any_line(const reader *r, const char *line)
{
    if (!*line || ce_streq(line, "@EXPLICIT"))
        return NULL;
    /* People add pip's own lines to such a list. */
    if (r->conda && *line != '-' && !ce_starts_with(line, "git+") && !strpbrk(line, "@;[+"))
        return ce_add_conda_spec(r->arena, line, r->origin, r->out);
    return read_line(r, line);
}

static ce_error *read_file(reader r, const char *path)
{
    const char *real = ce_os_realpath(r.arena, path);
    const char *key = ce_format(r.arena, "%d%s", r.constraints, real ? real : path);
    if (ce_strs_has(r.out->included, key))
        return NULL;
    if (r.out->included.len == MOST_FILES)
        return ce_fail(CE_BAD_INPUT, "more than %d files are included", MOST_FILES);
    CE_PUSH(r.arena, r.out->included, key);
    char *text;
    CE_TRY(ce_declared_text(r.arena, path, r.out, &text));
    /* Text pasted from a web page has no-break spaces. */
    ce_strs lines = ce_split_all(r.arena, ce_replace(r.arena, text, "\xc2\xa0", " "), '\n');
    r.conda = !r.constraints && is_conda_list(lines);
    for (size_t i = 0; i < lines.len; i++) {
        r.origin = (ce_origin){.file = path, .line = i + 1};
        ce_buf whole = {.arena = r.arena};
        const char *piece = without_comment(r.arena, lines.at[i]);
        while (ce_ends_with(piece, "\\")) {
            ce_buf_add_bytes(&whole, piece, strlen(piece) - 1);
            ce_buf_add_char(&whole, ' ');
            piece = i + 1 < lines.len ? without_comment(r.arena, lines.at[++i]) : "";
        }
        ce_buf_add(&whole, piece);
        const char *line = ce_trim(r.arena, ce_buf_text(&whole));
        CE_TRY(ce_error_at(r.arena, read_any_line(&r, line), r.origin));
    }
    return NULL;
}

ce_error *ce_read_requirement_line(ce_arena *arena, const char *line, ce_origin origin,
                                   const ce_declared_options *options, ce_declared *out)
{
    reader r = {.arena = arena, .options = options, .out = out, .origin = origin};
    line = without_comment(arena, line);
    return *line ? ce_error_at(arena, read_line(&r, line), origin) : NULL;
}

ce_error *ce_read_requirements(ce_arena *arena, const char *path,
                               const ce_declared_options *options, ce_declared *out)
{
    CE_TRY(read_file((reader){.arena = arena, .options = options, .out = out}, path));
    out->closed = out->dependencies.len > 0;
    for (size_t i = 0; i < out->dependencies.len; i++) {
        const ce_required *one = &out->dependencies.at[i];
        out->closed &= one->hashes.len &&
                       (one->location || ce_specifiers_pinned(arena, one->requirement.specifiers));
    }
    return NULL;
}
