#include "store/listing.h"

#include "base/path.h"

enum { FORMAT = 1, SIZE_LIMIT = 256 * 1024 * 1024 };
static const char last_line[] = "end\n";

ce_buf ce_listing_start(ce_arena *arena, const char *kind)
{
    ce_buf listing = {.arena = arena};
    ce_buf_format(&listing, "%s\t%d\n", kind, FORMAT);
    return listing;
}

ce_error *ce_listing_write(ce_buf *listing, const char *path)
{
    ce_buf_add(listing, last_line);
    return ce_write_file(path, listing->data, listing->len);
}

void ce_listing_add_cell(ce_buf *listing, const char *text)
{
    ce_buf_add_char(listing, '\t');
    ce_buf_add(listing, text);
}

/* Without printf, which would take a tenth of the time of making an environment. */
void ce_listing_add_member(ce_buf *listing, const ce_member *member)
{
    char size[24] = "", *digit = size + sizeof size - 1;
    for (int64_t rest = member->size; rest || !*digit; rest /= 10)
        *--digit = (char)('0' + rest % 10);
    const char *kind = member->executable ? "program" : "file";
    ce_buf_add(listing, member->link ? "link" : kind);
    ce_listing_add_cell(listing, member->path);
    ce_listing_add_cell(listing, digit);
    ce_listing_add_cell(listing, member->link ? member->link : member->checksum);
}

ce_error *ce_listing_read(ce_arena *arena, const char *path, const char *kind, char **rows)
{
    size_t size = 0;
    CE_TRY(ce_read_file(arena, path, SIZE_LIMIT, rows, &size));
    bool whole = ce_ends_with(*rows, ce_format(arena, "\n%s", last_line)) && strlen(*rows) == size;
    if (whole)
        (*rows)[size - strlen(last_line)] = '\0';
    ce_listing_row first;
    int64_t format = 0;
    bool known = ce_listing_next(rows, &first) && ce_streq(first.cell[0], kind) &&
                 ce_parse_count(first.cell[1], &format);
    if (known && format > FORMAT)
        return ce_hint(ce_fail(CE_NEWER_FORMAT, "%s was written by a newer cudaenv", path),
                       "upgrade cudaenv");
    return known && whole ? NULL : ce_fail(CE_BAD_INPUT, "%s is damaged", path);
}

bool ce_listing_next(char **rows, ce_listing_row *row)
{
    char *at = *rows, *end = strchr(at, '\n');
    if (!end)
        return false;
    *end = '\0';
    *rows = end + 1;
    for (size_t i = 0; i < CE_ROW_CELLS; i++) {
        row->cell[i] = at;
        at += strcspn(at, "\t");
        if (*at)
            *at++ = '\0';
    }
    return true;
}

bool ce_listing_member(const ce_listing_row *row, ce_member *member)
{
    *member = (ce_member){.path = row->cell[1], .executable = ce_streq(row->cell[0], "program")};
    if (ce_streq(row->cell[0], "link"))
        member->link = row->cell[3];
    else if (member->executable || ce_streq(row->cell[0], "file"))
        member->checksum = row->cell[3];
    else
        return false;
    return ce_path_is_contained(member->path) && ce_parse_count(row->cell[2], &member->size);
}
