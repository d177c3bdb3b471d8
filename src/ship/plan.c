/* From the programs that the user names to a shipment. */
#include "ship/steps.h"

#include "base/embedded.h"
#include "base/path.h"
#include "doctor/why/steps.h"
#include "platform/os.h"
#include "resolve/fit.h"
#include "shell/activation.h"
#include "shell/shell.h"

static ce_error *read_program(ce_shipping *s, const char *typed, ce_module *out)
{
    const char *path = ce_os_absolute(s->arena, typed), *shown = ce_os_native_path(s->arena, path);
    if (s->out->windows && !ce_exists(path) && ce_is_file(ce_format(s->arena, "%s.exe", path)))
        path = ce_format(s->arena, "%s.exe", path);
    CE_TRY(ce_check_visible(path));
    *out = ce_loader_read(&s->why.loader, path);
    if (out->state == CE_MODULE_MISSING)
        return ce_hint(ce_fail(ce_exists(path) ? CE_BAD_INPUT : CE_NOT_FOUND, "%s %s", shown,
                               ce_exists(path) ? "is not a file" : "does not exist"),
                       "name each program by its path, as in `cudaenv ship build/app -o dist`");
    if (!out->binary)
        return ce_hint(ce_fail(CE_BAD_INPUT, "cannot ship %s: %s", shown, out->problem),
                       "name a compiled program; for a script, name the program that it starts");
    if (!out->binary->program)
        return ce_hint(ce_fail(CE_BAD_INPUT, "%s is not a program", shown),
                       "name the program that loads it, and the library with --library");
    const char *platform = s->env->plan.platform;
    const char *arch = ce_ends_with(platform, "arm64") ? "aarch64" : ce_platform_arch(platform);
    bool windows = out->binary->kind == CE_BINARY_PE;
    if (windows != s->out->windows || !ce_streq(out->binary->arch, arch))
        return ce_hint(ce_fail(CE_CONFLICT, "%s is for %s on %s, and the environment %s is for %s",
                               shown, windows ? "Windows" : "Linux", out->binary->arch,
                               s->env->name, platform),
                       "name an environment for that platform with --name");
    return NULL;
}

static ce_error *add_launcher(ce_shipping *s, const ce_module *program)
{
    ce_strs_add(s->arena, &s->out->programs, program->name);
    if (ce_matches_any(CE_STRS(s->arena, "lib", "licenses", CE_SHIP_NOTE, CE_SHIP_RECORD),
                       program->name))
        return ce_hint(
            ce_fail(CE_BAD_INPUT, "the folder has its own use for the name %s", program->name),
            "rename the program");
    if (s->out->windows)
        return NULL;
    const char *text = ce_replace(s->arena, ce_embedded("ship/templates/launcher.sh"), "@PROGRAM@",
                                  ce_sh.quote(s->arena, ce_path(s->arena, "lib", program->name)));
    return ce_ship_add(s, (ce_shipped_file){.kind = CE_SHIPPED_LAUNCHER,
                                            .path = program->name,
                                            .source = program->path,
                                            .binary = program->binary,
                                            .text = text,
                                            .size = (int64_t)strlen(text)});
}

/* A program that was built with a later release may call what the environment's libraries lack. */
static ce_error *check_symbols(ce_shipping *s, ce_process *process)
{
    /* This machine's driver says nothing about the one that will run the program. */
    for (size_t i = 1; i < process->modules.len; i++) {
        ce_module *m = process->modules.at[i];
        if (ce_ship_origin(s, m) == CE_FROM_DRIVER)
            m->state = CE_MODULE_ASSUMED;
    }
    s->why.processes.len = s->diagnosis.findings.len = 0;
    CE_PUSH(s->arena, s->why.processes, *process);
    ce_why_check_symbols(&s->why, process);
    for (size_t i = 0; i < s->diagnosis.findings.len; i++) {
        const ce_finding *finding = &s->diagnosis.findings.at[i];
        if (finding->cause == CE_CAUSE_SYMBOL_MISMATCH && finding->severity == CE_SEVERITY_ERROR)
            return ce_hint(ce_fail(CE_CONFLICT, "%s", finding->summary),
                           "build it again inside `cudaenv run %s`, or name the environment that "
                           "it was built in with --name",
                           s->env->name);
        ce_ship_warn(s, "%s", finding->summary);
    }
    return NULL;
}

static ce_error *take_programs(ce_shipping *s, ce_strs programs)
{
    ce_process *processes = ce_alloc(s->arena, programs.len * sizeof *processes);
    for (size_t i = 0; i < programs.len; i++) {
        ce_module program;
        CE_TRY(read_program(s, programs.at[i], &program));
        CE_TRY(add_launcher(s, &program));
        processes[i] = ce_loader_load(&s->why.loader, program);
        CE_TRY(ce_ship_take(s, &processes[i], processes[i].modules.at[0], (ce_shipped_file){0}));
    }
    CE_TRY(ce_ship_refuse_lacking(s));
    for (size_t i = 0; i < programs.len; i++)
        CE_TRY(check_symbols(s, &processes[i]));
    return NULL;
}

static ce_error *start(ce_shipping *s)
{
    CE_TRY(ce_env_check_usable(s->ctx, s->env));
    CE_TRY(ce_diagnosis_start(s->ctx, &s->diagnosis));
    ce_diagnosis_on(&s->diagnosis, s->out->windows);
    CE_TRY(ce_why_start(&s->diagnosis, &s->why));
    s->folders = ce_ship_library_folders(s->ctx, s->env);
    s->why.loader.ignores_preloads = true;
    for (size_t i = 0; i < s->folders.len; i++)
        CE_PUSH(s->arena, s->why.loader.activated,
                (ce_search_folder){.path = s->folders.at[i], .via = "the environment"});
    return NULL;
}

ce_error *ce_shipment_plan(ce_ctx *ctx, const ce_env *env, const ce_ship_request *request,
                           ce_shipment *out)
{
    ce_arena *arena = ctx->arena;
    *out = (ce_shipment){.folder = ce_os_absolute(arena, request->folder),
                         .env = env,
                         .windows = ce_platform_is_windows(env->plan.platform)};
    CE_TRY(ce_ship_folder_check(arena, out->folder));
    ce_shipping *s = CE_NEW(arena, ce_shipping);
    *s = (ce_shipping){.ctx = ctx, .arena = arena, .env = env, .out = out, .by_path.arena = arena};
    CE_TRY(start(s));
    CE_TRY(take_programs(s, request->programs));
    for (size_t i = 0; i < request->libraries.len; i++)
        CE_TRY(ce_ship_take_named(s, request->libraries.at[i]));
    CE_TRY(ce_ship_refuse_lacking(s));
    CE_TRY(ce_ship_take_opened(s));
    CE_TRY(ce_ship_add_licenses(s));
    return ce_ship_find_needs(s);
}
