#include "ops/update.h"

#include "base/path.h"
#include "manifest/archives.h"
#include "manifest/inventory.h"
#include "manifest/overlay.h"
#include "manifest/products.h"
#include "net/net.h"
#include "platform/os.h"
#include "prefix/user_files.h"
#include "source/routes.h"
#include "store/store.h"

enum { LARGEST_INDEX = 8 * 1024 * 1024, MOST_LABELS = 2000 };

ce_error *ce_update_read_file(ce_ctx *ctx, const char *path, ce_imports *out)
{
    *out = (ce_imports){0};
    char *text = NULL;
    CE_TRY(ce_read_text(ctx->arena, path, LARGEST_INDEX, &text));
    ce_strs labels = ce_import_labels(ctx->arena, ce_path_name(ce_os_absolute(ctx->arena, path)));
    ce_import import;
    ce_error *err = ce_import_redist(ctx, text, NULL, labels.len ? labels.at[0] : NULL, &import);
    if (!err)
        CE_PUSH(ctx->arena, *out, import);
    return ce_hint(
        ce_context(err, "%s", path),
        "nothing was changed; if this is NVIDIA's own file, a newer cudaenv may read it");
}

static ce_error *read_listing(ce_ctx *ctx, const char *folder, ce_strs *labels)
{
    char *listing = NULL;
    if (ce_is_folder(folder)) {
        ce_strs names;
        CE_TRY(ce_os_list(ctx->arena, folder, &names));
        listing = ce_join(ctx->arena, names, " ");
    } else {
        CE_TRY(ce_net_get(ctx, ce_format(ctx->arena, "%s/", folder), LARGEST_INDEX, &listing));
    }
    *labels = ce_import_labels(ctx->arena, listing);
    if (labels->len && labels->len <= MOST_LABELS)
        return NULL;
    return ce_hint(
        ce_fail(CE_UNREACHABLE, "%s lists %s redistrib_*.json files", folder,
                labels->len ? "too many" : "no"),
        "a mirror must list its folders; or import one file with `cudaenv update --from FILE`");
}

/* A listing may run ahead of its files. If it can still be read, the fault lies with the one file.
 */
static bool is_still_listed(ce_ctx *ctx, const char *folder)
{
    ce_strs labels;
    return ce_ok(read_listing(ctx, folder, &labels));
}

static ce_error *read_product(ce_ctx *ctx, const ce_product *product, const char *folder,
                              ce_strs labels, ce_imports *out, ce_strs *refused)
{
    for (size_t i = 0; i < labels.len; i++) {
        if (ce_strs_has(product->known_labels, labels.at[i]))
            continue;
        const char *place = ce_format(ctx->arena, "%s/redistrib_%s.json", folder, labels.at[i]);
        const char *shown = ce_net_display(ctx->arena, place);
        char *text = NULL;
        ce_detail(ctx, "Reading %s", shown);
        ce_error *err = ce_net_get(ctx, place, LARGEST_INDEX, &text);
        if (err && (err->code == CE_INTERRUPTED || !is_still_listed(ctx, folder)))
            return err;
        ce_import import;
        if (!err)
            err = ce_context(ce_import_redist(ctx, text, product->name, labels.at[i], &import),
                             "%s", shown);
        if (!err) {
            CE_PUSH(ctx->arena, *out, import);
            continue;
        }
        ce_warn(ctx, "leaving out %s %s: %s", product->name, labels.at[i], err->message);
        CE_PUSH(ctx->arena, *refused, shown);
        ce_error_free(err);
    }
    return NULL;
}

ce_error *ce_update_read_index(ce_ctx *ctx, ce_imports *out, ce_strs *refused)
{
    *out = (ce_imports){0};
    ce_routes routes = ce_routes_load(ctx, NULL);
    ce_products products;
    CE_TRY(ce_indexed_products(ctx, &products));
    for (size_t i = 0; i < products.len; i++) {
        const ce_product *product = &products.at[i];
        const char *folder = NULL;
        ce_strs labels = {0};
        CE_TRY(ce_routes_place_or_host(ctx, &routes, &ce_source_nvidia, product->folder, &folder));
        ce_error *err = read_listing(ctx, folder, &labels);
        /* A mirror need not carry every library. */
        if (err && (ce_streq(product->name, CE_TOOLKIT_PRODUCT) || err->code == CE_INTERRUPTED))
            return ce_context(err, "reading the index");
        if (err)
            ce_note(ctx, "No index of %s: %s", product->name, err->message);
        if (ce_ok(err))
            CE_TRY(read_product(ctx, product, folder, labels, out, refused));
    }
    return NULL;
}

ce_error *ce_update_store(ce_ctx *ctx, ce_imports *imports)
{
    if (!imports->len)
        return NULL;
    CE_TRY(ce_home_prepare(ctx));
    ce_file_lock *lock = NULL;
    CE_TRY(
        ce_lock_or_wait(ctx, ce_home_path(ctx, "manifest.lock"), CE_LOCK_ALONE, "updating", &lock));
    /* Another update may have finished meanwhile, so the overlay is read again under the lock. */
    ctx->manifest = NULL;
    ce_imports news = {0};
    ce_error *err = NULL;
    for (size_t i = 0; !err && i < imports->len; i++) {
        bool is_new = false;
        err = ce_overlay_add(ctx, &imports->at[i], &is_new);
        if (is_new)
            CE_PUSH(ctx->arena, news, imports->at[i]);
    }
    if (!err && ce_overlay_damaged_file(ctx))
        err = ce_set_aside(ctx, ce_overlay_damaged_file(ctx));
    if (!err)
        err = ce_overlay_save(ctx);
    ce_os_unlock(lock);
    *imports = news;
    return err;
}
