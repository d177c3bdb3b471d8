#include "manifest/query.h"
#include "base/embedded.h"
#include "manifest/database.h"

#include <stdio.h>
#include <stdlib.h>

static int read_rows(ce_arena *arena, sqlite3_stmt *statement, ce_rows *rows)
{
    int count = sqlite3_column_count(statement), status;
    ce_strs columns = {0};
    for (int i = 0; i < count; i++)
        CE_PUSH(arena, columns, ce_strdup(arena, sqlite3_column_name(statement, i)));
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
        ce_row row = {columns, ce_alloc(arena, columns.len * sizeof *row.values)};
        for (int i = 0; i < count; i++) {
            const char *text = (const char *)sqlite3_column_text(statement, i);
            row.values[i] = ce_is_empty(text) ? NULL : ce_strdup(arena, text);
        }
        CE_PUSH(arena, *rows, row);
    }
    return status;
}

ce_error *ce_query(ce_ctx *ctx, ce_rows *rows, const char *statement, ...)
{
    *rows = (ce_rows){0};
    sqlite3 *db = NULL;
    CE_TRY(ce_manifest_open(ctx, &db));
    sqlite3_stmt *prepared = NULL;
    int status = sqlite3_prepare_v2(db, ce_embedded(statement), -1, &prepared, NULL);
    if (status == SQLITE_OK) {
        va_list values;
        va_start(values, statement);
        for (int i = 1; i <= sqlite3_bind_parameter_count(prepared); i++) {
            const char *value = va_arg(values, const char *);
            sqlite3_bind_text(prepared, i, value ? value : "", -1, SQLITE_STATIC);
        }
        va_end(values);
        status = read_rows(ctx->arena, prepared, rows);
    }
    ce_error *err = status == SQLITE_DONE ? NULL : ce_database_fail(db);
    sqlite3_finalize(prepared);
    return ce_context(err, "reading the manifest (%s)", statement);
}

const char *ce_cell(const ce_row *row, const char *column)
{
    for (size_t i = 0; i < row->columns.len; i++)
        if (ce_streq(row->columns.at[i], column))
            return row->values[i];
    (void)fprintf(stderr, "internal error: no column named %s\n", column);
    abort();
}

int64_t ce_cell_int(const ce_row *row, const char *column)
{
    int64_t number = 0;
    return ce_parse_count(ce_cell(row, column), &number) ? number : 0;
}

ce_strs ce_cell_words(ce_arena *arena, const ce_row *row, const char *column)
{
    return ce_split(arena, ce_cell(row, column), " ");
}
