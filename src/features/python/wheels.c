#include "features/python/wheels.h"

#include "base/path.h"
#include "base/version.h"
#include "features/python/installed.h"
#include "platform/digest.h"
#include "platform/os.h"
#include "prefix/environments.h"
#include "requirement/specifier.h"
#include "shell/activation.h"
#include "source/client.h"
#include "source/python.h"
#include "source/source.h"
#include "store/copy.h"

char *ce_python_folder(ce_arena *arena, const char *tag)
{
    return ce_path(arena, "python", tag);
}

static ce_error *read_wheel(ce_arena *arena, const char *path, ce_wheel *out)
{
    const char *file = ce_path_name(path);
    ce_wheel_name name;
    if (!ce_wheel_name_parse(arena, file, &name) || !ce_path_is_contained(file))
        return ce_fail(CE_BAD_ARCHIVE, "%s is not named as a wheel is", file);
    *out = (ce_wheel){.name = name.name, .version = name.version};
    CE_TRY(ce_wheel_requires(arena, path, &out->needs));
    out->artifact = (ce_artifact){.name = name.name,
                                  .version = name.version,
                                  .source = ce_source_python.name,
                                  .path = file,
                                  .local = path};
    out->artifact.size = ce_os_stat(path).size;
    return ce_file_digest(arena, path, CE_SHA256, -1, &out->artifact.sha256);
}

/* Others may write a kept build, so its metadata and its hash are taken from one copy. */
static ce_error *read_kept_wheel(ce_ctx *ctx, const char *path, ce_wheel *out)
{
    const char *folder = NULL;
    CE_TRY(ce_client_folder(ctx, "wheel", &folder));
    const char *copy = ce_path(ctx->arena, folder, ce_path_name(path));
    CE_TRY(ce_copy_whole(path, copy));
    CE_TRY(read_wheel(ctx->arena, copy, out));
    out->artifact.local = path;
    return ce_remove_tree(folder);
}

static bool read_stored(ce_ctx *ctx, const ce_artifact *artifact, ce_wheel *out)
{
    const ce_entry *entry;
    if (!artifact->entry || !ce_ok(ce_store_entry(ctx, artifact->entry, &entry)))
        return false;
    for (size_t i = 0; i < entry->members.len; i++) {
        const char *path = entry->members.at[i].path;
        char *text;
        if (ce_glob("*.dist-info/METADATA", path) && !ce_glob("*/*/*", path) &&
            ce_ok(ce_read_text(ctx->arena, ce_path(ctx->arena, entry->folder, path),
                               CE_LARGEST_METADATA, &text))) {
            *out = (ce_wheel){.name = artifact->name,
                              .version = artifact->version,
                              .needs = ce_metadata_field(ctx->arena, text, "Requires-Dist"),
                              .artifact = *artifact};
            return true;
        }
    }
    return false;
}

ce_error *ce_wheels_learn(ce_wheel_source *source)
{
    ce_ctx *ctx = source->installer.ctx;
    const char *folder = ce_python_folder(ctx->arena, source->installer.python.tag);
    ce_envs envs;
    CE_TRY(ce_envs_list(ctx, &envs));
    for (size_t i = 0; i < envs.len; i++) {
        const ce_plan *plan = &envs.at[i].plan;
        for (size_t j = 0; j < plan->artifacts.len; j++) {
            const ce_artifact *artifact = &plan->artifacts.at[j];
            ce_wheel wheel;
            if (ce_streq(plan->platform, source->plan->platform) &&
                ce_source_of(artifact) == &ce_source_python && artifact->folder &&
                ce_path_below(artifact->folder, folder) && read_stored(ctx, artifact, &wheel))
                CE_PUSH(ctx->arena, source->known, wheel);
        }
    }
    return NULL;
}

