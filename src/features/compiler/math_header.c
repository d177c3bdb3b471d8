/* C23 gave the C library sinpi, cospi and rsqrt, which CUDA had long declared. glibc declares them
 * noexcept, and C++ refuses two declarations that differ in that. The patched header agrees with
 * whichever glibc it meets, so it outlasts a system upgrade and works in containers. */
#include "base/path.h"
#include "base/version.h"
#include "features/compiler/wiring.h"
#include "manifest/math_clashes.h"

#include <stdlib.h>

enum { ROOM_FOR_MACROS = 4096 };

static const char *macro_for(ce_arena *arena, const char *glibc)
{
    return ce_format(arena, "CUDAENV_GLIBC_%s_THROW", ce_replace(arena, glibc, ".", "_"));
}

/* Where the macro goes in `extern ... NAME(double x);`, or NULL when there is no such line. */
static const char *declaration_end(ce_arena *arena, const char *text, const char *function)
{
    const char *call = ce_format(arena, " %s(", function);
    for (const char *at = strstr(text, call); at; at = strstr(at + 1, call)) {
        const char *line = at, *close = at + strcspn(at, ")\n");
        while (line > text && line[-1] != '\n')
            line--;
        if (ce_starts_with(line, "extern ") && ce_starts_with(close, ");"))
            return close + 1;
    }
    return NULL;
}

static const char *definitions(ce_arena *arena, ce_strs releases)
{
    ce_buf text = {.arena = arena};
    ce_buf_add(&text, "/* Added by cudaenv, to agree with the declarations of newer glibc. */\n"
                      "#if defined(__linux__) && !defined(__CUDACC_RTC__)\n"
                      "#include <features.h>\n"
                      "#endif\n");
    for (size_t i = 0; i < releases.len; i++) {
        const char *macro = macro_for(arena, releases.at[i]);
        ce_buf_format(&text,
                      "#if defined(__GLIBC__) && defined(__USE_GNU) && "
                      "__GLIBC__ * 1000 + __GLIBC_MINOR__ >= %d\n"
                      "#define %s __THROW\n#else\n#define %s\n#endif\n",
                      ce_version_part(releases.at[i], 0) * 1000 +
                          ce_version_part(releases.at[i], 1),
                      macro, macro);
    }
    return ce_buf_text(&text);
}

typedef struct {
    const char *at, *macro;
} insertion;

static int by_place(const void *left, const void *right)
{
    const insertion *a = left, *b = right;
    return (a->at > b->at) - (a->at < b->at);
}

static ce_error *patch(ce_arena *arena, ce_math_clashes clashes, ce_node node, ce_tree *tree)
{
    char *original = NULL;
    CE_TRY(ce_node_text(arena, &node, &original));
    CE_VEC(insertion) insertions = {0};
    ce_strs releases = {0};
    for (size_t i = 0; i < clashes.len; i++) {
        const char *glibc = clashes.at[i].glibc;
        const char *at = declaration_end(arena, original, clashes.at[i].function);
        if (!at)
            continue;
        CE_PUSH(arena, insertions, (insertion){.at = at, .macro = macro_for(arena, glibc)});
        ce_strs_add(arena, &releases, glibc);
    }
    if (!insertions.len)
        return NULL;
    qsort(insertions.at, insertions.len, sizeof *insertions.at, by_place);
    ce_buf text = {.arena = arena};
    ce_buf_reserve(&text, strlen(original) + ROOM_FOR_MACROS);
    ce_buf_format(&text, "%s#line 1\n", definitions(arena, releases));
    const char *rest = original;
    for (size_t i = 0; i < insertions.len; i++) {
        ce_buf_add_bytes(&text, rest, (size_t)(insertions.at[i].at - rest));
        ce_buf_format(&text, " %s", insertions.at[i].macro);
        rest = insertions.at[i].at;
    }
    ce_buf_add(&text, rest);
    ce_tree_put(tree, (ce_node){.path = node.path, .text = ce_buf_text(&text)});
    return NULL;
}

ce_error *ce_patch_math_header(ce_ctx *ctx, const ce_toolkit *toolkit, ce_tree *tree)
{
    if (!toolkit->glibc_headers)
        return NULL;
    ce_math_clashes clashes;
    CE_TRY(ce_math_clashes_after(ctx, toolkit->glibc_headers, &clashes));
    for (size_t i = 0; i < tree->nodes.len; i++) {
        ce_node node = tree->nodes.at[i];
        if (ce_ends_with(node.path, "include/crt/math_functions.h") && !node.link &&
            !(node.member && node.member->link))
            CE_TRY(patch(ctx->arena, clashes, node, tree));
    }
    return NULL;
}
