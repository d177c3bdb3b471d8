/* Which of a lock's plans a machine gets. */
#pragma once

#include "plan/lock.h"

/* The plan that suits all the machines best, with any limits as its warnings. Without `force`,
 * refuses when they can run none. */
ce_error *ce_lockfile_choose(ce_arena *arena, const ce_lockfile *lock, ce_machines machines,
                             bool force, ce_locked *out);
