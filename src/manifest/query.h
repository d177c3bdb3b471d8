/* Queries on the manifest: the built-in database, with what `cudaenv update` imported behind it.
 *
 * Beside SQLite's own, statements may use the collation `version` and the functions
 * version_in(version, series), version_between(version, first, last), where '' is no limit, and
 * has_word(list, word) for lists joined by spaces. */
#pragma once

#include "config/context.h"

typedef struct {
    ce_strs columns;
    const char **values;
} ce_row;

typedef CE_VEC(ce_row) ce_rows;

/* Runs an embedded statement, such as "manifest/sql/toolkits.sql". Text values for ?1, ?2...
 * follow, exactly as many as the statement has; NULL binds as ''. The context's arena owns the
 * rows, and the same query gets the same ones until a statement writes. */
ce_error *ce_query(ce_ctx *ctx, ce_rows *rows, const char *statement, ...);

/* A cell's text; NULL when it is empty. A column that the statement lacks aborts. */
const char *ce_cell(const ce_row *row, const char *column);
int64_t ce_cell_int(const ce_row *row, const char *column);                    /* 0 when empty */
ce_strs ce_cell_words(ce_arena *arena, const ce_row *row, const char *column); /* split at spaces */
