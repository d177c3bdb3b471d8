/* Python's source as tokens: enough to follow a setup.py without running it. */
#pragma once

#include "project/declared.h"

typedef enum { CE_PY_NAME, CE_PY_STRING, CE_PY_SIGN, CE_PY_LINE_END } ce_py_token_kind;

typedef struct {
    ce_py_token_kind kind; /* numbers count as names */
    const char *text;      /* a string's value, without its quotes */
    bool formatted;        /* an f-string */
    size_t line, indent;
    /* The token after this one at the same depth, which for "(" is the one after its ")". */
    size_t next;
    size_t line_end;  /* of a line's first token: the index of its CE_PY_LINE_END */
    size_t block_end; /* of a line's first token: the first token of the next line not below it */
    /* Of a branch's first token: whether the condition was seen to fail, and seen not to. */
    bool failed, entered;
} ce_py_token;

/* The last token ends a line. */
typedef CE_VEC(ce_py_token) ce_py_tokens;

ce_error *ce_py_tokenize(ce_arena *arena, const char *path, const char *text, ce_py_tokens *out);

/* Whether it is this name or sign, and not a string. */
static inline bool ce_py_is(const ce_py_token *token, const char *word)
{
    return token->kind != CE_PY_STRING && ce_streq(token->text, word);
}
