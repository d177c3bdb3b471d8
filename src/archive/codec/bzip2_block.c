/* The stages are those of the format, undone in turn: Huffman codes, move-to-front, the
 * Burrows-Wheeler transform, and runs of four equal bytes. */
#include "archive/codec/bzip2_block.h"

#include <string.h>

enum {
    MAX_TABLES = 6,
    MAX_SYMBOLS = 258,
    MAX_LENGTH = 20,
    MAX_SELECTORS = 1 << 15,
    GROUP_SIZE = 50,
    QUICK_BITS = 11,
    LENGTH_BITS = 5,
    SLACK = 64,
    LANES = 16,
    LANE_SIZE = CE_BZIP2_BLOCK_SIZE / LANES + SLACK,
    STRETCH = 1024,
    LONGEST_RUN = 4 + 255,
};

typedef struct {
    uint16_t quick[1 << QUICK_BITS]; /* symbol and length; 0 for a longer code */
    uint32_t limit[MAX_LENGTH + 1];  /* the first code, left-aligned, that is longer */
    int32_t base[MAX_LENGTH + 1];
    uint16_t sorted[MAX_SYMBOLS];
} huffman;

/* The text from a row that is a multiple of STRETCH on, as one lane has followed it. */
typedef struct {
    uint32_t start, length, next_row;
} stretch;

struct ce_bzip2_block {
    uint32_t crc_table[8][256];
    huffman tables[MAX_TABLES];
    unsigned char selectors[MAX_SELECTORS], alphabet[256];
    uint32_t selector_count, alphabet_size, origin, counts[256];
    uint32_t stated_crc, crc;
    size_t length, expanded; /* of `text` */
    size_t ready, handed;    /* of the output, which takes the place of `rows` */
    stretch stretches[CE_BZIP2_BLOCK_SIZE / STRETCH + 1];
    unsigned char text[CE_BZIP2_BLOCK_SIZE + SLACK];
    unsigned char lanes[LANES * LANE_SIZE];
    uint32_t rows[CE_BZIP2_BLOCK_SIZE]; /* the next row, above this row's first byte */
};

ce_bzip2_block *ce_bzip2_block_new(void)
{
    ce_bzip2_block *block = ce_calloc(sizeof *block);
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte << 24;
        for (int bit = 1; bit <= 64; bit++) {
            crc = crc << 1 ^ (crc >> 31 ? 0x04C11DB7U : 0);
            if (bit % 8 == 0)
                block->crc_table[bit / 8 - 1][byte] = crc;
        }
    }
    return block;
}

typedef struct {
    const unsigned char *input;
    size_t position, end;
} cursor;

/* Gives zeros past the end, which stop every loop that reads the header. */
static uint32_t take(cursor *at, int count)
{
    uint64_t bits = at->position > at->end ? 0 : ce_bits_at(at->input, at->position, count);
    at->position += (size_t)count;
    return (uint32_t)bits;
}

static bool read_selectors(ce_bzip2_block *block, cursor *at, uint32_t tables)
{
    unsigned char order[MAX_TABLES] = {0, 1, 2, 3, 4, 5};
    block->selector_count = take(at, 15);
    for (uint32_t i = 0; i < block->selector_count; i++) {
        uint32_t rank = 0;
        while (take(at, 1))
            if (++rank == tables)
                return false;
        unsigned char table = order[rank];
        memmove(order + 1, order, rank);
        block->selectors[i] = order[0] = table;
    }
    return true;
}

/* A table with too many codes is left empty, since the format lets it go unused. */
static void build_table(huffman *table, const unsigned char *lengths, uint32_t symbols)
{
    uint32_t room = 0, code = 0, used = 0;
    memset(table, 0, sizeof *table);
    for (uint32_t symbol = 0; symbol < symbols; symbol++)
        room += 1U << (MAX_LENGTH - lengths[symbol]);
    for (uint32_t length = 1; room <= 1U << MAX_LENGTH && length <= MAX_LENGTH; length++) {
        table->base[length] = (int32_t)used - (int32_t)code;
        for (uint32_t symbol = 0; symbol < symbols; symbol++) {
            if (lengths[symbol] != length)
                continue;
            table->sorted[used++] = (uint16_t)symbol;
            for (uint32_t i = 0; length <= QUICK_BITS && i < 1U << (QUICK_BITS - length); i++)
                table->quick[code << (QUICK_BITS - length) | i] =
                    (uint16_t)(symbol << LENGTH_BITS | length);
            code++;
        }
        table->limit[length] = code << (MAX_LENGTH - length);
        code <<= 1;
    }
}

