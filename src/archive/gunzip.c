#include "archive/gunzip.h"

#include "archive/codec/codec.h"

static ce_error *nothing_more(ce_reader *reader)
{
    (void)reader;
    return NULL;
}

static ce_error *read_all(ce_reader *content, size_t limit, ce_buf *out)
{
    for (;;) {
        CE_TRY(ce_reader_peek(content, 1));
        if (!content->left)
            return NULL;
        if (content->left > limit - out->len)
            return ce_fail(CE_BAD_INPUT, "it unpacks to more than the limit of %s",
                           ce_human_size(out->arena, (int64_t)limit));
        ce_buf_add_bytes(out, content->at, content->left);
        ce_reader_drop(content, content->left);
    }
}

ce_error *ce_gunzip(ce_arena *arena, size_t limit, const char **bytes, size_t *size)
{
    ce_reader *packed = ce_calloc(sizeof *packed), *content = NULL;
    *packed = (ce_reader){.at = (const unsigned char *)*bytes, .left = *size, .fill = nothing_more};
    ce_error *err = NULL;
    if (ce_codec_gzip.matches(packed)) {
        ce_buf text = {.arena = arena};
        err = ce_codec_open(&ce_codec_gzip, packed, NULL, 0, &content);
        if (!err)
            err = read_all(content, limit, &text);
        *bytes = ce_buf_text(&text);
        *size = text.len;
    }
    ce_reader_close(content);
    ce_reader_close(packed);
    return ce_recode(err, CE_BAD_INPUT);
}
