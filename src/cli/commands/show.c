#include "cli/env_output.h"
#include "cli/findings.h"
#include "doctor/checks/checks.h"
#include "ops/contents.h"
#include "platform/os.h"
#include "prefix/environments.h"
#include "resolve/defects.h"
#include "shell/activation.h"

typedef struct {
    ce_env env;
    ce_env_state state;
    const char *meant_by; /* a word, for JSON */
    const char *meant;    /* the same as a phrase */
    const char *pin_file;
    ce_held_components contents;
    ce_findings advisories;
} report;

static ce_error *choose(ce_cli *cli, report *r)
{
    static const struct {
        const char *word, *phrase;
    } reasons[] = {
        [CE_MEANT_ACTIVE] = {.word = "active", .phrase = "it is active"},
        [CE_MEANT_PINNED] = {.word = "pinned", .phrase = "it is pinned by"},
        [CE_MEANT_DEFAULT] = {.word = "default", .phrase = "it is the default"},
        [CE_MEANT_ONLY] = {.word = "only", .phrase = "it is the only environment"},
    };
    if (cli->args.len && ce_flag(cli, "name"))
        return ce_hint(ce_fail(CE_USAGE, "the environment was named twice"), "name it once");
    const char *name = cli->args.len ? cli->args.at[0] : ce_value(cli, "name");
    if (name) {
        CE_TRY(ce_env_select(cli->ctx, name, &r->env));
        r->meant_by = "named";
        r->meant = ce_streq_case(name, r->env.name)
                       ? "you named it"
                       : ce_format(cli->arena, "it is the best match for %s", name);
        return NULL;
    }
    ce_meant why;
    CE_TRY(ce_env_select_meant(cli->ctx, &r->env, &why));
    r->meant_by = reasons[why.by].word;
    r->meant = reasons[why.by].phrase;
    if (why.pin_file) {
        r->pin_file = ce_os_native_path(cli->arena, why.pin_file);
        r->meant = ce_format(cli->arena, "%s %s", r->meant, r->pin_file);
    }
    return NULL;
}

/* What is shared depends on all the others. An active one may lie in another home. */
static ce_error *measure(ce_ctx *ctx, const ce_env *env, ce_env_size *out)
{
    ce_envs listed, envs = {0};
    CE_TRY(ce_envs_list(ctx, &listed));
    CE_PUSH(ctx->arena, envs, *env);
    for (size_t i = 0; i < listed.len; i++)
        if (!listed.at[i].site && !ce_streq(listed.at[i].folder, env->folder))
            CE_PUSH(ctx->arena, envs, listed.at[i]);
    *out = ce_env_sizes(ctx, envs, NULL)[0];
    return NULL;
}

/* Detecting the GPUs is slow, so it waits until some GPU could be affected. */
static ce_error *find_advisories(ce_ctx *ctx, const ce_env *env, ce_findings *out)
{
    ce_defects possible = {0};
    CE_TRY(ce_plan_defects(ctx, &env->plan, (ce_machines){0}, &possible));
    if (!possible.len && !env->adopted)
        return NULL;
    ce_diagnosis diagnosis;
    CE_TRY(ce_diagnosis_start(ctx, &diagnosis));
    CE_TRY(ce_check_env_defects(&(ce_checkup){.d = &diagnosis, .arena = ctx->arena}, env));
    *out = diagnosis.findings;
    return NULL;
}

static ce_error *gather(ce_cli *cli, report *r)
{
    ce_ctx *ctx = cli->ctx;
    CE_TRY(choose(cli, r));
    r->state = (ce_env_state){.active = ce_streq(r->env.name, ce_env_active_name(ctx)),
                              .is_default = ce_streq(r->env.name, ce_env_default_name(ctx)),
                              .faults = ce_env_find_faults(ctx, &r->env),
                              .links = ce_env_links(ctx, ce_links_load(ctx), &r->env)};
    CE_TRY(measure(ctx, &r->env, &r->state.size));
    CE_TRY(ce_env_contents(ctx, &r->env, &r->state.size, &r->contents));
    return find_advisories(ctx, &r->env, &r->advisories);
}

/* NULL when it needs none, or cudaenv chose none. */
static const char *host_compiler(ce_arena *arena, const ce_plan *plan)
{
    const ce_compiler *own = &plan->host_compiler;
    if (plan->managed_gcc)
        return ce_format(arena, "gcc %s, in the environment", plan->managed_gcc);
    if (plan->host == CE_HOST_NONE_FITS)
        return "none of this machine's fits";
    if (plan->host != CE_HOST_CHOSEN)
        return NULL;
    return ce_format(arena, "%s %s, %s", own->kind, own->version,
                     own->path ? ce_os_native_path(arena, own->path) : "from the PATH");
}

static json_t *to_json(ce_arena *arena, const report *r)
{
    const ce_plan *plan = &r->env.plan;
    json_t *json = ce_json_own(arena, json_object());
    ce_env_to_json(arena, &r->env, &r->state, json);
    ce_json_set(json, "meant_by", r->meant_by);
    ce_json_set(json, "pin_file", r->pin_file);
    ce_json_set(json, "host_compiler", host_compiler(arena, plan));
    ce_json_set_strs(json, "arch", plan->arch);
    ce_json_set_strs(json, "for", plan->request.targets);
    ce_json_set_bool(json, "own_libraries", plan->own_libraries);
    json_t *components = ce_json_set_array(json, "components");
    for (size_t i = 0; i < r->contents.len; i++) {
        const ce_held_component *held = &r->contents.at[i];
        json_t *item = ce_json_add_object(components);
        ce_json_set(item, "name", held->name);
        ce_json_set(item, "version", held->version);
        ce_json_set_strs(item, "kinds", held->kinds);
        ce_json_set_strs(item, "sources", held->sources);
        json_object_set_new(item, "size_bytes",
                            held->bytes < 0 ? json_null() : json_integer(held->bytes));
    }
    return json;
}

