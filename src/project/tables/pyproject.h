/* pyproject.toml, for the readers of its tools' tables and of the locks beside it. */
#pragma once

#include "project/tables/optionals.h"

typedef struct {
    ce_table_file file;
    const char *name; /* normalised, or NULL */
    ce_optionals optionals;
    size_t first; /* of its dependencies, in `out` */
    /* The indexes that it names for uv. The usual one is that which it calls "pypi", or NULL. */
    ce_strs index_urls;
    const char *usual_url;
} ce_pyproject;

/* ce_read_pyproject(), which also gives what was chosen. */
ce_error *ce_pyproject_read(ce_arena *arena, const char *path, const ce_declared_options *options,
                            ce_declared *out, ce_pyproject *project);

/* Each tool first offers its optional groups, and adds its part once those are chosen. */
ce_error *ce_uv_offer(ce_pyproject *project);
ce_error *ce_uv_add(ce_pyproject *project);
ce_error *ce_poetry_offer(ce_pyproject *project);
ce_error *ce_poetry_add(ce_pyproject *project);

/* Marks the dependencies whose builds, by [tool.uv], need other packages such as PyTorch. */
ce_error *ce_uv_mark_builds(const ce_table_file *file, ce_required_list dependencies);
/* Sets `build_requires` and `builds_on_torch` from an array of requirements. */
ce_error *ce_table_build_requires(const ce_table_file *file, const ce_data *array,
                                  ce_required *required);
