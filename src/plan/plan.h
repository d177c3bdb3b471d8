/* What to fetch and how to arrange it. Making a plan changes nothing, and nothing changes a plan
 * once it is made: what applying it finds out goes into a ce_env. */
#pragma once

#include "machine/machine.h"
#include "manifest/archives.h"
#include "plan/need.h"
#include "plan/request.h"

typedef struct {
    const char *name; /* the source's name for it: "libcublas", "cuda-nvcc-tools" */
    const char *version;
    const char *component; /* cudaenv's: "cublas", "cudnn", "gcc", "cupy"; "toolkit" holds many */
    const char *source;    /* a name from config/source_list.h */
    const char *path;      /* below the source's root, such as "linux-64/NAME.conda" */
    const char *sha256;    /* NULL until seen, for a file that has none in advance */
    const char *md5;
    int64_t size;     /* 0 when unknown */
    int64_t unpacked; /* an estimate for the parts kept */
    const char *license;
    /* NULL for NVIDIA's files, which prefix/layout.c arranges. Otherwise the whole archive goes
     * below this folder of the prefix, as it is. */
    const char *folder;
    ce_strs parts; /* COMPONENT:KIND to keep; empty keeps all */

    /* Only on this machine, so never in a lock. */
    const char *local;     /* a file to use instead of downloading */
    bool users_file;       /* `local` is the user's own, so a receipt remembers where it was */
    const char *installed; /* for a wheel that a Python environment holds, its .dist-info there */
    bool optional;         /* if it is out of reach, the plan is applied without its component */
    const char *entry;     /* the store entry's name, once fetched */
} ce_artifact;

typedef CE_VEC(ce_artifact) ce_artifacts;

/* The component of a managed host compiler's artifacts, and its name after --with. */
#define CE_COMPILER_COMPONENT "gcc"

/* The artifact for an archive of the manifest, with no parts, folder or estimate yet. */
ce_artifact ce_artifact_of(const ce_archive *archive, const char *component);

typedef struct {
    const char *name, *version;
} ce_library_choice;

/* Which of the machine's own compilers nvcc is to use. */
typedef enum {
    CE_HOST_UNCHOSEN, /* none is needed, or the plan has not met this machine yet */
    CE_HOST_NONE_FITS,
    CE_HOST_CHOSEN,
} ce_host_choice;

typedef enum {
    CE_COMPAT_UNUSED,
    CE_COMPAT_OPTIONAL,
    CE_COMPAT_REQUIRED, /* the toolkit cannot run without it */
} ce_compat_use;

typedef struct {
    const char *name; /* the framework's: "cupy" */
    ce_strs choices;  /* requirements, of which the first that can be had is taken */
    bool prebuilt;    /* it is among the artifacts, and `choices` are all its dependencies */
} ce_planned_binding;

typedef struct {
    bool hook; /* the environment gets the start-up hook, as it always does with bindings */

    /* The rest is set only when there are bindings. */
    CE_VEC(ce_planned_binding) bindings;
    const char *tag, *version; /* "cp311" and "3.11" */
    const char *glibc;         /* the oldest that the wheels must run on, or NULL */
    bool pinned;               /* the artifacts already hold every wheel, as in a lock */

    /* Only on this machine, so never in a lock. */
    const char *program;  /* NULL when only a version was named */
    const char *packages; /* a hash of what the interpreter held */
} ce_python_plan;

typedef struct {
    const char *name;
    const char *toolkit; /* the release: "11.0.3" */
    const char *platform;
    const char *source;  /* the toolkit's */
    const char *profile; /* NULL when needs chose the parts */
    ce_strs parts;       /* every COMPONENT:KIND that the environment holds */
    CE_VEC(ce_library_choice) libraries;
    ce_artifacts artifacts;
    ce_strs arch;       /* what to build for: "8.6", "8.0+PTX" */
    bool own_libraries; /* keep the prefix's libraries off the loader path */
    ce_strs reasons, warnings;
    ce_strs next_steps; /* commands that remain for the user */

    const char *managed_gcc; /* the version of the g++ among the artifacts, or NULL */
    const char *zlibwapi;    /* that DLL's path in its package, or NULL */
    ce_compat_use compat;    /* forward compatibility */
    ce_python_plan python;

    /* Only on this machine, so never in a lock. */
    ce_host_choice host;
    ce_compiler host_compiler; /* if chosen; it has no path when nvcc would take it anyway */
    bool compat_was_tried;     /* the environment that is being changed has the verdict */
    ce_request request;
} ce_plan;

/* A copy whose artifacts, parts, reasons and warnings can change apart from the original's. */
ce_plan ce_plan_copy(ce_arena *arena, const ce_plan *plan);

void ce_plan_reason(ce_arena *arena, ce_plan *plan, const char *format, ...) CE_PRINTF(3, 4);
void ce_plan_warn(ce_arena *arena, ce_plan *plan, const char *format, ...) CE_PRINTF(3, 4);

bool ce_plan_has(const ce_plan *plan, const char *part);            /* "nvcc:bin" */
const char *ce_plan_library(const ce_plan *plan, const char *name); /* its version, or NULL */
bool ce_plan_has_binding(const ce_plan *plan, const char *name);
const ce_artifact *ce_plan_installer(const ce_plan *plan); /* one that holds a whole toolkit */
int64_t ce_plan_bytes(const ce_plan *plan);                /* the sum of the artifacts' sizes */

/* The library that an artifact of the plan belongs to, else CE_TOOLKIT_PRODUCT. */
const char *ce_artifact_product(const ce_plan *plan, const ce_artifact *artifact);

typedef enum { CE_PLAN_PORTABLE, CE_PLAN_LOCAL } ce_plan_form;

json_t *ce_plan_to_json(const ce_plan *plan, ce_plan_form form); /* a new reference */

/* Equal for two plans that would make the same environment, whatever request led to them. */
const char *ce_plan_fingerprint(ce_arena *arena, const ce_plan *plan);

/* Where a JSON document is wrong. The object may lack the key. */
typedef struct {
    const json_t *object;
    const char *key;
} ce_json_fault;

/* Checks every name, path and hash, since locks come from other people. The plan points into
 * `json`, which must live as long as the arena. `fault` is set with an error, and may be NULL. */
ce_error *ce_plan_from_json(ce_arena *arena, const json_t *json, ce_plan_form form, ce_plan *out,
                            ce_json_fault *fault);
