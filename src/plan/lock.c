/* Making a lock, and its text. */
#include "plan/lock.h"

#include "base/version.h"
#include "manifest/archives.h"

#include <stdlib.h>

static json_t *requirements_to_json(const ce_locked *locked)
{
    const ce_toolkit *toolkit = &locked->toolkit;
    json_t *json = json_object();
    ce_json_set_opt(json, "branch", toolkit->branch);
    ce_json_set_opt(json, "linux_driver", toolkit->linux_driver);
    ce_json_set_opt(json, "linux_floor", toolkit->linux_floor);
    ce_json_set_opt(json, "windows_driver", toolkit->windows_driver);
    ce_json_set_opt(json, "windows_floor", toolkit->windows_floor);
    ce_json_set_opt(json, "glibc", toolkit->glibc);
    ce_json_set_opt(json, "oldest_gpu", locked->oldest_gpu);
    ce_json_set_strs(json, "targets", toolkit->targets);
    return json;
}

static const char *version_at(const json_t *json, const char *key)
{
    const char *text = ce_json_get(json, key);
    return ce_version_valid(text) ? text : NULL;
}

void ce_locked_read_requirements(ce_arena *arena, const json_t *json, ce_locked *locked)
{
    locked->oldest_gpu = version_at(json, "oldest_gpu");
    locked->toolkit = (ce_toolkit){
        .cuda = ce_version_head(arena, locked->plan.toolkit, 2),
        .branch = version_at(json, "branch"),
        .linux_driver = version_at(json, "linux_driver"),
        .linux_floor = version_at(json, "linux_floor"),
        .windows_driver = version_at(json, "windows_driver"),
        .windows_floor = version_at(json, "windows_floor"),
        .glibc = version_at(json, "glibc"),
    };
    ce_strs targets = ce_json_get_strs(arena, json, "targets");
    for (size_t i = 0; i < targets.len; i++)
        if (ce_is_digit(targets.at[i][0]))
            CE_PUSH(arena, locked->toolkit.targets, targets.at[i]);
}

/* Only what tells machines apart for ce_lockfile_choose(), so that a lock says little of them. */
static json_t *machine_to_json(ce_arena *arena, const ce_machine *machine)
{
    json_t *json = json_object();
    ce_strs gpus = {0};
    for (size_t i = 0; i < machine->gpus.len; i++)
        if (machine->gpus.at[i].cc)
            ce_strs_add(arena, &gpus, machine->gpus.at[i].cc);
    ce_strs_sort(gpus);
    ce_json_set_opt(json, "driver", machine->driver_version);
    ce_json_set_strs(json, "gpus", gpus);
    return json;
}

typedef struct {
    const char *key;
    json_t *json;
} keyed;

typedef CE_VEC(keyed) keyed_list;

static int by_key(const void *a, const void *b)
{
    return strcmp(((const keyed *)a)->key, ((const keyed *)b)->key);
}

/* Takes over the reference. `lead` is compared before the JSON's text. */
static void add_keyed(ce_arena *arena, keyed_list *list, const char *lead, json_t *json)
{
    const char *key =
        ce_format(arena, "%s %s", lead, ce_json_text(arena, ce_json_own(arena, json)));
    CE_PUSH(arena, *list, (keyed){.key = key, .json = json});
}

static json_t *sorted_array(keyed_list list)
{
    json_t *array = json_array();
    if (list.len)
        qsort(list.at, list.len, sizeof *list.at, by_key);
    for (size_t i = 0; i < list.len; i++)
        if (!i || !ce_streq(list.at[i].key, list.at[i - 1].key))
            json_array_append(array, list.at[i].json);
    return array;
}

json_t *ce_locked_to_json(ce_arena *arena, const ce_locked *locked)
{
    json_t *json = ce_plan_to_json(&locked->plan, CE_PLAN_PORTABLE);
    json_object_set_new(json, "requires", requirements_to_json(locked));
    json_t *machines = ce_json_set_array(json, "machines");
    for (size_t i = 0; i < locked->machines.len; i++)
        json_array_append_new(machines, machine_to_json(arena, &locked->machines.at[i]));
    return json;
}

json_t *ce_lockfile_request_to_json(const ce_request *request)
{
    json_t *json = ce_request_to_json(request);
    json_object_del(json, "python");
    json_object_del(json, "from");
    return json;
}

char *ce_lockfile_text(ce_arena *arena, const ce_lockfile *lock)
{
    keyed_list plans = {0};
    for (size_t i = 0; i < lock->plans.len; i++) {
        const ce_locked *locked = &lock->plans.at[i];
        keyed_list machines = {0};
        for (size_t m = 0; m < locked->machines.len; m++)
            add_keyed(arena, &machines, "", machine_to_json(arena, &locked->machines.at[m]));
        json_t *json = ce_locked_to_json(arena, locked);
        json_object_set_new(json, "machines", sorted_array(machines));
        /* Ordered by what an upgrade leaves alone, so that plans keep their places in a diff. */
        add_keyed(arena, &plans,
                  ce_format(arena, "%s %s", locked->plan.platform,
                            ce_json_text(arena, json_object_get(json, "machines"))),
                  json);
    }
    json_t *root = ce_json_own(arena, json_object());
    ce_json_set_int(root, "format", CE_LOCK_FORMAT);
    json_object_set_new(root, "request", ce_lockfile_request_to_json(&lock->request));
    json_object_set_new(root, "plans", sorted_array(plans));
    return ce_json_text(arena, root);
}

static const char *higher(const char *a, const char *b)
{
    return !a || (b && ce_version_compare(b, a) > 0) ? b : a;
}

static ce_error *find_requirements(ce_ctx *ctx, ce_locked *locked)
{
    ce_toolkits toolkits;
    CE_TRY(ce_toolkits_load(ctx, &toolkits));
    const ce_toolkit *toolkit = ce_toolkit_find(toolkits, locked->plan.toolkit);
    locked->toolkit = toolkit ? *toolkit : (ce_toolkit){0};
    for (size_t i = 0; i < locked->plan.artifacts.len; i++) {
        const ce_artifact *artifact = &locked->plan.artifacts.at[i];
        ce_archive_limits limits;
        CE_TRY(ce_archive_limits_load(ctx, artifact->source, artifact->path, &limits));
        locked->oldest_gpu = higher(locked->oldest_gpu, limits.cc_min);
        locked->toolkit.glibc = higher(locked->toolkit.glibc, limits.glibc);
    }
    if (ce_platform_is_windows(locked->plan.platform))
        locked->toolkit.glibc = locked->toolkit.linux_driver = locked->toolkit.linux_floor = NULL;
    return NULL;
}

ce_error *ce_lockfile_add(ce_ctx *ctx, ce_lockfile *lock, const ce_plan *plan,
                          const ce_machine *machine)
{
    ce_arena *arena = ctx->arena;
    json_t *json = ce_json_own(arena, ce_plan_to_json(plan, CE_PLAN_PORTABLE));
    size_t at = 0;
    while (at < lock->plans.len &&
           !json_equal(json, ce_json_own(arena, ce_plan_to_json(&lock->plans.at[at].plan,
                                                                CE_PLAN_PORTABLE))))
        at++;
    if (at == lock->plans.len) {
        ce_locked locked = {.plan = *plan};
        CE_TRY(find_requirements(ctx, &locked));
        CE_PUSH(arena, lock->plans, locked);
    }
    if (machine)
        CE_PUSH(arena, lock->plans.at[at].machines, *machine);
    return NULL;
}
