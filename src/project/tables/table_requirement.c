/* Requirements and locations in TOML and YAML files. */
#include "project/tables/table_file.h"

/* The tree holds a NUL as two bytes, which must count as a control character. */
static const char *with_controls(const ce_table_file *file, const char *text)
{
    return ce_replace(file->arena, text ? text : "", "\xC0\x80", "\x01");
}

static ce_error *check(const ce_table_file *file, const ce_data *node, const char *text)
{
    return ce_table_error(file, node, ce_check_argument(file->arena, with_controls(file, text)));
}

ce_error *ce_table_place(const ce_table_file *file, const ce_data *node, const char *text,
                         const char **out)
{
    CE_TRY(check(file, node, text));
    *out = ce_location_resolve(file->arena, text, ce_table_origin(file, node), NULL);
    return ce_table_error(file, node, ce_check_argument(file->arena, *out));
}

ce_error *ce_table_add_places(const ce_table_file *file, const ce_data *node, ce_stated_list *list)
{
    CE_EACH_CHILD (item, ce_table_as_array(file, node)) {
        const char *place = item->text ? item->text : ce_data_text(item, "url");
        CE_TRY(ce_table_place(file, item, place ? place : ce_data_text(item, "path"), &place));
        ce_stated_add(file->arena, list, place, ce_table_origin(file, item));
    }
    return NULL;
}

static const char *in_subdirectory(ce_arena *arena, const char *url, const char *subdirectory)
{
    return subdirectory ? ce_format(arena, "%s#subdirectory=%s", url, subdirectory) : url;
}

const char *ce_git_location(ce_arena *arena, const char *url, const char *revision,
                            const char *subdirectory)
{
    url += ce_starts_with(url, "git+") ? strlen("git+") : 0;
    /* pip does not take git's short form, USER@HOST:PATH. */
    const char *colon = strchr(url, ':');
    if (colon && !strstr(url, "://"))
        url = ce_format(arena, "ssh://%.*s/%s", (int)(colon - url), url, colon + 1);
    url = ce_format(arena, "git+%s%s%s", url, revision ? "@" : "", revision ? revision : "");
    return in_subdirectory(arena, url, subdirectory);
}

ce_error *ce_table_location(const ce_table_file *file, const ce_data *table, ce_required *required)
{
    static const char *const revisions[] = {"resolved_reference", "rev", "tag", "branch"};
    const char *git = ce_data_text(table, "git"), *url = ce_data_text(table, "url");
    const char *subdirectory = ce_data_text(table, "subdirectory"), *revision = NULL;
    const char *place = ce_data_text(table, "path");
    for (size_t i = 0; !revision && i < CE_COUNT(revisions); i++)
        revision = ce_data_text(table, revisions[i]);
    if (git) {
        CE_TRY(check(file, table, git));
        place = ce_git_location(file->arena, git, revision, subdirectory);
    } else if (url) {
        place = in_subdirectory(file->arena, url, subdirectory);
    } else if (!place) {
        place = ce_data_text(table, "file");
    }
    if (!place)
        return NULL;
    CE_TRY(ce_table_place(file, table, place, &required->location));
    required->editable =
        !git && (ce_table_is_true(table, "editable") || ce_table_is_true(table, "develop"));
    /* A wheel's name tells which build it is. */
    ce_requirement wheel;
    if (strstr(place, ".whl") && ce_ok(ce_requirement_parse(file->arena, place, &wheel)) &&
        wheel.specifiers.len) {
        required->requirement.specifiers = wheel.specifiers;
        required->requirement.local = wheel.local;
    }
    return NULL;
}

ce_error *ce_table_requirement(const ce_table_file *file, const ce_data *node, ce_required *out)
{
    CE_TRY(ce_table_expect(file, node, CE_DATA_STRING));
    const char *text = with_controls(file, node->text);
    return ce_table_error(
        file, node, ce_required_parse(file->arena, text, ce_table_origin(file, node), NULL, out));
}

ce_error *ce_table_named(const ce_table_file *file, const ce_data *node, const char *name,
                         const ce_data *extras, const char *specifiers, ce_required *out)
{
    ce_arena *arena = file->arena;
    *out = (ce_required){.origin = ce_table_origin(file, node)};
    name = name ? name : "";
    const char *list = ce_join(arena, ce_data_texts(arena, extras), ",");
    const char *text = ce_format(arena, *list ? "%s[%s]%s" : "%s %s%s", name, list, specifiers);
    ce_error *err = ce_requirement_parse(arena, text, &out->requirement);
    /* No piece may pass for another, or for a marker or a location. */
    if (!err &&
        (strpbrk(text, ";@/\\") || !ce_streq(out->requirement.name, ce_package_name(arena, name))))
        err = ce_hint(ce_fail(CE_BAD_INPUT, "\"%.100s\" is not a package with its version", text),
                      "fix that line, or name another file");
    return ce_table_error(file, node, err);
}

ce_error *ce_table_add(const ce_table_file *file, const ce_required *required,
                       ce_required_list *list)
{
    bool holds = false;
    ce_error *err =
        ce_marker_holds(file->arena, required->requirement.marker, &file->options.markers, &holds);
    if (!err && list->len >= CE_MOST_ENTRIES)
        err = ce_fail(CE_BAD_INPUT, "there are more than %d packages", CE_MOST_ENTRIES);
    if (!err && holds)
        CE_PUSH(file->arena, *list, *required);
    return ce_error_at(file->arena, err, required->origin);
}

ce_error *ce_table_add_all(const ce_table_file *file, const ce_data *array, ce_required_list *list)
{
    CE_TRY(ce_table_expect(file, array, CE_DATA_ARRAY));
    CE_EACH_CHILD (item, array) {
        ce_required required;
        CE_TRY(ce_table_requirement(file, item, &required));
        CE_TRY(ce_table_add(file, &required, list));
    }
    return NULL;
}
