/* The wants of an environment or a wheel, whose own files say how they were built. */
#include "base/path.h"
#include "features/python/wants_reader.h"
#include "platform/file.h"
#include "resolve/fit.h"

const char *ce_reader_python(const ce_wants_reader *r)
{
    return r->out->python_named ? r->out->python.version : NULL;
}

ce_listing ce_reader_listing(const ce_wants_reader *r)
{
    return (ce_listing){
        .python = ce_reader_python(r), .supplied = r->supplied, .force = r->request->force};
}

ce_strs ce_framework_names(const ce_wants_reader *r, bool with_packages)
{
    ce_strs names = {0};
    for (size_t i = 0; i < r->out->catalog.frameworks.len; i++) {
        const ce_framework *framework = &r->out->catalog.frameworks.at[i];
        ce_strs_add(r->arena, &names, framework->name);
        for (size_t j = 0; with_packages && j < framework->builds.len; j++)
            ce_strs_add(r->arena, &names, framework->builds.at[j].package);
    }
    return names;
}

ce_error *ce_no_framework(const ce_wants_reader *r, const char *path, const char *verb)
{
    return ce_hint(ce_fail(CE_UNAVAILABLE, "%s %s no framework that uses CUDA",
                           ce_os_native_path(r->arena, path), verb),
                   "name the one that you will use, as in --for torch; cudaenv knows %s",
                   ce_join_prose(r->arena, ce_framework_names(r, false), "and"));
}

static ce_want want_of_found(ce_wants_reader *r, const ce_found_framework *found, ce_want_kind kind)
{
    ce_want want = {.kind = kind,
                    .framework = found->framework,
                    .requirement.name = found->package,
                    .version = found->version,
                    .own = found->need.own_libraries};
    CE_PUSH(r->arena, want.builds, found->build);
    if (want.own)
        want.builds.at[0].runtime = "own";
    if (found->assumed)
        ce_strs_add(r->arena, &r->out->warnings,
                    ce_format(r->arena,
                              "%s is not in the manifest and its files name no toolkit, so it is "
                              "taken to need what its nearest known release needs",
                              found->need.who));
    return want;
}

static ce_error *without_cuda(const ce_wants_reader *r, const ce_found_framework *found)
{
    const ce_builds *builds = &found->framework->builds;
    bool windows = ce_platform_is_windows(r->platform);
    size_t i = 0;
    while (windows && i < builds->len && ce_streq(builds->at[i].windows, "no"))
        i++;
    ce_error *err = ce_fail(CE_UNAVAILABLE, "%s is a build without CUDA", found->need.who);
    if (i == builds->len)
        return ce_hint(err, "%s uses the GPU on Windows only inside WSL 2",
                       found->framework->title);
    if (windows && ce_streq(found->build.windows, "no"))
        return ce_hint(err, "%s %s is the last to use the GPU on native Windows; or use WSL 2",
                       found->framework->title, builds->at[i].last);
    return ce_hint(err, "`cudaenv install --for %s` names a build that uses the GPU",
                   found->framework->name);
}

ce_error *ce_read_environment(ce_wants_reader *r, const char *path, bool may_be_empty)
{
    ce_python *python = CE_NEW(r->arena, ce_python);
    ce_found_frameworks found;
    CE_TRY(ce_python_open(r->ctx, path, CE_PYTHON_MAY_RUN, python));
    CE_TRY(ce_python_frameworks(r->ctx, &r->out->catalog, python, &found));
    size_t start = r->out->wants.len;
    const ce_found_framework *plain = NULL;
    bool supplied = false;
    for (size_t i = 0; i < found.len; i++) {
        const ce_found_framework *one = &found.at[i];
        if (ce_strs_has(r->supplied, one->framework->name)) {
            supplied = true;
        } else if (one->cpu_only) {
            plain = one;
            ce_strs_add(r->arena, &r->out->warnings,
                        ce_format(r->arena, "%s is a build without CUDA, and will not use the GPU",
                                  one->need.who));
        } else {
            ce_want want = want_of_found(r, one, CE_WANT_INSTALLED);
            want.environment = python;
            CE_PUSH(r->arena, r->out->wants, want);
        }
    }
    ce_wants_drop_incidental(r->arena, r->out, start);
    if (r->out->wants.len > start || supplied || may_be_empty)
        return NULL;
    return plain ? without_cuda(r, plain) : ce_no_framework(r, path, "holds");
}

/* A wheel of some other package stands for the frameworks that it requires. */
static ce_error *read_dependent_wheel(ce_wants_reader *r, const char *path,
                                      const ce_wheel_name *name)
{
    ce_strs lines;
    CE_TRY(ce_wheel_requires(r->arena, path, &lines));
    ce_listing list = ce_reader_listing(r);
    list.wheel = path;
    ce_marker_facts facts = {.python = r->out->has_python ? r->out->python.version : NULL,
                             .platform = r->platform};
    const char *plus = strchr(name->version, '+');
    for (size_t i = 0; i < lines.len; i++) {
        ce_required line = {0};
        bool holds;
        if (!ce_ok(ce_requirement_parse(r->arena, lines.at[i], &line.requirement)) ||
            !ce_ok(ce_marker_holds(r->arena, line.requirement.marker, &facts, &holds)) || !holds)
            continue;
        if (!line.requirement.local && ce_cuda_in_name(r->arena, plus))
            line.requirement.local = plus + 1;
        CE_PUSH(r->arena, list.lines, line);
    }
    bool found;
    CE_TRY(ce_context(ce_wants_add_listed(r->arena, &list, r->out, &found), "%s",
                      ce_os_native_path(r->arena, path)));
    return found ? NULL : ce_no_framework(r, path, "requires");
}

ce_error *ce_read_wheel(ce_wants_reader *r, const char *path)
{
    const char *file = ce_path_name(path);
    ce_wheel_name name;
    if (!ce_wheel_name_parse(r->arena, file, &name))
        return ce_hint(ce_fail(CE_BAD_INPUT, "%s is not named as a wheel is", file),
                       "give it back its name, NAME-VERSION-PYTHON-ABI-PLATFORM.whl");
    if (!r->request->force && !ce_wheel_suits(r->arena, &name, NULL, r->platform))
        return ce_hint(ce_fail(CE_UNAVAILABLE, "%s is not for %s", file, r->platform),
                       "take that platform's wheel, or plan for another with --machine");
    if (!r->request->force && ce_reader_python(r) &&
        !ce_wheel_suits(r->arena, &name, r->out->python.tag, NULL))
        return ce_hint(
            ce_fail(CE_UNAVAILABLE, "%s is not for Python %s", file, ce_reader_python(r)),
            "take the wheel whose name has %s", r->out->python.tag);
    if (!ce_framework_of(&r->out->catalog, name.name))
        return read_dependent_wheel(r, path, &name);
    ce_found_framework found;
    CE_TRY(ce_wheel_framework(r->ctx, &r->out->catalog, path,
                              &(ce_package){.name = name.name, .version = name.version}, &found));
    if (found.cpu_only)
        return without_cuda(r, &found);
    ce_want want = want_of_found(r, &found, CE_WANT_WHEEL);
    want.file = path;
    CE_PUSH(r->arena, r->out->wants, want);
    return NULL;
}
