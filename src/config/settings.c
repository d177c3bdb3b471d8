#include "config/settings.h"

#include "base/path.h"
#include "config/settings_file.h"
#include "config/source_list.h"
#include "platform/access.h"
#include "platform/os.h"

enum { MOST_JOBS = 1024 };

const ce_setting_info ce_setting_infos[CE_SETTING_COUNT] = {
    [CE_SETTING_HOME] = {"home", "CUDAENV_HOME", CE_VALUE_PATH, "unknown"},
    [CE_SETTING_MACHINE] = {"machine", "CUDAENV_MACHINE", CE_VALUE_PATH, "detect this one"},
    [CE_SETTING_SOURCES] = {"sources", "CUDAENV_SOURCES", CE_VALUE_SOURCES,
                            "wheels, nvidia, then conda"},
    [CE_SETTING_MIRROR] = {"mirror", "CUDAENV_MIRROR", CE_VALUE_PLACE, "NVIDIA's host"},
    [CE_SETTING_WHEELS_URL] = {"wheels-url", "CUDAENV_WHEELS_URL", CE_VALUE_PLACE,
                               "the mirror, else NVIDIA's index"},
    [CE_SETTING_CONDA_URL] = {"conda-url", "CUDAENV_CONDA_URL", CE_VALUE_PLACE,
                              "your conda client downloads"},
    [CE_SETTING_SITE_HOME] = {"site-home", "CUDAENV_SITE_HOME", CE_VALUE_PATH, "none"},
    [CE_SETTING_KEEP_ARCHIVES] = {"keep-archives", "CUDAENV_KEEP_ARCHIVES", CE_VALUE_SWITCH, "off"},
    [CE_SETTING_PROXY] = {"proxy", "CUDAENV_PROXY", CE_VALUE_PROXY, "the system's"},
    [CE_SETTING_CA_FILE] = {"ca-file", "CUDAENV_CA_FILE", CE_VALUE_PATH, "the system's"},
    [CE_SETTING_JOBS] = {"jobs", "CUDAENV_JOBS", CE_VALUE_COUNT, "one for each core"},
    [CE_SETTING_TRUSTED_FOLDERS] = {"trusted-folders", "CUDAENV_TRUSTED_FOLDERS", CE_VALUE_FOLDERS,
                                    "none"},
};

ce_error *ce_setting_find(ce_arena *arena, const char *key, ce_setting_id *out)
{
    const char *plain = ce_replace(arena, ce_lower(arena, key), "_", "-");
    ce_strs keys = {0};
    for (int id = 0; id < CE_SETTING_COUNT; id++) {
        if (ce_streq(ce_setting_infos[id].key, plain)) {
            *out = (ce_setting_id)id;
            return NULL;
        }
        CE_PUSH(arena, keys, ce_setting_infos[id].key);
    }
    ce_error *err =
        ce_fail(CE_USAGE, "there is no setting \"%.*s\"", (int)CE_MIN(strcspn(key, "=:"), 60), key);
    const char *guess = ce_suggest(plain, keys);
    return guess ? ce_hint(err, "did you mean %s?", guess)
                 : ce_hint(err, "the settings are %s", ce_join_prose(arena, keys, "and"));
}

static const char *parse_path(ce_arena *arena, const char *text, const char *base)
{
    const char *user = ce_os_folder(arena, CE_FOLDER_USER);
    if (user && text[0] == '~' && (!text[1] || text[1] == '/' || text[1] == '\\'))
        text = ce_path(arena, user, text + 1 + (text[1] != '\0'));
    return ce_os_absolute(arena,
                          base && !ce_os_is_absolute(text) ? ce_path(arena, base, text) : text);
}

static bool ends_folder(const char *at)
{
    if (*at != ',')
        return !*at || *at == ce_os_list_separator();
    at += 1 + strspn(at + 1, " ");
    return *at == '~' || ce_os_is_absolute(at);
}

ce_strs ce_folders_split(ce_arena *arena, const char *list)
{
    ce_strs folders = {0};
    while (!ce_is_empty(list)) {
        size_t length = 0;
        while (!ends_folder(list + length))
            length++;
        const char *folder = ce_trim(arena, ce_strndup(arena, list, length));
        if (*folder)
            CE_PUSH(arena, folders, folder);
        list += length + (list[length] != '\0');
    }
    return folders;
}

