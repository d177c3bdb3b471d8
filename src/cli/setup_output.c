#include "cli/setup_output.h"

#include "base/text.h"
#include "base/version.h"
#include "cli/plan_output.h"
#include "config/command_word.h"
#include "platform/os.h"

enum { MOST_WORDS = 16 };

/* With no toolkit to install it still names the CUDA that the framework brings, and has no files.
 */
static ce_error *toolkit_json(ce_cli *cli, const ce_setup *setup, const ce_cost *cost, json_t **out)
{
    const ce_setup_toolkit *toolkit = &setup->toolkit;
    if (toolkit->needed)
        return ce_plan_report(cli, &toolkit->plan, cost, out);
    ce_plan empty = {.name = "",
                     .toolkit = toolkit->has_plan ? toolkit->plan.toolkit : NULL,
                     .platform = setup->machines.at[0].platform,
                     .arch = toolkit->plan.arch};
    CE_TRY(ce_plan_report(cli, &empty, cost, out));
    ce_json_set(*out, "name", NULL);
    ce_json_set(*out, "prefix", NULL);
    return NULL;
}

static ce_error *setup_json(ce_cli *cli, const ce_setup *setup, const ce_cost *cost, json_t **out)
{
    ce_arena *arena = cli->arena;
    CE_TRY(toolkit_json(cli, setup, cost, out));
    json_t *json = *out;
    ce_json_set_strs(json, "reasons", setup->reasons);
    ce_json_set_strs(json, "warnings", setup->warnings);
    ce_json_set_bool(json, "changed", setup->steps.len > 0);
    bool has_python = setup->has_python;
    ce_json_set(json, "python",
                has_python ? ce_version_head(arena, setup->venv.python.version, 2) : NULL);
    ce_json_set(json, "venv", has_python ? ce_os_native_path(arena, setup->venv.root) : NULL);
    json_t *steps = ce_json_set_array(json, "steps");
    for (size_t i = 0; i < setup->steps.len; i++) {
        ce_strs words = {0};
        for (size_t j = 0; j < setup->steps.at[i].argv.len; j++)
            CE_PUSH(arena, words, ce_redact(arena, setup->steps.at[i].argv.at[j]));
        json_array_append_new(steps, ce_json_strs(words));
    }
    return NULL;
}

static const char *command_text(ce_cli *cli, ce_strs argv)
{
    ce_strs words = {0};
    size_t shown = cli->ctx->verbose || argv.len <= MOST_WORDS + 1 ? argv.len : MOST_WORDS;
    for (size_t i = 0; i < shown; i++)
        CE_PUSH(cli->arena, words, ce_command_word(cli->arena, argv.at[i]));
    if (shown < argv.len)
        CE_PUSH(cli->arena, words, ce_format(cli->arena, "(and %zu more)", argv.len - shown));
    return ce_join(cli->arena, words, " ");
}

ce_error *ce_say_setup_plan(ce_cli *cli, const ce_setup *setup)
{
    ce_arena *arena = cli->arena;
    bool installs = setup->toolkit.needed && !setup->toolkit.in_place;
    ce_cost cost = {0};
    CE_TRY(installs ? ce_plan_cost(cli->ctx, &setup->toolkit.plan, &cost) : NULL);
    if (cli->json) {
        json_t *json = NULL;
        CE_TRY(setup_json(cli, setup, &cost, &json));
        ce_say_json(cli, json);
        return NULL;
    }
    ce_say(cli, "Plan for %s", ce_os_native_path(arena, setup->request.folder));
    ce_say_list(cli, "Why", setup->reasons);
    ce_say_list(cli, "Warnings", setup->warnings);
    ce_say(cli, "\nSteps:");
    for (size_t i = 0; i < setup->steps.len; i++) {
        ce_say(cli, "  %zu. %s", i + 1, ce_step_heading(arena, setup->steps.at[i].title));
        ce_say(cli, "     %s", command_text(cli, setup->steps.at[i].argv));
    }
    if (setup->proves)
        ce_say(cli, "  %zu. %s", setup->steps.len + 1,
               ce_step_heading(arena, ce_setup_proof_title(setup)));
    if (installs)
        ce_say(cli, "\nThe toolkit%s:\n  %s", setup->has_python ? ", at most" : "",
               ce_join(arena, ce_cost_lines(arena, &cost), "\n  "));
    if (setup->has_python)
        ce_say(cli, "\nThis runs the build code of the project and of its packages, with your "
                    "rights. Go on only if you trust them.");
    return NULL;
}

static const char *holdings(ce_arena *arena, const ce_setup *setup)
{
    ce_strs held = CE_STRS(arena, ce_format(arena, "Python %s",
                                            ce_version_head(arena, setup->venv.python.version, 2)));
    for (size_t i = 0; i < setup->installed.len; i++)
        if (!setup->installed.at[i].cpu_only)
            CE_PUSH(arena, held,
                    ce_format(arena, "%s %s", setup->installed.at[i].package,
                              setup->installed.at[i].version));
    if (setup->toolkit.needed)
        CE_PUSH(arena, held,
                ce_format(arena, "CUDA %s from %s", setup->toolkit.plan.toolkit,
                          setup->toolkit.plan.name));
    return ce_join_prose(arena, held, "and");
}

ce_error *ce_say_setup_done(ce_cli *cli, const ce_setup *setup, ce_strs proven)
{
    ce_arena *arena = cli->arena;
    const ce_plan *plan = &setup->toolkit.plan;
    if (cli->json) {
        json_t *json = NULL;
        CE_TRY(setup_json(cli, setup, NULL, &json));
        ce_json_set_int(json, "download_bytes", setup->toolkit.downloaded);
        ce_json_set_strs(json, "checks", proven);
        ce_say_json(cli, json);
        return NULL;
    }
    const char *state = setup->steps.len ? "Ready" : "Already set up";
    if (!setup->has_python) {
        ce_say(cli, "%s: CUDA %s as %s", state, plan->toolkit, plan->name);
        ce_note(cli->ctx, "Build with `cudaenv run %s -- COMMAND`, or after `cudaenv activate %s`.",
                plan->name, plan->name);
        return NULL;
    }
    ce_say(cli, "%s: %s has %s", state, ce_os_native_path(arena, setup->venv.root),
           holdings(arena, setup));
    for (size_t i = 0; i < proven.len; i++)
        ce_say(cli, "  - %s", proven.at[i]);
    ce_note(cli->ctx, "Run the project with %s, or activate .venv as usual.",
            ce_command_word(arena, ce_os_native_path(arena, setup->venv.python.program)));
    return NULL;
}
