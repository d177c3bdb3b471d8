#include "base/path.h"
#include "cli/output.h"
#include "platform/os.h"
#include "prefix/environments.h"
#include "ship/shipment.h"

static const char *const kind_names[] = {
    [CE_SHIPPED_LAUNCHER] = "launcher",
    [CE_SHIPPED_PROGRAM] = "program",
    [CE_SHIPPED_OWN_LIBRARY] = "own-library",
    [CE_SHIPPED_ENV_LIBRARY] = "library",
    [CE_SHIPPED_LINK] = "link",
    [CE_SHIPPED_LICENSE] = "license",
};

static json_t *to_json(ce_cli *cli, const ce_shipment *shipment)
{
    json_t *json = ce_json_own(cli->arena, json_object());
    ce_json_set(json, "folder", ce_os_native_path(cli->arena, shipment->folder));
    ce_json_set(json, "name", shipment->env->name);
    ce_shipment_needs_to_json(shipment, json);
    json_t *files = ce_json_set_array(json, "files");
    for (size_t i = 0; i < shipment->files.len; i++) {
        const ce_shipped_file *file = &shipment->files.at[i];
        json_t *entry = ce_json_add_object(files);
        ce_json_set(entry, "path", file->path);
        ce_json_set(entry, "kind", kind_names[file->kind]);
        ce_json_set_int(entry, "bytes", file->size);
        if (!file->text && !file->link)
            ce_json_set(entry, "source", ce_os_native_path(cli->arena, file->source));
        ce_json_set_opt(entry, "link", file->link);
        ce_json_set_opt(entry, "needed_by", file->needed_by);
        if (file->by_name)
            ce_json_set_bool(entry, "opened_by_name", true);
    }
    ce_json_set_int(json, "bytes", shipment->bytes);
    ce_json_set_strs(json, "warnings", shipment->warnings);
    return json;
}

static const char *reason_for(ce_arena *arena, const ce_shipped_file *file)
{
    const char *why = "asked for";
    if (file->needed_by)
        why = ce_format(arena, "%s by %s", file->by_name ? "opened" : "needed", file->needed_by);
    if (file->kind == CE_SHIPPED_ENV_LIBRARY)
        return why;
    const char *folder = ce_os_absolute(arena, ce_path_parent(arena, file->source));
    const char *from = ce_format(arena, "from %s", ce_os_native_path(arena, folder));
    return file->kind == CE_SHIPPED_PROGRAM ? from : ce_format(arena, "%s, %s", why, from);
}

static void say_files(ce_cli *cli, const ce_shipment *shipment)
{
    ce_table table = {0};
    for (size_t i = 0; i < shipment->files.len; i++) {
        const ce_shipped_file *file = &shipment->files.at[i];
        if (file->binary && !file->link && !file->text)
            CE_PUSH(cli->arena, table,
                    CE_STRS(cli->arena, ce_path_name(file->path),
                            ce_human_size(cli->arena, file->size), reason_for(cli->arena, file)));
    }
    ce_say(cli, "With the environment %s (CUDA %s):", shipment->env->name,
           shipment->env->plan.toolkit);
    ce_say_table(cli, "  ", table);
}

static void say_result(ce_cli *cli, const ce_shipment *shipment, const char *typed)
{
    ce_arena *arena = cli->arena;
    ce_strs lines = ce_shipment_need_lines(arena, shipment), starts = {0};
    ce_say(cli, "The machine that runs it needs:");
    for (size_t i = 0; i < lines.len; i++)
        ce_say(cli, "  %s", lines.at[i]);
    for (size_t i = 0; i < shipment->programs.len; i++)
        CE_PUSH(arena, starts,
                ce_os_native_path(arena, ce_path(arena, typed, shipment->programs.at[i])));
    const char *folder = ce_os_native_path(arena, shipment->folder);
    if (cli->ctx->dry_run)
        ce_say(cli, "Would write %s (%s).", folder, ce_human_size(arena, shipment->bytes));
    else
        ce_say(cli, "Wrote %s (%s). Start it with %s", folder,
               ce_human_size(arena, shipment->bytes), ce_join_prose(arena, starts, "or"));
}

static ce_error *run(ce_cli *cli)
{
    ce_ship_request request = {.programs = cli->args,
                               .libraries = ce_values(cli, "library"),
                               .folder = ce_value(cli, "output")};
    if (ce_is_empty(request.folder))
        return ce_hint(ce_fail(CE_USAGE, "`cudaenv ship` needs a folder to write"),
                       "name a new one with -o, as in `cudaenv ship build/app -o dist`");
    cli->ctx->dry_run = ce_flag(cli, "dry-run");
    ce_env env;
    ce_shipment shipment;
    CE_TRY(ce_env_select(cli->ctx, ce_value(cli, "name"), &env));
    CE_TRY(ce_shipment_plan(cli->ctx, &env, &request, &shipment));
    if (!cli->json && !cli->quiet)
        say_files(cli, &shipment);
    for (size_t i = 0; i < shipment.warnings.len; i++)
        ce_warn(cli->ctx, "%s", shipment.warnings.at[i]);
    if (!cli->ctx->dry_run)
        CE_TRY(ce_shipment_write(cli->ctx, &shipment));
    if (cli->json)
        ce_say_json(cli, to_json(cli, &shipment));
    else
        say_result(cli, &shipment, request.folder);
    return NULL;
}

static const ce_option options[] = {
    {.name = "output",
     .value = "DIR",
     .help = "The folder to write: a new or empty one, or one that ship made",
     .complete = CE_COMPLETE_FOLDER,
     .letter = 'o'},
    {.name = "name",
     .letter = 'n',
     .value = "NAME",
     .help = "Take the libraries from this environment, instead of the one that run would mean",
     .complete = CE_COMPLETE_ENV},
    {.name = "library",
     .value = "LIBRARY",
     .help = "Add one that a program opens by a computed name: a path, a file's name or a short "
             "name such as cufft; may repeat",
     .complete = CE_COMPLETE_FILE,
     .repeats = true},
    {.name = "dry-run", .help = "Show the files and what they need, and write nothing"},
    {0},
};

const ce_command ce_cmd_ship = {
    .name = "ship",
    .group = CE_GROUP_PROVISION,
    .arguments = "PROGRAM... -o DIR",
    .summary = "Copy programs and the libraries that they need into a folder for other machines",
    .description =
        "DIR/NAME starts each program, with no cudaenv and no variable set. The folder gets the "
        "environment's libraries that the programs link or open by name, the project's own "
        "libraries, and the licences. It never gets the driver, a stub or the system's libraries, "
        "and NVIDIA's files stay unchanged.\n"
        "It says which driver, GPUs and system the result needs, and runs nothing. NVIDIA's "
        "licences say which of its files you may pass on.",
    .examples = "cudaenv ship build/app -o dist\n"
                "cudaenv ship build/bin/whisper-cli --library build/bin/libggml-cuda.so -o dist",
    .options = options,
    .min_args = 1,
    .max_args = CE_ANY_NUMBER,
    .complete = CE_COMPLETE_FILE,
    .run = run,
};
