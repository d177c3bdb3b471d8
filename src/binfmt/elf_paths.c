/* Only the dynamic section changes. Its strings stay, since the linker may share their endings. */
#include "binfmt/elf_paths.h"

#include "base/path.h"
#include "binfmt/formats.h"

enum { TAG_NEEDED = 1, TAG_RPATH = 15, TAG_RUNPATH = 29 };

static void put_number(unsigned char *at, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        at[i] = (unsigned char)(value >> (8 * i));
}

static bool is_own_folder(const char *run_path)
{
    return ce_streq(run_path, "$ORIGIN") || ce_streq(run_path, "${ORIGIN}");
}

ce_patch ce_elf_drop_paths(ce_arena *arena, const ce_binary *binary, bool keep_run_path)
{
    if (!binary->elf || !binary->elf->dynamic.len)
        return (ce_patch){0};
    ce_span old = binary->elf->dynamic;
    size_t word = binary->elf->wide ? 8 : 4, read = 0, written = 0;
    unsigned char *table = ce_alloc(arena, old.len);
    for (; ce_span_holds(old, read, 2 * word) && ce_span_number(old, read, word);
         read += 2 * word) {
        uint64_t tag = ce_span_number(old, read, word),
                 value = ce_span_number(old, read + word, word);
        const char *text = ce_span_text(binary->elf->strings, value, CE_LONGEST_FILE_NAME);
        if (tag == TAG_NEEDED && text)
            value += (uint64_t)(ce_path_name(text) - text);
        if ((tag == TAG_RPATH || tag == TAG_RUNPATH) && !is_own_folder(text)) {
            /* The loader ignores an RPATH beside a RUNPATH. */
            if (!keep_run_path || (tag == TAG_RPATH && binary->runpath))
                continue;
            tag = TAG_RUNPATH;
        }
        put_number(table + written, tag, word);
        put_number(table + written + word, value, word);
        written += 2 * word;
    }
    if (memcmp(table, old.at, read) == 0)
        return (ce_patch){0};
    return (ce_patch){.offset = (size_t)(old.at - binary->bytes.at),
                      .bytes = {.at = table, .len = read}};
}
