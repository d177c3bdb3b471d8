/* Running the installer, and mending what only its answer can show. */
#include "base/path.h"
#include "features/python/tool_output.h"
#include "platform/os.h"
#include "setup/parts.h"

enum { MOST_ROUNDS = 40 };

static bool is_name_character(char c)
{
    return ce_is_alpha(c) || ce_is_digit(c) || c == '-';
}

static bool mentions(ce_arena *arena, const char *text, const char *name)
{
    text = ce_replace(arena, ce_lower(arena, text), "_", "-");
    for (const char *at = text; (at = strstr(at, name)) != NULL; at++)
        if ((at == text || !is_name_character(at[-1])) && !is_name_character(at[strlen(name)]))
            return true;
    return false;
}

/* conda has packages and releases that pip's index lacks, and only asking shows which. */
static bool give_up_conda_pin(ce_ctx *ctx, ce_setup *setup, const ce_error *err)
{
    ce_arena *arena = ctx->arena;
    ce_required_list *all = &setup->project.dependencies;
    for (size_t i = 0; (err->code == CE_UNAVAILABLE || err->code == CE_CONFLICT) && i < all->len;
         i++) {
        ce_requirement *pin = &all->at[i].requirement;
        if (!all->at[i].from_conda || ce_strs_has(setup->packages.replaced, pin->name) ||
            !mentions(arena, strstr(err->message, " failed: "), pin->name) ||
            (!pin->specifiers.len && err->code != CE_UNAVAILABLE))
            continue;
        ce_warn(ctx, "%s: conda's %s cannot be had %s, so %s",
                ce_origin_text(arena, setup->project.folder, all->at[i].origin),
                ce_requirement_text(arena, pin),
                err->code == CE_CONFLICT ? "beside the rest" : "from the index",
                pin->specifiers.len ? "another release is taken" : "it is left out");
        if (pin->specifiers.len)
            pin->specifiers = (ce_strs){0};
        else
            memmove(&all->at[i], &all->at[i + 1], (--all->len - i) * sizeof *all->at);
        return true;
    }
    return false;
}

static const ce_required *line_meant(ce_arena *arena, const ce_setup *setup, const char *culprit)
{
    for (size_t i = 0; i < setup->project.dependencies.len; i++) {
        const ce_required *line = &setup->project.dependencies.at[i];
        const char *first = ce_strndup(arena, culprit, strcspn(culprit, " =<>~![@"));
        const char *place = line->location;
        if (ce_streq(line->requirement.name, ce_package_name(arena, first)) ||
            (place && strstr(culprit, ce_strndup(arena, place, strcspn(place, "@#")))))
            return line;
    }
    return NULL;
}

/* Something else requires it, so it must be there before the rest can be resolved. */
static ce_error *add_early(ce_ctx *ctx, ce_setup *setup, const ce_required *package)
{
    ce_arena *arena = ctx->arena;
    ce_package_plan *plan = &setup->packages;
    ce_required_list frameworks = {0};
    for (size_t i = 0; i < plan->frameworks.len; i++) {
        ce_required one = {0};
        CE_TRY(ce_requirement_parse(arena, plan->frameworks.at[i], &one.requirement));
        CE_PUSH(arena, frameworks, one);
    }
    size_t first = plan->steps.len;
    ce_packages_add_step(ctx, &setup->venv, "installing the framework first",
                         ce_packages_resolving_options(arena, &setup->venv, plan), frameworks,
                         plan);
    CE_TRY(ce_packages_run(ctx, &setup->venv, plan, first));
    CE_TRY(
        ce_python_frameworks(ctx, &setup->wants.catalog, &setup->venv.python, &setup->installed));
    bool changed;
    return ce_setup_add_extension(ctx, setup, package, &changed);
}

/* Takes the error. NULL means that the steps are worth running again. */
static ce_error *mend(ce_ctx *ctx, ce_setup *setup, ce_strs *extensions, ce_error *err)
{
    ce_arena *arena = ctx->arena;
    if (!err->output)
        return err;
    const char *culprit = ce_tool_build_without_torch(arena, err->output);
    const ce_required *line = culprit ? line_meant(arena, setup, culprit) : NULL;
    ce_required other = {0};
    if (!line && culprit && setup->packages.frameworks.len &&
        ce_ok(ce_requirement_parse(arena, culprit, &other.requirement)))
        line = &other;
    const char *argument = line ? ce_required_argument(arena, line) : NULL;
    if (!line || ce_strs_has(*extensions, argument)) {
        if (!give_up_conda_pin(ctx, setup, err))
            return err;
        ce_error_free(err);
        return NULL;
    }
    ce_error_free(err);
    ce_note(ctx, "The build of %s needs PyTorch, so it is built against the one in .venv",
            ce_required_label(line));
    CE_PUSH(arena, *extensions, argument);
    return line == &other ? add_early(ctx, setup, line) : NULL;
}

ce_error *ce_setup_install_packages(ce_ctx *ctx, ce_setup *setup)
{
    ce_strs extensions = {0};
    for (int round = 1;; round++) {
        CE_TRY(ce_python_frameworks(ctx, &setup->wants.catalog, &setup->venv.python,
                                    &setup->installed));
        ce_package_input input = ce_setup_package_input(setup);
        input.found_extensions = extensions;
        CE_TRY(ce_packages_plan(ctx, &input, &setup->packages));
        ce_error *err = ce_packages_run(ctx, &setup->venv, &setup->packages, 0);
        if (!err)
            return ce_setup_settle_frameworks(ctx, setup);
        CE_TRY(round < MOST_ROUNDS ? mend(ctx, setup, &extensions, err) : err);
    }
}
