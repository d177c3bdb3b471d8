/* libFuzzer target: ELF, PE, embedded GPU code and the loader's cache. */
#include "harness.h"

#include "binfmt/device_code.h"
#include "binfmt/elf_paths.h"
#include "binfmt/loader_cache.h"
#include "binfmt/named_libraries.h"

/* Reading a string to its end shows the sanitizer one that runs past the input. */
static void check_text(const char *text, size_t size)
{
    REQUIRE(!text || strlen(text) < size);
}

static void read_all(ce_arena *arena, const ce_binary *binary)
{
    size_t size = binary->bytes.len;
    check_text(binary->soname, size);
    check_text(binary->rpath, size);
    check_text(binary->runpath, size);
    for (size_t i = 0; i < binary->needed.len; i++)
        check_text(binary->needed.at[i].name, size);
    ce_imports imports = ce_binary_imports(arena, binary);
    CE_PUSH(arena, imports, (ce_import){.name = "cudaMalloc", .version = "V1"});
    for (size_t i = 0; i < imports.len; i++)
        ce_binary_exports(binary, &imports.at[i]);
    ce_binary_named_libraries(arena, binary);
    ce_patch patch = ce_elf_drop_paths(arena, binary, size % 2);
    REQUIRE(ce_span_holds(binary->bytes, patch.offset, patch.bytes.len));
    ce_device_code code = ce_device_code_read(arena, binary);
    for (size_t i = 0; i < code.targets.len; i++)
        ce_device_target_name(arena, &code.targets.at[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ce_arena *arena = ce_arena_new();
    ce_binary binary;
    if (ce_ok(ce_binary_parse(arena, (ce_span){data, size}, &binary)))
        read_all(arena, &binary);
    ce_strs cached = ce_loader_cache_find(arena, (ce_span){data, size}, NULL);
    for (size_t i = 0; i < cached.len; i++)
        check_text(cached.at[i], size);
    ce_arena_free(arena);
    return 0;
}
