#include "doctor/explain/explain.h"
#include "cli/findings.h"
#include "platform/os.h"

enum { CHUNK = 256 * 1024 };

static ce_error *open_log(ce_cli *cli, ce_file **out)
{
    const char *path = ce_arg(cli, 0);
    if (path && !ce_streq(path, "-"))
        return ce_hint(
            ce_os_open(out, path, CE_OPEN_READ),
            "give a log file's path, or pipe the text in: `COMMAND 2>&1 | cudaenv explain`");
    if (ce_os_is_terminal(CE_STDIN))
        ce_note(cli->ctx, "paste the error, then press %s",
                ce_os_is_windows() ? "Ctrl+Z and Enter" : "Ctrl+D");
    return ce_os_open_stdin(out);
}

static ce_error *read_clues(ce_cli *cli, ce_clues *out)
{
    ce_clue_reader *reader = NULL;
    ce_file *file = NULL;
    CE_TRY(ce_clue_reader_new(cli->ctx, &reader));
    CE_TRY(open_log(cli, &file));
    char *chunk = ce_alloc(cli->arena, CHUNK);
    ce_error *err = NULL;
    for (size_t got = CHUNK; !err && got == CHUNK;) {
        err = ce_os_read(file, chunk, CHUNK, &got);
        if (!err)
            ce_clue_reader_feed(reader, chunk, got);
    }
    CE_TRY(ce_first(err, ce_os_close(file)));
    return ce_clue_reader_finish(reader, out);
}

static ce_error *run(ce_cli *cli)
{
    ce_diagnosis diagnosis;
    ce_clues clues;
    CE_TRY(ce_diagnosis_start(cli->ctx, &diagnosis));
    CE_TRY(read_clues(cli, &clues));
    CE_TRY(ce_explain(&diagnosis, clues));
    ce_show_findings(cli, diagnosis.findings, NULL, "Nothing else in this text is a known fault.");
    return NULL;
}

const ce_command ce_cmd_explain = {
    .name = "explain",
    .group = CE_GROUP_DIAGNOSE,
    .arguments = "[LOG]",
    .summary = "Find the cause of an error message or a log, and the fix",
    .description =
        "Reads a file, or standard input. The root cause comes first, and harmless warnings last. "
        "Where no toolkit would help, or the text is not recognised, it says so.\n"
        "The fix is for this machine, or for the GPU and driver that the log names. For a log from "
        "another machine, pass that machine's `cudaenv detect --json` with --machine.",
    .examples = "python train.py 2>&1 | cudaenv explain\n"
                "cudaenv explain build.log --machine gpu-node.json",
    .max_args = 1,
    .complete = CE_COMPLETE_FILE,
    .run = run,
};
