/* Errors are values: NULL is success. An error owns its memory, so it may cross threads. */
#pragma once

#include "base/arena.h"

/* Constant, the `code` in JSON output, exit status. */
#define CE_ERROR_CODES(X)                                                                          \
    X(CE_FAILED, "failed", 1)                                                                      \
    X(CE_USAGE, "usage", 2)                                                                        \
    X(CE_BAD_INPUT, "bad-input", 1)                                                                \
    X(CE_NEWER_FORMAT, "newer-format", 1)                                                          \
    X(CE_IO, "io", 1)                                                                              \
    X(CE_NOT_FOUND, "not-found", 1)                                                                \
    X(CE_EXISTS, "exists", 1)                                                                      \
    X(CE_DENIED, "permission-denied", 1)                                                           \
    X(CE_NO_SPACE, "no-space", 1)                                                                  \
    X(CE_BUSY, "busy", 1)                                                                          \
    X(CE_UNSUPPORTED, "unsupported", 1)                                                            \
    X(CE_INTERRUPTED, "interrupted", 1)                                                            \
    X(CE_TIMEOUT, "timeout", 1)                                                                    \
    X(CE_UNREACHABLE, "unreachable", 1)                                                            \
    X(CE_DOWNLOAD, "download-failed", 1)                                                           \
    X(CE_WRONG_HASH, "wrong-hash", 1)                                                              \
    X(CE_UNVERIFIED, "unverified", 1)                                                              \
    X(CE_BAD_ARCHIVE, "bad-archive", 1)                                                            \
    X(CE_BUILD_FAILED, "build-failed", 1)                                                          \
    X(CE_NO_ENVIRONMENT, "no-environment", 1)                                                      \
    X(CE_UNKNOWN_VERSION, "unknown-version", 3)                                                    \
    X(CE_NO_DRIVER, "no-driver", 3)                                                                \
    X(CE_DRIVER_OLD, "driver-too-old", 3)                                                          \
    X(CE_GPU_OLD, "gpu-too-old", 3)                                                                \
    X(CE_GPU_NEW, "gpu-too-new", 3)                                                                \
    X(CE_CONFLICT, "conflict", 3)                                                                  \
    X(CE_UNAVAILABLE, "unavailable", 3)

#define CE_ERROR_CONSTANT(constant, name, status) constant,
typedef enum { CE_ERROR_CODES(CE_ERROR_CONSTANT) } ce_code;

typedef struct {
    ce_code code;
    const char *message; /* what failed, with no final full stop */
    const char *hint;    /* what to do about it, or NULL */
    const char *output;  /* what a failed build printed, for the caller to explain, or NULL */
    ce_arena *arena;
} ce_error;

CE_NONNULL_RESULT ce_error *ce_fail(ce_code code, const char *format, ...) CE_PRINTF(2, 3);

/* These change and return their argument. NULL stays NULL. */
ce_error *ce_hint(ce_error *error, const char *format, ...) CE_PRINTF(2, 3);
ce_error *ce_context(ce_error *error, const char *format, ...) CE_PRINTF(2, 3); /* "new: old" */
ce_error *ce_recode(ce_error *error, ce_code code);

/* For a `remedy` that was tried because of `first`, and failed with `second`. Gives `second`, with
 * both messages and both hints, and frees `first`. With no `second`, or after Ctrl+C, `first` is
 * dropped. `first` may be NULL. */
ce_error *ce_failed_too(ce_error *first, const char *remedy, ce_error *second);

void ce_error_free(ce_error *error); /* accepts NULL */

/* Frees the error and says whether there was none, for steps whose failure needs no report. */
static inline bool ce_ok(ce_error *error)
{
    if (!error)
        return true;
    ce_error_free(error);
    return false;
}

/* Returns the first error of the two and frees the other. C runs the two calls in either order. */
static inline ce_error *ce_first(ce_error *first, ce_error *second)
{
    if (!first)
        return second;
    ce_error_free(second);
    return first;
}

const char *ce_code_name(ce_code code);
int ce_code_status(ce_code code);

/* Returns from the caller on failure. Only for functions that hold nothing to release. */
#define CE_TRY(call)                                                                               \
    do {                                                                                           \
        ce_error *tried_ = (call);                                                                 \
        if (tried_)                                                                                \
            return tried_;                                                                         \
    } while (0)

#if defined(__clang_analyzer__) && !defined(CE_ERROR_IMPLEMENTATION)
/* The analyzer reads one file at a time. These tell it that a failure is never NULL and that
 * amending an error returns that same error. */
static inline ce_error *ce_certain(ce_error *error)
{
    if (!error)
        __builtin_unreachable();
    return error;
}
#define CE_AMEND(amend, error, ...)                                                                \
    __extension__({                                                                                \
        ce_error *amended_ = (error);                                                              \
        (amend)(amended_, __VA_ARGS__);                                                            \
        amended_;                                                                                  \
    })
#define ce_fail(...) ce_certain((ce_fail)(__VA_ARGS__))
#define ce_hint(error, ...) CE_AMEND(ce_hint, error, __VA_ARGS__)
#define ce_context(error, ...) CE_AMEND(ce_context, error, __VA_ARGS__)
#define ce_recode(error, code) CE_AMEND(ce_recode, error, code)
#endif
