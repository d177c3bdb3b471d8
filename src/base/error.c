#define CE_ERROR_IMPLEMENTATION
#include "base/error.h"

#include <string.h>

#define CODE_ROW(constant, name, status) {name, status},
static const struct {
    const char *name;
    int status;
} codes[] = {CE_ERROR_CODES(CODE_ROW)};

ce_error *ce_fail(ce_code code, const char *format, ...)
{
    ce_arena *arena = ce_arena_new();
    ce_error *error = CE_NEW(arena, ce_error);
    va_list args;
    va_start(args, format);
    *error = (ce_error){.code = code, .message = ce_vformat(arena, format, args), .arena = arena};
    va_end(args);
    return error;
}

ce_error *ce_hint(ce_error *error, const char *format, ...)
{
    if (!error)
        return NULL;
    va_list args;
    va_start(args, format);
    error->hint = ce_vformat(error->arena, format, args);
    va_end(args);
    return error;
}

ce_error *ce_context(ce_error *error, const char *format, ...)
{
    if (!error)
        return NULL;
    va_list args;
    va_start(args, format);
    const char *context = ce_vformat(error->arena, format, args);
    va_end(args);
    error->message = ce_format(error->arena, "%s: %s", context, error->message);
    return error;
}

ce_error *ce_recode(ce_error *error, ce_code code)
{
    if (error)
        error->code = code;
    return error;
}

ce_error *ce_failed_too(ce_error *first, const char *remedy, ce_error *second)
{
    if (first && second && second->code != CE_INTERRUPTED) {
        ce_context(second, "%s; %s failed too", first->message, remedy);
        if (first->hint && second->hint && !strstr(first->hint, second->hint))
            ce_hint(second, "%s; or else %s", first->hint, second->hint);
        else if (first->hint)
            ce_hint(second, "%s", first->hint);
    }
    ce_error_free(first);
    return second;
}

void ce_error_free(ce_error *error)
{
    if (error)
        ce_arena_free(error->arena);
}

const char *ce_code_name(ce_code code)
{
    return codes[code].name;
}

int ce_code_status(ce_code code)
{
    return codes[code].status;
}