static bool read_table(huffman *table, cursor *at, uint32_t symbols)
{
    unsigned char lengths[MAX_SYMBOLS];
    uint32_t length = take(at, LENGTH_BITS);
    for (uint32_t symbol = 0; symbol < symbols; symbol++) {
        while (length >= 1 && length <= MAX_LENGTH && take(at, 1))
            length = take(at, 1) ? length - 1 : length + 1;
        if (length < 1 || length > MAX_LENGTH)
            return false;
        lengths[symbol] = (unsigned char)length;
    }
    build_table(table, lengths, symbols);
    return true;
}

static bool read_header(ce_bzip2_block *block, cursor *at)
{
    uint64_t magic = (uint64_t)take(at, 24) << 24;
    magic |= take(at, 24);
    block->stated_crc = take(at, 32);
    bool randomised = take(at, 1); /* no bzip2 has written these since 0.9.5 */
    block->origin = take(at, 24);
    block->alphabet_size = 0;
    uint32_t ranges = take(at, 16);
    for (uint32_t range = 0; range < 16; range++) {
        uint32_t bytes = ranges << range & 0x8000 ? take(at, 16) : 0;
        for (uint32_t byte = 0; byte < 16; byte++)
            if (bytes << byte & 0x8000)
                block->alphabet[block->alphabet_size++] = (unsigned char)(range * 16 + byte);
    }
    uint32_t tables = take(at, 3);
    bool good = magic == CE_BZIP2_BLOCK_MAGIC && !randomised && block->alphabet_size &&
                tables >= 2 && tables <= MAX_TABLES && read_selectors(block, at, tables);
    for (uint32_t i = 0; good && i < tables; i++)
        good = read_table(&block->tables[i], at, block->alphabet_size + 2);
    return good;
}

/* In the form of a quick entry; 0 when the bits are no code. */
static uint32_t long_code(const huffman *table, uint32_t bits)
{
    for (uint32_t length = QUICK_BITS + 1; length <= MAX_LENGTH; length++)
        if (bits < table->limit[length]) {
            int32_t index = table->base[length] + (int32_t)(bits >> (MAX_LENGTH - length));
            return (uint32_t)table->sorted[index] << LENGTH_BITS | length;
        }
    return 0;
}

/* The move-to-front list. Most moves touch only the first sixteen, which stay in registers. */
typedef struct {
    uint64_t low, high; /* the front is the lowest byte */
} front;

static inline unsigned char move_to_front(front *first, unsigned char *rest, uint32_t rank)
{
    uint64_t byte, low_mask = UINT64_MAX, high_mask = UINT64_MAX;
    if (rank < 16) {
        uint32_t shift = rank % 8 * 8;
        uint64_t in_high = 0 - (uint64_t)(rank / 8), mask = UINT64_MAX >> (56 - shift);
        byte = ((first->high & in_high) | (first->low & ~in_high)) >> shift & 0xFF;
        low_mask = mask | in_high;
        high_mask = mask & in_high;
    } else {
        byte = rest[rank - 16];
        memmove(rest + 1, rest, rank - 16);
        rest[0] = (unsigned char)(first->high >> 56);
    }
    first->high ^= (first->high ^ (first->high << 8 | first->low >> 56)) & high_mask;
    first->low ^= (first->low ^ (first->low << 8 | byte)) & low_mask;
    return (unsigned char)byte;
}

