#include "binfmt/named_libraries.h"

#include "base/map.h"
#include "base/path.h"

enum { LONGEST_STEM = 128, MOST_NAMES = 4096 };

typedef struct {
    ce_arena *arena;
    bool windows;
    ce_map seen;
    ce_strs names;
} scan;

/* A character of text that has `width` bytes to a character; 0 outside the bytes or ASCII. */
static char character(ce_span bytes, size_t at, size_t width)
{
    uint64_t code = ce_span_number(bytes, at, width);
    return (char)(code < 0x80 ? code : 0);
}

static bool is_in_names(char c)
{
    return c && (ce_is_alpha(c) || ce_is_digit(c) || strchr("_-+.", c));
}

/* Where the name ends, if ".so" and a version, or ".dll", start at `at`; otherwise 0. */
static size_t end_of_name(const scan *s, ce_span bytes, size_t at, size_t width)
{
    for (const char *c = s->windows ? ".dll" : ".so"; *c; c++, at += width)
        if (ce_to_lower(character(bytes, at, width)) != *c)
            return 0;
    while (!s->windows && character(bytes, at, 1) == '.' &&
           ce_is_digit(character(bytes, at + 1, 1)))
        for (at++; ce_is_digit(character(bytes, at, 1));)
            at++;
    char next = character(bytes, at, width);
    return next == '.' || !is_in_names(next) ? at : 0;
}

static bool is_new(scan *s, const char *name)
{
    const char *key = s->windows ? ce_lower(s->arena, name) : name;
    bool seen = ce_map_get(&s->seen, key, NULL);
    ce_map_put(&s->seen, key, 0);
    return !seen;
}

static void read_name(scan *s, ce_span bytes, size_t dot, size_t width)
{
    size_t end = end_of_name(s, bytes, dot, width), start = dot;
    while (end && start >= width && dot - start < LONGEST_STEM * width &&
           is_in_names(character(bytes, start - width, width)))
        start -= width;
    if (start == dot)
        return;
    ce_buf name = {.arena = s->arena};
    for (size_t at = start; at < end; at += width)
        ce_buf_add_char(&name, character(bytes, at, width));
    if (is_new(s, ce_buf_text(&name)))
        CE_PUSH(s->arena, s->names, ce_buf_text(&name));
}

static void read_names(scan *s, ce_span bytes)
{
    for (size_t at = 0; at < bytes.len && s->names.len < MOST_NAMES; at++) {
        const unsigned char *dot = memchr(bytes.at + at, '.', bytes.len - at);
        if (!dot)
            return;
        at = (size_t)(dot - bytes.at);
        /* Windows' programs may hold a name in UTF-16. */
        read_name(s, bytes, at, s->windows && !character(bytes, at + 1, 1) ? 2 : 1);
    }
}

ce_strs ce_binary_named_libraries(ce_arena *arena, const ce_binary *binary)
{
    scan s = {.arena = arena, .windows = binary->kind == CE_BINARY_PE, .seen.arena = arena};
    if (binary->soname)
        is_new(&s, binary->soname);
    for (size_t i = 0; i < binary->needed.len; i++)
        is_new(&s, ce_path_name(binary->needed.at[i].name));
    ce_span all = binary->bytes;
    ce_span code = binary->device_sections.len ? binary->device_sections.at[0] : (ce_span){0};
    /* A file without a section table has all of its bytes for GPU code. */
    if (!code.len || code.len == all.len) {
        read_names(&s, all);
        return s.names;
    }
    size_t before = (size_t)(code.at - all.at);
    read_names(&s, ce_span_part(all, 0, before));
    read_names(&s, ce_span_from(all, before + code.len));
    return s.names;
}
