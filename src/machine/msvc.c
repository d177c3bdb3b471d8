#include "machine/msvc.h"

#include "base/json.h"
#include "base/path.h"
#include "base/version.h"
#include "platform/os.h"

#include <stdlib.h>

enum { VSWHERE_LIMIT_MS = 20000 };

/* The compiler's major version ran six ahead of the toolset's, until toolset 13 was skipped. */
const char *ce_toolset_msc(ce_arena *arena, const char *version)
{
    int major = ce_version_part(version, 0);
    return ce_format(arena, "%d%02d", major + (major < 13 ? 6 : 5), ce_version_part(version, 1));
}

static void add_if_present(ce_arena *arena, ce_toolsets *found, const char *version,
                           const char *compiler, ce_strs setup)
{
    if (ce_is_file(compiler) && ce_is_file(setup.at[0]))
        CE_PUSH(arena, *found,
                (ce_toolset){.version = version,
                             .msc = ce_toolset_msc(arena, version),
                             .compiler = compiler,
                             .setup = setup});
}

/* From 2017 on, one installation holds any number of toolsets. */
static void add_installation(ce_arena *arena, ce_toolsets *found, const char *root)
{
    const char *toolsets = ce_path(arena, root, "VC/Tools/MSVC");
    const char *script = ce_path(arena, root, "VC/Auxiliary/Build/vcvarsall.bat");
    ce_strs versions = {0};
    ce_error_free(ce_os_list(arena, toolsets, &versions));
    for (size_t i = 0; i < versions.len; i++) {
        const char *version = versions.at[i];
        if (ce_version_valid(version))
            add_if_present(
                arena, found, version, ce_path(arena, toolsets, version, "bin/Hostx64/x64/cl.exe"),
                CE_STRS(arena, script, "x64", ce_format(arena, "-vcvars_ver=%s", version)));
    }
}

/* Visual Studio's installer keeps vswhere in a fixed place; package managers put one on PATH. */
static void add_installations(ce_arena *arena, ce_toolsets *found)
{
    const char *vswhere = ce_os_which(arena, "vswhere", NULL);
    const char *programs = ce_os_getenv(arena, "ProgramFiles(x86)");
    if (!vswhere && programs)
        vswhere = ce_path(arena, programs, "Microsoft Visual Studio/Installer/vswhere.exe");
    if (!vswhere)
        return;
    ce_spawn spawn = {.argv = CE_STRS(arena, vswhere, "-prerelease", "-products", "*", "-format",
                                      "json", "-utf8"),
                      .timeout_ms = VSWHERE_LIMIT_MS,
                      .discard_errors = true};
    ce_spawn_result result;
    json_t *list = NULL, *installation;
    if (!ce_ok(ce_os_run(arena, &spawn, &result)) ||
        !ce_ok(ce_json_parse(arena, result.output, &list)))
        return;
    size_t index;
    json_array_foreach (list, index, installation) {
        const char *root = ce_json_get(installation, "installationPath");
        if (root)
            add_installation(arena, found, ce_os_absolute(arena, root));
    }
}

/* Up to 2015 each sets a variable such as VS140COMNTOOLS to its Common7\Tools folder. Express
 * editions have only a 32-bit compiler for x64. */
static void add_old_studios(ce_arena *arena, ce_toolsets *found)
{
    ce_strs variables = ce_os_environ(arena);
    for (size_t i = 0; i < variables.len; i++) {
        const char *entry = variables.at[i];
        int64_t tenths = 0;
        if (!ce_glob("VS*0COMNTOOLS=?*", entry) ||
            !ce_parse_count(ce_strndup(arena, entry + 2, strspn(entry + 2, "0123456789")), &tenths))
            continue;
        const char *vc = ce_os_absolute(arena, ce_path(arena, strchr(entry, '=') + 1, "../../VC"));
        const char *host =
            ce_is_file(ce_path(arena, vc, "bin/amd64/cl.exe")) ? "amd64" : "x86_amd64";
        add_if_present(arena, found, ce_format(arena, "%d.0", (int)(tenths / 10 % 100)),
                       ce_path(arena, vc, "bin", host, "cl.exe"),
                       CE_STRS(arena, ce_path(arena, vc, "vcvarsall.bat"), host));
    }
}

static int newest_first(const void *a, const void *b)
{
    return ce_version_compare(((const ce_toolset *)b)->version, ((const ce_toolset *)a)->version);
}

ce_toolsets ce_toolsets_find(ce_arena *arena)
{
    ce_toolsets found = {0};
    if (!ce_os_is_windows())
        return found;
    add_installations(arena, &found);
    add_old_studios(arena, &found);
    if (found.len)
        qsort(found.at, found.len, sizeof *found.at, newest_first);
    return found;
}
