/* Libraries that were not found, did not load, or lack a symbol. */
#include "doctor/explain/verdict.h"
#include "doctor/symbols.h"

#include "base/version.h"

/* Added to a rule's weight, or in place of it. */
enum { DEPENDENCY_BONUS = 2, DRIVER_BONUS = 18, FOREIGN = 52, FOREIGN_SYMBOL = 58, OPTIONAL = 16 };

/* Linkers and language bindings name a library without its ending: cublas, libnvrtc, npps64_75.
 * "cuda" alone is never the driver's library. */
static const char *with_ending(ce_arena *arena, const char *name)
{
    if (strchr(name, '.') || ce_streq_case(name, "cuda"))
        return name;
    if (ce_glob("*64_*", name))
        return ce_format(arena, "%s.dll", name);
    const char *stem = ce_starts_with_case(name, "lib") ? name + strlen("lib") : name;
    return ce_format(arena, "lib%s.so", ce_replace(arena, stem, "_static", ""));
}

static bool identify(ce_inquiry *q, const char *file, ce_library_name *out)
{
    return file && ce_library_identify(q->arena, &q->d->names, with_ending(q->arena, file), out);
}

static bool is_kind(const ce_clue *clue, const char *kind)
{
    return ce_streq(clue->rule->kind, kind);
}

/* Whether any clue of this kind has the value in that group. */
static const ce_clue *find_clue(ce_inquiry *q, const char *rule, const char *group,
                                const char *value)
{
    for (size_t i = 0; i < q->clues.len; i++) {
        const ce_clue *clue = &q->clues.at[i];
        if ((is_kind(clue, rule) || ce_streq(clue->rule->id, rule)) &&
            ce_streq_case(ce_clue_get(clue, group), value))
            return clue;
    }
    return NULL;
}

/* The library that the log shows to be there, and to have failed for want of `file`. */
static const char *needed_by(ce_inquiry *q, const char *file)
{
    for (size_t i = 0; i < q->clues.len; i++) {
        const ce_clue *clue = &q->clues.at[i];
        const char *by = ce_clue_get(clue, "by");
        if (by && ce_streq_case(ce_clue_get(clue, "file"), file) && !ce_streq_case(by, file))
            return by;
    }
    return NULL;
}

static bool failed_for_another(ce_inquiry *q, const char *file)
{
    for (size_t i = 0; i < q->clues.len; i++) {
        const ce_clue *clue = &q->clues.at[i];
        if (clue->rule->weight && ce_streq_case(ce_clue_get(clue, "by"), file) &&
            !ce_streq_case(ce_clue_get(clue, "file"), file))
            return true;
    }
    return find_clue(q, "plain", "file", file);
}

/* Reading a wrapped line in two ways can cut a name short or join it to the word before. */
static bool is_misread(ce_inquiry *q, const char *file)
{
    for (size_t i = 0; i < q->clues.len; i++) {
        const char *other = ce_clue_get(&q->clues.at[i], "file");
        ce_library_name name;
        if (other && (ce_ends_with_case(other, file) || ce_ends_with_case(file, other)) &&
            identify(q, other, &name))
            return true;
    }
    return false;
}

static void blame_foreign(ce_inquiry *q, const ce_clue *clue, const char *file, const char *fault)
{
    if (is_misread(q, file))
        return;
    ce_verdict *v = ce_verdict_add(q, clue);
    v->weight = CE_MIN(v->weight, FOREIGN);
    v->finding.cause = CE_CAUSE_NOT_CUDA;
    v->finding.summary =
        ce_format(q->arena, "%s %s, and it is none of CUDA's libraries", file, fault);
    ce_advise(q->arena, &v->finding, "install or fix the package that it belongs to");
}

/* The driver's libraries load one another by their exact release. */
static void blame_driver_halves(ce_inquiry *q, const ce_clue *clue, const char *file)
{
    ce_verdict *v = ce_verdict_add(q, clue);
    v->weight += DRIVER_BONUS;
    v->finding.cause = CE_CAUSE_DRIVER_MISMATCH;
    v->finding.evidence = file;
    v->finding.summary = ce_format(
        q->arena, "%s was not found: the libcuda that asks for it is of another driver release",
        file);
    ce_advise(q->arena, &v->finding, "remove what is left of that release, or install it whole");
}

