#include "cli/plan_output.h"

#include "base/text.h"
#include "platform/os.h"

static const char *prefix_of(ce_cli *cli, const ce_plan *plan)
{
    return ce_os_native_path(cli->arena, ce_env_for_plan(cli->ctx, plan).prefix);
}

ce_error *ce_plan_report(ce_cli *cli, const ce_plan *plan, const ce_cost *cost, json_t **out)
{
    json_t *json = *out = ce_json_own(cli->arena, ce_plan_to_json(plan, CE_PLAN_PORTABLE));
    ce_routes routes = ce_routes_load(cli->ctx, &plan->request);
    ce_json_set(json, "prefix", prefix_of(cli, plan));
    for (size_t i = 0; i < plan->artifacts.len; i++) {
        const ce_artifact *artifact = &plan->artifacts.at[i];
        const ce_source *source = ce_source_of(artifact);
        const char *location = NULL;
        CE_TRY(ce_routes_locate(cli->ctx, &routes, plan, artifact, &location));
        /* A source with no address of its own has relative URLs until its setting gives one. */
        bool relative = !location || (source->url_setting && !source->host_title &&
                                      !ce_routes_own_place(&routes, source));
        json_t *item = json_array_get(json_object_get(json, "artifacts"), i);
        ce_json_set(item, "url", relative ? artifact->path : ce_redact(cli->arena, location));
        if (artifact->installed)
            ce_json_set(item, "installed", ce_os_native_path(cli->arena, artifact->installed));
    }
    if (cost) {
        ce_json_set_int(json, "download_bytes", cost->download);
        ce_json_set_int(json, "peak_bytes", cost->peak);
        ce_json_set_int(json, "final_bytes", cost->final);
        ce_json_set_strs(json, "licenses", cost->licenses);
    }
    ce_json_set_strs(json, "reasons", plan->reasons);
    ce_json_set_strs(json, "warnings", plan->warnings);
    ce_json_set_strs(json, "next_steps", plan->next_steps);
    return NULL;
}

const char *ce_plan_libraries_text(ce_arena *arena, const ce_plan *plan)
{
    ce_strs libraries = {0};
    for (size_t i = 0; i < plan->libraries.len; i++)
        CE_PUSH(
            arena, libraries,
            ce_format(arena, "%s %s", plan->libraries.at[i].name, plan->libraries.at[i].version));
    return ce_join(arena, libraries, ", ");
}

void ce_say_list(ce_cli *cli, const char *title, ce_strs lines)
{
    if (lines.len)
        ce_say(cli, "\n%s:", title);
    int width = ce_os_is_terminal(CE_STDOUT) ? ce_os_terminal_width(CE_STDOUT) : CE_ANY_NUMBER;
    for (size_t i = 0; i < lines.len; i++)
        ce_say(cli, "%s", ce_wrap(cli->arena, lines.at[i], "  - ", "    ", width));
}

void ce_say_plan(ce_cli *cli, const ce_plan *plan, const ce_cost *cost)
{
    ce_say(cli, "Would install CUDA %s%s%s for %s\nin %s", plan->toolkit,
           plan->libraries.len ? " with " : "", ce_plan_libraries_text(cli->arena, plan),
           plan->platform, prefix_of(cli, plan));
    ce_say_list(cli, "Why", plan->reasons);
    ce_say_list(cli, "Warnings", plan->warnings);
    ce_table table = {0};
    for (size_t i = 0; i < plan->artifacts.len; i++) {
        const ce_artifact *a = &plan->artifacts.at[i];
        const char *size = a->size ? ce_human_size(cli->arena, a->size) : "size unknown";
        CE_PUSH(cli->arena, table,
                CE_STRS(cli->arena, a->name, a->version, a->source,
                        a->installed ? "already installed" : size,
                        cli->ctx->verbose ? a->path : ""));
    }
    ce_say(cli, "\nArchives:");
    ce_say_table(cli, "  ", table);
    ce_say(cli, "\n%s", ce_join(cli->arena, ce_cost_lines(cli->arena, cost), "\n"));
    if (plan->next_steps.len)
        ce_say(cli, "\nThen run:\n  %s", ce_join(cli->arena, plan->next_steps, "\n  "));
}
