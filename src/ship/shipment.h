/* A folder with programs and the libraries that they need. Planning it writes nothing. */
#pragma once

#include "base/json.h"
#include "binfmt/elf_paths.h"
#include "prefix/env.h"

#define CE_SHIP_RECORD ".cudaenv-ship.json"
#define CE_SHIP_NOTE "REQUIREMENTS.txt"

typedef enum {
    CE_SHIPPED_LAUNCHER,
    CE_SHIPPED_PROGRAM,
    CE_SHIPPED_OWN_LIBRARY, /* the project's */
    CE_SHIPPED_ENV_LIBRARY,
    CE_SHIPPED_LINK,
    CE_SHIPPED_LICENSE,
} ce_shipped_kind;

/* A copy of `source`, a link to `link` in the same folder, or `text`. */
typedef struct {
    ce_shipped_kind kind;
    const char *path; /* below the folder */
    const char *source, *link, *text;
    int64_t size;

    const ce_binary *binary;     /* of a program or a library */
    ce_patch patch;              /* never for the environment's files */
    const char *needed_by;       /* NULL for what the user named */
    bool by_name;                /* it is opened while the program runs */
    bool optional;               /* the program starts without it; of a link, nothing asks for it */
    const ce_artifact *artifact; /* the environment's archive that brought it, or NULL */
} ce_shipped_file;

/* What the machine that runs the folder must have. NULL is no limit. */
typedef struct {
    const char *driver;
    const char *ptx_driver;                /* for what the driver has to compile */
    ce_strs gpus;                          /* of the compute capabilities that the manifest knows */
    ce_strs ptx_gpus;                      /* those of them that are served only through PTX */
    const char *gpus_text, *ptx_gpus_text; /* "7.5 to 8.9 and 12.0 or newer" */
    bool compiles;                         /* it can make PTX while it runs */
    const char *glibc;
    ce_strs system_libraries; /* "libz.so.1", "libstdc++.so.6 (GLIBCXX_3.4.29)" */
} ce_ship_needs;

typedef struct {
    const char *folder;
    const ce_env *env;
    bool windows;
    ce_strs programs; /* the names in the folder that start them */
    CE_VEC(ce_shipped_file) files;
    int64_t bytes;
    ce_ship_needs needs;
    ce_strs unlicensed; /* the libraries that have no licence file, with its name if known */
    ce_strs warnings;
} ce_shipment;

typedef struct {
    ce_strs programs;
    ce_strs libraries; /* paths, file names or stems of what the programs open by a computed name */
    const char *folder;
} ce_ship_request;

/* Fails when a library does not resolve, or the folder may not be replaced. */
ce_error *ce_shipment_plan(ce_ctx *ctx, const ce_env *env, const ce_ship_request *request,
                           ce_shipment *out);

/* Makes or replaces the folder. A failure leaves it as it was. */
ce_error *ce_shipment_write(ce_ctx *ctx, const ce_shipment *shipment);
/* Refuses a place that holds anything but what an earlier `ship` put there. */
ce_error *ce_ship_folder_check(ce_arena *arena, const char *folder);

/* The needs as labelled lines, for the screen and the folder's note. */
ce_strs ce_shipment_need_lines(ce_arena *arena, const ce_shipment *shipment);
const char *ce_shipment_note(ce_arena *arena, const ce_shipment *shipment);
void ce_shipment_needs_to_json(const ce_shipment *shipment, json_t *object);
