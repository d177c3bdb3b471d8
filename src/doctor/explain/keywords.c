#include "doctor/explain/keywords.h"

enum { BUCKET_BITS = 16 };

typedef struct {
    const char *folded;
    size_t length, value;
    uint32_t next; /* in its bucket; numbered from 1 */
} keyword;

struct ce_keywords {
    ce_arena *arena;
    CE_VEC(keyword) all;
    uint32_t buckets[1 << BUCKET_BITS]; /* by the first three bytes */
};

static bool is_blank(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '_';
}

static unsigned char fold(char c)
{
    return (unsigned char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

static uint32_t bucket_of(const char *text)
{
    uint32_t key = 0;
    for (int taken = 0; taken < CE_SHORTEST_KEYWORD && *text; text++) {
        if (!is_blank(*text)) {
            key = key << 8 | fold(*text);
            taken++;
        }
    }
    return key * 2654435761U >> (32 - BUCKET_BITS);
}

ce_keywords *ce_keywords_new(ce_arena *arena)
{
    ce_keywords *keywords = CE_NEW(arena, ce_keywords);
    keywords->arena = arena;
    return keywords;
}

bool ce_keywords_add(ce_keywords *keywords, const char *phrase, size_t value)
{
    ce_arena *arena = keywords->arena;
    const char *folded = ce_lower(arena, ce_join(arena, ce_split(arena, phrase, " _"), ""));
    size_t length = strlen(folded);
    if (length < CE_SHORTEST_KEYWORD)
        return false;
    CE_PUSH(keywords->arena, keywords->all,
            (keyword){.folded = folded, .length = length, .value = value});
    uint32_t *link = &keywords->buckets[bucket_of(folded)];
    while (*link && keywords->all.at[*link - 1].length >= length)
        link = &keywords->all.at[*link - 1].next;
    keywords->all.at[keywords->all.len - 1].next = *link;
    *link = (uint32_t)keywords->all.len;
    return true;
}

/* How many bytes of the text the keyword covers; 0 when it does not match. */
static size_t match_length(const char *folded, const char *text)
{
    const char *at = text;
    for (; *folded; folded++, at++) {
        while (is_blank(*at))
            at++;
        if (fold(*at) != (unsigned char)*folded)
            return 0;
    }
    return (size_t)(at - text);
}

bool ce_keywords_next(const ce_keywords *keywords, const char *text, ce_keyword_hit *hit)
{
    uint32_t next = hit->next;
    bool resuming = hit->end > hit->start;
    for (size_t at = hit->start; text[at]; at++, resuming = false) {
        if (!resuming)
            next = is_blank(text[at]) ? 0 : keywords->buckets[bucket_of(text + at)];
        while (next) {
            const keyword *k = &keywords->all.at[next - 1];
            size_t length = match_length(k->folded, text + at);
            next = k->next;
            if (length) {
                *hit = (ce_keyword_hit){
                    .start = at, .end = at + length, .value = k->value, .next = next};
                return true;
            }
        }
    }
    return false;
}
