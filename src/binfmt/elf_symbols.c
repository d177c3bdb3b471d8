/* ELF's dynamic symbols, looked up through the file's own hash table as the loader does. */
#include "binfmt/formats.h"

enum { BIND_LOCAL = 0, BIND_WEAK = 2, VERSION_HIDDEN = 0x8000, FIRST_REAL_VERSION = 2 };
/* A bucket of a real table holds a handful. This ends a damaged table's cycle. */
enum { LONGEST_CHAIN = 4096 };

typedef struct {
    const char *name;
    ce_elf_version version;
    uint32_t binding;
    bool defined, hidden;
} symbol;

static size_t symbol_size(const struct ce_elf *elf)
{
    return elf->wide ? 24 : 16;
}

static bool is_defined(const struct ce_elf *elf, uint64_t index)
{
    return ce_span_u16(elf->symbols, index * symbol_size(elf) + (elf->wide ? 6 : 14)) != 0;
}

static symbol symbol_at(const struct ce_elf *elf, uint64_t index)
{
    ce_span entry = ce_span_part(elf->symbols, index * symbol_size(elf), symbol_size(elf));
    uint32_t version = ce_span_u16(elf->symbol_versions, index * 2);
    symbol s = {
        .name = ce_span_text(elf->strings, ce_span_u32(entry, 0), CE_LONGEST_SYMBOL),
        .binding = (uint32_t)ce_span_number(entry, elf->wide ? 4 : 12, 1) >> 4,
        .defined = is_defined(elf, index),
        .hidden = version & VERSION_HIDDEN,
    };
    version &= VERSION_HIDDEN - 1;
    if (version >= FIRST_REAL_VERSION && version < elf->versions.len)
        s.version = elf->versions.at[version];
    return s;
}

typedef struct {
    uint32_t bucket_count, first_symbol;
    ce_span buckets, chains;
} gnu_table;

static gnu_table read_gnu_table(const struct ce_elf *elf)
{
    gnu_table table = {.bucket_count = ce_span_u32(elf->gnu_hash, 0),
                       .first_symbol = ce_span_u32(elf->gnu_hash, 4)};
    uint64_t start = 16 + (uint64_t)ce_span_u32(elf->gnu_hash, 8) * (elf->wide ? 8 : 4);
    table.buckets = ce_span_part(elf->gnu_hash, start, (uint64_t)table.bucket_count * 4);
    table.chains = ce_span_from(elf->gnu_hash, start + table.buckets.len);
    return table;
}

/* Only a hash table tells how many symbols there are. */
static uint64_t symbol_count(const struct ce_elf *elf)
{
    if (!elf->gnu_hash.len)
        return ce_span_u32(elf->hash, 4);
    gnu_table table = read_gnu_table(elf);
    uint64_t last = 0;
    for (size_t at = 0; at < table.buckets.len; at += 4)
        last = CE_MAX(last, ce_span_u32(table.buckets, at));
    if (last < table.first_symbol)
        return table.first_symbol;
    for (int steps = 0; steps < LONGEST_CHAIN; steps++, last++)
        if (ce_span_u32(table.chains, (last - table.first_symbol) * 4) & 1)
            break;
    return last + 1;
}

ce_imports ce_elf_imports(ce_arena *arena, const ce_binary *binary)
{
    const struct ce_elf *elf = binary->elf;
    ce_imports imports = {0};
    uint64_t count = symbol_count(elf);
    count = CE_MIN(count, elf->symbols.len / symbol_size(elf));
    for (uint64_t i = 1; i < count && imports.len < CE_MOST_IMPORTS; i++) {
        if (is_defined(elf, i))
            continue;
        symbol s = symbol_at(elf, i);
        if (!ce_is_empty(s.name) && s.binding != BIND_LOCAL)
            CE_PUSH(arena, imports,
                    (ce_import){.name = s.name,
                                .version = s.version.name,
                                .library = s.version.library,
                                .weak = s.binding == BIND_WEAK});
    }
    return imports;
}

static bool serves(const struct ce_elf *elf, uint64_t index, const ce_import *import)
{
    symbol s = symbol_at(elf, index);
    if (!s.defined || s.binding == BIND_LOCAL || !ce_streq(s.name, import->name))
        return false;
    if (!import->version)
        return !s.hidden || (ce_span_u16(elf->symbol_versions, index * 2) & (VERSION_HIDDEN - 1)) ==
                                FIRST_REAL_VERSION;
    return s.version.name ? ce_streq(s.version.name, import->version) : !s.hidden;
}

static bool find_in_gnu_table(const struct ce_elf *elf, const ce_import *import)
{
    gnu_table table = read_gnu_table(elf);
    uint32_t hash = 5381;
    for (const char *c = import->name; *c; c++)
        hash = hash * 33 + (unsigned char)*c;
    if (!table.bucket_count)
        return false;
    uint64_t index = ce_span_u32(table.buckets, (uint64_t)(hash % table.bucket_count) * 4);
    for (int steps = 0; index && index >= table.first_symbol && steps < LONGEST_CHAIN; steps++) {
        uint32_t link = ce_span_u32(table.chains, (index - table.first_symbol) * 4);
        if ((link | 1) == (hash | 1) && serves(elf, index, import))
            return true;
        index = link & 1 ? 0 : index + 1;
    }
    return false;
}

static bool find_in_classic_table(const struct ce_elf *elf, const ce_import *import)
{
    uint32_t hash = 0, bucket_count = ce_span_u32(elf->hash, 0);
    for (const char *c = import->name; *c; c++) {
        hash = (hash << 4) + (unsigned char)*c;
        hash = (hash ^ (hash >> 24 & 0xF0)) & 0x0FFFFFFF;
    }
    if (!bucket_count)
        return false;
    uint64_t index = ce_span_u32(elf->hash, 8 + (uint64_t)(hash % bucket_count) * 4);
    for (int steps = 0; index && steps < LONGEST_CHAIN; steps++) {
        if (serves(elf, index, import))
            return true;
        index = ce_span_u32(elf->hash, 8 + (bucket_count + index) * 4);
    }
    return false;
}

bool ce_elf_exports(const ce_binary *binary, const ce_import *import)
{
    if (!import->name)
        return false;
    return binary->elf->gnu_hash.len ? find_in_gnu_table(binary->elf, import)
                                     : find_in_classic_table(binary->elf, import);
}
