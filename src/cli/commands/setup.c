#include "cli/ask.h"
#include "cli/request_options.h"
#include "cli/setup_output.h"
#include "config/source_list.h"
#include "platform/os.h"
#include "resolve/machines.h"

static ce_error *run(ce_cli *cli)
{
    ce_arena *arena = cli->arena;
    ce_setup_request request = {.folder =
                                    ce_os_absolute(arena, cli->args.len ? cli->args.at[0] : "."),
                                .installer = ce_value(cli, "installer"),
                                .typed = ce_request_from_cli(cli)};
    request.typed.version = NULL;
    ce_strs extras = ce_split(arena, ce_join(arena, ce_values(cli, "extra"), ","), ", ");
    for (size_t i = 0; i < extras.len; i++)
        ce_strs_add(arena, &request.extras, ce_package_name(arena, extras.at[i]));
    ce_machines machines;
    ce_setup setup;
    cli->ctx->dry_run = ce_flag(cli, "dry-run");
    CE_TRY(ce_machines_load(cli->ctx, &machines));
    CE_TRY(ce_setup_plan(cli->ctx, &request, machines, &setup));
    if (!setup.steps.len && !setup.proves)
        return ce_say_setup_done(cli, &setup, (ce_strs){0});
    /* Checking again what is installed changes nothing, so it needs no leave. */
    bool allowed = ce_flag(cli, "yes") || !setup.steps.len;
    bool only_shown = cli->ctx->dry_run || (!allowed && !ce_can_ask(cli));
    CE_TRY(only_shown || (!cli->json && setup.steps.len && !(allowed && cli->quiet))
               ? ce_say_setup_plan(cli, &setup)
               : NULL);
    if (cli->ctx->dry_run)
        return NULL;
    if (only_shown || (!allowed && !ce_ask("Go on?"))) {
        ce_tell(cli, NULL,
                only_shown ? "Nothing was changed. Add --yes to go on without being asked."
                           : "Nothing was changed.");
        cli->status = 1;
        return NULL;
    }
    ce_strs proven;
    CE_TRY(ce_setup_apply(cli->ctx, &setup, &proven));
    return ce_say_setup_done(cli, &setup, proven);
}

static const ce_option options[] = {
    {.name = "python",
     .value = "PATH",
     .help = "Make .venv with this interpreter, or with a version such as 3.11",
     .complete = CE_COMPLETE_FILE},
    {.name = "extra",
     .value = "NAME",
     .help = "Install this optional group of the project too; may repeat",
     .repeats = true},
    {.name = "installer",
     .value = "TOOL",
     .help = "Install packages with this; the default is uv if it is on the PATH",
     .choices = "uv|pip"},
    {.name = "name",
     .value = "NAME",
     .help = "Name the toolkit's environment",
     .complete = CE_COMPLETE_ENV,
     .letter = 'n'},
    {.name = "with",
     .value = "NAME[=VERSION]",
     .help = "Add a library or a component to the toolkit; may repeat",
     .complete = CE_COMPLETE_PART,
     .repeats = true},
    {.name = "source",
     .value = "SOURCE",
     .help = "Take the toolkit only from this source",
     .choices = CE_TOOLKIT_SOURCE_NAMES},
    {.name = "allow-unverified", .help = "Accept a download that has no known hash"},
    {.name = "force", .help = "Go on although the machine cannot run it or the disk seems full"},
    {.name = "dry-run", .help = "Show the plan and its reasons, and change nothing"},
    {0},
};

const ce_command ce_cmd_setup = {
    .name = "setup",
    .group = CE_GROUP_INSTALL,
    .arguments = "[FOLDER]",
    .summary = "Get a project running on the GPU",
    .description =
        "Reads the project's files, shows a plan and asks once. It then makes or reuses "
        "FOLDER/.venv, installs the framework build that this driver and these GPUs run, and the "
        "other packages, with uv or pip. It adds a toolkit and a compiler only if something needs "
        "them, builds the project's CUDA extensions, and checks the result.\n"
        "Installing runs the build code of the project and of its packages. The project's files "
        "are never edited. A second run changes nothing, and goes on from a step that failed.\n"
        "With no terminal and no --yes, it prints the plan and exits with 1.",
    .examples = "cudaenv setup\n"
                "cudaenv setup ~/src/whisperx --yes --python 3.11\n"
                "cudaenv setup --machine gpu-node.json --dry-run",
    .options = options,
    .max_args = 1,
    .complete = CE_COMPLETE_FOLDER,
    .run = run,
};
