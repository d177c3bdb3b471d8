#include "machine/child.h"

#include "platform/os.h"

/* Sets reports apart from what a driver or library prints by itself. */
#define MARK "cudaenv-report "

void ce_report(const ce_reporter *reporter, json_t *object)
{
    const char *line = ce_json_line(reporter->arena, object);
    reporter->write(reporter->state, ce_format(reporter->arena, "\n" MARK "%s", line));
    json_decref(object);
}

void ce_report_end(const ce_reporter *reporter)
{
    ce_report(reporter, json_pack("{sb}", "end", true));
}

ce_error *ce_child_run(ce_arena *arena, ce_spawn spawn, ce_child_result *out)
{
    *out = (ce_child_result){0};
    ce_strs args = spawn.argv;
    spawn.argv = CE_STRS(arena, ce_os_self_path(arena), "probe");
    for (size_t i = 0; i < args.len; i++)
        CE_PUSH(arena, spawn.argv, args.at[i]);
    spawn.discard_errors = true;
    ce_spawn_result result;
    CE_TRY(ce_os_run(arena, &spawn, &result));
    ce_strs lines = ce_split(arena, result.output, "\r\n");
    for (size_t i = 0; i < lines.len; i++) {
        json_t *report = NULL;
        if (!ce_starts_with(lines.at[i], MARK) ||
            !ce_ok(ce_json_parse(arena, lines.at[i] + strlen(MARK), &report)))
            continue;
        if (ce_json_get_bool(report, "end"))
            out->finished = true;
        else
            CE_PUSH(arena, out->reports, report);
    }
    out->timed_out = result.timed_out && !out->finished;
    return NULL;
}
