/* Gathering a tree, and reading what was built from one. tree_build.c makes it on disk. */
#include "prefix/tree.h"

#include "base/path.h"
#include "store/listing.h"

enum { TEXT_LIMIT = 16 * 1024 * 1024 };

void ce_tree_put(ce_tree *tree, ce_node node)
{
    size_t index = 0;
    if (ce_map_get(&tree->index, node.path, &index)) {
        tree->nodes.at[index] = node;
        return;
    }
    ce_map_put(&tree->index, node.path, tree->nodes.len);
    CE_PUSH(tree->index.arena, tree->nodes, node);
}

const ce_node *ce_tree_get(const ce_tree *tree, const char *path)
{
    size_t index = 0;
    return ce_map_get(&tree->index, path, &index) ? &tree->nodes.at[index] : NULL;
}

ce_strs ce_tree_site_files(ce_arena *arena, const ce_tree *tree)
{
    ce_strs entries = {0}, paths = {0};
    for (size_t i = 0; i < tree->nodes.len; i++) {
        const ce_node *node = &tree->nodes.at[i];
        if (node->text || node->link || !node->entry->site || node->member->link ||
            node->own_path || ce_strs_has(entries, node->entry->name))
            continue;
        CE_PUSH(arena, entries, node->entry->name);
        CE_PUSH(arena, paths, node->path);
    }
    return paths;
}

ce_error *ce_node_text(ce_arena *arena, const ce_node *node, char **text)
{
    *text = ce_strdup(arena, node->text);
    if (*text)
        return NULL;
    if (node->link || node->member->link)
        return ce_fail(CE_BAD_ARCHIVE, "%s is a link, where a file was expected", node->path);
    return ce_read_file(arena, ce_path(arena, node->entry->folder, node->member->path), TEXT_LIMIT,
                        text, NULL);
}

ce_error *ce_made_files_read(ce_arena *arena, const char *folder, ce_made_files *out)
{
    *out = (ce_made_files){0};
    const char *path = ce_path(arena, folder, CE_FILES_PATH);
    char *rows = NULL;
    CE_TRY(ce_listing_read(arena, path, "cudaenv-files", &rows));
    for (ce_listing_row row; ce_listing_next(&rows, &row);) {
        ce_member file;
        if (!ce_listing_member(&row, &file))
            return ce_fail(CE_BAD_INPUT, "%s is damaged", path);
        const char *entry = row.cell[CE_MEMBER_CELLS], *member = row.cell[CE_MEMBER_CELLS + 1];
        CE_PUSH(arena, *out,
                (ce_made_file){.path = file.path,
                               .link = file.link,
                               .size = file.size,
                               .checksum = file.checksum,
                               .executable = file.executable,
                               .entry = *entry ? entry : NULL,
                               .member = *entry ? member : NULL});
    }
    return NULL;
}
