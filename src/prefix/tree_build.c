/* Making a tree on disk. Links are followed in memory and made last, so nothing is ever written
 * or read through one. */
#include "base/hash.h"
#include "base/path.h"
#include "platform/os.h"
#include "platform/thread_pool.h"
#include "prefix/tree.h"
#include "store/listing.h"

enum { MAX_HOPS = 40, FILES_PER_STEP = 128, MAX_LINKERS = 8, USUAL_ROW_SIZE = 200 };

typedef enum { BY_REFLINK, BY_HARD_LINK } method;

typedef struct {
    ce_arena *arena;
    const char *folder;
    ce_tree tree; /* no node's path passes through a link */
} builder;

static const char *link_of(const ce_node *node)
{
    return node->link || node->text ? node->link : node->member->link;
}

/* Where a path leads with the tree's links followed: "" for the root, NULL when outside. */
static const char *follow(ce_arena *arena, const ce_tree *tree, const char *path, int *hops)
{
    ce_strs pieces = ce_split(arena, path, "/");
    const char *at = "";
    for (size_t i = 0; at && i < pieces.len; i++) {
        if (ce_streq(pieces.at[i], "..")) {
            const char *slash = strrchr(at, '/');
            at = *at ? ce_strndup(arena, at, slash ? (size_t)(slash - at) : 0) : NULL;
        } else if (!ce_streq(pieces.at[i], ".")) {
            const char *next = ce_path(arena, at, pieces.at[i]);
            const ce_node *node = ce_tree_get(tree, next);
            const char *link = node ? link_of(node) : NULL;
            if (link && (ce_os_is_absolute(link) || ++*hops > MAX_HOPS))
                return NULL;
            at = link ? follow(arena, tree, ce_path(arena, at, link), hops) : next;
        }
    }
    return at;
}

static const char *destination(const builder *b, const ce_node *link)
{
    int hops = 0;
    return follow(b->arena, &b->tree, link->path, &hops);
}

static bool follows_sibling(const ce_tree *tree, size_t index)
{
    const char *path = tree->nodes.at[index].path;
    const char *before = index ? tree->nodes.at[index - 1].path : NULL;
    size_t length = (size_t)(ce_path_name(path) - path);
    return before && ce_path_name(before) == before + length && memcmp(path, before, length) == 0;
}

/* The tree is copied only when a node has to move, which is rare. */
static ce_error *place_nodes(builder *b, const ce_tree *tree)
{
    const char *moved_to = NULL;
    bool copying = false;
    for (size_t i = 0; i < tree->nodes.len; i++) {
        ce_node node = tree->nodes.at[i];
        bool inside = ce_path_is_contained(node.path);
        if (inside && !follows_sibling(tree, i)) {
            const char *parent = strchr(node.path, '/') ? ce_path_parent(b->arena, node.path) : "";
            int hops = 0;
            const char *real = follow(b->arena, tree, parent, &hops);
            inside = real != NULL;
            moved_to = hops ? real : NULL;
        }
        if (!inside)
            return ce_fail(CE_BAD_ARCHIVE, "%s would lie outside the environment", node.path);
        for (size_t earlier = 0; moved_to && !copying && earlier < i; earlier++)
            ce_tree_put(&b->tree, tree->nodes.at[earlier]);
        if (moved_to) {
            node.path = ce_path(b->arena, moved_to, ce_path_name(node.path));
            copying = true;
        }
        if (copying)
            ce_tree_put(&b->tree, node);
    }
    if (!copying)
        b->tree = *tree;
    return NULL;
}

static ce_error *make_parent(const builder *b, ce_arena *scratch, const char *path)
{
    return ce_make_folders(ce_path_parent(scratch, ce_path(scratch, b->folder, path)));
}

/* Whether the error only rules out one way of making a file. If so it is freed. */
static bool try_another(ce_error *err)
{
    bool another = err && (err->code == CE_UNSUPPORTED || err->code == CE_DENIED);
    if (another)
        ce_error_free(err);
    return another;
}

static size_t text_size(const ce_node *node)
{
    return node->binary_size ? node->binary_size : strlen(node->text);
}

static ce_error *write_text(const char *path, const ce_node *node)
{
    CE_TRY(ce_write_file(path, node->text, text_size(node)));
    return node->executable ? ce_os_set_mode(path, true, true) : NULL;
}

static ce_error *make_file(const builder *b, ce_arena *scratch, const ce_node *node, method *how)
{
    const char *to = ce_path(scratch, b->folder, node->path);
    if (node->text)
        return write_text(to, node);
    const char *from = ce_path(scratch, node->entry->folder, node->member->path);
    ce_error *err = NULL;
    if (node->entry->site && !node->own_path && !try_another(err = ce_os_symlink(from, to)))
        return err;
    if (*how == BY_REFLINK && !try_another(err = ce_os_reflink(from, to)))
        return err;
    *how = BY_HARD_LINK;
    return try_another(err = ce_os_hardlink(from, to)) ? ce_os_copy(from, to) : err;
}

