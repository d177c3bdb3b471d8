#include "project/tables/poetry_versions.h"

#include "base/version.h"
#include "requirement/specifier.h"

/* The first release past those that share the parts up to and including `last`. */
static const char *next_after(ce_arena *arena, const char *release, int last)
{
    return ce_format(arena, "%s%s%d", last ? ce_version_head(arena, release, last) : "",
                     last ? "." : "", ce_version_part(release, last) + 1);
}

static void add_piece(ce_arena *arena, const char *sign, const char *version, bool for_python,
                      ce_strs *out)
{
    version += *version == 'v';
    if (ce_streq(version, "*"))
        return;
    if (ce_ends_with(version, ".x"))
        version = ce_replace(arena, version, ".x", ".*");
    const char *release = ce_py_release(arena, version);
    int parts = ce_version_parts(release), last = 0;
    bool exact = !*sign || ce_streq(sign, "=") || ce_streq(sign, "==");
    if (!exact && !ce_streq(sign, "!=") && ce_ends_with(version, ".*"))
        version = release;
    if (exact) {
        bool series = for_python && parts < 3 && !strchr(version, '*');
        CE_PUSH(arena, *out, ce_format(arena, "==%s%s", version, series ? ".*" : ""));
    } else if ((ce_streq(sign, "^") || ce_streq(sign, "~")) && ce_version_valid(release)) {
        /* A caret keeps the first part that is not 0, and a tilde the first two parts. */
        while (last + 1 < parts && (*sign == '^' ? !ce_version_part(release, last) : last < 1))
            last++;
        /* pip takes a local part only in an exact version, and the project means that build. */
        if (strchr(version, '+')) {
            CE_PUSH(arena, *out, ce_format(arena, "==%s", version));
            return;
        }
        CE_PUSH(arena, *out, ce_format(arena, ">=%s", version));
        CE_PUSH(arena, *out, ce_format(arena, "<%s", next_after(arena, release, last)));
    } else {
        CE_PUSH(arena, *out, ce_format(arena, "%s%s", sign, version));
    }
}

/* Commas and spaces both mean "and", and a space may follow a sign. */
static ce_strs one_alternative(ce_arena *arena, const char *text, bool for_python)
{
    ce_strs out = {0};
    while (*(text += strspn(text, ", "))) {
        const char *sign = ce_strndup(arena, text, strspn(text, "<>=!~^"));
        text += strlen(sign);
        text += strspn(text, " ");
        const char *version = ce_strndup(arena, text, strcspn(text, ", <>="));
        text += strlen(version);
        add_piece(arena, sign, version, for_python, &out);
    }
    return out;
}

/* The bound of an alternative on the side of `sign`, which is '<' or '>', or NULL. */
static const char *bound_of(ce_arena *arena, ce_strs specifiers, char sign)
{
    for (size_t i = 0; i < specifiers.len; i++) {
        const char *specifier = specifiers.at[i], *version = ce_specifier_version(specifier);
        const char *release = ce_py_release(arena, version);
        bool compatible = *specifier == '~';
        if (*specifier == sign)
            return specifier;
        if ((*specifier != '=' && !compatible) || !ce_version_valid(release))
            continue;
        if (sign == '>' || (!compatible && !strchr(version, '*')))
            return ce_format(arena, "%c=%s", sign, release);
        return ce_format(
            arena, "<%s",
            next_after(arena, release, CE_MAX(ce_version_parts(release) - 1 - compatible, 0)));
    }
    return NULL;
}

static const char *widest(ce_arena *arena, ce_strs alternatives, bool for_python, char sign)
{
    const char *best = NULL;
    for (size_t i = 0; i < alternatives.len; i++) {
        const char *bound =
            bound_of(arena, one_alternative(arena, alternatives.at[i], for_python), sign);
        if (!bound)
            return NULL;
        int side =
            best ? ce_py_version_compare(ce_specifier_version(bound), ce_specifier_version(best))
                 : 0;
        if (!best || (sign == '<' ? side > 0 : side < 0))
            best = bound;
    }
    return best;
}

const char *ce_poetry_specifiers(ce_arena *arena, const char *constraint, bool for_python)
{
    ce_strs alternatives = ce_split(arena, constraint, "|"), range = {0};
    if (alternatives.len == 1)
        range = one_alternative(arena, alternatives.at[0], for_python);
    for (const char *sign = "><"; alternatives.len > 1 && *sign; sign++) {
        const char *bound = widest(arena, alternatives, for_python, *sign);
        if (bound)
            CE_PUSH(arena, range, bound);
    }
    return ce_join(arena, range, ",");
}

bool ce_poetry_allows(ce_arena *arena, const char *constraint, bool for_python, const char *version)
{
    ce_strs alternatives = ce_split(arena, constraint, "|");
    for (size_t i = 0; i < alternatives.len; i++)
        if (ce_specifiers_allow(one_alternative(arena, alternatives.at[i], for_python), version))
            return true;
    return !alternatives.len;
}

ce_error *ce_poetry_holds(const ce_table_file *file, const ce_data *entry,
                          const ce_marker_facts *facts, bool *holds)
{
    CE_TRY(ce_table_holds(file, entry, "markers", facts, holds));
    const char *platform = ce_data_text(entry, "platform");
    if (*holds && facts->python)
        *holds = ce_poetry_allows(file->arena, ce_data_text(entry, "python"), true, facts->python);
    if (!*holds || !platform)
        return NULL;
    bool negated = *platform == '!';
    const char *marker =
        ce_format(file->arena, "sys_platform %s '%s'", negated ? "not in" : "in", platform);
    return ce_table_error(file, entry, ce_marker_holds(file->arena, marker, facts, holds));
}

ce_error *ce_poetry_requirement(const ce_table_file *file, const char *name, const ce_data *entry,
                                ce_required *out)
{
    if (entry->kind != CE_DATA_TABLE)
        CE_TRY(ce_table_expect(file, entry, CE_DATA_STRING));
    const char *constraint = entry->text ? entry->text : ce_data_text(entry, "version");
    return ce_table_named(file, entry, name, ce_data_get(entry, "extras"),
                          ce_poetry_specifiers(file->arena, constraint, false), out);
}
