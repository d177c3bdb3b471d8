#include "doctor/explain/analysis.h"

#include "base/version.h"
#include "doctor/build_parts.h"
#include "doctor/choose_fix.h"
#include "manifest/library_stems.h"

enum { MOST_OF_A_CAUSE = 2 };

static const char *shown_value(ce_log_analysis *analysis, const ce_clue *clue, size_t index)
{
    const char *name = clue->names.at[index], *value = clue->values.at[index];
    if (!ce_streq(name, "want") && !ce_streq(name, "least") && !ce_streq(name, "have"))
        return value;
    return ce_strs_has(clue->rule->needs, "cudnn") ? ce_log_cudnn_version(analysis->arena, value)
                                                   : ce_log_cuda_version(analysis->arena, value);
}

ce_conclusion *ce_conclusion_add(ce_log_analysis *analysis, const ce_clue *clue)
{
    const ce_log_rule *rule = clue->rule;
    ce_finding finding = {
        .cause = ce_cause_named(rule->cause), .summary = rule->summary, .evidence = clue->line};
    for (size_t i = 0; finding.summary && i < clue->names.len; i++)
        finding.summary = ce_replace(analysis->arena, finding.summary,
                                     ce_format(analysis->arena, "{%s}", clue->names.at[i]),
                                     shown_value(analysis, clue, i));
    if (rule->advice)
        ce_advise(analysis->arena, &finding, "%s", rule->advice);
    CE_PUSH(analysis->arena, analysis->conclusions,
            (ce_conclusion){.finding = finding, .weight = rule->weight});
    return &analysis->conclusions.at[analysis->conclusions.len - 1];
}

void ce_conclusion_prefer_nearest(ce_conclusion *conclusion)
{
    ce_strs toolkits = conclusion->need.toolkits;
    for (size_t i = toolkits.len; i-- > 0;)
        if (ce_version_part(toolkits.at[i], 0) == ce_version_part(toolkits.at[toolkits.len - 1], 0))
            conclusion->need.preferred = toolkits.at[i];
}

static void need_library(ce_log_analysis *analysis, const ce_clue *clue, const char *name,
                         ce_conclusion *conclusion)
{
    ce_library_need library = {.name = name};
    const char *least = ce_log_cudnn_version(analysis->arena, ce_clue_get(clue, "least"));
    if (!least && conclusion->finding.cause == CE_CAUSE_CUDNN_MISMATCH)
        library.series =
            ce_log_cudnn_version(analysis->arena, ce_clues_get(analysis->clues, "cudnn"));
    if (least || library.series)
        library.series = ce_version_head(analysis->arena, least ? least : library.series, 1);
    if (least)
        library.at_least = ce_version_head(analysis->arena, least, 2);
    CE_PUSH(analysis->arena, conclusion->need.libraries, library);
}

static void need_toolkit(ce_log_analysis *analysis, const ce_clue *clue, const char *from,
                         const char *before, ce_conclusion *conclusion)
{
    const char *want = ce_log_cuda_version(analysis->arena, ce_clue_get(clue, "want"));
    const char *least = ce_log_cuda_version(analysis->arena, ce_clue_get(clue, "least"));
    const ce_toolkit *exact = want ? ce_toolkit_find(analysis->d->names.toolkits, want) : NULL;
    if (exact)
        conclusion->need.toolkits = CE_STRS(analysis->arena, exact->cuda);
    else if (least || from || before)
        conclusion->need.toolkits = ce_toolkits_within(analysis->d, least ? least : from, before);
    if (least)
        ce_conclusion_prefer_nearest(conclusion);
    if ((want || least) && !conclusion->need.toolkits.len) {
        conclusion->fixable = false;
        ce_advise(analysis->arena, &conclusion->finding,
                  "cudaenv knows no such release; try `cudaenv update`");
    }
}

static void weigh_plain(ce_log_analysis *analysis, const ce_clue *clue)
{
    ce_conclusion *conclusion = ce_conclusion_add(analysis, clue);
    const char *from = NULL, *before = NULL;
    for (size_t i = 0; i < clue->rule->needs.len; i++) {
        const char *word = clue->rule->needs.at[i];
        conclusion->fixable = true;
        if (ce_starts_with(word, "from="))
            from = strchr(word, '=') + 1;
        else if (ce_starts_with(word, "before="))
            before = strchr(word, '=') + 1;
        else if (strchr(word, ':'))
            CE_PUSH(analysis->arena, conclusion->need.parts, word);
        else
            need_library(analysis, clue, word, conclusion);
    }
    if (conclusion->need.parts.len)
        need_toolkit(analysis, clue, from, before, conclusion);
}

