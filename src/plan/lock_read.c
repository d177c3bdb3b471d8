/* Reading a lock. What was read is written again and compared with the file, so whatever the
 * reader would pass over (an unknown key, a value of the wrong type) is found, with its line. */
#include "base/path.h"
#include "base/version.h"
#include "config/source_list.h"
#include "plan/lock.h"
#include "plan/tracked_file.h"
#include "platform/os.h"

enum { LARGEST_LOCK = 16 * 1024 * 1024 };

typedef struct {
    ce_arena *arena;
    const char *text;
    json_t *root;
} document;

/* Counts the keys before `key` of `object`, or before its first key, in the order of the text. */
static bool count_keys(json_t *at, const json_t *object, const char *key, size_t *count)
{
    const char *name;
    json_t *value;
    json_object_foreach (at, name, value) {
        if (at == object && (!json_object_get(object, key) || ce_streq(name, key)))
            return true;
        ++*count;
        if (count_keys(value, object, key, count))
            return true;
    }
    for (size_t i = 0; i < json_array_size(at); i++)
        if (count_keys(json_array_get(at, i), object, key, count))
            return true;
    return at == object;
}

/* Jansson keeps no positions. In valid JSON each colon outside a string follows one key. */
static ce_error *at_key(const document *d, const json_t *object, const char *key, ce_error *err)
{
    size_t before = 0, line = 1;
    if (!err || !count_keys(d->root, object, key, &before))
        return err;
    bool quoted = false;
    for (const char *c = d->text; *c; c++) {
        if (*c == ':' && !quoted && before-- == 0)
            break;
        line += *c == '\n';
        quoted ^= *c == '"';
        c += *c == '\\';
    }
    return ce_context(err, "line %zu", line);
}

static ce_error *invalid(const document *d, const json_t *object, const char *key)
{
    return at_key(d, object, key, ce_fail(CE_BAD_INPUT, "\"%.60s\" is missing or not valid", key));
}

static ce_error *compare(const document *d, json_t *given, json_t *read, const json_t *parent,
                         const char *key)
{
    if (json_typeof(given) != json_typeof(read) || json_array_size(given) != json_array_size(read))
        return invalid(d, parent, key);
    for (size_t i = 0; i < json_array_size(given); i++)
        CE_TRY(compare(d, json_array_get(given, i), json_array_get(read, i), parent, key));
    const char *name;
    json_t *value;
    json_object_foreach (given, name, value) {
        json_t *other = json_object_get(read, name);
        if (other)
            CE_TRY(compare(d, value, other, given, name));
        else if (!json_is_null(value))
            return at_key(
                d, given, name,
                ce_fail(CE_BAD_INPUT, "unknown key \"%.60s\", or a bad value for it", name));
    }
    return NULL;
}

static ce_error *check_artifacts(const document *d, const json_t *json, const ce_plan *plan)
{
    ce_strs sources = ce_split(d->arena, CE_LOCKABLE_SOURCE_NAMES, "|");
    if (!ce_strs_has(sources, plan->source))
        return invalid(d, json, "source");
    if (!plan->artifacts.len)
        return invalid(d, json, "artifacts");
    for (size_t i = 0; i < plan->artifacts.len; i++) {
        const ce_artifact *artifact = &plan->artifacts.at[i];
        const json_t *object = json_array_get(json_object_get(json, "artifacts"), i);
        if (!ce_strs_has(sources, artifact->source))
            return invalid(d, object, "source");
        if (!artifact->sha256 && !artifact->md5)
            return invalid(d, object, "sha256");
        /* A server decodes these, so they could lead out of the mirror after all. */
        if (strpbrk(artifact->path, "%?#"))
            return invalid(d, object, "path");
    }
    return NULL;
}

/* What is not a version is left out, and so found by the comparison. */
static ce_machine read_machine(ce_arena *arena, const json_t *json)
{
    const char *driver = ce_json_get(json, "driver");
    ce_machine machine = {.driver_version = driver && ce_is_digit(*driver) ? driver : NULL};
    ce_strs gpus = ce_json_get_strs(arena, json, "gpus");
    for (size_t i = 0; i < gpus.len; i++)
        if (ce_version_valid(gpus.at[i]))
            CE_PUSH(arena, machine.gpus, (ce_gpu){.cc = gpus.at[i]});
    return machine;
}

static ce_error *read_plan(const document *d, json_t *json, ce_locked *out)
{
    *out = (ce_locked){0};
    ce_json_fault fault = {0};
    ce_error *err = ce_plan_from_json(d->arena, json, CE_PLAN_PORTABLE, &out->plan, &fault);
    if (err)
        return at_key(d, fault.object, fault.key, err);
    const json_t *requires = json_object_get(json, "requires");
    const json_t *machines = json_object_get(json, "machines");
    ce_locked_read_requirements(d->arena, requires, out);
    for (size_t i = 0; i < json_array_size(machines); i++)
        CE_PUSH(d->arena, out->machines, read_machine(d->arena, json_array_get(machines, i)));
    CE_TRY(compare(d, json, ce_json_own(d->arena, ce_locked_to_json(d->arena, out)), json, "name"));
    return requires ? check_artifacts(d, json, &out->plan) : invalid(d, json, "requires");
}

/* A later `install` starts from the request, and must not be led to a path by `for`. */
static ce_error *check_request(const document *d, const ce_request *request)
{
    const json_t *json = json_object_get(d->root, "request");
    ce_strs sources = ce_split(d->arena, CE_TOOLKIT_SOURCE_NAMES, "|");
    if (request->source && !ce_strs_has(sources, request->source))
        return invalid(d, json, "source");
    for (size_t i = 0; i < request->targets.len; i++)
        if (strpbrk(request->targets.at[i], "/\\") || request->targets.at[i][0] == '.')
            return invalid(d, json, "for");
    return NULL;
}

static ce_error *read_document(document *d, ce_lockfile *out)
{
    CE_TRY(ce_json_parse(d->arena, d->text, &d->root));
    CE_TRY(at_key(d, d->root, "format", ce_json_check_format(d->root, CE_LOCK_FORMAT)));
    json_t *plans = json_object_get(d->root, "plans");
    out->request = ce_request_from_json(d->arena, json_object_get(d->root, "request"));
    json_t *known = json_pack("{si so sO?}", "format", CE_LOCK_FORMAT, "request",
                              ce_lockfile_request_to_json(&out->request), "plans", plans);
    CE_TRY(compare(d, d->root, ce_json_own(d->arena, known), d->root, "format"));
    for (size_t i = 0; i < json_array_size(plans); i++) {
        ce_locked locked;
        if (!json_is_object(json_array_get(plans, i)))
            return invalid(d, d->root, "plans");
        CE_TRY(read_plan(d, json_array_get(plans, i), &locked));
        locked.plan.request = out->request;
        CE_PUSH(d->arena, out->plans, locked);
    }
    CE_TRY(check_request(d, &out->request));
    return out->plans.len ? NULL : invalid(d, d->root, "plans");
}

ce_error *ce_lockfile_read(ce_ctx *ctx, const char *path, const char *shown, ce_lockfile *out)
{
    *out = (ce_lockfile){0};
    char *text = NULL;
    ce_error *err = ce_read_merged(ctx, path, LARGEST_LOCK, &text);
    if (!err) {
        document d = {.arena = ctx->arena, .text = text};
        err = ce_context(read_document(&d, out), "%s", ce_os_native_path(ctx->arena, shown));
    }
    return err && !err->hint ? ce_hint(err, "`cudaenv lock` writes a lock") : err;
}
