#include "features/python/pip_command.h"

#include "base/path.h"
#include "base/text.h"
#include "config/command_word.h"
#include "platform/file.h"
#include "platform/os.h"

static const char *installer(ce_arena *arena, const ce_pip_job *job, bool windows)
{
    const ce_python *python = job->python;
    if (!python || !python->program)
        return "python -m pip install";
    bool has_pip = ce_package_find(ce_python_packages(arena, python), "pip") != NULL;
    if (!job->is_active || (python->root && !has_pip))
        return ce_pip_install_words(arena, python->program, has_pip ? NULL : python->root, windows);
    /* Outside an environment, Linux may have only python3. */
    bool is_python3 = !python->root && ce_streq(ce_path_name(python->program), "python3") &&
                      !ce_os_which(arena, "python", NULL);
    return is_python3 ? "python3 -m pip install" : "python -m pip install";
}

void ce_pip_add_route(ce_arena *arena, const ce_supply_route *route, ce_pip_job *job)
{
    if (route->option) {
        CE_PUSH(arena, job->routes, *route);
        job->has_password |= !ce_streq(route->url, ce_redact(arena, route->url));
    }
    if (route->requirement.name)
        ce_strs_add(arena, &job->packages, ce_requirement_text(arena, &route->requirement));
    for (size_t i = 0; i < route->limits.len; i++)
        ce_strs_add(arena, &job->packages, ce_requirement_text(arena, &route->limits.at[i]));
}

static void add_word(ce_buf *command, const char *word, bool windows)
{
    ce_buf_format(command, " %s", ce_pasted_word(command->arena, word, windows));
}

static void add_index(ce_buf *command, const ce_supply_route *route, bool windows)
{
    add_word(command, route->option, windows);
    add_word(command, ce_redact(command->arena, route->url), windows);
    if (route->trusted_host) {
        add_word(command, "--trusted-host", windows);
        add_word(command, route->trusted_host, windows);
    }
}

static const char *makers_command(ce_arena *arena, const char *start, const ce_supply_route *route,
                                  bool windows)
{
    ce_buf command = {.arena = arena};
    /* Without a local version, another build of the release would pass for installed. */
    bool exact = route->requirement.local && !route->companions.len;
    ce_buf_format(&command, "%s --no-deps%s", start, exact ? "" : " --force-reinstall");
    if (route->option)
        add_index(&command, route, windows);
    add_word(&command, ce_requirement_text(arena, &route->requirement), windows);
    for (size_t i = 0; i < route->companions.len; i++)
        add_word(&command, ce_requirement_text(arena, &route->companions.at[i]), windows);
    return ce_buf_text(&command);
}

static const char *add_command(ce_arena *arena, const ce_pip_job *job, bool windows)
{
    ce_buf command = {.arena = arena};
    ce_buf_add(&command, "cudaenv add");
    for (size_t i = 0; i < job->extensions.len; i++)
        add_word(&command, job->extensions.at[i], windows);
    if (!job->is_active && job->python && job->python->root) {
        add_word(&command, "--python", windows);
        add_word(&command, ce_os_native_path(arena, job->python->root), windows);
    }
    return ce_buf_text(&command);
}

ce_strs ce_pip_commands(ce_arena *arena, const ce_pip_job *job)
{
    ce_strs commands = {0};
    if (!job->files.len && !job->wheels.len && !job->packages.len)
        return commands;
    bool windows = ce_platform_is_windows(job->platform);
    const char *start = installer(arena, job, windows);
    for (size_t i = 0; i < job->routes.len; i++)
        CE_PUSH(arena, commands, makers_command(arena, start, &job->routes.at[i], windows));
    ce_buf rest = {.arena = arena};
    if (job->environment)
        ce_buf_format(&rest, "cudaenv run %s -- %s --no-cache-dir", job->environment, start);
    else
        ce_buf_add(&rest, start);
    for (size_t i = 0; i < job->files.len; i++) {
        add_word(&rest, "-r", windows);
        add_word(&rest, ce_os_native_path(arena, job->files.at[i]), windows);
    }
    for (size_t i = 0; i < job->wheels.len; i++)
        add_word(&rest, ce_os_native_path(arena, job->wheels.at[i]), windows);
    for (size_t i = 0; i < job->packages.len; i++)
        add_word(&rest, job->packages.at[i], windows);
    CE_PUSH(arena, commands, ce_buf_text(&rest));
    if (job->extensions.len)
        CE_PUSH(arena, commands, add_command(arena, job, windows));
    return commands;
}
