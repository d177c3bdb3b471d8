/* Which toolkit to take, and why. */
#include "base/version.h"
#include "resolve/resolver.h"

#include <stdlib.h>

typedef struct {
    const ce_toolkit *toolkit;
    ce_fit fit;
    const ce_need *preferred_by;
    bool lacks_named; /* a library that was asked for has no build for it */
    bool lacks_cudnn;
} candidate;

typedef CE_VEC(candidate) candidates;

static bool names_one_toolkit(const ce_resolver *r)
{
    return r->version && ce_version_parts(r->version) > 1;
}

ce_fit ce_resolver_fit(const ce_resolver *r, const ce_toolkit *toolkit)
{
    ce_fit fit = ce_toolkit_fit(r->arena, toolkit, r->machines);
    bool old_driver =
        fit.driver_limited || (fit.level == CE_FIT_NO && fit.refusal == CE_DRIVER_OLD);
    if (!old_driver || !(r->version || r->input->needs.len) ||
        !ce_request_wants(r->request, "compat", NULL))
        return fit;
    /* Forward compatibility brings its own driver library, and has its own rules. */
    ce_machines driverless = {0};
    for (size_t i = 0; i < r->machines.len; i++) {
        CE_PUSH(r->arena, driverless, r->machines.at[i]);
        driverless.at[i].driver_version = driverless.at[i].driver_cuda = NULL;
    }
    return ce_toolkit_fit(r->arena, toolkit, driverless);
}

const ce_need *ce_unmet_need(const ce_resolver *r, const ce_toolkit *toolkit, const ce_fit *fit)
{
    for (size_t i = 0; i < r->input->needs.len; i++) {
        const ce_need *need = &r->input->needs.at[i];
        if ((need->toolkits.len && !ce_strs_has(need->toolkits, toolkit->cuda)) ||
            (need->needs_ptx && fit && fit->driver_limited))
            return need;
    }
    return NULL;
}

static ce_error *check_libraries(const ce_resolver *r, candidate *c)
{
    const char *version = NULL;
    for (size_t i = 0; i < r->wanted.named.len; i++) {
        const ce_component *component = ce_component_find(r->inventory, r->wanted.named.at[i]);
        if (!ce_streq(component->group, "addons"))
            continue;
        CE_TRY(ce_library_exists(r, c->toolkit, component->name, &version));
        c->lacks_named |= !version;
    }
    if (ce_strs_has(r->request->without, "cudnn"))
        return NULL;
    CE_TRY(ce_library_exists(r, c->toolkit, "cudnn", &version));
    c->lacks_cudnn = !version;
    return NULL;
}

static int better_first(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    if (a->lacks_named != b->lacks_named)
        return a->lacks_named - b->lacks_named;
    if (a->fit.level != b->fit.level)
        return (int)a->fit.level - (int)b->fit.level;
    if (a->fit.needs_ptx != b->fit.needs_ptx)
        return a->fit.needs_ptx - b->fit.needs_ptx;
    if (!a->preferred_by != !b->preferred_by)
        return !a->preferred_by - !b->preferred_by;
    if (a->lacks_cudnn != b->lacks_cudnn)
        return a->lacks_cudnn - b->lacks_cudnn;
    if (a->fit.driver_limited != b->fit.driver_limited)
        return a->fit.driver_limited - b->fit.driver_limited;
    /* Past what the driver runs in full, the nearest asks the least of it. */
    int newer = ce_version_compare(b->toolkit->cuda, a->toolkit->cuda);
    return a->fit.driver_limited ? -newer : newer;
}

static bool is_asked_for(const ce_resolver *r, const ce_toolkit *toolkit)
{
    if (names_one_toolkit(r))
        return ce_version_in(r->version, toolkit->cuda);
    if (r->version && !ce_version_in(toolkit->cuda, r->version))
        return false;
    for (size_t i = 0; i < r->input->needs.len; i++)
        if (ce_streq(r->input->needs.at[i].preferred, toolkit->cuda))
            return true;
    return !toolkit->derived;
}

