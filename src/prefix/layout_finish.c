/* The files of a toolkit that no archive holds, or holds with another place in mind. */
#include "base/embedded.h"
#include "base/path.h"
#include "base/version.h"
#include "prefix/env.h"
#include "prefix/layout.h"
#include "prefix/place.h"
#include "source/source.h"

typedef struct {
    ce_arena *arena;
    const ce_plan *plan;
    ce_tree *tree;
    const char *folder, *libraries, *headers;
} prefix;

static void put_text(const prefix *p, const char *path, const char *text)
{
    ce_tree_put(p->tree, (ce_node){.path = path, .text = text});
}

static bool has_below(const prefix *p, const char *folder)
{
    for (size_t i = 0; i < p->tree->nodes.len; i++)
        if (ce_path_below(p->tree->nodes.at[i].path, folder))
            return true;
    return false;
}

static void add_version_files(const prefix *p)
{
    json_t *root = ce_json_own(p->arena, json_object());
    json_t *cuda = ce_json_set_object(root, "cuda");
    ce_json_set(cuda, "name", "CUDA SDK");
    ce_json_set(cuda, "version", p->plan->toolkit);
    for (size_t i = 0; i < p->plan->artifacts.len; i++) {
        const ce_artifact *artifact = &p->plan->artifacts.at[i];
        if (artifact->folder || ce_streq(artifact->component, "toolkit"))
            continue;
        json_t *part = ce_json_set_object(root, artifact->name);
        ce_json_set(part, "name", artifact->name);
        ce_json_set(part, "version", artifact->version);
    }
    put_text(p, "version.json", ce_json_text(p->arena, root));
    put_text(p, "version.txt", ce_format(p->arena, "CUDA Version %s\n", p->plan->toolkit));
}

/* pkg-config protects only the spaces in ${pcfiledir}, so an odder folder is written out. */
static const char *pkg_config_folder(const prefix *p)
{
    if (!strpbrk(p->folder, "'\"\\\t"))
        return "${pcfiledir}";
    ce_buf out = {.arena = p->arena};
    for (const char *c = ce_path(p->arena, p->folder, p->libraries, "pkgconfig"); *c; c++)
        ce_buf_format(&out, "%s%c", strchr("'\"\\\t #", *c) ? "\\" : "", *c);
    return ce_buf_text(&out);
}

static void add_pkg_config(const prefix *p, const char *library, const char *subfolder)
{
    const char *cuda = ce_version_head(p->arena, p->plan->toolkit, 2);
    const char *version = ce_plan_library(p->plan, library);
    char *text =
        ce_replace(p->arena, ce_embedded("prefix/templates/library.pc"), "@name@", library);
    text = ce_replace(p->arena, text, "@version@", version ? version : cuda);
    text = ce_replace(p->arena, text, "@subfolder@", subfolder);
    text = ce_replace(p->arena, text, "${pcfiledir}", pkg_config_folder(p));
    put_text(p, ce_format(p->arena, "%s/pkgconfig/%s.pc", p->libraries, library), text);
    put_text(p, ce_format(p->arena, "%s/pkgconfig/%s-%s.pc", p->libraries, library, cuda), text);
}

/* Linkers need libNAME.so, and so does cuDNN to find NVRTC; runtime packages lack it. */
static void name_libraries(const prefix *p)
{
    bool has_headers = has_below(p, p->headers);
    for (size_t i = 0, count = p->tree->nodes.len; i < count; i++) {
        const char *path = p->tree->nodes.at[i].path, *name = ce_path_below(path, p->libraries);
        if (has_headers &&
            (ce_streq(name, "stubs/libcuda.so") || ce_streq(name, "stubs/libnvidia-ml.so")))
            add_pkg_config(p, ce_replace(p->arena, name + strlen("stubs/lib"), ".so", ""),
                           "/stubs");
        const char *ending = name && !strchr(name, '/') ? strstr(name, ".so.") : NULL;
        if (!ending || !ce_starts_with(name, "lib"))
            continue;
        const char *stem = ce_strndup(p->arena, name, (size_t)(ending - name));
        ce_layout_link(p->tree, ce_format(p->arena, "%s/%s.so", p->libraries, stem), path);
        if (has_headers)
            add_pkg_config(p, stem + strlen("lib"), "");
    }
}

