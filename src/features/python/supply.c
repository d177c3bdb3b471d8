/* pip's own resolver would replace the user's packages, bring CUDA again, and judge markers by the
 * machine that it runs on. So wheels are taken one at a time, the newest first, and a dead end
 * starts the walk again with what it taught. */
#include "features/python/supply.h"

#include "base/path.h"
#include "base/version.h"
#include "requirement/specifier.h"

enum { MOST_RESTARTS = 24, MOST_STEPS = 4096 };

typedef struct {
    ce_wheel wheel;
    const char *component;
    bool binding;
    ce_strs extras;
} pick;

typedef struct {
    ce_requirement requirement;
    const ce_binding *binding;
    const char *parent, *parent_version; /* NULL when the binding itself asks */
} step;

typedef struct {
    ce_arena *arena;
    ce_wheel_source *source;
    const ce_catalog *catalog;
    ce_bindings bindings;
    ce_packages installed;
    ce_requirements ceilings; /* releases that led to a dead end */
    ce_requirements learnt;   /* bounds that turned up after their package was picked */
    CE_VEC(pick) picks;
    CE_VEC(step) steps;
    bool restart;
    ce_error *first_failure; /* of the newest releases, so the one that users care about */
} walk;

static void add_bounds(ce_arena *arena, ce_requirement *into, ce_requirements bounds)
{
    for (size_t i = 0; i < bounds.len; i++)
        for (size_t j = 0; j < bounds.at[i].specifiers.len; j++)
            if (ce_streq(bounds.at[i].name, into->name))
                ce_strs_add(arena, &into->specifiers, bounds.at[i].specifiers.at[j]);
}

/* One binding may depend on another, which must match the toolkit as well. */
static ce_requirements toolkit_bounds(const walk *w, const char *name)
{
    const ce_framework *framework = ce_framework_of(w->catalog, name);
    const char *cuda = ce_version_head(w->arena, w->source->plan->toolkit, 2);
    const char *first = NULL, *last = NULL;
    for (size_t i = 0; framework && framework->binding && i < framework->builds.len; i++)
        if (ce_strs_has(framework->builds.at[i].toolkits, cuda)) {
            first = framework->builds.at[i].first;
            last = last ? last : framework->builds.at[i].last;
        }
    ce_requirements bounds = {0};
    if (first)
        CE_PUSH(w->arena, bounds,
                (ce_requirement){.name = name,
                                 .specifiers = ce_specifiers_range(w->arena, first, last)});
    return bounds;
}

static ce_requirement bounded(const walk *w, const ce_requirement *requirement, bool dependency)
{
    ce_requirement whole = {.name = requirement->name};
    for (size_t i = 0; i < requirement->specifiers.len; i++)
        CE_PUSH(w->arena, whole.specifiers, requirement->specifiers.at[i]);
    if (dependency)
        add_bounds(w->arena, &whole, toolkit_bounds(w, whole.name));
    return whole;
}

static bool is_binding(const walk *w, const char *name)
{
    for (size_t i = 0; i < w->bindings.len; i++)
        if (ce_matches_any(w->bindings.at[i].framework->packages, name))
            return true;
    return false;
}

/* Rules out the release that asked for the impossible, or gives up when nothing asked. */
static ce_error *dead_end(walk *w, const step *at, ce_error *why)
{
    w->first_failure = ce_first(w->first_failure, why);
    if (!at->parent) {
        why = w->first_failure;
        w->first_failure = NULL;
        return why;
    }
    const char *below = ce_format(w->arena, "<%s", ce_py_release(w->arena, at->parent_version));
    CE_PUSH(w->arena, w->ceilings,
            (ce_requirement){.name = at->parent, .specifiers = CE_STRS(w->arena, below)});
    w->learnt.len = 0;
    w->restart = true;
    return NULL;
}

static const char *asker(const walk *w, const step *at)
{
    return at->parent ? ce_format(w->arena, "%s %s", at->parent, at->parent_version)
                      : at->binding->framework->name;
}

/* Queues what the wheel needs with these extras. */
static void follow(walk *w, const step *at, const ce_wheel *wheel, ce_strs extras)
{
    const ce_installer *installer = &w->source->installer;
    ce_marker_facts facts = {
        .python = installer->python.version, .platform = installer->platform, .extras = extras};
    for (size_t i = 0; i < wheel->needs.len; i++) {
        step next = {
            .binding = at->binding, .parent = wheel->name, .parent_version = wheel->version};
        bool holds;
        if (ce_ok(ce_requirement_parse(w->arena, wheel->needs.at[i], &next.requirement)) &&
            ce_ok(ce_marker_holds(w->arena, next.requirement.marker, &facts, &holds)) && holds &&
            !ce_matches_any(w->catalog->cuda_packages, next.requirement.name))
            CE_PUSH(w->arena, w->steps, next);
    }
}

static ce_error *take(walk *w, const step *at, ce_requirement wanted, bool build)
{
    add_bounds(w->arena, &wanted, w->ceilings);
    add_bounds(w->arena, &wanted, w->learnt);
    pick taken = {.component = at->binding->framework->name, .binding = is_binding(w, wanted.name)};
    CE_TRY((build ? ce_wheel_build : ce_wheel_get)(w->source, &wanted, &taken.wheel));
    for (size_t i = 0; i < at->requirement.extras.len; i++)
        CE_PUSH(w->arena, taken.extras, at->requirement.extras.at[i]);
    CE_PUSH(w->arena, w->picks, taken);
    follow(w, at, &taken.wheel, taken.extras);
    return NULL;
}

