#include "doctor/explain/verdict.h"

#include "base/version.h"
#include "manifest/library_stems.h"

enum { MOST_OF_A_CAUSE = 2 };

static const char *shown_value(ce_inquiry *q, const ce_clue *clue, size_t index)
{
    const char *name = clue->names.at[index], *value = clue->values.at[index];
    if (!ce_streq(name, "want") && !ce_streq(name, "least") && !ce_streq(name, "have"))
        return value;
    return ce_strs_has(clue->rule->needs, "cudnn") ? ce_log_cudnn_version(q->arena, value)
                                                   : ce_log_cuda_version(q->arena, value);
}

ce_verdict *ce_verdict_add(ce_inquiry *q, const ce_clue *clue)
{
    const ce_log_rule *rule = clue->rule;
    ce_finding finding = {
        .cause = ce_cause_named(rule->cause), .summary = rule->summary, .evidence = clue->line};
    for (size_t i = 0; finding.summary && i < clue->names.len; i++)
        finding.summary =
            ce_replace(q->arena, finding.summary, ce_format(q->arena, "{%s}", clue->names.at[i]),
                       shown_value(q, clue, i));
    if (rule->advice)
        ce_advise(q->arena, &finding, "%s", rule->advice);
    CE_PUSH(q->arena, q->verdicts, (ce_verdict){.finding = finding, .weight = rule->weight});
    return &q->verdicts.at[q->verdicts.len - 1];
}

void ce_verdict_prefer_nearest(ce_verdict *verdict)
{
    ce_strs toolkits = verdict->need.toolkits;
    for (size_t i = toolkits.len; i-- > 0;)
        if (ce_version_part(toolkits.at[i], 0) == ce_version_part(toolkits.at[toolkits.len - 1], 0))
            verdict->need.preferred = toolkits.at[i];
}

static void need_library(ce_inquiry *q, const ce_clue *clue, const char *name, ce_verdict *v)
{
    ce_library_need library = {.name = name};
    const char *least = ce_log_cudnn_version(q->arena, ce_clue_get(clue, "least"));
    if (!least && v->finding.cause == CE_CAUSE_CUDNN_MISMATCH)
        library.series = ce_log_cudnn_version(q->arena, ce_clues_get(q->clues, "cudnn"));
    if (least || library.series)
        library.series = ce_version_head(q->arena, least ? least : library.series, 1);
    if (least)
        library.at_least = ce_version_head(q->arena, least, 2);
    CE_PUSH(q->arena, v->need.libraries, library);
}

static void need_toolkit(ce_inquiry *q, const ce_clue *clue, const char *from, const char *before,
                         ce_verdict *v)
{
    const char *want = ce_log_cuda_version(q->arena, ce_clue_get(clue, "want"));
    const char *least = ce_log_cuda_version(q->arena, ce_clue_get(clue, "least"));
    const ce_toolkit *exact = want ? ce_toolkit_find(q->d->names.toolkits, want) : NULL;
    if (exact)
        v->need.toolkits = CE_STRS(q->arena, exact->cuda);
    else if (least || from || before)
        v->need.toolkits = ce_toolkits_within(q->d, least ? least : from, before);
    if (least)
        ce_verdict_prefer_nearest(v);
    if ((want || least) && !v->need.toolkits.len) {
        v->fixable = false;
        ce_advise(q->arena, &v->finding, "cudaenv knows no such release; try `cudaenv update`");
    }
}

static void weigh_plain(ce_inquiry *q, const ce_clue *clue)
{
    ce_verdict *v = ce_verdict_add(q, clue);
    const char *from = NULL, *before = NULL;
    for (size_t i = 0; i < clue->rule->needs.len; i++) {
        const char *word = clue->rule->needs.at[i];
        v->fixable = true;
        if (ce_starts_with(word, "from="))
            from = strchr(word, '=') + 1;
        else if (ce_starts_with(word, "before="))
            before = strchr(word, '=') + 1;
        else if (strchr(word, ':'))
            CE_PUSH(q->arena, v->need.parts, word);
        else
            need_library(q, clue, word, v);
    }
    if (v->need.parts.len)
        need_toolkit(q, clue, from, before, v);
}

