/* Libraries that were not found, did not load, or lack a symbol. */
#include "doctor/explain/verdict.h"
#include "doctor/symbols.h"

#include "base/version.h"

/* The bonuses are added to a rule's weight. The others take its place. */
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

/* The first clue of a rule, or of a kind of rule, that has the value in that group, or NULL. */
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
static void blame_driver_mismatch(ce_inquiry *q, const ce_clue *clue, const char *file)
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

/* A library that is running has already found the driver, so only the link without a version is
 * missing. */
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
    v->finding = (ce_finding){.cause = CE_CAUSE_MISSING_DEPENDENCY,
                              .summary = summary,
                              .evidence = file,
                              .library = "zlib"};
    ce_advise(q->arena, &v->finding,
              "put a 64-bit zlibwapi.dll beside cuDNN's DLLs, or use the cuDNN of an environment "
              "that `cudaenv install` made");
}

/* One verdict holds every missing library, since one toolkit has to supply them all. */
static ce_verdict *missing_libraries(ce_inquiry *q)
{
    for (size_t i = 0; i < q->verdicts.len; i++)
        if (q->verdicts.at[i].holds_missing_libraries && q->verdicts.at[i].weight)
            return &q->verdicts.at[i];
    return NULL;
}

static const char *missing_summary(ce_arena *arena, const char *file, const ce_library_name *name,
                                   const char *user)
{
    const char *what = ce_library_text(arena, name);
    if (user)
        return ce_format(arena, "%s is there, but it needs %s (%s), which was not found", user,
                         file, what);
    if (strchr(file, '.'))
        return ce_format(arena, "%s (%s) was not found", file, what);
    return ce_format(arena, "the program could not find %s", what);
}

static void blame_missing(ce_inquiry *q, const ce_clue *clue, const char *file,
                          const ce_library_name *name, int weight)
{
    const char *by = needed_by(q, file);
    ce_library_name user;
    bool dependency = identify(q, by, &user);
    if (dependency)
        weight += DEPENDENCY_BONUS;
    if (name->suffix)
        weight++;
    ce_verdict *v = missing_libraries(q);
    bool is_new = !v;
    if (is_new) {
        v = ce_verdict_add(q, clue);
        v->holds_missing_libraries = true;
    }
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
    v->finding.summary = missing_summary(q->arena, file, name, dependency ? by : NULL);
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
        blame_driver_mismatch(q, clue, file);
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

/* The library that should have had a symbol, and what in the log points to it. */
typedef struct {
    ce_library_name library;
    bool is_named;             /* the log names it, or names the NVIDIA library that needs it */
    bool symbol_is_nvidias;    /* the symbol's own name is one of NVIDIA's */
    const char *first_toolkit; /* the release that the symbol's name carries, or NULL */
    ce_strs user_toolkits;     /* those that ship the library that needs it */
} symbol_source;

/* False when nothing in the clue has to do with CUDA. */
static bool find_symbol_source(ce_inquiry *q, const ce_clue *clue, symbol_source *out)
{
    const char *symbol = ce_clue_get(clue, "symbol"), *by = ce_clue_get(clue, "by");
    ce_library_name named, user, owner;
    *out = (symbol_source){0};
    bool file_is_nvidias = identify(q, ce_clue_get(clue, "file"), &named);
    bool user_is_nvidias = identify(q, by, &user);
    out->symbol_is_nvidias = symbol && ce_symbol_owner(q->d, symbol, &owner, &out->first_toolkit);
    out->is_named = file_is_nvidias || user_is_nvidias;
    if (user_is_nvidias)
        out->user_toolkits = user.toolkits;

    /* Within one component the user's file name is the better guide, since it has a version. */
    if (file_is_nvidias)
        out->library = named;
    else if (user_is_nvidias &&
             (!out->symbol_is_nvidias || ce_streq(owner.component, user.component)))
        out->library = user;
    else if (out->symbol_is_nvidias)
        out->library = owner;
    else if (!symbol && by && hidden_dependency(q, by, NULL))
        out->library = (ce_library_name){.title = "a CUDA library"};
    else
        return false;
    return true;
}

static void need_symbol_source(ce_inquiry *q, const symbol_source *source, ce_verdict *v)
{
    bool release_is_known = source->library.suffix != NULL;
    if (source->first_toolkit &&
        ce_need_narrow(q->arena, &v->need, ce_toolkits_within(q->d, source->first_toolkit, NULL)))
        release_is_known = true;
    if (source->library.component && ce_need_add_file(q->arena, &v->need, &source->library))
        v->fixable = release_is_known || v->need.libraries.len;
    ce_need_narrow(q->arena, &v->need, source->user_toolkits);
}

void ce_weigh_symbol(ce_inquiry *q, const ce_clue *clue)
{
    const char *symbol = ce_clue_get(clue, "symbol"), *by = ce_clue_get(clue, "by");
    symbol_source source;
    if (!find_symbol_source(q, clue, &source)) {
        blame_foreign_symbol(q, clue, symbol);
        return;
    }
    ce_verdict *v = ce_verdict_add(q, clue);
    if (source.is_named)
        v->weight++;
    const char *lacks = symbol ? ce_format(q->arena, "%.120s", symbol) : "a procedure";
    if (source.symbol_is_nvidias && ce_streq(source.library.product, "driver")) {
        v->finding.cause = CE_CAUSE_DRIVER_TOO_OLD;
        v->finding.summary = ce_format(q->arena, "the driver is too old to have %s", lacks);
        ce_advise(q->arena, &v->finding, "update the driver, or use a build for an older CUDA");
        return;
    }
    v->finding.cause = CE_CAUSE_SYMBOL_MISMATCH;
    v->finding.summary = ce_format(
        q->arena, "the copy of %s that was loaded lacks %s: it is from another release than %s",
        source.library.title, lacks, by ? by : "the program");
    ce_advise(q->arena, &v->finding,
              "all of them must come from one release. `cudaenv doctor` shows which copies win; a "
              "wheel that brings its own needs other toolkits off the library path");
    need_symbol_source(q, &source, v);
}
