#include "ops/update.h"
#include "cli/output.h"

static const ce_option options[] = {
    {.name = "from",
     .value = "FILE",
     .help = "Import one redistrib_*.json instead of reading the index",
     .complete = CE_COMPLETE_FILE},
    {.name = "table",
     .help = "Print the rows as a table for manifests/archives, and store nothing"},
    {0},
};

static void say_table(ce_cli *cli, ce_imports imports)
{
    ce_buf table = {.arena = cli->arena};
    ce_buf_format(&table, "%s\n", ce_archive_columns);
    for (size_t i = 0; i < imports.len; i++)
        for (size_t n = 0; n < imports.at[i].archives.len; n++)
            ce_buf_format(&table, "%s\n", ce_join(cli->arena, imports.at[i].archives.at[n], "\t"));
    ce_say_raw(cli, ce_buf_text(&table));
}

static void report(ce_cli *cli, ce_imports imports, ce_strs refused)
{
    json_t *root = ce_json_own(cli->arena, json_object());
    json_t *list = ce_json_set_array(root, "imported");
    for (size_t i = 0; i < imports.len; i++) {
        const ce_import *import = &imports.at[i];
        json_t *json = ce_json_add_object(list);
        ce_json_set(json, "product", import->product);
        ce_json_set(json, "release", import->release);
        ce_json_set_int(json, "archives", (int64_t)import->archives.len);
        if (!cli->json)
            ce_say(cli, "Learnt %s %s (%zu archives)", import->product, import->label,
                   import->archives.len);
    }
    ce_json_set_strs(root, "refused", refused);
    if (cli->json)
        ce_say_json(cli, root);
    else if (!imports.len && refused.len)
        ce_say(cli, "Nothing new in the files that could be read");
    else if (!imports.len)
        ce_say(cli, "Nothing new: the manifest is up to date");
}

static ce_error *run(ce_cli *cli)
{
    const char *file = ce_value(cli, "from");
    ce_imports imports;
    ce_strs refused = {0};
    CE_TRY(file ? ce_update_read_file(cli->ctx, file, &imports)
                : ce_update_read_index(cli->ctx, &imports, &refused));
    if (ce_flag(cli, "table")) {
        say_table(cli, imports);
        return NULL;
    }
    CE_TRY(ce_update_store(cli->ctx, &imports));
    report(cli, imports, refused);
    return NULL;
}

const ce_command ce_cmd_update = {
    .name = "update",
    .group = CE_GROUP_INSTALL,
    .summary = "Learn new releases from NVIDIA's index",
    .description =
        "Imports the releases of CUDA and its libraries that NVIDIA, or the mirror, lists "
        "and this cudaenv does not know. A file that is missing or malformed is left out with a "
        "warning. It changes no environment.\n"
        "A toolkit that cudaenv has no compatibility facts for can be installed by name, "
        "and is never the automatic choice.",
    .options = options,
    .run = run,
};