static void weigh(ce_inquiry *q, const ce_clue *clue)
{
    static const struct {
        const char *kind;
        void (*weigh)(ce_inquiry *, const ce_clue *);
    } kinds[] = {
        {"plain", weigh_plain},
        {"missing", ce_weigh_missing},
        {"broken", ce_weigh_broken},
        {"symbol", ce_weigh_symbol},
        {"unloadable", ce_weigh_unloadable},
        {"target", ce_weigh_target},
        {"code", ce_weigh_code},
        {"ptx", ce_weigh_ptx},
        {"compiler", ce_weigh_compiler},
        {"runtime", ce_weigh_runtime},
        {"failure", ce_weigh_failure},
        {"mentioned", ce_weigh_mentioned},
    };
    for (size_t i = 0; i < CE_COUNT(kinds); i++)
        if (ce_streq(kinds[i].kind, clue->rule->kind))
            kinds[i].weigh(q, clue);
}

/* The heaviest verdict not yet taken; of equals, the earliest. */
static ce_verdict *take_heaviest(ce_inquiry *q, bool *taken)
{
    size_t best = q->verdicts.len;
    for (size_t i = 0; i < q->verdicts.len; i++)
        if (!taken[i] &&
            (best == q->verdicts.len || q->verdicts.at[i].weight > q->verdicts.at[best].weight))
            best = i;
    if (best == q->verdicts.len)
        return NULL;
    taken[best] = true;
    return &q->verdicts.at[best];
}

static bool adds_nothing(const ce_findings *findings, const ce_verdict *v)
{
    size_t alike = 0;
    for (size_t i = 0; i < findings->len; i++) {
        const ce_finding *shown = &findings->at[i];
        if (ce_streq(shown->summary, v->finding.summary) ||
            (v->weight && ce_streq(shown->evidence, v->finding.evidence)))
            return true;
        alike += shown->cause == v->finding.cause;
    }
    if (!v->weight)
        return false;
    return (findings->len && v->weight < CE_SYMPTOM_BELOW) ||
           alike >= (v->finding.cause == CE_CAUSE_NOT_CUDA ? MOST_OF_A_CAUSE : 1);
}

ce_error *ce_explain(ce_diagnosis *d, ce_clues clues)
{
    ce_inquiry q = {.d = d, .arena = d->arena, .clues = clues};
    CE_TRY(ce_optional_components(d->ctx, &q.optional_components));
    CE_TRY(ce_inquiry_read_facts(&q));
    for (size_t i = 0; i < clues.len; i++)
        weigh(&q, &clues.at[i]);
    CE_TRY(q.error);
    bool *taken = ce_alloc(q.arena, q.verdicts.len + 1);
    for (ce_verdict *v; (v = take_heaviest(&q, taken)) != NULL;) {
        if (adds_nothing(&d->findings, v))
            continue;
        if (!v->weight)
            v->finding.severity = CE_SEVERITY_NOTE;
        if (v->fixable) {
            ce_verdict_match_program(&q, v);
            ce_suggest_fix(d, &v->need, &v->finding);
        }
        ce_findings_add(d->arena, &d->findings, v->finding);
    }
    if (!d->findings.len) {
        ce_finding unknown = {.severity = CE_SEVERITY_WARNING,
                              .summary = "cudaenv recognises no fault in this text"};
        ce_advise(q.arena, &unknown,
                  "give it the whole output, from the first warning on. `cudaenv doctor` checks "
                  "the machine, and `cudaenv why FILE` a program or a library");
        ce_findings_add(d->arena, &d->findings, unknown);
    }
    return NULL;
}
