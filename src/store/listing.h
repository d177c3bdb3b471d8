/* The text form of the store's and the prefixes' lists: a line with the kind of list and its
 * format's version, rows of cells joined by tabs, and a last line that shows nothing was lost. */
#pragma once

#include "store/store.h"

ce_buf ce_listing_start(ce_arena *arena, const char *kind);
ce_error *ce_listing_write(ce_buf *listing, const char *path);
void ce_listing_add_cell(ce_buf *listing, const char *text); /* after a row's first */
/* Adds the four cells that describe a member, and no line end. */
void ce_listing_add_member(ce_buf *listing, const ce_member *member);

enum { CE_MEMBER_CELLS = 4, CE_ROW_CELLS = 6 };
typedef struct {
    const char *cell[CE_ROW_CELLS]; /* "" past the row's end */
} ce_listing_row;

/* Gives the rows' text, for ce_listing_next() to take apart. */
ce_error *ce_listing_read(ce_arena *arena, const char *path, const char *kind, char **rows);
bool ce_listing_next(char **rows, ce_listing_row *row);
/* False when the row is not a member's. */
bool ce_listing_member(const ce_listing_row *row, ce_member *member);
