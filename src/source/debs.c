/* NVIDIA's apt packages, for the toolkits that otherwise come only as a whole installer. The
 * repository's own index lists them. */
#include "manifest/debs.h"

#include "archive/gunzip.h"
#include "base/path.h"
#include "base/text.h"
#include "base/version.h"
#include "net/net.h"
#include "net/probe.h"
#include "platform/file.h"
#include "source/apt_index.h"
#include "source/routes.h"

enum { LARGEST_INDEX = 64 * 1024 * 1024 };

/* The first is smaller, and its checksum shows when it is cut short. */
static const char *const index_names[] = {"Packages.gz", "Packages"};

static ce_error *locate_index(ce_ctx *ctx, const ce_index_request *request, size_t which,
                              const char **out)
{
    const char *folder = NULL;
    CE_TRY(ce_deb_repository(ctx, request->release, request->platform, &folder));
    return ce_routes_place_or_host(ctx, request->routes, &ce_source_debs,
                                   ce_path(ctx->arena, folder, index_names[which]), out);
}

static bool has_index(ce_ctx *ctx, const ce_index_request *request)
{
    ce_presence presence = CE_ABSENT;
    for (size_t i = 0; i < CE_COUNT(index_names) && presence == CE_ABSENT; i++) {
        const char *location = NULL;
        if (ce_ok(locate_index(ctx, request, i, &location)))
            presence = ce_net_probe(ctx, location);
    }
    return presence == CE_PRESENT;
}

static ce_error *parse(ce_arena *arena, const char *bytes, size_t size, const char *release,
                       ce_apt_packages *out)
{
    CE_TRY(ce_gunzip(arena, LARGEST_INDEX, &bytes, &size));
    if (memchr(bytes, '\0', size))
        return ce_fail(CE_BAD_INPUT, "it is not text");
    const char *ending =
        ce_format(arena, "-%d-%d", ce_version_part(release, 0), ce_version_part(release, 1));
    return ce_apt_index_parse(arena, ce_text_decode(arena, bytes, size), ending, out);
}

/* A file is the same in each of NVIDIA's repositories. */
static ce_error *check_hashes(ce_ctx *ctx, ce_apt_packages packages)
{
    ce_archives known;
    CE_TRY(ce_deb_hashes_load(ctx, &known));
    for (size_t i = 0; i < packages.len; i++) {
        const ce_apt_package *package = &packages.at[i];
        for (size_t k = 0; k < known.len; k++) {
            const ce_archive *row = &known.at[k];
            if (ce_streq(ce_path_name(row->path), ce_path_name(package->file)) &&
                (!ce_streq(row->sha256, package->sha256) ||
                 (row->size && row->size != package->size)))
                return ce_fail(CE_WRONG_HASH,
                               "it gives %s another SHA-256 or size than NVIDIA's file is known "
                               "to have",
                               package->file);
        }
    }
    return NULL;
}

static ce_error *fetch_index(ce_ctx *ctx, const ce_index_request *request, const char **location,
                             ce_net_file *out)
{
    ce_error *err = NULL;
    out->missing = true;
    for (size_t i = 0; i < CE_COUNT(index_names) && out->missing; i++) {
        ce_error_free(err);
        CE_TRY(locate_index(ctx, request, i, location));
        if (ce_net_is_url(*location) && *request->routes->mirror_is_silent)
            return ce_fail(CE_UNREACHABLE, "its host is out of reach");
        err = ce_net_read(ctx, *location, LARGEST_INDEX, out);
    }
    /* A later plan of this command does not wait for the same host again. */
    *request->routes->mirror_is_silent |= err && err->code == CE_UNREACHABLE && !out->missing;
    if (out->missing)
        ce_hint(err, "`--source debs` needs the repository's Packages.gz or Packages, on NVIDIA's "
                     "host or at the same path in the mirror");
    return err;
}

