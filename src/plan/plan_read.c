/* Reading a plan from JSON, and checking each value. */
#include "base/hash.h"
#include "base/path.h"
#include "base/version.h"
#include "plan/plan.h"

static const int64_t largest_size = INT64_C(1) << 40;

typedef struct {
    ce_arena *arena;
    ce_plan_form form;
    ce_plan *plan;
    ce_json_fault fault;
} reader;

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

static bool is_python_tag(const char *tag)
{
    return tag && ce_starts_with(tag, "cp3") && !tag[2 + strspn(tag + 2, "0123456789t")];
}

static ce_error *require(reader *r, const json_t *object, const char *key, bool valid)
{
    if (valid)
        return NULL;
    r->fault = (ce_json_fault){.object = object, .key = key};
    return ce_fail(CE_BAD_INPUT, "\"%s\" is missing or not valid", key);
}

static ce_error *check_artifact(reader *r, const json_t *json, const ce_artifact *a)
{
    CE_TRY(require(r, json, "name", is_word(a->name)));
    CE_TRY(require(r, json, "version", is_word(a->version)));
    CE_TRY(require(r, json, "component", is_word(a->component)));
    CE_TRY(require(r, json, "source", is_word(a->source)));
    CE_TRY(require(r, json, "path", a->path && ce_path_is_contained(a->path)));
    CE_TRY(require(r, json, "sha256", !a->sha256 || ce_is_hex(a->sha256, CE_SHA256_DIGITS)));
    CE_TRY(require(r, json, "md5", !a->md5 || ce_is_hex(a->md5, CE_MD5_DIGITS)));
    CE_TRY(require(r, json, "size", a->size >= 0 && a->size < largest_size));
    CE_TRY(require(r, json, "unpacked", a->unpacked >= 0 && a->unpacked < largest_size));
    CE_TRY(require(r, json, "folder", !a->folder || ce_path_is_contained(a->folder)));
    CE_TRY(require(r, json, "entry", !a->entry || is_word(a->entry)));
    return require(r, json, "parts", are_words(a->parts));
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
        .installed = form == CE_PLAN_LOCAL ? ce_json_get(json, "installed") : NULL,
        .entry = form == CE_PLAN_LOCAL ? ce_json_get(json, "entry") : NULL,
    };
}

static ce_error *read_contents(reader *r, const json_t *json)
{
    const json_t *artifacts = json_object_get(json, "artifacts");
    CE_TRY(require(r, json, "artifacts", json_is_array(artifacts)));
    for (size_t i = 0; i < json_array_size(artifacts); i++) {
        const json_t *item = json_array_get(artifacts, i);
        CE_TRY(require(r, json, "artifacts", json_is_object(item)));
        ce_artifact artifact = read_artifact(r->arena, item, r->form);
        CE_TRY(ce_context(check_artifact(r, item, &artifact), "artifact %zu", i + 1));
        CE_PUSH(r->arena, r->plan->artifacts, artifact);
    }
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(json, "libraries"), name, value) {
        ce_library_choice library = {.name = name, .version = json_string_value(value)};
        CE_TRY(require(r, json, "libraries", is_word(library.name) && is_word(library.version)));
        CE_PUSH(r->arena, r->plan->libraries, library);
    }
    return NULL;
}

static ce_error *read_python(reader *r, const json_t *json)
{
    ce_python_plan *python = &r->plan->python;
    python->hook = json_is_object(json);
    const char *name;
    json_t *record;
    json_object_foreach (json_object_get(json, "bindings"), name, record) {
        CE_TRY(require(r, json, "bindings", is_word(name) && json_is_object(record)));
        CE_PUSH(r->arena, python->bindings,
                (ce_planned_binding){.name = name,
                                     .choices = ce_json_get_strs(r->arena, record, "choices"),
                                     .prebuilt = ce_json_get_bool(record, "prebuilt")});
    }
    if (!python->bindings.len)
        return NULL;
    python->tag = ce_json_get(json, "tag");
    python->version = ce_json_get(json, "version");
    python->glibc = ce_json_get(json, "glibc");
    python->pinned = ce_json_get_bool(json, "pinned");
    CE_TRY(require(r, json, "tag", is_python_tag(python->tag)));
    CE_TRY(require(r, json, "version", ce_version_valid(python->version)));
    return require(r, json, "glibc", !python->glibc || is_word(python->glibc));
}