/* Fills `text` with the transform's last column. Symbols 0 and 1 are the digits of a run. */
static bool read_symbols(ce_bzip2_block *block, cursor *at)
{
    front first = {0};
    for (int i = 7; i >= 0; i--)
        first = (front){.low = first.low << 8 | block->alphabet[i],
                        .high = first.high << 8 | block->alphabet[8 + i]};
    unsigned char *text = block->text;
    size_t length = 0, weight = 1;
    uint32_t last_symbol = block->alphabet_size + 1;
    memset(block->counts, 0, sizeof block->counts);
    for (uint32_t group = 0; group < block->selector_count && at->position <= at->end; group++) {
        const huffman *table = &block->tables[block->selectors[group]];
        const unsigned char *next = at->input + at->position / 8;
        uint64_t bits = ce_load_big(next) << (at->position % 8);
        uint32_t count = 56 - at->position % 8, symbol = 0;
        next += 7;
        for (int i = 0; i < GROUP_SIZE; i++) {
            uint32_t entry = table->quick[bits >> (64 - QUICK_BITS)];
            if (!entry)
                entry = long_code(table, (uint32_t)(bits >> (64 - MAX_LENGTH)));
            bits |= ce_load_big(next) >> count;
            next += (63 - count) / 8;
            count = (count | 56) - entry % (1 << LENGTH_BITS);
            bits <<= entry % (1 << LENGTH_BITS);
            symbol = entry >> LENGTH_BITS;
            if (symbol >= 2) {
                if (symbol == last_symbol)
                    break;
                unsigned char byte = move_to_front(&first, block->alphabet + 16, symbol - 1);
                block->counts[byte]++;
                text[length++] = byte;
                weight = 1;
                continue;
            }
            size_t run = weight << symbol;
            if (!entry || length + run > CE_BZIP2_BLOCK_SIZE) {
                symbol = MAX_SYMBOLS;
                break;
            }
            memset(text + length, (unsigned char)first.low, 16);
            if (run > 16)
                memset(text + length, (unsigned char)first.low, run);
            block->counts[first.low & 0xFF] += (uint32_t)run;
            length += run;
            weight *= 2;
        }
        at->position = (size_t)(next - at->input) * 8 - count;
        block->length = length;
        if (length > CE_BZIP2_BLOCK_SIZE) /* by less than a group, which the slack holds */
            return false;
        if (symbol >= last_symbol)
            return symbol == last_symbol && block->origin < length;
    }
    return false;
}

static void link_rows(ce_bzip2_block *block)
{
    uint32_t next[256], sum = 0;
    for (int byte = 0; byte < 256; byte++) {
        next[byte] = sum;
        sum += block->counts[byte];
    }
    for (uint32_t i = 0; i < sum; i++) {
        unsigned char byte = block->text[i];
        block->rows[next[byte]++] = i << 8 | byte;
    }
}

/* Each row names the next, so following them one by one waits for memory at every byte. Many
 * stretches are followed side by side instead, and their cache misses overlap. The rows form a
 * permutation, so no row is visited twice and no lane overflows. */
static void follow_stretches(ce_bzip2_block *block)
{
    uint32_t count = (uint32_t)((block->length + STRETCH - 1) / STRETCH), taken = 0, step = 0;
    uint32_t row[LANES];
    stretch *current[LANES];
    memset(block->stretches, 0, sizeof block->stretches);
    if (count < 2 * LANES)
        return;
    for (; taken < LANES; taken++) {
        row[taken] = taken * STRETCH;
        current[taken] = &block->stretches[taken];
        current[taken]->start = taken * LANE_SIZE;
    }
    for (; taken + LANES <= count; step++) {
        for (uint32_t lane = 0; lane < LANES; lane++) {
            uint32_t entry = block->rows[row[lane]], place = lane * LANE_SIZE + step;
            block->lanes[place] = (unsigned char)entry;
            row[lane] = entry >> 8;
            if (row[lane] % STRETCH)
                continue;
            current[lane]->length = place + 1 - current[lane]->start;
            current[lane]->next_row = row[lane];
            current[lane] = &block->stretches[taken];
            current[lane]->start = place + 1;
            row[lane] = taken++ * STRETCH;
        }
    }
    for (uint32_t lane = 0; lane < LANES; lane++) {
        current[lane]->length = lane * LANE_SIZE + step - current[lane]->start;
        current[lane]->next_row = row[lane];
    }
}