static void meet_again(walk *w, const step *at, pick *earlier, const ce_requirement *wanted)
{
    if (!ce_specifiers_allow(wanted->specifiers, earlier->wheel.version)) {
        CE_PUSH(w->arena, w->learnt, *wanted);
        w->restart = true;
        return;
    }
    size_t had = earlier->extras.len;
    for (size_t i = 0; i < at->requirement.extras.len; i++)
        ce_strs_add(w->arena, &earlier->extras, at->requirement.extras.at[i]);
    if (earlier->extras.len > had)
        follow(w, at, &earlier->wheel, earlier->extras);
}

static ce_error *take_dependency(walk *w, const step *at)
{
    ce_requirement wanted = bounded(w, &at->requirement, true);
    for (size_t i = 0; i < w->picks.len; i++)
        if (ce_streq(w->picks.at[i].wheel.name, wanted.name)) {
            meet_again(w, at, &w->picks.at[i], &wanted);
            return NULL;
        }
    const ce_package *have =
        is_binding(w, wanted.name) ? NULL : ce_package_find(w->installed, wanted.name);
    if (have && ce_specifiers_allow(wanted.specifiers, have->version))
        return NULL;
    if (have)
        return dead_end(
            w, at,
            ce_hint(ce_fail(CE_CONFLICT, "%s needs %s, and this Python has %s %s", asker(w, at),
                            ce_requirement_text(w->arena, &wanted), have->name, have->version),
                    "cudaenv never changes your packages: change %s yourself, or "
                    "name another Python",
                    have->name));
    ce_error *err = take(w, at, wanted, false);
    /* The release at hand may not need what some releases forget to state. */
    if (err && err->code == CE_UNAVAILABLE && !at->parent && !at->binding->prebuilt) {
        ce_warn(w->source->installer.ctx, "%s may not import: %s", asker(w, at), err->message);
        ce_error_free(err);
        return NULL;
    }
    if (err && err->code == CE_UNAVAILABLE)
        return dead_end(w, at, ce_context(err, "%s", asker(w, at)));
    return err;
}

static ce_error *take_binding(walk *w, const ce_binding *binding)
{
    ce_error *first = NULL;
    for (size_t i = 0; i < binding->choices.len; i++) {
        step at = {.requirement = binding->choices.at[i], .binding = binding};
        if (binding->prebuilt) {
            CE_PUSH(w->arena, w->steps, at);
            continue;
        }
        ce_error *err = take(w, &at, bounded(w, &at.requirement, false),
                             ce_streq(binding->framework->binding, "source"));
        if (!err || err->code != CE_UNAVAILABLE) {
            ce_error_free(first);
            return err;
        }
        first = ce_first(first, err);
    }
    if (first && !first->hint)
        first = ce_hint(first, "check that its index has %s for this platform and Python",
                        binding->framework->title);
    return first ? dead_end(w, &(step){0}, first) : NULL;
}

static ce_error *walk_once(walk *w)
{
    w->picks.len = w->steps.len = 0;
    w->restart = false;
    for (size_t i = 0; i < w->bindings.len; i++)
        CE_TRY(take_binding(w, &w->bindings.at[i]));
    for (size_t i = 0; i < w->bindings.len; i++) {
        const ce_binding *binding = &w->bindings.at[i];
        ce_wheel nobody = {.needs = binding->framework->undeclared};
        follow(w, &(step){.binding = binding}, &nobody, (ce_strs){0});
    }
    for (size_t i = 0; i < w->steps.len && !w->restart; i++) {
        if (i == MOST_STEPS)
            return ce_fail(CE_BAD_INPUT, "the bindings have more than %d dependencies", MOST_STEPS);
        step at = w->steps.at[i];
        CE_TRY(take_dependency(w, &at));
    }
    return NULL;
}

ce_error *ce_supply(ce_wheel_source *source, const ce_catalog *catalog, ce_bindings bindings,
                    ce_packages installed, ce_artifacts *out)
{
    ce_arena *arena = source->installer.ctx->arena;
    walk w = {.arena = arena,
              .source = source,
              .catalog = catalog,
              .bindings = bindings,
              .installed = installed,
              .restart = true};
    ce_error *err = NULL;
    for (int round = 0; round <= MOST_RESTARTS && w.restart && !err; round++)
        err = walk_once(&w);
    if (!err && w.restart)
        err = dead_end(&w, &(step){0},
                       ce_fail(CE_CONFLICT, "no releases of the bindings' dependencies agree"));
    ce_error_free(w.first_failure);
    CE_TRY(err);
    const char *folder = ce_python_folder(arena, source->installer.python.tag);
    for (size_t i = 0; i < w.picks.len; i++) {
        ce_artifact artifact = w.picks.at[i].wheel.artifact;
        artifact.component = w.picks.at[i].component;
        artifact.folder =
            ce_path(arena, folder, w.picks.at[i].binding ? "bindings" : "dependencies");
        CE_PUSH(arena, *out, artifact);
    }
    return NULL;
}
