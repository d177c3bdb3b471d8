#include "features/python/advice.h"

#include "base/path.h"
#include "base/version.h"
#include "platform/file.h"
#include "requirement/specifier.h"
#include "resolve/fit.h"
#include "shell/shell.h"

/* A release of the chosen build that the user's requirement allows, as late as is known. */
static const char *likely_release(ce_arena *arena, const ce_want *want)
{
    const ce_build *build = want->chosen;
    ce_strs specifiers = want->requirement.specifiers;
    if (want->version)
        return ce_py_release(arena, want->version);
    if (ce_specifiers_allow(specifiers, build->last))
        return build->last;
    for (size_t i = 0; i < specifiers.len; i++) {
        const char *bound = ce_py_release(arena, ce_specifier_version(specifiers.at[i]));
        if (ce_specifiers_allow(specifiers, bound) &&
            ce_version_between(bound, build->first, build->last))
            return bound;
    }
    return build->first;
}

const char *ce_wants_name(ce_arena *arena, const ce_wants *wants)
{
    enum { MOST_NAMED = 3 };
    ce_strs names = {0};
    for (size_t i = 0; i < wants->wants.len && names.len < MOST_NAMED; i++) {
        const ce_want *want = &wants->wants.at[i];
        if (want->kind != CE_WANT_BINDING)
            ce_strs_add(arena, &names,
                        ce_format(arena, "%s-%.7s", want->framework->name,
                                  ce_version_head(arena, likely_release(arena, want), 2)));
    }
    return names.len ? ce_join(arena, names, "+") : NULL;
}

/* One argument, for any shell of the platform. */
static const char *word(ce_arena *arena, const char *text, bool windows)
{
    bool plain = true;
    for (const char *c = text; *c; c++)
        plain &= ce_is_alpha(*c) || ce_is_digit(*c) || strchr(windows ? "._-:/\\" : "._-+=/", *c);
    if (plain)
        return text;
    return windows ? ce_format(arena, "\"%s\"", text) : ce_sh.quote(arena, text);
}

/* The user's requirement, narrowed to the build that the environment was made for. */
static ce_requirement exact_requirement(ce_arena *arena, const ce_want *want, bool windows)
{
    const ce_requirement *typed = &want->requirement;
    ce_requirement exact =
        ce_build_requirement(arena, want->chosen, likely_release(arena, want), windows);
    if (!exact.local) {
        ce_strs range = want->version
                            ? (ce_strs){0}
                            : ce_specifiers_range(arena, want->chosen->first, want->chosen->last);
        for (size_t i = 0; i < typed->specifiers.len; i++)
            ce_strs_add(
                arena, &range,
                ce_strndup(arena, typed->specifiers.at[i], strcspn(typed->specifiers.at[i], "+")));
        exact.specifiers = range;
    }
    for (size_t i = 0; i < typed->extras.len; i++)
        if (ce_starts_with(typed->extras.at[i], "cuda"))
            exact.extras.len = 0;
    for (size_t i = 0; i < typed->extras.len; i++)
        ce_strs_add(arena, &exact.extras, typed->extras.at[i]);
    return exact;
}

static void add_step(ce_arena *arena, const ce_wants *wants, const ce_want *want, ce_plan *plan)
{
    bool windows = ce_platform_is_windows(plan->platform);
    bool source = ce_streq(want->framework->binding, "source");
    ce_buf step = {.arena = arena};
    if (source)
        ce_buf_format(&step, "cudaenv run %s -- ", plan->name);
    const char *program = wants->python_named ? wants->python.program : NULL;
    ce_buf_format(&step, "%s -m pip install%s",
                  program ? word(arena, ce_os_native_path(arena, program), windows) : "python",
                  source ? " --no-cache-dir" : "");
    if (want->file)
        ce_buf_format(&step, " %s%s", ce_ends_with_case(want->file, ".whl") ? "" : "-r ",
                      word(arena, ce_os_native_path(arena, want->file), windows));
    if (want->kind == CE_WANT_NAMED) {
        ce_requirement exact = exact_requirement(arena, want, windows);
        const ce_build *build = want->chosen;
        bool elsewhere = exact.local || ce_streq(build->selector, "index");
        if (!want->file || !want->version || elsewhere)
            ce_buf_format(&step, " %s", word(arena, ce_requirement_text(arena, &exact), windows));
        if (elsewhere)
            ce_plan_warn(arena, plan,
                         "this build of %s is only on that project's own index%s%s: give pip its "
                         "address with %s",
                         want->framework->title, build->variant ? " for " : "",
                         build->variant ? build->variant : "",
                         /* With no local version, pip could take the usual index's build. */
                         exact.local ? "--extra-index-url" : "--index-url");
    }
    ce_strs_add(arena, &plan->next_steps, ce_buf_text(&step));
}

static void explain_own(ce_arena *arena, const ce_want *want, ce_plan *plan)
{
    const char *who = ce_want_need(arena, want).who, *built = want->chosen->built;
    ce_plan_reason(arena, plan,
                   "%s brings its own CUDA libraries, so it gets nvcc and headers for extensions, "
                   "and the environment's libraries stay off the loader's path",
                   who);
    if (built && !ce_version_in(plan->toolkit, built))
        ce_plan_warn(arena, plan,
                     "%s was built with CUDA %s; extensions built with %s usually work, and its "
                     "builder may warn",
                     who, built, ce_version_head(arena, plan->toolkit, 2));
}

static void explain_binding(ce_arena *arena, const ce_wants *wants, const ce_want *want,
                            ce_plan *plan)
{
    ce_packages installed = ce_python_packages(arena, &wants->python);
    for (size_t i = 0; i < want->framework->packages.len; i++) {
        const ce_package *other = ce_package_find(installed, want->framework->packages.at[i]);
        if (other)
            ce_plan_warn(arena, plan,
                         "this Python has its own %s %s, which is left as it is; inside the "
                         "environment the one that matches the toolkit is imported instead",
                         other->name, other->version);
    }
}

/* Whether an environment after --for holds the very build that a requirement stands for. */
static bool is_installed(ce_arena *arena, const ce_wants *wants, const ce_want *want)
{
    for (size_t i = 0; !want->file && i < wants->wants.len; i++) {
        const ce_want *other = &wants->wants.at[i];
        if (other->kind == CE_WANT_INSTALLED && other->framework == want->framework &&
            ce_specifiers_allow(exact_requirement(arena, want, false).specifiers, other->version) &&
            ce_streq(other->chosen->variant, want->chosen->variant))
            return true;
    }
    return false;
}

void ce_wants_advise(ce_arena *arena, const ce_wants *wants, ce_plan *plan)
{
    for (size_t i = 0; i < wants->reasons.len; i++)
        ce_plan_reason(arena, plan, "%s", wants->reasons.at[i]);
    for (size_t i = 0; i < wants->warnings.len; i++)
        ce_plan_warn(arena, plan, "%s", wants->warnings.at[i]);
    for (size_t i = 0; i < wants->wants.len; i++) {
        const ce_want *want = &wants->wants.at[i];
        if (want->kind == CE_WANT_BINDING)
            explain_binding(arena, wants, want, plan);
        else if (ce_want_is_own(want, want->chosen))
            explain_own(arena, want, plan);
        if (want->kind == CE_WANT_WHEEL ||
            (want->kind == CE_WANT_NAMED && !is_installed(arena, wants, want)))
            add_step(arena, wants, want, plan);
    }
}
