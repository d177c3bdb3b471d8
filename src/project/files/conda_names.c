#include "project/files/conda_names.h"

#include "base/embedded.h"
#include "base/path.h"
#include "base/version.h"
#include "project/files/conda_spec.h"
#include "requirement/specifier.h"

enum { LONGEST_PATTERN = 64, LONGEST_WARNING = 300 };

typedef struct {
    const char *kind;     /* "" for a name in no row */
    const char *pip_name; /* conda's own unless the row has another */
    bool renamed, by_pattern;
} meaning;

typedef struct {
    ce_arena *arena;
    ce_conda_spec spec;
    ce_origin origin;
    ce_declared *out;
} adding;

static bool row_has(const char *names, const char *name, bool *by_pattern)
{
    while (*names != '\n') {
        char pattern[LONGEST_PATTERN] = "";
        size_t length = strcspn(names, " \n");
        memcpy(pattern, names, CE_MIN(length, sizeof pattern - 1));
        *by_pattern = strchr(pattern, '*') != NULL;
        if (ce_glob(pattern, name))
            return true;
        names += length + (names[length] == ' ');
    }
    return false;
}

static meaning look_up(ce_arena *arena, const char *name)
{
    const char *row = ce_embedded("project/files/data/conda-names.tsv");
    for (; *row; row = strchr(row, '\n') + 1) {
        if (*row == '#')
            continue;
        const char *second = strchr(row, '\t') + 1, *names = strchr(second, '\t') + 1;
        meaning found = {.renamed = *second != '-'};
        if (!row_has(names, name, &found.by_pattern))
            continue;
        found.kind = ce_strndup(arena, row, strcspn(row, "\t"));
        found.pip_name = found.renamed ? ce_strndup(arena, second, strcspn(second, "\t")) : name;
        return found;
    }
    return (meaning){.kind = "", .pip_name = name};
}

static void state(const adding *a, ce_stated *fact, const char *value, bool overrides)
{
    if (value && (overrides || !fact->value))
        *fact = (ce_stated){.value = value, .origin = a->origin};
}

static const char *bound(const adding *a, const char *sign)
{
    for (size_t i = 0; i < a->spec.specifiers.len; i++)
        if (ce_starts_with(a->spec.specifiers.at[i], sign))
            return ce_py_release(a->arena, ce_specifier_version(a->spec.specifiers.at[i]));
    return NULL;
}

/* The one series, of at most `parts` parts, that the spec allows: ">=12.1,<13" gives "12". */
static const char *series(const adding *a, int parts)
{
    const char *pinned = bound(a, "=="), *first = bound(a, ">"), *end = bound(a, "<");
    if (pinned)
        return ce_version_head(a->arena, pinned, parts);
    for (; first && end && parts > 0; parts--) {
        const char *head = ce_version_head(a->arena, first, parts);
        const char *next = ce_specifiers_range(a->arena, "0", head).at[1];
        if (ce_version_compare(end, ce_specifier_version(next)) <= 0)
            return head;
    }
    return NULL;
}

/* The version after `word` in a build string: "cuda11.3", "cuda113" and "cu113" all mean 11.3. */
static const char *version_in_build(const adding *a, const char *word)
{
    const char *at = a->spec.build;
    while ((at = strstr(at, word)) && !ce_is_digit(at[strlen(word)]))
        at++;
    if (!at)
        return NULL;
    at += strlen(word);
    int digits = (int)strspn(at, "0123456789"), major = *at == '1' ? 2 : 1;
    if (digits > major + 1)
        return NULL;
    if (digits > major)
        return ce_format(a->arena, "%.*s.%c", major, at, at[major]);
    return ce_version_head(a->arena, at, 2);
}

static void take_build(const adding *a, bool overrides)
{
    const char *cuda = version_in_build(a, "cuda"), *cudnn = version_in_build(a, "cudnn");
    state(a, &a->out->cuda, cuda ? cuda : version_in_build(a, "cu"), overrides);
    state(a, &a->out->cudnn, cudnn ? ce_version_head(a->arena, cudnn, 1) : NULL, false);
}

/* Only the series matters: few machines have the very patch release that was exported. */
static void take_python(const adding *a)
{
    const char *pinned = bound(a, "==");
    const char *value = ce_join(a->arena, a->spec.specifiers, ",");
    if (pinned)
        value = ce_format(a->arena, "==%s.*", ce_version_head(a->arena, pinned, 2));
    if (*value)
        CE_PUSH(a->arena, a->out->python, (ce_stated){.value = value, .origin = a->origin});
}

