#include "features/program/builder.h"

#include "binfmt/device_code.h"
#include "binfmt/static_runtime.h"
#include "machine/driver_api.h"

const ce_toolkit *ce_builder_of(ce_arena *arena, ce_toolkits toolkits, const ce_binary *binary)
{
    int runtime = ce_static_runtime_version(binary);
    if (runtime)
        return ce_toolkit_find(toolkits, ce_cuda_number_text(arena, runtime));
    ce_device_targets targets = ce_device_code_read(arena, binary).targets;
    const char *isa = targets.len ? targets.at[targets.len - 1].isa : NULL;
    const ce_toolkit *oldest = NULL;
    for (size_t i = 0; isa && i < toolkits.len; i++)
        if (ce_streq(toolkits.at[i].ptx, isa))
            oldest = &toolkits.at[i];
    return oldest;
}
