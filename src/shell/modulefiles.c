#include "shell/modulefiles.h"

#include "base/hash.h"
#include "base/path.h"
#include "platform/access.h"
#include "platform/os.h"
#include "platform/presence.h"
#include "prefix/environments.h"
#include "shell/activation.h"

#define SIGNATURE "Written by `cudaenv modulefiles`"
#define DEFAULT_FILE ".modulerc"

enum { LARGEST_MODULE = 1024 * 1024 };

typedef struct {
    const char *name, *text;
} module_file;

typedef struct {
    ce_ctx *ctx;
    const char *folder, *family;
    const char *mark; /* names the home, so that several homes can share the folder */
    CE_VEC(module_file) files;
} writing;

/* Both languages take a backslash before what is special within double quotes. */
static const char *quoted(ce_arena *arena, const char *text, const char *special)
{
    ce_buf out = {.arena = arena};
    for (; *text; text++)
        ce_buf_format(&out, "%s%c", strchr(special, *text) ? "\\" : "", *text);
    return ce_format(arena, "\"%s\"", ce_replace(arena, ce_buf_text(&out), "\n", "\\n"));
}

static void add_lua(ce_buf *out, const ce_variable *variable)
{
    const char *name = variable->name, *value = quoted(out->arena, variable->value, "\\\"");
    if (variable->action == CE_VARIABLE_SET)
        ce_buf_format(out, "pushenv(\"%s\", %s)\n", name, value);
    else if (variable->action == CE_VARIABLE_DEFAULT)
        ce_buf_format(out, "pushenv(\"%s\", os.getenv(\"%s\") or %s)\n", name, name, value);
    else if (ce_streq(name, CE_XLA_FLAGS))
        ce_buf_format(out,
                      "if not string.find(os.getenv(\"%s\") or \"\", \"^[^ -]\") then\n"
                      "  prepend_path(\"%s\", %s, \" \")\nend\n",
                      name, name, value);
    else
        ce_buf_format(out, "prepend_path(\"%s\", %s%s)\n", name, value,
                      variable->action == CE_VARIABLE_FLAG ? ", \" \"" : "");
}

/* No pushenv: Environment Modules has it only from 5.1. */
static void add_tcl(ce_buf *out, const ce_variable *variable)
{
    const char *name = variable->name, *value = quoted(out->arena, variable->value, "\\\"$[]{}");
    if (variable->action == CE_VARIABLE_SET)
        ce_buf_format(out, "setenv %s %s\n", name, value);
    else if (variable->action == CE_VARIABLE_DEFAULT)
        ce_buf_format(out, "if {![info exists ::env(%s)] || $::env(%s) eq %s} {setenv %s %s}\n",
                      name, name, value, name, value);
    else if (ce_streq(name, CE_XLA_FLAGS))
        ce_buf_format(out,
                      "if {![info exists ::env(%s)] || ![regexp {^[^ -]} $::env(%s)]} {\n"
                      "  prepend-path -d \" \" %s %s\n}\n",
                      name, name, name, value);
    else
        ce_buf_format(out, "prepend-path %s%s %s\n",
                      variable->action == CE_VARIABLE_FLAG ? "-d \" \" " : "", name, value);
}