static ce_error *make_files(void *state, size_t step)
{
    const builder *b = state;
    ce_error *err = NULL;
    method how = BY_REFLINK;
    size_t start = step * FILES_PER_STEP, end = CE_MIN(start + FILES_PER_STEP, b->tree.nodes.len);
    for (size_t i = start; !err && i < end; i++) {
        const ce_node *node = &b->tree.nodes.at[i];
        ce_arena *scratch = ce_arena_new();
        if (i == start || !follows_sibling(&b->tree, i))
            err = make_parent(b, scratch, node->path);
        if (!err && !link_of(node))
            err = make_file(b, scratch, node, &how);
        /* Where letter case does not count, two names can be one file. The first stays. */
        if (err && err->code == CE_EXISTS && ce_is_file(ce_path(scratch, b->folder, node->path))) {
            ce_error_free(err);
            err = NULL;
        }
        ce_arena_free(scratch);
    }
    return err;
}

static void list_node(ce_buf *listing, const ce_node *node)
{
    ce_member file = {.link = link_of(node)};
    if (node->text)
        file = (ce_member){.size = (int64_t)text_size(node),
                           .checksum =
                               ce_hash_bytes(listing->arena, CE_XXH3, node->text, text_size(node)),
                           .executable = node->executable};
    else if (!file.link)
        file = *node->member;
    file.path = node->path;
    ce_listing_add_member(listing, &file);
    if (!node->text && !file.link) {
        ce_listing_add_cell(listing, node->entry->name);
        ce_listing_add_cell(listing, node->member->path);
    }
    ce_buf_add_char(listing, '\n');
}

/* Stands in for a symbolic link by making again every file at or below `real`. */
static ce_error *repeat_files(builder *b, const char *path, const char *real, ce_buf *listing,
                              int depth)
{
    method how = BY_HARD_LINK;
    for (size_t i = 0; *real && depth < 3 && i < b->tree.nodes.len; i++) {
        ce_node node = b->tree.nodes.at[i];
        const char *rest = ce_path_below(node.path, real);
        if (!rest)
            continue;
        const char *further = link_of(&node) ? destination(b, &node) : NULL;
        node.path = ce_path(b->arena, path, rest);
        if (further)
            CE_TRY(repeat_files(b, node.path, further, listing, depth + 1));
        if (link_of(&node))
            continue;
        CE_TRY(make_parent(b, b->arena, node.path));
        CE_TRY(make_file(b, b->arena, &node, &how));
        list_node(listing, &node);
    }
    return NULL;
}

static ce_error *make_link(ce_ctx *ctx, builder *b, const ce_node *node, ce_buf *listing)
{
    const char *link = link_of(node), *real = destination(b, node);
    /* The store holds no absolute links, so such a link is cudaenv's own. */
    if (!real && !ce_os_is_absolute(link)) {
        ce_detail(ctx, "Left out the link %s, which leads outside the environment", node->path);
        return NULL;
    }
    ce_error *err = ce_os_symlink(link, ce_path(b->arena, b->folder, node->path));
    if (!err)
        list_node(listing, node);
    return real && try_another(err) ? repeat_files(b, node->path, real, listing, 0) : err;
}

ce_error *ce_tree_build(ce_ctx *ctx, const ce_tree *tree, const char *folder)
{
    ce_arena *arena = ctx->arena;
    builder b = {.arena = arena, .folder = folder, .tree.index.arena = arena};
    CE_TRY(place_nodes(&b, tree));
    CE_TRY(make_parent(&b, arena, CE_FILES_PATH));

    ce_thread_pool *pool = ce_thread_pool_new(CE_MIN(ce_jobs(ctx), MAX_LINKERS));
    size_t steps = (b.tree.nodes.len + FILES_PER_STEP - 1) / FILES_PER_STEP;
    ce_error *err = ce_thread_pool_each(pool, steps, make_files, &b);
    ce_thread_pool_free(pool);
    CE_TRY(err);

    ce_buf listing = ce_listing_start(arena, "cudaenv-files");
    ce_buf_reserve(&listing, b.tree.nodes.len * USUAL_ROW_SIZE);
    for (size_t i = 0; i < b.tree.nodes.len; i++) {
        if (link_of(&b.tree.nodes.at[i]))
            CE_TRY(make_link(ctx, &b, &b.tree.nodes.at[i], &listing));
        else
            list_node(&listing, &b.tree.nodes.at[i]);
    }
    const char *list = ce_path(arena, folder, CE_FILES_PATH);
    CE_TRY(ce_listing_write(&listing, list));
    /* Its permissions say who is meant to read the files, so they follow the umask as those do,
     * even in a folder with a default ACL. */
    return ce_os_set_mode(list, true, false);
}
