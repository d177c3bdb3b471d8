/* The steps of planning a shipment, for this folder's own use. */
#pragma once

#include "doctor/why/why.h"
#include "ship/shipment.h"

/* A program or library of the shipment, in the process that first loaded it. */
typedef struct {
    ce_process *process;
    const ce_module *module;
    size_t file; /* its index among the shipment's */
} ce_taken;

typedef struct {
    ce_ctx *ctx;
    ce_arena *arena;
    const ce_env *env;
    ce_shipment *out;
    ce_diagnosis diagnosis;
    ce_why why;
    ce_strs folders; /* the environment's library folders, in the loader's order */

    CE_VEC(ce_taken) taken;
    ce_map by_path;                    /* the shipment's files, in lower case for Windows */
    CE_VEC(const ce_module *) lacking; /* NVIDIA's libraries that the environment should have */
    ce_strs system_libraries;
    bool uses_driver;
} ce_shipping;

/* origins.c */

ce_strs ce_ship_library_folders(ce_ctx *ctx, const ce_env *env);
/* The environment's library of that name, or a missing module. */
ce_module ce_ship_env_library(ce_shipping *s, const char *name);
/* The names of the environment's libraries whose stem matches the pattern. `component` narrows
 * them, and may be NULL. */
ce_strs ce_ship_env_libraries(ce_shipping *s, const char *stem, const char *component);

typedef enum {
    CE_FROM_DRIVER,
    CE_FROM_SYSTEM,
    CE_FROM_ENVIRONMENT,
    CE_FROM_OTHER_TOOLKIT, /* NVIDIA's, and outside the environment, a stub or nowhere */
    CE_FROM_PROJECT,       /* anything else, also when it is missing */
} ce_origin;

ce_origin ce_ship_origin(ce_shipping *s, const ce_module *module);
bool ce_is_of_glibc(ce_arena *arena, const char *name);

/* collect.c */

/* Adds a file, unless its path holds the same one already. Another one there is an error. */
ce_error *ce_ship_add(ce_shipping *s, ce_shipped_file file);
/* Adds a module of the process, with all that it is linked with. `how` gives the file's
 * `needed_by`, `by_name` and `optional`. */
ce_error *ce_ship_take(ce_shipping *s, ce_process *process, const ce_module *module,
                       ce_shipped_file how);
void ce_ship_warn(ce_shipping *s, const char *format, ...) CE_PRINTF(2, 3);

/* refusals.c */

/* For a library that is not the environment's, or is missing or damaged. It gives NULL for one
 * that `cudaenv add` would bring, and notes it for ce_ship_refuse_lacking(). */
ce_error *ce_ship_refuse(ce_shipping *s, const ce_module *module);
ce_error *ce_ship_refuse_lacking(ce_shipping *s);
/* What would bring one of NVIDIA's libraries, as a clause. */
const char *ce_ship_remedy(ce_shipping *s, const ce_library_name *name);

/* opened.c */

ce_error *ce_ship_take_named(ce_shipping *s, const char *typed);
/* Adds what the files taken so far, and those that they bring, open by name. */
ce_error *ce_ship_take_opened(ce_shipping *s);

/* licenses.c and needs.c */

ce_error *ce_ship_add_licenses(ce_shipping *s);
ce_error *ce_ship_find_needs(ce_shipping *s);