static const char *kinds_text(ce_arena *arena, const ce_plan *plan, const ce_held_component *held)
{
    static const struct {
        const char *kind, *words;
    } kinds[] = {
        {.kind = "bin", .words = "programs"},  {.kind = "jit", .words = "ptxas and libdevice"},
        {.kind = "lib", .words = "library"},   {.kind = "dev", .words = "headers"},
        {.kind = "static", .words = "static"},
    };
    if (ce_plan_has_binding(plan, held->name))
        return ce_format(arena, "binding for Python %s", plan->python.version);
    ce_strs words = {0};
    for (size_t i = 0; i < CE_COUNT(kinds); i++)
        if (ce_strs_has(held->kinds, kinds[i].kind))
            CE_PUSH(arena, words, kinds[i].words);
    if (words.len)
        return ce_join(arena, words, ", ");
    return ce_streq(held->name, CE_COMPILER_COMPONENT) ? "programs" : "library";
}

static void say_parts(ce_cli *cli, const report *r)
{
    ce_arena *arena = cli->arena;
    ce_table table = {0};
    CE_PUSH(arena, table, CE_STRS(arena, "PART", "VERSION", "SOURCE", "SIZE", "HOLDS"));
    for (size_t i = 0; i < r->contents.len; i++) {
        const ce_held_component *held = &r->contents.at[i];
        CE_PUSH(arena, table,
                CE_STRS(arena, held->name, held->version ? held->version : "-",
                        ce_join(arena, held->sources, ", "),
                        held->bytes < 0 ? "-" : ce_human_size(arena, held->bytes),
                        kinds_text(arena, &r->env.plan, held)));
    }
    if (!r->contents.len)
        return;
    ce_say_raw(cli, "\n");
    ce_say_table(cli, "  ", table);
}

static void add_fact(ce_arena *arena, ce_table *table, const char *label, const char *text)
{
    if (!ce_is_empty(text))
        CE_PUSH(arena, *table, CE_STRS(arena, label, text));
}

static void add_facts(ce_arena *arena, ce_table *table, const char *label, ce_strs texts)
{
    for (size_t i = 0; i < texts.len; i++)
        add_fact(arena, table, i ? "" : label, texts.at[i]);
}

static const char *size_text(ce_arena *arena, const report *r)
{
    const ce_env_size *size = &r->state.size;
    if (!size->known)
        return NULL;
    const char *whole = ce_human_size(arena, size->bytes);
    if (r->env.site)
        return ce_format(arena, "%s, in the site's home", whole);
    if (size->unshared == size->bytes)
        return whole;
    return ce_format(arena, "%s, of which all but %s is shared", whole,
                     ce_human_size(arena, size->unshared));
}

static void say_text(ce_cli *cli, const report *r)
{
    ce_arena *arena = cli->arena;
    const ce_env *env = &r->env;
    const ce_plan *plan = &env->plan;
    ce_say(cli, "%s: CUDA %s for %s", env->name, plan->toolkit, plan->platform);
    ce_table facts = {0};
    add_fact(arena, &facts, "Meant because", r->meant);
    add_fact(arena, &facts, "Folder", ce_os_native_path(arena, env->prefix));
    add_fact(arena, &facts, "Source",
             env->adopted ? "adopted; cudaenv does not change its files" : plan->source);
    add_fact(arena, &facts, "Profile", plan->profile);
    add_facts(arena, &facts, "Made for", plan->request.targets);
    if (plan->own_libraries)
        add_fact(arena, &facts, "Libraries", "off the loader path, as the framework has its own");
    add_fact(arena, &facts, "Size", size_text(arena, r));
    add_fact(arena, &facts, "Host compiler", host_compiler(arena, plan));
    add_fact(arena, &facts, "GPU targets", ce_join(arena, plan->arch, ", "));
    add_facts(arena, &facts, "Linked", r->state.links);
    ce_say_table(cli, "  ", facts);
    say_parts(cli, r);
    if (r->advisories.len)
        ce_say_raw(cli, "\n");
}

static ce_error *run(ce_cli *cli)
{
    report r = {0};
    CE_TRY(gather(cli, &r));
    if (!cli->json)
        say_text(cli, &r);
    ce_show_findings(cli, r.advisories, cli->json ? to_json(cli->arena, &r) : NULL, NULL);
    ce_warn_of_faults(cli->ctx, r.state.faults);
    ce_error *unusable = ce_env_check_usable(cli->ctx, &r.env);
    if (unusable)
        ce_warn(cli->ctx, "%s; %s", unusable->message, unusable->hint ? unusable->hint : "");
    ce_error_free(unusable);
    return NULL;
}

static const ce_option options[] = {
    {.name = "name",
     .value = "NAME",
     .help = "The same as the argument",
     .complete = CE_COMPLETE_ENV,
     .letter = 'n'},
    {0},
};

const ce_command ce_cmd_show = {
    .name = "show",
    .aliases = "info",
    .group = CE_GROUP_INSTALL,
    .arguments = "[NAME]",
    .summary = "Describe an environment and its parts",
    .description =
        "Shows why it is the one meant, its size, the virtual environments that are linked to it, "
        "and each part by the name that `add` and `drop` take. It warns of builds that are known "
        "to give wrong results on this machine's GPUs.",
    .examples = "cudaenv show\n"
                "cudaenv show 12.6 --json",
    .options = options,
    .max_args = 1,
    .complete = CE_COMPLETE_ENV,
    .run = run,
};
