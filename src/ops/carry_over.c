#include "ops/carry_over.h"

#include "base/version.h"
#include "features/python/catalog.h"
#include "ops/install.h"
#include "platform/os.h"
#include "platform/presence.h"

typedef struct {
    ce_ctx *ctx;
    ce_arena *arena;
    const ce_plan *old;
    const ce_request *newer;
    ce_plan_input input; /* loses from its request what is carried over */
    bool same_toolkit;
    bool targets, bindings, compiler; /* what is carried over */
} carrier;

/* A path that cannot be examined stays, and reading it gives the error. */
static bool is_gone(const char *path)
{
    return path && ce_os_is_absolute(path) && !ce_exists(path) && ce_ok(ce_check_visible(path));
}

static ce_strs present_targets(ce_arena *arena, ce_strs targets)
{
    ce_strs present = {0};
    for (size_t i = 0; i < targets.len; i++)
        if (!is_gone(targets.at[i]))
            CE_PUSH(arena, present, targets.at[i]);
    return present;
}

static void forget(carrier *c, const char *name)
{
    ce_additions with = {0};
    for (size_t i = 0; i < c->input.request.with.len; i++)
        if (!ce_streq(c->input.request.with.at[i].name, name))
            CE_PUSH(c->arena, with, c->input.request.with.at[i]);
    c->input.request.with = with;
}

static void add_need(carrier *c, ce_need need)
{
    ce_needs needs = {0};
    for (size_t i = 0; i < c->input.needs.len; i++)
        CE_PUSH(c->arena, needs, c->input.needs.at[i]);
    CE_PUSH(c->arena, needs, need);
    c->input.needs = needs;
}

/* The store still holds what it took from a deleted virtual environment. */
static void offer_wheel(carrier *c, const ce_artifact *a)
{
    const char *cuda = ce_version_head(c->arena, c->old->toolkit, 2);
    ce_archive archive = {.source = a->source,
                          .platform = c->old->platform,
                          .name = a->name,
                          .version = a->version,
                          .path = a->path,
                          .sha256 = a->sha256,
                          .size = a->size,
                          .license = a->license};
    CE_PUSH(c->arena, c->input.installed,
            (ce_installed_wheel){.archive = archive,
                                 .component = a->component,
                                 .info = a->installed,
                                 .major = ce_version_head(c->arena, cuda, 1),
                                 .toolkits = CE_STRS(c->arena, cuda),
                                 .loaded = c->old->own_libraries});
}

/* The old plan itself becomes the need of the targets that cannot be read. */
static void stand_in_for_targets(carrier *c)
{
    const ce_plan *old = c->old;
    ce_need need = {.who = old->name,
                    .parts = old->parts,
                    .adds_parts = old->profile != NULL,
                    .own_libraries = old->own_libraries,
                    .is_optional = true};
    for (size_t i = 0; i < old->libraries.len; i++)
        CE_PUSH(c->arena, need.libraries,
                (ce_library_need){.name = old->libraries.at[i].name,
                                  .preferred = old->libraries.at[i].version});
    add_need(c, need);
    c->input.installed = (ce_installed_wheels){0};
    for (size_t i = 0; i < old->artifacts.len; i++)
        if (old->artifacts.at[i].installed)
            offer_wheel(c, &old->artifacts.at[i]);
}

static ce_error *settle_bindings(carrier *c)
{
    const ce_python_plan *python = &c->old->python;
    ce_request *request = &c->input.request;
    bool python_is_gone = is_gone(request->python) || is_gone(python->program);
    if (is_gone(request->python))
        request->python = NULL;
    if (!python->bindings.len)
        return NULL;
    ce_catalog catalog;
    CE_TRY(ce_catalog_load(c->ctx, &catalog));
    bool replans = c->newer->python || !c->same_toolkit;
    for (size_t i = 0; i < catalog.frameworks.len; i++)
        replans |= ce_request_mentions(c->newer, catalog.frameworks.at[i].name);
    c->bindings = !replans && (c->input.change || python_is_gone);
    /* Whichever Python is active now, the other bindings stay with theirs. */
    if (replans && c->input.change && !request->python && !python_is_gone)
        request->python = python->program;
    for (size_t i = 0; c->bindings && i < python->bindings.len; i++) {
        const char *name = python->bindings.at[i].name;
        const ce_framework *framework = ce_framework_of(&catalog, name);
        if (framework)
            add_need(c, (ce_need){.who = name, .parts = framework->parts, .adds_parts = true});
        forget(c, name);
    }
    return NULL;
}