static void blame_driver(ce_inquiry *q, const ce_clue *clue, const char *file)
{
    ce_verdict *v = ce_verdict_add(q, clue);
    v->weight += DRIVER_BONUS;
    v->finding.cause = CE_CAUSE_NO_DRIVER;
    v->finding.evidence = file;
    v->finding.summary = ce_format(
        q->arena, "%s was not found. It comes with the NVIDIA driver, and with no toolkit", file);
    ce_advise(q->arena, &v->finding,
              "install the NVIDIA driver. Start a container with `--gpus all`; under WSL install "
              "only the Windows driver, and keep /usr/lib/wsl/lib on the library path");
}

/* A library that runs has found the driver, so only the name without a version is absent. */
static void blame_driver_link(ce_inquiry *q, const ce_clue *clue, const char *file, const char *by)
{
    ce_verdict *v = ce_verdict_add(q, clue);
    v->finding.cause = CE_CAUSE_MISSING_DEPENDENCY;
    v->finding.evidence = file;
    v->finding.summary = ce_format(
        q->arena,
        "%s is there, but it opens the driver as %s, a name that is not on the library path", by,
        file);
    ce_advise(q->arena, &v->finding,
              "under WSL put /usr/lib/wsl/lib on LD_LIBRARY_PATH; elsewhere link that name to the "
              "driver's own library, never to a stub");
}

static void blame_zlib(ce_inquiry *q, const ce_clue *clue, const char *file, const char *summary)
{
    ce_verdict *v = ce_verdict_add(q, clue);
    v->weight += 3 * DEPENDENCY_BONUS;
    v->finding = (ce_finding){CE_CAUSE_MISSING_DEPENDENCY, .summary = summary, .evidence = file,
                              .library = "zlib"};
    ce_advise(q->arena, &v->finding,
              "put a 64-bit zlibwapi.dll beside cuDNN's DLLs, or use the cuDNN of an environment "
              "that `cudaenv install` made");
}

/* One verdict holds every missing library, since one toolkit has to supply them all. */
static ce_verdict *verdict_on_missing(ce_inquiry *q, const ce_clue *clue, bool *is_new)
{
    *is_new = false;
    for (size_t i = 0; i < q->verdicts.len; i++)
        if (ce_streq(q->verdicts.at[i].need.who, "the program") && q->verdicts.at[i].weight)
            return &q->verdicts.at[i];
    *is_new = true;
    ce_verdict *v = ce_verdict_add(q, clue);
    v->need.who = "the program";
    v->weight = 1;
    return v;
}

static void blame_missing(ce_inquiry *q, const ce_clue *clue, const char *file,
                          const ce_library_name *name, int weight)
{
    const char *by = needed_by(q, file);
    ce_library_name user;
    bool dependency = identify(q, by, &user);
    bool is_new = false;
    weight += dependency * DEPENDENCY_BONUS + (name->suffix != NULL);
    ce_verdict *v = verdict_on_missing(q, clue, &is_new);
    bool together = ce_need_add_file(q->arena, &v->need, name);
    v->fixable = v->need.parts.len || v->need.libraries.len;
    if (!together && !name->toolkits.len)
        ce_advise(q->arena, &v->finding,
                  "no toolkit that cudaenv knows has %s; `cudaenv update` learns new ones", file);
    else if (!together)
        ce_advise(q->arena, &v->finding, "%s is missing too, and belongs to another toolkit", file);
    if (weight <= v->weight && !is_new)
        return;
    v->weight = weight;
    v->finding.cause = dependency ? CE_CAUSE_MISSING_DEPENDENCY : CE_CAUSE_MISSING_LIBRARY;
    v->finding.evidence = file;
    const char *what = ce_library_text(q->arena, name);
    v->finding.summary =
        dependency ? ce_format(q->arena, "%s is there, but it needs %s (%s), which was not found",
                               by, file, what)
        : strchr(file, '.') ? ce_format(q->arena, "%s (%s) was not found", file, what)
                            : ce_format(q->arena, "the program could not find %s", what);
    if (name->bits32)
        ce_advise(q->arena, &v->finding, "the program is 32-bit, and needs a 32-bit toolkit");
    if (name->windows)
        ce_advise(q->arena, &v->finding,
                  "do not copy or rename single DLLs: they work only as a set of one release");
}

static void note_optional(ce_inquiry *q, const ce_clue *clue, const char *file,
                          const ce_library_name *name)
{
    ce_verdict *v = ce_verdict_add(q, clue);
    v->weight = 0;
    v->finding.cause = CE_CAUSE_MISSING_LIBRARY;
    v->finding.evidence = file;
    v->finding.summary =
        ce_format(q->arena, "%s was not found, which is harmless unless you use it",
                  ce_library_text(q->arena, name));
    if (name->series)
        v->finding.library = ce_format(q->arena, "%s=%s", name->component, name->series);
}

