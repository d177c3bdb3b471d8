#include "cli/add_packages.h"

static ce_error *add_things(ce_cli *cli, const ce_typed_packages *typed, ce_cli_change *adding)
{
    ce_additions_read(cli->arena, typed->things, &adding->change.added);
    if (!adding->change.added.len)
        return ce_hint(ce_fail(CE_USAGE, "`cudaenv add` needs a name"), "try `cudaenv add nccl`");
    CE_TRY(ce_cli_change_start(cli, ce_value(cli, "name"), adding));
    CE_TRY(ce_cli_change_apply(cli, adding));
    const ce_plan *plan = &adding->applied.env.plan;
    ce_strs names = {0};
    for (size_t i = 0; i < adding->change.added.len; i++) {
        const char *name = adding->change.added.at[i].name;
        /* These two are left out of a plan that cannot have them, with a warning. */
        bool is_left_out = (ce_streq(name, CE_COMPILER_COMPONENT) && !plan->managed_gcc) ||
                           (ce_streq(name, "compat") && plan->compat == CE_COMPAT_UNUSED);
        if (is_left_out && !adding->applied.changed)
            return ce_fail(CE_UNAVAILABLE, "%s was not added: %s", name,
                           ce_join(cli->arena, plan->warnings, "; "));
        CE_PUSH(cli->arena, names, ce_addition_text(cli->arena, adding->change.added.at[i]));
    }
    if (cli->json && typed->packages.len)
        return NULL;
    return ce_cli_change_report(cli, adding,
                                ce_format(cli->arena, "%s already has %s", plan->name,
                                          ce_join_prose(cli->arena, names, "and")));
}

static ce_error *run(ce_cli *cli)
{
    ce_typed_packages typed;
    ce_cli_change adding = {0};
    CE_TRY(ce_packages_typed(cli->ctx, cli->args, ce_value(cli, "python"), ce_value(cli, "name"),
                             &typed));
    if (!typed.things.len && typed.packages.len)
        return ce_cli_add_packages(cli, &typed, NULL);
    ce_error *err = add_things(cli, &typed, &adding);
    if (err && err->hint && typed.unplaced)
        return ce_hint(
            err, "%s. If %.100s is a Python package, name its virtual environment with --python",
            ce_strdup(cli->arena, err->hint), typed.unplaced);
    CE_TRY(err);
    return typed.packages.len ? ce_cli_add_packages(cli, &typed, &adding) : NULL;
}

static const ce_option options[] = {
    CE_CHANGE_NAME_OPTION,
    {.name = "python",
     .value = "PATH",
     .help = "The interpreter that bindings are for, or a package's virtual environment",
     .complete = CE_COMPLETE_FILE},
    {.name = "from",
     .value = "FILE",
     .help = "Take a library from an archive that you have; may repeat",
     .complete = CE_COMPLETE_FILE,
     .repeats = true},
    {.name = "index",
     .value = "URL",
     .help = "Look for a package's prebuilt wheel on this index or page"},
    {.name = "editable",
     .letter = 'e',
     .help = "Install a package's folder so that edits take effect"},
    {.name = "installer",
     .value = "TOOL",
     .choices = "uv|pip",
     .help = "What installs packages: uv if it is there, else pip"},
    {.name = "allow-unverified", .help = "Accept a download that has no known hash"},
    {.name = "force",
     .help = "Go on although the disk seems full; link anew; build a package again"},
    CE_CHANGE_DRY_RUN_OPTION,
    {0},
};

const ce_command ce_cmd_add = {
    .name = "add",
    .group = CE_GROUP_INSTALL,
    .arguments = "THING...",
    .summary = "Add parts to the environment in use, or a package that must match PyTorch",
    .description = "A thing is a library, a component, a Python binding, gcc or compat, as after "
                   "`install --with`. COMPONENT-static is that component's static libraries. A "
                   "thing brings what it needs, and all else in the environment stays as it is.\n"
                   "A Python package is a requirement, a folder or a git+ URL. It gets its maker's "
                   "prebuilt wheel if one fits, and is otherwise built for these GPUs and kept for "
                   "the next time. It goes into the virtual environment of --python, else the "
                   "active one, else ./.venv, else the only one that is linked.",
    .examples = "cudaenv add nccl cufft-static\n"
                "cudaenv add cudnn=8.9 --name 12.4\n"
                "cudaenv add flash-attn --python .venv\n"
                "cudaenv add ./submodules/simple-knn",
    .options = options,
    .min_args = 1,
    .max_args = CE_ANY_NUMBER,
    .complete = CE_COMPLETE_PART,
    .run = run,
};
