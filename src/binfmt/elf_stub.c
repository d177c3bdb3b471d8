/* The file is the headers, then the sections in the order below, then the section table. Linkers
 * read the sections, and the loader reads the segments. */
#include "binfmt/elf_stub.h"

enum { NONE, HASH, SYMBOLS, STRINGS, TEXT, DYNAMIC, NAMES, SECTIONS };
enum { HEADER_SIZE = 64, SEGMENT_SIZE = 56, SECTION_SIZE = 64, SYMBOL_SIZE = 24, SEGMENTS = 4 };
enum { LARGEST_PAGE = 0x10000, CODE_SIZE = 8, READ = 4, WRITE = 2, EXECUTE = 1 };
enum { LOAD = 1, DYNAMIC_SEGMENT = 2, STACK = 0x6474e551 };

static const struct {
    const char *name;
    int type, flags, link, info, entry_size;
} sections[SECTIONS] = {
    [NONE] = {.name = ""},
    [HASH] = {.name = ".hash", .type = 5, .flags = 2, .link = SYMBOLS, .entry_size = 4},
    [SYMBOLS] = {.name = ".dynsym",
                 .type = 11,
                 .flags = 2,
                 .link = STRINGS,
                 .info = 1,
                 .entry_size = SYMBOL_SIZE},
    [STRINGS] = {.name = ".dynstr", .type = 3, .flags = 2},
    [TEXT] = {.name = ".text", .type = 1, .flags = 6},
    [DYNAMIC] = {.name = ".dynamic", .type = 6, .flags = 3, .link = STRINGS, .entry_size = 16},
    [NAMES] = {.name = ".shstrtab", .type = 3},
};

typedef struct {
    const ce_elf_stub *stub;
    ce_buf out;
    uint64_t start[SECTIONS + 1], size[SECTIONS]; /* the last start is the section table's */
} writer;

static void put(writer *w, int bytes, uint64_t value)
{
    for (int i = 0; i < bytes; i++)
        ce_buf_add_char(&w->out, (char)(i < 8 ? value >> (8 * i) : 0));
}

static void put_name(writer *w, const char *name)
{
    ce_buf_add_bytes(&w->out, name, strlen(name) + 1);
}

/* The loader writes to the dynamic section, so that lies in a page of its own. */
static uint64_t address(const writer *w, int section)
{
    return section == NAMES ? 0 : w->start[section] + (section == DYNAMIC ? LARGEST_PAGE : 0);
}

static void put_segment(writer *w, uint32_t type, int rights, int section, uint64_t size)
{
    put(w, 4, type);
    put(w, 4, (uint64_t)rights);
    const uint64_t at = address(w, section), alignment = type == LOAD ? LARGEST_PAGE : 8;
    const uint64_t fields[] = {w->start[section], at, at, size, size, alignment};
    for (size_t i = 0; i < CE_COUNT(fields); i++)
        put(w, 8, fields[i]);
}

static void put_headers(writer *w)
{
    enum { SHARED_OBJECT = 3, X86_64 = 62, AARCH64 = 183 };
    static const char identity[16] = "\177ELF\2\1\1"; /* 64 bits, little-endian, version 1 */
    ce_buf_add_bytes(&w->out, identity, sizeof identity);
    put(w, 2, SHARED_OBJECT);
    put(w, 2, w->stub->arm ? AARCH64 : X86_64);
    put(w, 4, 1); /* version */
    put(w, 8, 0); /* entry point */
    put(w, 8, HEADER_SIZE);
    put(w, 8, w->start[SECTIONS]);
    put(w, 4, 0); /* flags */
    const uint64_t sizes[] = {HEADER_SIZE, SEGMENT_SIZE, SEGMENTS, SECTION_SIZE, SECTIONS, NAMES};
    for (size_t i = 0; i < CE_COUNT(sizes); i++)
        put(w, 2, sizes[i]);
    put_segment(w, LOAD, READ | EXECUTE, NONE, w->start[DYNAMIC]);
    put_segment(w, LOAD, READ | WRITE, DYNAMIC, w->size[DYNAMIC]);
    put_segment(w, DYNAMIC_SEGMENT, READ | WRITE, DYNAMIC, w->size[DYNAMIC]);
    put_segment(w, STACK, READ | WRITE, NONE, 0);
}

