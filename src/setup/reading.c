/* The project's files, with what its cudaenv.toml, .cuda-version and cudaenv.lock add to them. */
#include "base/path.h"
#include "base/version.h"
#include "ops/provision.h"
#include "platform/os.h"
#include "prefix/pin.h"
#include "project/project.h"
#include "resolve/lock_choose.h"
#include "setup/parts.h"

static const char *own_file(ce_arena *arena, const ce_setup *setup, const char *name)
{
    const char *path = ce_path(arena, setup->request.folder, name);
    return ce_exists(path) ? path : NULL;
}

static void take_version(ce_arena *arena, ce_setup_toolkit *toolkit, const char *typed,
                         const char *file)
{
    const char *version = typed ? ce_version_typed(arena, typed) : NULL;
    if (ce_version_valid(version))
        toolkit->version = (ce_stated){
            .value = ce_version_head(arena, version, CE_MIN(ce_version_parts(version), 2)),
            .origin.file = file};
}

/* Paths among the targets are what `setup` reads anyway, or what it is about to make. */
static void take_pins(ce_arena *arena, ce_setup_toolkit *toolkit, ce_strs targets, const char *file)
{
    for (size_t i = 0; i < targets.len; i++) {
        ce_required pin = {.origin.file = file};
        if (!ce_os_is_absolute(targets.at[i]) &&
            ce_ok(ce_requirement_parse(arena, targets.at[i], &pin.requirement)))
            CE_PUSH(arena, toolkit->pins, pin);
    }
}

ce_error *ce_setup_read_own_files(ce_ctx *ctx, ce_setup *setup, bool with_lock)
{
    ce_arena *arena = ctx->arena;
    ce_setup_toolkit *toolkit = &setup->toolkit;
    ce_project project = {0};
    ce_pin pin = {0};
    const char *project_file = own_file(arena, setup, CE_PROJECT_FILE);
    const char *pin_file = own_file(arena, setup, CE_PIN_FILE);
    CE_TRY(project_file ? ce_project_read(ctx, project_file, &project) : NULL);
    CE_TRY(pin_file ? ce_pin_read(ctx, pin_file, &pin) : NULL);
    toolkit->request = ce_request_merge(arena, &project.request, &setup->request.typed);
    take_pins(arena, toolkit, toolkit->request.targets, project_file);
    toolkit->request.targets = (ce_strs){0};
    toolkit->asked_in = project_file ? project_file : pin_file;
    const char *version_file = project_file;
    if (!toolkit->request.version && pin.wanted && ce_version_typed(arena, pin.wanted)) {
        toolkit->request.version = pin.wanted;
        version_file = pin_file;
    }
    take_version(arena, toolkit, toolkit->request.version, version_file);
    toolkit->lock = with_lock ? own_file(arena, setup, CE_LOCK_FILE) : NULL;
    if (!toolkit->lock)
        return NULL;
    ce_lockfile lock;
    ce_locked chosen;
    CE_TRY(ce_lockfile_load(ctx, toolkit->lock, &lock));
    CE_TRY(ce_lockfile_choose(arena, &lock, setup->machines, toolkit->request.force, &chosen));
    take_version(arena, toolkit, chosen.plan.toolkit, toolkit->lock);
    take_pins(arena, toolkit, lock.request.targets, toolkit->lock);
    /* Such a lock may have been made only to record the framework's build. */
    if (!chosen.plan.own_libraries)
        toolkit->asked_in = toolkit->lock;
    return NULL;
}

static ce_error *read_declared(ce_ctx *ctx, const ce_setup *setup, const char *python,
                               ce_declared *out)
{
    const char *folder = setup->request.folder;
    ce_declared_options options;
    CE_TRY(ce_project_options(ctx, setup->machines.at[0].platform, python, &options));
    options.markers.extras = setup->request.extras;
    *out = (ce_declared){.folder = folder};
    bool is_own_only = (setup->toolkit.asked_in || setup->toolkit.lock) &&
                       !ce_is_project_folder(ctx->arena, folder);
    return is_own_only ? NULL : ce_project_read_for(ctx, folder, options, setup->machines, out);
}

ce_error *ce_setup_read(ce_ctx *ctx, const ce_setup *setup, const char *python,
                        ce_setup_reading *out)
{
    ce_arena *arena = ctx->arena;
    const ce_setup_toolkit *toolkit = &setup->toolkit;
    /* The wants point to it. */
    ce_declared *project = CE_NEW(arena, ce_declared);
    CE_TRY(read_declared(ctx, setup, python, project));
    if (toolkit->version.value)
        project->cuda = toolkit->version;
    for (size_t i = 0; i < toolkit->pins.len; i++)
        CE_PUSH(arena, project->constraints, toolkit->pins.at[i]);
    out->project = *project;
    ce_error *err = ce_wants_of_project(ctx, project, python, setup->machines,
                                        toolkit->request.force, &out->wants);
    if (err && toolkit->lock && strstr(err->message, CE_LOCK_FILE))
        return ce_hint(err, "`cudaenv lock` in the project's folder makes the lock anew");
    return err ? err : ce_wants_conflict(arena, &out->wants);
}

ce_package_input ce_setup_package_input(const ce_setup *setup)
{
    return (ce_package_input){.project = &setup->project,
                              .wants = &setup->wants,
                              .venv = &setup->venv,
                              .machines = setup->machines,
                              .installed = setup->installed};
}
