/* What the readers of uv.lock and poetry.lock share: a list of packages, and a walk through it. */
#pragma once

#include "project/tables/pyproject.h"

typedef struct ce_locked {
    const ce_data *node;
    const char *name, *version; /* a folder may have no version */
    struct ce_locked *other;    /* the next entry of the same name */
    bool reached;
    bool is_needed; /* some entry depends on its name; kept in the first entry of that name */
    /* Where it comes from, which the reader fills in. */
    ce_required required;
    const char *registry;
    ce_strs limits; /* Poetry's constraints on its name; kept in the first entry of that name */
} ce_locked;

typedef struct {
    ce_locked *package;
    const char *extra; /* NULL for its own dependencies */
} ce_lock_step;

typedef struct {
    ce_table_file file;
    ce_marker_facts facts;
    CE_VEC(ce_locked) packages;
    ce_map by_name;

    ce_pyproject project;   /* its file has no root when there is no pyproject.toml */
    ce_required_list asked; /* what pyproject.toml requires */

    CE_VEC(ce_lock_step) steps;
    ce_map queued;
    ce_required_list missing; /* what something requires and the lock lacks */
    bool incomplete;
} ce_lock_walk;

/* Lists the packages, and reads the pyproject.toml beside the lock. The caller has opened the file
 * and added its limits on Python. */
ce_error *ce_lock_walk_start(ce_lock_walk *walk);
/* The first entry of a name, which need not be normalised, or NULL. */
ce_locked *ce_lock_walk_find(const ce_lock_walk *walk, const char *name);
/* Reaches a package, and queues it and each of these extras unless they were queued before. */
void ce_lock_walk_reach(ce_lock_walk *walk, ce_locked *package, ce_strs extras);
void ce_lock_walk_restart(ce_lock_walk *walk);
/* Whether to take `a` rather than `b`, which may be NULL, when no dependency tells them apart. */
bool ce_lock_walk_prefers(const ce_lock_walk *walk, const ce_locked *a, const ce_locked *b);

/* A package's file, by its name or URL. The hash may be NULL. */
typedef struct {
    const char *name, *hash;
} ce_locked_file;

typedef CE_VEC(ce_locked_file) ce_locked_files;

/* Adds a package whose location or index is set. Its files give hashes, and limit the Python. */
ce_error *ce_lock_walk_add(ce_lock_walk *walk, ce_locked *package, ce_locked_files files);
/* Compares the result with pyproject.toml, and sets `closed`. `command` would update the lock. */
ce_error *ce_lock_walk_finish(ce_lock_walk *walk, const char *command);
