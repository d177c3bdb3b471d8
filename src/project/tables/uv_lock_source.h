/* Where the packages of uv.lock come from. */
#pragma once

#include "project/tables/locked.h"

/* Adds each package that the walk reached, but for the project itself and virtual members. */
ce_error *ce_uv_lock_add_reached(ce_lock_walk *walk, const ce_locked *root);
