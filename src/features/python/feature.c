#include "features/python/feature.h"
#include "base/path.h"
#include "base/version.h"
#include "features/python/advice.h"
#include "features/python/bindings.h"
#include "features/python/hook.h"
#include "platform/os.h"
#include "resolve/fit.h"

static ce_error *names(ce_ctx *ctx, ce_strs *out)
{
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "features/python/sql/frameworks.sql"));
    for (size_t i = 0; i < rows.len; i++)
        if (ce_cell(&rows.at[i], "binding"))
            CE_PUSH(ctx->arena, *out, ce_cell(&rows.at[i], "name"));
    return NULL;
}

static ce_error *study(ce_ctx *ctx, ce_machines machines, const ce_request *request,
                       ce_wants *wants)
{
    CE_TRY(ce_wants_read(ctx, request, machines.at[0].platform, wants));
    return wants->wants.len ? ce_wants_choose(ctx, request, machines, wants) : NULL;
}

static ce_error *require(ce_ctx *ctx, ce_plan_input *input)
{
    ce_wants wants;
    ce_request_anchor(ctx->arena, &input->request);
    CE_TRY(study(ctx, input->machines, &input->request, &wants));
    for (size_t i = 0; i < wants.wants.len; i++)
        CE_PUSH(ctx->arena, input->needs, ce_want_need(ctx->arena, &wants.wants.at[i]));
    const char *name = ce_wants_name(ctx->arena, &wants);
    input->default_name = name ? name : input->default_name;
    return NULL;
}

static ce_error *plan_python(ce_ctx *ctx, const ce_plan_input *input, ce_plan *plan)
{
    ce_wants wants;
    CE_TRY(study(ctx, input->machines, &plan->request, &wants));
    ce_wants_advise(ctx->arena, &wants, plan);
    CE_TRY(ce_bindings_plan(ctx, &wants, input, plan));
    /* Beside bindings, the hook serves the frameworks that the loader's path cannot. */
    bool pathless = plan->own_libraries || ce_platform_is_windows(plan->platform);
    for (size_t i = 0; i < wants.wants.len; i++) {
        const ce_want *want = &wants.wants.at[i];
        if ((pathless || want->framework->ignores_loader_path) &&
            !ce_want_is_own(want, want->chosen) && !json_object_get(plan->extras, "python"))
            ce_json_set_object(plan->extras, "python");
    }
    return NULL;
}

static ce_error *supply(ce_wheel_source *source, ce_packages installed, ce_wheel_artifacts *wheels)
{
    ce_ctx *ctx = source->installer.ctx;
    ce_catalog catalog;
    ce_bindings bindings;
    CE_TRY(ce_catalog_load(ctx, &catalog));
    CE_TRY(ce_bindings_read(ctx->arena, &catalog, source->plan, &bindings));
    return ce_supply(source, &catalog, bindings, installed, wheels);
}

/* A lock serves interpreters that it has not seen, so it holds every dependency. */
static ce_error *pin(ce_ctx *ctx, ce_plan *plan)
{
    json_t *record = ce_bindings_record(plan);
    if (!record)
        return NULL;
    ce_wheel_source source = {.plan = plan};
    ce_wheel_artifacts wheels = {0};
    CE_TRY(ce_bindings_installer(ctx, plan, &source.installer));
    source.installer.portable = true;
    CE_TRY(supply(&source, (ce_packages){0}, &wheels));
    for (size_t i = 0; i < wheels.len; i++)
        CE_PUSH(ctx->arena, plan->artifacts, wheels.at[i]);
    ce_json_set_bool(record, "pinned", true);
    return NULL;
}

static bool has_wheels(const ce_plan *plan)
{
    return ce_json_get_bool(ce_bindings_record(plan), "pinned") ||
           ce_json_get_bool(json_object_get(plan->local_extras, "python"), "supplied");
}

/* What would stop `stage` is better found before the toolkit is downloaded. */
static ce_error *check_installer(ce_ctx *ctx, const ce_plan *plan)
{
    ce_installer installer;
    CE_TRY(ce_bindings_installer(ctx, plan, &installer));
    if (!installer.python.program || !ce_streq(plan->platform, ce_os_platform()))
        return ce_hint(ce_fail(CE_NOT_FOUND, "the bindings need a Python %s for %s on this machine",
                               installer.python.version, plan->platform),
                       "name one with --python PATH, or use `cudaenv lock` for another machine");
    return ce_installer_find(&installer);
}

static ce_error *prepare(ce_ctx *ctx, ce_plan *plan)
{
    if (json_object_get(plan->extras, "python"))
        ce_plan_variable(
            ctx->arena, plan,
            (ce_variable){"PYTHONPATH", "{prefix}/" CE_BOOT_FOLDER, CE_VARIABLE_PREPEND});
    if (ce_bindings_record(plan) && !has_wheels(plan))
        return check_installer(ctx, plan);
    return NULL;
}

