#include "doctor/which.h"
#include "base/path.h"
#include "cli/output.h"
#include "cli/switching.h"
#include "platform/os.h"
#include "prefix/environments.h"
#include "prefix/health.h"

/* The command that gives the environment the file, or NULL. */
static const char *add_command(ce_cli *cli, const ce_env *env, const ce_which *found)
{
    if (!found->thing || found->held || found->off_path || found->other_cuda || env->adopted ||
        env->site)
        return NULL;
    const char *name = ce_flag(cli, "name") ? ce_format(cli->arena, " --name %s", env->name) : "";
    return ce_format(cli->arena, "cudaenv add %s%s", found->thing, name);
}

/* Why a CUDA file is not the environment's own, or NULL for any other file. */
static const char *explanation(ce_cli *cli, const ce_env *env, const ce_which *found)
{
    ce_arena *arena = cli->arena;
    if (found->off_path)
        return ce_format(arena, "%s has %s, but that folder %s", env->name,
                         ce_os_native_path(arena, found->off_path),
                         env->plan.own_libraries
                             ? "stays off the loader path, as its framework brings libraries"
                             : "is not searched first");
    if (found->of_driver && !found->path)
        return "it comes with NVIDIA's driver and with no toolkit; `cudaenv doctor` checks the "
               "driver";
    if (!found->thing)
        return NULL;
    if (found->other_cuda)
        return ce_format(arena, "it belongs to CUDA %s, and %s has CUDA %s", found->other_cuda,
                         env->name, env->plan.toolkit);
    const char *add = add_command(cli, env, found);
    if (add)
        return ce_format(arena, "`%s` gives %s its own", add, env->name);
    if (found->held)
        return ce_format(arena, "%s has %s of CUDA %s, but no file of this name", env->name,
                         found->title, env->plan.toolkit);
    if (env->site)
        return ce_format(arena,
                         "%s is the site's and lacks it; `cudaenv install %s --name NEW --with %s` "
                         "makes one of your own that has it",
                         env->name, env->plan.toolkit, found->thing);
    return ce_format(arena, "%s is an adopted toolkit that lacks it", env->name);
}

static ce_error *run(ce_cli *cli)
{
    const char *name = ce_replace(cli->arena, cli->args.at[0], "\\", "/");
    if (!ce_path_is_contained(name))
        return ce_hint(ce_fail(CE_USAGE, "\"%.100s\" is not a name to look for", cli->args.at[0]),
                       "give a name such as nvcc or libcublas.so.12; `cudaenv why FILE` shows "
                       "what a program would load");
    ce_env env;
    ce_which found;
    CE_TRY(ce_env_select(cli->ctx, ce_value(cli, "name"), &env));
    CE_TRY(ce_env_check_usable(cli->ctx, &env));
    CE_TRY(ce_env_check_runs(cli->ctx, &env));
    CE_TRY(ce_which_find(cli->ctx, &env, name, ce_flag(cli, "no-libs"), &found));
    const char *why = explanation(cli, &env, &found);
    if (!found.path)
        return ce_hint(ce_fail(CE_NOT_FOUND, "no %s named %.100s is found inside %s", found.kind,
                               name, env.name),
                       "%s",
                       why ? why
                           : "give a file's whole name, such as nvcc, libcublas.so.12 or "
                             "cublas_v2.h; `cudaenv show` lists the parts");
    const char *path = ce_os_native_path(cli->arena, found.path);
    if (cli->json) {
        json_t *json = ce_json_own(cli->arena, json_object());
        ce_json_set(json, "name", env.name);
        ce_json_set(json, "kind", found.kind);
        ce_json_set(json, "path", path);
        ce_json_set_bool(json, "inside", found.inside);
        ce_json_set(json, "fix", add_command(cli, &env, &found));
        ce_say_json(cli, json);
    } else {
        ce_say_raw(cli, ce_format(cli->arena, "%s\n", path));
    }
    if (why)
        ce_warn(cli->ctx, "that file is from outside %s; %s", env.name, why);
    return NULL;
}

static const ce_option options[] = {
    {.name = "name",
     .value = "NAME",
     .help = "Look inside this environment instead of the one that is meant",
     .complete = CE_COMPLETE_ENV,
     .letter = 'n'},
    CE_NO_LIBS_OPTION,
    {0},
};

const ce_command ce_cmd_which = {
    .name = "which",
    .group = CE_GROUP_USE,
    .arguments = "FILE",
    .summary = "Print the program, library or header that wins inside an environment",
    .description =
        "A program is looked for as `run` does, a shared library as the loader does, and a header "
        "or a library for the linker as nvcc and the host compiler do. A program's own run path "
        "can change the answer, and `why` takes that into account.\n"
        "When a CUDA file wins from outside the environment, a warning gives the `add` that "
        "supplies it. The exit status is 1 when there is no such file.",
    .examples = "cudaenv which nvcc\n"
                "cudaenv which libcublas.so.12 --name 12.6\n"
                "cudaenv which cublas_v2.h",
    .options = options,
    .min_args = 1,
    .max_args = 1,
    .complete = CE_COMPLETE_PROGRAM,
    .run = run,
};
