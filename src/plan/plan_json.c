/* A plan as JSON, for output, receipts and locks. */
#include "base/hash.h"
#include "base/path.h"
#include "base/version.h"
#include "plan/plan.h"

static const char *const actions[] = {
    [CE_VARIABLE_SET] = "set",         [CE_VARIABLE_DEFAULT] = "default",
    [CE_VARIABLE_PREPEND] = "prepend", [CE_VARIABLE_LIBRARY] = "library",
    [CE_VARIABLE_FLAG] = "flag",
};

static const int64_t largest_size = INT64_C(1) << 40;

const char *ce_variable_action_name(ce_variable_action action)
{
    return actions[action];
}

static void write_artifact(json_t *json, const ce_artifact *artifact, ce_plan_form form)
{
    ce_json_set(json, "name", artifact->name);
    ce_json_set(json, "version", artifact->version);
    ce_json_set(json, "component", artifact->component);
    ce_json_set(json, "source", artifact->source);
    ce_json_set(json, "path", artifact->path);
    ce_json_set(json, "sha256", artifact->sha256);
    ce_json_set_opt(json, "md5", artifact->md5);
    ce_json_set_int(json, "size", artifact->size);
    ce_json_set_int(json, "unpacked", artifact->unpacked);
    ce_json_set_opt(json, "license", artifact->license);
    ce_json_set_opt(json, "folder", artifact->folder);
    ce_json_set_strs(json, "parts", artifact->parts);
    if (form == CE_PLAN_LOCAL) {
        ce_json_set_opt(json, "local", artifact->users_file ? artifact->local : NULL);
        ce_json_set_opt(json, "entry", artifact->entry);
    }
}

static void write_local(json_t *json, const ce_plan *plan)
{
    json_t *variables = ce_json_set_array(json, "variables");
    for (size_t i = 0; i < plan->variables.len; i++) {
        json_t *variable = ce_json_add_object(variables);
        ce_json_set(variable, "name", plan->variables.at[i].name);
        ce_json_set(variable, "value", plan->variables.at[i].value);
        ce_json_set(variable, "action", actions[plan->variables.at[i].action]);
    }
    json_object_set_new(json, "local_extras", json_deep_copy(plan->local_extras));
    json_object_set_new(json, "request", ce_request_to_json(&plan->request));
    ce_json_set_strs(json, "reasons", plan->reasons);
    ce_json_set_strs(json, "warnings", plan->warnings);
    ce_json_set_strs(json, "next_steps", plan->next_steps);
}

json_t *ce_plan_to_json(const ce_plan *plan, ce_plan_form form)
{
    json_t *json = json_object();
    ce_json_set(json, "name", plan->name);
    ce_json_set(json, "toolkit", plan->toolkit);
    ce_json_set(json, "platform", plan->platform);
    ce_json_set(json, "source", plan->source);
    ce_json_set(json, "profile", plan->profile);
    json_t *libraries = ce_json_set_object(json, "libraries");
    for (size_t i = 0; i < plan->libraries.len; i++)
        ce_json_set(libraries, plan->libraries.at[i].name, plan->libraries.at[i].version);
    ce_json_set_strs(json, "parts", plan->parts);
    ce_json_set_strs(json, "arch", plan->arch);
    ce_json_set_bool(json, "own_libraries", plan->own_libraries);
    json_t *artifacts = ce_json_set_array(json, "artifacts");
    for (size_t i = 0; i < plan->artifacts.len; i++)
        write_artifact(ce_json_add_object(artifacts), &plan->artifacts.at[i], form);
    json_object_set_new(json, "extras", json_deep_copy(plan->extras));
    if (form == CE_PLAN_LOCAL)
        write_local(json, plan);
    return json;
}

/* Names and versions end up in file names and scripts. */
static bool is_word(const char *text)
{
    if (ce_is_empty(text) || text[0] == '.' || text[0] == '-')
        return false;
    for (; *text; text++)
        if (!ce_is_alpha(*text) && !ce_is_digit(*text) && !strchr("._-+~:!", *text))
            return false;
    return true;
}

static bool are_words(ce_strs list)
{
    for (size_t i = 0; i < list.len; i++)
        if (!is_word(list.at[i]))
            return false;
    return true;
}

static ce_error *require(bool valid, const char *key)
{
    return valid ? NULL : ce_fail(CE_BAD_INPUT, "\"%s\" is missing or not valid", key);
}

static ce_error *check_artifact(const ce_artifact *a)
{
    CE_TRY(require(is_word(a->name), "name"));
    CE_TRY(require(is_word(a->version), "version"));
    CE_TRY(require(is_word(a->component), "component"));
    CE_TRY(require(is_word(a->source), "source"));
    CE_TRY(require(a->path && ce_path_is_contained(a->path), "path"));
    CE_TRY(require(!a->sha256 || ce_is_hex(a->sha256, CE_SHA256_DIGITS), "sha256"));
    CE_TRY(require(!a->md5 || ce_is_hex(a->md5, CE_MD5_DIGITS), "md5"));
    CE_TRY(require(a->size >= 0 && a->size < largest_size, "size"));
    CE_TRY(require(a->unpacked >= 0 && a->unpacked < largest_size, "unpacked"));
    CE_TRY(require(!a->folder || ce_path_is_contained(a->folder), "folder"));
    CE_TRY(require(!a->entry || is_word(a->entry), "entry"));
    return require(are_words(a->parts), "parts");
}

