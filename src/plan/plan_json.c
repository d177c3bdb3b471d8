/* Writing a plan as JSON, for output, receipts and locks. Fingerprints hash this text, so a change
 * to its keys or their order makes every stored environment look out of date. */
#include "base/hash.h"
#include "plan/plan.h"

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
        ce_json_set_opt(json, "installed", artifact->installed);
        ce_json_set_opt(json, "entry", artifact->entry);
    }
}

/* Without bindings the object stays empty, which asks for the hook alone. */
static void write_python(json_t *json, const ce_python_plan *python)
{
    if (!python->bindings.len)
        return;
    ce_json_set(json, "tag", python->tag);
    ce_json_set(json, "version", python->version);
    ce_json_set_opt(json, "glibc", python->glibc);
    json_t *bindings = ce_json_set_object(json, "bindings");
    for (size_t i = 0; i < python->bindings.len; i++) {
        const ce_planned_binding *binding = &python->bindings.at[i];
        json_t *record = ce_json_set_object(bindings, binding->name);
        /* Stored fingerprints have the two keys in these orders. */
        if (!binding->prebuilt)
            ce_json_set_bool(record, "prebuilt", false);
        ce_json_set_strs(record, "choices", binding->choices);
        if (binding->prebuilt)
            ce_json_set_bool(record, "prebuilt", true);
    }
    if (python->pinned)
        ce_json_set_bool(json, "pinned", true);
}

static void write_extras(json_t *json, const ce_plan *plan)
{
    if (plan->managed_gcc)
        ce_json_set(ce_json_set_object(json, "gcc"), "version", plan->managed_gcc);
    ce_json_set_opt(json, "zlibwapi", plan->zlibwapi);
    if (plan->compat != CE_COMPAT_UNUSED)
        ce_json_set_bool(ce_json_set_object(json, "compat"), "required",
                         plan->compat == CE_COMPAT_REQUIRED);
    if (plan->python.hook)
        write_python(ce_json_set_object(json, "python"), &plan->python);
}

static void write_local_extras(json_t *json, const ce_plan *plan)
{
    json_t *compiler = plan->host == CE_HOST_UNCHOSEN ? NULL : ce_json_set_object(json, "compiler");
    if (plan->host == CE_HOST_CHOSEN) {
        ce_json_set(compiler, "kind", plan->host_compiler.kind);
        ce_json_set(compiler, "version", plan->host_compiler.version);
        ce_json_set_opt(compiler, "path", plan->host_compiler.path);
    }
    if (plan->python.packages) {
        json_t *python = ce_json_set_object(json, "python");
        ce_json_set_opt(python, "program", plan->python.program);
        ce_json_set(python, "packages", plan->python.packages);
    }
}

static void write_local(json_t *json, const ce_plan *plan)
{
    write_local_extras(ce_json_set_object(json, "local_extras"), plan);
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
    write_extras(ce_json_set_object(json, "extras"), plan);
    if (form == CE_PLAN_LOCAL)
        write_local(json, plan);
    return json;
}

const char *ce_plan_fingerprint(ce_arena *arena, const ce_plan *plan)
{
    json_t *json = ce_json_own(arena, ce_plan_to_json(plan, CE_PLAN_PORTABLE));
    json_object_del(json, "profile");
    ce_json_set_array(json, "variables"); /* always empty, but part of stored fingerprints */
    write_local_extras(ce_json_set_object(json, "local_extras"), plan);
    const char *text = ce_json_text(arena, json);
    return ce_hash_bytes(arena, CE_SHA256, text, strlen(text));
}
