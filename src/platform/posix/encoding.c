#include "platform/encoding.h"

#include <iconv.h>

/* No byte of these encodings takes more room in UTF-8 than the euro sign of Windows-1252. */
enum { MOST_BYTES_PER_BYTE = 3 };

ce_error *ce_os_to_utf8(ce_encoding from, const void *bytes, size_t size, ce_buf *out)
{
    static const char *const names[] = {[CE_UTF8] = "UTF-8",
                                        [CE_UTF16_LE] = "UTF-16LE",
                                        [CE_UTF16_BE] = "UTF-16BE",
                                        [CE_WINDOWS_1252] = "CP1252"};
    iconv_t converter = iconv_open("UTF-8", names[from]);
    /* glibc loads its converters from files, which the smallest container images leave out. */
    if ((intptr_t)converter == -1)
        return ce_hint(ce_fail(CE_UNSUPPORTED, "this system's iconv cannot read %s", names[from]),
                       "save the file as UTF-8, or install glibc's gconv modules");
    size_t room = size * MOST_BYTES_PER_BYTE;
    ce_buf_reserve(out, room + 1);
    char *in = (char *)bytes, *end = out->data + out->len;
    bool valid = iconv(converter, &in, &size, &end, &room) != (size_t)-1;
    iconv_close(converter);
    if (!valid)
        return ce_fail(CE_BAD_INPUT, "it is not valid %s", names[from]);
    out->len = (size_t)(end - out->data);
    return NULL;
}
