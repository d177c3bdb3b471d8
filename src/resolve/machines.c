#include "resolve/machines.h"

#include "machine/description.h"
#include "machine/detect.h"
#include "manifest/hardware.h"
#include "resolve/fit.h"

static ce_error *complete_gpu(ce_ctx *ctx, ce_gpu *gpu)
{
    ce_gpu_facts facts;
    CE_TRY(ce_gpu_facts_load(ctx, gpu->id, gpu->name, &facts));
    if (!facts.name)
        return NULL;
    gpu->name = gpu->name ? gpu->name : facts.name;
    gpu->cc = gpu->cc ? gpu->cc : facts.cc;
    gpu->last_branch = facts.last_branch;
    return NULL;
}

static ce_error *complete_jetson(ce_ctx *ctx, ce_machine *machine)
{
    ce_jetson_facts facts;
    CE_TRY(ce_jetson_facts_load(ctx, machine->l4t, &facts));
    if (!facts.platform)
        return NULL;
    if (!machine->file)
        machine->platform = facts.platform;
    if (!machine->driver_cuda && machine->driver != CE_DRIVER_NONE) {
        machine->driver = CE_DRIVER_PRESENT;
        machine->driver_cuda = facts.cuda;
    }
    return NULL;
}

ce_error *ce_machine_complete(ce_ctx *ctx, ce_machine *machine)
{
    for (size_t i = 0; i < machine->gpus.len; i++)
        CE_TRY(complete_gpu(ctx, &machine->gpus.at[i]));
    if (machine->l4t)
        return complete_jetson(ctx, machine);
    /* Jetson's driver numbers say nothing about its level. */
    if (machine->driver_cuda || ce_streq(machine->platform, "linux-aarch64"))
        return NULL;
    ce_toolkits toolkits;
    CE_TRY(ce_toolkits_load(ctx, &toolkits));
    machine->driver_cuda = ce_driver_level(toolkits, machine);
    return NULL;
}

ce_error *ce_machine_detect(ce_ctx *ctx, ce_machine *out)
{
    CE_TRY(ce_machine_probe(ctx, out));
    return ce_machine_complete(ctx, out);
}

ce_error *ce_machines_load(ce_ctx *ctx, ce_machines *out)
{
    *out = (ce_machines){0};
    ce_machine machine;
    if (!ctx->machine_files.len) {
        CE_TRY(ce_machine_detect(ctx, &machine));
        CE_PUSH(ctx->arena, *out, machine);
    }
    for (size_t i = 0; i < ctx->machine_files.len; i++) {
        CE_TRY(ce_machine_read(ctx, ctx->machine_files.at[i], &machine));
        CE_TRY(ce_machine_complete(ctx, &machine));
        CE_PUSH(ctx->arena, *out, machine);
    }
    return NULL;
}