/* One bucket, whose chain runs from the last symbol to the first. */
static void put_hash(writer *w)
{
    size_t count = w->stub->functions.len;
    put(w, 4, 1);
    put(w, 4, count + 1);
    put(w, 4, count);
    for (size_t i = 0; i <= count; i++)
        put(w, 4, i ? i - 1 : 0);
}

static void put_symbols(writer *w)
{
    enum { GLOBAL_FUNCTION = 0x12 };
    put(w, SYMBOL_SIZE, 0);
    size_t name = strlen(w->stub->soname) + 2;
    for (size_t i = 0; i < w->stub->functions.len; i++) {
        put(w, 4, name);
        put(w, 2, GLOBAL_FUNCTION);
        put(w, 2, TEXT);
        put(w, 8, address(w, TEXT));
        put(w, 8, CODE_SIZE);
        name += strlen(w->stub->functions.at[i]) + 1;
    }
}

static void put_strings(writer *w)
{
    put_name(w, "");
    put_name(w, w->stub->soname);
    for (size_t i = 0; i < w->stub->functions.len; i++)
        put_name(w, w->stub->functions.at[i]);
}

static void put_text(writer *w)
{
    uint64_t result = w->stub->result;
    if (w->stub->arm) {
        put(w, 4, 0x52800000 | result << 5); /* mov w0, result */
        put(w, 4, 0xd65f03c0);               /* ret */
    } else {
        put(w, 5, 0xb8 | result << 8); /* mov eax, result */
        put(w, 3, 0xc3);               /* ret */
    }
}

static void put_dynamic(writer *w)
{
    enum { END, HASH_AT = 4, STRINGS_AT, SYMBOLS_AT, STRINGS_SIZE = 10, EACH_SYMBOL, SONAME = 14 };
    const uint64_t pairs[] = {SONAME,       1,
                              HASH_AT,      address(w, HASH),
                              STRINGS_AT,   address(w, STRINGS),
                              SYMBOLS_AT,   address(w, SYMBOLS),
                              STRINGS_SIZE, w->size[STRINGS],
                              EACH_SYMBOL,  SYMBOL_SIZE,
                              END,          0};
    for (size_t i = 0; i < CE_COUNT(pairs); i++)
        put(w, 8, pairs[i]);
}

static void put_names(writer *w)
{
    for (int i = 0; i < SECTIONS; i++)
        put_name(w, sections[i].name);
}

static void put_section_table(writer *w)
{
    size_t name = 0;
    for (int i = 0; i < SECTIONS; i++) {
        put(w, 4, name);
        put(w, 4, (uint64_t)sections[i].type);
        put(w, 8, (uint64_t)sections[i].flags);
        put(w, 8, address(w, i));
        put(w, 8, w->start[i]);
        put(w, 8, w->size[i]);
        put(w, 4, (uint64_t)sections[i].link);
        put(w, 4, (uint64_t)sections[i].info);
        put(w, 8, i ? 8 : 0); /* alignment */
        put(w, 8, (uint64_t)sections[i].entry_size);
        name += strlen(sections[i].name) + 1;
    }
}

static void put_file(writer *w)
{
    static void (*const put_section[SECTIONS])(writer *) = {
        [HASH] = put_hash, [SYMBOLS] = put_symbols, [STRINGS] = put_strings,
        [TEXT] = put_text, [DYNAMIC] = put_dynamic, [NAMES] = put_names};
    w->out.len = 0;
    put_headers(w);
    for (int i = HASH; i < SECTIONS; i++) {
        w->start[i] = w->out.len;
        put_section[i](w);
        w->size[i] = w->out.len - w->start[i];
        put(w, (int)((8 - w->out.len % 8) % 8), 0);
    }
    w->start[SECTIONS] = w->out.len;
    put_section_table(w);
}

ce_buf ce_elf_stub_bytes(ce_arena *arena, const ce_elf_stub *stub)
{
    writer w = {.stub = stub, .out.arena = arena};
    /* The first pass learns where each section lies. */
    put_file(&w);
    put_file(&w);
    return w.out;
}
