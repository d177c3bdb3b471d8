/* Plan to environment: fetch, arrange, stage, publish. */
#include "base/hash.h"
#include "base/path.h"
#include "features/feature.h"
#include "ops/install.h"
#include "platform/os.h"
#include "prefix/layout.h"
#include "prefix/transaction.h"
#include "shell/activation.h"

static const char fingerprint_key[] = "fingerprint";

typedef struct {
    ce_ctx *ctx;
    ce_fetcher fetcher;
    ce_transaction *transaction;
    ce_item *items;
    size_t count;
    ce_applied *result;
} job;

/* Features add to a plan while it is applied, so the receipt keeps a hash of it as it came. */
static const char *fingerprint(ce_arena *arena, const ce_plan *plan)
{
    static const char *const incidental[] = {"request", "reasons", "warnings", "next_steps",
                                             "profile"};
    json_t *json = ce_json_own(arena, ce_plan_to_json(plan, CE_PLAN_LOCAL));
    for (size_t i = 0; i < CE_COUNT(incidental); i++)
        json_object_del(json, incidental[i]);
    json_t *artifacts = json_object_get(json, "artifacts");
    for (size_t i = 0; i < json_array_size(artifacts); i++)
        json_object_del(json_array_get(artifacts, i), "local");
    const char *text = ce_json_text(arena, json);
    return ce_hash_bytes(arena, CE_SHA256, text, strlen(text));
}

const char *ce_env_fingerprint(const ce_env *env)
{
    const char *stored = ce_json_get(env->plan.local_extras, fingerprint_key);
    return stored ? stored : "";
}

static bool read_if_applied(ce_ctx *ctx, const ce_plan *plan, ce_env *env)
{
    return ce_ok(ce_env_read(ctx, ce_env_for_plan(ctx, plan).folder, env)) &&
           ce_streq(ce_env_fingerprint(env), fingerprint(ctx->arena, plan)) &&
           ce_made_files_are_whole(env->folder);
}

bool ce_plan_is_applied(ce_ctx *ctx, const ce_plan *plan)
{
    ce_env env;
    return read_if_applied(ctx, plan, &env);
}

/* The files are right, but later installs build on the request, which may have changed. */
static ce_error *keep_request(ce_ctx *ctx, ce_env *env, const ce_plan *plan)
{
    json_t *was = ce_json_own(ctx->arena, ce_request_to_json(&env->plan.request));
    json_t *now = ce_json_own(ctx->arena, ce_request_to_json(&plan->request));
    env->plan.request = plan->request;
    env->plan.profile = plan->profile;
    env->plan.reasons = plan->reasons;
    env->plan.warnings = plan->warnings;
    env->plan.next_steps = plan->next_steps;
    if (json_equal(was, now))
        return NULL;
    const char *text = ce_env_receipt(ctx->arena, env);
    return ce_replace_file(ce_path(ctx->arena, env->folder, CE_RECEIPT_PATH), text, strlen(text));
}

/* What a new plan must do without. A managed compiler can go while its source stays in use. */
static ce_supplier supplier_of(const ce_artifact *artifact)
{
    bool compiler = ce_streq(artifact->component, CE_COMPILER_COMPONENT);
    return (ce_supplier){.source = ce_source_of(artifact),
                         .product = compiler ? CE_COMPILER_COMPONENT : NULL};
}

static ce_error *prepare(job *j, ce_plan *plan)
{
    for (const ce_feature *const *feature = ce_features; *feature; feature++)
        if ((*feature)->prepare)
            CE_TRY((*feature)->prepare(j->ctx, plan));
    return NULL;
}

static ce_error *fetch(job *j, ce_plan *plan)
{
    j->count = plan->artifacts.len;
    j->items = ce_alloc(j->ctx->arena, j->count * sizeof *j->items);
    for (size_t i = 0; i < j->count; i++)
        CE_TRY(ce_artifact_item(j->ctx, plan, &plan->artifacts.at[i], &j->items[i]));
    ce_error *err = ce_fetch_entries(&j->fetcher, plan->artifacts.at, j->items, j->count);
    for (size_t i = 0; i < j->count; i++) {
        if (err && j->items[i].unreachable)
            CE_PUSH(j->ctx->arena, j->result->unreachable, supplier_of(&plan->artifacts.at[i]));
        if (!err) {
            plan->artifacts.at[i].sha256 = j->items[i].entry->sha256;
            plan->artifacts.at[i].entry = j->items[i].entry->name;
        }
    }
    return err;
}

static ce_error *arrange(job *j, ce_env *env, ce_tree *tree)
{
    CE_TRY(ce_layout_archives(j->ctx, &env->plan, j->items, tree));
    for (size_t i = 0; i < j->count; i++)
        ce_store_release(j->fetcher.store, &j->items[i]);
    CE_TRY(ce_layout_finish(j->ctx, &env->plan, tree));
    for (const ce_feature *const *feature = ce_features; *feature; feature++)
        if ((*feature)->arrange)
            CE_TRY((*feature)->arrange(j->ctx, env, tree));
    ce_env_add_scripts(j->ctx, env, tree);
    return NULL;
}