static bool is_optional(const ce_inquiry *q, const ce_library_name *name)
{
    return name->component && ce_strs_has(q->optional_components, name->component);
}

static void weigh_absent_file(ce_inquiry *q, const ce_clue *clue, const char *file)
{
    ce_library_name name, user;
    if (!identify(q, file, &name)) {
        if (!identify(q, needed_by(q, file), &user)) {
            blame_foreign(q, clue, file, "was not found");
            return;
        }
        ce_verdict *v = ce_verdict_add(q, clue);
        v->finding.cause = CE_CAUSE_MISSING_DEPENDENCY;
        v->finding.summary =
            ce_format(q->arena, "%s needs the system's %s, which was not found", user.title, file);
        return;
    }
    /* A framework tries optional libraries unasked, and only warns when they do not load. */
    bool tried = find_clue(q, "not-found-warning", "file", file);
    const char *by = needed_by(q, file);
    if (tried && identify(q, by, &user) && is_optional(q, &user) && !ce_streq(user.product, "cuda"))
        note_optional(q, clue, by, &user);
    else if (tried && is_optional(q, &name))
        note_optional(q, clue, file, &name);
    else if (ce_streq(name.product, "zlib"))
        blame_zlib(q, clue, file, "cuDNN needs zlibwapi.dll, which does not come with it");
    else if (ce_streq(name.product, "driver") && !name.suffix && !name.windows &&
             identify(q, by, &user))
        blame_driver_link(q, clue, file, by);
    else if (ce_streq(name.product, "driver") && name.suffix && strchr(name.suffix, '.'))
        blame_driver_halves(q, clue, file);
    else if (ce_streq(name.product, "driver"))
        blame_driver(q, clue, file);
    else if (tried && ce_clues_have(q->clues, "gpu-optional") &&
             !ce_clues_have(q->clues, "gpu-skipped") && ce_streq(name.stem, "cudart"))
        blame_missing(q, clue, file, &name, 2 * OPTIONAL);
    else
        blame_missing(q, clue, file, &name, clue->rule->weight);
}

void ce_weigh_missing(ce_inquiry *q, const ce_clue *clue)
{
    const char *file = ce_clue_get(clue, "file");
    if (file && !failed_for_another(q, file) && !find_clue(q, "unloadable", "file", file))
        weigh_absent_file(q, clue, file);
}

void ce_weigh_mentioned(ce_inquiry *q, const ce_clue *clue)
{
    const char *file = ce_clue_get(clue, "file");
    ce_library_name name;
    if (identify(q, file, &name) && !find_clue(q, "missing", "file", file) &&
        !find_clue(q, "fact", "loaded", file) && !find_clue(q, "symbol", "file", file))
        ce_weigh_missing(q, clue);
}

static const char *hidden_dependency(ce_inquiry *q, const char *file, const char *version)
{
    const char *needed = NULL;
    q->error = ce_first(q->error, ce_hidden_dependency(q->d->ctx, file, version, &needed));
    return needed;
}

/* The name of zlib's DLL when the log's release of cuDNN needs it for this file, or NULL. */
static const char *zlib_needed_by(ce_inquiry *q, const char *file)
{
    const char *cudnn = ce_log_cudnn_version(q->arena, ce_clues_get(q->clues, "cudnn"));
    const char *needed = hidden_dependency(q, file, cudnn);
    ce_library_name name;
    return identify(q, needed, &name) && ce_streq(name.product, "zlib") ? needed : NULL;
}

void ce_weigh_unloadable(ce_inquiry *q, const ce_clue *clue)
{
    const char *file = ce_clue_get(clue, "file");
    if (!file || failed_for_another(q, file))
        return;
    ce_library_name name, needed;
    bool nvidia = identify(q, file, &name);
    bool there = ce_cause_named(clue->rule->cause) == CE_CAUSE_MISSING_DEPENDENCY;
    const char *hidden = hidden_dependency(q, file, NULL);
    const char *zlib = there ? NULL : zlib_needed_by(q, file);
    if (zlib) {
        blame_zlib(q, clue, file,
                   ce_format(q->arena,
                             "%s most likely lacks %s, which cuDNN needs and does not bring", file,
                             zlib));
    } else if (identify(q, hidden, &needed) && ce_streq(needed.product, "driver")) {
        blame_driver(q, clue, hidden);
    } else if (nvidia && (!there || !name.component)) {
        weigh_absent_file(q, clue, file);
    } else if (!nvidia && !hidden) {
        blame_foreign(q, clue, file, "did not load");
    } else {
        ce_verdict *v = ce_verdict_add(q, clue);
        v->finding.cause = nvidia ? CE_CAUSE_MISSING_DEPENDENCY : CE_CAUSE_MISSING_LIBRARY;
        v->finding.summary = ce_format(
            q->arena, "%s needs a DLL that was not found, and Windows does not say which", file);
        ce_advise(q->arena, &v->finding, "`cudaenv why` on that file names it");
        v->fixable = nvidia && name.suffix && ce_need_add_file(q->arena, &v->need, &name);
    }
}

