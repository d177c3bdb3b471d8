/* What `lock` and `freeze` print. */
#pragma once

#include "cli/output.h"
#include "ops/write_lock.h"

void ce_say_lock(ce_cli *cli, const ce_written_lock *written, const char *path);
