/* Reads NVIDIA's redistrib_LABEL.json files. */
#pragma once

#include "manifest/query.h"

/* The columns of the table `archives`, joined by tabs. */
extern const char ce_archive_columns[];

typedef struct {
    const char *product;
    const char *label;        /* "12.6.3", "2.32.6-cuda12.9" */
    const char *release;      /* "12.6.3", "2.32.6" */
    const char *driver;       /* the Linux driver that it lists, or NULL */
    CE_VEC(ce_strs) archives; /* rows of `archives`; none when it lists nothing to install */
} ce_import;

/* `product` and `label` are what the file's place and name say, or NULL; its content wins. Any
 * suspect record refuses the whole file. */
ce_error *ce_import_redist(ce_ctx *ctx, const char *text, const char *product, const char *label,
                           ce_import *out);

/* The labels of the files that a folder's listing mentions. */
ce_strs ce_import_labels(ce_arena *arena, const char *listing);
