#include "features/python/interpreter.h"

#include "base/embedded.h"
#include "base/json.h"
#include "base/path.h"
#include "base/version.h"
#include "platform/os.h"
#include "platform/presence.h"

enum { LARGEST_CONFIG = 1024 * 1024, ANSWER_MS = 30 * 1000 };

static void set_version(ce_arena *arena, ce_python *python, const char *version, bool threaded)
{
    python->version = ce_version_head(arena, version, CE_MIN(ce_version_parts(version), 3));
    if (ce_version_part(version, 0) == 3)
        python->tag = ce_format(arena, "cp3%d%s", ce_version_part(version, 1), threaded ? "t" : "");
}

static void add_site(ce_arena *arena, ce_python *python, const char *folder)
{
    bool own = python->root && ce_path_below(folder, python->root);
    if (ce_is_folder(folder) || (own && ce_is_out_of_sight(folder)))
        ce_strs_add(arena, &python->sites, ce_os_absolute(arena, folder));
}

/* Reads the version from python3.11 or python3.13t. */
static bool version_from_name(ce_arena *arena, ce_python *python, const char *name)
{
    if (!ce_glob("python?.*", name) || !ce_is_digit(name[6]) || !ce_is_digit(name[8]))
        return false;
    set_version(arena, python, name + 6, ce_ends_with(name, "t"));
    return true;
}

/* Windows names no folder after the version, but has python311.dll. */
static void version_from_files(ce_arena *arena, ce_python *python, const char *root)
{
    ce_strs names = ce_list_matching(arena, root, "python??*.dll");
    for (size_t i = 0; i < names.len && !python->version; i++)
        if (ce_is_digit(names.at[i][6]) && ce_is_digit(names.at[i][7]))
            set_version(arena, python, ce_format(arena, "%c.%s", names.at[i][6], names.at[i] + 7),
                        false);
    names = ce_list_matching(arena, ce_path(arena, root, "lib"), "python?.*");
    for (size_t i = 0; i < names.len && !python->version; i++) {
        const char *folder = ce_path(arena, root, "lib", names.at[i]);
        /* conda links python3.1 to python3.10. */
        if (ce_os_lstat(folder).kind == CE_FILE_FOLDER)
            version_from_name(arena, python, names.at[i]);
    }
}

static const char *library_name(ce_arena *arena, const ce_python *python)
{
    bool threaded = python->tag && ce_ends_with(python->tag, "t");
    return ce_format(arena, "python%s%s", ce_version_head(arena, python->version, 2),
                     threaded ? "t" : "");
}

static void add_sites_below(ce_arena *arena, ce_python *python, const char *root)
{
    const char *name = library_name(arena, python);
    if (python->windows) {
        add_site(arena, python, ce_path(arena, root, "Lib/site-packages"));
        return;
    }
    add_site(arena, python, ce_path(arena, root, "local/lib", name, "dist-packages"));
    add_site(arena, python, ce_path(arena, root, "local/lib64", name, "site-packages"));
    add_site(arena, python, ce_path(arena, root, "local/lib", name, "site-packages"));
    add_site(arena, python, ce_path(arena, root, "lib", name, "site-packages"));
    if (ce_os_lstat(ce_path(arena, root, "lib64")).kind == CE_FILE_FOLDER)
        add_site(arena, python, ce_path(arena, root, "lib64", name, "site-packages"));
    add_site(arena, python, ce_path(arena, root, "lib/python3/dist-packages"));
}

static void add_user_site(ce_arena *arena, ce_python *python)
{
    const char *home = ce_os_folder(arena, python->windows ? CE_FOLDER_CONFIG : CE_FOLDER_USER);
    if (!home || !ce_is_empty(ce_os_getenv(arena, "PYTHONNOUSERSITE")))
        return;
    const char *below =
        python->windows ? ce_format(arena, "Python/Python%d%d", ce_version_part(python->version, 0),
                                    ce_version_part(python->version, 1))
                        : ce_path(arena, ".local/lib", library_name(arena, python));
    add_site(arena, python, ce_path(arena, home, below, "site-packages"));
}

static const char *config_value(ce_arena *arena, ce_strs lines, const char *key)
{
    for (size_t i = 0; i < lines.len; i++) {
        size_t end = strcspn(lines.at[i], "=");
        if (lines.at[i][end] &&
            ce_streq_case(ce_trim(arena, ce_strndup(arena, lines.at[i], end)), key))
            return ce_trim(arena, lines.at[i] + end + 1);
    }
    return NULL;
}

bool ce_is_python_environment(ce_arena *arena, const char *folder)
{
    const char *config = ce_path(arena, folder, "pyvenv.cfg");
    return ce_is_file(config) || ce_is_folder(ce_path(arena, folder, "conda-meta")) ||
           (ce_is_folder(folder) && ce_is_out_of_sight(config));
}

