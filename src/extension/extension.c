/* The order in which a package is looked for: installed, kept, prebuilt, and built from source. */
#include "extension/work.h"

#include "base/path.h"
#include "base/version.h"
#include "platform/os.h"
#include "requirement/specifier.h"
#include "store/store.h"

static bool is_built_by_rule(const ce_extension_rule *rule)
{
    return ce_streq(rule->route, "source");
}

ce_error *ce_extension_route_of(ce_ctx *ctx, const ce_extension_target *target,
                                const ce_required *package, ce_extension_route *route,
                                const char **reason)
{
    ce_arena *arena = ctx->arena;
    ce_location_kind kind = ce_location_kind_of(arena, package);
    const char *name = package->requirement.name;
    const char *title = name ? name : package->location;
    ce_extension_rule rule;
    CE_TRY(ce_rule_for(ctx, package, NULL, &rule));
    bool from_source = kind != CE_FROM_INDEX && kind != CE_FROM_WHEEL;
    bool by_rule = is_built_by_rule(&rule) || (from_source && rule.route);
    if (!by_rule && !package->compiles_cuda && !package->builds_on_torch) {
        *route = CE_ROUTE_ORDINARY;
        *reason = ce_format(arena, "%s needs no build of its own", title);
    } else if (kind == CE_FROM_WHEEL || (kind == CE_FROM_INDEX && package->index)) {
        *route = CE_ROUTE_PREBUILT;
        *reason = ce_format(arena,
                            "%s comes from the place that the project names, once it is "
                            "checked against PyTorch and the GPUs",
                            title);
    } else if (kind == CE_FROM_INDEX &&
               ce_maker_offers(arena, &rule, target, &package->requirement, "", "", false).len) {
        *route = CE_ROUTE_PREBUILT;
        *reason = ce_format(arena,
                            "the maker of %s should have a wheel for torch %s with CUDA %s; "
                            "if none fits, it is built",
                            title, target->version, target->build->built);
    } else {
        *route = CE_ROUTE_SOURCE;
        *reason = ce_format(arena, "%s is built from source%s", title,
                            kind == CE_FROM_INDEX && rule.wheels.len
                                ? ", as its maker is not known to have a wheel that fits"
                                : "");
    }
    return NULL;
}

/* A build that the user made or fetched is as good as ours, if it fits. */
static ce_error *try_installed(ce_work *w, bool *done)
{
    const ce_requirement *wanted = &w->package.requirement;
    if (w->kind != CE_FROM_INDEX || w->job->force || w->package.index || wanted->extras.len ||
        !ce_work_has(w, wanted) || ce_record_exists(w, wanted->name))
        return NULL;
    const ce_package *package = ce_package_find(w->installed, wanted->name);
    const char *fault = NULL;
    CE_TRY(ce_check_installed(w, package, &fault));
    if (fault)
        ce_work_reason(w, "the installed %s %s does not fit: %s", w->title, package->version,
                       fault);
    *done = !fault;
    return NULL;
}

/* Installs a wheel that was not built just now, unless it does not fit. */
static ce_error *try_wheel(ce_work *w, const char *wheel, const char *origin, bool *done)
{
    const char *fault = NULL;
    bool is_kept = ce_streq(origin, "kept");
    if (!wheel)
        return NULL;
    /* A dry run downloads nothing. */
    if (ce_is_file(wheel)) {
        fault = is_kept ? NULL : ce_check_torch_pin(w, wheel);
        CE_TRY(fault ? NULL : ce_check_fit(w, wheel, (ce_strs){0}, &fault));
    }
    if (fault && w->kind == CE_FROM_WHEEL && !is_kept)
        return ce_hint(ce_fail(CE_CONFLICT, "%s does not fit: %s", ce_path_name(wheel), fault),
                       "name another wheel, or the package itself to have it built");
    if (fault) {
        ce_work_reason(w, "the %s %s does not fit: %s", origin, ce_path_name(wheel), fault);
        return NULL;
    }
    if (is_kept) {
        ce_work_reason(w, "using the kept %s", ce_os_native_path(w->arena, wheel));
        w->out->wheel = wheel;
    } else if (!w->ctx->dry_run) {
        CE_TRY(ce_kept_put(w, wheel));
    }
    *done = true;
    w->out->origin = origin;
    return ce_install_wheel(w, w->out->wheel ? w->out->wheel : wheel);
}

/* Only the tool learns the name of a folder whose setup.py computes it. */
static const ce_package *editable_package(const ce_work *w, ce_strs stamps)
{
    for (size_t i = 0; i < w->installed.len; i++) {
        const ce_package *package = &w->installed.at[i];
        if (!ce_strs_has(stamps, ce_install_stamp(w, package)) &&
            ce_is_file(ce_path(w->arena, package->info, "direct_url.json")))
            return package;
    }
    return w->out->name ? ce_package_find(w->installed, w->out->name) : NULL;
}

