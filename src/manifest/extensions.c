#include "manifest/extensions.h"

#include "manifest/query.h"

static void read_row(ce_arena *arena, const ce_row *row, ce_extension_rule *rule)
{
    if (ce_cell(row, "job_mib"))
        rule->job_memory = ce_cell_int(row, "job_mib") << 20;
    rule->threads_variable = ce_cell(row, "threads_variable");
    rule->arch_variable = ce_cell(row, "arch_variable");
    ce_strs_append(arena, &rule->variables, ce_cell_words(arena, row, "variables"));
}

static ce_maker_wheels read_wheels(ce_arena *arena, const ce_row *row)
{
    return (ce_maker_wheels){.version = ce_cell(row, "version"),
                             .torch_first = ce_cell(row, "torch_first"),
                             .torch_last = ce_cell(row, "torch_last"),
                             .cuda_tags = ce_cell_words(arena, row, "cuda_tags"),
                             .python_first = ce_cell(row, "python_first"),
                             .python_last = ce_cell(row, "python_last"),
                             .platforms = ce_cell_words(arena, row, "platforms"),
                             .url = ce_cell(row, "url")};
}

ce_error *ce_extension_rule_load(ce_ctx *ctx, const char *name, const char *torch,
                                 ce_extension_rule *out)
{
    ce_arena *arena = ctx->arena;
    *out = (ce_extension_rule){0};
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/extension.sql", "*"));
    for (size_t i = 0; i < rows.len; i++) {
        read_row(arena, &rows.at[i], out);
        out->default_targets = ce_cell_words(arena, &rows.at[i], "targets");
    }
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/extension.sql", name));
    for (size_t i = 0; i < rows.len; i++) {
        read_row(arena, &rows.at[i], out);
        out->route = ce_cell(&rows.at[i], "route");
        out->first = ce_cell(&rows.at[i], "first");
        out->targets = ce_cell_words(arena, &rows.at[i], "targets");
    }
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/extension_tools.sql", name, torch));
    for (size_t i = 0; i < rows.len; i++) {
        ce_strs_append(arena, &out->tools, CE_STRS(arena, ce_cell(&rows.at[i], "requirement")));
        out->old_abi |= ce_cell(&rows.at[i], "old_abi") != NULL;
        if (ce_cell(&rows.at[i], "gcc_first"))
            out->gcc_first = ce_cell(&rows.at[i], "gcc_first");
    }
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/extension_wheels.sql", name));
    for (size_t i = 0; i < rows.len; i++)
        CE_PUSH(arena, out->wheels, read_wheels(arena, &rows.at[i]));
    return NULL;
}

ce_error *ce_extension_of_repository(ce_ctx *ctx, const char *repository, const char **name)
{
    ce_rows rows;
    CE_TRY(ce_query(ctx, &rows, "manifest/sql/extension_of_repository.sql", repository));
    *name = rows.len ? ce_cell(&rows.at[0], "name") : NULL;
    return NULL;
}
