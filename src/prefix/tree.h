/* A prefix's content, gathered in memory and then made on disk in one pass. */
#pragma once

#include "base/map.h"
#include "store/store.h"

/* A file from the store (`entry` and `member`), a symbolic link (`link`), or new text. */
typedef struct {
    const char *path; /* below the prefix */
    const ce_entry *entry;
    const ce_member *member;
    const char *link; /* relative to the link's folder; without symbolic links, a file is copied */
    const char *text;
    size_t binary_size; /* of `text`, when it holds bytes and not a string */
    bool executable;    /* for `text` */
    bool own_path; /* a program that finds its files from its real path, so never a symbolic link */
} ce_node;

/* Start with `ce_tree tree = {.index.arena = arena};`. */
typedef struct {
    CE_VEC(ce_node) nodes;
    ce_map index;
} ce_tree;

void ce_tree_put(ce_tree *tree, ce_node node); /* replaces what is at its path */
const ce_node *ce_tree_get(const ce_tree *tree, const char *path); /* valid until the next put */
/* For each entry of a site's store that the tree links to, the path of one such link. */
ce_strs ce_tree_site_files(ce_arena *arena, const ce_tree *tree);
/* The text that the node would have on disk, for writing a changed copy. */
ce_error *ce_node_text(ce_arena *arena, const ce_node *node, char **text);

/* Fills a folder, by reflink, hard link, symbolic link (from a site's store) or copy, and lists
 * what it made, with sizes, checksums and origins, in .cudaenv/files there. A node whose
 * member is a link becomes that link. A node below a link goes where the link leads, and a
 * relative link that leaves the folder is left out. */
ce_error *ce_tree_build(ce_ctx *ctx, const ce_tree *tree, const char *folder);

/* What ce_tree_build() made. */
typedef struct {
    const char *path;
    const char *link; /* a symbolic link's target; then the rest is empty */
    int64_t size;
    const char *checksum; /* XXH3 */
    bool executable;
    const char *entry, *member; /* its origin in the store; NULL for new text */
} ce_made_file;

typedef CE_VEC(ce_made_file) ce_made_files;

#define CE_FILES_PATH ".cudaenv/files"
ce_error *ce_made_files_read(ce_arena *arena, const char *folder, ce_made_files *out);