static void settle_compiler(carrier *c)
{
    c->compiler = c->input.change && (c->old->managed_gcc || ce_plan_has(c->old, "nvcc:bin")) &&
                  !ce_request_mentions(c->newer, CE_COMPILER_COMPONENT) &&
                  !ce_strs_has(c->newer->without, "nvcc");
    if (!c->compiler)
        return;
    forget(c, CE_COMPILER_COMPONENT);
    c->input.leaves_compiler_open = true;
}

/* The artifacts get the order that planning gives them: the compiler's follow NVIDIA's. */
static void restore(const carrier *c, ce_plan *plan)
{
    const ce_plan *old = c->old;
    ce_artifacts planned = plan->artifacts;
    size_t next = 0;
    plan->artifacts = (ce_artifacts){0};
    for (; next < planned.len && !planned.at[next].folder; next++)
        CE_PUSH(c->arena, plan->artifacts, planned.at[next]);
    for (size_t i = 0; c->compiler && i < old->artifacts.len; i++)
        if (ce_streq(old->artifacts.at[i].component, CE_COMPILER_COMPONENT))
            CE_PUSH(c->arena, plan->artifacts, old->artifacts.at[i]);
    for (; next < planned.len; next++)
        CE_PUSH(c->arena, plan->artifacts, planned.at[next]);
    for (size_t i = 0; c->bindings && i < old->artifacts.len; i++)
        if (ce_plan_has_binding(old, old->artifacts.at[i].component))
            CE_PUSH(c->arena, plan->artifacts, old->artifacts.at[i]);
    if (c->compiler) {
        plan->managed_gcc = old->managed_gcc;
        plan->host = old->host;
        plan->host_compiler = old->host_compiler;
    }
    if (c->bindings) {
        plan->python = old->python;
        plan->python.pinned = true;
    }
    plan->python.hook |= c->targets && old->python.hook;
}

static ce_error *plan_carrying(carrier c, ce_plan *out)
{
    const ce_request whole = c.input.request;
    if (c.targets)
        stand_in_for_targets(&c);
    CE_TRY(settle_bindings(&c));
    settle_compiler(&c);
    CE_TRY(ce_make_plan(c.ctx, &c.input, out));
    restore(&c, out);
    out->request.with = whole.with;
    return NULL;
}

/* Whether the targets as they are now would refuse the environment as it is, as a virtual
 * environment does that was made anew and is still empty. */
static bool targets_have_moved_on(carrier c)
{
    ce_change none = {.before = c.old};
    ce_plan plan;
    c.newer = &(ce_request){0};
    c.input.change = &none;
    c.input.request.with = c.old->request.with;
    c.input.request.without = c.old->request.without;
    return c.input.request.targets.len && !ce_ok(plan_carrying(c, &plan));
}

ce_error *ce_plan_over(ce_ctx *ctx, const ce_plan_input *input, const ce_request *newer,
                       const ce_plan *old, ce_plan *out)
{
    ce_arena *arena = ctx->arena;
    const char *version = input->request.version;
    version = version ? ce_version_typed(arena, version) : NULL;
    carrier c = {.ctx = ctx, .arena = arena, .old = old, .newer = newer, .input = *input};
    c.same_toolkit = ce_version_valid(version) &&
                     ce_version_in(version, ce_version_head(arena, old->toolkit, 2));
    ce_strs all = input->request.targets;
    c.input.request.targets = present_targets(arena, all);
    /* A lock holds no paths, so an environment that one made may have had such a target. */
    bool had_unknown_target = !old->request.targets.len && (!old->profile || old->own_libraries);
    c.targets =
        !newer->targets.len && (had_unknown_target || c.input.request.targets.len < all.len);
    ce_error *err = plan_carrying(c, out);
    if (err && input->change && !ce_is_read_failure(err) && targets_have_moved_on(c)) {
        ce_error_free(err);
        c.targets = true;
        c.input.request.targets.len = 0;
        err = plan_carrying(c, out);
    }
    CE_TRY(err);
    /* The receipt keeps them, so that a target counts again once it is back. */
    if (c.targets) {
        out->request.targets = all;
        if (all.len)
            ce_plan_reason(arena, out, "%s keeps what was chosen for %s; --for names a replacement",
                           old->name, ce_join_prose(arena, all, "and"));
    }
    return NULL;
}
