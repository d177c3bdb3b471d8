#include "config/command_word.h"

#include "platform/os.h"

const char *ce_command_word(ce_arena *arena, const char *text)
{
    bool plain = true, windows = ce_os_is_windows();
    for (const char *c = text; *c; c++)
        plain &= ce_is_alpha(*c) || ce_is_digit(*c) || strchr(windows ? "._-:\\" : "._-:/", *c);
    if (plain)
        return text;
    return windows ? ce_format(arena, "\"%s\"", text)
                   : ce_format(arena, "'%s'", ce_replace(arena, text, "'", "'\\''"));
}
