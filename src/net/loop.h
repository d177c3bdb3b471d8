/* The thread that drives every transfer of a run. Since no other thread touches libcurl, all
 * transfers share its connections and certificates, and the TLS library needs no locks. */
#pragma once

#include "net/request.h"

/* The thread ends when the arena is freed. libcurl must be loaded. */
ce_error *ce_net_new(ce_arena *arena, const ce_net_settings *settings, ce_net **out);