static void weigh(ce_log_analysis *analysis, const ce_clue *clue)
{
    static const struct {
        const char *kind;
        void (*weigh)(ce_log_analysis *, const ce_clue *);
    } kinds[] = {
        {.kind = "plain", .weigh = weigh_plain},
        {.kind = "missing", .weigh = ce_weigh_missing},
        {.kind = "broken", .weigh = ce_weigh_broken},
        {.kind = "symbol", .weigh = ce_weigh_symbol},
        {.kind = "unloadable", .weigh = ce_weigh_unloadable},
        {.kind = "target", .weigh = ce_weigh_target},
        {.kind = "code", .weigh = ce_weigh_code},
        {.kind = "ptx", .weigh = ce_weigh_ptx},
        {.kind = "compiler", .weigh = ce_weigh_compiler},
        {.kind = "runtime", .weigh = ce_weigh_runtime},
        {.kind = "failure", .weigh = ce_weigh_failure},
        {.kind = "mentioned", .weigh = ce_weigh_mentioned},
        {.kind = "header", .weigh = ce_weigh_header},
        {.kind = "unlinked", .weigh = ce_weigh_unlinked},
        {.kind = "outside", .weigh = ce_weigh_outside},
    };
    for (size_t i = 0; i < CE_COUNT(kinds); i++)
        if (ce_streq(kinds[i].kind, clue->rule->kind))
            kinds[i].weigh(analysis, clue);
}

/* The heaviest conclusion not yet taken; of equals, the earliest. */
static ce_conclusion *take_heaviest(ce_log_analysis *analysis, bool *taken)
{
    size_t best = analysis->conclusions.len;
    for (size_t i = 0; i < analysis->conclusions.len; i++)
        if (!taken[i] &&
            (best == analysis->conclusions.len ||
             analysis->conclusions.at[i].weight > analysis->conclusions.at[best].weight))
            best = i;
    if (best == analysis->conclusions.len)
        return NULL;
    taken[best] = true;
    return &analysis->conclusions.at[best];
}

static bool adds_nothing(const ce_findings *findings, const ce_conclusion *conclusion)
{
    size_t alike = 0;
    for (size_t i = 0; i < findings->len; i++) {
        const ce_finding *shown = &findings->at[i];
        if (ce_streq(shown->summary, conclusion->finding.summary) ||
            (conclusion->weight && ce_streq(shown->evidence, conclusion->finding.evidence)))
            return true;
        alike += shown->cause == conclusion->finding.cause;
    }
    if (!conclusion->weight)
        return false;
    return (findings->len && conclusion->weight < CE_SYMPTOM_BELOW) ||
           alike >= (conclusion->finding.cause == CE_CAUSE_NOT_CUDA ? MOST_OF_A_CAUSE : 1);
}

static bool is_about_absence(const ce_conclusion *conclusion)
{
    ce_cause cause = conclusion->finding.cause;
    return conclusion->fixable && conclusion->weight >= CE_SYMPTOM_BELOW &&
           (conclusion->holds_missing_libraries || conclusion->holds_missing_headers ||
            cause == CE_CAUSE_MISSING_LIBRARY || cause == CE_CAUSE_MISSING_TOOLKIT);
}

/* So that one command supplies it all, also what a finding that is left out would have named. */
static ce_need everything_absent(const ce_log_analysis *analysis)
{
    ce_need all = {0};
    for (size_t i = 0; i < analysis->conclusions.len; i++)
        if (is_about_absence(&analysis->conclusions.at[i]))
            ce_need_join(analysis->arena, &all, &analysis->conclusions.at[i].need);
    return all;
}

ce_error *ce_explain(ce_diagnosis *d, ce_clues clues)
{
    ce_log_analysis analysis = {.d = d, .arena = d->arena, .clues = clues};
    CE_TRY(ce_optional_components(d->ctx, &analysis.optional_components));
    CE_TRY(ce_log_analysis_read_facts(&analysis));
    for (size_t i = 0; i < clues.len; i++)
        weigh(&analysis, &clues.at[i]);
    CE_TRY(analysis.error);
    ce_need absent = everything_absent(&analysis), nothing = {0};
    bool *taken = ce_alloc(analysis.arena, analysis.conclusions.len + 1);
    for (ce_conclusion *conclusion; (conclusion = take_heaviest(&analysis, taken)) != NULL;) {
        if (adds_nothing(&d->findings, conclusion))
            continue;
        if (!conclusion->weight)
            conclusion->finding.severity = CE_SEVERITY_NOTE;
        if (conclusion->fixable) {
            ce_conclusion_match_program(&analysis, conclusion);
            ce_suggest_fix_with(d, &conclusion->need,
                                is_about_absence(conclusion) ? &absent : &nothing,
                                &conclusion->finding);
        }
        ce_findings_add(d->arena, &d->findings, conclusion->finding);
    }
    if (!d->findings.len) {
        ce_finding unknown = {.severity = CE_SEVERITY_WARNING,
                              .summary = "cudaenv recognises no fault in this text"};
        ce_advise(analysis.arena, &unknown,
                  "give it the whole output, from the first warning on. `cudaenv doctor` checks "
                  "the machine, and `cudaenv why FILE` a program or a library");
        ce_findings_add(d->arena, &d->findings, unknown);
    }
    return NULL;
}
