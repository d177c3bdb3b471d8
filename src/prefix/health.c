#include "prefix/health.h"

#include "base/path.h"
#include "platform/os.h"
#include "prefix/tree.h"
#include "resolve/fit.h"

enum { LARGEST_TABLE = 1024 * 1024 };

static ce_env_fault with_repair(ce_arena *arena, const ce_env *env, ce_env_fault fault)
{
    fault.repairable = !env->site;
    fault.cure = ce_format(arena, "%s `cudaenv verify %s --repair`",
                           env->site ? "ask the site's administrator to run" : "run", env->name);
    return fault;
}

/* An environment that does not name them has its list searched, if its own store lacks an entry. */
static ce_strs site_files_of(ce_ctx *ctx, const ce_env *env)
{
    if (env->knows_site_files)
        return env->site_files;
    ce_arena *arena = ctx->arena;
    const char *home = ce_path_parent(arena, ce_path_parent(arena, env->folder));
    ce_strs elsewhere = {0}, seen = {0}, files = {0};
    for (size_t i = 0; i < env->plan.artifacts.len; i++) {
        const char *entry = env->plan.artifacts.at[i].entry;
        if (entry && !ce_exists(ce_store_member_path(arena, home, entry, "")))
            CE_PUSH(arena, elsewhere, entry);
    }
    ce_made_files listed = {0};
    /* `verify` reports a list that cannot be read. */
    ce_error_free(elsewhere.len ? ce_made_files_read(arena, env->folder, &listed) : NULL);
    for (size_t i = 0; i < listed.len; i++) {
        const char *entry = listed.at[i].entry;
        if (entry && ce_strs_has(elsewhere, entry) && !ce_strs_has(seen, entry)) {
            CE_PUSH(arena, seen, entry);
            CE_PUSH(arena, files, listed.at[i].path);
        }
    }
    return files;
}

static void check_site(ce_ctx *ctx, const ce_env *env, ce_env_faults *faults)
{
    ce_arena *arena = ctx->arena;
    ce_strs files = site_files_of(ctx, env);
    for (size_t i = 0; i < files.len; i++) {
        const char *path = ce_path(arena, env->folder, files.at[i]);
        char *target = NULL;
        if (ce_is_file(path) || !ce_ok(ce_os_readlink(arena, path, &target)))
            continue;
        ce_env_fault fault = {
            .kind = CE_FAULT_SITE_GONE,
            .brief = "site's files are gone",
            .summary = ce_format(arena,
                                 "%s links to files in the site's store that are gone or out of "
                                 "reach, such as %s",
                                 env->name, target)};
        CE_PUSH(arena, *faults, with_repair(arena, env, fault));
        return;
    }
}

static bool is_for_this_system(const ce_env *env)
{
    return ce_platform_is_windows(env->plan.platform) == ce_os_is_windows();
}

static bool check_mount(ce_arena *arena, const ce_env *env, const char *path, ce_env_faults *faults)
{
    if (!is_for_this_system(env) || !ce_os_forbids_programs(path))
        return true;
    CE_PUSH(arena, *faults,
            (ce_env_fault){.kind = CE_FAULT_NOEXEC,
                           .brief = "mounted noexec",
                           .summary =
                               ce_format(arena,
                                         "%s lies on a file system that is mounted noexec, so its "
                                         "programs cannot run and its libraries cannot be loaded",
                                         env->name),
                           .cure = CE_NOEXEC_CURE});
    return false;
}

/* Whether a repair would give a program at that path. When the list is lost, it may well. */
static bool was_a_program(ce_arena *arena, const ce_env *env, const char *path)
{
    ce_made_files listed;
    if (!ce_ok(ce_made_files_read(arena, env->folder, &listed)))
        return true;
    for (size_t i = 0; i < listed.len; i++) {
        const ce_made_file *file = &listed.at[i];
        if (ce_streq(file->path, path))
            return file->link || (file->size && (file->executable || ce_os_is_windows()));
    }
    return false;
}

