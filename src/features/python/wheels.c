#include "features/python/wheels.h"

#include "base/path.h"
#include "base/version.h"
#include "features/python/installed.h"
#include "features/python/specifier.h"
#include "net/net.h"
#include "platform/digest.h"
#include "platform/os.h"
#include "prefix/environments.h"
#include "shell/activation.h"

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
    *out = (ce_wheel){name.name, name.version};
    CE_TRY(ce_wheel_requires(arena, path, &out->needs));
    out->artifact = (ce_artifact){.name = name.name,
                                  .version = name.version,
                                  .source = "python",
                                  .path = file,
                                  .local = path};
    out->artifact.size = ce_os_stat(path).size;
    return ce_file_digest(arena, path, CE_SHA256, -1, &out->artifact.sha256);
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
            *out = (ce_wheel){artifact->name, artifact->version,
                              ce_metadata_field(ctx->arena, text, "Requires-Dist"), *artifact};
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
                ce_streq(artifact->source, "python") && artifact->folder &&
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

/* A build depends on the toolkit and the platform; the wheel's name tells the interpreter. */
static char *builds_folder(ce_ctx *ctx, const char *home, const ce_plan *plan)
{
    return ce_format(ctx->arena, "%s/wheels/cuda-%s-%s", home,
                     ce_version_head(ctx->arena, plan->toolkit, 2), plan->platform);
}