static ce_error *finish_editable(ce_work *w, ce_strs stamps)
{
    ce_strs binaries;
    const char *fault = NULL;
    const ce_package *package = editable_package(w, stamps);
    if (!package)
        return ce_fail(CE_FAILED, "the build of %s installed no package", w->title);
    w->out->name = package->name;
    CE_TRY(ce_source_after_build(w, &binaries));
    CE_TRY(ce_check_fit(w, NULL, binaries, &fault));
    if (fault)
        return ce_fail(CE_BUILD_FAILED, "%s was built, but does not fit: %s", w->title, fault);
    return ce_install_what_it_needs(w);
}

static ce_error *finish_wheel(ce_work *w, const char *wheel)
{
    ce_strs binaries;
    const char *fault = NULL, *before = w->source;
    CE_TRY(ce_kept_put(w, wheel));
    /* Another copy of the folder is as it was before, and this one is as the build left it. */
    CE_TRY(ce_source_after_build(w, &binaries));
    CE_TRY(ce_streq(before, w->source) ? NULL : ce_kept_put(w, wheel));
    wheel = w->out->wheel ? w->out->wheel : wheel;
    CE_TRY(ce_check_fit(w, wheel, (ce_strs){0}, &fault));
    if (!fault)
        return ce_install_wheel(w, wheel);
    ce_error *err = ce_fail(CE_BUILD_FAILED, "%s was built, but does not fit: %s", w->title, fault);
    return w->out->wheel ? ce_hint(err, "it was not installed; the wheel is %s",
                                   ce_os_native_path(w->arena, wheel))
                         : err;
}

static ce_error *build(ce_work *w, bool *done)
{
    bool has_cuda_torch = w->torch && !w->torch->cpu_only;
    if (w->kind != CE_FROM_FOLDER || w->package.compiles_cuda ||
        (w->package.builds_on_torch && has_cuda_torch))
        CE_TRY(ce_toolkit_provide(w));
    /* Without PyTorch a kept wheel needs its toolkit's libraries, so it can be chosen only now. */
    CE_TRY(has_cuda_torch ? NULL : try_wheel(w, ce_kept_find(w), "kept", done));
    if (*done)
        return NULL;
    ce_strs stamps = {0};
    for (size_t i = 0; i < w->installed.len && w->package.editable; i++)
        CE_PUSH(w->arena, stamps, ce_install_stamp(w, &w->installed.at[i]));
    const char *wheel = NULL;
    w->out->origin = "source";
    CE_TRY(ce_build_package(w, &wheel));
    if (w->ctx->dry_run)
        return wheel ? ce_install_wheel(w, wheel) : NULL;
    return wheel ? finish_wheel(w, wheel) : finish_editable(w, stamps);
}

static ce_error *obtain(ce_work *w)
{
    bool done = false, from_index = w->kind == CE_FROM_INDEX;
    CE_TRY(ce_work_scratch(w));
    if (from_index && w->rule.route && !is_built_by_rule(&w->rule))
        return ce_ordinary_install(w);
    CE_TRY(ce_source_pin_commit(w));
    CE_TRY(try_wheel(w, ce_kept_find(w), "kept", &done));
    if (!done && (from_index || w->kind == CE_FROM_WHEEL)) {
        const char *wheel = NULL;
        CE_TRY(ce_prebuilt_fetch(w, &wheel));
        CE_TRY(try_wheel(w, wheel, "prebuilt", &done));
    }
    if (!done && from_index && !w->rule.route)
        CE_TRY(ce_ordinary_try(w, &done));
    return done ? NULL : build(w, &done);
}

static ce_error *add(ce_work *w)
{
    CE_TRY(ce_work_start(w));
    const char *name = w->package.requirement.name;
    const ce_package *before = name ? ce_package_find(w->installed, name) : NULL;
    *w->out = (ce_extension_added){
        .name = name, .before = before ? before->version : NULL, .origin = "installed"};
    bool done = false;
    CE_TRY(ce_record_matches(w, &done));
    if (done)
        return NULL;
    if (w->rule.route || (w->package.builds_on_torch && (!w->torch || w->package.compiles_cuda)))
        CE_TRY(ce_work_need_torch(w));
    CE_TRY(is_built_by_rule(&w->rule) || !w->rule.route ? try_installed(w, &done) : NULL);
    w->out->version = done ? w->out->before : NULL;
    CE_TRY(done ? NULL : obtain(w));
    w->out->changed = !ce_streq(w->out->origin, "installed");
    w->out->name = w->out->name ? w->out->name : w->title;
    if (w->ctx->dry_run)
        return NULL;
    CE_TRY(ce_check_import(w));
    return ce_record_write(w);
}

ce_error *ce_work_add(ce_work *w)
{
    ce_error *err = add(w);
    ce_store_close(w->store);
    /* The message has the cause by now, so the caller has nothing left to explain. */
    if (err)
        err->output = NULL;
    return err;
}

ce_error *ce_extension_add(ce_ctx *ctx, const ce_extension_job *job, const ce_required *package,
                           ce_extension_added *out)
{
    /* The result points into it. */
    ce_work *w = CE_NEW(ctx->arena, ce_work);
    *w = (ce_work){.ctx = ctx, .arena = ctx->arena, .job = job, .out = out, .package = *package};
    *out = (ce_extension_added){0};
    return ce_work_add(w);
}
