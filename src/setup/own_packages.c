/* What comes after the frameworks: the extensions, and the project's own folders. */
#include "base/path.h"
#include "extension/extension.h"
#include "platform/os.h"
#include "setup/parts.h"

ce_error *ce_setup_add_extension(ce_ctx *ctx, const ce_setup *setup, const ce_required *package,
                                 bool *changed)
{
    ce_arena *arena = ctx->arena;
    const char *constraints = ce_constraints_file(arena, &setup->venv);
    ce_extension_job job = {.python = setup->venv.python,
                            .tool = setup->venv.tool,
                            .machines = setup->machines,
                            .toolkit = ce_setup_toolkit_request(arena, setup),
                            .constraints = ce_is_file(constraints) ? constraints : NULL,
                            .index_options = setup->packages.index_options,
                            /* The project's are installed, and may name a build that gave way. */
                            .no_dependencies =
                                setup->project.closed || ce_required_is_folder(package)};
    ce_extension_added added;
    ce_error *err = ce_extension_add(ctx, &job, package, &added);
    *changed = err || added.changed;
    if (!err || err->code != CE_BUILD_FAILED || !package->unasked)
        return err;
    ce_warn(ctx, "%s; no file asks for it, so it is left out; %s", err->message, err->hint);
    ce_error_free(err);
    return NULL;
}

/* They are installed without their dependencies, since those may name a build that gave way. */
ce_steps ce_setup_folder_steps(ce_ctx *ctx, const ce_setup *setup)
{
    ce_arena *arena = ctx->arena;
    ce_package_plan plan = {0};
    ce_strs names = {0}, options = CE_STRS(arena, "--no-deps");
    for (size_t i = 0; i < setup->packages.folders.len; i++)
        CE_PUSH(arena, names, ce_required_label(&setup->packages.folders.at[i]));
    /* uv would follow the project's own table of sources for what its build needs. */
    if (setup->venv.tool.uv)
        CE_PUSH(arena, options, "--no-sources");
    ce_strs_append(arena, &options, setup->packages.index_options);
    ce_packages_add_step(ctx, &setup->venv,
                         ce_format(arena, "installing %s from the project's folder",
                                   ce_join_prose(arena, names, "and")),
                         options, setup->packages.folders, &plan);
    return plan.steps;
}

static void note_lacking(ce_arena *arena, const ce_setup *setup, ce_packages installed,
                         const ce_package *package, ce_required_list *lacking)
{
    char *text;
    if (!ce_ok(ce_read_text(arena, ce_path(arena, package->info, "METADATA"), CE_LARGEST_METADATA,
                            &text)))
        return;
    ce_marker_facts facts = {.python = setup->venv.python.version,
                             .platform = setup->machines.at[0].platform,
                             .extras = setup->project.extras_taken};
    ce_strs lines = ce_metadata_field(arena, text, "Requires-Dist");
    for (size_t i = 0; i < lines.len; i++) {
        ce_required one = {0};
        bool holds;
        if (ce_ok(ce_requirement_parse(arena, lines.at[i], &one.requirement)) &&
            ce_ok(ce_marker_holds(arena, one.requirement.marker, &facts, &holds)) && holds &&
            !ce_package_find(installed, one.requirement.name) && !strstr(lines.at[i], "://") &&
            !ce_strs_has(setup->packages.replaced, one.requirement.name))
            CE_PUSH(arena, *lacking, one);
    }
}

/* A setup.py may compute its requirements, so only the built package tells them all. */
static ce_required_list find_lacking(ce_arena *arena, const ce_setup *setup)
{
    ce_packages installed = ce_python_packages(arena, &setup->venv.python);
    ce_required_list lacking = {0};
    for (size_t i = 0; !setup->project.closed && i < installed.len; i++) {
        char *text;
        const char *record = ce_path(arena, installed.at[i].info, "direct_url.json");
        if (ce_ok(ce_read_text(arena, record, CE_LARGEST_METADATA, &text)) &&
            strstr(text, "\"file:"))
            note_lacking(arena, setup, installed, &installed.at[i], &lacking);
    }
    return lacking;
}

ce_error *ce_setup_install_rest(ce_ctx *ctx, ce_setup *setup, bool with_folders)
{
    bool changed;
    for (size_t i = 0; i < setup->packages.extensions.len; i++)
        CE_TRY(ce_setup_add_extension(ctx, setup, &setup->packages.extensions.at[i], &changed));
    if (!with_folders)
        return NULL;
    ce_steps steps = ce_setup_folder_steps(ctx, setup);
    for (size_t i = 0; i < steps.len; i++)
        CE_TRY(ce_setup_run(ctx, steps.at[i]));
    ce_required_list lacking = find_lacking(ctx->arena, setup);
    if (!lacking.len)
        return NULL;
    for (size_t i = 0; i < lacking.len; i++)
        CE_PUSH(ctx->arena, setup->project.dependencies, lacking.at[i]);
    size_t known = setup->packages.extensions.len;
    ce_note(ctx, "The project's build names more packages than its files show");
    CE_TRY(ce_setup_install_packages(ctx, setup));
    setup->toolkit.in_place = false;
    CE_TRY(ce_setup_give_toolkit(ctx, setup));
    for (size_t i = 0; known < setup->packages.extensions.len && i < setup->packages.extensions.len;
         i++)
        CE_TRY(ce_setup_add_extension(ctx, setup, &setup->packages.extensions.at[i], &changed));
    return NULL;
}
