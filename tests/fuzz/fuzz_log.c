/* libFuzzer target: a log's bytes, all the way to findings. */
#include "harness.h"

#include "doctor/explain/explain.h"

static void check_finding(ce_arena *arena, const ce_finding *finding)
{
    REQUIRE(finding->summary != NULL);
    for (const char *c = ce_fix_command(arena, &finding->fix); c && *c; c++)
        REQUIRE(ce_is_alpha(*c) || ce_is_digit(*c) || strchr(" .=-", *c));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ce_ctx *ctx = fuzz_context(ce_arena_new());
    ce_diagnosis d = {.ctx = ctx, .arena = ctx->arena};
    CE_PUSH(ctx->arena, d.machines, (ce_machine){.platform = "linux-x86_64"});
    ce_clue_reader *reader = NULL;
    ce_clues clues = {0};
    REQUIRE(ce_ok(ce_clue_reader_new(ctx, &reader)));
    ce_clue_reader_feed(reader, data, size);
    REQUIRE(ce_ok(ce_clue_reader_finish(reader, &clues)));
    REQUIRE(ce_ok(ce_library_names_load(ctx, &d.names)));
    REQUIRE(ce_ok(ce_inventory_load(ctx, &d.inventory)));
    REQUIRE(ce_ok(ce_explain(&d, clues)) && d.findings.len);
    for (size_t i = 0; i < d.findings.len; i++)
        check_finding(ctx->arena, &d.findings.at[i]);
    ce_arena_free(ctx->arena);
    return 0;
}