/* A wheel may keep its modules in NAME.data/purelib or platlib, for the installer to move up. */
static void lift_data_folders(ce_arena *arena, ce_tree *tree)
{
    for (size_t i = 0, count = tree->nodes.len; i < count; i++) {
        ce_node node = tree->nodes.at[i];
        if (!ce_starts_with(node.path, "python/") || !strstr(node.path, ".data/p"))
            continue;
        ce_strs pieces = ce_split(arena, node.path, "/");
        if (pieces.len < 6 || !ce_ends_with(pieces.at[3], ".data") ||
            (!ce_streq(pieces.at[4], "purelib") && !ce_streq(pieces.at[4], "platlib")))
            continue;
        ce_strs rest = {pieces.at + 5, pieces.len - 5};
        node.path = ce_path(arena, "python", pieces.at[1], pieces.at[2], ce_join(arena, rest, "/"));
        ce_tree_put(tree, node);
    }
}

static ce_error *arrange(ce_ctx *ctx, ce_env *env, ce_tree *tree)
{
    if (!json_object_get(env->plan.extras, "python"))
        return NULL;
    lift_data_folders(ctx->arena, tree);
    return ce_hook_add(ctx, tree);
}

/* The environment may serve other interpreters too. They keep their bindings, and the dependencies
 * that they lack and this one has. */
static void keep_for_others(ce_ctx *ctx, const ce_env *env, const char *tag,
                            ce_wheel_artifacts *wheels)
{
    ce_arena *arena = ctx->arena;
    ce_env old;
    if (!ce_ok(ce_env_read(ctx, env->folder, &old)) ||
        !ce_version_in(old.plan.toolkit, ce_version_head(arena, env->plan.toolkit, 2)))
        return;
    const json_t *wanted = json_object_get(ce_bindings_record(&env->plan), "bindings");
    for (size_t i = 0, fresh = wheels->len; i < old.plan.artifacts.len; i++) {
        const ce_artifact *artifact = &old.plan.artifacts.at[i];
        if (!artifact->folder || !json_object_get(wanted, artifact->component))
            continue;
        const char *below = ce_path_below(artifact->folder, ce_python_folder(arena, tag));
        bool keep = !below || ce_streq(below, "dependencies");
        for (size_t j = 0; below && j < fresh; j++)
            keep &= !ce_streq(wheels->at[j].name, artifact->name);
        if (keep)
            CE_PUSH(arena, *wheels, *artifact);
    }
}

static ce_error *place(const ce_fetcher *fetcher, ce_plan *plan, ce_wheel_artifacts wheels,
                       ce_tree *added)
{
    ce_ctx *ctx = fetcher->ctx;
    ce_item *items = ce_alloc(ctx->arena, (wheels.len + 1) * sizeof *items);
    for (size_t i = 0; i < wheels.len; i++) {
        CE_TRY(ce_artifact_item(ctx, plan, &wheels.at[i], &items[i]));
    }
    CE_TRY(ce_fetch_entries(fetcher, wheels.at, items, wheels.len));
    for (size_t i = 0; i < wheels.len; i++) {
        const ce_entry *entry = items[i].entry;
        wheels.at[i].entry = entry->name;
        wheels.at[i].unpacked = 0;
        for (size_t j = 0; j < entry->members.len; j++) {
            const ce_member *member = &entry->members.at[j];
            wheels.at[i].unpacked += member->size;
            ce_tree_put(added, (ce_node){ce_path(ctx->arena, wheels.at[i].folder, member->path),
                                         entry, member});
        }
        CE_PUSH(ctx->arena, plan->artifacts, wheels.at[i]);
    }
    lift_data_folders(ctx->arena, added);
    return NULL;
}

static ce_error *stage(const ce_fetcher *fetcher, ce_env *env, const char *staged, ce_tree *added)
{
    ce_ctx *ctx = fetcher->ctx;
    ce_plan *plan = &env->plan;
    if (!ce_bindings_record(plan) || has_wheels(plan))
        return NULL;
    ce_env toolkit = *env;
    toolkit.folder = toolkit.prefix = staged;
    ce_wheel_source source = {.plan = plan, .toolkit = &toolkit};
    ce_wheel_artifacts wheels = {0};
    CE_TRY(ce_bindings_installer(ctx, plan, &source.installer));
    if (!plan->request.force)
        CE_TRY(ce_wheels_learn(&source));
    CE_TRY(supply(&source, ce_python_packages(ctx->arena, &source.installer.python), &wheels));
    keep_for_others(ctx, env, source.installer.python.tag, &wheels);
    CE_TRY(place(fetcher, plan, wheels, added));
    ce_json_set_bool(json_object_get(plan->local_extras, "python"), "supplied", true);
    return NULL;
}

const ce_feature ce_python_feature = {
    .names = names,
    .require = require,
    .plan = plan_python,
    .pin = pin,
    .prepare = prepare,
    .arrange = arrange,
    .stage = stage,
};
