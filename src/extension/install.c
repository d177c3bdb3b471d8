/* Installing a wheel, and what it depends on, without touching the frameworks. */
#include "extension/work.h"

#include "base/path.h"
#include "features/python/makers.h"
#include "platform/os.h"

enum { DEEPEST = 4 };

/* The tool would build such a dependency in isolation, where there is no PyTorch. */
static ce_error *add_by_rule(ce_work *w, const ce_requirement *needed, bool *added)
{
    ce_extension_rule rule;
    CE_TRY(ce_rule_for(w->ctx, &(ce_required){.requirement = *needed}, w->torch_release, &rule));
    *added = rule.route && !ce_streq(rule.route, "index") && w->depth < DEEPEST;
    if (!*added)
        return NULL;
    ce_extension_job job = *w->job;
    job.force = false;
    ce_extension_added out = {0};
    ce_work *inner = CE_NEW(w->arena, ce_work);
    *inner = (ce_work){.ctx = w->ctx,
                       .arena = w->arena,
                       .job = &job,
                       .out = &out,
                       .depth = w->depth + 1,
                       .package = {.requirement = *needed}};
    CE_TRY(ce_work_add(inner));
    for (size_t i = 0; i < out.steps.len; i++)
        CE_PUSH(w->arena, w->out->steps, out.steps.at[i]);
    return NULL;
}

static ce_error *install_dependencies(ce_work *w, ce_strs lines)
{
    ce_arena *arena = w->arena;
    ce_strs missing = {0};
    for (size_t i = 0; i < lines.len && !w->job->no_dependencies; i++) {
        ce_requirement needed;
        bool added = false;
        if (!ce_work_applies(w, lines.at[i], &needed) || ce_streq(needed.name, w->out->name) ||
            (ce_work_has(w, &needed) && !needed.extras.len))
            continue;
        if (ce_streq(needed.name, "torch")) {
            if (!w->torch)
                return ce_work_need_torch(w);
            if (!ce_work_has(w, &needed))
                ce_warn(w->ctx, "%s asks for %s, but %s stays", w->title,
                        ce_requirement_text(arena, &needed), w->torch->version);
            continue;
        }
        const char *text =
            ce_trim(arena, ce_strndup(arena, lines.at[i], strcspn(lines.at[i], ";")));
        CE_TRY(strchr(text, '@') ? NULL : add_by_rule(w, &needed, &added));
        if (!added)
            CE_PUSH(arena, missing, text);
    }
    ce_step step = {.title = ce_format(arena, "installing what %s depends on", w->title),
                    .argv = ce_work_install_command(w)};
    CE_PUSH(arena, step.argv, "--");
    ce_strs_append(arena, &step.argv, missing);
    return missing.len ? ce_work_run(w, step) : NULL;
}

ce_error *ce_install_what_it_needs(ce_work *w)
{
    const ce_package *package = ce_package_find(w->installed, w->out->name);
    char *text = "";
    CE_TRY(package ? ce_read_text(w->arena, ce_path(w->arena, package->info, "METADATA"),
                                  CE_LARGEST_METADATA, &text)
                   : NULL);
    return install_dependencies(w, ce_metadata_field(w->arena, text, "Requires-Dist"));
}

ce_error *ce_install_wheel(ce_work *w, const char *wheel)
{
    ce_arena *arena = w->arena;
    ce_wheel_name name;
    if (ce_wheel_name_parse(arena, ce_file_of_url(arena, wheel), &name)) {
        const ce_package *before = ce_package_find(w->installed, name.name);
        w->out->name = name.name;
        w->out->version = name.version;
        w->out->before = before ? before->version : NULL;
    }
    ce_strs lines = {0};
    CE_TRY(w->ctx->dry_run ? NULL : ce_wheel_requires(arena, wheel, &lines));
    CE_TRY(install_dependencies(w, lines));
    ce_step step = {.title = ce_format(arena, "installing %s", w->title),
                    .argv = ce_package_tool_command(w->ctx, &w->job->tool, "install")};
    ce_strs_append(arena, &step.argv,
                   CE_STRS(arena, "--no-deps",
                           w->job->tool.uv ? "--reinstall" : "--force-reinstall", "--",
                           strstr(wheel, "://") ? wheel : ce_package_path(arena, wheel)));
    return ce_work_run(w, step);
}

const char *ce_install_stamp(const ce_work *w, const ce_package *package)
{
    ce_file_info record = ce_os_stat(ce_path(w->arena, package->info, "RECORD"));
    return ce_format(w->arena, "%s %lld", package->info, (long long)record.modified_ns);
}
