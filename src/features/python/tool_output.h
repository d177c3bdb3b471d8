/* What the output of uv and pip says. */
#pragma once

#include "base/error.h"
#include "base/str.h"

/* Whether the line tells of work that takes long: a large download or a build. */
bool ce_tool_line_is_news(const char *line);

/* The line which says that an index is out of reach, or NULL. */
const char *ce_tool_network_fault(ce_arena *arena, const char *output);

typedef struct {
    ce_code code; /* as for ce_step_run() */
    const char *cause;
} ce_tool_failure;

ce_tool_failure ce_tool_failure_of(ce_arena *arena, const char *output);

/* The package whose isolated build could not import PyTorch, as the tool names it, or NULL. */
const char *ce_tool_build_without_torch(ce_arena *arena, const char *output);