/* Python passes over the system's folders when they are closed, but an environment whose own cannot
 * be listed would seem to hold no packages. */
static ce_error *check_own_sites(ce_arena *arena, const ce_python *python)
{
    for (size_t i = 0; i < python->sites.len; i++) {
        ce_strs names;
        if (ce_path_below(python->sites.at[i], python->root))
            CE_TRY(ce_hint(ce_os_list(arena, python->sites.at[i], &names),
                           "make that environment readable, or name another"));
    }
    return NULL;
}

static ce_error *read_environment(ce_arena *arena, const char *root, ce_python *out)
{
    static const char *const programs[] = {"bin/python", "bin/python3", "Scripts/python.exe",
                                           "python.exe"};
    bool virtual = false;
    CE_TRY(ce_hint(ce_look_for(ce_path(arena, root, "pyvenv.cfg"), &virtual),
                   "ask its owner to let you enter every folder on that path"));
    *out = (ce_python){.root = root, .conda = !virtual};
    for (size_t i = 0; i < CE_COUNT(programs) && !out->program; i++)
        if (ce_exists(ce_path(arena, root, programs[i])))
            out->program = ce_path(arena, root, programs[i]);
    out->windows = ce_is_folder(ce_path(arena, root, "Lib/site-packages"));
    char *text = NULL;
    if (!out->conda)
        CE_TRY(ce_read_text(arena, ce_path(arena, root, "pyvenv.cfg"), LARGEST_CONFIG, &text));
    ce_strs lines = ce_split(arena, text, "\n");
    const char *stated = config_value(arena, lines, "version_info");
    stated = stated ? stated : config_value(arena, lines, "version");
    if (stated && ce_is_digit(*stated)) {
        const char *threaded = ce_format(arena, "lib/python%st", ce_version_head(arena, stated, 2));
        set_version(
            arena, out, stated,
            ce_is_folder(ce_path(arena, root, threaded)) ||
                ce_list_matching(arena, ce_path(arena, root, "Scripts"), "python3*t.exe").len);
    }
    version_from_files(arena, out, root);
    if (!out->version)
        return ce_hint(ce_fail(CE_BAD_INPUT, "%s holds no Python", ce_os_native_path(arena, root)),
                       "install Python into it, or name another environment");
    ce_strs pypy = ce_list_matching(arena, ce_path(arena, root, "lib"), "pypy*");
    if (pypy.len) {
        out->tag = NULL;
        add_site(arena, out, ce_path(arena, root, "lib", pypy.at[0], "site-packages"));
    }
    add_sites_below(arena, out, root);
    const char *home = config_value(arena, lines, "home");
    bool open = ce_streq_case(config_value(arena, lines, "include-system-site-packages"), "true");
    if (open || out->conda)
        add_user_site(arena, out);
    if (open && home)
        add_sites_below(arena, out, out->windows ? home : ce_path_parent(arena, home));
    return check_own_sites(arena, out);
}

static ce_error *not_python(ce_arena *arena, const char *path, const char *why)
{
    return ce_hint(ce_fail(CE_BAD_INPUT, "%s is not a Python interpreter%s",
                           ce_os_native_path(arena, path), why),
                   "name a python program, or the folder of a virtual or conda environment");
}

static ce_error *judge_by_files(ce_arena *arena, const char *program, ce_python *out)
{
    const char *real = ce_os_realpath(arena, program);
    real = real ? real : program;
    *out = (ce_python){.program = program, .windows = ce_ends_with_case(program, ".exe")};
    const char *root = ce_path_parent(arena, real);
    root = out->windows ? root : ce_path_parent(arena, root);
    if (!version_from_name(arena, out, ce_path_name(real)) &&
        ce_starts_with_case(ce_path_name(real), "python"))
        version_from_files(arena, out, root);
    if (!out->version)
        return not_python(arena, program, ", or only starts one");
    add_user_site(arena, out);
    add_sites_below(arena, out, root);
    return NULL;
}

static ce_error *ask(ce_arena *arena, const char *program, ce_python *out)
{
    /* With -c the current folder comes first on the path, and a json.py there would be run. */
    const char *script = ce_format(arena, "import sys; del sys.path[:sys.path[0] == '']\n%s",
                                   ce_embedded("features/python/templates/describe.py"));
    ce_spawn spawn = {.argv = CE_STRS(arena, program, "-E", "-c", script), .timeout_ms = ANSWER_MS};
    ce_spawn_result result;
    CE_TRY(ce_os_run(arena, &spawn, &result));
    const char *mark = "\ncudaenv:", *answer = strstr(result.output, mark);
    json_t *facts = NULL;
    if (answer) {
        answer += strlen(mark);
        CE_TRY(ce_json_parse(arena, ce_strndup(arena, answer, strcspn(answer, "\n")), &facts));
    }
    const char *own = ce_json_get(facts, "program");
    if (ce_is_empty(own) || !ce_version_valid(ce_json_get(facts, "version")))
        return not_python(arena, program, ", or does not start");
    *out = (ce_python){.program = ce_os_absolute(arena, own), .windows = ce_os_is_windows()};
    set_version(arena, out, ce_json_get(facts, "version"), ce_json_get_bool(facts, "threaded"));
    if (!ce_json_get_bool(facts, "cpython"))
        out->tag = NULL;
    ce_strs sites = ce_json_get_strs(arena, facts, "sites");
    for (size_t i = 0; i < sites.len; i++)
        add_site(arena, out, sites.at[i]);
    return NULL;
}

