/* uv's workspaces: several projects below one pyproject.toml. */
#pragma once

#include "project/tables/table_file.h"

typedef struct {
    ce_table_file file;       /* the root's, which is the project's own when it is in no other */
    ce_required_list members; /* editable folders, the root among them if it is a project */
} ce_uv_workspace;

ce_error *ce_uv_workspace_find(const ce_table_file *project, ce_uv_workspace *out);