static ce_error *download_index(ce_ctx *ctx, const ce_index_request *request, ce_apt_packages *out)
{
    const char *location = NULL;
    ce_net_file file = {0};
    CE_TRY(fetch_index(ctx, request, &location, &file));
    ce_error *err = parse(ctx->arena, file.bytes, file.size, request->release, out);
    if (!err)
        err = check_hashes(ctx, *out);
    return ce_hint(ce_context(err, "%s is refused", ce_net_display(ctx->arena, location)),
                   "get the index again from NVIDIA, or use another --source");
}

static const char *copy_path(ce_ctx *ctx, const ce_index_request *request)
{
    return ce_format(ctx->arena, "%s/debs-%s-%s", ce_home_path(ctx, "indexes"), request->release,
                     request->platform);
}

static ce_error *keep_copy(ce_ctx *ctx, const ce_index_request *request, ce_apt_packages packages)
{
    const char *path = copy_path(ctx, request), *text = ce_apt_index_text(ctx->arena, packages);
    CE_TRY(ce_home_prepare(ctx));
    CE_TRY(ce_make_folders(ce_path_parent(ctx->arena, path)));
    return ce_replace_file(path, text, strlen(text));
}

static ce_error *read_copy(ce_ctx *ctx, const ce_index_request *request, ce_apt_packages *out)
{
    char *bytes = NULL;
    size_t size = 0;
    CE_TRY(ce_read_file(ctx->arena, copy_path(ctx, request), LARGEST_INDEX, &bytes, &size));
    return parse(ctx->arena, bytes, size, request->release, out);
}

/* The home's copy lets what is in the store be installed again with no network. */
static ce_error *list_packages(ce_ctx *ctx, const ce_index_request *request, const char *folder,
                               ce_apt_packages *out)
{
    if (request->only_copy)
        return read_copy(ctx, request, out);
    ce_error *err = download_index(ctx, request, out);
    if (err && err->code == CE_UNREACHABLE && !request->routes->for_others &&
        ce_ok(read_copy(ctx, request, out))) {
        ce_error_free(err);
        return NULL;
    }
    CE_TRY(err);
    *out = ce_apt_newest(ctx->arena, *out);
    if (!out->len)
        return ce_hint(ce_fail(CE_UNREACHABLE, "the index of %s lists nothing of CUDA %s", folder,
                               request->release),
                       "get the index again from NVIDIA, or use another --source");
    return request->routes->keeps_indexes ? keep_copy(ctx, request, *out) : NULL;
}

static ce_error *read_index(ce_ctx *ctx, const ce_index_request *request, ce_archives *out)
{
    *out = (ce_archives){0};
    const char *folder = NULL;
    ce_apt_packages packages = {0};
    CE_TRY(ce_deb_repository(ctx, request->release, request->platform, &folder));
    CE_TRY(list_packages(ctx, request, folder, &packages));
    for (size_t i = 0; i < packages.len; i++) {
        const ce_apt_package *package = &packages.at[i];
        CE_PUSH(ctx->arena, *out,
                (ce_archive){.source = ce_source_debs.name,
                             .product = CE_TOOLKIT_PRODUCT,
                             .release = request->release,
                             .platform = request->platform,
                             .name = package->name,
                             .version = ce_strndup(ctx->arena, package->version,
                                                   strcspn(package->version, "-")),
                             .path = ce_path(ctx->arena, folder, package->file),
                             .sha256 = package->sha256,
                             .size = package->size,
                             .license = "CUDA Toolkit"});
    }
    return NULL;
}

const ce_source ce_source_debs = {
    .name = "debs",
    .title = "NVIDIA's apt repository",
    .host_title = "NVIDIA's apt repository",
    .mirror_folder = "",
    .optional_in_mirror = true,
    .splits_installers = true,
    .unpacked_percent = 280,
    .for_system_root = true,
    .receipt_format = 2,
    .has_index = has_index,
    .read_index = read_index,
};
