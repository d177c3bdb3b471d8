#include "config/settings_file.h"

#include "base/path.h"
#include "base/text.h"
#include "config/trust.h"
#include "platform/access.h"
#include "platform/os.h"
#include "platform/presence.h"

enum { SETTINGS_FORMAT = 1, LARGEST_FILE = 256 * 1024 };

typedef struct {
    const char *key; /* NULL for a blank line or a comment */
    const char *value;
} entry;

const char *ce_settings_path(ce_arena *arena, ce_settings_owner owner)
{
    const char *chosen = ce_os_getenv(arena, "CUDAENV_SITE_CONFIG");
    if (owner == CE_FILE_OF_SITE && !ce_is_empty(chosen))
        return ce_os_absolute(arena, chosen);
    const char *folder =
        ce_os_folder(arena, owner == CE_FILE_OF_SITE ? CE_FOLDER_SITE_CONFIG : CE_FOLDER_CONFIG);
    return folder ? ce_path(arena, folder, "cudaenv/config") : NULL;
}

static bool only_comment(const char *text)
{
    size_t spaces = strspn(text, " \t");
    return !text[spaces] || (spaces && text[spaces] == '#');
}

/* Quotes know no escapes, so that Windows paths can be pasted. NULL when one is left open. */
static const char *read_value(ce_arena *arena, const char *text)
{
    const char *start = text + strspn(text, " \t");
    if (*start == '"' || *start == '\'') {
        for (const char *end = start; (end = strchr(end + 1, *start));)
            if (only_comment(end + 1))
                return ce_strndup(arena, start + 1, (size_t)(end - start) - 1);
        return NULL;
    }
    const char *end = text;
    while (!only_comment(end))
        end++;
    return ce_trim(arena, ce_strndup(arena, text, (size_t)(end - text)));
}

/* Format 1 allows Windows-1252. A line that is not valid in that either stays as it is, which does
 * no harm in a comment. */
static const char *line_in_utf8(ce_arena *arena, const char *line)
{
    ce_buf converted = {.arena = arena};
    if (ce_is_utf8(line) || !ce_ok(ce_os_to_utf8(CE_WINDOWS_1252, line, strlen(line), &converted)))
        return line;
    return ce_buf_text(&converted);
}

static ce_error *read_line(ce_arena *arena, const char *line, entry *out)
{
    *out = (entry){0};
    line = line_in_utf8(arena, line);
    line = ce_trim(arena, ce_replace(arena, line, "\xC2\xA0", " "));
    if (!*line || *line == '#' || *line == ';')
        return NULL;
    if (ce_starts_with(line, "<<<<<<<"))
        return ce_fail(CE_BAD_INPUT, "an unresolved merge conflict");
    size_t length = strcspn(line, "=:");
    if (line[length] != '=' || !length)
        return ce_fail(CE_BAD_INPUT, "expected `key = value`");
    out->key = ce_trim(arena, ce_strndup(arena, line, length));
    out->value = read_value(arena, line + length + 1);
    if (!out->value)
        return ce_fail(CE_BAD_INPUT, "a quote is left open");
    if (!ce_is_utf8(out->value))
        return ce_hint(ce_fail(CE_BAD_INPUT, "the value is not UTF-8"), "save the file as UTF-8");
    return NULL;
}

static ce_error *check_format(const char *value)
{
    int64_t format = 0;
    if (!ce_parse_count(value, &format) || !format)
        return ce_fail(CE_BAD_INPUT, "the format must be a number, such as %d", SETTINGS_FORMAT);
    if (format <= SETTINGS_FORMAT)
        return NULL;
    return ce_hint(ce_fail(CE_NEWER_FORMAT, "format %s is newer than this cudaenv reads", value),
                   "update cudaenv");
}

static ce_error *take_line(ce_arena *arena, const char *path, const char *line, bool *seen,
                           ce_settings *settings)
{
    entry found;
    CE_TRY(read_line(arena, line, &found));
    if (!found.key)
        return NULL;
    if (ce_streq_case(found.key, "format"))
        return check_format(found.value);
    ce_setting_id id = CE_SETTING_HOME;
    CE_TRY(ce_recode(ce_setting_find(arena, found.key, &id), CE_BAD_INPUT));
    if (seen[id])
        return ce_fail(CE_BAD_INPUT, "%s is set a second time", ce_setting_infos[id].key);
    seen[id] = true;
    const char *value = NULL;
    if (*found.value)
        CE_TRY(ce_setting_parse(arena, id, found.value, ce_path_parent(arena, path), &value));
    settings->of[id] = (ce_setting){.value = value, .origin = ce_os_native_path(arena, path)};
    return NULL;
}

/* A HOME that is closed to this user, as a service's can be, is not theirs and holds no settings of
 * theirs. Any other failure to look may hide a file. */
static ce_error *look_for_file(ce_arena *arena, ce_settings_owner owner, const char *path,
                               bool *there)
{
    ce_error *err = ce_look_for(path, there);
    if (!err || err->code != CE_DENIED || owner != CE_FILE_OF_USER ||
        !ce_is_out_of_sight(ce_os_folder(arena, CE_FOLDER_CONFIG)))
        return ce_hint(err, "make the folders on the way to the settings file readable");
    ce_error_free(err);
    return NULL;
}

