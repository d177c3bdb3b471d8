/* Projects as targets of a request. makers.h has what `setup` uses of this. */
#pragma once

#include "features/python/listed.h"

/* Reads a project's file or folder. Markers are judged for the named Python, else for the active
 * one if the project allows it, else for the one that the project asks for. */
ce_error *ce_project_open(ce_ctx *ctx, const ce_wants *wants, const char *path,
                          ce_machines machines, ce_declared *out);

/* Adds the project with its reasons, and unless `list` is NULL the wants of its packages. */
ce_error *ce_wants_add_project(ce_arena *arena, const ce_declared *project, ce_listing *list,
                               ce_wants *wants, bool *found);

/* Whether its packages come from a file that pip takes after -r. */
bool ce_project_suits_pip(const ce_declared *project);

/* Puts in the place of a project's folder the environment or the requirements.txt that it holds, if
 * that has a framework. A folder that stays stands for its files. */
ce_error *ce_request_enter_projects(ce_ctx *ctx, ce_request *request);
