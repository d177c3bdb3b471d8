/* What the libFuzzer targets share. .ci/steps/30-fuzz.sh links each function that is declared with
 * FUZZ_WRAP in place of the library's own. */
#pragma once

#include "archive/unpack/unpack.h"
#include "config/context.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define FUZZ_WRAP(function)                                                                        \
    __typeof__(function) wrap_##function __asm__("__wrap_" #function),                             \
        real_##function __asm__("__real_" #function)

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

/* A copy of the input that may be changed. A NUL follows it. */
typedef struct {
    unsigned char *at;
    size_t size;
} fuzz_bytes;

fuzz_bytes fuzz_copy(ce_arena *arena, const uint8_t *data, size_t size);
void fuzz_put_little_endian(unsigned char *bytes, int count, uint64_t number);
/* Makes the checksum of each tar header fit, so that a changed header is still read. */
void fuzz_mend_tar(fuzz_bytes bytes);

/* A context whose home does not exist. */
ce_ctx *fuzz_context(ce_arena *arena);

/* Writes a file in the scratch folder. Files outside that folder seem absent, and an attempt to
 * change one is a failure. */
const char *fuzz_file(ce_arena *arena, const char *name, fuzz_bytes bytes);

/* Unpacks a spool, leaving out names with "skip" in them, and checks what that leaves on the disk.
 * Gives the members as text, or NULL when the archive is refused. */
const char *fuzz_unpack(ce_arena *arena, ce_spool *spool, ce_rules rules);
