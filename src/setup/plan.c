/* Every choice that `setup` makes, and the steps that remain. */
#include "base/path.h"
#include "base/version.h"
#include "plan/lock.h"
#include "platform/os.h"
#include "setup/parts.h"

static ce_error *check_folder(ce_arena *arena, const char *folder)
{
    CE_TRY(ce_check_visible(folder));
    if (ce_is_folder(folder))
        return NULL;
    bool exists = ce_exists(folder);
    return ce_hint(ce_fail(exists ? CE_USAGE : CE_NOT_FOUND, "%s %s",
                           ce_os_native_path(arena, folder),
                           exists ? "is not a folder" : "does not exist"),
                   "name the project's folder");
}

static ce_error *choose(ce_ctx *ctx, ce_setup *setup, bool with_lock)
{
    ce_arena *arena = ctx->arena;
    const char *root = ce_path(arena, setup->request.folder, ".venv");
    ce_setup_reading open;
    CE_TRY(check_folder(arena, setup->request.folder));
    CE_TRY(ce_setup_read_own_files(ctx, setup, with_lock));
    CE_TRY(ce_setup_read(ctx, setup, NULL, &open));
    setup->project = open.project;
    setup->wants = open.wants;
    setup->has_python = open.project.dependencies.len || open.project.itself.location;
    if (!setup->has_python)
        return NULL;
    CE_TRY(ce_setup_record_read(arena, root, &setup->record));
    CE_TRY(ce_venv_open(ctx, root, &setup->record, &setup->venv));
    CE_TRY(ce_setup_choose_python(ctx, setup));
    if (setup->venv.action != CE_VENV_KEEP)
        return NULL;
    return ce_python_frameworks(ctx, &setup->wants.catalog, &setup->venv.python, &setup->installed);
}

/* Packages that the user has added since are no reason to run anything. */
static bool packages_are_in_place(ce_arena *arena, const ce_setup *setup)
{
    bool all_kept;
    ce_setup_framework_targets(arena, setup, &all_kept);
    if (setup->venv.action != CE_VENV_KEEP || !all_kept ||
        !ce_streq(setup->record.packages, setup->packages_hash))
        return false;
    ce_strs held = ce_packages_held(arena, &setup->venv.python);
    for (size_t i = 0; i < setup->record.held.len; i++)
        if (!ce_strs_has(held, setup->record.held.at[i]))
            return false;
    return true;
}

static void add_steps(ce_arena *arena, ce_setup *setup, ce_steps steps)
{
    for (size_t i = 0; i < steps.len; i++)
        CE_PUSH(arena, setup->steps, steps.at[i]);
}

static void add_toolkit_steps(ce_arena *arena, ce_setup *setup)
{
    const ce_setup_toolkit *toolkit = &setup->toolkit;
    const ce_plan *plan = &toolkit->plan;
    if (!toolkit->needed || toolkit->in_place)
        return;
    ce_request request = ce_setup_toolkit_request(arena, setup);
    ce_step step = {.title =
                        ce_format(arena, "installing CUDA %s as %s", plan->toolkit, plan->name),
                    .argv = ce_request_command(arena, &request)};
    if (toolkit->lock)
        step.argv = CE_STRS(arena, "cudaenv", "sync", ce_os_native_path(arena, toolkit->lock),
                            "--name", plan->name);
    CE_PUSH(arena, setup->steps, step);
    if (setup->has_python)
        CE_PUSH(arena, setup->steps,
                (ce_step){.title = "linking .venv to it, so that it needs no activation",
                          .argv = CE_STRS(arena, "cudaenv", "link", plan->name, "--python",
                                          ce_os_native_path(arena, setup->venv.root))});
}

static ce_error *add_extension_steps(ce_ctx *ctx, ce_setup *setup)
{
    ce_arena *arena = ctx->arena;
    for (size_t i = 0; i < setup->packages.extensions.len; i++) {
        const ce_required *package = &setup->packages.extensions.at[i];
        bool changes = true;
        CE_TRY(setup->packages_in_place ? ce_setup_add_extension(ctx, setup, package, &changes)
                                        : NULL);
        if (changes)
            CE_PUSH(arena, setup->steps,
                    (ce_step){.title = ce_format(arena, "adding %s, to match the framework",
                                                 ce_required_label(package)),
                              .argv = CE_STRS(arena, "cudaenv", "add", "--python",
                                              ce_os_native_path(arena, setup->venv.root), "--",
                                              ce_required_argument(arena, package))});
    }
    return NULL;
}

