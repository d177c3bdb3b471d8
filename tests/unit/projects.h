/* Small projects in a temporary folder, and what is read from them as one line of text. */
#pragma once

#include "unit.h"

#include "base/path.h"
#include "platform/file.h"
#include "project/declared.h"

static inline void remove_folder(void *path)
{
    assert_ok(ce_remove_tree(path));
}

/* Writes the files of "== NAME\nTEXT== NAME\nTEXT". A name that ends with "/" is a folder. */
static inline const char *make_project(ce_arena *arena, const char *files)
{
    char *folder;
    assert_ok(ce_make_temp_folder(arena, ce_os_absolute(arena, "."), "project", &folder));
    ce_arena_defer(arena, remove_folder, folder);
    ce_strs parts =
        ce_split(arena, ce_replace(arena, ce_format(arena, "\n%s", files), "\n== ", "\n\f"), "\f");
    for (size_t i = 1; i < parts.len; i++) {
        const char *text = strchr(parts.at[i], '\n') + 1;
        const char *name = ce_strndup(arena, parts.at[i], strcspn(parts.at[i], "\n"));
        const char *path = ce_path(arena, folder, name);
        assert_ok(ce_make_folders(ce_ends_with(name, "/") ? path : ce_path_parent(arena, path)));
        if (!ce_ends_with(name, "/"))
            assert_ok(ce_write_file(path, text, strlen(text)));
    }
    return folder;
}

static inline void add_package(ce_buf *text, const ce_declared *project, const ce_required *one)
{
    const char *below = one->location ? ce_path_below(one->location, project->folder) : NULL;
    ce_buf_format(text, " %s",
                  one->requirement.name ? ce_requirement_text(text->arena, &one->requirement)
                                        : "?");
    if (one->location)
        ce_buf_format(text, "@%s%s", below ? "./" : "", below ? below : one->location);
    if (one->index)
        ce_buf_format(text, "(%s)", one->index);
    ce_buf_format(text, "%s%s%s%s", one->editable ? "+e" : "", one->compiles_cuda ? "+cuda" : "",
                  one->builds_on_torch ? "+torch" : "", one->borrowed ? "+borrowed" : "");
    if (one->build_requires.len)
        ce_buf_format(text, "{%s}", ce_join(text->arena, one->build_requires, " "));
    ce_buf_format(text, ":%zu", one->origin.line);
}

static inline void add_facts(ce_buf *text, const char *name, const ce_stated *facts, size_t count)
{
    for (size_t i = 0; i < count && facts[i].value; i++)
        ce_buf_format(text, "%s%s", i ? "," : ce_format(text->arena, " %s=", name), facts[i].value);
}

static inline const char *outline(ce_arena *arena, const ce_declared *project)
{
    ce_buf text = {.arena = arena};
    ce_buf_add(&text, project->winner ? ce_path_below(project->winner, project->folder) : "-");
    for (size_t i = 0; i < project->dependencies.len; i++)
        add_package(&text, project, &project->dependencies.at[i]);
    if (project->itself.location) {
        ce_buf_add(&text, " itself");
        add_package(&text, project, &project->itself);
    }
    ce_buf_add(&text, project->closed ? " closed" : "");
    add_facts(&text, "index", &project->index, 1);
    add_facts(&text, "links", project->find_links.at, project->find_links.len);
    add_facts(&text, "python", project->python.at, project->python.len);
    add_facts(&text, "prefers", &project->python_preferred, 1);
    add_facts(&text, "cuda", &project->cuda, 1);
    add_facts(&text, "least", &project->cuda_at_least, 1);
    add_facts(&text, "cudnn", &project->cudnn, 1);
    ce_buf_add(&text, project->compiler.value ? " nvcc" : "");
    add_facts(&text, "for", project->architectures.at, project->architectures.len);
    add_facts(&text, "targets", project->cuda_targets.at, project->cuda_targets.len);
    return ce_buf_text(&text);
}

static inline ce_error *read_project(ce_arena *arena, const char *name, const char *files,
                                     ce_declared *out)
{
    ce_declared_options options = {.markers = {.python = "3.11", .platform = "linux-x86_64"},
                                   .framework_packages = CE_STRS(arena, "torch", "tensorflow*",
                                                                 "jax", "jaxlib", "transformers")};
    CE_PUSH(arena, options.images,
            (ce_image){.pattern = "*pytorch/pytorch:*",
                       .packages = CE_STRS(arena, "torch=", "torchvision")});
    return ce_declared_read(arena, ce_path(arena, make_project(arena, files), name), &options, out);
}

/* Gives the reasons and the warnings. */
static inline const char *expect(ce_arena *arena, const char *name, const char *files,
                                 const char *wanted)
{
    ce_declared project;
    assert_ok(read_project(arena, name, files, &project));
    assert_string_equal(outline(arena, &project), wanted);
    ce_strs_append(arena, &project.reasons, project.warnings);
    return ce_join(arena, project.reasons, "\n");
}

static inline void assert_has(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in \"%s\"", part, text);
}

static inline void expect_error(ce_arena *arena, const char *name, const char *files,
                                const char *part)
{
    ce_declared project;
    ce_error *err = read_project(arena, name, files, &project);
    const char *text =
        err ? ce_format(arena, "%s; %s", err->message, err->hint ? err->hint : "") : "";
    ce_error_free(err);
    assert_has(text, part);
}

static inline const char *repeated(ce_arena *arena, const char *start, const char *piece,
                                   size_t count)
{
    ce_buf text = {.arena = arena};
    ce_buf_add(&text, start);
    while (count--)
        ce_buf_add(&text, piece);
    return ce_buf_text(&text);
}
