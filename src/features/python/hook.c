#include "features/python/hook.h"

#include "base/embedded.h"
#include "base/path.h"
#include "base/version.h"
#include "manifest/library_stems.h"
#include "platform/file.h"

/* site reads .pth files in order, and what runs before a restart runs twice. */
#define STARTER "00-cudaenv.pth"
#define PACKAGE "_cudaenv_link"

/* The stored tables' word for a module that ignores the loader's path. */
#define IGNORES_PATH "roaming"

enum { LARGEST_LINK = 64 * 1024 };

static bool opens(ce_arena *arena, const ce_framework *framework, const char *component)
{
    if (ce_strs_has(framework->parts, ce_format(arena, "%s:lib", component)) ||
        ce_strs_has(framework->parts, ce_format(arena, "%s:jit", component)))
        return true;
    for (size_t i = 0; i < framework->recommended.len; i++)
        if (ce_streq(framework->recommended.at[i].library, component))
            return true;
    for (size_t i = 0; i < framework->builds.len; i++) {
        const ce_build *build = &framework->builds.at[i];
        if (ce_streq(build->library, component) || (build->cudnn && ce_streq(component, "cudnn")))
            return true;
    }
    return false;
}

/* For each module, the libraries to load before it when the loader's path is not enough. */
static ce_error *libraries_table(ce_ctx *ctx, const ce_catalog *catalog, const char **out)
{
    ce_component_stems known;
    CE_TRY(ce_component_stems_load(ctx, &known));
    ce_buf table = {.arena = ctx->arena};
    ce_buf_add(&table, "cudaenv-libraries 1\n");
    for (size_t i = 0; i < catalog->frameworks.len; i++) {
        const ce_framework *framework = &catalog->frameworks.at[i];
        ce_strs stems = {0};
        for (size_t j = 0; j < known.len; j++)
            if (opens(ctx->arena, framework, known.at[j].component))
                CE_PUSH(ctx->arena, stems, known.at[j].stem);
        for (size_t j = 0; j < framework->modules.len; j++)
            ce_buf_format(&table, "%s\t%s\t%s\n",
                          framework->ignores_loader_path ? IGNORES_PATH : "module",
                          framework->modules.at[j], ce_join(ctx->arena, stems, " "));
    }
    *out = ce_buf_text(&table);
    return NULL;
}

ce_error *ce_hook_add(ce_ctx *ctx, ce_tree *tree)
{
    ce_catalog catalog;
    const char *libraries;
    CE_TRY(ce_catalog_load(ctx, &catalog));
    CE_TRY(libraries_table(ctx, &catalog, &libraries));
    ce_tree_put(tree, (ce_node){.path = CE_BOOT_FOLDER "/libraries", .text = libraries});
    ce_tree_put(tree, (ce_node){.path = CE_BOOT_FOLDER "/_cudaenv_boot.py",
                                .text = ce_embedded("features/python/templates/hook.py")});
    ce_tree_put(tree, (ce_node){.path = CE_BOOT_FOLDER "/sitecustomize.py",
                                .text = ce_embedded("features/python/templates/sitecustomize.py")});
    return NULL;
}

/* Its own site-packages, never one that it shares with others. */
static const char *own_site(const ce_python *python)
{
    bool own =
        python->root && python->sites.len && ce_path_below(python->sites.at[0], python->root);
    return own ? python->sites.at[0] : NULL;
}

ce_link ce_link_read(ce_arena *arena, const ce_python *python)
{
    static const char folder_row[] = "\nfolder\t\t";
    const char *site = own_site(python);
    char *text;
    if (!site || !ce_is_file(ce_path(arena, site, STARTER)) ||
        !ce_ok(
            ce_read_file(arena, ce_path(arena, site, PACKAGE "/link"), LARGEST_LINK, &text, NULL)))
        return (ce_link){0};
    const char *cell = strstr(text, folder_row);
    if (!cell)
        return (ce_link){0};
    cell += strlen(folder_row);
    cell = ce_replace(arena, ce_strndup(arena, cell, strcspn(cell, "\n")), "%0A", "\n");
    return (ce_link){.folder = ce_replace(arena, cell, "%25", "%"),
                     .own_libraries = strstr(text, "\nown\t") != NULL};
}

ce_error *ce_link_check(ce_arena *arena, const ce_python *python)
{
    const char *site = own_site(python);
    if (!site)
        return ce_hint(ce_fail(CE_BAD_INPUT, "%s is not in a virtual or conda environment",
                               python->program ? ce_os_native_path(arena, python->program)
                                               : ce_format(arena, "Python %s", python->version)),
                       "a link would change it for every project: make one with `python -m venv "
                       ".venv`, or use `cudaenv run`");
    if (ce_version_compare(python->version, CE_OLDEST_PYTHON) < 0)
        return ce_hint(ce_fail(CE_UNSUPPORTED, "a link needs Python %s or later, and this is %s",
                               CE_OLDEST_PYTHON, python->version),
                       "start the editor with `cudaenv run` instead");
    if (!ce_os_can_write(site))
        return ce_hint(ce_fail(CE_DENIED, "%s cannot be written", ce_os_native_path(arena, site)),
                       "link a virtual environment of your own, or use `cudaenv run`");
    return NULL;
}

static const char *link_table(ce_arena *arena, const ce_catalog *catalog, const ce_link *link)
{
    ce_buf table = {.arena = arena};
    ce_buf_format(&table, "cudaenv-link 1\nfolder\t\t%s\n",
                  ce_replace(arena, ce_replace(arena, link->folder, "%", "%25"), "\n", "%0A"));
    if (link->own_libraries)
        ce_buf_add(&table, "own\t\tyes\n");
    /* How such packages' folders start, should one be installed later. */
    for (size_t i = 0; i < catalog->own_marks.len; i++) {
        const char *mark = ce_replace(arena, catalog->own_marks.at[i], "-", "_");
        ce_buf_format(&table, "mark\t\t%.*s\n", (int)strcspn(mark, "*?"), mark);
    }
    return ce_buf_text(&table);
}

static ce_error *put(ce_arena *arena, const char *site, const char *name, const char *text)
{
    return ce_replace_file(ce_path(arena, site, name), text, strlen(text));
}

ce_error *ce_link_write(ce_ctx *ctx, const ce_catalog *catalog, ce_found_frameworks found,
                        const ce_python *python, const ce_env *env, ce_link *out)
{
    ce_arena *arena = ctx->arena;
    CE_TRY(ce_link_check(arena, python));
    const char *libraries, *site = own_site(python);
    CE_TRY(libraries_table(ctx, catalog, &libraries));
    *out = (ce_link){.folder = env->folder};
    for (size_t i = 0; i < found.len; i++)
        out->own_libraries |= !found.at[i].cpu_only && found.at[i].need.own_libraries;
    CE_TRY(ce_make_folders(ce_path(arena, site, PACKAGE)));
    CE_TRY(put(arena, site, PACKAGE "/libraries", libraries));
    CE_TRY(put(arena, site, PACKAGE "/link", link_table(arena, catalog, out)));
    CE_TRY(
        put(arena, site, PACKAGE "/__init__.py", ce_embedded("features/python/templates/hook.py")));
    /* Last, so that an interpreter never meets half a link. */
    return put(arena, site, STARTER, "import " PACKAGE "\n");
}

ce_error *ce_link_remove(ce_arena *arena, const ce_python *python)
{
    const char *site = own_site(python);
    if (!site)
        return NULL;
    CE_TRY(ce_remove_tree(ce_path(arena, site, STARTER)));
    return ce_remove_tree(ce_path(arena, site, PACKAGE));
}
