/* From a request to a lock in which every archive has its hash. */
#include "base/path.h"
#include "features/feature.h"
#include "ops/provision.h"
#include "platform/os.h"

static bool recall_hash(const ce_lockfile *lock, ce_artifact *artifact)
{
    for (size_t i = 0; i < lock->plans.len; i++) {
        const ce_plan *plan = &lock->plans.at[i].plan;
        for (size_t a = 0; a < plan->artifacts.len; a++) {
            const ce_artifact *known = &plan->artifacts.at[a];
            if (!known->sha256 || !ce_streq(known->source, artifact->source) ||
                !ce_streq(known->path, artifact->path) || !ce_streq(known->md5, artifact->md5))
                continue;
            artifact->sha256 = known->sha256;
            artifact->size = known->size;
            return true;
        }
    }
    return false;
}

static ce_error *learn_hash(ce_ctx *ctx, const ce_plan *plan, ce_artifact *artifact)
{
    const char *name = ce_path_name(artifact->path);
    ce_note(ctx, "No SHA-256 is published for %s, so it is fetched to learn it", name);
    ce_workspace work;
    ce_error *err = ce_workspace_open(ctx, &work);
    ce_routes routes = ce_routes_load(ctx, &plan->request);
    ce_fetcher fetcher = {.ctx = ctx, .store = work.store, .routes = &routes, .plan = plan};
    if (!err)
        err = ce_artifact_download(&fetcher, artifact, ce_path(ctx->arena, work.folder, "file"));
    ce_workspace_close(&work);
    if (!err || err->code != CE_UNREACHABLE || !artifact->md5)
        return err;
    ce_warn(ctx, "%s is locked by its MD5 alone (%s)", name, err->message);
    ce_error_free(err);
    return NULL;
}

static ce_error *pin_plan(ce_ctx *ctx, const ce_lockfile *previous, const ce_lockfile *so_far,
                          ce_plan *plan)
{
    for (const ce_feature *const *feature = ce_features; *feature; feature++)
        if ((*feature)->pin)
            CE_TRY((*feature)->pin(ctx, plan));
    for (size_t i = 0; i < plan->artifacts.len; i++) {
        ce_artifact *artifact = &plan->artifacts.at[i];
        if (!artifact->sha256 && !recall_hash(so_far, artifact) && !recall_hash(previous, artifact))
            CE_TRY(learn_hash(ctx, plan, artifact));
    }
    return NULL;
}

ce_request ce_request_without_paths(ce_arena *arena, const ce_request *request)
{
    ce_request portable = *request;
    portable.targets = (ce_strs){0};
    for (size_t i = 0; i < request->targets.len; i++)
        if (!strpbrk(request->targets.at[i], "/\\"))
            CE_PUSH(arena, portable.targets, request->targets.at[i]);
    return portable;
}

ce_error *ce_lockfile_make(ce_ctx *ctx, const ce_request *request, ce_machines machines,
                           const ce_lockfile *previous, ce_lockfile *out)
{
    *out = (ce_lockfile){.request = ce_request_without_paths(ctx->arena, request)};
    ce_plan_input input = ce_plan_input_of(ctx, request, machines);
    input.routes.for_others = true;
    CE_TRY(ce_identify_files(ctx, &input));
    ce_strs told = {0};
    for (size_t i = 0; i < machines.len; i++) {
        const ce_machine *machine = &machines.at[i];
        ce_plan plan;
        input.machines = (ce_machines){.at = &machines.at[i], .len = 1};
        ce_error *err = ce_make_plan(ctx, &input, &plan);
        if (!err)
            err = pin_plan(ctx, previous, out, &plan);
        if (err)
            return machines.len > 1 ? ce_context(err, "%s", ce_path_name(machine->file)) : err;
        for (size_t r = 0; r < plan.reasons.len; r++)
            ce_detail(ctx, "  - %s", plan.reasons.at[r]);
        for (size_t w = 0; w < plan.warnings.len; w++) {
            if (!ce_strs_has(told, plan.warnings.at[w]))
                ce_warn(ctx, "%s", plan.warnings.at[w]);
            ce_strs_add(ctx->arena, &told, plan.warnings.at[w]);
        }
        /* A lone plan is never chosen among others, so the lock need not differ by its maker. */
        CE_TRY(ce_lockfile_add(ctx, out, &plan, machines.len > 1 ? machine : NULL));
    }
    return NULL;
}

ce_error *ce_lockfile_load(ce_ctx *ctx, const char *path, ce_lockfile *out)
{
    path = ce_os_absolute(ctx->arena, path);
    CE_TRY(ce_lockfile_read(ctx, path, path, out));
    for (size_t i = 0; i < out->plans.len; i++) {
        ce_plan *plan = &out->plans.at[i].plan;
        for (size_t a = 0; a < plan->artifacts.len; a++) {
            ce_artifact *artifact = &plan->artifacts.at[a];
            const char *beside =
                ce_path(ctx->arena, ce_path_parent(ctx->arena, path), ce_path_name(artifact->path));
            if (!ce_source_of(artifact)->beside_lock || !ce_is_file(beside))
                continue;
            artifact->local = beside;
            artifact->users_file = ce_source_of(artifact) == &ce_source_file;
        }
    }
    return NULL;
}
