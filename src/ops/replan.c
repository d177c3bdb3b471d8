/* Installing again: the new request is laid over the one that made the environment. */
#include "base/path.h"
#include "base/version.h"
#include "ops/install.h"
#include "platform/os.h"
#include "prefix/transaction.h"

static const char *name_of(ce_arena *arena, const char *item)
{
    return ce_strndup(arena, item, strcspn(item, "="));
}

static bool mentions(ce_arena *arena, const ce_request *request, const char *item)
{
    const char *name = name_of(arena, item);
    return ce_strs_has(request->without, name) || ce_request_wants(request, name, NULL);
}

/* The old items that the new request does not overrule, then the new ones. */
static ce_strs overlay(ce_arena *arena, ce_strs old, ce_strs added, const ce_request *request)
{
    ce_strs merged = {0};
    for (size_t i = 0; i < old.len; i++)
        if (!request || !mentions(arena, request, old.at[i]))
            ce_strs_add(arena, &merged, old.at[i]);
    for (size_t i = 0; i < added.len; i++)
        ce_strs_add(arena, &merged, added.at[i]);
    return merged;
}

/* Files that the user once gave are in the store, so they need not exist any more. */
static void keep_files(ce_arena *arena, const ce_plan *old, const ce_request *request,
                       ce_request *merged)
{
    merged->files.len = merged->files.cap = 0;
    for (size_t i = 0; i < old->artifacts.len; i++) {
        const ce_artifact *a = &old->artifacts.at[i];
        const char *version = NULL;
        ce_request_wants(request, a->component, &version);
        bool replaced =
            ce_streq(a->component, "toolkit") ? request->source != NULL : version != NULL;
        if (ce_streq(a->source, "file") && a->local && !replaced)
            CE_PUSH(arena, merged->files,
                    (ce_local_file){.path = a->local,
                                    .component = a->component,
                                    .version = a->version,
                                    .sha256 = a->sha256,
                                    .size = a->size});
    }
    for (size_t i = 0; i < request->files.len; i++)
        CE_PUSH(arena, merged->files, request->files.at[i]);
}

static ce_request merge(ce_arena *arena, const ce_plan *old, const ce_request *request)
{
    const ce_request *was = &old->request;
    ce_request merged = *request;
    const char *typed = request->version ? ce_version_typed(arena, request->version) : NULL;
    bool new_installer = false;
    for (size_t i = 0; i < request->files.len; i++)
        new_installer |= ce_streq(request->files.at[i].component, "toolkit");
    bool same_toolkit =
        !new_installer &&
        (!request->version || (ce_version_valid(typed) && ce_version_in(old->toolkit, typed)));
    const char *pinned = was->version ? ce_version_typed(arena, was->version) : NULL;
    merged.name = old->name;
    if (same_toolkit) {
        bool exact =
            (pinned && ce_version_parts(pinned) > 2) || (typed && ce_version_parts(typed) > 2);
        if (request->version || !request->targets.len)
            merged.version = exact ? old->toolkit : ce_version_head(arena, old->toolkit, 2);
        merged.source = request->source ? request->source : was->source;
        merged.first_source = old->source;
        keep_files(arena, old, request, &merged);
    }
    /* An environment that a lock made has no request, so its plan stands in. */
    bool shrinks = request->targets.len || !ce_streq(old->profile, "default");
    if (!merged.profile)
        merged.profile = was->profile || !shrinks ? was->profile : old->profile;
    ce_strs with = overlay(arena, was->with, (ce_strs){0}, NULL);
    for (size_t i = 0; !was->targets.len && i < old->libraries.len; i++)
        if (!ce_streq(old->libraries.at[i].name, "cudnn") &&
            !mentions(arena, was, old->libraries.at[i].name))
            CE_PUSH(arena, with, old->libraries.at[i].name);
    merged.with = overlay(arena, with, request->with, request);
    merged.without = overlay(arena, was->without, request->without, request);
    ce_strs targets = {0};
    for (size_t i = 0; i < was->targets.len; i++)
        if (!ce_os_is_absolute(was->targets.at[i]) || ce_exists(was->targets.at[i]))
            CE_PUSH(arena, targets, was->targets.at[i]);
    merged.targets = overlay(arena, targets, request->targets, NULL);
    if (!merged.targets.len && was->targets.len && !merged.version)
        merged.version = ce_version_head(arena, old->toolkit, 2);
    merged.arch = request->arch.len ? request->arch : was->arch;
    merged.python = request->python ? request->python : was->python;
    merged.allow_unverified |= same_toolkit && was->allow_unverified && !request->with.len;
    return merged;
}

static bool read_installed(ce_ctx *ctx, const char *name, ce_env *env)
{
    return name && ce_ok(ce_check_name(name)) &&
           ce_ok(ce_env_read(ctx, ce_path(ctx->arena, ce_home_path(ctx, "envs"), name), env)) &&
           !env->adopted;
}

ce_error *ce_plan_install(ce_ctx *ctx, const ce_request *request, ce_machines machines,
                          ce_plan *out)
{
    ce_transactions_recover(ctx);
    ce_request asked = *request;
    asked.base = "";
    CE_TRY(ce_identify_files(ctx, &asked));
    const char *name = asked.name;
    const char *typed = asked.version ? ce_version_typed(ctx->arena, asked.version) : NULL;
    if (!name && !asked.targets.len && ce_version_valid(typed) && ce_version_parts(typed) > 1)
        name = ce_version_head(ctx->arena, typed, 2);
    ce_env old;
    if (!read_installed(ctx, name, &old)) {
        /* Only the plan tells which environment is meant. */
        CE_TRY(ce_make_plan(ctx, &asked, machines, out));
        if (!read_installed(ctx, out->name, &old))
            return NULL;
    }
    ce_request merged = merge(ctx->arena, &old.plan, &asked);
    merged.base = ce_env_fingerprint(&old);
    return ce_make_plan(ctx, &merged, machines, out);
}
