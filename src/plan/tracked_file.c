#include "plan/tracked_file.h"

#include "base/str.h"
#include "config/trust.h"
#include "platform/os.h"
#include "platform/presence.h"

ce_error *ce_read_merged(ce_ctx *ctx, const char *path, size_t limit, char **text)
{
    ce_arena *arena = ctx->arena;
    ce_error *err = ce_strs_has(ctx->found_above, path)
                        ? ce_trust_read_text(arena, &ctx->settings, path, limit, text)
                        : ce_read_text(arena, path, limit, text);
    if (err)
        return ce_is_read_failure(err) && !err->hint
                   ? ce_hint(err, "make it readable, or remove it")
                   : err;
    size_t number = 1;
    for (const char *line = *text; *line; number++) {
        if (ce_starts_with(line, "<<<<<<<") || ce_starts_with(line, "=======") ||
            ce_starts_with(line, ">>>>>>>"))
            return ce_hint(ce_fail(CE_BAD_INPUT, "%s: line %zu: an unresolved merge conflict",
                                   ce_os_native_path(arena, path), number),
                           "resolve it, then run `cudaenv lock`, which writes the lock anew");
        line += strcspn(line, "\n");
        line += *line == '\n';
    }
    return NULL;
}
