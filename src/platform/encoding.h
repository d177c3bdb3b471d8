/* The one conversion between text encodings. Nothing here guesses: the caller knows the encoding,
 * or the text's byte-order mark declares it. */
#pragma once

#include "base/error.h"
#include "base/str.h"

typedef enum { CE_UTF8, CE_UTF16_LE, CE_UTF16_BE, CE_WINDOWS_1252 } ce_encoding;

/* What the text's byte-order mark declares. Text without one is UTF-8. */
ce_encoding ce_declared_encoding(const void *bytes, size_t size);

/* Appends text in another encoding to `out` as UTF-8, by iconv or by Windows. On failure it appends
 * nothing. Bytes that are not valid in that encoding give CE_BAD_INPUT. */
ce_error *ce_os_to_utf8(ce_encoding from, const void *bytes, size_t size, ce_buf *out);
