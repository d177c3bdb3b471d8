#include "ops/python.h"

#include "base/embedded.h"
#include "base/path.h"
#include "base/version.h"
#include "features/python/bindings.h"
#include "ops/links.h"
#include "platform/os.h"
#include "shell/activation.h"

enum { IMPORT_MS = 5 * 60 * 1000 };

ce_error *ce_python_linkable(ce_ctx *ctx, const char *where, ce_python *out)
{
    const char *active = ce_python_active(ctx->arena);
    if (!where && (!active || !ce_is_folder(active)))
        return ce_hint(ce_fail(CE_USAGE, "no virtual environment is named or active"),
                       "name one with --python PATH");
    CE_TRY(ce_python_open(ctx, where ? where : active, CE_PYTHON_MAY_RUN, out));
    return ce_link_check(ctx->arena, out);
}

static void warn_of_frameworks(ce_ctx *ctx, const ce_env *env, ce_found_frameworks found,
                               const ce_python *python)
{
    const char *cuda = ce_version_head(ctx->arena, env->plan.toolkit, 2);
    for (size_t i = 0; i < found.len; i++) {
        const ce_found_framework *one = &found.at[i];
        if (one->cpu_only || one->framework->incidental || one->need.own_libraries ||
            ce_plan_has_binding(&env->plan, one->framework->name) ||
            ce_strs_has(one->need.toolkits, cuda))
            continue;
        ce_warn(
            ctx,
            "%s does not work with CUDA %s; `cudaenv install --for %s --link` makes what it needs",
            one->need.who, cuda, ce_os_native_path(ctx->arena, python->root));
    }
}

static void warn_of_recommended(ce_ctx *ctx, const ce_env *env, ce_found_frameworks found)
{
    const char *cuda = ce_version_head(ctx->arena, env->plan.toolkit, 2);
    for (size_t i = 0; i < found.len && !env->adopted; i++) {
        const ce_found_framework *one = &found.at[i];
        if (one->cpu_only || one->need.own_libraries || !ce_strs_has(one->need.toolkits, cuda))
            continue;
        ce_library_needs libraries = ce_build_recommended(ctx->arena, &one->build, one->version);
        for (size_t n = 0; n < libraries.len; n++) {
            const char *name = libraries.at[n].name;
            if (!ce_plan_library(&env->plan, name) && !ce_strs_has(env->plan.request.without, name))
                ce_warn(ctx,
                        "%s has no %s, so %s takes the system's if there is one; `cudaenv add %s "
                        "--name %s` adds it",
                        env->name, name, one->need.who, name, env->name);
        }
    }
}

ce_error *ce_python_link(ce_ctx *ctx, const ce_env *env, const ce_python *python)
{
    ce_arena *arena = ctx->arena;
    ce_catalog catalog;
    ce_found_frameworks found;
    ce_link link;
    CE_TRY(ce_env_check_usable(ctx, env));
    CE_TRY(ce_catalog_load(ctx, &catalog));
    CE_TRY(ce_python_frameworks(ctx, &catalog, python, &found));
    CE_TRY(ce_link_write(ctx, &catalog, found, python, env, &link));
    ce_links_remember(ctx, python);
    warn_of_frameworks(ctx, env, found, python);
    warn_of_recommended(ctx, env, found);
    if (link.own_libraries && !env->plan.own_libraries)
        ce_note(ctx, "Its packages bring CUDA libraries of their own, which stay in front.");
    bool sees_bindings = python->tag && ce_is_folder(ce_path(arena, env->folder,
                                                             ce_python_folder(arena, python->tag)));
    if (env->plan.python.bindings.len && !sees_bindings)
        ce_warn(ctx,
                "the bindings in %s are for Python %s, so this Python %s does not see them; "
                "`cudaenv install --name %s --python %s` adds its own",
                env->name, env->plan.python.version, ce_version_head(arena, python->version, 2),
                env->name, ce_os_native_path(arena, python->root));
    return NULL;
}

ce_error *ce_python_check_imports(ce_ctx *ctx, const ce_env *env)
{
    ce_arena *arena = ctx->arena;
    const char *program = env->plan.python.program;
    if (!program)
        return NULL;
    ce_catalog catalog;
    ce_bindings bindings;
    CE_TRY(ce_catalog_load(ctx, &catalog));
    CE_TRY(ce_bindings_read(arena, &catalog, &env->plan, &bindings));
    for (size_t i = 0; i < bindings.len; i++) {
        const ce_framework *framework = bindings.at[i].framework;
        ce_spawn spawn = {.argv = CE_STRS(arena, program, "-c",
                                          ce_embedded("features/python/templates/check_import.py"),
                                          env->folder),
                          .env = ce_env_changes(ctx, env, false),
                          .timeout_ms = IMPORT_MS};
        CE_PUSH(arena, spawn.env, CE_NO_LINK);
        for (size_t j = 0; j < framework->check_modules.len; j++)
            CE_PUSH(arena, spawn.argv, framework->check_modules.at[j]);
        ce_spawn_result result;
        CE_TRY(ce_os_run(arena, &spawn, &result));
        ce_detail(ctx, "%s", result.output);
        if (result.status || result.timed_out)
            return ce_hint(
                ce_fail(CE_FAILED, "%s is installed in %s, but does not import: %.400s",
                        framework->title, env->name,
                        result.crashed ? "Python crashed" : ce_last_line(arena, result.output)),
                "`cudaenv run %s -- cudaenv why --python %s %s` looks for the cause", env->name,
                ce_os_native_path(arena, program), framework->modules.at[0]);
        ce_note(ctx, "%s imports.", framework->title);
    }
    return NULL;
}
