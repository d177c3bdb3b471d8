/* What a project's own files declare. Reading them runs nothing and contacts nothing. */
#pragma once

#include "manifest/package_rules.h"
#include "requirement/requirement.h"

typedef struct {
    const char *file; /* absolute; NULL for what was typed */
    size_t line;
} ce_origin;

/* "envs/gpu.yml, line 12", with the path below `folder` where it lies there. */
const char *ce_origin_text(ce_arena *arena, const char *folder, ce_origin origin);

/* A Python package. conda's names and versions are turned into pip's. */
typedef struct {
    /* Its marker holds. The name is NULL only for a location that tells none. */
    ce_requirement requirement;
    /* A URL, which may start with "git+", or an absolute path; NULL when it comes from an index. */
    const char *location;
    bool editable;
    const char *index; /* the URL that the project names for this one package, or NULL */
    ce_strs hashes;    /* "sha256:DIGITS" of the files that may be taken */
    /* It was a conda package, so pip's build of that version may be another, or may not exist. */
    bool from_conda;
    /* A framework's pin from a file that did not win, or from an image with a build of its own.
     * The project does not demand it, so it gives way when it cannot run on the machine. */
    bool borrowed;
    /* For a folder: what its own build files say. */
    bool compiles_cuda;     /* it builds CUDA code, so it needs nvcc */
    bool builds_on_torch;   /* its build imports PyTorch */
    bool unasked;           /* it was only found among the project's folders */
    ce_strs build_requires; /* requirements, as text */
    ce_origin origin;
} ce_required;

typedef CE_VEC(ce_required) ce_required_list;

typedef struct {
    const char *value; /* NULL when no file says */
    ce_origin origin;
} ce_stated;

typedef CE_VEC(ce_stated) ce_stated_list;

/* An optional group that gives the project's GPU build. */
typedef struct {
    const char *extra;
    const char *cuda; /* "12.8" or "12"; NULL when neither its name nor its index tells */
} ce_variant;

typedef CE_VEC(ce_variant) ce_variants;

typedef struct {
    const char *folder; /* the project's root */
    ce_strs files;      /* all that were read */
    const char *winner; /* the file that gave the Python packages, or NULL when none does */
    /* Sentences with no full stop: which file won and why, and what was passed over. */
    ce_strs reasons, warnings;

    /* What is to be installed. It has the dependencies of the local folders among them too. */
    ce_required_list dependencies;
    bool closed;                  /* from a lock or hashed: it is pinned, and nothing is missing */
    ce_required_list constraints; /* limits on packages that something else may bring */
    ce_strs extras_taken;         /* the project's optional groups that are among them */
    /* Where there are several and none was asked for: the newest CUDA first, which was taken. To
     * get another, read again with it among the extras. */
    ce_variants variants;
    /* uv's: they replace what any package requires of that name. `dependencies` has them applied.
     */
    ce_required_list overrides;
    /* The project itself, where it can be installed as a package; else its location is NULL. */
    ce_required itself;
    ce_stated index;              /* replaces the user's */
    ce_stated_list extra_indexes; /* URLs */
    ce_stated_list find_links;    /* URLs or absolute paths */
    ce_stated_list python;        /* specifiers that must all hold, such as ">=3.9" */
    ce_stated python_preferred;   /* "3.11", from .python-version or a base image */

    /* From a base image, a conda package such as cudatoolkit, or CMake's find_package(). */
    ce_stated cuda;                 /* "11.3" or "12" */
    ce_stated cuda_at_least;        /* "11.4" */
    ce_stated cudnn;                /* a series: "8" */
    ce_stated compiler;             /* why the project needs nvcc, such as "a devel image" */
    ce_stated_list architectures;   /* "7.0", "8.6"; "native", "all" and their kin are left out */
    ce_stated default_architecture; /* the oldest of a list that the user may replace */
    /* "cublas" and "cudart_static" of CUDA::cublas and so on. Also "cudnn", "nccl" and "tensorrt",
     * where they are required in no particular version. */
    ce_stated_list cuda_targets;

    ce_strs included; /* the readers' own record of the requirements files that they followed */
} ce_declared;

typedef struct {
    ce_marker_facts markers; /* its extras are the optional groups that the user asked for */
    /* Patterns for the packages that are or bring a GPU framework, such as "torch" and "cupy-*".
     * The caller fills them in from the manifest. In a folder, a file that names one wins.
     * The frameworks themselves go first, before the packages that bring them. */
    ce_strs framework_packages;
    ce_images images;
} ce_declared_options;

/* Whether the folder has a file that ce_declared_read() would look at. */
bool ce_is_project_folder(ce_arena *arena, const char *folder);

/* Reads a file of any known kind, or chooses among the files of a folder. An error names the file
 * and the line; for a folder with nothing known, it lists what was looked for. */
ce_error *ce_declared_read(ce_arena *arena, const char *path, const ce_declared_options *options,
                           ce_declared *out);
