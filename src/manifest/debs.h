/* NVIDIA's apt repositories. manifests/schema/debs.sql describes the fields. */
#pragma once

#include "manifest/archives.h"

/* The folder of the repository that has a release. */
ce_error *ce_deb_repository(ce_ctx *ctx, const char *release, const char *platform,
                            const char **folder);

/* Each has only a path, a SHA-256 and perhaps a size. */
ce_error *ce_deb_hashes_load(ce_ctx *ctx, ce_archives *out);
