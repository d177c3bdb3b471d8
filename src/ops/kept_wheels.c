#include "ops/kept_wheels.h"

#include "base/hash.h"
#include "base/path.h"
#include "features/python/interpreter.h"

#define CLAIM_START "cudaenv-user\t1\n"

enum { LARGEST_FILE = 64 * 1024 };

ce_error *ce_kept_wheels_claim(ce_arena *arena, const char *folder, const char *record)
{
    const char *name = ce_hash_bytes(arena, CE_XXH3, record, strlen(record));
    const char *text = ce_format(arena, CLAIM_START "%s", record);
    return ce_replace_file(ce_format(arena, "%s/%s.user", folder, name), text, strlen(text));
}

/* A claim or a record that cannot be read or understood may still hold. */
static bool claim_holds(ce_arena *arena, const char *claim, const char *key)
{
    char *text = NULL;
    if (!ce_ok(ce_read_file(arena, claim, LARGEST_FILE, &text, NULL)) ||
        !ce_starts_with(text, CLAIM_START))
        return true;
    ce_error *err = ce_read_file(arena, text + strlen(CLAIM_START), LARGEST_FILE, &text, NULL);
    bool holds = err ? err->code != CE_NOT_FOUND : strstr(text, key) != NULL;
    ce_error_free(err);
    return holds;
}

static ce_error *collect_in(ce_ctx *ctx, const char *parent, ce_freed *freed)
{
    ce_arena *arena = ctx->arena;
    ce_strs keys = ce_list_matching(arena, parent, "*");
    for (size_t i = 0; i < keys.len; i++) {
        const char *folder = ce_path(arena, parent, keys.at[i]);
        if (!ce_is_hex(keys.at[i], CE_WHEEL_KEY_DIGITS) ||
            ce_os_lstat(folder).kind != CE_FILE_FOLDER)
            continue;
        ce_strs names;
        CE_TRY(ce_os_list(arena, folder, &names));
        bool used = false;
        for (size_t j = 0; j < names.len && !used; j++)
            used = ce_ends_with(names.at[j], ".user") &&
                   claim_holds(arena, ce_path(arena, folder, names.at[j]), keys.at[i]);
        if (!used)
            ce_sweep(ctx, folder, freed);
    }
    return NULL;
}

ce_error *ce_kept_wheels_collect(ce_ctx *ctx, ce_freed *freed)
{
    const char *wheels = ce_home_path(ctx, "wheels");
    ce_strs names = ce_list_matching(ctx->arena, wheels, "cuda-*");
    for (size_t i = 0; i < names.len; i++)
        CE_TRY(collect_in(ctx, ce_path(ctx->arena, wheels, names.at[i]), freed));
    return NULL;
}