/* The environment that holds a program, or NULL. Links are not followed: a virtual environment's
 * python is a link that leads out of it. */
static const char *environment_of(ce_arena *arena, const char *program)
{
    const char *folder = ce_path_parent(arena, program), *name = ce_path_name(program);
    if (!ce_starts_with_case(name, "python") && !ce_starts_with_case(name, "pypy"))
        return NULL;
    for (int up = 0; up < 2; up++, folder = ce_path_parent(arena, folder))
        if (ce_is_python_environment(arena, folder))
            return folder;
    return NULL;
}

static ce_error *open_program(ce_arena *arena, const char *program, ce_python_access access,
                              ce_python *out)
{
    const char *root = environment_of(arena, program);
    if (root)
        return read_environment(arena, root, out);
    if (access == CE_PYTHON_FILES_ONLY)
        return judge_by_files(arena, program, out);
    CE_TRY(ask(arena, program, out));
    /* A launcher, such as pyenv's, may have started an environment's interpreter. */
    root = environment_of(arena, out->program);
    return root ? read_environment(arena, root, out) : NULL;
}

/* The version alone serves for planning, so an interpreter that does not start is left out. */
static void open_version(ce_arena *arena, const char *version, ce_python_access access,
                         ce_python *out)
{
    const char *series = ce_version_head(arena, version, 2);
    const char *tries[] = {ce_python_active(arena),
                           ce_os_which(arena, ce_format(arena, "python%s", series), NULL)};
    for (size_t i = 0; i < CE_COUNT(tries); i++)
        if (tries[i] &&
            ce_ok(ce_is_folder(tries[i]) ? read_environment(arena, tries[i], out)
                                         : open_program(arena, tries[i], access, out)) &&
            ce_version_in(out->version, series))
            return;
    *out = (ce_python){0};
    set_version(arena, out, version, false);
}

static bool is_version(const char *name)
{
    return ce_version_valid(name) && ce_version_parts(name) > 1;
}

static ce_error *no_python(const char *where)
{
    return ce_hint(ce_fail(CE_NOT_FOUND, "there is no Python at %s", where),
                   "name a python program, or the folder of a virtual or conda environment");
}

ce_error *ce_python_open_named(ce_ctx *ctx, const char *name, ce_python *out)
{
    if (is_version(name)) {
        open_version(ctx->arena, name, CE_PYTHON_MAY_RUN, out);
        return NULL;
    }
    const char *program = strpbrk(name, "/\\") ? NULL : ce_os_which(ctx->arena, name, NULL);
    if (!program)
        return no_python(name);
    return open_program(ctx->arena, ce_os_absolute(ctx->arena, program), CE_PYTHON_MAY_RUN, out);
}

ce_error *ce_python_open(ce_ctx *ctx, const char *where, ce_python_access access, ce_python *out)
{
    ce_arena *arena = ctx->arena;
    const char *path = ce_os_absolute(arena, where);
    if (ce_is_python_environment(arena, path))
        return read_environment(arena, path, out);
    if (is_version(where)) {
        open_version(arena, where, access, out);
        return NULL;
    }
    const char *program = strpbrk(where, "/\\") ? NULL : ce_os_which(arena, where, NULL);
    if (!program && ce_is_folder(path))
        return not_python(arena, path, " or environment");
    if (!program && !ce_exists(path)) {
        CE_TRY(ce_check_visible(path));
        return no_python(where);
    }
    return open_program(arena, program ? ce_os_absolute(arena, program) : path, access, out);
}

const char *ce_python_active(ce_arena *arena)
{
    static const char *const variables[] = {"VIRTUAL_ENV", "CONDA_PREFIX"};
    for (size_t i = 0; i < CE_COUNT(variables); i++) {
        const char *root = ce_os_getenv(arena, variables[i]);
        if (!ce_is_empty(root) && ce_is_python_environment(arena, root))
            return ce_os_absolute(arena, root);
    }
    /* On Windows python3 is usually a stub that opens the Store. */
    const char *program = ce_os_which(arena, ce_os_is_windows() ? "python" : "python3", NULL);
    return program ? program : ce_os_which(arena, "python", NULL);
}