/* The newest kept build that passes, in the user's home or the site's. */
static const char *kept_build(ce_ctx *ctx, const ce_plan *plan, const ce_requirement *requirement,
                              const char *tag)
{
    const char *homes[] = {ce_setting_value(ctx, CE_SETTING_HOME),
                           ce_setting_value(ctx, CE_SETTING_SITE_HOME)};
    const char *path = NULL, *version = NULL;
    for (size_t i = 0; i < CE_COUNT(homes) && homes[i]; i++) {
        const char *folder = builds_folder(ctx, homes[i], plan);
        ce_strs files = ce_list_matching(ctx->arena, folder, "*.whl");
        for (size_t j = 0; j < files.len; j++) {
            ce_wheel_name name;
            if (ce_wheel_name_parse(ctx->arena, files.at[j], &name) &&
                ce_streq(name.name, requirement->name) &&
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
    CE_TRY(ce_installer_build(&source->installer, requirement,
                              ce_env_changes(ctx, source->toolkit, true), log, &file));
    *path = ce_path(ctx->arena, folder, ce_path_name(file));
    return ce_os_rename(file, *path);
}

ce_error *ce_wheel_build(ce_wheel_source *source, const ce_requirement *requirement, ce_wheel *out)
{
    ce_ctx *ctx = source->installer.ctx;
    const ce_python *python = &source->installer.python;
    const char *path = kept_build(ctx, source->plan, requirement, python->tag);
    if (path && !(source->toolkit && source->plan->request.force) &&
        ce_ok(read_wheel(ctx->arena, path, out))) {
        ce_detail(ctx, "using the kept build %s", path);
        return NULL;
    }
    if (!source->toolkit)
        return ce_hint(
            ce_fail(CE_UNAVAILABLE, "%s must be built before it can be locked", requirement->name),
            "run `cudaenv install %s --with %s` with Python %s once, on a %s machine, "
            "and lock there",
            source->plan->toolkit, requirement->name,
            ce_version_head(ctx->arena, python->version, 2), source->plan->platform);
    const char *folder = builds_folder(ctx, ce_setting_value(ctx, CE_SETTING_HOME), source->plan);
    CE_TRY(ce_make_folders(folder));
    CE_TRY(build_and_keep(source, requirement, folder, &path));
    return read_wheel(ctx->arena, path, out);
}

static ce_error *download_again(ce_installer installer, const ce_artifact *artifact, ce_wheel *out)
{
    ce_arena *arena = installer.ctx->arena;
    ce_requirement exact;
    const char *file;
    CE_TRY(ce_requirement_parse(
        arena, ce_format(arena, "%s==%s", artifact->name, artifact->version), &exact));
    CE_TRY(ce_installer_download(&installer, &exact, &file));
    CE_TRY(read_wheel(arena, file, out));
    if (ce_streq(out->artifact.sha256, artifact->sha256))
        return NULL;
    return ce_hint(ce_fail(CE_WRONG_HASH, "the index gave %s with SHA-256 %s, not %s with %s",
                           out->artifact.path, out->artifact.sha256, artifact->path,
                           artifact->sha256),
                   "use the index that the lock was made with, a mirror or a bundle");
}

/* The interpreter that an artifact's folder, python/TAG/..., was filled for. */
static ce_error *installer_for(ce_ctx *ctx, const ce_plan *plan, const ce_artifact *artifact,
                               ce_installer *out)
{
    ce_strs pieces = ce_split(ctx->arena, artifact->folder, "/");
    if (pieces.len < 2 || !ce_starts_with(pieces.at[1], "cp3") || !ce_is_digit(pieces.at[1][3]))
        return ce_fail(CE_BAD_INPUT, "%s is not for a known Python", artifact->path);
    const char *tag = pieces.at[1];
    const char *version = ce_version_head(ctx->arena, ce_format(ctx->arena, "3.%s", tag + 3), 2);
    const json_t *facts = json_object_get(plan->extras, "python");
    *out = (ce_installer){ctx, .platform = plan->platform, ce_json_get(facts, "glibc"), true};
    const char *tries[] = {ce_json_get(json_object_get(plan->local_extras, "python"), "program"),
                           ce_python_active(ctx->arena)};
    for (size_t i = 0; i < CE_COUNT(tries) && !out->python.program; i++)
        if (tries[i] && !ce_ok(ce_python_open(ctx, tries[i], CE_PYTHON_MAY_RUN, &out->python)))
            out->python = (ce_python){0};
    const char *stated = ce_json_get(facts, "version");
    out->python.version =
        ce_version_valid(stated) && ce_version_in(stated, version) ? stated : version;
    out->python.tag = tag;
    return NULL;
}

/* Only a lock's wheels can be in a mirror, and a mirror may hold NVIDIA's files alone. */
static bool mirror_has(ce_ctx *ctx, const ce_plan *plan, const ce_artifact *artifact)
{
    const char *mirror = ce_setting_value(ctx, CE_SETTING_MIRROR);
    if (!mirror || !ce_json_get_bool(json_object_get(plan->extras, "python"), "pinned"))
        return false;
    char *start;
    ce_error *err =
        ce_net_get(ctx, ce_path(ctx->arena, mirror, artifact->source, artifact->path), 1, &start);
    bool missing = err && err->code == CE_UNREACHABLE;
    ce_error_free(err);
    return !missing;
}

ce_error *ce_wheel_obtain(ce_ctx *ctx, const ce_plan *plan, ce_artifact *artifact)
{
    const char *folder = builds_folder(ctx, ce_setting_value(ctx, CE_SETTING_HOME), plan);
    const char *kept = ce_path(ctx->arena, folder, artifact->path);
    ce_wheel wheel;
    if (ce_is_file(kept) && ce_ok(read_wheel(ctx->arena, kept, &wheel)) &&
        ce_streq(wheel.artifact.sha256, artifact->sha256)) {
        artifact->local = kept;
        return NULL;
    }
    if (mirror_has(ctx, plan, artifact))
        return NULL;
    ce_installer installer;
    CE_TRY(installer_for(ctx, plan, artifact, &installer));
    ce_note(ctx, "fetching %s", artifact->path);
    ce_error *err = download_again(installer, artifact, &wheel);
    if (err && err->code == CE_UNAVAILABLE)
        return ce_hint(err, "a wheel that was built for the lock travels only in a mirror or a "
                            "bundle, made where the lock was");
    CE_TRY(ce_context(err, "getting %s", artifact->path));
    artifact->local = wheel.artifact.local;
    return NULL;
}
