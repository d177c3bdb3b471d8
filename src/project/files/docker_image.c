/* What a base image's name tells. */
#include "base/path.h"
#include "base/version.h"
#include "project/files/docker_build.h"
#include "project/files/readers.h"
#include "project/files/reading.h"

/* The dotted number that the text starts with, or NULL. */
static const char *leading_version(ce_arena *arena, const char *text)
{
    size_t length = strspn(text, "0123456789.");
    const char *version = ce_strndup(arena, text, length - (length && text[length - 1] == '.'));
    return ce_version_valid(version) ? version : NULL;
}

static const char *version_after(ce_arena *arena, ce_strs pieces, const char *word)
{
    for (size_t i = 0; i < pieces.len; i++)
        if (ce_starts_with(pieces.at[i], word) && ce_is_digit(pieces.at[i][strlen(word)]))
            return leading_version(arena, pieces.at[i] + strlen(word));
    return NULL;
}

/* "11.8.0" and "118" both give 11.8. */
static const char *cuda_series(ce_arena *arena, const char *version)
{
    if (version && strlen(version) == 3 && !strchr(version, '.'))
        return ce_format(arena, "%.2s.%c", version, version[2]);
    return version ? ce_version_head(arena, version, 2) : NULL;
}

static const ce_image *find_image(ce_images rows, const char *image, const char *version)
{
    for (size_t i = 0; i < rows.len; i++)
        if (ce_glob(rows.at[i].pattern, image) &&
            (!rows.at[i].first ||
             (version && ce_version_between(version, rows.at[i].first, rows.at[i].last))))
            return &rows.at[i];
    return NULL;
}

static ce_error *add_packages(ce_docker_build *b, const char *image, const char *version,
                              ce_origin origin)
{
    const ce_image *row = find_image(b->options->images, image, version);
    ce_required_list *all = &b->out->dependencies;
    for (size_t i = 0; row && i < row->packages.len; i++) {
        const char *text = row->packages.at[i];
        if (ce_ends_with(text, "="))
            text = version ? ce_format(b->arena, "%s=%s%s", text, version,
                                       ce_version_parts(version) < 3 ? ".*" : "")
                           : ce_strndup(b->arena, text, strlen(text) - 1);
        CE_TRY(ce_read_requirement_line(b->arena, text, origin, b->options, b->out));
        all->at[all->len - 1].borrowed = row->first != NULL;
        if (!i && !strpbrk(text, "=<") && b->out->reasons.len < 8)
            CE_PUSH(b->arena, b->out->reasons,
                    ce_format(b->arena,
                              "%s: the image's name does not say which release of %s it has",
                              ce_origin_text(b->arena, b->out->folder, origin), text));
    }
    return NULL;
}

ce_error *ce_docker_base_image(ce_docker_build *b, const char *image, size_t line)
{
    ce_arena *arena = b->arena;
    ce_origin origin = {.file = b->path, .line = line};
    image = ce_lower(arena, ce_strndup(arena, image, CE_MIN(strcspn(image, "@"), 256)));
    if (strchr(image, '$'))
        ce_declared_warn(arena, b->out, origin, "the image depends on an argument with no default");
    if (!strchr(ce_path_name(image), ':'))
        image = ce_format(arena, "%s:latest", image);
    const char *name = ce_path_name(image), *tag = strchr(name, ':') + 1;
    const char *version = leading_version(arena, tag + (*tag == 'v'));
    ce_strs pieces = ce_split(arena, tag, "-_");

    bool is_toolkit = ce_starts_with(name, "cuda:") || ce_starts_with(name, "cudagl:");
    const char *cuda = is_toolkit ? version : version_after(arena, pieces, "cuda");
    cuda = cuda_series(arena, cuda ? cuda : version_after(arena, pieces, "cu"));
    const char *cudnn = version_after(arena, pieces, "cudnn");
    const char *python =
        ce_starts_with(name, "python:") ? version : version_after(arena, pieces, "python");
    python = python ? python : version_after(arena, pieces, "py");
    ce_state(&b->out->cuda, cuda, origin);
    ce_state(&b->out->cudnn, cudnn ? ce_version_head(arena, cudnn, 1) : NULL, origin);
    if (ce_strs_has(pieces, "cudnn"))
        ce_stated_add(arena, &b->out->cuda_targets, "cudnn", origin);
    if ((cuda || is_toolkit) && ce_strs_has(pieces, "devel"))
        ce_state(&b->out->compiler, "a devel image", origin);
    if (python && ce_version_parts(python) > 1)
        ce_state(&b->out->python_preferred, ce_version_head(arena, python, 2), origin);
    return add_packages(b, image, version, origin);
}