ce_error *ce_wheel_get(ce_wheel_source *source, const ce_requirement *requirement, ce_wheel *out)
{
    ce_ctx *ctx = source->installer.ctx;
    const ce_wheel *best = NULL;
    for (size_t i = 0; i < source->known.len; i++) {
        const ce_wheel *wheel = &source->known.at[i];
        if (ce_streq(wheel->name, requirement->name) &&
            ce_specifiers_allow(requirement->specifiers, wheel->version) &&
            (!best || ce_py_version_compare(wheel->version, best->version) > 0))
            best = wheel;
    }
    if (best) {
        *out = *best;
        return NULL;
    }
    ce_note(ctx, "fetching %s", ce_requirement_text(ctx->arena, requirement));
    const char *file;
    CE_TRY(ce_installer_download(&source->installer, requirement, &file));
    CE_TRY(read_wheel(ctx->arena, file, out));
    CE_PUSH(ctx->arena, source->known, *out);
    return NULL;
}

const char *ce_kept_wheel(ce_ctx *ctx, ce_strs folders, const ce_requirement *requirement,
                          const char *tag)
{
    const char *homes[] = {ce_setting_value(ctx, CE_SETTING_HOME),
                           ce_setting_value(ctx, CE_SETTING_SITE_HOME)};
    const char *path = NULL, *version = NULL;
    for (size_t i = 0; i < CE_COUNT(homes) * folders.len && homes[i / folders.len]; i++) {
        const char *folder =
            ce_path(ctx->arena, homes[i / folders.len], folders.at[i % folders.len]);
        ce_strs files = ce_list_matching(ctx->arena, folder, "*.whl");
        for (size_t j = 0; j < files.len; j++) {
            ce_wheel_name name;
            if (ce_wheel_name_parse(ctx->arena, files.at[j], &name) &&
                (!requirement->name || ce_streq(name.name, requirement->name)) &&
                ce_wheel_suits(ctx->arena, &name, tag, NULL) &&
                ce_specifiers_allow(requirement->specifiers, name.version) &&
                (!version || ce_py_version_compare(name.version, version) > 0)) {
                path = ce_path(ctx->arena, folder, files.at[j]);
                version = name.version;
            }
        }
    }
    return path;
}

static ce_error *build_and_keep(ce_wheel_source *source, const ce_requirement *requirement,
                                const char *folder, const char **path)
{
    ce_ctx *ctx = source->installer.ctx;
    const char *cuda = ce_version_head(ctx->arena, source->plan->toolkit, 2), *file;
    const char *log =
        ce_home_path(ctx, ce_format(ctx->arena, "logs/%s-cuda-%s-%s.log", requirement->name, cuda,
                                    source->installer.python.tag));
    ce_note(ctx, "building %s against CUDA %s; this takes a few minutes, once",
            ce_requirement_text(ctx->arena, requirement), cuda);
    ce_env toolkit;
    CE_TRY(ce_trial_env(source->trial, &toolkit));
    CE_TRY(ce_installer_build(&source->installer, requirement, ce_env_changes(ctx, &toolkit, true),
                              log, &file));
    *path = ce_path(ctx->arena, folder, ce_path_name(file));
    return ce_os_rename(file, *path);
}

ce_error *ce_wheel_build(ce_wheel_source *source, const ce_requirement *requirement, ce_wheel *out)
{
    ce_ctx *ctx = source->installer.ctx;
    const ce_python *python = &source->installer.python;
    const char *below =
        ce_built_wheels_below(ctx->arena, source->plan->toolkit, source->plan->platform);
    const char *path = ce_kept_wheel(ctx, CE_STRS(ctx->arena, below), requirement, python->tag);
    if (path && !(source->trial && source->plan->request.force) &&
        ce_ok(read_kept_wheel(ctx, path, out))) {
        ce_detail(ctx, "using the kept build %s", path);
        return NULL;
    }
    if (!source->trial)
        return ce_hint(
            ce_fail(CE_UNAVAILABLE, "%s must be built before it can be locked", requirement->name),
            "run `cudaenv install %s --with %s` with Python %s once, on a %s machine, "
            "and lock there",
            source->plan->toolkit, requirement->name,
            ce_version_head(ctx->arena, python->version, 2), source->plan->platform);
    const char *folder =
        ce_built_wheels_folder(ctx->arena, ce_setting_value(ctx, CE_SETTING_HOME), source->plan);
    CE_TRY(ce_make_folders(folder));
    CE_TRY(build_and_keep(source, requirement, folder, &path));
    return read_wheel(ctx->arena, path, out);
}
