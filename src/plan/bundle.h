/* A bundle's container: a plain tar file, then one line with the format and a checksum of all that
 * precedes it. The same files give the same bytes. */
#pragma once

#include "base/error.h"
#include "base/str.h"

typedef struct ce_pack_writer ce_pack_writer;

/* Creates a file that must not exist. Close the writer even after a failure. */
ce_error *ce_pack_create(const char *path, ce_pack_writer **out);
ce_error *ce_pack_add(ce_pack_writer *writer, const char *name, const char *file);
ce_error *ce_pack_finish(ce_pack_writer *writer);
void ce_pack_close(ce_pack_writer *writer); /* accepts NULL */

typedef struct {
    const char *name;
    int64_t offset, size;
} ce_packed;

typedef struct {
    const char *path;
    CE_VEC(ce_packed) members;
} ce_pack;

/* Whether the file starts or ends as a bundle does, however damaged the rest. */
bool ce_pack_recognise(const char *path);

/* Checks every byte against the checksum, then lists the members. */
ce_error *ce_pack_open(ce_arena *arena, const char *path, ce_pack *out);

/* Copies a member to a new file. CE_NOT_FOUND when there is none of that name. */
ce_error *ce_pack_extract(const ce_pack *pack, const char *name, const char *file);
