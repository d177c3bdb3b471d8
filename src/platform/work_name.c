#include "platform/work_name.h"

#include "base/hash.h"
#include "platform/system.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { HOST_DIGITS = 8, MOST_DIGITS = 8, SERIALS = 0x100000 };

static char *this_host(ce_arena *arena)
{
    const char *space = ce_os_process_space(arena);
    return ce_strndup(arena, ce_hash_bytes(arena, CE_XXH3, space, strlen(space)), HOST_DIGITS);
}

char *ce_work_name(ce_arena *arena, const char *start)
{
    static atomic_uint count;
    unsigned long long serial = (unsigned long long)ce_os_now_ms() + count++;
    return ce_format(arena, "%s~%s-%llx-%llx", start, this_host(arena),
                     (unsigned long long)ce_os_pid(), serial % SERIALS);
}

static bool is_number(const char *text)
{
    return *text && strlen(text) <= MOST_DIGITS && ce_is_hex(text, strlen(text));
}

/* The host, the process and the serial; none when it is not a work name. */
static ce_strs fields_of(ce_arena *arena, const char *name)
{
    const char *mark = strrchr(name, '~');
    ce_strs fields = mark ? ce_split_all(arena, mark + 1, '-') : (ce_strs){0};
    bool fits = fields.len == 3 && ce_is_hex(fields.at[0], HOST_DIGITS) &&
                is_number(fields.at[1]) && is_number(fields.at[2]);
    return fits ? fields : (ce_strs){0};
}

char *ce_work_name_start(ce_arena *arena, const char *name)
{
    const char *mark = strrchr(name, '~');
    return mark && fields_of(arena, name).len ? ce_strndup(arena, name, (size_t)(mark - name))
                                              : NULL;
}

bool ce_work_is_abandoned(const char *name)
{
    ce_arena *scratch = ce_arena_new();
    ce_strs fields = fields_of(scratch, name);
    bool abandoned = fields.len && ce_streq(fields.at[0], this_host(scratch)) &&
                     ce_os_process_has_ended(strtoll(fields.at[1], NULL, 16));
    ce_arena_free(scratch);
    return abandoned;
}
