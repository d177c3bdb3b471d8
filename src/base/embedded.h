/* Files compiled into the binary: everything in a `sql`, `templates` or `data` folder under src. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *name; /* the path below src, such as "manifest/sql/toolkits.sql" */
    const char *text; /* followed by a NUL */
    size_t size;
} ce_embedded_file;

extern const ce_embedded_file ce_embedded_files[]; /* ends with a NULL name */

/* The file's text. A name that was not embedded is a programming error and aborts. */
const char *ce_embedded(const char *name);