const char *ce_folders_join(ce_arena *arena, ce_strs folders)
{
    return ce_join(arena, folders, (const char[]){ce_os_list_separator(), '\0'});
}

static ce_error *parse_folders(ce_arena *arena, const char *text, const char *base,
                               const char **out)
{
    ce_strs typed = ce_folders_split(arena, text), folders = {0};
    for (size_t i = 0; i < typed.len; i++) {
        if (ce_ends_with(typed.at[i], "*"))
            return ce_hint(ce_fail(CE_BAD_INPUT, "it takes folders, not patterns"),
                           "leave out the *, since a folder covers all that is below it");
        const char *folder = parse_path(arena, typed.at[i], base);
        if (ce_folders_split(arena, folder).len != 1)
            return ce_fail(CE_BAD_INPUT, "%s would read as several folders", folder);
        ce_strs_add(arena, &folders, folder);
    }
    *out = ce_folders_join(arena, folders);
    return folders.len ? NULL : ce_fail(CE_BAD_INPUT, "it names no folder");
}

/* A password with a bare "/" ends the host early, and would then be shown as part of the path. */
static bool has_sound_host(const char *host)
{
    const char *end = host + strcspn(host, "/"), *port = NULL;
    for (const char *c = host; c < end; c++) {
        if (*c == '@')
            host = c + 1;
        port = *c == ':' ? c + 1 : strchr("@]", *c) ? NULL : port;
    }
    if (port && (port == end || port + strspn(port, "0123456789") != end || strchr(end, '@')))
        return false;
    return host < end;
}

static ce_error *parse_url(ce_arena *arena, const char *text, const char *schemes, const char **out)
{
    const char *rest = strstr(text, "://");
    const char *scheme = ce_lower(arena, ce_strndup(arena, text, (size_t)(rest - text)));
    ce_strs allowed = ce_split(arena, schemes, " ");
    if (!ce_strs_has(allowed, scheme))
        return ce_fail(CE_BAD_INPUT, "the URL must start with %s",
                       ce_join_prose(arena, allowed, "or"));
    if (!ce_streq(scheme, "file") && (strpbrk(rest, "?# ") || !has_sound_host(rest + 3)))
        return ce_hint(ce_fail(CE_BAD_INPUT, "the URL is not valid"),
                       "write it as SCHEME://[USER:PASSWORD@]HOST[:PORT]/PATH, with spaces and any "
                       "/ ? or # in the password percent-encoded");
    size_t length = strlen(rest);
    while (length > 4 && rest[length - 1] == '/')
        length--;
    *out = ce_format(arena, "%s%.*s", scheme, (int)length, rest);
    return NULL;
}

static ce_error *parse_sources(ce_arena *arena, const char *text, const char **out)
{
    ce_strs typed = ce_split(arena, ce_lower(arena, text), ",; \t"), sources = {0};
    ce_strs names = ce_split(arena, CE_TOOLKIT_SOURCE_NAMES, "|");
    bool known = typed.len > 0;
    for (size_t i = 0; i < typed.len; i++) {
        known &= ce_strs_has(names, typed.at[i]);
        ce_strs_add(arena, &sources, typed.at[i]);
    }
    *out = ce_join(arena, sources, ",");
    return known ? NULL
                 : ce_fail(CE_BAD_INPUT, "\"%.60s\" is not a list of %s", text,
                           ce_join_prose(arena, names, "and"));
}

static ce_error *parse_switch(const char *text, const char **out)
{
    static const char *const words[] = {"off", "on", "false", "true", "no", "yes", "0", "1"};
    for (size_t i = 0; i < CE_COUNT(words); i++) {
        *out = words[i % 2];
        if (ce_streq_case(text, words[i]))
            return NULL;
    }
    return ce_fail(CE_BAD_INPUT, "\"%.60s\" is neither on nor off", text);
}

