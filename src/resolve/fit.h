/* Whether a toolkit runs on a machine, given its driver, its GPUs and its C library. */
#pragma once

#include "machine/machine.h"
#include "resolve/gpu_verdict.h"

typedef enum {
    CE_FIT_FULL,    /* no known limit applies */
    CE_FIT_LIMITED, /* runs through minor-version compatibility, or only through PTX */
    CE_FIT_NO,
} ce_fit_level;

typedef struct {
    ce_fit_level level;
    ce_code refusal;     /* with CE_FIT_NO */
    bool driver_limited; /* the driver cannot compile this toolkit's PTX */
    bool needs_ptx;      /* a GPU is newer than the toolkit */
    ce_strs limits;      /* a sentence for each; with CE_FIT_NO the first is the refusal */
} ce_fit;

/* The worst fit over the machines. */
ce_fit ce_toolkit_fit(ce_arena *arena, const ce_toolkit *toolkit, ce_machines machines);

/* The oldest driver that runs the toolkit in full on this machine's system, or NULL. */
const char *ce_full_driver(const ce_toolkit *toolkit, const ce_machine *machine);
/* The newest toolkit that the machine's driver version runs in full, or NULL. */
const char *ce_driver_level(ce_toolkits toolkits, const ce_machine *machine);
