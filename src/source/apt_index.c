#include "source/apt_index.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/path.h"
#include "base/version.h"

typedef struct {
    const char *name, *version, *file, *size, *sha256;
    size_t line; /* its first; 0 until it has a field */
} stanza;

static const int64_t largest_package = INT64_C(1) << 40;

/* These texts go into addresses, receipts and locks. */
static bool is_plain(const char *text, const char *others)
{
    if (!ce_is_alpha(*text) && !ce_is_digit(*text))
        return false;
    for (; *text; text++)
        if (!ce_is_alpha(*text) && !ce_is_digit(*text) && !strchr(others, *text))
            return false;
    return true;
}

static ce_error *finish(ce_arena *arena, const stanza *s, const char *ending, ce_apt_packages *out)
{
    if (!s->name || !s->version || !s->file || !s->size || !s->sha256)
        return ce_fail(CE_BAD_INPUT,
                       "the entry at line %zu lacks its name, version, file, size or SHA-256",
                       s->line);
    ce_apt_package package = {.name = s->name,
                              .version = s->version,
                              .file = s->file + (ce_starts_with(s->file, "./") ? 2 : 0),
                              .sha256 = ce_lower(arena, s->sha256)};
    if (*s->file == '/' || strstr(s->file, "://") ||
        ce_strs_has(ce_split(arena, s->file, "/\\"), ".."))
        return ce_fail(CE_BAD_INPUT, "the path at line %zu, %.200s, leaves the repository", s->line,
                       s->file);
    if (!ce_ends_with(s->name, ending))
        return NULL;
    if (!is_plain(s->name, ".+-") || !ce_is_digit(*s->version) || !is_plain(s->version, ".+-~") ||
        !is_plain(package.file, "._+-~/") || !ce_path_is_contained(package.file) ||
        !ce_is_hex(package.sha256, CE_SHA256_DIGITS) || !ce_parse_count(s->size, &package.size) ||
        !package.size || package.size >= largest_package)
        return ce_fail(CE_BAD_INPUT, "the entry at line %zu has a value that is not valid",
                       s->line);
    CE_PUSH(arena, *out, package);
    return NULL;
}

/* A line that starts with a space continues a field, and none that is read here has such lines. */
static ce_error *read_field(ce_arena *arena, const char *line, size_t length, size_t number,
                            stanza *s)
{
    const struct {
        const char *name;
        const char **value;
    } fields[] = {
        {.name = "package:", .value = &s->name},  {.name = "version:", .value = &s->version},
        {.name = "filename:", .value = &s->file}, {.name = "size:", .value = &s->size},
        {.name = "sha256:", .value = &s->sha256},
    };
    bool continues = ce_is_space(*line);
    if (continues ? !s->line : line[strcspn(line, ": \n")] != ':')
        return ce_fail(CE_BAD_INPUT, "line %zu is not a field of a package", number);
    s->line = s->line ? s->line : number;
    for (size_t i = 0; i < CE_COUNT(fields); i++) {
        size_t start = strlen(fields[i].name);
        if (!ce_starts_with_case(line, fields[i].name))
            continue;
        if (*fields[i].value)
            return ce_fail(CE_BAD_INPUT, "line %zu repeats a field", number);
        *fields[i].value = ce_trim(arena, ce_strndup(arena, line + start, length - start));
    }
    return NULL;
}

ce_error *ce_apt_index_parse(ce_arena *arena, const char *text, const char *ending,
                             ce_apt_packages *out)
{
    *out = (ce_apt_packages){0};
    if (!text[strspn(text, " \t\n")])
        return ce_fail(CE_BAD_INPUT, "it is empty");
    stanza s = {0};
    size_t number = 1;
    for (const char *line = text; *line; number++) {
        size_t length = strcspn(line, "\n");
        if (strspn(line, " \t") < length) {
            CE_TRY(read_field(arena, line, length, number, &s));
        } else if (s.line) {
            CE_TRY(finish(arena, &s, ending, out));
            s = (stanza){0};
        }
        if (!line[length])
            return ce_fail(CE_BAD_INPUT, "it ends in the middle of line %zu", number);
        line += length + 1;
    }
    return s.line ? finish(arena, &s, ending, out) : NULL;
}

const char *ce_apt_index_text(ce_arena *arena, ce_apt_packages packages)
{
    ce_buf text = {.arena = arena};
    for (size_t i = 0; i < packages.len; i++) {
        const ce_apt_package *p = &packages.at[i];
        ce_buf_format(&text, "Package: %s\nVersion: %s\nFilename: %s\nSize: %lld\nSHA256: %s\n\n",
                      p->name, p->version, p->file, (long long)p->size, p->sha256);
    }
    return ce_buf_text(&text);
}

/* NVIDIA's versions are dotted numbers, with a revision after a dash. */
static bool is_newer(const char *a, const char *b)
{
    int order = ce_version_compare(a, b);
    const char *its = strrchr(a, '-'), *other = strrchr(b, '-');
    return (order ? order : ce_version_compare(its ? its + 1 : "0", other ? other + 1 : "0")) > 0;
}

ce_apt_packages ce_apt_newest(ce_arena *arena, ce_apt_packages packages)
{
    ce_apt_packages newest = {0};
    ce_map places = {.arena = arena};
    for (size_t i = 0; i < packages.len; i++) {
        const ce_apt_package *package = &packages.at[i];
        size_t at = 0;
        if (!newest.at || !ce_map_get(&places, package->name, &at)) {
            ce_map_put(&places, package->name, newest.len);
            CE_PUSH(arena, newest, *package);
        } else if (is_newer(package->version, newest.at[at].version)) {
            newest.at[at] = *package;
        }
    }
    return newest;
}
