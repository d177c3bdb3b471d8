/* What --for and --with ask of Python, and the build chosen for each. */
#pragma once

#include "features/python/installed.h"
#include "features/python/targets.h"
#include "machine/machine.h"
#include "manifest/package_rules.h"
#include "project/declared.h"
#include "requirement/requirement.h"

typedef enum {
    CE_WANT_NAMED,     /* a requirement, which the user installs afterwards */
    CE_WANT_WHEEL,     /* a file, likewise */
    CE_WANT_INSTALLED, /* already in an environment */
    CE_WANT_BINDING,   /* cudaenv supplies it */
} ce_want_kind;

/* Sets of specifiers, of which one must hold. */
typedef CE_VEC(ce_strs) ce_choices;

typedef struct {
    ce_want_kind kind;
    const ce_framework *framework;
    ce_requirement requirement;
    const char *version;          /* NULL when a range was asked for */
    const char *file;             /* the wheel that it came from, or NULL */
    const char *python;           /* the version that it must run on, or NULL */
    const ce_python *environment; /* where it is installed, or NULL */
    bool own;                     /* it comes with CUDA libraries, if the build can take them */
    ce_builds builds;             /* those that it may mean, the most wanted first */
    const ce_build *chosen;
    const char *toolkit; /* the one that it was chosen with, or NULL when the wants share none */
    bool exact;          /* nothing keeps it from the very toolkit that it was built with */

    /* The rest is for a want that a project, a wheel's metadata or another package asks for. */
    const ce_declared *project; /* NULL unless a project does */
    ce_required_list lines;     /* what names the framework itself */
    ce_required_list bringers;  /* what brings it, such as torchvision */
    ce_strs unnamed;            /* those of the bringers that only other bringers name */
    ce_choices leads;           /* what each release of its bringers allows, the newest first */
    /* The names of the project's packages that its route's requirement stands for. */
    ce_strs replaces;
    bool was_cpu;           /* the project names a build without CUDA */
    bool gave_way;          /* a pin that the project does not demand was dropped */
    bool optional;          /* that build stays, unless a GPU build fits in with the rest */
    ce_stated_list pythons; /* specifiers, one of whose Pythons must have the build */
    ce_stated cuda;         /* the CUDA that the project prefers for it */
    const char *compiles;   /* a package that needs nvcc as it runs, or NULL */
    bool in_full; /* prefer the builds that the driver runs in full, and the user's index */
} ce_want;

typedef struct {
    ce_catalog catalog;
    ce_package_rules rules;
    CE_VEC(ce_want) wants;
    CE_VEC(const ce_declared *) projects;
    bool has_python;
    ce_python python;  /* --python, else the environment after --for, else the active one */
    bool python_named; /* it is not merely the active one */
    ce_strs reasons, warnings;
    const char *way_out; /* when the wants share no toolkit: the releases that would, or NULL */
} ce_wants;

/* Wants with the manifest's facts, and nothing else. */
ce_error *ce_wants_start(ce_ctx *ctx, const char *platform, ce_wants *out);

/* Reads the request's --for targets and bindings. */
ce_error *ce_wants_read(ce_ctx *ctx, const ce_request *request, ce_machines machines,
                        ce_wants *out);

/* Fills in the builds that a requirement may mean. */
ce_error *ce_want_match(ce_arena *arena, ce_want *want);
/* Puts first the builds that are made for the want's `cuda`, and then those of its major. */
void ce_want_prefer_cuda(ce_arena *arena, ce_want *want);

/* Chooses builds that run on the machines and, if possible, share a toolkit. A refusal names the
 * release that would run. */
ce_error *ce_wants_choose(ce_ctx *ctx, const ce_request *request, ce_machines machines,
                          ce_wants *wants);

/* The error for chosen wants that share no toolkit or no cuDNN, or NULL. */
ce_error *ce_wants_conflict(ce_arena *arena, const ce_wants *wants);

ce_need ce_want_need(ce_arena *arena, const ce_want *want);
bool ce_want_is_own(const ce_want *want, const ce_build *build);

/* A release of the chosen build that the requirement allows, as late as is known: "2.7", "2.7.1".
 */
const char *ce_want_release(ce_arena *arena, const ce_want *want);

/* Whether only its maker's index has the build, going by its selector. */
bool ce_build_is_elsewhere(const ce_build *build, bool windows);

/* What to give pip for a build. `version` narrows it to one release, and may be NULL. */
ce_requirement ce_build_requirement(ce_arena *arena, const ce_build *build, const char *version,
                                    bool windows);

/* Its lines, and then its bringers. */
ce_required_list ce_want_lines(ce_arena *arena, const ce_want *want);

/* Whether some version passes both lists. */
bool ce_specifiers_agree(ce_arena *arena, ce_strs a, ce_strs b);
ce_strs ce_specifiers_without_local(ce_arena *arena, ce_strs specifiers);
/* "torch==2.4.0 (requirements.txt, line 3)", or the requirement alone when it has no origin. */
const char *ce_line_text(ce_arena *arena, const ce_declared *project, const ce_required *line);
