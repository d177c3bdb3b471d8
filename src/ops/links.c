/* Each virtual environment has a file of its own in HOME/links, which is replaced whole, so
 * commands need no lock. The path is kept as bytes, since JSON cannot hold every path. */
#include "ops/links.h"

#include "base/hash.h"
#include "base/path.h"
#include "platform/os.h"

#define RECORD_KIND "cudaenv-linked\t"
#define RECORD_START RECORD_KIND "1\n"

enum { LARGEST_RECORD = 64 * 1024 };

static const char *record_path(ce_ctx *ctx, const char *root)
{
    return ce_path(ctx->arena, ce_home_path(ctx, "links"),
                   ce_hash_bytes(ctx->arena, CE_XXH3, root, strlen(root)));
}

/* A file that is absent or damaged gives a NULL root. */
static ce_error *read_record(ce_arena *arena, const char *path, const char **root)
{
    char *text = NULL;
    *root = NULL;
    ce_error *err = ce_read_file(arena, path, LARGEST_RECORD, &text, NULL);
    if (err && err->code != CE_NOT_FOUND && err->code != CE_BAD_INPUT)
        return err;
    if (!ce_ok(err) || !ce_starts_with(text, RECORD_KIND))
        return NULL;
    if (!ce_starts_with(text, RECORD_START))
        return ce_fail(CE_NEWER_FORMAT, "%s was written by a newer cudaenv",
                       ce_os_native_path(arena, path));
    if (ce_ends_with(text + strlen(RECORD_START), "\n"))
        *root =
            ce_strndup(arena, text + strlen(RECORD_START), strlen(text) - strlen(RECORD_START) - 1);
    return NULL;
}

static ce_error *write_record(ce_ctx *ctx, const char *root)
{
    const char *path = record_path(ctx, root), *known = NULL;
    CE_TRY(read_record(ctx->arena, path, &known));
    if (ce_streq(known, root))
        return NULL;
    CE_TRY(ce_home_prepare(ctx));
    CE_TRY(ce_make_folders(ce_path_parent(ctx->arena, path)));
    const char *text = ce_format(ctx->arena, RECORD_START "%s\n", root);
    return ce_replace_file(path, text, strlen(text));
}

static void warn_of(ce_ctx *ctx, ce_error *err, const char *consequence)
{
    if (err)
        ce_warn(ctx, "%s; %s", err->message, consequence);
    ce_error_free(err);
}

void ce_links_remember(ce_ctx *ctx, const ce_python *python)
{
    warn_of(ctx, write_record(ctx, python->root),
            "the link works, but `cudaenv show` and `cudaenv remove` may not know of it");
}

void ce_links_forget(ce_ctx *ctx, const ce_python *python)
{
    const char *path = record_path(ctx, python->root), *known = NULL;
    ce_error *err = read_record(ctx->arena, path, &known);
    if (!err && known)
        err = ce_remove_tree(path);
    warn_of(ctx, err, "that record stays, and does no harm");
}

/* The same place may be reached by several paths. */
static bool is_same_place(ce_arena *arena, const char *a, const char *b)
{
    if (ce_streq(a, b))
        return true;
    const char *real = ce_os_realpath(arena, a);
    return real && ce_streq(real, ce_os_realpath(arena, b));
}

/* `where` is a virtual environment or its interpreter. Anything else has no link. */
static void add_if_linked(ce_ctx *ctx, ce_live_links *links, const char *where)
{
    ce_python python;
    if (!where || !ce_os_is_absolute(where) ||
        !ce_ok(ce_python_open(ctx, where, CE_PYTHON_FILES_ONLY, &python)))
        return;
    const char *folder = ce_link_read(ctx->arena, &python).folder;
    if (!folder)
        return;
    for (size_t i = 0; i < links->len; i++)
        if (is_same_place(ctx->arena, links->at[i].root, python.root))
            return;
    CE_PUSH(ctx->arena, *links, (ce_live_link){.root = python.root, .folder = folder});
}

ce_live_links ce_links_load(ce_ctx *ctx)
{
    static const char unknown[] = "some linked virtual environments may not be named";
    const char *folder = ce_home_path(ctx, "links");
    ce_live_links links = {0};
    ce_strs names = {0};
    warn_of(ctx, ce_list_if_present(ctx->arena, folder, &names), unknown);
    for (size_t i = 0; i < names.len; i++) {
        const char *root = NULL;
        warn_of(ctx, read_record(ctx->arena, ce_path(ctx->arena, folder, names.at[i]), &root),
                unknown);
        add_if_linked(ctx, &links, root);
    }
    const char *active = ce_python_active(ctx->arena);
    if (active && ce_is_folder(active))
        add_if_linked(ctx, &links, active);
    return links;
}

ce_strs ce_env_links(ce_ctx *ctx, ce_live_links links, const ce_env *env)
{
    /* Earlier releases kept no records, but `install --link` left the place in the request. */
    ce_live_links all = {0};
    for (size_t i = 0; i < links.len; i++)
        CE_PUSH(ctx->arena, all, links.at[i]);
    const ce_request *request = &env->plan.request;
    add_if_linked(ctx, &all, request->python);
    for (size_t i = 0; i < request->targets.len; i++)
        add_if_linked(ctx, &all, request->targets.at[i]);
    ce_strs roots = {0};
    for (size_t i = 0; i < all.len; i++)
        if (is_same_place(ctx->arena, all.at[i].folder, env->folder))
            CE_PUSH(ctx->arena, roots, ce_os_native_path(ctx->arena, all.at[i].root));
    ce_strs_sort(roots);
    return roots;
}
