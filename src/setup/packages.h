/* A project's Python packages as commands of uv or pip. */
#pragma once

#include "features/python/makers.h"
#include "setup/venv.h"

typedef struct {
    const char *path, *text;
} ce_step_file;

typedef struct {
    ce_steps steps;
    CE_VEC(ce_step_file) files;  /* that the steps read */
    ce_required_list extensions; /* they must match the framework, so they come after it */
    bool builds;                 /* one of those is to be compiled */
    ce_required_list folders;    /* the project's own packages, which come last */
    ce_strs index_options;
    ce_strs constraints; /* the lines of the file that keeps the frameworks in place */
    ce_strs overrides;   /* the lines of uv's file that overrules what packages require */
    ce_strs replaced;    /* the project's packages for which a chosen build stands */
    ce_strs frameworks;  /* the requirements of those builds */
    ce_strs reasons;
} ce_package_plan;

typedef struct {
    const ce_declared *project;
    const ce_wants *wants;
    const ce_venv *venv;
    ce_machines machines;
    ce_found_frameworks installed;
    ce_strs found_extensions; /* names or locations that turned out to need the framework */
} ce_package_input;

ce_error *ce_packages_plan(ce_ctx *ctx, const ce_package_input *input, ce_package_plan *out);

/* The installed build that meets the want and runs here, or NULL. */
const ce_found_framework *ce_kept_build(ce_arena *arena, const ce_package_input *input,
                                        const ce_want *want);

/* Changes with anything that the project asks of the installer. */
const char *ce_packages_hash(ce_arena *arena, const ce_declared *project);

/* commands.c */

/* The package as one argument, and as people know it. */
const char *ce_required_argument(ce_arena *arena, const ce_required *package);
bool ce_required_is_folder(const ce_required *package);
const char *ce_required_label(const ce_required *package);

/* Adds a step that installs these packages. What cannot stand in an argument, a hash or a variable
 * in a URL, goes into a file. */
void ce_packages_add_step(ce_ctx *ctx, const ce_venv *venv, const char *title, ce_strs options,
                          ce_required_list packages, ce_package_plan *plan);

/* Adds the step that takes a route's packages, and none of their dependencies, from its place. */
void ce_packages_add_route_step(ce_ctx *ctx, const ce_venv *venv, const ce_supply_route *route,
                                ce_required_list packages, bool replace, ce_package_plan *plan);

/* The project's indexes and the constraints, for a step that resolves dependencies. */
ce_strs ce_packages_resolving_options(ce_arena *arena, const ce_venv *venv,
                                      const ce_package_plan *plan);
const char *ce_constraints_file(ce_arena *arena, const ce_venv *venv);

/* Writes the plan's files, and runs its steps from `first` on. */
ce_error *ce_packages_run(ce_ctx *ctx, const ce_venv *venv, const ce_package_plan *plan,
                          size_t first);