static ce_artifact read_artifact(ce_arena *arena, const json_t *json, ce_plan_form form)
{
    return (ce_artifact){
        .name = ce_json_get(json, "name"),
        .version = ce_json_get(json, "version"),
        .component = ce_json_get(json, "component"),
        .source = ce_json_get(json, "source"),
        .path = ce_json_get(json, "path"),
        .sha256 = ce_json_get(json, "sha256"),
        .md5 = ce_json_get(json, "md5"),
        .size = ce_json_get_int(json, "size"),
        .unpacked = ce_json_get_int(json, "unpacked"),
        .license = ce_json_get(json, "license"),
        .folder = ce_json_get(json, "folder"),
        .parts = ce_json_get_strs(arena, json, "parts"),
        .local = form == CE_PLAN_LOCAL ? ce_json_get(json, "local") : NULL,
        .users_file = form == CE_PLAN_LOCAL && ce_json_get(json, "local"),
        .entry = form == CE_PLAN_LOCAL ? ce_json_get(json, "entry") : NULL,
    };
}

static ce_error *read_contents(ce_arena *arena, const json_t *json, ce_plan_form form,
                               ce_plan *plan)
{
    const json_t *artifacts = json_object_get(json, "artifacts");
    CE_TRY(require(json_is_array(artifacts), "artifacts"));
    for (size_t i = 0; i < json_array_size(artifacts); i++) {
        ce_artifact artifact = read_artifact(arena, json_array_get(artifacts, i), form);
        CE_TRY(ce_context(check_artifact(&artifact), "artifact %zu", i + 1));
        CE_PUSH(arena, plan->artifacts, artifact);
    }
    const char *name;
    json_t *version;
    json_object_foreach (json_object_get(json, "libraries"), name, version) {
        CE_TRY(require(is_word(name) && is_word(json_string_value(version)), "libraries"));
        CE_PUSH(arena, plan->libraries, (ce_library_choice){name, json_string_value(version)});
    }
    return NULL;
}

static ce_error *read_local(ce_arena *arena, const json_t *json, ce_plan *plan)
{
    const json_t *variables = json_object_get(json, "variables");
    for (size_t i = 0; i < json_array_size(variables); i++) {
        const json_t *item = json_array_get(variables, i);
        ce_variable variable = {ce_json_get(item, "name"), ce_json_get(item, "value")};
        size_t action = 0;
        while (action < CE_COUNT(actions) &&
               !ce_streq(actions[action], ce_json_get(item, "action")))
            action++;
        CE_TRY(require(is_word(variable.name) && !strpbrk(variable.name, ".-+~:!") &&
                           variable.value && action < CE_COUNT(actions),
                       "variables"));
        variable.action = (ce_variable_action)action;
        CE_PUSH(arena, plan->variables, variable);
    }
    json_object_update(plan->local_extras, json_object_get(json, "local_extras"));
    plan->request = ce_request_from_json(arena, json_object_get(json, "request"));
    plan->reasons = ce_json_get_strs(arena, json, "reasons");
    plan->warnings = ce_json_get_strs(arena, json, "warnings");
    plan->next_steps = ce_json_get_strs(arena, json, "next_steps");
    return NULL;
}

ce_error *ce_plan_from_json(ce_arena *arena, const json_t *json, ce_plan_form form, ce_plan *out)
{
    *out = ce_plan_new(arena);
    out->name = ce_json_get(json, "name");
    out->toolkit = ce_json_get(json, "toolkit");
    out->platform = ce_json_get(json, "platform");
    out->source = ce_json_get(json, "source");
    out->profile = ce_json_get(json, "profile");
    out->parts = ce_json_get_strs(arena, json, "parts");
    out->arch = ce_json_get_strs(arena, json, "arch");
    out->own_libraries = ce_json_get_bool(json, "own_libraries");
    json_object_update(out->extras, json_object_get(json, "extras"));
    CE_TRY(require(out->name != NULL, "name"));
    CE_TRY(ce_recode(ce_check_name(out->name), CE_BAD_INPUT));
    CE_TRY(require(ce_version_valid(out->toolkit), "toolkit"));
    CE_TRY(require(is_word(out->platform), "platform"));
    CE_TRY(require(is_word(out->source), "source"));
    CE_TRY(require(are_words(out->parts), "parts"));
    CE_TRY(require(are_words(out->arch), "arch"));
    CE_TRY(read_contents(arena, json, form, out));
    return form == CE_PLAN_LOCAL ? read_local(arena, json, out) : NULL;
}
