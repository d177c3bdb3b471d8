#include "doctor/explain/log_text.h"

#include "doctor/explain/keywords.h"
#include "manifest/system_messages.h"
#include "platform/encoding.h"

enum { CHUNK = 64 * 1024, OVERLAP = 2048 };
enum { NARROWEST_TERMINAL = 30, NEIGHBOURS = 2, LONGEST_ESCAPE = 256 };

struct ce_log_text {
    ce_log_sink sink;
    void *state;
    ce_keywords *phrases;
    ce_system_messages messages;
    bool started;
    ce_encoding encoding;
    char raw[CHUNK];
    size_t raw_len;
    ce_buf pending; /* 8-bit text that no block has ended with yet, after the overlap */
};

ce_error *ce_log_text_new(ce_ctx *ctx, ce_log_sink sink, void *state, ce_log_text **out)
{
    ce_arena *arena = ctx->arena;
    ce_log_text *log = *out = CE_NEW(arena, ce_log_text);
    log->sink = sink;
    log->state = state;
    log->pending.arena = arena;
    log->phrases = ce_keywords_new(arena);
    CE_TRY(ce_system_messages_load(ctx, &log->messages));
    for (size_t i = 0; i < log->messages.len; i++) {
        ce_strs spellings = log->messages.at[i].spellings;
        for (size_t j = 0; j < spellings.len; j++)
            ce_keywords_add(log->phrases, spellings.at[j], i);
    }
    return NULL;
}

/* The length of a colour code's "[1;31m", which is what pasting leaves of it; else 0. */
static size_t bare_colour(const char *at)
{
    if (at[0] != '[')
        return 0;
    size_t digits = 0;
    while (digits < LONGEST_ESCAPE && (ce_is_digit(at[1 + digits]) || at[1 + digits] == ';'))
        digits++;
    return digits && at[1 + digits] == 'm' && !ce_is_alpha(at[2 + digits]) ? digits + 2 : 0;
}

/* The length of a terminal's escape sequence, also as editors and JSON write it; else 0. */
static size_t escape_length(const char *at)
{
    static const char *const spellings[] = {"\033",  "^[",           "\\x1b",       "\\u001b",
                                            "\\033", "\xEF\xBF\xBD", "\xE2\x90\x9B"};
    size_t length = 0;
    for (size_t i = 0; i < CE_COUNT(spellings) && !length; i++)
        if (*at == *spellings[i] && ce_starts_with(at, spellings[i]))
            length = strlen(spellings[i]);
    if (!length)
        return bare_colour(at);
    if (*at == '\033' && at[1] == ']') {
        for (length = 2; length < LONGEST_ESCAPE && !strchr("\a\033\n", at[length]);)
            length++;
        return length + (at[length] == '\033' && at[length + 1] == '\\' ? 2 : 0);
    }
    if (at[length] != '[')
        return 0;
    for (length++; length < LONGEST_ESCAPE && at[length] >= '0' && at[length] <= '?';)
        length++;
    return ce_is_alpha(at[length]) ? length + 1 : 0;
}

/* What editors and chat programs make of quotes and spaces, and the sides of drawn frames. */
static char plain_punctuation(const char *at, size_t *length)
{
    static const struct {
        const char *fancy;
        char plain;
    } marks[] = {
        {.fancy = "\xC2\xA0", .plain = ' '},      {.fancy = "\xE2\x80\x98", .plain = '\''},
        {.fancy = "\xE2\x80\x99", .plain = '\''}, {.fancy = "\xE2\x80\x9C", .plain = '"'},
        {.fancy = "\xE2\x80\x9D", .plain = '"'},  {.fancy = "\xE2\x94\x82", .plain = ' '},
        {.fancy = "\xEF\xBC\x9A", .plain = ':'},  {.fancy = "\xEF\xBB\xBF", .plain = ' '},
    };
    for (size_t i = 0; i < CE_COUNT(marks); i++) {
        if (*at == *marks[i].fancy && ce_starts_with(at, marks[i].fancy)) {
            *length = strlen(marks[i].fancy);
            return marks[i].plain;
        }
    }
    *length = 1;
    return *at;
}

/* The length of a timestamp or of quoting marks at the start of a line. */
static size_t prefix_length(const char *line)
{
    size_t run = strspn(line, "0123456789:-./TZ[] +,"), time = 0;
    for (size_t i = 1; i + 5 < run && !time; i++)
        if (line[i] == ':' && line[i + 3] == ':' && ce_is_digit(line[i - 1]))
            time = i + 6;
    if (time)
        time += strspn(line + time, "0123456789:-.Z]+,");
    return time + strspn(line + time, "> ");
}

typedef struct {
    size_t end;   /* of its text in the block */
    size_t width; /* as it was on the screen */
} line;

/* Copies one line, cleaned, and returns where the next starts. */
static const char *clean_line(const char *at, char *block, line *out)
{
    char *start = block + out->end, *to = start;
    for (size_t length = 0; *at && *at != '\n' && *at != '\r'; at += length) {
        char c = *at;
        length = 1;
        if (c == '\033' || c == '[' || c == '^' || c == '\\' || c & 0x80) {
            if ((length = escape_length(at)) != 0)
                continue;
            c = plain_punctuation(at, &length);
        }
        out->width += (c & 0xC0) != 0x80;
        if ((unsigned char)c > ' ')
            *to++ = c;
        else if (to > start && to[-1] != ' ')
            *to++ = ' ';
    }
    to -= to > start && to[-1] == ' ';
    *to = '\0';
    size_t skipped = prefix_length(start);
    memmove(start, start + skipped, (size_t)(to - start) - skipped);
    out->end = (size_t)(to - block) - skipped;
    return at + strspn(at, "\r\n");
}

