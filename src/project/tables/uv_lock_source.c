#include "project/tables/uv_lock_source.h"

static const char *without_slash(ce_arena *arena, const char *url)
{
    return ce_strndup(arena, url, strlen(url) - ce_ends_with(url, "/"));
}

/* The usual public index, or its author's mirror, is the one that serves the most packages among
 * those that the project never names. The user's own index stands for it. */
static const char *usual_registry(const ce_lock_walk *walk)
{
    ce_arena *arena = walk->file.arena;
    ce_map named = {.arena = arena}, counts = {.arena = arena};
    for (size_t i = 0; i < walk->project.index_urls.len; i++)
        ce_map_put(&named, without_slash(arena, walk->project.index_urls.at[i]), 0);
    /* The members of a workspace may name indexes of their own. */
    for (size_t i = 0; i < walk->packages.len; i++)
        CE_EACH_CHILD (wanted, ce_data_get(ce_data_get(walk->packages.at[i].node, "metadata"),
                                           "requires-dist")) {
            const char *index = ce_data_text(wanted, "index");
            if (index && !ce_streq(walk->project.usual_url, index))
                ce_map_put(&named, without_slash(arena, index), 0);
        }
    const char *usual = NULL;
    size_t most = 0;
    for (size_t i = 0; i < walk->packages.len; i++) {
        const char *registry = walk->packages.at[i].registry;
        const char *url = registry ? without_slash(arena, registry) : "";
        size_t count = 0;
        if (!ce_glob("http*/simple", url) || ce_map_get(&named, url, NULL))
            continue;
        ce_map_get(&counts, url, &count);
        ce_map_put(&counts, url, ++count);
        usual = count > most ? registry : usual;
        most = CE_MAX(most, count);
    }
    return usual;
}

/* uv writes URL?subdirectory=FOLDER&rev=NAME#COMMIT. */
static const char *git_location(ce_arena *arena, const char *url)
{
    const char *commit = strchr(url, '#'), *folder = strstr(url, "subdirectory=");
    if (folder) {
        folder += strlen("subdirectory=");
        folder = ce_replace(arena, ce_strndup(arena, folder, strcspn(folder, "&#")), "%2F", "/");
    }
    return ce_git_location(arena, ce_strndup(arena, url, strcspn(url, "?#")),
                           commit ? commit + 1 : NULL, folder);
}

static ce_error *take_registry(const ce_table_file *file, ce_locked *package)
{
    const char *place = NULL;
    CE_TRY(ce_table_place(file, package->node, package->registry, &place));
    bool is_flat = !strstr(place, "://") || ce_ends_with(place, ".html");
    for (size_t i = 0; i < file->out->find_links.len; i++)
        is_flat |= ce_streq(file->out->find_links.at[i].value, place);
    if (is_flat)
        ce_stated_add(file->arena, &file->out->find_links, place, package->required.origin);
    else
        package->required.index = place;
    return NULL;
}

static ce_error *take_source(const ce_table_file *file, ce_locked *package, const char *usual)
{
    const ce_data *source = ce_data_get(package->node, "source");
    ce_required *required = &package->required;
    const char *git = ce_data_text(source, "git"), *editable = ce_data_text(source, "editable");
    const char *folder = editable ? editable : ce_data_text(source, "directory");
    required->editable = editable != NULL;
    if (package->registry)
        return ce_streq(package->registry, usual) ? NULL : take_registry(file, package);
    if (git || folder)
        return ce_table_place(file, source, git ? git_location(file->arena, git) : folder,
                              &required->location);
    return ce_table_location(file, source, required);
}

static void add_file(ce_arena *arena, const ce_data *node, ce_locked_files *files)
{
    static const char *const keys[] = {"url", "filename", "path"};
    ce_locked_file file = {.hash = ce_data_text(node, "hash")};
    for (size_t i = 0; !file.name && i < CE_COUNT(keys); i++)
        file.name = ce_data_text(node, keys[i]);
    if (node)
        CE_PUSH(arena, *files, file);
}

ce_error *ce_uv_lock_add_reached(ce_lock_walk *walk, const ce_locked *root)
{
    const char *usual = usual_registry(walk);
    for (size_t i = 0; i < walk->packages.len; i++) {
        ce_locked *package = &walk->packages.at[i];
        if (!package->reached || package == root ||
            ce_data_get(ce_data_get(package->node, "source"), "virtual"))
            continue;
        ce_locked_files files = {0};
        add_file(walk->file.arena, ce_data_get(package->node, "sdist"), &files);
        CE_EACH_CHILD (wheel, ce_data_get(package->node, "wheels"))
            add_file(walk->file.arena, wheel, &files);
        CE_TRY(take_source(&walk->file, package, usual));
        CE_TRY(ce_lock_walk_add(walk, package, files));
    }
    return NULL;
}