static void add_environment(writing *w, const ce_env *env)
{
    ce_arena *arena = w->ctx->arena;
    ce_buf about = {.arena = arena}, lua = {.arena = arena}, tcl = {.arena = arena};
    ce_buf_format(&about, "CUDA %s", env->plan.toolkit);
    for (size_t i = 0; i < env->plan.libraries.len; i++)
        ce_buf_format(&about, ", %s %s", env->plan.libraries.at[i].name,
                      env->plan.libraries.at[i].version);
    ce_buf_format(&lua, "-- %s\nwhatis(\"%s\")\nhelp(\"%s\")\n", w->mark, ce_buf_text(&about),
                  ce_buf_text(&about));
    ce_buf_format(&tcl,
                  "#%%Module1.0\n# %s\nmodule-whatis \"%s\"\n"
                  "proc ModulesHelp {} {puts stderr \"%s\"}\nconflict %s\n",
                  w->mark, ce_buf_text(&about), ce_buf_text(&about), w->family);
    ce_variables variables = ce_env_variables(w->ctx, env);
    for (size_t i = 0; i < variables.len; i++) {
        /* Lmod removes ".." as text, which gives another folder after a link. */
        const char *value = variables.at[i].value;
        const char *real = strstr(value, "/lib64/../") ? ce_os_realpath(arena, value) : NULL;
        variables.at[i].value = real ? real : value;
        add_lua(&lua, &variables.at[i]);
        add_tcl(&tcl, &variables.at[i]);
    }
    CE_PUSH(
        arena, w->files,
        (module_file){.name = ce_format(arena, "%s.lua", env->name), .text = ce_buf_text(&lua)});
    CE_PUSH(arena, w->files, (module_file){.name = env->name, .text = ce_buf_text(&tcl)});
}

/* Gives NULL when it is absent, and "" when it is nothing that cudaenv could have written. */
static ce_error *read_present(const writing *w, const char *name, const char **out)
{
    const char *path = ce_path(w->ctx->arena, w->folder, name);
    bool there = false;
    CE_TRY(ce_look_for(path, &there));
    *out = there ? "" : NULL;
    if (!ce_is_file(path))
        return NULL;
    char *text = NULL;
    ce_error *err = ce_read_file(w->ctx->arena, path, LARGEST_MODULE, &text, NULL);
    if (ce_is_read_failure(err))
        return ce_hint(err, "make it readable, or give the modules another name with --name");
    *out = ce_ok(err) ? text : "";
    return NULL;
}

/* The site's own choice of a default stands. */
static ce_error *add_default(writing *w, const char *name)
{
    const char *present = NULL;
    CE_TRY(read_present(w, DEFAULT_FILE, &present));
    if (!present || strstr(present, w->mark))
        CE_PUSH(
            w->ctx->arena, w->files,
            (module_file){.name = DEFAULT_FILE,
                          .text = ce_format(w->ctx->arena,
                                            "#%%Module1.0\n# %s\nmodule-version %s/%s default\n",
                                            w->mark, w->family, name)});
    return NULL;
}

static ce_error *write_files(const writing *w, ce_modules *out)
{
    ce_arena *arena = w->ctx->arena;
    CE_VEC(module_file) changes = {0};
    for (size_t i = 0; i < w->files.len; i++) {
        const char *present = NULL;
        CE_TRY(read_present(w, w->files.at[i].name, &present));
        if (present && !strstr(present, SIGNATURE))
            return ce_hint(
                ce_fail(CE_EXISTS, "%s/%s is not cudaenv's", w->folder, w->files.at[i].name),
                "move it away, or give the modules another name with --name");
        if (!ce_streq(present, w->files.at[i].text))
            CE_PUSH(arena, changes, w->files.at[i]);
    }
    ce_os_create_for(CE_READERS_ALL);
    CE_TRY(ce_make_folders(w->folder));
    for (size_t i = 0; i < changes.len; i++) {
        const module_file *file = &changes.at[i];
        CE_TRY(
            ce_replace_file(ce_path(arena, w->folder, file->name), file->text, strlen(file->text)));
        out->changed = true;
    }
    return NULL;
}

