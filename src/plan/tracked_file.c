#include "plan/tracked_file.h"

#include "base/str.h"
#include "platform/os.h"

ce_error *ce_read_merged(ce_arena *arena, const char *path, size_t limit, char **text)
{
    CE_TRY(ce_read_text(arena, path, limit, text));
    size_t number = 1;
    for (const char *line = *text; *line; number++) {
        if (ce_starts_with(line, "<<<<<<<") || ce_starts_with(line, "=======") ||
            ce_starts_with(line, ">>>>>>>"))
            return ce_hint(ce_fail(CE_BAD_INPUT, "%s: line %zu: an unresolved merge conflict",
                                   ce_os_native_path(arena, path), number),
                           "resolve it, then run `cudaenv lock`, which writes the lock anew");
        line += strcspn(line, "\n");
        line += *line == '\n';
    }
    return NULL;
}