static void check_nvcc(ce_arena *arena, const ce_env *env, ce_env_faults *faults)
{
    if (!is_for_this_system(env) || !ce_plan_has(&env->plan, "nvcc:bin"))
        return;
    const char *below = ce_os_is_windows() ? "bin/nvcc.exe" : "bin/nvcc";
    const char *nvcc = ce_path(arena, env->prefix, below);
    ce_file_info file = ce_os_stat(nvcc);
    const char *state = "is not executable";
    if (file.kind != CE_FILE_REGULAR)
        state = ce_ok(ce_check_visible(nvcc)) ? "is missing" : "is out of reach";
    else if (!file.size && !env->adopted)
        state = "is empty";
    else if (ce_os_can_run(nvcc) || !check_mount(arena, env, nvcc, faults))
        return;
    ce_env_fault fault = {.kind = CE_FAULT_NVCC,
                          .brief = ce_format(arena, "nvcc %s", state),
                          .summary = ce_format(arena, "the nvcc of %s, %s, %s", env->name,
                                               ce_os_native_path(arena, nvcc), state)};
    if (env->adopted) {
        /* The toolkit's owner may have taken its compiler away on purpose. */
        fault.tolerated = true;
        fault.cure = "another toolkit's nvcc may run instead, so mend that toolkit, or run "
                     "`cudaenv adopt` on it again";
        CE_PUSH(arena, *faults, fault);
    } else if (was_a_program(arena, env, below)) {
        CE_PUSH(arena, *faults, with_repair(arena, env, fault));
    }
}

/* The rest of the table's line that starts so, or NULL. */
static const char *table_value(ce_arena *arena, const char *table, const char *start)
{
    const char *line = strstr(table, start);
    if (!line)
        return NULL;
    line += strlen(start);
    const char *cell = ce_strndup(arena, line, strcspn(line, "\n"));
    return ce_replace(arena, ce_replace(arena, cell, "%0A", "\n"), "%25", "%");
}

/* The folder or name that the scripts were written for, if that is another. Two paths to one
 * folder are no move, and a table that cannot be read is for `verify` to report. */
static const char *former_place(ce_arena *arena, const ce_env *env)
{
    char *table = NULL;
    if (!ce_ok(ce_read_file(arena, ce_path(arena, env->folder, CE_VARIABLES_PATH), LARGEST_TABLE,
                            &table, NULL)))
        return NULL;
    const char *prefix = table_value(arena, table, "\nprefix\t\t");
    const char *name = table_value(arena, table, "\nset\t" CE_ACTIVE_VARIABLE "\t");
    if (prefix && !ce_streq(prefix, ce_os_native_path(arena, env->prefix))) {
        ce_file_info was = ce_os_stat(prefix), is = ce_os_stat(env->prefix);
        if (was.kind == CE_FILE_NONE || was.device != is.device || was.inode != is.inode)
            return prefix;
    }
    return name && !ce_streq_case(name, env->name) ? name : NULL;
}

bool ce_env_has_moved(ce_ctx *ctx, const ce_env *env)
{
    return former_place(ctx->arena, env) != NULL;
}

bool ce_env_may_move(ce_ctx *ctx, const ce_env *env)
{
    return !ce_exists(ce_path(ctx->arena, env->folder, CE_ACTIVATION_PATH));
}

void ce_warn_of_faults(ce_ctx *ctx, ce_env_faults faults)
{
    for (size_t i = 0; i < faults.len; i++)
        ce_warn(ctx, "%s; %s", faults.at[i].summary, faults.at[i].cure);
}

static ce_env_faults faults_of_running(ce_ctx *ctx, const ce_env *env)
{
    ce_env_faults faults = {0};
    check_site(ctx, env, &faults);
    if (!faults.len)
        check_nvcc(ctx->arena, env, &faults);
    return faults;
}

ce_env_faults ce_env_find_faults(ce_ctx *ctx, const ce_env *env)
{
    ce_arena *arena = ctx->arena;
    /* ce_env_check_usable() reports an adopted toolkit that is gone. */
    if (!ce_is_folder(env->prefix))
        return (ce_env_faults){0};
    ce_env_faults faults = faults_of_running(ctx, env);
    if (!faults.len || faults.at[0].kind != CE_FAULT_NOEXEC)
        check_mount(arena, env, env->prefix, &faults);
    const char *former = former_place(arena, env);
    if (former) {
        ce_env_fault fault = {
            .kind = CE_FAULT_MOVED,
            .brief = "moved",
            .tolerated = ce_env_may_move(ctx, env),
            .summary = ce_format(arena, "%s was moved or renamed, and its scripts still name %s",
                                 env->name, former)};
        CE_PUSH(arena, faults, with_repair(arena, env, fault));
    }
    return faults;
}

ce_error *ce_env_check_runs(ce_ctx *ctx, const ce_env *env)
{
    ce_env_faults faults = faults_of_running(ctx, env);
    if (!faults.len || faults.at[0].tolerated) {
        ce_warn_of_faults(ctx, faults);
        return NULL;
    }
    return ce_hint(ce_fail(CE_FAILED, "%s", faults.at[0].summary), "%s", faults.at[0].cure);
}