static ce_error *read_lines(ce_arena *arena, const ce_settings *present, ce_settings_owner owner,
                            const char *path, ce_strs *lines)
{
    *lines = (ce_strs){0};
    bool there = false;
    CE_TRY(look_for_file(arena, owner, path, &there));
    if (!there)
        return NULL;
    char *text = NULL;
    /* Every user may make folders in %ProgramData%. */
    ce_error *err = owner == CE_FILE_OF_SITE && ce_os_is_windows()
                        ? ce_trust_read_text(arena, present, path, LARGEST_FILE, &text)
                        : ce_read_text(arena, path, LARGEST_FILE, &text);
    if (!err)
        *lines = ce_split_all(arena, text, '\n');
    if (!err || err->hint || err->code == CE_BAD_INPUT || err->code == CE_UNSUPPORTED)
        return err;
    return ce_hint(err, "make the settings file readable, or remove it");
}

ce_error *ce_settings_read(ce_arena *arena, ce_settings_owner owner, ce_settings *settings)
{
    const char *path = ce_settings_path(arena, owner);
    if (!path)
        return NULL;
    ce_strs lines;
    CE_TRY(read_lines(arena, settings, owner, path, &lines));
    bool seen[CE_SETTING_COUNT] = {false};
    ce_error *first = NULL;
    for (size_t i = 0; i < lines.len; i++) {
        ce_error *err = ce_context(take_line(arena, path, lines.at[i], seen, settings),
                                   "%s, line %zu", ce_os_native_path(arena, path), i + 1);
        if (err && err->code == CE_NEWER_FORMAT)
            return ce_first(err, first);
        first = ce_first(first, err);
    }
    return first && !first->hint ? ce_hint(first, "fix or delete that line") : first;
}

static ce_error *format_line(ce_arena *arena, ce_setting_id id, const char *value,
                             const char **line)
{
    static const char *const quotes[] = {"", "\"", "'"};
    CE_TRY(ce_check_storable(value));
    for (size_t i = 0; i < CE_COUNT(quotes); i++) {
        entry back;
        *line =
            ce_format(arena, "%s = %s%s%s", ce_setting_infos[id].key, quotes[i], value, quotes[i]);
        if (ce_ok(read_line(arena, *line, &back)) && ce_streq(back.value, value))
            return NULL;
    }
    return ce_hint(ce_fail(CE_BAD_INPUT, "that value cannot be written in a settings file"),
                   "set %s instead", ce_setting_infos[id].variable);
}

static ce_error *edit_lines(ce_arena *arena, ce_strs lines, ce_setting_id id, const char *wanted,
                            ce_buf *out)
{
    while (lines.len && !*lines.at[lines.len - 1])
        lines.len--;
    if (!lines.len)
        ce_buf_format(out, "format = %d\n", SETTINGS_FORMAT);
    for (size_t i = 0; i < lines.len; i++) {
        entry found;
        ce_setting_id other = CE_SETTING_COUNT;
        ce_error_free(read_line(arena, lines.at[i], &found));
        if (ce_streq_case(found.key, "format") && found.value)
            CE_TRY(check_format(found.value));
        bool replaced =
            found.key && ce_ok(ce_setting_find(arena, found.key, &other)) && other == id;
        if (!replaced) {
            ce_buf_format(out, "%s\n", lines.at[i]);
        } else if (wanted) {
            ce_buf_format(out, "%s\n", wanted);
            wanted = NULL;
        }
    }
    if (wanted)
        ce_buf_format(out, "%s\n", wanted);
    return NULL;
}

ce_error *ce_settings_write(ce_arena *arena, const ce_settings *present, ce_settings_owner owner,
                            ce_setting_id id, const char *value)
{
    const char *path = ce_settings_path(arena, owner), *line = NULL;
    if (!path)
        return ce_hint(ce_fail(CE_NOT_FOUND, "cannot tell where the settings file belongs"),
                       "set HOME, or use the variable %s", ce_setting_infos[id].variable);
    ce_strs lines;
    CE_TRY(read_lines(arena, present, owner, path, &lines));
    /* A dotfile manager's link must stay a link. */
    const char *real = ce_os_realpath(arena, path);
    if (!real && !value)
        return NULL;
    path = real ? real : path;
    if (value)
        CE_TRY(format_line(arena, id, value, &line));
    ce_buf text = {.arena = arena};
    CE_TRY(ce_context(edit_lines(arena, lines, id, line, &text), "%s",
                      ce_os_native_path(arena, path)));
    /* The user's file may hold passwords; the site's is of no use unless all can read it. */
    ce_os_create_for(owner == CE_FILE_OF_SITE ? CE_READERS_ALL : CE_READERS_OWNER);
    CE_TRY(ce_make_folders(ce_path_parent(arena, path)));
    return ce_replace_file(path, ce_buf_text(&text), text.len);
}
