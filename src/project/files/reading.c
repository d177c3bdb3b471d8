#include "project/files/reading.h"

#include "base/path.h"
#include "base/text.h"
#include "platform/file.h"

enum { MOST_WARNINGS = 50, MOST_VALUES = 100 };

const char *ce_origin_text(ce_arena *arena, const char *folder, ce_origin origin)
{
    if (!origin.file)
        return "the command line";
    const char *below = folder ? ce_path_below(origin.file, folder) : NULL;
    const char *file = ce_os_native_path(arena, ce_is_empty(below) ? origin.file : below);
    return origin.line ? ce_format(arena, "%s, line %zu", file, origin.line) : file;
}

ce_error *ce_declared_text(ce_arena *arena, const char *path, ce_declared *out, char **text)
{
    CE_TRY(ce_read_text(arena, path, CE_LARGEST_PROJECT_FILE, text));
    ce_strs_add(arena, &out->files, path);
    return NULL;
}

ce_error *ce_error_at(ce_arena *arena, ce_error *error, ce_origin origin)
{
    if (!error || !origin.file)
        return error;
    return ce_context(error, "%s", ce_origin_text(arena, NULL, origin));
}

void ce_declared_warn(ce_arena *arena, ce_declared *out, ce_origin origin, const char *format, ...)
{
    if (out->warnings.len >= MOST_WARNINGS)
        return;
    va_list args;
    va_start(args, format);
    const char *text = ce_vformat(arena, format, args);
    va_end(args);
    text = ce_format(arena, "%s: %s", ce_origin_text(arena, out->folder, origin), text);
    ce_strs_add(arena, &out->warnings, ce_printable(arena, ce_redact(arena, text), false));
}

ce_error *ce_check_argument(ce_arena *arena, const char *text)
{
    bool plain = *text && *text != '-';
    for (const char *at = text; plain && *at; at++)
        plain = (unsigned char)*at >= ' ' && *at != '\x7f';
    if (plain)
        return NULL;
    return ce_hint(ce_fail(CE_BAD_INPUT, "\"%.100s\" is not a package, a path or a URL",
                           ce_printable(arena, ce_redact(arena, text), false)),
                   "it cannot be empty, start with \"-\" or hold a control character");
}

void ce_state(ce_stated *fact, const char *value, ce_origin origin)
{
    if (!fact->value && value)
        *fact = (ce_stated){.value = value, .origin = origin};
}

void ce_stated_add(ce_arena *arena, ce_stated_list *list, const char *value, ce_origin origin)
{
    for (size_t i = 0; i < list->len; i++)
        if (ce_streq(list->at[i].value, value))
            return;
    if (list->len < MOST_VALUES)
        CE_PUSH(arena, *list, (ce_stated){.value = value, .origin = origin});
}

const char *ce_find_any_case(ce_arena *arena, const char *folder, const char *name)
{
    ce_strs names;
    if (!ce_ok(ce_os_list(arena, folder, &names)))
        return NULL;
    if (ce_strs_has(names, name))
        return ce_path(arena, folder, name);
    for (size_t i = 0; i < names.len; i++)
        if (ce_streq_case(names.at[i], name))
            return ce_path(arena, folder, names.at[i]);
    return NULL;
}

size_t ce_framework_rank(const ce_declared_options *options, const char *name)
{
    size_t rank = name ? 0 : options->framework_packages.len;
    while (rank < options->framework_packages.len &&
           !ce_glob(options->framework_packages.at[rank], name))
        rank++;
    return rank;
}

bool ce_is_framework_package(const ce_declared_options *options, const char *name)
{
    return ce_framework_rank(options, name) < options->framework_packages.len;
}

void ce_set_itself(ce_arena *arena, ce_declared *out, ce_origin origin)
{
    if (out->itself.location)
        return;
    out->itself.location = ce_path_parent(arena, origin.file);
    out->itself.editable = true;
    out->itself.origin = origin;
}

void ce_name_itself(ce_arena *arena, ce_declared *out, const char *name)
{
    ce_requirement parsed;
    if (!out->itself.requirement.name && ce_ok(ce_requirement_parse(arena, name, &parsed)))
        out->itself.requirement.name = parsed.name;
}

void ce_add_build_requires(ce_arena *arena, ce_required *package, ce_required_list more)
{
    for (size_t i = 0; i < more.len && package->build_requires.len < MOST_VALUES; i++)
        if (!more.at[i].location)
            ce_strs_add(arena, &package->build_requires,
                        ce_requirement_text(arena, &more.at[i].requirement));
}

void ce_add_python_limits(ce_arena *arena, ce_declared *out, const char *text, ce_origin origin)
{
    ce_requirement limits;
    if (!ce_ok(ce_requirement_parse(arena, ce_format(arena, "python %s", text), &limits)))
        ce_declared_warn(arena, out, origin, "\"%.80s\" is no limit on Python's version", text);
    else if (limits.specifiers.len)
        ce_stated_add(arena, &out->python, ce_join(arena, limits.specifiers, ","), origin);
}
