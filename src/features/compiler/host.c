#include "features/compiler/host.h"

#include "base/path.h"
#include "base/version.h"
#include "machine/compilers.h"
#include "platform/os.h"

ce_compiler_verdict ce_compiler_judge(const ce_toolkit *toolkit, const ce_compiler *compiler)
{
    const char *version = compiler->version;
    /* clang borrows the newest g++'s library headers, whatever nvcc thinks of those. */
    if (ce_streq(compiler->kind, "clang"))
        return toolkit->clang_max && ce_version_between(version, NULL, toolkit->clang_max)
                   ? CE_COMPILER_RISKY
                   : CE_COMPILER_REFUSED;
    if (!ce_streq(compiler->kind, "gcc") ||
        !ce_version_between(version, toolkit->gcc_min, toolkit->gcc_max))
        return CE_COMPILER_REFUSED;
    return toolkit->gcc_max && ce_version_between(version, NULL, toolkit->gcc_safe)
               ? CE_COMPILER_ACCEPTED
               : CE_COMPILER_RISKY;
}

const ce_compiler *ce_compiler_best(const ce_toolkit *toolkit, ce_compilers compilers,
                                    const char *kind)
{
    const ce_compiler *best = NULL;
    ce_compiler_verdict best_verdict = CE_COMPILER_REFUSED;
    for (size_t i = 0; i < compilers.len; i++) {
        const ce_compiler *compiler = &compilers.at[i];
        ce_compiler_verdict verdict = ce_compiler_judge(toolkit, compiler);
        bool newer = best && ce_version_compare(compiler->version, best->version) > 0;
        if (ce_streq(compiler->kind, kind) &&
            (verdict > best_verdict || (verdict == best_verdict && newer))) {
            best = compiler;
            best_verdict = verdict;
        }
    }
    return best;
}

/* Whether they are one release's pair by their own names, as g++-12 and gcc-12 in one folder. */
static bool are_twins(ce_arena *arena, const char *gxx, const char *gcc)
{
    const char *real = ce_os_realpath(arena, gxx);
    return real && strstr(ce_path_name(real), "g++-") &&
           ce_streq(ce_replace(arena, real, "g++-", "gcc-"), ce_os_realpath(arena, gcc));
}

bool ce_compiler_default(ce_arena *arena, ce_compiler *out)
{
    const char *gcc = ce_os_which(arena, "gcc", NULL), *gxx = ce_os_which(arena, "g++", NULL);
    *out = (ce_compiler){
        .kind = "gcc", .version = gcc && gxx ? ce_gcc_version(arena, gxx) : NULL, .path = gxx};
    return out->version &&
           (are_twins(arena, gxx, gcc) || ce_streq(ce_gcc_version(arena, gcc), out->version));
}

bool ce_compiler_of_env(ce_arena *arena, const ce_env *env, ce_compiler *out)
{
    const char *own = ce_path(arena, env->folder, CE_HOST_BIN "/g++");
    const char *named = env->plan.host_compiler.path;
    if (ce_exists(own))
        return ce_compiler_identify(arena, own, out);
    return named ? ce_compiler_identify(arena, named, out) : ce_compiler_default(arena, out);
}

const char *ce_compiler_title(ce_arena *arena, const ce_compiler *compiler)
{
    return ce_format(arena, "%s %s", ce_streq(compiler->kind, "gcc") ? "g++" : compiler->kind,
                     compiler->version);
}

const char *ce_compilers_wanted(ce_arena *arena, const ce_toolkit *toolkit)
{
    if (!toolkit->gcc_max)
        return "a g++ of its own time";
    if (toolkit->gcc_min)
        return ce_format(arena, "g++ %s to %s", toolkit->gcc_min, toolkit->gcc_max);
    return ce_format(arena, "g++ %s or older", toolkit->gcc_max);
}
