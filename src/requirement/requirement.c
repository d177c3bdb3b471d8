#include "requirement/requirement.h"

#include "base/path.h"
#include "machine/machine.h"
#include "requirement/specifier.h"

enum { LONGEST_REQUIREMENT = 4096 };

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (ce_is_alpha(text[length]) || ce_is_digit(text[length]) ||
           (length && text[length] && strchr("-_.", text[length])))
        length++;
    return length;
}

char *ce_package_name(ce_arena *arena, const char *name)
{
    return ce_join(arena, ce_split(arena, ce_lower(arena, name), "-_."), "-");
}

bool ce_wheel_name_parse(ce_arena *arena, const char *file, ce_wheel_name *out)
{
    if (!ce_ends_with_case(file, ".whl"))
        return false;
    ce_strs pieces = ce_split_all(arena, ce_strndup(arena, file, strlen(file) - 4), '-');
    if (pieces.len != 5 && pieces.len != 6)
        return false;
    *out = (ce_wheel_name){
        .name = ce_package_name(arena, pieces.at[0]),
        .version = ce_replace(arena, ce_lower(arena, pieces.at[1]), "%2b", "+"),
        .pythons = ce_split(arena, pieces.at[pieces.len - 3], "."),
        .abis = ce_split(arena, pieces.at[pieces.len - 2], "."),
        .platforms = ce_split(arena, pieces.at[pieces.len - 1], "."),
    };
    return *out->name && !out->name[name_length(out->name)] && ce_py_version_valid(out->version);
}

const char *ce_wheel_processor(const char *platform)
{
    const char *dash = strchr(platform, '-');
    return !dash || ce_streq(dash, "-sbsa") ? "aarch64" : dash + 1;
}

static bool suits_python(ce_arena *arena, const ce_wheel_name *wheel, const char *tag)
{
    if (ce_strs_has(wheel->abis, tag) || ce_strs_has(wheel->abis, ce_format(arena, "%sm", tag)))
        return true;
    bool pure = ce_strs_has(wheel->abis, "none");
    bool stable = ce_strs_has(wheel->abis, "abi3") && !ce_ends_with(tag, "t");
    for (size_t i = 0; i < wheel->pythons.len; i++) {
        const char *python = wheel->pythons.at[i];
        bool onwards =
            ce_starts_with(python, "py3") ? pure : ce_starts_with(python, "cp3") && stable;
        const char *oldest = onwards && python[3] ? python + 3 : "0";
        if ((pure && ce_streq(python, tag)) ||
            (onwards && ce_py_version_compare(oldest, tag + 3) <= 0))
            return true;
    }
    return false;
}

bool ce_wheel_suits(ce_arena *arena, const ce_wheel_name *wheel, const char *tag,
                    const char *platform)
{
    if (tag && !suits_python(arena, wheel, tag))
        return false;
    if (!platform || ce_strs_has(wheel->platforms, "any"))
        return true;
    const char *pattern = ce_platform_is_windows(platform)
                              ? "win_amd64"
                              : ce_format(arena, "*linux*_%s", ce_wheel_processor(platform));
    for (size_t i = 0; i < wheel->platforms.len; i++)
        if (ce_glob(pattern, wheel->platforms.at[i]))
            return true;
    return false;
}

static void add_specifier(ce_arena *arena, ce_requirement *out, const char *specifier)
{
    const char *plus = strchr(specifier, '+');
    if (plus && ce_starts_with(specifier, "=="))
        out->local = plus + 1;
    CE_PUSH(arena, out->specifiers, specifier);
}

/* Pins the requirement to the wheel that a path or URL ends with, if it does. */
static bool read_location(ce_arena *arena, const char *location, ce_requirement *out)
{
    const char *path = ce_replace(arena, ce_trim(arena, location), "\\", "/");
    ce_wheel_name wheel;
    if (!ce_wheel_name_parse(arena, ce_path_name(ce_strndup(arena, path, strcspn(path, "#?"))),
                             &wheel))
        return false;
    out->name = wheel.name;
    add_specifier(arena, out, ce_format(arena, "==%s", wheel.version));
    return true;
}

static bool read_specifiers(ce_arena *arena, const char *text, ce_requirement *out)
{
    const char *packed = ce_join(arena, ce_split(arena, ce_lower(arena, text), " \t()"), "");
    ce_strs pieces = ce_split(arena, packed, ",");
    for (size_t i = 0; i < pieces.len; i++) {
        const char *piece = pieces.at[i];
        if (piece[0] == '=' && ce_is_digit(piece[1]))
            piece = ce_format(arena, "=%s%s", piece, strpbrk(piece, "+*") ? "" : ".*");
        if (!ce_specifier_valid(piece))
            return false;
        add_specifier(arena, out, piece);
    }
    return true;
}

static bool read_requirement(ce_arena *arena, const char *text, ce_requirement *out)
{
    size_t length = name_length(text);
    const char *rest = text + length + strspn(text + length, " \t");
    if (*rest != '@' && *rest != '[' && read_location(arena, text, out))
        return true;
    if (!length)
        return false;
    out->name = ce_package_name(arena, ce_strndup(arena, text, length));
    if (*rest == '[') {
        const char *end = strchr(rest, ']');
        if (!end)
            return false;
        ce_strs extras = ce_split(arena, ce_strndup(arena, rest, (size_t)(end - rest)), "[, \t");
        for (size_t i = 0; i < extras.len; i++) {
            if (extras.at[i][name_length(extras.at[i])])
                return false;
            ce_strs_add(arena, &out->extras, ce_package_name(arena, extras.at[i]));
        }
        rest = end + 1 + strspn(end + 1, " \t");
    }
    if (*rest != '@')
        return read_specifiers(arena, rest, out);
    read_location(arena, rest + 1, out);
    return true;
}

ce_error *ce_requirement_parse(ce_arena *arena, const char *text, ce_requirement *out)
{
    *out = (ce_requirement){0};
    size_t end = strcspn(text, ";");
    if (text[end])
        out->marker = ce_trim(arena, text + end + 1);
    if (strlen(text) <= LONGEST_REQUIREMENT &&
        read_requirement(arena, ce_trim(arena, ce_strndup(arena, text, end)), out))
        return NULL;
    return ce_hint(ce_fail(CE_BAD_INPUT, "\"%.100s\" is not a requirement", text),
                   "write it as pip takes it, such as tensorflow==2.4.1 or jax[cuda12]>=0.6");
}

char *ce_requirement_text(ce_arena *arena, const ce_requirement *requirement)
{
    const char *extras = requirement->extras.len
                             ? ce_format(arena, "[%s]", ce_join(arena, requirement->extras, ","))
                             : "";
    return ce_format(arena, "%s%s%s", requirement->name, extras,
                     ce_join(arena, requirement->specifiers, ","));
}
