/* Telling how far the jobs of one batch have come. */
#pragma once

#include "store/job.h"

/* Emits the jobs' notes and their progress as a whole. True once they have all been reported. */
bool ce_report_jobs(ce_ctx *ctx, ce_job *jobs, size_t count);