static ce_error *read_extras(reader *r, const json_t *json)
{
    ce_plan *plan = r->plan;
    const json_t *gcc = json_object_get(json, "gcc"), *compat = json_object_get(json, "compat");
    plan->managed_gcc = ce_json_get(gcc, "version");
    if (json_is_object(gcc))
        CE_TRY(require(r, gcc, "version", ce_version_valid(plan->managed_gcc)));
    plan->zlibwapi = ce_json_get(json, "zlibwapi");
    CE_TRY(require(r, json, "zlibwapi", !plan->zlibwapi || ce_path_is_contained(plan->zlibwapi)));
    if (json_is_object(compat))
        plan->compat =
            ce_json_get_bool(compat, "required") ? CE_COMPAT_REQUIRED : CE_COMPAT_OPTIONAL;
    return read_python(r, json_object_get(json, "python"));
}

static void read_local(ce_arena *arena, const json_t *json, ce_plan *plan)
{
    const json_t *extras = json_object_get(json, "local_extras");
    const json_t *compiler = json_object_get(extras, "compiler");
    const json_t *python = json_object_get(extras, "python");
    plan->host_compiler = (ce_compiler){.kind = ce_json_get(compiler, "kind"),
                                        .version = ce_json_get(compiler, "version"),
                                        .path = ce_json_get(compiler, "path")};
    if (compiler)
        plan->host = plan->host_compiler.kind ? CE_HOST_CHOSEN : CE_HOST_NONE_FITS;
    plan->python.program = ce_json_get(python, "program");
    plan->python.packages = ce_json_get(python, "packages");
    plan->request = ce_request_from_json(arena, json_object_get(json, "request"));
    plan->reasons = ce_json_get_strs(arena, json, "reasons");
    plan->warnings = ce_json_get_strs(arena, json, "warnings");
    plan->next_steps = ce_json_get_strs(arena, json, "next_steps");
}

static ce_error *read_plan(reader *r, const json_t *json)
{
    ce_plan *plan = r->plan;
    *plan = (ce_plan){.name = ce_json_get(json, "name"),
                      .toolkit = ce_json_get(json, "toolkit"),
                      .platform = ce_json_get(json, "platform"),
                      .source = ce_json_get(json, "source"),
                      .profile = ce_json_get(json, "profile"),
                      .parts = ce_json_get_strs(r->arena, json, "parts"),
                      .arch = ce_json_get_strs(r->arena, json, "arch"),
                      .own_libraries = ce_json_get_bool(json, "own_libraries")};
    CE_TRY(require(r, json, "name", plan->name != NULL));
    r->fault = (ce_json_fault){.object = json, .key = "name"};
    CE_TRY(ce_recode(ce_check_name(plan->name), CE_BAD_INPUT));
    CE_TRY(require(r, json, "toolkit", ce_version_valid(plan->toolkit)));
    CE_TRY(require(r, json, "platform", is_word(plan->platform)));
    CE_TRY(require(r, json, "source", is_word(plan->source)));
    CE_TRY(require(r, json, "profile", !plan->profile || is_word(plan->profile)));
    CE_TRY(require(r, json, "parts", are_words(plan->parts)));
    CE_TRY(require(r, json, "arch", are_words(plan->arch)));
    CE_TRY(read_contents(r, json));
    CE_TRY(read_extras(r, json_object_get(json, "extras")));
    if (r->form == CE_PLAN_LOCAL)
        read_local(r->arena, json, plan);
    return NULL;
}

ce_error *ce_plan_from_json(ce_arena *arena, const json_t *json, ce_plan_form form, ce_plan *out,
                            ce_json_fault *fault)
{
    reader r = {.arena = arena, .form = form, .plan = out};
    ce_error *err = read_plan(&r, json);
    if (err && fault)
        *fault = r.fault;
    return err;
}
