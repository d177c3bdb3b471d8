#include "shell/notices.h"

#include "base/path.h"
#include "platform/desktop.h"
#include "platform/os.h"
#include "prefix/place.h"

enum { LARGEST_CONFIG = 1024 * 1024 };

static const char *registry(ce_arena *arena, ce_scope scope, const char *key, const char *name)
{
    ce_stored_text value;
    return ce_ok(ce_os_registry_read(arena, scope, key, name, &value)) ? value.text : NULL;
}

static const char *group_policy(ce_arena *arena, ce_scope scope, bool core)
{
    const char *key = core ? "Software\\Policies\\Microsoft\\PowerShellCore"
                           : "Software\\Policies\\Microsoft\\Windows\\PowerShell";
    if (ce_streq(registry(arena, scope, key, "EnableScripts"), "0"))
        return "Restricted";
    return registry(arena, scope, key, "ExecutionPolicy");
}

/* PowerShell 7 keeps what Set-ExecutionPolicy chose in a file, in the user's folder or its own. */
static const char *core_policy(ce_arena *arena, ce_scope scope)
{
    const char *folder = NULL;
    if (scope == CE_SCOPE_USER) {
        const char *user = ce_os_folder(arena, CE_FOLDER_USER);
        folder = user ? ce_path(arena, user, "Documents/PowerShell") : NULL;
    } else {
        const char *program = ce_os_which(arena, "pwsh", NULL);
        folder = program ? ce_path_parent(arena, program) : NULL;
    }
    char *text = NULL;
    json_t *config = NULL;
    if (!folder ||
        !ce_ok(ce_read_text(arena, ce_path(arena, folder, "powershell.config.json"), LARGEST_CONFIG,
                            &text)) ||
        !ce_ok(ce_json_parse(arena, text, &config)))
        return NULL;
    return ce_json_get(config, "Microsoft.PowerShell:ExecutionPolicy");
}

static const char *chosen_policy(ce_arena *arena, ce_scope scope, bool core)
{
    return core ? core_policy(arena, scope)
                : registry(arena, scope,
                           "Software\\Microsoft\\PowerShell\\1\\ShellIds\\Microsoft.PowerShell",
                           "ExecutionPolicy");
}

static const char *default_policy(ce_arena *arena, bool core)
{
    const char *edition =
        registry(arena, CE_SCOPE_MACHINE, "Software\\Microsoft\\Windows NT\\CurrentVersion",
                 "InstallationType");
    return core || (edition && ce_starts_with(edition, "Server")) ? "RemoteSigned" : "Restricted";
}

const char *ce_policy_notice(ce_arena *arena, const char *program)
{
    const char *name = ce_path_name(ce_replace(arena, program, "\\", "/"));
    bool core = ce_starts_with_case(name, "pwsh");
    if (!ce_os_is_windows() || !(core || ce_starts_with_case(name, "powershell")))
        return NULL;
    /* In PowerShell's own order. The first two are the administrator's. */
    const char *policies[] = {
        group_policy(arena, CE_SCOPE_MACHINE, core),
        group_policy(arena, CE_SCOPE_USER, core),
        ce_os_getenv(arena, "PSExecutionPolicyPreference"),
        chosen_policy(arena, CE_SCOPE_USER, core),
        chosen_policy(arena, CE_SCOPE_MACHINE, core),
        default_policy(arena, core),
    };
    size_t first = 0;
    while (first + 1 < CE_COUNT(policies) &&
           (ce_is_empty(policies[first]) || ce_streq_case(policies[first], "Undefined")))
        first++;
    if (!ce_streq_case(policies[first], "Restricted") &&
        !ce_streq_case(policies[first], "AllSigned"))
        return NULL;
    return ce_format(arena,
                     "PowerShell's execution policy is %s, so it runs neither your profile nor "
                     "activate.ps1. `cudaenv shell` and `cudaenv link` need no script. %s",
                     policies[first],
                     first < 2 ? "A group policy sets it, so only an administrator can change it"
                               : "To allow scripts, run `Set-ExecutionPolicy -Scope CurrentUser "
                                 "RemoteSigned`");
}

/* The name of a file that both have, or NULL. */
static const char *shared_name(ce_arena *arena, const ce_env *env, const char *folder)
{
    const char *places[] = {"bin", ce_path(arena, "bin", ce_machine_folder(env->plan.platform))};
    const char *real = ce_os_realpath(arena, folder), *own = ce_os_realpath(arena, env->prefix);
    if (!real || !own || ce_path_below(real, own))
        return NULL;
    for (size_t i = 0; i < CE_COUNT(places); i++) {
        ce_strs names = {0};
        ce_error_free(ce_os_list(arena, ce_path(arena, own, places[i]), &names));
        for (size_t j = 0; j < names.len; j++)
            if ((ce_glob("*.dll", names.at[j]) || ce_glob("*.exe", names.at[j])) &&
                ce_is_file(ce_path(arena, real, names.at[j])))
                return names.at[j];
    }
    return NULL;
}

const char *ce_system_path_notice(ce_arena *arena, const ce_env *env)
{
    ce_stored_text path;
    if (!ce_ok(ce_os_desktop_variable(arena, CE_SCOPE_MACHINE, "PATH", &path)))
        return NULL;
    ce_strs folders = ce_split(arena, ce_os_expand(arena, path), ";");
    for (size_t i = 0; i < folders.len; i++) {
        const char *name = shared_name(arena, env, ce_replace(arena, folders.at[i], "\"", ""));
        if (name)
            return ce_format(arena,
                             "%s is on the system PATH, which comes before yours, so programs "
                             "started from the desktop get its %s. Start them with `cudaenv shell "
                             "%s` or `cudaenv run`, or tie a Python to it with `cudaenv link %s`",
                             folders.at[i], name, env->name, env->name);
    }
    return NULL;
}
