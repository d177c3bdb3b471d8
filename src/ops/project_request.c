#include "ops/project_request.h"

#include "platform/os.h"
#include "prefix/pin.h"
#include "project/project.h"

/* `file` gets the pin's path, or NULL when there is none or it names an environment. */
static ce_error *take_pinned_version(ce_ctx *ctx, ce_request *request, const char **file)
{
    ce_pin pin;
    *file = NULL;
    CE_TRY(ce_pin_find(ctx, &pin));
    if (pin.file && ce_version_typed(ctx->arena, pin.wanted)) {
        request->version = pin.wanted;
        *file = pin.file;
    }
    return NULL;
}

ce_error *ce_request_for_install(ce_ctx *ctx, ce_request *request)
{
    if (request->version || request->name || request->targets.len || request->from.len)
        return NULL;
    const char *file = NULL;
    CE_TRY(take_pinned_version(ctx, request, &file));
    if (file)
        ce_note(ctx, "%s asks for %s", ce_os_native_path(ctx->arena, file), request->version);
    return NULL;
}

ce_error *ce_request_for_lock(ce_ctx *ctx, const char *project_file, ce_request *request,
                              ce_strs *machine_files)
{
    *machine_files = (ce_strs){0};
    if (project_file) {
        ce_project project;
        CE_TRY(ce_project_read(ctx, project_file, &project));
        ce_note(ctx, "Read %s", ce_os_native_path(ctx->arena, project_file));
        /* Typed targets take the place of the project's. */
        if (request->targets.len)
            project.request.targets.len = 0;
        *request = ce_request_merge(ctx->arena, &project.request, request);
        *machine_files = project.machines;
    }
    if (request->version || request->from.len || (request->targets.len && !project_file))
        return NULL;
    const char *file = NULL;
    return take_pinned_version(ctx, request, &file);
}
