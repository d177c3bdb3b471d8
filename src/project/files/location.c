/* Requirements that say where the package is: repositories, archives, wheels and folders. */
#include "base/path.h"
#include "platform/file.h"
#include "project/files/reading.h"

#include <stdlib.h>

enum { LONGEST_LOCATION = 4096 };

static const char *unescape(ce_arena *arena, const char *url)
{
    ce_buf path = {.arena = arena};
    for (const char *at = url; *at; at++) {
        const char *digits =
            *at == '%' && at[1] ? ce_lower(arena, ce_strndup(arena, at + 1, 2)) : "";
        if (ce_is_hex(digits, 2) && !ce_streq(digits, "00")) {
            ce_buf_add_char(&path, (char)strtol(digits, NULL, 16));
            at += 2;
        } else {
            ce_buf_add_char(&path, *at);
        }
    }
    return ce_buf_text(&path);
}

static const char *path_of_file_url(ce_arena *arena, const char *url)
{
    const char *path = url + strlen("file:");
    path = unescape(arena, ce_strndup(arena, path, strcspn(path, "#")));
    if (ce_starts_with(path, "//localhost/"))
        path += strlen("//localhost");
    else if (ce_starts_with(path, "//"))
        path += 2;
    bool has_drive = path[0] == '/' && ce_is_alpha(path[1]) && path[2] == ':';
    return path + has_drive;
}

bool ce_is_package_folder(ce_arena *arena, const char *path)
{
    return ce_is_file(ce_path(arena, path, "setup.py")) ||
           ce_is_file(ce_path(arena, path, "pyproject.toml"));
}

bool ce_is_submodule_missing(ce_arena *arena, const char *path)
{
    ce_strs names;
    return ce_ok(ce_os_list(arena, path, &names)) &&
           (!names.len || (names.len == 1 && ce_streq(names.at[0], ".git")));
}

const char *ce_location_resolve(ce_arena *arena, const char *text, ce_origin origin,
                                const char *root)
{
    /* PDM and Hatch have their own words for the project's folder. */
    static const char *const roots[] = {"file:///${PROJECT_ROOT}", "file://${PROJECT_ROOT}",
                                        "{root:uri}"};
    for (size_t i = 0; i < CE_COUNT(roots); i++)
        if (ce_starts_with(text, roots[i]))
            text = ce_format(arena, "file:.%s", text + strlen(roots[i]));
    if (ce_starts_with_case(text, "file:"))
        text = path_of_file_url(arena, text);
    else if (strstr(text, "://") || ce_starts_with(text, "git+") || ce_starts_with(text, "${"))
        return text;
    text = ce_replace(arena, text, "\\", "/");
    if (ce_os_is_absolute(text) || !origin.file)
        return ce_os_absolute(arena, text);
    const char *near =
        ce_os_absolute(arena, ce_path(arena, ce_path_parent(arena, origin.file), text));
    if (!root)
        return near;
    /* pip starts at the folder that it runs in, which is the root for requirements/dev.txt too. */
    const char *from_root = ce_os_absolute(arena, ce_path(arena, root, text));
    if (!ce_exists(near))
        return ce_exists(from_root) ? from_root : near;
    return !ce_is_package_folder(arena, near) && ce_is_package_folder(arena, from_root) ? from_root
                                                                                        : near;
}

static bool is_location(const char *text)
{
    static const char *const archives[] = {".whl", ".zip",     ".tar.gz",
                                           ".tgz", ".tar.bz2", ".tar.xz"};
    size_t head = strcspn(text, "<>=!;");
    for (size_t i = 0; i < CE_COUNT(archives); i++)
        if (!text[head] && ce_ends_with_case(text, archives[i]))
            return true;
    return *text == '.' || ce_starts_with_case(text, "file:") || strcspn(text, "/\\") < head;
}

/* conda's builder leaves its own work folder in the records that `pip freeze` prints. */
static bool is_conda_work_folder(const char *path)
{
    static const char *const patterns[] = {"*/work",        "*/work/*",           "*/croot/*",
                                           "*/conda-bld/*", "*/feedstock_root/*", "/tmp/build/*"};
    for (size_t i = 0; i < CE_COUNT(patterns); i++)
        if (ce_glob(patterns[i], path))
            return !ce_exists(path);
    return false;
}

/* Gives the requirement whatever name, extras and version the location itself tells. */
static const char *name_from_location(ce_arena *arena, const char *location, ce_requirement *out)
{
    ce_requirement told;
    const char *bracket = strrchr(location, '[');
    const char *egg =
        strstr(location, "#egg=") ? strstr(location, "#egg=") : strstr(location, "&egg=");
    if (egg) {
        egg += strlen("#egg=");
        if (ce_ok(ce_requirement_parse(arena, ce_strndup(arena, egg, strcspn(egg, "&")), &told)))
            *out = told;
    } else if (bracket && ce_ends_with(location, "]") &&
               ce_ok(ce_requirement_parse(arena, ce_format(arena, "x%s", bracket), &told))) {
        out->extras = told.extras;
        location = ce_trim(arena, ce_strndup(arena, location, (size_t)(bracket - location)));
    }
    if (ce_ends_with_case(ce_strndup(arena, location, strcspn(location, "#?")), ".whl") &&
        ce_ok(ce_requirement_parse(arena, location, &told))) {
        told.extras = out->extras;
        *out = told;
    }
    return location;
}

/* A URL may hold a semicolon, so its marker starts at one that has a space or a quote near it. */
static const char *marker_start(const char *location)
{
    const char *at = strchr(location, ';');
    while (at && !(at > location && ce_is_space(at[-1])) && !ce_is_space(at[1]) &&
           !strpbrk(at, "\"'"))
        at = strchr(at + 1, ';');
    return at;
}

ce_error *ce_required_parse(ce_arena *arena, const char *text, ce_origin origin, const char *root,
                            ce_required *out)
{
    *out = (ce_required){.origin = origin};
    text = ce_trim(arena, ce_replace(arena, text, "\t", " "));
    CE_TRY(ce_check_argument(arena, text));
    size_t head = strcspn(text, "@:/\\;<>=");
    bool named = text[head] == '@' && head;
    if (strlen(text) > LONGEST_LOCATION || (!named && !is_location(text)))
        return ce_requirement_parse(arena, text, &out->requirement);

    const char *location = named ? text + head + 1 : text, *marker = marker_start(location);
    size_t length = marker ? (size_t)(marker - location) : strlen(location);
    location = ce_trim(arena, ce_strndup(arena, location, length));
    CE_TRY(ce_check_argument(arena, location));
    location = name_from_location(arena, location, &out->requirement);
    if (named) {
        ce_requirement name;
        CE_TRY(ce_requirement_parse(arena, ce_strndup(arena, text, head), &name));
        out->requirement.name = name.name;
        if (name.extras.len)
            out->requirement.extras = name.extras;
    }
    out->requirement.marker = marker ? ce_trim(arena, marker + 1) : NULL;
    out->location = ce_location_resolve(arena, location, origin, root);
    CE_TRY(ce_check_argument(arena, out->location));
    if (named && ce_starts_with(location, "file:///") && is_conda_work_folder(out->location)) {
        out->location = NULL;
        out->from_conda = true;
    }
    return NULL;
}
