/* The distribution's own older g++. apt-get tells which packages it takes, without root. */
#include "features/compiler/managed.h"

#include "base/hash.h"
#include "base/path.h"
#include "base/version.h"
#include "platform/os.h"

#include <stdlib.h>

enum { QUERY_MS = 30000, UNPACKED_PERCENT = 400 };

/* The lines that a query printed; none when it failed. */
static ce_error *ask_apt(ce_arena *arena, ce_strs argv, ce_strs *lines)
{
    ce_spawn spawn = {.argv = argv,
                      .env = CE_STRS(arena, "LC_ALL=C"),
                      .timeout_ms = QUERY_MS,
                      .discard_errors = true};
    ce_spawn_result result;
    ce_error *err = ce_os_run(arena, &spawn, &result);
    *lines = ce_split(arena, !err && result.status == 0 ? result.output : NULL, "\n");
    if (err && err->code == CE_INTERRUPTED)
        return err;
    ce_error_free(err);
    return NULL;
}

static int newest_first(const void *a, const void *b)
{
    return ce_version_compare(*(const char *const *)b, *(const char *const *)a);
}

static ce_error *list_majors(ce_arena *arena, const ce_managed_need *need, ce_strs *majors)
{
    ce_strs names;
    CE_TRY(ask_apt(arena, CE_STRS(arena, "apt-cache", "pkgnames", "g++-"), &names));
    for (size_t i = 0; i < names.len; i++) {
        const char *major = ce_starts_with(names.at[i], "g++-") ? names.at[i] + 4 : NULL;
        if (ce_version_valid(major) && ce_managed_fits(need, major))
            CE_PUSH(arena, *majors, major);
    }
    if (majors->at)
        qsort((void *)majors->at, majors->len, sizeof *majors->at, newest_first);
    return NULL;
}

/* The compiler finds its own files wherever it lies, but not the C library's, the assembler or
 * the shared libraries that it runs on. Those must be installed already. */
static bool works_when_moved(const char *package)
{
    static const char *const patterns[] = {"g++-*",    "gcc-*",   "cpp-*",    "libgcc-*-dev",
                                           "lib*san*", "libmpx*", "libcilk*", "libstdc++-*-dev"};
    for (size_t i = 0; i < CE_COUNT(patterns); i++)
        if (ce_glob(patterns[i], package))
            return true;
    return false;
}

/* What installing it would add, as NAME=VERSION; nothing when that cannot work unpacked. */
static ce_error *missing_packages(ce_arena *arena, const char *major, ce_strs *packages)
{
    ce_strs lines;
    CE_TRY(ask_apt(arena,
                   CE_STRS(arena, "apt-get", "--simulate", "--no-install-recommends", "install",
                           ce_format(arena, "g++-%s", major)),
                   &lines));
    *packages = (ce_strs){0};
    for (size_t i = 0; i < lines.len; i++) {
        /* "Inst NAME (VERSION ...", with "[OLD]" before the version of an upgrade */
        ce_strs words = ce_split(arena, lines.at[i], " ");
        if (words.len < 3 || !ce_streq(words.at[0], "Inst"))
            continue;
        if (words.at[2][0] != '(' || !works_when_moved(words.at[1])) {
            packages->len = 0;
            break;
        }
        CE_PUSH(arena, *packages, ce_format(arena, "%s=%s", words.at[1], words.at[2] + 1));
    }
    return NULL;
}

/* "'URL' NAME_VERSION_ARCH.deb SIZE SHA256:HASH". Some archives give a SHA-512 instead; apt-get
 * checks either, and the store then records the SHA-256 that it sees. */
static bool read_artifact(ce_arena *arena, const char *line, ce_artifact *out)
{
    ce_strs words = ce_split(arena, line, " ");
    ce_strs pieces = ce_split(arena, words.len == 4 ? words.at[1] : NULL, "_");
    int64_t size = 0;
    if (pieces.len != 3 || !ce_path_is_contained(words.at[1]) ||
        !ce_parse_count(words.at[2], &size))
        return false;
    const char *hash =
        ce_starts_with(words.at[3], "SHA256:") ? words.at[3] + strlen("SHA256:") : "";
    *out = (ce_artifact){.name = pieces.at[0],
                         .version = ce_replace(arena, pieces.at[1], "%3a", ":"),
                         .component = CE_COMPILER_COMPONENT,
                         .source = ce_source_debian.name,
                         .path = words.at[1],
                         .sha256 = ce_is_hex(hash, CE_SHA256_DIGITS) ? hash : NULL,
                         .size = size,
                         .unpacked = size * UNPACKED_PERCENT / 100,
                         .folder = CE_HOST_ROOT};
    return true;
}

static ce_error *describe_packages(ce_arena *arena, const char *major, ce_strs packages,
                                   ce_managed *out)
{
    ce_strs argv = CE_STRS(arena, "apt-get", "download", "--print-uris"), lines;
    for (size_t i = 0; i < packages.len; i++)
        CE_PUSH(arena, argv, packages.at[i]);
    CE_TRY(ask_apt(arena, argv, &lines));
    ce_managed found = {0};
    bool has_c_compiler = false;
    for (size_t i = 0; i < lines.len; i++) {
        ce_artifact artifact;
        if (!read_artifact(arena, lines.at[i], &artifact))
            continue;
        if (ce_streq(artifact.name, ce_format(arena, "g++-%s", major)))
            found.version = ce_version_head(arena, artifact.version, 3);
        has_c_compiler |= ce_streq(artifact.name, ce_format(arena, "gcc-%s", major));
        CE_PUSH(arena, found.artifacts, artifact);
    }
    if (has_c_compiler && found.artifacts.len == packages.len)
        *out = found;
    return NULL;
}

/* g++ looks for its C half beside itself, so that comes along even when it is installed. */
static void add_c_half(ce_arena *arena, const char *major, ce_strs *packages)
{
    size_t count = packages->len;
    for (size_t i = 0; i < count; i++) {
        const char *package = packages->at[i];
        if (ce_starts_with(package, "g++-")) {
            ce_strs_add(arena, packages, ce_format(arena, "gcc%s", package + strlen("g++")));
            ce_strs_add(arena, packages, ce_format(arena, "cpp%s", package + strlen("g++")));
            ce_strs_add(arena, packages,
                        ce_format(arena, "libgcc-%s-dev%s", major, strchr(package, '=')));
            ce_strs_add(arena, packages,
                        ce_format(arena, "libstdc++-%s-dev%s", major, strchr(package, '=')));
        }
    }
}

ce_error *ce_managed_from_debian(ce_ctx *ctx, const ce_managed_need *need, ce_managed *out)
{
    *out = (ce_managed){0};
    ce_strs majors = {0}, packages;
    CE_TRY(list_majors(ctx->arena, need, &majors));
    for (size_t i = 0; i < majors.len && !out->version; i++) {
        CE_TRY(missing_packages(ctx->arena, majors.at[i], &packages));
        add_c_half(ctx->arena, majors.at[i], &packages);
        if (packages.len)
            CE_TRY(describe_packages(ctx->arena, majors.at[i], packages, out));
    }
    return NULL;
}
