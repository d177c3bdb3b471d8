#include "extension/typed.h"

#include "base/path.h"
#include "extension/work.h"
#include "features/python/makers.h"
#include "ops/links.h"
#include "ops/python.h"
#include "ops/things.h"
#include "platform/os.h"
#include "prefix/environments.h"

typedef enum { WORD_THING, WORD_UNKNOWN, WORD_PACKAGE, WORD_PATH, WORD_URL } word_kind;

static bool is_package_folder(ce_arena *arena, const char *path)
{
    return ce_is_file(ce_path(arena, path, "setup.py")) ||
           ce_is_file(ce_path(arena, path, "pyproject.toml"));
}

static ce_error *classify(ce_ctx *ctx, const char *word, word_kind *kind)
{
    ce_arena *arena = ctx->arena;
    *kind = WORD_THING;
    if (strstr(word, "://")) {
        *kind = WORD_URL;
        return NULL;
    }
    ce_strs paths = CE_STRS(arena, ".", "..", "*/*", "*\\*", "*.whl", "*.tar.gz", "*.zip");
    if (ce_matches_any(paths, word)) {
        *kind = WORD_PATH;
        return NULL;
    }
    ce_requirement requirement;
    if (!ce_ok(ce_requirement_parse(arena, word, &requirement)) || !requirement.name ||
        requirement.marker)
        return NULL;
    ce_extension_rule rule;
    bool resembles = false;
    const char *name = ce_lower(arena, ce_strndup(arena, word, strcspn(word, "=<>~![ ")));
    CE_TRY(ce_extension_rule_load(ctx, requirement.name, NULL, &rule));
    CE_TRY(ce_resembles_thing(ctx, name, &resembles));
    if (rule.route)
        *kind = WORD_PACKAGE;
    else if (!resembles)
        *kind = is_package_folder(arena, word) ? WORD_PATH : WORD_UNKNOWN;
    return NULL;
}

/* NULL when nothing says which. */
static const char *venv_meant(ce_ctx *ctx, const char *environment)
{
    ce_arena *arena = ctx->arena;
    const char *active = ce_python_active(arena), *here = ce_os_absolute(arena, ".venv");
    if (active && ce_is_folder(active))
        return active;
    if (ce_is_folder(here) && ce_is_python_environment(arena, here))
        return here;
    ce_env env;
    if (!ce_ok(ce_env_select(ctx, environment, &env)))
        return NULL;
    ce_strs linked = ce_env_links(ctx, ce_links_load(ctx), &env);
    return linked.len == 1 ? linked.at[0] : NULL;
}

static ce_error *read_path(ce_ctx *ctx, const char *word, const ce_python *python, ce_required *out)
{
    ce_arena *arena = ctx->arena;
    const char *path = ce_os_absolute(arena, word), *shown = ce_os_native_path(arena, path);
    if (ce_is_file(path)) {
        ce_wheel_name name = {0};
        *out = (ce_required){.location = path};
        if (ce_wheel_name_parse(arena, ce_path_name(path), &name))
            out->requirement.name = name.name;
        return NULL;
    }
    if (!ce_is_folder(path))
        return ce_hint(ce_fail(CE_NOT_FOUND, "%s does not exist", shown),
                       "name a package's folder, its archive, or a requirement such as flash-attn");
    if (!is_package_folder(arena, path))
        return ce_hint(ce_fail(CE_BAD_INPUT, "%s has no setup.py or pyproject.toml", shown),
                       "if it is a git submodule, run `git submodule update --init --recursive`");
    ce_declared declared;
    ce_declared_options options;
    CE_TRY(ce_project_options(ctx, ce_os_platform(), python->version, &options));
    /* A package that declares nothing can still be built. */
    ce_error *err = ce_declared_read(arena, path, &options, &declared);
    if (err && err->code != CE_NOT_FOUND)
        return err;
    *out = ce_ok(err) ? declared.itself : (ce_required){0};
    out->location = path;
    out->editable = false;
    return NULL;
}

/* URL, or NAME @ URL. */
static ce_error *read_url(ce_ctx *ctx, const char *word, const ce_python *python, ce_required *out)
{
    ce_arena *arena = ctx->arena;
    const char *at = strchr(word, '@'), *url = word;
    ce_requirement named = {0};
    if (at && at < strstr(word, "://")) {
        CE_TRY(ce_requirement_parse(arena, ce_strndup(arena, word, (size_t)(at - word)), &named));
        url = ce_trim(arena, at + 1);
    }
    *out = (ce_required){.location = url};
    CE_TRY(ce_starts_with(url, "file://") ? read_path(ctx, ce_place_of_url(arena, url), python, out)
                                          : NULL);
    ce_wheel_name wheel;
    if (named.name)
        out->requirement = named;
    else if (ce_wheel_name_parse(arena, ce_file_of_url(arena, url), &wheel))
        out->requirement.name = wheel.name;
    return NULL;
}

ce_error *ce_packages_typed(ce_ctx *ctx, ce_strs words, const char *python, const char *environment,
                            ce_typed_packages *out)
{
    ce_arena *arena = ctx->arena;
    *out = (ce_typed_packages){0};
    for (size_t i = 0; i < words.len; i++) {
        const char *word = words.at[i];
        word_kind kind;
        CE_TRY(classify(ctx, word, &kind));
        if (kind != WORD_THING && !python)
            python = venv_meant(ctx, environment);
        ce_error *err = NULL;
        if (kind != WORD_THING && !out->packages.len)
            err = python ? ce_python_linkable(ctx, python, &out->python)
                         : ce_hint(ce_fail(CE_USAGE, "%.100s needs a virtual environment", word),
                                   "name one with --python PATH, or activate one");
        if (kind == WORD_THING || (kind == WORD_UNKNOWN && err)) {
            ce_error_free(err);
            CE_PUSH(arena, out->things, word);
            out->unplaced = kind == WORD_UNKNOWN ? word : out->unplaced;
            continue;
        }
        CE_TRY(err);
        ce_required package = {0};
        if (kind == WORD_PATH)
            CE_TRY(read_path(ctx, word, &out->python, &package));
        else if (kind == WORD_URL)
            CE_TRY(read_url(ctx, word, &out->python, &package));
        else
            CE_TRY(ce_requirement_parse(arena, word, &package.requirement));
        CE_PUSH(arena, out->packages, package);
    }
    return NULL;
}
