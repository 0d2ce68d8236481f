/* Jobs with no end in the trace: which were certainly still under way when it ends, and which hang. */
#ifndef GPUGANTT_ANALYSIS_UNFINISHED_JOBS_H
#define GPUGANTT_ANALYSIS_UNFINISHED_JOBS_H

#include "gpugantt/analysis/causes.h"
#include "gpugantt/analysis/rows.h"
#include "gpugantt/base/sort.h"

typedef struct {
    int64_t job;
    Nanos running_since; /* UNKNOWN while it waits, or where the driver cannot tell */
    bool hangs;          /* first in its queue, for far longer than its kind takes */
} UnfinishedJob;

typedef VEC(UnfinishedJob) UnfinishedJobs; /* in order of job */

/* Leaves out those whose end may only be missing: lost, never logged, or passed by a later job's. */
const UnfinishedJobs *unfinished_jobs(Analysis *analysis);
const UnfinishedJob *unfinished_job(Analysis *analysis, uint32_t job); /* NULL when it is not one */
KeyedVec selected_hangs(
    const Selection *selection); /* unfinished_since() -> job, longest first; the caller frees it */
Nanos unfinished_since(const Trace *trace, const UnfinishedJob *unfinished); /* when it last moved on */

#endif
