/* Making a shared library to link against in place of one that the driver brings. */
#pragma once

#include "base/str.h"

typedef struct {
    bool arm; /* AArch64; otherwise x86-64 */
    const char *soname;
    ce_strs functions;
    uint16_t result; /* what each of them returns */
} ce_elf_stub;

ce_buf ce_elf_stub_bytes(ce_arena *arena, const ce_elf_stub *stub);
