/* Each format's part of binary.h, for this folder's own use. */
#pragma once

#include "binfmt/binary.h"

/* Past these, a table is taken for damage. No real file comes near them. */
enum {
    CE_MOST_DEPENDENCIES = 4096,
    CE_MOST_VERSIONS = 8192,
    CE_MOST_IMPORTS = 1 << 20,
    CE_LONGEST_FILE_NAME = 4096,
    CE_LONGEST_SYMBOL = 1 << 16,
};

enum { CE_ELF_MACHINE_CUDA = 190 };

typedef struct {
    const char *name, *library;
} ce_elf_version;

struct ce_elf {
    bool wide;
    ce_span segments, dynamic;
    ce_span strings, symbols, gnu_hash, hash, symbol_versions;
    CE_VEC(ce_elf_version) versions; /* by the index that symbol_versions holds */
};

ce_error *ce_elf_parse(ce_arena *arena, ce_binary *binary);
ce_imports ce_elf_imports(ce_arena *arena, const ce_binary *binary);
bool ce_elf_exports(const ce_binary *binary, const ce_import *import);

ce_error *ce_pe_parse(ce_arena *arena, ce_binary *binary);
ce_imports ce_pe_imports(ce_arena *arena, const ce_binary *binary);
bool ce_pe_exports(const ce_binary *binary, const ce_import *import);

bool ce_starts_fatbin(ce_span bytes);
CE_NONNULL_RESULT ce_error *ce_binary_cut_short(const ce_binary *binary, uint64_t expected);
CE_NONNULL_RESULT ce_error *ce_binary_damaged(const char *part);
