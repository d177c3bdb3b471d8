/* ELF headers and the dynamic section. Like the loader, this trusts segments and not sections. */
#include "binfmt/formats.h"

enum { TYPE_PROGRAM = 2 };
enum { SEGMENT_LOAD = 1, SEGMENT_DYNAMIC = 2, SEGMENT_INTERPRETER = 3 };
enum { SECTION_NO_BITS = 8 };
enum {
    TAG_NEEDED = 1,
    TAG_HASH = 4,
    TAG_STRINGS = 5,
    TAG_SYMBOLS = 6,
    TAG_STRINGS_SIZE = 10,
    TAG_SONAME = 14,
    TAG_RPATH = 15,
    TAG_RUNPATH = 29,
    TAG_GNU_HASH = 0x6FFFFEF5,
    TAG_SYMBOL_VERSIONS = 0x6FFFFFF0,
    TAG_FLAGS_1 = 0x6FFFFFFB,
    TAG_VERSIONS_DEFINED = 0x6FFFFFFC,
    TAG_VERSIONS_NEEDED = 0x6FFFFFFE,
};
enum { FLAG_NO_DEFAULT_FOLDERS = 0x800, VERSION_WEAK = 2, VERSION_INDEX_MASK = 0x7FFF };
enum { LONGEST_SEARCH_PATH = 1 << 16 };

typedef struct {
    uint32_t type;
    uint64_t offset, address, size;
} segment;

/* An address or size, which lies at another offset in each of the two classes. */
static uint64_t word(const struct ce_elf *elf, ce_span span, size_t narrow, size_t wide)
{
    return elf->wide ? ce_span_u64(span, wide) : ce_span_u32(span, narrow);
}

static size_t segment_size(const struct ce_elf *elf)
{
    return elf->wide ? 56 : 32;
}

static bool segment_at(const struct ce_elf *elf, size_t index, segment *out)
{
    ce_span entry = ce_span_part(elf->segments, index * segment_size(elf), segment_size(elf));
    *out = (segment){.type = ce_span_u32(entry, 0),
                     .offset = word(elf, entry, 4, 8),
                     .address = word(elf, entry, 8, 16),
                     .size = word(elf, entry, 16, 32)};
    return entry.len;
}

/* From an address to the end of the segment that holds it. */
static ce_span at_address(const ce_binary *binary, uint64_t address)
{
    segment s;
    for (size_t i = 0; address && segment_at(binary->elf, i, &s); i++)
        if (s.type == SEGMENT_LOAD && address >= s.address && address - s.address < s.size)
            return ce_span_from(ce_span_part(binary->bytes, s.offset, s.size), address - s.address);
    return (ce_span){0};
}

static const char *arch_name(uint32_t machine, bool wide)
{
    static const struct {
        uint32_t machine;
        bool wide;
        const char *name;
    } names[] = {
        {.machine = 3, .wide = false, .name = "x86"},
        {.machine = 40, .wide = false, .name = "arm"},
        {.machine = 21, .wide = true, .name = "ppc64le"},
        {.machine = 62, .wide = true, .name = "x86_64"},
        {.machine = 62, .wide = false, .name = "x32"},
        {.machine = 183, .wide = true, .name = "aarch64"},
        {.machine = 243, .wide = true, .name = "riscv64"},
    };
    for (size_t i = 0; i < CE_COUNT(names); i++)
        if (names[i].machine == machine && names[i].wide == wide)
            return names[i].name;
    return "another processor";
}

static void name_version(ce_arena *arena, struct ce_elf *elf, uint32_t index, ce_elf_version name)
{
    index &= VERSION_INDEX_MASK;
    while (elf->versions.len <= index)
        CE_PUSH(arena, elf->versions, (ce_elf_version){0});
    elf->versions.at[index] = name;
}

static const char *name_at(const struct ce_elf *elf, uint64_t offset)
{
    return ce_span_text(elf->strings, offset, CE_LONGEST_FILE_NAME);
}

/* Steps along a list whose entries each give the distance to the next. */
static ce_span next_entry(ce_span entry, size_t link_offset)
{
    uint32_t distance = ce_span_u32(entry, link_offset);
    return distance ? ce_span_from(entry, distance) : (ce_span){0};
}

