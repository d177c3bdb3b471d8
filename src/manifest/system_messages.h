/* The operating systems' error messages, as they appear in logs in other languages. */
#pragma once

#include "config/context.h"

typedef struct {
    const char *english;
    ce_strs spellings; /* the bytes of one translation, in UTF-8 and in legacy code pages */
} ce_system_message;

typedef CE_VEC(ce_system_message) ce_system_messages;

ce_error *ce_system_messages_load(ce_ctx *ctx, ce_system_messages *out);
