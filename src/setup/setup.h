/* From a project's files to a working virtual environment. */
#pragma once

#include "features/python/step.h"
#include "features/python/wants.h"
#include "ops/install.h"
#include "setup/packages.h"
#include "setup/record.h"
#include "setup/venv.h"

typedef struct {
    const char *folder;    /* absolute */
    const char *installer; /* "uv", "pip" or NULL */
    ce_strs extras;        /* the project's optional groups to take */
    ce_request typed;      /* what was said of the toolkit and of Python */
} ce_setup_request;

typedef struct {
    const char *needed;    /* why, or NULL when nothing needs one */
    ce_request request;    /* with no targets */
    ce_stated version;     /* from the project's cudaenv.toml, .cuda-version or lock */
    const char *lock;      /* the project's cudaenv.lock, or NULL */
    ce_required_list pins; /* the frameworks that those files name */
    const char *asked_in;  /* the one of them that asks for a toolkit, or NULL */
    bool has_plan;         /* also when none is needed, if a framework names its CUDA */
    ce_plan plan;
    int64_t downloaded;
    bool in_place;
} ce_setup_toolkit;

typedef struct {
    ce_setup_request request;
    ce_machines machines;
    ce_declared project;
    bool has_python; /* otherwise only `toolkit` counts */
    ce_wants wants;
    ce_venv venv;
    ce_setup_record record;
    ce_found_frameworks installed;
    ce_package_plan packages;
    const char *packages_hash;
    bool packages_in_place;
    ce_setup_toolkit toolkit;
    ce_strs reasons, warnings;
    ce_steps steps; /* those that remain */
    bool proves;    /* the proof remains, as it does after any step with Python */
} ce_setup;

/* Reads the project and makes every choice. It downloads and changes nothing. */
ce_error *ce_setup_plan(ce_ctx *ctx, const ce_setup_request *request, ce_machines machines,
                        ce_setup *out);

/* What the proof will do, as a step's title. */
const char *ce_setup_proof_title(const ce_setup *setup);

/* Carries out what remains. Afterwards the toolkit's plan is the one that was applied, and
 * `proven` has a sentence for each thing that was shown to work. */
ce_error *ce_setup_apply(ce_ctx *ctx, ce_setup *setup, ce_strs *proven);

/* For `lock`: adds to a request the CUDA choices that `setup` makes in the folder. They are
 * targets, so there are none when its files ask nothing of CUDA. */
ce_error *ce_setup_choices(ce_ctx *ctx, const char *folder, ce_machines machines,
                           ce_request *request);
bool ce_setup_has_run(ce_arena *arena, const char *folder);
