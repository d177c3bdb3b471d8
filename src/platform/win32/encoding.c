#include "platform/encoding.h"

#include "platform/win32/win32.h"

/* Gives the number of UTF-16 units written to `wide`, or 0 when the bytes are not valid. */
static int to_wide(ce_encoding from, const unsigned char *bytes, int size, wchar_t *wide)
{
    if (from == CE_UTF8 || from == CE_WINDOWS_1252)
        return MultiByteToWideChar(from == CE_UTF8 ? CP_UTF8 : 1252, MB_ERR_INVALID_CHARS,
                                   (const char *)bytes, size, wide, size);
    if (size % 2)
        return 0;
    memcpy(wide, bytes, (size_t)size);
    for (int i = 0; from == CE_UTF16_BE && i < size / 2; i++)
        wide[i] = (wchar_t)(wide[i] << 8 | wide[i] >> 8);
    return size / 2;
}

ce_error *ce_os_to_utf8(ce_encoding from, const void *bytes, size_t size, ce_buf *out)
{
    enum { MOST_BYTES_PER_UNIT = 3 };
    static const char *const names[] = {[CE_UTF8] = "UTF-8",
                                        [CE_UTF16_LE] = "UTF-16LE",
                                        [CE_UTF16_BE] = "UTF-16BE",
                                        [CE_WINDOWS_1252] = "CP1252"};
    if (!size)
        return NULL;
    ce_arena *scratch = ce_arena_new();
    wchar_t *wide = ce_alloc(scratch, size * sizeof *wide);
    int count = to_wide(from, bytes, (int)size, wide), room = count * MOST_BYTES_PER_UNIT;
    ce_buf_reserve(out, (size_t)room + 1);
    int written = WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, wide, count,
                                      out->data + out->len, room, NULL, NULL);
    out->len += (size_t)written;
    ce_arena_free(scratch);
    return written ? NULL : ce_fail(CE_BAD_INPUT, "it is not valid %s", names[from]);
}