static ce_error *read_needed_versions(ce_arena *arena, ce_binary *binary, ce_span file)
{
    size_t count = 0;
    for (; file.len; file = next_entry(file, 12)) {
        const char *library = name_at(binary->elf, ce_span_u32(file, 4));
        if (++count > CE_MOST_VERSIONS)
            return ce_binary_damaged("list of needed versions");
        for (ce_span entry = next_entry(file, 8); entry.len; entry = next_entry(entry, 12)) {
            const char *name = name_at(binary->elf, ce_span_u32(entry, 8));
            if (!library || !name || ++count > CE_MOST_VERSIONS)
                return ce_binary_damaged("list of needed versions");
            name_version(arena, binary->elf, ce_span_u16(entry, 6),
                         (ce_elf_version){.name = name, .library = library});
            if (!(ce_span_u16(entry, 4) & VERSION_WEAK))
                CE_PUSH(arena, binary->version_needs,
                        (ce_version_need){.library = library, .name = name});
        }
    }
    return NULL;
}

static ce_error *read_defined_versions(ce_arena *arena, ce_binary *binary, ce_span entry)
{
    for (; entry.len; entry = next_entry(entry, 16)) {
        const char *name = name_at(binary->elf, ce_span_u32(next_entry(entry, 12), 0));
        if (!name || binary->versions.len == CE_MOST_VERSIONS)
            return ce_binary_damaged("list of defined versions");
        name_version(arena, binary->elf, ce_span_u16(entry, 4), (ce_elf_version){.name = name});
        CE_PUSH(arena, binary->versions, name);
    }
    return NULL;
}

static bool tag_at(const struct ce_elf *elf, ce_span dynamic, size_t index, uint64_t *tag,
                   uint64_t *value)
{
    size_t size = elf->wide ? 16 : 8;
    ce_span entry = ce_span_part(dynamic, index * size, size);
    *tag = word(elf, entry, 0, 0);
    *value = word(elf, entry, 4, 8);
    return *tag != 0;
}

static uint64_t tag_value(const struct ce_elf *elf, ce_span dynamic, uint64_t wanted)
{
    uint64_t tag = 0, value = 0;
    for (size_t i = 0; tag_at(elf, dynamic, i, &tag, &value); i++)
        if (tag == wanted)
            return value;
    return 0;
}

static ce_span tag_table(const ce_binary *binary, ce_span dynamic, uint64_t tag)
{
    return at_address(binary, tag_value(binary->elf, dynamic, tag));
}

static ce_error *read_names(ce_arena *arena, ce_binary *binary, ce_span dynamic)
{
    uint64_t tag = 0, value = 0;
    for (size_t i = 0; tag_at(binary->elf, dynamic, i, &tag, &value); i++) {
        if (tag == TAG_NEEDED) {
            const char *name = name_at(binary->elf, value);
            if (!name || binary->needed.len == CE_MOST_DEPENDENCIES)
                return ce_binary_damaged("list of needed libraries");
            CE_PUSH(arena, binary->needed, (ce_dependency){.name = name});
        } else if (tag == TAG_SONAME) {
            binary->soname = name_at(binary->elf, value);
        } else if (tag == TAG_RPATH || tag == TAG_RUNPATH) {
            *(tag == TAG_RPATH ? &binary->rpath : &binary->runpath) =
                ce_span_text(binary->elf->strings, value, LONGEST_SEARCH_PATH);
        }
    }
    return NULL;
}

static ce_error *read_dynamic(ce_arena *arena, ce_binary *binary, ce_span dynamic)
{
    struct ce_elf *elf = binary->elf;
    elf->dynamic = dynamic;
    elf->strings = ce_span_part(tag_table(binary, dynamic, TAG_STRINGS), 0,
                                tag_value(elf, dynamic, TAG_STRINGS_SIZE));
    if (!elf->strings.len)
        return ce_binary_damaged("dynamic section");
    elf->symbols = tag_table(binary, dynamic, TAG_SYMBOLS);
    elf->hash = tag_table(binary, dynamic, TAG_HASH);
    elf->gnu_hash = tag_table(binary, dynamic, TAG_GNU_HASH);
    elf->symbol_versions = tag_table(binary, dynamic, TAG_SYMBOL_VERSIONS);
    binary->no_default_folders = tag_value(elf, dynamic, TAG_FLAGS_1) & FLAG_NO_DEFAULT_FOLDERS;
    CE_TRY(read_names(arena, binary, dynamic));
    CE_TRY(read_needed_versions(arena, binary, tag_table(binary, dynamic, TAG_VERSIONS_NEEDED)));
    return read_defined_versions(arena, binary, tag_table(binary, dynamic, TAG_VERSIONS_DEFINED));
}

