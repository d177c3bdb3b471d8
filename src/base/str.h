/* UTF-8 strings, lists of them and a builder. Letter case is ASCII's. */
#pragma once

#include "base/arena.h"

#include <string.h>

typedef CE_VEC(const char *) ce_strs;

bool ce_streq(const char *a, const char *b);      /* NULL equals only NULL */
bool ce_streq_case(const char *a, const char *b); /* the same, ignoring case */
bool ce_starts_with(const char *text, const char *prefix);
bool ce_starts_with_case(const char *text, const char *prefix);
bool ce_ends_with(const char *text, const char *suffix);
bool ce_ends_with_case(const char *text, const char *suffix);
bool ce_is_empty(const char *text); /* NULL or "" */
bool ce_is_digit(char c);
bool ce_is_alpha(char c);
bool ce_is_space(char c);
bool ce_is_hex(const char *text, size_t length); /* exactly that many lower-case digits */
char ce_to_lower(char c);

/* Matches the whole text, ignoring case. `*` is any run of characters and `?` any one. */
bool ce_glob(const char *pattern, const char *text);

char *ce_lower(ce_arena *arena, const char *text);
char *ce_trim(ce_arena *arena, const char *text);
char *ce_replace(ce_arena *arena, const char *text, const char *from, const char *to);

/* The whole text as a decimal number that is not negative. */
bool ce_parse_count(const char *text, int64_t *out);

/* Splits at any of the separators and drops empty pieces. NULL gives an empty list. */
ce_strs ce_split(ce_arena *arena, const char *text, const char *separators);
/* Splits at one separator and keeps empty pieces. */
ce_strs ce_split_all(ce_arena *arena, const char *text, char separator);
char *ce_join(ce_arena *arena, ce_strs list, const char *separator);
/* "a, b and c", with `word` before the last. */
char *ce_join_prose(ce_arena *arena, ce_strs list, const char *word);

bool ce_strs_has(ce_strs list, const char *text);
void ce_strs_add(ce_arena *arena, ce_strs *list, const char *text); /* unless it is there */
void ce_strs_append(ce_arena *arena, ce_strs *list, ce_strs more);
void ce_strs_sort(ce_strs list);
/* A list of the arguments up to NULL. The strings are not copied. */
ce_strs ce_strs_of(ce_arena *arena, ...);
#define CE_STRS(arena, ...) ce_strs_of((arena), __VA_ARGS__, (const char *)NULL)

/* The candidate that `typed` most likely misspells, or NULL. */
const char *ce_suggest(const char *typed, ce_strs candidates);

/* "1.4 GiB", "512 B". */
char *ce_human_size(ce_arena *arena, int64_t bytes);

/* Start with `ce_buf buf = {.arena = arena};`. */
typedef struct {
    ce_arena *arena;
    char *data;
    size_t len, cap;
} ce_buf;

void ce_buf_reserve(ce_buf *buf, size_t more); /* spares it growing in steps */
void ce_buf_add(ce_buf *buf, const char *text);
void ce_buf_add_bytes(ce_buf *buf, const void *bytes, size_t length);
void ce_buf_add_char(ce_buf *buf, char c);
void ce_buf_format(ce_buf *buf, const char *format, ...) CE_PRINTF(2, 3);
CE_NONNULL_RESULT char *ce_buf_text(ce_buf *buf); /* terminated; valid until the next addition */
