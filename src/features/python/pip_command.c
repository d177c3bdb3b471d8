#include "features/python/pip_command.h"

#include "base/path.h"
#include "base/text.h"
#include "platform/file.h"
#include "platform/os.h"
#include "shell/shell.h"

const char *ce_pasted_word(ce_arena *arena, const char *text, bool windows)
{
    bool plain = true;
    for (const char *c = text; *c; c++)
        plain &= ce_is_alpha(*c) || ce_is_digit(*c) || strchr(windows ? "._-:/\\" : "._-+=:/", *c);
    if (plain)
        return text;
    return windows ? ce_format(arena, "\"%s\"", text) : ce_sh.quote(arena, text);
}

/* PowerShell takes a command that starts with a quote for a string, so the root stays outside. */
static const char *program_word(ce_arena *arena, const char *program, bool windows)
{
    const char *path = ce_os_native_path(arena, program);
    size_t root = strcspn(path, "/\\");
    root += strspn(path + root, "/\\");
    return ce_format(arena, "%.*s%s", (int)root, path, ce_pasted_word(arena, path + root, windows));
}

static bool was_made_by_uv(ce_arena *arena, const char *root)
{
    char *text;
    return ce_ok(ce_read_text(arena, ce_path(arena, root, "pyvenv.cfg"), CE_LARGEST_METADATA,
                              &text)) &&
           (ce_starts_with(text, "uv =") || strstr(text, "\nuv ="));
}

static const char *installer(ce_arena *arena, const ce_pip_job *job, bool windows)
{
    const ce_python *python = job->python;
    if (!python || !python->program)
        return "python -m pip install";
    if (python->root && was_made_by_uv(arena, python->root) &&
        !ce_package_find(ce_python_packages(arena, python), "pip"))
        return ce_format(arena, "uv pip install --python %s",
                         ce_pasted_word(arena, ce_os_native_path(arena, python->program), windows));
    /* Outside an environment, Linux may have only python3. */
    bool is_python3 = !python->root && ce_streq(ce_path_name(python->program), "python3");
    const char *active = is_python3 ? "python3" : "python";
    return ce_format(arena, "%s -m pip install",
                     job->is_active ? active : program_word(arena, python->program, windows));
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

static void add_index(ce_buf *command, const char *option, const ce_supply_route *route,
                      bool windows)
{
    add_word(command, option, windows);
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
    add_index(&command, route->option, route, windows);
    add_word(&command, ce_requirement_text(arena, &route->requirement), windows);
    for (size_t i = 0; i < route->companions.len; i++)
        add_word(&command, ce_requirement_text(arena, &route->companions.at[i]), windows);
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
    return commands;
}
