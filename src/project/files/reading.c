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
