#include "manifest/overlay.h"

#include "base/embedded.h"
#include "base/path.h"
#include "manifest/database.h"
#include "platform/os.h"
#include "platform/presence.h"

enum { OVERLAY_FORMAT = 1, LARGEST_OVERLAY = 64 * 1024 * 1024 };

static const char overlay_name[] = "manifest.db";

static ce_error *check_format(sqlite3 *db)
{
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(db, ce_embedded("manifest/sql/overlay_format.sql"), -1, &query, NULL);
    int format = query && sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int(query, 0) : 0;
    sqlite3_finalize(query);
    if (format > OVERLAY_FORMAT)
        return ce_fail(CE_NEWER_FORMAT, "a newer cudaenv wrote it");
    return ce_database_script(db, "manifest/sql/overlay_check.sql");
}

typedef struct {
    char *bytes; /* NULL when there is no file */
    size_t size;
} image;

static ce_error *load(sqlite3 *db, const char *schema, image file)
{
    unsigned char *copy = sqlite3_malloc64(file.size + 1);
    if (!copy)
        return ce_fail(CE_FAILED, "out of memory");
    memcpy(copy, file.bytes, file.size);
    if (sqlite3_deserialize(db, schema, copy, (sqlite3_int64)file.size, (sqlite3_int64)file.size,
                            SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE))
        return ce_database_fail(db);
    return NULL;
}

/* A damaged database can be neither detached nor replaced, so another connection tries it first. */
static ce_error *try_loading(image file)
{
    sqlite3 *trial = NULL;
    ce_error *err = sqlite3_open(":memory:", &trial)
                        ? ce_database_fail(trial)
                        : ce_database_script(trial, "manifest/sql/overlay_attach.sql");
    if (!err)
        err = load(trial, "overlay", file);
    if (!err)
        err = check_format(trial);
    sqlite3_close(trial);
    return err;
}

static ce_error *read_sound(ce_arena *arena, const char *path, image *out)
{
    bool there = false;
    CE_TRY(ce_look_for(path, &there));
    if (!there)
        return NULL;
    image file = {0};
    CE_TRY(ce_read_file(arena, path, LARGEST_OVERLAY, &file.bytes, &file.size));
    CE_TRY(try_loading(file));
    *out = file;
    return NULL;
}

static void ignore(ce_ctx *ctx, const char *path, ce_error *err, const char *cure)
{
    if (err && !ctx->manifest_was_opened)
        ce_warn(ctx, "ignoring %s: %s; %s", ce_os_native_path(ctx->arena, path), err->message,
                err->code == CE_NEWER_FORMAT ? "upgrade cudaenv to read it" : cure);
    ce_error_free(err);
}

static ce_error *attach_own(ce_ctx *ctx, struct ce_manifest *manifest)
{
    const char *path = ce_home_path(ctx, overlay_name);
    image file = {0};
    ce_error *err = read_sound(ctx->arena, path, &file);
    /* Nothing was ever stored in a home that this user cannot reach, such as a service's. */
    if (err && err->code == CE_DENIED && ce_is_out_of_sight(ce_home_path(ctx, ""))) {
        ce_error_free(err);
        err = NULL;
    }
    if (ce_is_read_failure(err))
        return ce_hint(err, "make it readable, or delete it and run `cudaenv update` again");
    manifest->overlay_is_newer = err && err->code == CE_NEWER_FORMAT;
    manifest->overlay_is_damaged = err && !manifest->overlay_is_newer;
    ignore(ctx, path, err, "`cudaenv update` replaces it");
    return file.bytes ? load(manifest->db, "overlay", file)
                      : ce_database_script(manifest->db, "manifest/sql/overlay_1.sql");
}

/* Users cannot mend the site's file, so its faults do not stop them. */
static ce_error *attach_site(ce_ctx *ctx, sqlite3 *db)
{
    const char *site = ce_setting_value(ctx, CE_SETTING_SITE_HOME);
    image file = {0};
    if (site && !ce_streq(site, ce_home_path(ctx, ""))) {
        const char *path = ce_path(ctx->arena, site, overlay_name);
        ignore(ctx, path, read_sound(ctx->arena, path, &file),
               "the releases that the site learnt are unknown until its administrator mends that "
               "file, or you run `cudaenv update`");
    }
    return file.bytes ? load(db, "site", file)
                      : ce_database_script(db, "manifest/sql/overlay_no_site.sql");
}

ce_error *ce_overlay_attach(ce_ctx *ctx, struct ce_manifest *manifest)
{
    CE_TRY(ce_database_script(manifest->db, "manifest/sql/overlay_attach.sql"));
    CE_TRY(attach_own(ctx, manifest));
    return attach_site(ctx, manifest->db);
}

ce_error *ce_overlay_add(ce_ctx *ctx, const ce_import *import, bool *is_new)
{
    ce_rows none, known;
    for (size_t i = 0; i < import->archives.len; i++) {
        const char **c = import->archives.at[i].at;
        CE_TRY(ce_query(ctx, &known, "manifest/sql/archive_known.sql", c[0], c[1], c[2], c[3], c[4],
                        c[5], c[7], c[8]));
        if (known.len)
            continue;
        *is_new = true;
        CE_TRY(ce_query(ctx, &none, "manifest/sql/overlay_add_archive.sql", c[0], c[1], c[2], c[3],
                        c[4], c[5], c[6], c[7], c[8], c[9], c[10], c[11], c[12], c[13]));
    }
    return ce_query(ctx, &none, "manifest/sql/overlay_add_import.sql", import->product,
                    import->label, import->release, import->driver);
}

const char *ce_overlay_damaged_file(ce_ctx *ctx)
{
    bool damaged = ctx->manifest && ctx->manifest->overlay_is_damaged;
    return damaged ? ce_home_path(ctx, overlay_name) : NULL;
}

ce_error *ce_overlay_save(ce_ctx *ctx)
{
    sqlite3 *db = NULL;
    CE_TRY(ce_manifest_open(ctx, &db));
    const char *path = ce_home_path(ctx, overlay_name);
    if (ctx->manifest->overlay_is_newer)
        return ce_hint(ce_fail(CE_NEWER_FORMAT, "a newer cudaenv wrote %s", path),
                       "upgrade cudaenv, or delete that file");
    sqlite3_int64 size = 0;
    unsigned char *bytes = sqlite3_serialize(db, "overlay", &size, 0);
    ce_error *err = bytes ? ce_replace_file(path, bytes, (size_t)size) : ce_database_fail(db);
    sqlite3_free(bytes);
    return err;
}
