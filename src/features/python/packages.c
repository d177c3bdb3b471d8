/* Installed packages, from the names of their metadata folders. */
#include "base/path.h"
#include "features/python/interpreter.h"
#include "platform/file.h"
#include "requirement/requirement.h"
#include "requirement/specifier.h"

bool ce_matches_any(ce_strs patterns, const char *name)
{
    for (size_t i = 0; i < patterns.len; i++)
        if (ce_glob(patterns.at[i], name))
            return true;
    return false;
}

ce_strs ce_list_matching(ce_arena *arena, const char *folder, const char *pattern)
{
    ce_strs all = {0}, found = {0};
    if (ce_ok(ce_os_list(arena, folder, &all)))
        for (size_t i = 0; i < all.len; i++)
            if (ce_glob(pattern, all.at[i]))
                CE_PUSH(arena, found, all.at[i]);
    return found;
}

ce_strs ce_metadata_field(ce_arena *arena, const char *metadata, const char *field)
{
    ce_strs values = {0};
    size_t length = strlen(field);
    /* The fields end at the first empty line. */
    for (const char *line = metadata; *line && *line != '\n';) {
        size_t end = strcspn(line, "\n");
        if (ce_starts_with_case(line, field) && line[length] == ':')
            CE_PUSH(arena, values,
                    ce_trim(arena, ce_strndup(arena, line + length + 1, end - length - 1)));
        line += end + (line[end] != '\0');
    }
    return values;
}

/* An .egg-info folder may leave the version out of its name. */
static const char *recorded_version(ce_arena *arena, const char *info)
{
    char *text;
    if (!ce_ok(ce_read_text(arena, ce_path(arena, info, "PKG-INFO"), CE_LARGEST_METADATA, &text)))
        return NULL;
    ce_strs versions = ce_metadata_field(arena, text, "Version");
    return versions.len ? versions.at[0] : NULL;
}

static void add_package(ce_arena *arena, const char *site, const char *entry, ce_packages *out)
{
    bool egg = ce_ends_with_case(entry, ".egg");
    if (!egg && !ce_ends_with_case(entry, ".dist-info") && !ce_ends_with_case(entry, ".egg-info"))
        return;
    /* pip leaves ~umpy-1.0.dist-info behind when an upgrade is cut short. */
    if (!ce_is_alpha(*entry) && !ce_is_digit(*entry))
        return;
    ce_strs pieces =
        ce_split(arena, ce_strndup(arena, entry, (size_t)(strrchr(entry, '.') - entry)), "-");
    const char *path = ce_path(arena, site, entry);
    ce_package package = {
        .name = ce_package_name(arena, pieces.at[0]),
        .version = pieces.len > 1 ? ce_lower(arena, pieces.at[1]) : recorded_version(arena, path),
        .site = egg ? path : site,
        .info = egg ? ce_path(arena, path, "EGG-INFO") : path,
    };
    if (ce_py_version_valid(package.version))
        CE_PUSH(arena, *out, package);
}

ce_packages ce_python_packages(ce_arena *arena, const ce_python *python)
{
    ce_packages packages = {0};
    for (size_t i = 0; i < python->sites.len; i++) {
        ce_strs entries = ce_list_matching(arena, python->sites.at[i], "*");
        for (size_t j = 0; j < entries.len; j++)
            add_package(arena, python->sites.at[i], entries.at[j], &packages);
    }
    return packages;
}

const ce_package *ce_package_find(ce_packages packages, const char *pattern)
{
    for (size_t i = 0; i < packages.len; i++)
        if (ce_glob(pattern, packages.at[i].name))
            return &packages.at[i];
    return NULL;
}
