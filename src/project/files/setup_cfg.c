/* setup.cfg: setuptools' arguments in sections. Other tools' sections are passed over. */
#include "project/files/readers.h"
#include "project/files/reading.h"

typedef struct {
    ce_arena *arena;
    const ce_declared_options *options;
    ce_declared *out, build;
    const char *section, *key;
    ce_origin origin;
} reader;

static ce_error *add_requirements(reader *r, const char *value, bool beside_key, ce_declared *into)
{
    bool files = ce_starts_with(value, "file:");
    /* On the key's own line, semicolons stand between requirements, unless one starts a marker. */
    bool several = beside_key && !strpbrk(value, "\"'");
    ce_strs pieces = files ? ce_split(r->arena, value + strlen("file:"), ", ")
                           : ce_split(r->arena, value, several ? ";" : "");
    for (size_t i = 0; i < pieces.len; i++) {
        const char *line = files ? ce_format(r->arena, "-r %s", pieces.at[i]) : pieces.at[i];
        if (!strstr(line, "%("))
            CE_TRY(ce_read_requirement_line(r->arena, line, r->origin, r->options, into));
    }
    return NULL;
}

static ce_error *read_value(reader *r, const char *value, bool beside_key)
{
    if (ce_streq(r->section, "metadata") && ce_streq(r->key, "name"))
        ce_name_itself(r->arena, r->out, value);
    if (ce_streq(r->section, "options.extras_require") &&
        ce_strs_has(r->options->markers.extras, r->key)) {
        ce_strs_add(r->arena, &r->out->extras_taken, r->key);
        return add_requirements(r, value, beside_key, r->out);
    }
    if (!ce_streq(r->section, "options"))
        return NULL;
    if (ce_streq(r->key, "python-requires"))
        ce_add_python_limits(r->arena, r->out, value, r->origin);
    if (ce_streq(r->key, "setup-requires"))
        return add_requirements(r, value, beside_key, &r->build);
    return ce_streq(r->key, "install-requires") ? add_requirements(r, value, beside_key, r->out)
                                                : NULL;
}

ce_error *ce_read_setup_cfg(ce_arena *arena, const char *path, const ce_declared_options *options,
                            ce_declared *out)
{
    reader r = {.arena = arena, .options = options, .out = out, .build.folder = out->folder};
    char *text;
    CE_TRY(ce_declared_text(arena, path, out, &text));
    ce_strs lines = ce_split_all(arena, text, '\n');
    size_t key_indent = 0;
    for (size_t i = 0; i < lines.len; i++) {
        const char *line = ce_trim(arena, lines.at[i]);
        size_t indent = strspn(lines.at[i], " \t"), length = strcspn(line, "=:");
        r.origin = (ce_origin){.file = path, .line = i + 1};
        if (!*line || *line == '#' || *line == ';')
            continue;
        if (r.key && indent > key_indent) {
            CE_TRY(read_value(&r, line, false));
        } else if (*line == '[' && strchr(line, ']')) {
            r.section = ce_lower(arena, ce_strndup(arena, line + 1, strcspn(line + 1, "]")));
            r.key = NULL;
        } else if (r.section && line[length]) {
            r.key = ce_package_name(arena, ce_trim(arena, ce_strndup(arena, line, length)));
            key_indent = indent;
            CE_TRY(read_value(&r, ce_trim(arena, line + length + 1), true));
        } else {
            ce_error *err = ce_fail(CE_BAD_INPUT, "\"%.100s\" is no section, key or value", line);
            return ce_error_at(arena,
                               ce_hint(err, "write KEY = VALUE below a [section], and indent "
                                            "the further lines of a value"),
                               r.origin);
        }
    }
    ce_add_build_requires(arena, &out->itself, r.build.dependencies);
    return NULL;
}