static ce_error *plan_packages(ce_ctx *ctx, ce_setup *setup)
{
    ce_arena *arena = ctx->arena;
    CE_TRY(ce_venv_plan(ctx, &setup->venv, setup->request.installer, setup->machines.at[0].platform,
                        &setup->steps));
    ce_package_input input = ce_setup_package_input(setup);
    CE_TRY(ce_packages_plan(ctx, &input, &setup->packages));
    setup->packages_hash = ce_packages_hash(arena, &setup->project);
    setup->packages_in_place = packages_are_in_place(arena, setup);
    if (!setup->packages_in_place)
        add_steps(arena, setup, setup->packages.steps);
    return NULL;
}

static void gather_reasons(ce_arena *arena, ce_setup *setup)
{
    const ce_setup_toolkit *toolkit = &setup->toolkit;
    ce_strs reasons = {0}, warnings = {0};
    const ce_strs lists[] = {
        setup->wants.reasons, setup->reasons, setup->packages.reasons,
        CE_STRS(arena, toolkit->needed ? toolkit->needed : "nothing needs a toolkit or a compiler"),
        toolkit->needed ? toolkit->plan.reasons : (ce_strs){0}};
    for (size_t i = 0; i < CE_COUNT(lists); i++)
        for (size_t j = 0; j < lists[i].len; j++)
            ce_strs_add(arena, &reasons, lists[i].at[j]);
    const ce_strs doubts[] = {setup->wants.warnings, setup->warnings,
                              toolkit->needed ? toolkit->plan.warnings : (ce_strs){0}};
    for (size_t i = 0; i < CE_COUNT(doubts); i++)
        for (size_t j = 0; j < doubts[i].len; j++)
            ce_strs_add(arena, &warnings, doubts[i].at[j]);
    setup->reasons = reasons;
    setup->warnings = warnings;
}

static ce_error *plan(ce_ctx *ctx, ce_setup *setup)
{
    ce_arena *arena = ctx->arena;
    CE_TRY(choose(ctx, setup, true));
    CE_TRY(setup->has_python ? plan_packages(ctx, setup) : NULL);
    CE_TRY(ce_setup_plan_toolkit(ctx, setup));
    if (!setup->has_python && !setup->toolkit.needed)
        return ce_hint(ce_fail(CE_UNAVAILABLE,
                               "the files of %s ask for no Python package and no CUDA",
                               ce_os_native_path(arena, setup->request.folder)),
                       "for a toolkit alone, run `cudaenv install`");
    add_toolkit_steps(arena, setup);
    CE_TRY(add_extension_steps(ctx, setup));
    if (setup->has_python && !setup->packages_in_place)
        add_steps(arena, setup, ce_setup_folder_steps(ctx, setup));
    setup->proves =
        setup->has_python && (setup->steps.len || !setup->packages_in_place ||
                              !ce_streq(setup->record.proof, ce_setup_proof_hash(ctx, setup)));
    gather_reasons(arena, setup);
    return NULL;
}

ce_error *ce_setup_plan(ce_ctx *ctx, const ce_setup_request *request, ce_machines machines,
                        ce_setup *out)
{
    *out = (ce_setup){.request = *request, .machines = machines};
    bool dry_run = ctx->dry_run;
    ctx->dry_run = true;
    ce_error *err = plan(ctx, out);
    ctx->dry_run = dry_run;
    return err;
}

ce_error *ce_setup_choices(ce_ctx *ctx, const char *folder, ce_machines machines,
                           ce_request *request)
{
    ce_arena *arena = ctx->arena;
    ce_setup setup = {.request = {.folder = folder, .typed = *request}, .machines = machines};
    CE_TRY(choose(ctx, &setup, false));
    bool all_kept;
    ce_strs frameworks = ce_setup_framework_targets(arena, &setup, &all_kept);
    bool needs_toolkit = ce_project_needs_toolkit(arena, &setup.project, &setup.wants);
    bool is_installed = frameworks.len && all_kept;
    for (size_t i = 0; i < machines.len; i++)
        is_installed &= ce_streq(machines.at[i].platform, ce_os_platform());
    if (is_installed)
        CE_PUSH(arena, request->targets, setup.venv.root);
    if (needs_toolkit)
        CE_PUSH(arena, request->targets, ce_project_target(arena, folder));
    ce_strs_append(arena, &request->targets, frameworks);
    return NULL;
}

bool ce_setup_has_run(ce_arena *arena, const char *folder)
{
    return ce_is_folder(ce_setup_file(arena, ce_path(arena, folder, ".venv"), ""));
}