void ce_weigh_broken(ce_inquiry *q, const ce_clue *clue)
{
    const char *file = ce_clue_get(clue, "file");
    for (size_t i = 0; i < q->clues.len; i++)
        if (!q->clues.at[i].rule->weight && ce_streq(ce_clue_get(&q->clues.at[i], "file"), file))
            return;
    ce_verdict *v = ce_verdict_add(q, clue);
    ce_library_name name;
    bool nvidia = identify(q, file, &name);
    if (!nvidia && v->finding.cause == CE_CAUSE_DAMAGED_FILE && !hidden_dependency(q, file, NULL))
        v->finding.cause = CE_CAUSE_NOT_CUDA;
    /* A wheel loads its own copy, whatever else is installed. */
    v->fixable = nvidia && name.component && name.suffix && !ce_clues_have(q->clues, "in-wheel") &&
                 ce_need_add_file(q->arena, &v->need, &name);
}

static void blame_foreign_symbol(ce_inquiry *q, const ce_clue *clue, const char *symbol)
{
    const char *by = ce_clue_get(clue, "by");
    ce_verdict *v = ce_verdict_add(q, clue);
    v->weight = ce_clues_have(q->clues, "cpu-fallback") ? 2 * OPTIONAL : FOREIGN_SYMBOL;
    v->finding.cause = CE_CAUSE_NOT_CUDA;
    v->finding.summary = ce_format(
        q->arena, "%s was built against another release of something that is not CUDA%s",
        by ? by : "a module", symbol ? ce_format(q->arena, ": it needs %.120s", symbol) : "");
    ce_advise(q->arena, &v->finding,
              "rebuild it against the framework that is installed, or install matching releases");
}

void ce_weigh_symbol(ce_inquiry *q, const ce_clue *clue)
{
    const char *symbol = ce_clue_get(clue, "symbol"), *by = ce_clue_get(clue, "by"), *since = NULL;
    ce_library_name owner, named, user;
    bool by_nvidia = identify(q, by, &user),
         by_name = identify(q, ce_clue_get(clue, "file"), &named);
    bool by_symbol = symbol && ce_symbol_owner(q->d, symbol, &owner, &since);
    if (!by_nvidia && !by_name && !by_symbol &&
        (symbol || !by || !hidden_dependency(q, by, NULL))) {
        blame_foreign_symbol(q, clue, symbol);
        return;
    }
    if (by_name || (by_nvidia && (!by_symbol || ce_streq(owner.component, user.component))))
        owner = by_name ? named : user;
    else if (!by_symbol)
        owner = (ce_library_name){.title = "a CUDA library"};
    ce_verdict *v = ce_verdict_add(q, clue);
    v->weight += by_name || by_nvidia;
    const char *lacks = symbol ? ce_format(q->arena, "%.120s", symbol) : "a procedure";
    if (ce_streq(owner.product, "driver") && symbol && by_symbol) {
        v->finding.cause = CE_CAUSE_DRIVER_TOO_OLD;
        v->finding.summary = ce_format(q->arena, "the driver is too old to have %s", lacks);
        ce_advise(q->arena, &v->finding, "update the driver, or use a build for an older CUDA");
        return;
    }
    v->finding.cause = CE_CAUSE_SYMBOL_MISMATCH;
    v->finding.summary =
        ce_format(q->arena,
                  "the copy of %s that was loaded lacks %s: it is from another release "
                  "than %s",
                  owner.title, lacks, by ? by : "the program");
    ce_advise(q->arena, &v->finding,
              "all of them must come from one release. `cudaenv doctor` shows which copies win; a "
              "wheel that brings its own needs other toolkits off the library path");
    if (since && !ce_need_narrow(q->arena, &v->need, ce_toolkits_within(q->d, since, NULL)))
        since = NULL;
    v->fixable = owner.component && ce_need_add_file(q->arena, &v->need, &owner) &&
                 (owner.suffix || since || v->need.libraries.len);
    if (by_nvidia)
        ce_need_narrow(q->arena, &v->need, user.toolkits);
}
