/* A stub exports what the toolkit's own headers declare, so it always fits the release. */
#include "prefix/driver_stubs.h"

#include "base/path.h"
#include "binfmt/elf_stub.h"

typedef struct {
    const char *component, *library;
    const char *headers; /* the first one must be there */
    const char *marker;  /* stands before the name in a function's declaration */
    const char *prefix;  /* of each function's name */
    uint16_t result;     /* the library's own code for "there is no driver behind this" */
} driver_library;

static const driver_library libraries[] = {
    {.component = "cudart",
     .library = "libcuda.so",
     .headers = "cuda.h cudaEGL.h cudaGL.h cudaProfiler.h cudaVDPAU.h",
     .marker = "CUDAAPI",
     .prefix = "cu",
     .result = 34},
    {.component = "nvml",
     .library = "libnvidia-ml.so",
     .headers = "nvml.h",
     .marker = "DECLDIR",
     .prefix = "nvml",
     .result = 9},
};

typedef struct {
    ce_arena *arena;
    ce_strs names;
    ce_map seen;
} function_list;

static void add_function(function_list *list, const char *name)
{
    if (ce_map_get(&list->seen, name, NULL))
        return;
    ce_map_put(&list->seen, name, 0);
    CE_PUSH(list->arena, list->names, name);
}

/* Skips `blanks`, and then reads an identifier, which may be empty. */
static const char *next_word(ce_arena *arena, const char **at, const char *blanks)
{
    const char *start = *at + strspn(*at, blanks);
    size_t length =
        strspn(start, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
    *at = start + length;
    return ce_strndup(arena, start, length);
}

/* The rest of the result's type may stand between the marker and the name. */
static void add_declared(function_list *list, const char *header, const driver_library *library)
{
    for (const char *at = strstr(header, library->marker); at; at = strstr(at, library->marker)) {
        const char *name = "";
        for (const char *word = "-"; *word; word = next_word(list->arena, &at, " *\t\r\n"))
            name = word;
        if (*at == '(' && ce_starts_with(name, library->prefix))
            add_function(list, name);
    }
}

/* Macros turn a declared name into a later revision (cuMemAlloc_v2), and with per-thread streams
 * into a variant: __CUDA_API_PTSZ(cuLaunchKernel) is cuLaunchKernel_ptsz. */
static void add_renamed(function_list *list, const char *header)
{
    static const char define[] = "#define", variant[] = "__CUDA_API_";
    for (const char *at = strstr(header, define); at; at = strstr(at, define)) {
        at += strlen(define);
        if (!ce_map_get(&list->seen, next_word(list->arena, &at, " \t"), NULL))
            continue;
        const char *name = next_word(list->arena, &at, " \t");
        if (ce_starts_with(name, variant)) {
            const char *suffix = ce_lower(list->arena, name + strlen(variant));
            name = next_word(list->arena, &at, " (");
            add_function(list, ce_format(list->arena, "%s_%s", name, suffix));
        }
        if (*name)
            add_function(list, name);
    }
}

static ce_error *read_functions(const driver_library *library, const ce_tree *tree,
                                const char *folder, function_list *list)
{
    ce_strs headers = ce_split(list->arena, library->headers, " ");
    for (size_t i = 0; i < headers.len; i++) {
        const ce_node *node = ce_tree_get(tree, ce_path(list->arena, folder, headers.at[i]));
        if (!node && i == 0)
            break;
        if (!node)
            continue;
        char *text = NULL;
        CE_TRY(ce_node_text(list->arena, node, &text));
        add_declared(list, text, library);
        add_renamed(list, text);
    }
    return NULL;
}

ce_error *ce_add_driver_stub(ce_arena *arena, const ce_place_rules *rules, ce_tree *tree)
{
    for (size_t i = 0; i < CE_COUNT(libraries); i++) {
        const driver_library *library = &libraries[i];
        const char *path =
            ce_path(arena, ce_library_folder(arena, rules->target), "stubs", library->library);
        if (!ce_streq(library->component, rules->component->name) || ce_tree_get(tree, path))
            continue;
        function_list list = {.arena = arena, .seen.arena = arena};
        CE_TRY(read_functions(library, tree, ce_include_folder(arena, rules->target), &list));
        ce_elf_stub stub = {.arm = !ce_starts_with(rules->target, "x86_64"),
                            .soname = ce_format(arena, "%s.1", library->library),
                            .functions = list.names,
                            .result = library->result};
        ce_buf bytes = ce_elf_stub_bytes(arena, &stub);
        if (list.names.len)
            ce_tree_put(tree, (ce_node){.path = path,
                                        .text = ce_buf_text(&bytes),
                                        .binary_size = bytes.len,
                                        .executable = true});
    }
    return NULL;
}