static ce_error *parse_value(ce_arena *arena, ce_value_kind kind, const char *text,
                             const char *base, const char **out)
{
    bool url = strstr(text, "://") != NULL;
    int64_t count = 0;
    switch (kind) {
    case CE_VALUE_SOURCES:
        return parse_sources(arena, text, out);
    case CE_VALUE_SWITCH:
        return parse_switch(ce_trim(arena, text), out);
    case CE_VALUE_COUNT:
        *out = ce_trim(arena, text);
        if (ce_parse_count(*out, &count) && count >= 1 && count <= MOST_JOBS)
            return NULL;
        return ce_fail(CE_BAD_INPUT, "\"%.60s\" is not a number from 1 to %d", text, MOST_JOBS);
    case CE_VALUE_PROXY:
        return parse_url(arena,
                         ce_format(arena, "%s%s", url ? "" : "http://", ce_trim(arena, text)),
                         "http https socks4 socks4a socks5 socks5h", out);
    case CE_VALUE_PLACE:
        if (url)
            return parse_url(arena, ce_trim(arena, text), "https http file", out);
        break;
    case CE_VALUE_PATH:
    case CE_VALUE_FOLDERS:
        if (url)
            return ce_fail(CE_BAD_INPUT, "it must be a path, not a URL");
        if (kind == CE_VALUE_FOLDERS)
            return parse_folders(arena, text, base, out);
    }
    *out = parse_path(arena, text, base);
    return NULL;
}

ce_error *ce_setting_parse(ce_arena *arena, ce_setting_id id, const char *text, const char *base,
                           const char **out)
{
    const ce_setting_info *info = &ce_setting_infos[id];
    ce_error *err = strpbrk(text, "\r\n") ? ce_fail(CE_BAD_INPUT, "it holds a line end")
                                          : parse_value(arena, info->kind, text, base, out);
    return ce_context(err, "%s", info->key);
}

static ce_error *read_variable(ce_arena *arena, ce_setting_id id, ce_settings *settings)
{
    const char *variable = ce_setting_infos[id].variable;
    const char *text = ce_os_getenv(arena, variable), *value = NULL;
    if (ce_is_empty(text))
        return NULL;
    /* cmd keeps the quotes of `set NAME="value"`. */
    if (ce_os_is_windows())
        text = ce_replace(arena, text, "\"", "");
    ce_error *err = ce_setting_parse(arena, id, text, NULL, &value);
    if (!err)
        settings->of[id] = (ce_setting){.value = value, .origin = variable};
    else if (!err->hint)
        ce_hint(err, "fix or unset %s", variable);
    return ce_context(err, "%s", variable);
}

/* The user's own come first, since they alone may say that the site's file is trusted. */
static ce_error *read_all(ce_arena *arena, ce_settings *out)
{
    ce_error *err = ce_settings_read(arena, CE_FILE_OF_USER, out);
    for (int id = 0; id < CE_SETTING_COUNT; id++)
        err = ce_first(err, read_variable(arena, (ce_setting_id)id, out));
    ce_settings own = *out;
    err = ce_first(ce_settings_read(arena, CE_FILE_OF_SITE, out), err);
    for (int id = 0; id < CE_SETTING_COUNT; id++)
        if (!ce_streq(own.of[id].origin, CE_DEFAULT_ORIGIN))
            out->of[id] = own.of[id];
    return err;
}

ce_error *ce_settings_load(ce_arena *arena, ce_settings *out)
{
    for (int id = 0; id < CE_SETTING_COUNT; id++)
        out->of[id] = (ce_setting){.origin = CE_DEFAULT_ORIGIN};
    ce_error *err = read_all(arena, out);
    if (out->of[CE_SETTING_HOME].value)
        return err;
    const char *data = ce_os_folder(arena, CE_FOLDER_DATA);
    if (!data)
        return ce_first(err, ce_hint(ce_fail(CE_BAD_INPUT, "cannot find your home folder"),
                                     "set CUDAENV_HOME"));
    out->of[CE_SETTING_HOME] =
        (ce_setting){.value = ce_path(arena, data, "cudaenv"), .origin = CE_DEFAULT_ORIGIN};
    return err;
}

ce_error *ce_settings_share_home(const ce_settings *settings)
{
    const ce_setting *home = &settings->of[CE_SETTING_HOME];
    bool is_site = ce_streq(home->value, settings->of[CE_SETTING_SITE_HOME].value);
    if (is_site || !ce_streq(home->origin, CE_DEFAULT_ORIGIN))
        ce_os_create_for(CE_READERS_ALL);
    return is_site && ce_os_can_write(home->value) ? ce_os_open_to_all(home->value) : NULL;
}