static ce_error *remove_stale(const writing *w, ce_modules *out)
{
    ce_arena *arena = w->ctx->arena;
    ce_strs names = {0}, wanted = {0};
    for (size_t i = 0; i < w->files.len; i++)
        CE_PUSH(arena, wanted, w->files.at[i].name);
    CE_TRY(ce_os_list(arena, w->folder, &names));
    for (size_t i = 0; i < names.len; i++) {
        const char *name = names.at[i], *present = NULL;
        /* One that cannot be read is not known to be cudaenv's, so it stays. */
        if (ce_strs_has(wanted, name) || !ce_ok(read_present(w, name, &present)) || !present ||
            !strstr(present, w->mark))
            continue;
        CE_TRY(ce_os_remove(ce_path(arena, w->folder, name)));
        out->changed = true;
        if (name[0] != '.' && !ce_ends_with(name, ".lua"))
            CE_PUSH(arena, out->removed, ce_path(arena, w->family, name));
    }
    return NULL;
}

static ce_error *check_readable(ce_arena *arena, const char *path)
{
    ce_file *file = NULL;
    ce_error *err = ce_os_open(&file, path, CE_OPEN_READ);
    size_t got = 0;
    if (!err)
        err = ce_os_read(file, ce_alloc(arena, 1), 1, &got);
    err = ce_first(err, ce_os_close(file));
    if (ce_is_read_failure(err))
        return err;
    ce_error_free(err);
    return NULL;
}

/* An environment or a default that cannot be read would lose its module, as if it were gone. */
static ce_error *check_home_readable(ce_arena *arena, const char *home)
{
    ce_strs names = {0};
    ce_error *err = home ? ce_os_list(arena, ce_path(arena, home, "envs"), &names) : NULL;
    if (ce_is_read_failure(err))
        return err;
    ce_error_free(err);
    for (size_t i = 0; i < names.len; i++)
        if (ce_ok(ce_check_name(names.at[i])))
            CE_TRY(check_readable(
                arena, ce_path(arena, home, "envs", names.at[i], ".cudaenv/receipt.json")));
    return home ? check_readable(arena, ce_path(arena, home, "default.json")) : NULL;
}

static ce_error *check_module_name(const char *name)
{
    if (ce_streq(name, "default"))
        return ce_fail(CE_BAD_INPUT, "module systems keep that name for the default module; "
                                     "install it again under another --name");
    if (ce_ends_with(name, ".lua"))
        return ce_fail(CE_BAD_INPUT, "Lmod takes that name for another module's Lua file; "
                                     "install it again under another --name");
    return NULL;
}

ce_error *ce_modulefiles_write(ce_ctx *ctx, const char *folder, const char *family, ce_modules *out)
{
    ce_arena *arena = ctx->arena;
    *out = (ce_modules){0};
    const char *home = ce_home_path(ctx, ""), *chosen = ce_env_default_name(ctx);
    writing w = {.ctx = ctx,
                 .folder = ce_path(arena, folder, family),
                 .family = family,
                 .mark = ce_format(arena, SIGNATURE " for home %s; changes here are lost.",
                                   ce_hash_bytes(arena, CE_XXH3, home, strlen(home)))};
    CE_TRY(ce_hint(
        ce_first(check_home_readable(arena, home), check_home_readable(arena, ce_site_home(ctx))),
        "no module was changed; make it readable, and run this again"));
    ce_envs envs;
    CE_TRY(ce_envs_list(ctx, &envs));
    for (size_t i = 0; i < envs.len; i++) {
        ce_error *err =
            ce_first(check_module_name(envs.at[i].name), ce_env_check_usable(ctx, &envs.at[i]));
        if (err)
            ce_warn(ctx, "%s gets no module: %s", envs.at[i].name, err->message);
        if (!ce_ok(err))
            continue;
        add_environment(&w, &envs.at[i]);
        CE_PUSH(arena, out->modules, ce_path(arena, family, envs.at[i].name));
        if (ce_streq(envs.at[i].name, chosen))
            CE_TRY(add_default(&w, chosen));
    }
    if (!envs.len && !ce_is_folder(w.folder))
        return ce_hint(ce_fail(CE_NO_ENVIRONMENT, "no environment is installed"),
                       "run `cudaenv install` first");
    CE_TRY(write_files(&w, out));
    return remove_stale(&w, out);
}
