/* Installing again: the new request is laid over the one that made the environment. */
#include "base/path.h"
#include "base/version.h"
#include "ops/carry_over.h"
#include "ops/change.h"
#include "platform/os.h"
#include "prefix/transaction.h"
#include "prefix/user_files.h"

/* How many parts a typed version has; 0 for none or `latest`. */
static int parts_of(ce_arena *arena, const char *version)
{
    const char *typed = version ? ce_version_typed(arena, version) : NULL;
    return ce_version_valid(typed) ? ce_version_parts(typed) : 0;
}

static bool keeps_toolkit(ce_arena *arena, const ce_plan *old, const ce_plan_input *input)
{
    for (size_t i = 0; i < input->files.len; i++)
        if (ce_streq(input->files.at[i].component, "toolkit"))
            return false;
    const char *version = input->request.version;
    return !version || (parts_of(arena, version) &&
                        ce_version_in(old->toolkit, ce_version_typed(arena, version)));
}

/* What still holds of the environment's request, apart from its toolkit. One that a lock made has
 * little of a request, so its plan stands in. */
static ce_request standing_request(ce_arena *arena, const ce_plan *old, const ce_request *newer)
{
    const ce_request *was = &old->request;
    ce_request standing = {.name = old->name,
                           .profile = was->profile,
                           .without = was->without,
                           .arch = was->arch,
                           .targets = was->targets,
                           .python = was->python};
    /* Frameworks choose the parts unless a profile is named, which would shrink the environment. */
    if (!standing.profile && (newer->targets.len || !ce_streq(old->profile, "default")))
        standing.profile = old->profile;
    for (size_t i = 0; i < was->with.len; i++)
        CE_PUSH(arena, standing.with, was->with.at[i]);
    for (size_t i = 0; !was->targets.len && i < old->libraries.len; i++) {
        const char *name = old->libraries.at[i].name;
        if (!ce_streq(name, "cudnn") && !ce_request_mentions(was, name))
            CE_PUSH(arena, standing.with, (ce_addition){.name = name});
    }
    return standing;
}

/* Files that the user once gave are in the store, so they need not exist any more. */
static ce_local_files with_earlier_files(ce_arena *arena, const ce_plan *old,
                                         const ce_plan_input *input)
{
    ce_local_files files = {0};
    for (size_t i = 0; i < old->artifacts.len; i++) {
        const ce_artifact *a = &old->artifacts.at[i];
        const char *version = NULL;
        ce_request_wants(&input->request, a->component, &version);
        const char *replacement =
            ce_streq(a->component, "toolkit") ? input->request.source : version;
        if (a->users_file && !replacement && !ce_strs_has(input->request.without, a->component))
            CE_PUSH(arena, files,
                    (ce_local_file){.path = a->local,
                                    .component = a->component,
                                    .version = a->version,
                                    .sha256 = a->sha256,
                                    .size = a->size});
    }
    for (size_t i = 0; i < input->files.len; i++)
        CE_PUSH(arena, files, input->files.at[i]);
    return files;
}

static ce_plan_input build_on(ce_arena *arena, const ce_plan *old, const ce_plan_input *input)
{
    const ce_request *was = &old->request, *newer = &input->request;
    const char *series = ce_version_head(arena, old->toolkit, 2);
    bool same_toolkit = keeps_toolkit(arena, old, input);
    ce_request standing = standing_request(arena, old, newer);
    ce_plan_input next = *input;
    if (same_toolkit) {
        standing.source = was->source;
        standing.allow_unverified = was->allow_unverified && !newer->with.len;
        next.files = with_earlier_files(arena, old, input);
        ce_routes_keep(arena, &next.routes, old);
    }
    next.request = ce_request_merge(arena, &standing, newer);
    /* A new framework may choose another toolkit, unless a version is named with it. */
    if (same_toolkit && (newer->version || !newer->targets.len)) {
        bool exact = parts_of(arena, was->version) > 2 || parts_of(arena, newer->version) > 2;
        next.request.version = exact ? old->toolkit : series;
    }
    if (input->change && input->change->upgrades)
        next.request.version = series;
    next.routes.only = next.request.source ? ce_source_named(next.request.source) : NULL;
    return next;
}

/* Leaves env->name NULL when there is nothing to build on. */
static ce_error *read_installed(ce_ctx *ctx, const char *name, bool force, ce_env *env)
{
    *env = (ce_env){0};
    if (!name || !ce_ok(ce_check_name(name)))
        return NULL;
    const char *folder = ce_transaction_present_folder(ctx, name);
    ce_env read;
    ce_error *err = ce_env_read(ctx, folder, &read);
    if (!err && !read.adopted) {
        *env = read;
        env->name = env->plan.name = name;
    }
    if (!err || (err->code != CE_NOT_FOUND && !(force && err->code == CE_BAD_INPUT)))
        return err;
    ce_error_free(err);
    return ce_first(ce_check_no_broken_link(folder), ce_env_check_place(folder));
}

/* The environment's name, if the request alone tells it. */
static const char *name_asked_for(ce_arena *arena, const ce_request *request)
{
    if (request->name || request->targets.len || parts_of(arena, request->version) < 2)
        return request->name;
    return ce_version_head(arena, ce_version_typed(arena, request->version), 2);
}

ce_error *ce_plan_change(ce_ctx *ctx, const ce_plan_input *asked, ce_plan *out, const char **base)
{
    ce_plan_input with_store = *asked, *input = &with_store;
    with_store.is_stored = ce_artifact_is_stored;
    ce_env old;
    *base = "";
    bool force = input->request.force;
    CE_TRY(read_installed(ctx, name_asked_for(ctx->arena, &input->request), force, &old));
    if (!old.name && input->change)
        return ce_fail(CE_NO_ENVIRONMENT, "%s was removed meanwhile", input->request.name);
    if (!old.name) {
        CE_TRY(ce_make_plan(ctx, input, out));
        CE_TRY(read_installed(ctx, out->name, force, &old));
        if (!old.name)
            return NULL;
    }
    ce_plan_input next = build_on(ctx->arena, &old.plan, input);
    *base = ce_env_fingerprint(&old);
    CE_TRY(input->change ? ce_change_begin(ctx, &old.plan, &next) : NULL);
    return ce_plan_over(ctx, &next, &input->request, &old.plan, out);
}

ce_error *ce_plan_install(ce_ctx *ctx, const ce_request *request, ce_machines machines,
                          ce_plan *out)
{
    ce_plan_input input = ce_plan_input_of(ctx, request, machines);
    const char *base = NULL;
    CE_TRY(ce_identify_files(ctx, &input));
    return ce_plan_change(ctx, &input, out, &base);
}

ce_error *ce_warn_of_replaced_files(ce_ctx *ctx, const ce_plan *plan)
{
    const char *folder = ce_transaction_present_folder(ctx, plan->name);
    ce_user_files files = {0};
    CE_TRY(ce_env_check_place(folder));
    CE_TRY(ce_exists(folder) ? ce_user_files_find(ctx, folder, true, &files) : NULL);
    if (files.replaced.len)
        ce_warn(ctx, "what was changed in %s would be set aside: %s", plan->name,
                ce_some_paths(ctx->arena, files.replaced));
    return NULL;
}
