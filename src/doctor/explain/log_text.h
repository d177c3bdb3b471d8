/* Turns a log, however it was saved or pasted, into blocks of plain text in constant memory.
 *
 * A block has no colour codes, timestamps or frames. White space is one space, or "\n" at a line's
 * end, or CE_MAYBE_WRAPPED where a terminal may have broken a longer line. Translated system
 * messages are in English. Each block repeats the end of the one before it, so that a message of
 * several lines is whole in one of them. */
#pragma once

#include "config/context.h"

#define CE_MAYBE_WRAPPED '\r'

typedef struct ce_log_text ce_log_text;
/* The block is terminated, and the sink may change it. */
typedef void (*ce_log_sink)(void *state, char *block, size_t length);

ce_error *ce_log_text_new(ce_ctx *ctx, ce_log_sink sink, void *state, ce_log_text **out);
void ce_log_text_feed(ce_log_text *log, const void *bytes, size_t length);
void ce_log_text_finish(ce_log_text *log);
