/* A bundle's container: a plain tar file, then one line with the format and a checksum of all that
 * precedes it. The same files give the same bytes. */
#pragma once

#include "base/error.h"
#include "base/hash.h"
#include "base/str.h"

typedef struct ce_bundle_writer ce_bundle_writer;

/* Creates a file that must not exist. Close the writer even after a failure. */
ce_error *ce_bundle_create(const char *path, ce_bundle_writer **out);
ce_error *ce_bundle_add(ce_bundle_writer *writer, const char *name, const char *file);
ce_error *ce_bundle_finish(ce_bundle_writer *writer);
void ce_bundle_close(ce_bundle_writer *writer); /* accepts NULL */

typedef struct {
    const char *name;
    int64_t offset, size;
    char checksum[CE_HASH_TEXT_SIZE]; /* of the content that the bundle's own checksum saw */
} ce_bundle_member;

typedef struct {
    const char *path;
    CE_VEC(ce_bundle_member) members;
} ce_bundle;

/* Whether the file starts or ends as a bundle does, however damaged the rest. */
bool ce_bundle_recognise(const char *path);

/* Lists the members and checks every byte against the checksum, in one reading. */
ce_error *ce_bundle_open(ce_arena *arena, const char *path, ce_bundle *out);

/* Copies a member to a new file, and fails if it has changed since that reading. CE_NOT_FOUND when
 * there is none of that name. */
ce_error *ce_bundle_extract(const ce_bundle *bundle, const char *name, const char *file);
