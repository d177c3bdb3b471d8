#include "binfmt/device_code.h"

#include "binfmt/cubin.h"
#include "binfmt/formats.h"

#include <stdlib.h>

static const uint32_t fatbin_magic = 0xBA55ED50;

enum { MODULE_HEADER_SIZE = 16, SHORTEST_IMAGE_HEADER = 48, ALIGNMENT = 8, MOST_TARGETS = 256 };
enum { KIND_PTX = 1, KIND_SASS = 2 };
enum { FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000 };
enum { FLAG_THIS_GPU_ONLY = 0x100000, FLAG_THIS_FAMILY_ONLY = 0x200000 };

typedef struct {
    uint32_t is_ptx, sm, suffix, isa_major, isa_minor;
    size_t images;
    bool has_kernels;
} tally;

typedef struct {
    tally of[MOST_TARGETS];
    size_t count;
    ce_device_code code;
} reader;

static int compare_tallies(const void *left, const void *right)
{
    const tally *a = left, *b = right;
    const uint32_t x[] = {a->is_ptx, a->sm, a->suffix, a->isa_major, a->isa_minor};
    const uint32_t y[] = {b->is_ptx, b->sm, b->suffix, b->isa_major, b->isa_minor};
    for (size_t i = 0; i < CE_COUNT(x); i++)
        if (x[i] != y[i])
            return x[i] < y[i] ? -1 : 1;
    return 0;
}

static void count_image(reader *r, tally found)
{
    size_t i = 0;
    while (i < r->count && compare_tallies(&r->of[i], &found) != 0)
        i++;
    if (i == MOST_TARGETS) {
        r->code.damaged = true;
        return;
    }
    if (i == r->count)
        r->of[r->count++] = found;
    r->of[i].images++;
    r->of[i].has_kernels |= found.has_kernels;
}

typedef struct {
    ce_span header, content;
} image;

/* False at the module's end, or where it is damaged. */
static bool next_image(reader *r, ce_span *rest, image *out)
{
    if (rest->len < SHORTEST_IMAGE_HEADER)
        return false;
    uint32_t header_size = ce_span_u32(*rest, 4);
    uint64_t size = ce_span_u64(*rest, 8);
    if (header_size < SHORTEST_IMAGE_HEADER || !ce_span_holds(*rest, header_size, size)) {
        r->code.damaged = true;
        return false;
    }
    *out = (image){.header = ce_span_part(*rest, 0, header_size),
                   .content = ce_span_part(*rest, header_size, size)};
    *rest = ce_span_from(*rest, header_size + size);
    return true;
}

static ce_cubin_packing packing_of(uint64_t flags)
{
    if (flags & FLAG_ZSTD)
        return CE_CUBIN_ZSTD;
    return flags & FLAG_LZ4 ? CE_CUBIN_LZ4 : CE_CUBIN_PLAIN;
}

static bool module_is_empty(reader *r, ce_span rest)
{
    bool empty = false;
    for (image each; next_image(r, &rest, &each);) {
        ce_cubin_packing packing = packing_of(ce_span_u64(each.header, 40));
        if (ce_span_u16(each.header, 0) != KIND_SASS)
            continue;
        if (packing != CE_CUBIN_PLAIN)
            each.content = ce_span_part(each.content, 0, ce_span_u32(each.header, 16));
        empty = ce_cubin_is_empty(each.content, packing, ce_span_u64(each.header, 56));
        if (!empty)
            break;
    }
    return empty;
}

static void read_module(reader *r, ce_span rest)
{
    bool empty = module_is_empty(r, rest);
    for (image each; next_image(r, &rest, &each);) {
        uint32_t kind = ce_span_u16(each.header, 0);
        uint64_t flags = ce_span_u64(each.header, 40);
        tally t = {
            .is_ptx = kind == KIND_PTX, .sm = ce_span_u32(each.header, 28), .has_kernels = !empty};
        if (flags & (FLAG_THIS_GPU_ONLY | FLAG_THIS_FAMILY_ONLY))
            t.suffix = flags & FLAG_THIS_GPU_ONLY ? 'a' : 'f';
        if (t.is_ptx) {
            t.isa_minor = ce_span_u16(each.header, 24);
            t.isa_major = ce_span_u16(each.header, 26);
        }
        if (kind == KIND_PTX || kind == KIND_SASS)
            count_image(r, t);
    }
}

bool ce_starts_fatbin(ce_span bytes)
{
    return ce_span_u32(bytes, 0) == fatbin_magic && ce_span_u16(bytes, 4) == 1 &&
           ce_span_u16(bytes, 6) == MODULE_HEADER_SIZE;
}

/* The linker pads between modules, so what is no module is stepped over. */
static void read_section(reader *r, ce_span rest)
{
    while (rest.len >= MODULE_HEADER_SIZE) {
        if (!ce_starts_fatbin(rest)) {
            rest = ce_span_from(rest, ALIGNMENT);
            continue;
        }
        uint64_t size = ce_span_u64(rest, 8);
        if (!ce_span_holds(rest, MODULE_HEADER_SIZE, size)) {
            r->code.damaged = true;
            return;
        }
        read_module(r, ce_span_part(rest, MODULE_HEADER_SIZE, size));
        size += (ALIGNMENT - size % ALIGNMENT) % ALIGNMENT;
        rest = ce_span_from(rest, MODULE_HEADER_SIZE + size);
    }
}

/* A bare cubin has its target in the ELF flags, in a place that moved with ABI version 8. */
static void read_cubin(reader *r, ce_span bytes)
{
    bool wide = ce_span_number(bytes, 4, 1) == 2, moved = ce_span_number(bytes, 8, 1) >= 8;
    uint32_t flags = ce_span_u32(bytes, wide ? 48 : 36);
    count_image(r, (tally){.sm = (moved ? flags >> 8 : flags) & 0xFF, .has_kernels = true});
}

ce_device_code ce_device_code_read(ce_arena *arena, const ce_binary *binary)
{
    reader r = {0};
    for (size_t i = 0; i < binary->device_sections.len; i++)
        read_section(&r, binary->device_sections.at[i]);
    if (binary->kind == CE_BINARY_DEVICE && !binary->device_sections.len)
        read_cubin(&r, binary->bytes);
    qsort(r.of, r.count, sizeof *r.of, compare_tallies);
    for (size_t i = 0; i < r.count; i++) {
        const tally *t = &r.of[i];
        const char suffix[] = {(char)t->suffix, '\0'};
        ce_device_target target = {
            .target = ce_format(arena, "%u.%u%s", t->sm / 10, t->sm % 10, suffix),
            .isa = t->is_ptx ? ce_format(arena, "%u.%u", t->isa_major, t->isa_minor) : NULL,
            .images = t->images,
        };
        CE_PUSH(arena, *(t->has_kernels ? &r.code.targets : &r.code.empty_targets), target);
    }
    return r.code;
}

char *ce_device_target_name(ce_arena *arena, const ce_device_target *target)
{
    return ce_format(arena, "%s_%s", target->isa ? "compute" : "sm",
                     ce_replace(arena, target->target, ".", ""));
}
