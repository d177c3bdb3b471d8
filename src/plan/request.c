#include "plan/request.h"

#include "base/path.h"
#include "base/version.h"
#include "platform/file.h"

enum { LONGEST_NAME = 64 };

void ce_additions_read(ce_arena *arena, ce_strs typed, ce_additions *list)
{
    const char *all = ce_replace(arena, ce_lower(arena, ce_join(arena, typed, ",")), "==", "=");
    ce_strs words = ce_split(arena, all, ",; ");
    for (size_t i = 0; i < words.len; i++) {
        const char *word = words.at[i], *sign = strchr(word, '=');
        CE_PUSH(arena, *list,
                (ce_addition){.name = ce_strndup(arena, word, strcspn(word, "=")),
                              .version = sign ? sign + 1 : NULL});
    }
}

const char *ce_addition_text(ce_arena *arena, ce_addition addition)
{
    return addition.version ? ce_format(arena, "%s=%s", addition.name, addition.version)
                            : addition.name;
}

#define STATIC_SUFFIX "-static"

bool ce_thing_is_static(const char *thing)
{
    return ce_ends_with(thing, STATIC_SUFFIX);
}

const char *ce_thing_component(ce_arena *arena, const char *thing)
{
    if (!ce_thing_is_static(thing))
        return thing;
    return ce_strndup(arena, thing, strlen(thing) - strlen(STATIC_SUFFIX));
}

const char *ce_part_component(ce_arena *arena, const char *part)
{
    return ce_strndup(arena, part, strcspn(part, ":"));
}

const char *ce_part_thing(ce_arena *arena, const char *part)
{
    return ce_ends_with(part, ":static") ? ce_replace(arena, part, ":", "-")
                                         : ce_part_component(arena, part);
}

/* Of two with one name, the later counts. */
static const ce_addition *find_addition(ce_additions list, const char *name)
{
    for (size_t i = list.len; i-- > 0;)
        if (ce_streq(list.at[i].name, name))
            return &list.at[i];
    return NULL;
}

bool ce_request_mentions(const ce_request *request, const char *name)
{
    return ce_strs_has(request->without, name) || find_addition(request->with, name);
}

bool ce_request_wants(const ce_request *request, const char *name, const char **version)
{
    const ce_addition *addition = find_addition(request->with, name);
    if (!addition || ce_strs_has(request->without, name))
        return false;
    if (version)
        *version = addition->version;
    return true;
}

static const char *either(const char *newer, const char *older)
{
    return newer ? newer : older;
}

static void add_all(ce_arena *arena, ce_strs *list, ce_strs more)
{
    for (size_t i = 0; i < more.len; i++)
        ce_strs_add(arena, list, more.at[i]);
}

ce_request ce_request_merge(ce_arena *arena, const ce_request *older, const ce_request *newer)
{
    ce_request merged = {
        .version = either(newer->version, older->version),
        .name = either(newer->name, older->name),
        .profile = either(newer->profile, older->profile),
        .source = either(newer->source, older->source),
        .arch = newer->arch.len ? newer->arch : older->arch,
        .python = either(newer->python, older->python),
        .from = newer->from,
        .allow_unverified = newer->allow_unverified || older->allow_unverified,
        .force = newer->force,
    };
    for (size_t i = 0; i < older->with.len; i++)
        if (!ce_request_mentions(newer, older->with.at[i].name) &&
            !ce_strs_has(newer->without, ce_thing_component(arena, older->with.at[i].name)))
            CE_PUSH(arena, merged.with, older->with.at[i]);
    for (size_t i = 0; i < newer->with.len; i++)
        CE_PUSH(arena, merged.with, newer->with.at[i]);
    for (size_t i = 0; i < older->without.len; i++)
        if (!ce_request_mentions(newer, older->without.at[i]) &&
            !find_addition(newer->with, ce_format(arena, "%s" STATIC_SUFFIX, older->without.at[i])))
            CE_PUSH(arena, merged.without, older->without.at[i]);
    add_all(arena, &merged.without, newer->without);
    add_all(arena, &merged.targets, older->targets);
    add_all(arena, &merged.targets, newer->targets);
    return merged;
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

static void add_option(ce_arena *arena, ce_strs *words, const char *option, const char *value)
{
    if (!ce_is_empty(value))
        ce_strs_append(arena, words, CE_STRS(arena, option, value));
}

ce_strs ce_request_command(ce_arena *arena, const ce_request *request)
{
    ce_strs words = CE_STRS(arena, "cudaenv", "install", request->version);
    add_option(arena, &words, "--name", request->name);
    for (size_t i = 0; i < request->targets.len; i++)
        add_option(arena, &words, "--for", ce_os_native_path(arena, request->targets.at[i]));
    if (request->python)
        add_option(arena, &words, "--python", ce_os_native_path(arena, request->python));
    add_option(arena, &words, "--profile", request->profile);
    for (size_t i = 0; i < request->with.len; i++)
        add_option(arena, &words, "--with", ce_addition_text(arena, request->with.at[i]));
    add_option(arena, &words, "--without", ce_join(arena, request->without, ","));
    add_option(arena, &words, "--arch", ce_join(arena, request->arch, ","));
    add_option(arena, &words, "--source", request->source);
    if (request->allow_unverified)
        CE_PUSH(arena, words, "--allow-unverified");
    return words;
}

json_t *ce_request_to_json(const ce_request *request)
{
    json_t *json = json_object();
    ce_json_set_opt(json, "version", request->version);
    ce_json_set_opt(json, "profile", request->profile);
    ce_json_set_opt(json, "source", request->source);
    ce_arena *scratch = ce_arena_new();
    ce_strs with = {0};
    for (size_t i = 0; i < request->with.len; i++)
        CE_PUSH(scratch, with, ce_addition_text(scratch, request->with.at[i]));
    ce_json_set_strs(json, "with", with);
    ce_arena_free(scratch);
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
    ce_additions with = {0};
    ce_additions_read(arena, ce_json_get_strs(arena, json, "with"), &with);
    return (ce_request){
        .version = ce_json_get(json, "version"),
        .profile = ce_json_get(json, "profile"),
        .source = ce_json_get(json, "source"),
        .with = with,
        .without = ce_json_get_strs(arena, json, "without"),
        .arch = ce_json_get_strs(arena, json, "arch"),
        .targets = ce_json_get_strs(arena, json, "for"),
        .python = ce_json_get(json, "python"),
        .from = ce_json_get_strs(arena, json, "from"),
        .allow_unverified = ce_json_get_bool(json, "allow_unverified"),
    };
}
