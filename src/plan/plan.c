#include "plan/plan.h"

static ce_strs copy_list(ce_arena *arena, ce_strs list)
{
    ce_strs copy = {0};
    for (size_t i = 0; i < list.len; i++)
        CE_PUSH(arena, copy, list.at[i]);
    return copy;
}

ce_plan ce_plan_copy(ce_arena *arena, const ce_plan *plan)
{
    ce_plan copy = *plan;
    copy.artifacts = (ce_artifacts){0};
    for (size_t i = 0; i < plan->artifacts.len; i++)
        CE_PUSH(arena, copy.artifacts, plan->artifacts.at[i]);
    copy.parts = copy_list(arena, plan->parts);
    copy.reasons = copy_list(arena, plan->reasons);
    copy.warnings = copy_list(arena, plan->warnings);
    return copy;
}

ce_artifact ce_artifact_of(const ce_archive *archive, const char *component)
{
    return (ce_artifact){
        .name = archive->name,
        .version = archive->version,
        .component = component,
        .source = archive->source,
        .path = archive->path,
        .sha256 = archive->sha256,
        .md5 = archive->md5,
        .size = archive->size,
        .license = archive->license,
    };
}

void ce_plan_reason(ce_arena *arena, ce_plan *plan, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    ce_strs_add(arena, &plan->reasons, ce_vformat(arena, format, args));
    va_end(args);
}

void ce_plan_warn(ce_arena *arena, ce_plan *plan, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    ce_strs_add(arena, &plan->warnings, ce_vformat(arena, format, args));
    va_end(args);
}

bool ce_plan_has(const ce_plan *plan, const char *part)
{
    return ce_strs_has(plan->parts, part);
}

const char *ce_plan_library(const ce_plan *plan, const char *name)
{
    for (size_t i = 0; i < plan->libraries.len; i++)
        if (ce_streq(plan->libraries.at[i].name, name))
            return plan->libraries.at[i].version;
    return NULL;
}

bool ce_plan_has_binding(const ce_plan *plan, const char *name)
{
    for (size_t i = 0; i < plan->python.bindings.len; i++)
        if (ce_streq(plan->python.bindings.at[i].name, name))
            return true;
    return false;
}

const ce_artifact *ce_plan_installer(const ce_plan *plan)
{
    for (size_t i = 0; i < plan->artifacts.len; i++)
        if (ce_streq(plan->artifacts.at[i].component, "toolkit"))
            return &plan->artifacts.at[i];
    return NULL;
}

int64_t ce_plan_bytes(const ce_plan *plan)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < plan->artifacts.len; i++)
        bytes += plan->artifacts.at[i].size;
    return bytes;
}

const char *ce_artifact_product(const ce_plan *plan, const ce_artifact *artifact)
{
    return ce_plan_library(plan, artifact->component) ? artifact->component : CE_TOOLKIT_PRODUCT;
}
