/* Building a package with the user's uv or pip, against what the virtual environment holds. */
#include "extension/work.h"

#include "base/path.h"
#include "features/python/makers.h"
#include "platform/os.h"
#include "requirement/specifier.h"

enum { DEEPEST = 6 };

typedef struct {
    ce_work *w;
    const char *temp; /* Compilers' command lines bear no quotes, which the home's path may have. */
    ce_strs variables;
} building;

static const char *native_below(const building *b, const char *path)
{
    return ce_os_native_path(b->w->arena, ce_path(b->w->arena, b->temp, path));
}

static void remove_folder(void *folder)
{
    ce_error_free(ce_remove_tree(folder));
}

static ce_error *make_temp(building *b)
{
    ce_arena *arena = b->w->arena;
    const char *parent = ce_os_folder(arena, CE_FOLDER_TEMP);
    parent = parent ? parent : b->w->scratch;
    char *folder = ce_path(arena, parent, "build");
    if (!b->w->ctx->dry_run) {
        CE_TRY(ce_make_temp_folder(arena, parent, "build", &folder));
        ce_arena_defer(arena, remove_folder, folder);
    }
    b->temp = folder;
    return NULL;
}

/* One requirement for each tool, without the frameworks, which the build takes as they are. */
static ce_requirements tools_needed(const ce_work *w)
{
    ce_strs texts = {0};
    ce_requirements tools = {0};
    ce_strs_append(w->arena, &texts, w->rule.tools);
    ce_strs_append(w->arena, &texts, w->package.build_requires);
    for (size_t i = 0; i < texts.len; i++) {
        ce_requirement tool;
        if (!ce_work_applies(w, texts.at[i], &tool) || ce_streq(tool.name, "torch") ||
            (ce_framework_of(&w->catalog, tool.name) && ce_package_find(w->installed, tool.name)))
            continue;
        /* It stands for the NumPy to build against, and that is the installed one. */
        if (ce_streq(tool.name, "oldest-supported-numpy"))
            tool = (ce_requirement){.name = "numpy"};
        size_t at = 0;
        while (at < tools.len && !ce_streq(tools.at[at].name, tool.name))
            at++;
        if (at == tools.len)
            CE_PUSH(w->arena, tools, tool);
        else if (i >= w->rule.tools.len && ce_specifiers_pinned(w->arena, tool.specifiers))
            tools.at[at] = tool;
        else
            ce_strs_append(w->arena, &tools.at[at].specifiers, tool.specifiers);
    }
    return tools;
}

/* A tool that is absent gets installed. One that is there in another version stays, and the build
 * alone sees the one that it needs. */
static ce_error *provide_tools(building *b)
{
    ce_work *w = b->w;
    ce_arena *arena = w->arena;
    ce_requirements tools = tools_needed(w);
    ce_strs absent = {0}, unsuited = {0};
    for (size_t i = 0; i < tools.len; i++)
        if (!ce_package_find(w->installed, tools.at[i].name))
            CE_PUSH(arena, absent, tools.at[i].name);
    ce_step step = {.title = ce_format(arena, "installing the tools that build %s", w->title),
                    .argv = ce_work_install_command(w)};
    CE_PUSH(arena, step.argv, "--");
    ce_strs_append(arena, &step.argv, absent);
    CE_TRY(absent.len ? ce_work_run(w, step) : NULL);
    for (size_t i = 0; i < tools.len; i++)
        if (ce_package_find(w->installed, tools.at[i].name) && !ce_work_has(w, &tools.at[i]))
            CE_PUSH(arena, unsuited, ce_requirement_text(arena, &tools.at[i]));
    if (!unsuited.len)
        return NULL;
    const char *folder = native_below(b, "tools"), *rest = ce_os_getenv(arena, "PYTHONPATH");
    step.argv = ce_package_tool_command(w->ctx, &w->job->tool, "install");
    ce_strs_append(arena, &step.argv, w->job->index_options);
    ce_strs_append(arena, &step.argv, CE_STRS(arena, "--no-deps", "--target", folder, "--"));
    ce_strs_append(arena, &step.argv, unsuited);
    CE_PUSH(arena, b->variables,
            ce_is_empty(rest)
                ? ce_format(arena, "PYTHONPATH=%s", folder)
                : ce_format(arena, "PYTHONPATH=%s%c%s", folder, ce_os_list_separator(), rest));
    return ce_work_run(w, step);
}

/* setuptools would write into the user's folder, and reuse the objects that it finds there. */
static ce_error *keep_out_of_folder(building *b)
{
    ce_arena *arena = b->w->arena;
    const char *temp = ce_replace(arena, b->temp, "%", "%%");
    const char *text = ce_format(arena, "[build]\nbuild_base = %s/objects\n", temp);
    if (!b->w->package.editable)
        text = ce_format(arena, "%s[egg_info]\negg_base = %s\n", text, temp);
    CE_PUSH(arena, b->variables,
            ce_format(arena, "DIST_EXTRA_CONFIG=%s", native_below(b, "setup.cfg")));
    return ce_write_file(ce_path(arena, b->temp, "setup.cfg"), text, strlen(text));
}