static void join_stretches(ce_bzip2_block *block)
{
    uint32_t row = block->origin;
    for (size_t done = 0, length = block->length; done < length;) {
        const stretch *known = &block->stretches[row / STRETCH];
        if (row % STRETCH || !known->length) {
            block->text[done++] = (unsigned char)block->rows[row];
            row = block->rows[row] >> 8;
            continue;
        }
        size_t count = CE_MIN(known->length, length - done);
        memcpy(block->text + done, block->lanes + known->start, count);
        done += count;
        row = known->next_row;
    }
}

static void add_to_crc(ce_bzip2_block *block, const unsigned char *p, size_t size)
{
    uint32_t(*table)[256] = block->crc_table, crc = block->crc;
    for (; size >= 8; p += 8, size -= 8)
        crc = table[3][p[4]] ^ table[2][p[5]] ^ table[1][p[6]] ^ table[0][p[7]] ^
              table[7][crc >> 24 ^ p[0]] ^ table[6][(crc >> 16 & 0xFF) ^ p[1]] ^
              table[5][(crc >> 8 & 0xFF) ^ p[2]] ^ table[4][(crc & 0xFF) ^ p[3]];
    for (; size; p++, size--)
        crc = crc << 8 ^ table[0][crc >> 24 ^ *p];
    block->crc = crc;
}

/* The number of bytes, up to five, before the first that starts four equal ones. */
static inline size_t before_run(const unsigned char *text)
{
    const uint64_t low_bits = 0x7F7F7F7F7F7F7F7F;
    uint64_t word = ce_load_big(text), differ = word ^ word << 8;
    differ |= differ << 8 | differ << 16;
    uint64_t starts = ~(((differ & low_bits) + low_bits) | differ | low_bits) >> 24;
    if (!starts)
        return 5;
    return (size_t)(starts < 1ULL << 32) + (starts < 1U << 24) + (starts < 1U << 16) +
           (starts < 1U << 8);
}

/* Four equal bytes are followed by a count of further ones. Expands as much as there is room for,
 * which is all of it unless the block is mostly runs. */
static void expand_runs(ce_bzip2_block *block)
{
    unsigned char *start = (unsigned char *)block->rows, *out = start;
    const unsigned char *full = start + sizeof block->rows - LONGEST_RUN - SLACK;
    const unsigned char *in = block->text + block->expanded, *end = block->text + block->length;
    while (in < end && out < full) {
        size_t plain = before_run(in);
        memcpy(out, in, 8);
        if (plain == 5 || in + plain + 4 >= end) {
            plain = plain == 5 ? CE_MIN(plain, (size_t)(end - in)) : (size_t)(end - in);
            in += plain;
            out += plain;
            continue;
        }
        size_t run = 4 + (size_t)in[plain + 4];
        memset(out + plain, in[plain], 32);
        if (run > 32)
            memset(out + plain, in[plain], run);
        in += plain + 5;
        out += plain + run;
    }
    block->expanded = (size_t)(in - block->text);
    block->ready = (size_t)(out - start);
    block->handed = 0;
    add_to_crc(block, start, block->ready);
}

ce_bzip2_result ce_bzip2_block_decode(ce_bzip2_block *block, const unsigned char *input,
                                      size_t *position, size_t end)
{
    cursor at = {.input = input, .position = *position, .end = end};
    bool good = read_header(block, &at) && read_symbols(block, &at);
    if (at.position > end)
        return CE_BZIP2_SHORT;
    if (!good)
        return CE_BZIP2_DAMAGED;
    *position = at.position;
    link_rows(block);
    follow_stretches(block);
    join_stretches(block);
    block->expanded = 0;
    block->crc = UINT32_MAX;
    expand_runs(block);
    return CE_BZIP2_GOOD;
}

size_t ce_bzip2_block_read(ce_bzip2_block *block, unsigned char *out, size_t room)
{
    if (block->handed == block->ready)
        expand_runs(block);
    size_t count = CE_MIN(room, block->ready - block->handed);
    memcpy(out, (const unsigned char *)block->rows + block->handed, count);
    block->handed += count;
    return count;
}

bool ce_bzip2_block_check(const ce_bzip2_block *block, uint32_t *checksum)
{
    *checksum = ~block->crc;
    return *checksum == block->stated_crc;
}
