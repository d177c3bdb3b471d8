#include "plan/request.h"

#include "base/path.h"
#include "base/version.h"

enum { LONGEST_NAME = 64 };

bool ce_request_wants(const ce_request *request, const char *name, const char **version)
{
    size_t length = strlen(name);
    if (ce_strs_has(request->without, name))
        return false;
    for (size_t i = request->with.len; i-- > 0;) {
        const char *item = request->with.at[i];
        if (!ce_starts_with(item, name) || (item[length] && item[length] != '='))
            continue;
        if (version)
            *version = item[length] ? item + length + 1 : NULL;
        return true;
    }
    return false;
}

const char *ce_version_typed(ce_arena *arena, const char *text)
{
    static const char *const prefixes[] = {"cuda-", "cuda_", "cuda ", "cuda=", "cuda", "v"};
    text = ce_lower(arena, ce_trim(arena, text));
    if (ce_streq(text, "latest"))
        return text;
    /* In wheel tags the last digit is the minor version: cu92, cu110. cu11 to cu19 are majors. */
    size_t digits = ce_starts_with(text, "cu") ? strspn(text + 2, "0123456789") : 0;
    if (digits && !text[2 + digits] && (digits == 3 || (digits == 2 && text[2] != '1')))
        return ce_format(arena, "%.*s.%c", (int)digits - 1, text + 2, text[digits + 1]);
    if (digits)
        text += 2;
    for (size_t i = 0; i < CE_COUNT(prefixes); i++)
        if (ce_starts_with(text, prefixes[i]))
            text += strlen(prefixes[i]);
    return ce_version_valid(text) ? text : NULL;
}

ce_error *ce_check_name(const char *name)
{
    bool plain = strlen(name) <= LONGEST_NAME && ce_path_name_fits_windows(name);
    for (const char *c = name; *c; c++)
        plain &= ce_is_alpha(*c) || ce_is_digit(*c) || (c != name && strchr("._-+", *c));
    if (plain)
        return NULL;
    return ce_hint(ce_fail(CE_USAGE, "\"%.100s\" cannot name an environment", name),
                   "use up to %d letters, digits and . _ - +, starting with a letter or a digit",
                   LONGEST_NAME);
}

json_t *ce_request_to_json(const ce_request *request)
{
    json_t *json = json_object();
    ce_json_set_opt(json, "version", request->version);
    ce_json_set_opt(json, "profile", request->profile);
    ce_json_set_opt(json, "source", request->source);
    ce_json_set_strs(json, "with", request->with);
    ce_json_set_strs(json, "without", request->without);
    ce_json_set_strs(json, "arch", request->arch);
    ce_json_set_strs(json, "for", request->targets);
    ce_json_set_opt(json, "python", request->python);
    ce_json_set_strs(json, "from", request->from);
    ce_json_set_bool(json, "allow_unverified", request->allow_unverified);
    return json;
}

ce_request ce_request_from_json(ce_arena *arena, const json_t *json)
{
    return (ce_request){
        .version = ce_json_get(json, "version"),
        .profile = ce_json_get(json, "profile"),
        .source = ce_json_get(json, "source"),
        .with = ce_json_get_strs(arena, json, "with"),
        .without = ce_json_get_strs(arena, json, "without"),
        .arch = ce_json_get_strs(arena, json, "arch"),
        .targets = ce_json_get_strs(arena, json, "for"),
        .python = ce_json_get(json, "python"),
        .from = ce_json_get_strs(arena, json, "from"),
        .allow_unverified = ce_json_get_bool(json, "allow_unverified"),
    };
}