/* A framework with its own libraries may get only their headers and stubs. Its builder passes the
 * linker no more than lib64, so -lcublas would find the system's. The stub names the library that
 * the framework has loaded, and the loader never asks for the name that it gets here. */
static void offer_stubs(const prefix *p, const ce_inventory *inventory)
{
    const char *stubs = ce_path(p->arena, p->libraries, "stubs");
    for (size_t i = 0, count = p->tree->nodes.len; i < count; i++) {
        const char *path = p->tree->nodes.at[i].path, *name = ce_path_below(path, stubs);
        for (size_t c = 0; name && c < inventory->components.len; c++) {
            ce_strs patterns = inventory->components.at[c].stubs;
            for (size_t n = 0; n < patterns.len; n++)
                if (ce_glob(ce_format(p->arena, "lib%s.so", patterns.at[n]), name))
                    ce_layout_link(p->tree, ce_path(p->arena, p->libraries, name), path);
        }
    }
}

static bool nvcc_expects_other_layout(const ce_plan *plan)
{
    for (size_t i = 0; i < plan->artifacts.len; i++)
        if (ce_streq(plan->artifacts.at[i].component, "nvcc"))
            return ce_source_of(&plan->artifacts.at[i])->other_layout;
    return false;
}

static void restore_nvcc_profile(const prefix *p)
{
    if (!nvcc_expects_other_layout(p->plan) || !ce_tree_get(p->tree, "bin/nvcc"))
        return;
    bool cccl_apart = has_below(p, ce_path(p->arena, p->headers, "cccl"));
    put_text(p, "bin/nvcc.profile",
             ce_format(p->arena, "%s%s", ce_embedded("prefix/templates/nvcc.profile"),
                       cccl_apart ? ce_embedded("prefix/templates/nvcc-cccl.profile") : ""));
}

/* The profilers and the sanitizer find their files from their own place, so they get a launcher.
 * It replaces any wrapper of NVIDIA's, which may look for a folder that has another name here. */
static void add_launchers(const prefix *p)
{
    static const char *const programs[] = {"ncu",        "ncu-ui",           "nsys",
                                           "nsys-ui",    "nv-nsight-cu",     "nv-nsight-cu-cli",
                                           "nsight-sys", "compute-sanitizer"};
    for (size_t n = 0; n < CE_COUNT(programs); n++) {
        const char *found = NULL;
        for (const ce_node *node = p->tree->nodes.at; node < p->tree->nodes.at + p->tree->nodes.len;
             node++)
            if (node->member && ce_streq(ce_path_name(node->path), programs[n]) &&
                !ce_starts_with(node->path, "bin/") && !strpbrk(node->path, "\"$`\\") &&
                (!found || strlen(node->path) < strlen(found)))
                found = node->path;
        if (!found)
            continue;
        const char *text =
            ce_format(p->arena, "#!/bin/sh\nexec \"$(dirname \"$0\")/../%s\" \"$@\"\n", found);
        ce_tree_put(p->tree, (ce_node){.path = ce_path(p->arena, "bin", programs[n]),
                                       .text = text,
                                       .executable = true});
    }
}

ce_error *ce_layout_finish(ce_ctx *ctx, const ce_plan *plan, ce_tree *tree)
{
    const ce_inventory *inventory = NULL;
    CE_TRY(ce_inventory_load(ctx, &inventory));
    const ce_platform *platform = ce_platform_find(inventory, plan->platform);
    const char *target = platform ? platform->target : NULL;
    prefix p = {
        .arena = ctx->arena, .plan = plan, .tree = tree, .folder = ce_env_folder(ctx, plan->name)};
    add_version_files(&p);
    if (!target)
        return NULL;
    p.libraries = ce_library_folder(ctx->arena, target);
    p.headers = ce_include_folder(ctx->arena, target);
    name_libraries(&p);
    if (plan->own_libraries)
        offer_stubs(&p, inventory);
    restore_nvcc_profile(&p);
    add_launchers(&p);
    if (has_below(&p, p.headers))
        ce_layout_link(tree, "include", p.headers);
    if (has_below(&p, p.libraries))
        ce_layout_link(tree, "lib64", p.libraries);
    return NULL;
}