/* The tools take hashes only from a file. */
static ce_error *add_source(const building *b, ce_strs *argv)
{
    ce_arena *arena = b->w->arena;
    const ce_required *package = &b->w->package;
    ce_requirement bare = {.name = package->requirement.name,
                           .specifiers = package->requirement.specifiers};
    const char *source = package->location;
    if (!source)
        source = ce_requirement_text(arena, &bare);
    else if (!strstr(source, "://"))
        source = ce_package_path(arena, source);
    if (package->editable || !package->hashes.len || strpbrk(source, " \t\r\n\\") ||
        b->w->kind == CE_FROM_GIT) {
        ce_strs_append(arena, argv, CE_STRS(arena, package->editable ? "-e" : "--", source));
        return NULL;
    }
    ce_buf line = {.arena = arena};
    ce_buf_add(&line, source);
    for (size_t i = 0; i < package->hashes.len; i++)
        ce_buf_format(&line, " --hash=%.*s", (int)strcspn(package->hashes.at[i], " \t\r\n\\"),
                      package->hashes.at[i]);
    ce_strs_append(arena, argv, CE_STRS(arena, "-r", "source.txt"));
    return b->w->ctx->dry_run
               ? NULL
               : ce_write_file(ce_path(arena, b->w->scratch, "source.txt"), line.data, line.len);
}

/* The tools' own caches would hand back a wheel that was built for another PyTorch. uv has no
 * command that builds a requirement into a wheel, but it leaves that wheel in its cache. */
static ce_strs build_command(const building *b)
{
    const ce_work *w = b->w;
    ce_arena *arena = w->arena;
    bool uv = w->job->tool.uv, editable = w->package.editable;
    const char *name = w->package.requirement.name, *output = native_below(b, "output");
    ce_strs argv =
        ce_package_tool_command(w->ctx, &w->job->tool, uv || editable ? "install" : "wheel");
    ce_strs_append(arena, &argv, w->job->index_options);
    ce_strs_append(arena, &argv, CE_STRS(arena, "-v", "--no-deps", "--no-build-isolation"));
    ce_strs_append(arena, &argv,
                   uv ? CE_STRS(arena, "--no-sources", "--cache-dir", output)
                      : CE_STRS(arena, "--no-cache-dir", "--use-pep517"));
    if (editable)
        ce_strs_append(arena, &argv, CE_STRS(arena, uv ? "--reinstall" : NULL));
    else
        ce_strs_append(arena, &argv,
                       uv ? CE_STRS(arena, "--target", native_below(b, "unpacked"))
                          : CE_STRS(arena, "-w", output));
    if (w->kind == CE_FROM_INDEX)
        ce_strs_append(arena, &argv, CE_STRS(arena, "--no-binary", name));
    return argv;
}

static const char *find_wheel(ce_arena *arena, const char *folder, int depth)
{
    ce_strs names = ce_list_matching(arena, folder, "*");
    for (size_t i = 0; i < names.len; i++) {
        const char *path = ce_path(arena, folder, names.at[i]);
        ce_file_kind kind = ce_os_lstat(path).kind;
        if (kind == CE_FILE_REGULAR && ce_ends_with(path, ".whl"))
            return path;
        bool holds_source =
            ce_matches_any(CE_STRS(arena, "src", "git-*", "archive-*"), names.at[i]);
        if (kind == CE_FILE_FOLDER && depth < DEEPEST && !holds_source &&
            (path = find_wheel(arena, path, depth + 1)) != NULL)
            return path;
    }
    return NULL;
}

ce_error *ce_build_package(ce_work *w, const char **wheel)
{
    building b = {.w = w};
    *wheel = NULL;
    CE_TRY(ce_build_settings(w, &b.variables));
    CE_TRY(make_temp(&b));
    CE_TRY(provide_tools(&b));
    CE_TRY(w->kind == CE_FROM_FOLDER && !w->ctx->dry_run ? keep_out_of_folder(&b) : NULL);
    ce_step step = {.title = ce_format(w->arena, "building %s", w->title),
                    .argv = build_command(&b),
                    .env = b.variables,
                    .on_line = ce_build_progress,
                    .state = w};
    CE_TRY(add_source(&b, &step.argv));
    CE_TRY(ce_build_failure(w, ce_work_run(w, step)));
    if (w->package.editable)
        return NULL;
    const char *output = ce_path(w->arena, b.temp, "output");
    *wheel = w->ctx->dry_run ? ce_format(w->arena, "%s/%s.whl", output, ce_path_name(w->title))
                             : find_wheel(w->arena, output, 0);
    if (*wheel)
        return NULL;
    return ce_hint(ce_fail(CE_BUILD_FAILED, "the build of %s left no wheel", w->title),
                   "try the other tool, with --installer");
}
