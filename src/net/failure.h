/* What a failed request means, and how to say it. */
#pragma once

#include "net/request.h"

enum { CE_LONGEST_RETRY_AFTER = 120 }; /* seconds */

bool ce_is_busy_status(long status);    /* the server wants fewer requests */
bool ce_is_passing_status(long status); /* the same request may succeed later */
/* The server has no such file, as far as can be told: some answer 403 or 400 for a missing one. */
bool ce_is_absent_status(long status);

/* Whether another try is worth while. `answered` says that the host has been heard from. */
bool ce_failure_may_pass(const ce_response *response, bool answered);
const char *ce_failure_reason(ce_arena *arena, const ce_response *response);
/* The error with which to give up. `progress` says that the host has delivered in this run. */
CE_NONNULL_RESULT ce_error *ce_failure_error(ce_arena *arena, const ce_response *response,
                                             bool progress);

/* Fails when the request's redirection must not be followed. */
ce_error *ce_check_redirection(ce_arena *arena, const ce_http *request);
