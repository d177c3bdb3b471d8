#include "manifest/system_messages.h"

#include "manifest/query.h"

#include <stdlib.h>

static const char *from_hex(ce_arena *arena, const char *digits)
{
    ce_buf bytes = {.arena = arena};
    for (; digits[0] && digits[1]; digits += 2) {
        const char pair[] = {digits[0], digits[1], '\0'};
        ce_buf_add_char(&bytes, (char)strtol(pair, NULL, 16));
    }
    return ce_buf_text(&bytes);
}

ce_error *ce_system_messages_load(ce_ctx *ctx, ce_system_messages *out)
{
    ce_rows rows;
    *out = (ce_system_messages){0};
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/system_messages.sql"));
    for (size_t i = 0; i < rows.len; i++) {
        const ce_row *row = &rows.at[i];
        ce_system_message message = {.english = ce_cell(row, "english"),
                                     .spellings = CE_STRS(ctx->arena, ce_cell(row, "text"))};
        ce_strs legacy = ce_cell_words(ctx->arena, row, "legacy");
        for (size_t j = 0; j < legacy.len; j++)
            CE_PUSH(ctx->arena, message.spellings, from_hex(ctx->arena, legacy.at[j]));
        CE_PUSH(ctx->arena, *out, message);
    }
    return NULL;
}