static void take_cuda(const adding *a, bool overrides)
{
    const char *first = bound(a, ">"), *cuda = series(a, 2);
    state(a, &a->out->cuda, cuda ? cuda : a->spec.cuda_label, overrides);
    state(a, &a->out->cuda_at_least, first ? ce_version_head(a->arena, first, 2) : NULL, overrides);
}

static void warn_left_out(const adding *a)
{
    static const char start[] =
        "these conda packages are left out, since pip does not install them:";
    ce_strs *warnings = &a->out->warnings;
    for (size_t i = 0; i < warnings->len; i++) {
        if (!ce_starts_with(warnings->at[i], start))
            continue;
        if (!ce_ends_with(warnings->at[i], " and more"))
            warnings->at[i] = strlen(warnings->at[i]) < LONGEST_WARNING
                                  ? ce_format(a->arena, "%s, %s", warnings->at[i], a->spec.name)
                                  : ce_format(a->arena, "%s and more", warnings->at[i]);
        return;
    }
    CE_PUSH(a->arena, *warnings, ce_format(a->arena, "%s %s", start, a->spec.name));
}

static void add_package(const adding *a, meaning means, bool from_conda)
{
    ce_requirement wanted = {.name = ce_package_name(a->arena, means.pip_name),
                             .specifiers = a->spec.specifiers};
    const char *pinned = bound(a, "==");
    if (ce_streq(means.kind, "series") && pinned)
        wanted.specifiers = CE_STRS(a->arena, ce_format(a->arena, "==%s.*", pinned));
    if (ce_streq(means.kind, "unnumbered"))
        wanted.specifiers = (ce_strs){0};
    /* conda splits some packages, such as matplotlib and matplotlib-base, that are one for pip. */
    for (size_t i = 0; *means.kind && i < a->out->dependencies.len; i++) {
        ce_required *known = &a->out->dependencies.at[i];
        if (!known->from_conda || !ce_streq(known->requirement.name, wanted.name))
            continue;
        if (!known->requirement.specifiers.len)
            known->requirement = wanted;
        return;
    }
    if (*wanted.name)
        CE_PUSH(
            a->arena, a->out->dependencies,
            (ce_required){.requirement = wanted, .from_conda = from_conda, .origin = a->origin});
}

static bool is_python_package(const adding *a, meaning means)
{
    const char *build = a->spec.build;
    if (!*means.kind)
        return !*build || strchr(build, '*') || strstr(build, "py");
    if (ce_streq(means.kind, "base"))
        return means.by_pattern && ce_starts_with(a->spec.name, "lib") &&
               ce_starts_with(build, "pyh");
    return means.renamed || ce_streq(means.kind, "package");
}

ce_error *ce_add_conda_spec(ce_arena *arena, const char *text, ce_origin origin, ce_declared *out)
{
    adding a = {.arena = arena, .origin = origin, .out = out};
    CE_TRY(ce_conda_spec_parse(arena, text, &a.spec));
    /* An exported list gives this build string to what pip installed. */
    if (ce_starts_with(a.spec.build, "pypi")) {
        add_package(&a, (meaning){.kind = "", .pip_name = a.spec.name}, false);
        return NULL;
    }
    meaning means = look_up(arena, a.spec.name);
    const char *kind = means.kind;
    if (ce_streq(kind, "python"))
        take_python(&a);
    if (ce_streq(kind, "cuda") || ce_streq(kind, "toolkit") || ce_streq(kind, "compiler"))
        take_cuda(&a, ce_streq(kind, "cuda"));
    if (ce_streq(kind, "compiler"))
        state(&a, &out->compiler, ce_format(arena, "the conda package %s", a.spec.name), false);
    if (ce_streq(kind, "cudnn"))
        state(&a, &out->cudnn, series(&a, 1), true);
    if (ce_streq(kind, "cpu"))
        ce_strs_add(
            arena, &out->warnings,
            ce_format(arena, "the conda package %s asks for a build without CUDA", a.spec.name));
    if (ce_streq(kind, "program"))
        warn_left_out(&a);
    take_build(&a, ce_streq(kind, "framework"));
    if (is_python_package(&a, means))
        add_package(&a, means, true);
    return NULL;
}