/* `obtainable` leaves out toolkits that no usable source has. */
static ce_error *gather(const ce_resolver *r, bool obtainable, candidates *out)
{
    for (size_t i = 0; i < r->toolkits.len; i++) {
        candidate c = {.toolkit = &r->toolkits.at[i]};
        const char *series = names_one_toolkit(r) ? r->version : c.toolkit->cuda;
        if (!is_asked_for(r, c.toolkit) ||
            (obtainable && !ce_resolver_file(r, "toolkit") && !ce_releases_in(r, series).len))
            continue;
        c.fit = ce_resolver_fit(r, c.toolkit);
        bool forced = r->request->force;
        if ((c.fit.level == CE_FIT_NO && !forced) ||
            ce_unmet_need(r, c.toolkit, forced ? NULL : &c.fit))
            continue;
        for (size_t n = r->input->needs.len; n-- > 0;)
            if (ce_streq(r->input->needs.at[n].preferred, c.toolkit->cuda))
                c.preferred_by = &r->input->needs.at[n];
        if (!names_one_toolkit(r))
            CE_TRY(check_libraries(r, &c));
        CE_PUSH(r->arena, *out, c);
    }
    if (out->len)
        qsort(out->at, out->len, sizeof *out->at, better_first);
    return NULL;
}

ce_error *ce_rank_toolkits(const ce_resolver *r, ce_strs *out)
{
    *out = (ce_strs){0};
    candidates all = {0};
    CE_TRY(gather(r, false, &all));
    for (size_t i = 0; i < all.len; i++)
        CE_PUSH(r->arena, *out, all.at[i].toolkit->cuda);
    return NULL;
}

/* "driver 550.54 and NVIDIA A100 (8.0)", or NULL when neither is known. */
static const char *describe_machines(const ce_resolver *r, bool *has_driver)
{
    ce_strs facts = {0};
    for (size_t i = 0; i < r->machines.len; i++) {
        const ce_machine *m = &r->machines.at[i];
        *has_driver |= m->driver_version || m->driver_cuda;
        if (m->driver_version)
            ce_strs_add(r->arena, &facts, ce_format(r->arena, "driver %s", m->driver_version));
        else if (m->driver_cuda)
            ce_strs_add(r->arena, &facts, ce_format(r->arena, "a CUDA %s driver", m->driver_cuda));
        for (const ce_gpu *gpu = m->gpus.at; gpu && gpu < m->gpus.at + m->gpus.len; gpu++)
            if (gpu->cc)
                ce_strs_add(
                    r->arena, &facts,
                    ce_format(r->arena, "%s (%s)", gpu->name ? gpu->name : "a GPU", gpu->cc));
    }
    return facts.len ? ce_join_prose(r->arena, facts, "and") : NULL;
}

static bool needs_choose(const ce_plan_input *input)
{
    for (size_t i = 0; i < input->needs.len; i++)
        if (input->needs.at[i].preferred ||
            (input->needs.at[i].toolkits.len && !input->needs.at[i].adds_parts))
            return true;
    return false;
}

/* A toolkit's compiler may run on a glibc that some of its libraries do not load on. */
static const ce_archive *needs_newer_glibc(const ce_resolver *r, const ce_toolkit *toolkit)
{
    ce_releases releases = ce_releases_in(r, toolkit->cuda);
    ce_archives archives = {0};
    if (releases.len)
        ce_error_free(ce_release_archives(r->ctx, &releases.at[0], r->platform, &archives));
    for (size_t i = 0; i < archives.len; i++)
        if (!ce_glibc_allows(r, archives.at[i].glibc) &&
            ce_parts_common(r->arena, ce_archive_parts(r, &archives.at[i]), r->wanted.parts).len)
            return &archives.at[i];
    return NULL;
}

/* Only a toolkit that suits the driver and the GPUs just as well is taken instead. */
static const candidate *first_that_loads(const ce_resolver *r, candidates all)
{
    const candidate *best = &all.at[0];
    for (const candidate *c = best; !best->preferred_by && c < all.at + all.len; c++) {
        if (c->fit.level != best->fit.level || c->fit.needs_ptx != best->fit.needs_ptx ||
            c->lacks_named != best->lacks_named)
            break;
        if (!needs_newer_glibc(r, c->toolkit))
            return c;
    }
    return best;
}

static void explain_next_newer(const ce_resolver *r, const candidate *chosen, ce_plan *plan)
{
    const ce_toolkit *newer = chosen->toolkit;
    do {
        if (newer == r->toolkits.at)
            return;
        newer--;
    } while (!ce_releases_in(r, newer->cuda).len);
    candidate c = {.toolkit = newer, .fit = ce_resolver_fit(r, newer)};
    const ce_need *need = ce_unmet_need(r, newer, &c.fit);
    const ce_archive *too_new = needs_newer_glibc(r, newer);
    const char *why = NULL;
    if (r->version && !ce_version_in(newer->cuda, r->version))
        return;
    if (newer->derived)
        why = "cudaenv has no compatibility facts for it, so it must be asked for by name";
    else if (c.fit.limits.len)
        why = c.fit.limits.at[0];
    else if (need)
        why = ce_format(r->arena, "%s cannot use it", need->who);
    else if (too_new && !needs_newer_glibc(r, chosen->toolkit))
        why = ce_format(r->arena, "its %s needs glibc %s", too_new->name, too_new->glibc);
    else if (ce_ok(check_libraries(r, &c)) && (c.lacks_named || c.lacks_cudnn))
        why = c.lacks_named ? "a library that was asked for has no build for it"
                            : "it has no cuDNN for these GPUs";
    if (why)
        ce_plan_reason(r->arena, plan, "not CUDA %s: %s", newer->cuda, why);
}

