/* Carrying out a plan. Each step is harmless to repeat, and the record is written only after those
 * that it stands for, so the next run goes on from any failure. */
#include "base/path.h"
#include "platform/os.h"
#include "setup/parts.h"

static ce_error *give_python(ce_ctx *ctx, ce_setup *setup, ce_strs *proven)
{
    ce_arena *arena = ctx->arena;
    ce_setup_record *record = &setup->record;
    const char *root = setup->venv.root;
    CE_TRY(ce_venv_make(ctx, &setup->venv, setup->request.installer, record));
    bool had_packages = setup->packages_in_place;
    if (!had_packages) {
        record->packages = record->proof = NULL;
        CE_TRY(ce_setup_record_write(arena, root, record));
        CE_TRY(ce_setup_install_packages(ctx, setup));
        setup->packages_in_place = true;
        setup->toolkit.in_place = false;
    }
    CE_TRY(ce_setup_give_toolkit(ctx, setup));
    CE_TRY(ce_setup_install_rest(ctx, setup, !had_packages));
    record->packages = setup->packages_hash;
    record->held = ce_packages_held(arena, &setup->venv.python);
    record->proof = NULL;
    CE_TRY(ce_setup_record_write(arena, root, record));
    CE_TRY(ce_setup_prove(ctx, setup, proven));
    record->proof = ce_setup_proof_hash(ctx, setup);
    return ce_setup_record_write(arena, root, record);
}

static ce_error *take_turn(ce_ctx *ctx, const ce_setup *setup, ce_file_lock **lock)
{
    ce_arena *arena = ctx->arena;
    const char *folder = ce_home_path(ctx, "locks");
    CE_TRY(ce_home_prepare(ctx));
    CE_TRY(ce_make_folders(folder));
    const char *name = ce_format(arena, "setup+%s", ce_project_label(arena, setup->request.folder));
    ce_error *err = ce_os_lock(lock, ce_path(arena, folder, name), CE_LOCK_ALONE, false);
    if (!err || err->code != CE_BUSY || err->hint)
        return err;
    ce_error_free(err);
    return ce_hint(ce_fail(CE_BUSY, "another `cudaenv setup` is at work in this folder"),
                   "wait for it to end");
}

ce_error *ce_setup_apply(ce_ctx *ctx, ce_setup *setup, ce_strs *proven)
{
    *proven = (ce_strs){0};
    if (!setup->has_python)
        return ce_setup_give_toolkit(ctx, setup);
    const char *platform = setup->machines.at[0].platform;
    if (!ce_streq(platform, ce_os_platform()) &&
        !(ce_is_arm_linux(platform) && ce_is_arm_linux(ce_os_platform())))
        return ce_hint(
            ce_fail(CE_UNSUPPORTED, "a virtual environment for %s cannot be made here", platform),
            "run `cudaenv setup` on that machine; --dry-run shows its plan anywhere");
    ce_file_lock *lock = NULL;
    CE_TRY(take_turn(ctx, setup, &lock));
    ce_os_catch_interrupts();
    ce_error *err = give_python(ctx, setup, proven);
    ce_os_unlock(lock);
    /* A step's message has its cause already. */
    if (err)
        err->output = NULL;
    return ce_hint(err, "%s%s`cudaenv setup` goes on from there when you run it again",
                   err && err->hint ? err->hint : "", err && err->hint ? "; " : "");
}