static ce_error *stage(job *j, ce_env *env, ce_tree *tree, const char *staged)
{
    ce_tree added = {.index.arena = j->ctx->arena};
    size_t variables = env->plan.variables.len;
    CE_TRY(ce_tree_build(j->ctx, tree, staged));
    for (const ce_feature *const *feature = ce_features; *feature; feature++)
        if ((*feature)->stage)
            CE_TRY((*feature)->stage(&j->fetcher, env, staged, &added));
    if (!added.nodes.len && variables == env->plan.variables.len)
        return NULL;
    /* Linking is cheap, and doing it again leaves no trace of what the features ran there. */
    for (size_t i = 0; i < added.nodes.len; i++)
        ce_tree_put(tree, added.nodes.at[i]);
    ce_env_add_scripts(j->ctx, env, tree);
    CE_TRY(ce_remove_tree(staged));
    CE_TRY(ce_make_folders(staged));
    return ce_tree_build(j->ctx, tree, staged);
}

static ce_error *build(job *j, ce_plan *plan)
{
    ce_ctx *ctx = j->ctx;
    if (!json_object_get(plan->local_extras, fingerprint_key))
        ce_json_set(plan->local_extras, fingerprint_key, fingerprint(ctx->arena, plan));
    ce_cost cost;
    CE_TRY(ce_plan_cost(ctx, plan, &cost));
    ce_strs lines = ce_cost_lines(ctx->arena, &cost);
    for (size_t i = 0; i < lines.len; i++)
        ce_note(ctx, "%s", lines.at[i]);
    CE_TRY(ce_check_space(ctx, plan, &cost));
    CE_TRY(prepare(j, plan));
    CE_TRY(fetch(j, plan));

    ce_env *env = &j->result->env;
    *env = ce_env_for_plan(ctx, plan);
    ce_tree tree = {.index.arena = ctx->arena};
    const char *staged = NULL;
    CE_TRY(arrange(j, env, &tree));
    CE_TRY(ce_transaction_stage(j->transaction, &staged));
    CE_TRY(stage(j, env, &tree, staged));
    const char *receipt = ce_env_receipt(ctx->arena, env);
    CE_TRY(ce_write_file(ce_path(ctx->arena, staged, CE_RECEIPT_PATH), receipt, strlen(receipt)));
    if (ce_os_interrupted())
        return ce_fail(CE_INTERRUPTED, "interrupted");
    CE_TRY(ce_transaction_publish(j->transaction));
    j->result->changed = true;
    j->result->downloaded = cost.download;
    return NULL;
}

static ce_error *check_replaceable(ce_ctx *ctx, const ce_plan *plan, const char *base,
                                   bool *changed_meanwhile)
{
    ce_env old;
    ce_error *err = ce_env_read(ctx, ce_env_for_plan(ctx, plan).folder, &old);
    if (err && err->code == CE_NEWER_FORMAT)
        return err;
    bool exists = ce_ok(err);
    if (!exists || !old.adopted) {
        *changed_meanwhile = base && !ce_streq(base, exists ? ce_env_fingerprint(&old) : "");
        return *changed_meanwhile
                   ? ce_fail(CE_BUSY, "another process changed %s meanwhile", plan->name)
                   : NULL;
    }
    return ce_hint(
        ce_fail(CE_EXISTS,
                "the environment %s is the adopted toolkit in %s, which cudaenv does not change",
                plan->name, old.prefix),
        "install beside it with --name NAME, or run `cudaenv remove %s` first, which leaves its "
        "files alone",
        plan->name);
}

ce_error *ce_apply_plan(ce_ctx *ctx, ce_plan *plan, const ce_apply_options *options,
                        ce_applied *out)
{
    *out = (ce_applied){0};
    ce_routes routes = options->routes;
    routes.python = ce_json_get(json_object_get(plan->local_extras, "python"), "program");
    job j = {.ctx = ctx, .fetcher = {.ctx = ctx, .routes = &routes, .plan = plan}, .result = out};
    ce_os_catch_interrupts();
    CE_TRY(ce_home_prepare(ctx));
    ce_error *err = ce_store_open(ctx, CE_LOCK_SHARED, &j.fetcher.store);
    if (!err)
        err = ce_transaction_open(ctx, plan->name, &j.transaction);
    if (!err)
        err = check_replaceable(ctx, plan, options->base, &out->changed_meanwhile);
    if (!err && !options->rebuild && read_if_applied(ctx, plan, &out->env))
        err = keep_request(ctx, &out->env, plan);
    else if (!err)
        err = build(&j, plan);
    ce_transaction_close(j.transaction);
    ce_store_close(j.fetcher.store);
    return err;
}