static void explain(const ce_resolver *r, const candidate *c, const char *machines, ce_plan *plan)
{
    const char *cuda = c->toolkit->cuda;
    /* Not the fit that it was ranked by, which takes forward compatibility for granted. */
    bool full = machines && ce_toolkit_fit(r->arena, c->toolkit, r->machines).level == CE_FIT_FULL;
    const char *runs = full ? ce_format(r->arena, "runs in full on %s", machines) : NULL;
    if (names_one_toolkit(r))
        ce_plan_reason(r->arena, plan, "CUDA %s was asked for%s%s", cuda, runs ? ", and " : "",
                       runs ? runs : "");
    else if (c->preferred_by && c->preferred_by->preferred_as)
        ce_plan_reason(r->arena, plan, "CUDA %s is %s%s%s", cuda, c->preferred_by->preferred_as,
                       runs ? ", and " : "", runs ? runs : "");
    else if (c->preferred_by)
        ce_plan_reason(r->arena, plan, "CUDA %s is what %s was built with%s%s", cuda,
                       c->preferred_by->who, runs ? ", and " : "", runs ? runs : "");
    else
        ce_plan_reason(r->arena, plan, "CUDA %s is the %s%s%s", cuda,
                       c->fit.level == CE_FIT_FULL ? "newest that fits the request" : "best fit",
                       runs ? " and " : "", runs ? runs : "");
    if (!names_one_toolkit(r) && !c->preferred_by)
        explain_next_newer(r, c, plan);
    for (size_t i = 0; i < c->fit.limits.len; i++)
        ce_plan_warn(r->arena, plan, "%s%s", c->fit.limits.at[i],
                     c->fit.level == CE_FIT_NO ? "; going on because of --force" : "");
    if (c->toolkit->derived)
        ce_plan_warn(
            r->arena, plan,
            "cudaenv has no compatibility facts for CUDA %s: its GPUs and host compilers "
            "are unknown and taken to be those of the toolkit before it, and its driver %s",
            cuda, c->toolkit->linux_driver ? "is the one that NVIDIA lists with it" : "is unknown");
}

/* An environment can be changed on any machine, also on one that could not run it. */
static ce_error *take_installed(const ce_resolver *r, const ce_toolkit **out)
{
    const ce_plan *before = r->change->before;
    *out = ce_toolkit_find(r->toolkits, before->toolkit);
    if (!*out)
        return ce_hint(ce_fail(CE_UNKNOWN_VERSION, "%s has CUDA %s, which is not known here",
                               before->name, before->toolkit),
                       "`cudaenv update` learns new releases");
    ce_fit fit = ce_resolver_fit(r, *out);
    return ce_unmet_need(r, *out, r->request->force ? NULL : &fit) ? ce_explain_refusal(r) : NULL;
}

ce_error *ce_choose_toolkit(const ce_resolver *r, ce_plan *plan, const ce_toolkit **out)
{
    if (r->change)
        return take_installed(r, out);
    bool has_driver = false;
    const char *machines = describe_machines(r, &has_driver);
    if (!has_driver && !r->version && !r->latest && !needs_choose(r->input))
        return ce_hint(
            ce_fail(CE_NO_DRIVER, "there is no NVIDIA driver to choose a CUDA version by"),
            "name a version, as in `cudaenv install %s`; or run `cudaenv detect --json` "
            "on the GPU machine and pass its output with --machine FILE",
            r->toolkits.len ? r->toolkits.at[0].cuda : "VERSION");
    candidates all = {0};
    CE_TRY(gather(r, true, &all));
    if (!all.len)
        return ce_explain_refusal(r);
    const candidate *chosen = first_that_loads(r, all);
    *out = chosen->toolkit;
    explain(r, chosen, has_driver ? machines : NULL, plan);
    const char *driver = ce_full_driver(*out, &r->machines.at[0]);
    if (!has_driver)
        ce_plan_warn(r->arena, plan,
                     "there is no NVIDIA driver to check against; programs built with CUDA %s will "
                     "need %s to run",
                     (*out)->cuda,
                     driver ? ce_format(r->arena, "driver %s or later", driver) : "one");
    return NULL;
}