static ce_error *read_segments(ce_arena *arena, ce_binary *binary)
{
    ce_span dynamic = {0};
    segment s;
    for (size_t i = 0; segment_at(binary->elf, i, &s); i++) {
        if (s.type == SEGMENT_LOAD && s.size && !ce_span_holds(binary->bytes, s.offset, s.size))
            return ce_binary_cut_short(binary, s.offset + s.size);
        ce_span content = ce_span_part(binary->bytes, s.offset, s.size);
        if (s.type == SEGMENT_INTERPRETER)
            binary->interpreter = ce_span_text(content, 0, CE_LONGEST_FILE_NAME);
        if (s.type == SEGMENT_DYNAMIC && s.size && !content.len)
            return ce_binary_damaged("dynamic section");
        if (s.type == SEGMENT_DYNAMIC)
            dynamic = content;
    }
    return dynamic.len ? read_dynamic(arena, binary, dynamic) : NULL;
}

static ce_span section_content(const ce_binary *binary, ce_span entry)
{
    if (ce_span_u32(entry, 4) == SECTION_NO_BITS)
        return (ce_span){0};
    return ce_span_part(binary->bytes, word(binary->elf, entry, 16, 24),
                        word(binary->elf, entry, 20, 32));
}

static void find_device_sections(ce_arena *arena, ce_binary *binary)
{
    const struct ce_elf *elf = binary->elf;
    size_t size = elf->wide ? 64 : 40, counts = elf->wide ? 60 : 48;
    ce_span table = ce_span_part(binary->bytes, word(elf, binary->bytes, 32, 40),
                                 size * ce_span_u16(binary->bytes, counts));
    ce_span names = section_content(
        binary, ce_span_part(table, size * ce_span_u16(binary->bytes, counts + 2), size));
    /* With its section table stripped, the whole file has to be searched. */
    if (!names.len)
        CE_PUSH(arena, binary->device_sections, binary->bytes);
    ce_span linked = {0}, relocatable = {0};
    for (size_t at = 0; at < table.len; at += size) {
        ce_span entry = ce_span_part(table, at, size);
        const char *name = ce_span_text(names, ce_span_u32(entry, 0), CE_LONGEST_FILE_NAME);
        if (ce_streq(name, ".nv_fatbin"))
            linked = section_content(binary, entry);
        if (ce_streq(name, "__nv_relfatbin"))
            relocatable = section_content(binary, entry);
    }
    /* Relocatable code is only the device linker's input, unless nothing was linked from it. */
    if (linked.len || relocatable.len)
        CE_PUSH(arena, binary->device_sections, linked.len ? linked : relocatable);
}

ce_error *ce_elf_parse(ce_arena *arena, ce_binary *binary)
{
    ce_span bytes = binary->bytes;
    uint64_t class = ce_span_number(bytes, 4, 1), order = ce_span_number(bytes, 5, 1);
    size_t header_size = class == 1 ? 52 : 64;
    if (bytes.len < header_size)
        return ce_binary_cut_short(binary, header_size);
    if (class < 1 || class > 2 || order < 1 || order > 2)
        return ce_binary_damaged("ELF header");
    binary->kind = CE_BINARY_ELF;
    if (order == 2) {
        binary->arch = "a big-endian processor";
        return NULL;
    }
    if (ce_span_u16(bytes, 18) == CE_ELF_MACHINE_CUDA) {
        binary->kind = CE_BINARY_DEVICE;
        binary->arch = "GPU";
        return NULL;
    }
    struct ce_elf *elf = binary->elf = CE_NEW(arena, struct ce_elf);
    elf->wide = class == 2;
    binary->arch = arch_name(ce_span_u16(bytes, 18), elf->wide);
    size_t counts = elf->wide ? 54 : 42, count = ce_span_u16(bytes, counts + 2);
    if (count && ce_span_u16(bytes, counts) != segment_size(elf))
        return ce_binary_damaged("ELF header");
    uint64_t offset = word(elf, bytes, 28, 32);
    elf->segments = ce_span_part(bytes, offset, count * segment_size(elf));
    if (count && !elf->segments.len)
        return ce_binary_cut_short(binary, offset + count * segment_size(elf));
    CE_TRY(read_segments(arena, binary));
    binary->program =
        ce_span_u16(bytes, 16) == TYPE_PROGRAM || (binary->interpreter && !binary->soname);
    find_device_sections(arena, binary);
    return NULL;
}
