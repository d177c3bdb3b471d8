/* What a log says about the machine and the program that wrote it. */
#include "doctor/explain/verdict.h"

#include "base/version.h"
#include "resolve/fit.h"
#include "resolve/machines.h"

const char *ce_log_cudnn_version(ce_arena *arena, const char *text)
{
    int64_t packed = 0;
    if (!text)
        return NULL;
    if (!ce_parse_count(text, &packed) || packed < 1000)
        return ce_join(arena, ce_split(arena, text, ", "), ".");
    /* cuDNN packs 8.9.7 as 8907, and from version 9 on it packs 9.1.0 as 90100. */
    int unit = packed < 10000 ? 1000 : 10000, number = (int)(packed % 1000000);
    return ce_format(arena, "%d.%d.%d", number / unit, number % unit / 100, number % 100);
}

const char *ce_log_cuda_version(ce_arena *arena, const char *text)
{
    int64_t packed = 0;
    if (!text || !ce_parse_count(text, &packed))
        return text ? ce_version_head(arena, text, 2) : NULL;
    /* cuBLAS gives two digits each to its minor version and its patch. */
    if (packed >= 100000)
        return ce_format(arena, "%d.%d", (int)(packed / 10000 % 100), (int)(packed / 100 % 100));
    int number = (int)packed;
    if (number >= 1000)
        return ce_format(arena, "%d.%d", number / 1000, number % 1000 / 10);
    return number < 30 ? ce_format(arena, "%d.0", number)
                       : ce_format(arena, "%d.%d", number / 10, number % 10);
}

const char *ce_log_capability(ce_arena *arena, const char *text)
{
    if (!text || strchr(text, '.'))
        return text ? ce_version_head(arena, text, 2) : NULL;
    int number = ce_version_part(text, 0);
    return ce_format(arena, "%d.%d", number / 10, number % 10);
}

static ce_error *logged_capability(ce_inquiry *q, const char **out)
{
    /* A fault that names a GPU is about that one, whatever others the log lists. */
    const char *cc = NULL;
    for (size_t i = 0; i < q->clues.len && !cc; i++)
        if (q->clues.at[i].rule->weight)
            cc = ce_clue_get(&q->clues.at[i], "gpu");
    *out = ce_log_capability(q->arena, cc ? cc : ce_clues_get(q->clues, "gpu"));
    for (size_t i = 0; i < q->clues.len && !*out; i++) {
        const char *board = ce_clue_get(&q->clues.at[i], "board");
        if (board)
            CE_TRY(ce_board_capability(q->d->ctx, board, out));
    }
    return NULL;
}

static bool has_gpu(const ce_machine *machine, const char *cc)
{
    for (size_t i = 0; i < machine->gpus.len; i++)
        if (machine->gpus.at[i].cc && (!cc || ce_streq(machine->gpus.at[i].cc, cc)))
            return true;
    return false;
}

static ce_error *adopt_logged_machine(ce_inquiry *q, ce_machine *machine, const char *cc)
{
    const char *driver = ce_clues_get(q->clues, "driver");
    const char *level = ce_log_cuda_version(q->arena, ce_clues_get(q->clues, "level"));
    if (level && ce_version_part(level, 0) == 0)
        level = NULL;
    bool other_driver = level && !ce_streq(level, machine->driver_cuda);
    if (driver)
        other_driver = !machine->driver_version ||
                       ce_version_compare_bound(machine->driver_version, driver) != 0;
    if (!machine->file && (other_driver || (cc && !has_gpu(machine, cc))))
        *machine = (ce_machine){.platform = machine->platform};
    if (cc && !has_gpu(machine, NULL)) {
        machine->gpus = (ce_gpus){0};
        CE_PUSH(q->arena, machine->gpus, (ce_gpu){.cc = cc});
    }
    if ((driver || level) && !machine->driver_version && !machine->driver_cuda) {
        machine->driver = CE_DRIVER_PRESENT;
        machine->driver_version = driver;
        machine->driver_cuda = level;
    }
    return ce_machine_complete(q->d->ctx, machine);
}

ce_error *ce_inquiry_read_facts(ce_inquiry *q)
{
    bool windows = ce_clues_have(q->clues, "windows");
    if (windows != ce_clues_have(q->clues, "linux"))
        ce_diagnosis_on(q->d, windows);
    CE_TRY(logged_capability(q, &q->cc));
    ce_machine *machine = &q->d->machines.at[0];
    CE_TRY(adopt_logged_machine(q, machine, q->cc));
    if (!q->cc || !has_gpu(machine, q->cc) || machine->gpus.len == 1) {
        bool named_by_fault = q->cc && ce_clues_have(q->clues, "gpu-unsupported");
        for (size_t i = 0; i < machine->gpus.len && !named_by_fault; i++)
            if (machine->gpus.at[i].cc && (!i || !q->cc))
                q->cc = machine->gpus.at[i].cc;
    }
    q->level = machine->driver_cuda;
    q->no_driver = machine->file && machine->driver == CE_DRIVER_NONE;
    q->toolkit = ce_log_cuda_version(q->arena, ce_clues_get(q->clues, "toolkit"));
    q->built = ce_log_cuda_version(q->arena, ce_clues_get(q->clues, "built"));
    return NULL;
}

static void prefer(const ce_inquiry *q, const char *cuda, ce_need *need)
{
    const ce_toolkit *toolkit = cuda ? ce_toolkit_find(q->d->names.toolkits, cuda) : NULL;
    if (toolkit && (!need->toolkits.len || ce_strs_has(need->toolkits, toolkit->cuda)))
        need->preferred = toolkit->cuda;
}

void ce_verdict_match_program(ce_inquiry *q, ce_verdict *verdict)
{
    for (size_t i = 0; i < q->clues.len; i++) {
        const char *loaded = ce_clue_get(&q->clues.at[i], "loaded");
        ce_library_name name;
        if (loaded && ce_library_identify(q->arena, &q->d->names, loaded, &name))
            ce_need_narrow(q->arena, &verdict->need, name.toolkits);
    }
    /* Where a toolkit's file is absent, the build is most likely set up for that toolkit. */
    const char *named = ce_log_cuda_version(q->arena, ce_clues_get(q->clues, "folder"));
    ce_cause cause = verdict->finding.cause;
    if (cause == CE_CAUSE_MISSING_TOOLKIT || cause == CE_CAUSE_MISSING_LIBRARY ||
        cause == CE_CAUSE_SYMBOL_MISMATCH)
        prefer(q, named ? named : q->toolkit, &verdict->need);
    for (size_t i = 0; i < verdict->need.libraries.len; i++) {
        ce_library_need *library = &verdict->need.libraries.at[i];
        if (!library->series && ce_streq(library->name, "cudnn"))
            library->series = ce_clues_get(q->clues, "series");
    }
    const ce_toolkit *built = q->built ? ce_toolkit_find(q->d->names.toolkits, q->built) : NULL;
    if (!built || (ce_toolkit_fit(q->arena, built, q->d->machines).level != CE_FIT_NO &&
                   ce_need_narrow(q->arena, &verdict->need, CE_STRS(q->arena, built->cuda))))
        return;
    const char *next_major = ce_format(q->arena, "%d", ce_version_part(built->cuda, 0) + 1);
    if (verdict->need.toolkits.len)
        ce_need_narrow(q->arena, &verdict->need, ce_toolkits_within(q->d, built->cuda, next_major));
}