/* A terminal fills every row of a long line but the last, so a full row is the widest around. */
static bool may_be_wrapped(const line *lines, size_t count, size_t index)
{
    size_t width = lines[index].width;
    for (size_t i = index - CE_MIN(index, NEIGHBOURS); i < count && i <= index + NEIGHBOURS; i++)
        if (lines[i].width > width + 1)
            return false;
    return width >= NARROWEST_TERMINAL && index + 1 < count;
}

static char *clean(ce_arena *arena, const char *text, size_t length)
{
    char *block = ce_alloc(arena, length + 2);
    CE_VEC(line) lines = {0};
    size_t used = 0;
    while (*text) {
        line next = {.end = used};
        text = clean_line(text, block, &next);
        if (next.end == used)
            continue;
        CE_PUSH(arena, lines, next);
        block[next.end] = '\n';
        used = next.end + 1;
    }
    block[used] = '\0';
    for (size_t i = 0; i < lines.len; i++)
        if (may_be_wrapped(lines.at, lines.len, i))
            block[lines.at[i].end] = CE_MAYBE_WRAPPED;
    return block;
}

static ce_buf translate(const ce_log_text *log, ce_arena *arena, const char *text)
{
    ce_buf out = {.arena = arena};
    for (ce_keyword_hit hit = {0}; ce_keywords_next(log->phrases, text, &hit);) {
        ce_buf_add_bytes(&out, text, hit.start);
        if (out.len && !ce_is_space(out.data[out.len - 1]))
            ce_buf_add_char(&out, ' ');
        ce_buf_add(&out, log->messages.at[hit.value].english);
        text += hit.end;
        if (!strchr(" \r\n.,:", *text))
            ce_buf_add_char(&out, ' ');
        hit = (ce_keyword_hit){0};
    }
    ce_buf_add(&out, text);
    return out;
}

/* The nearest or the furthest start of a line in the OVERLAP bytes before `end`. Where no line
 * starts there, the start of a word serves. */
static size_t boundary_before(const char *text, size_t end, bool nearest)
{
    size_t reach = CE_MIN(end, OVERLAP);
    for (const char *separator = "\n "; *separator; separator++) {
        for (size_t i = 0; i < reach; i++) {
            size_t at = nearest ? end - i : end - reach + i + 1;
            if (text[at - 1] == *separator && (nearest || at < end))
                return at;
        }
    }
    return nearest ? end : end - reach;
}

/* How many of the raw bytes are whole UTF-16 characters. A chunk may end inside a surrogate pair.
 */
static size_t whole_utf16_length(const ce_log_text *log)
{
    size_t length = log->raw_len - log->raw_len % 2;
    if (!length)
        return 0;
    char high_byte = log->raw[log->encoding == CE_UTF16_LE ? length - 1 : length - 2];
    return (high_byte & 0xFC) == 0xD8 ? length - 2 : length;
}

/* A NUL would end the string, and is no part of any message. */
static void add_without_nuls(ce_buf *out, char *bytes, size_t length)
{
    size_t kept = 0;
    for (size_t i = 0; i < length; i++)
        if (bytes[i])
            bytes[kept++] = bytes[i];
    ce_buf_add_bytes(out, bytes, kept);
}

/* Moves the raw bytes to the pending text. Damaged UTF-16 passes through like any other bytes, as
 * a log is never refused. */
static void decode_chunk(ce_log_text *log, ce_arena *scratch)
{
    if (!log->started)
        log->encoding = ce_declared_encoding(log->raw, log->raw_len);
    log->started = true;
    bool is_utf16 = log->encoding != CE_UTF8;
    size_t length = is_utf16 ? whole_utf16_length(log) : log->raw_len;
    ce_buf converted = {.arena = scratch};
    if (is_utf16 && ce_ok(ce_os_to_utf8(log->encoding, log->raw, length, &converted)))
        add_without_nuls(&log->pending, converted.data, converted.len);
    else
        add_without_nuls(&log->pending, log->raw, length);
    log->raw_len -= length;
    memmove(log->raw, log->raw + length, log->raw_len);
}

static void flush(ce_log_text *log, bool last)
{
    ce_arena *scratch = ce_arena_new();
    decode_chunk(log, scratch);
    char *text = ce_buf_text(&log->pending);
    size_t end = last ? log->pending.len : boundary_before(text, log->pending.len, true);
    ce_buf block = translate(log, scratch, clean(scratch, ce_strndup(scratch, text, end), end));
    char *english = ce_buf_text(&block);
    log->sink(log->state, english, block.len);
    size_t restart = boundary_before(text, end, false);
    log->pending.len -= restart;
    memmove(text, text + restart, log->pending.len);
    ce_arena_free(scratch);
}

void ce_log_text_feed(ce_log_text *log, const void *bytes, size_t length)
{
    for (const char *at = bytes; length;) {
        size_t taken = CE_MIN(length, CHUNK - log->raw_len);
        memcpy(log->raw + log->raw_len, at, taken);
        log->raw_len += taken;
        at += taken;
        length -= taken;
        if (log->raw_len == CHUNK)
            flush(log, false);
    }
}

void ce_log_text_finish(ce_log_text *log)
{
    flush(log, true);
}
