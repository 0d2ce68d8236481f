/* Jobs with no end in the trace: which were certainly still under way when it ends, and which hang. */
#ifndef GPUGANTT_ANALYSIS_PENDING_H
#define GPUGANTT_ANALYSIS_PENDING_H

#include "gpugantt/analysis/causes.h"
#include "gpugantt/analysis/rows.h"
#include "gpugantt/base/sort.h"

typedef struct {
    int64_t job;
    Nanos running_since; /* UNKNOWN while it waits, or where the driver cannot tell */
    bool hangs;          /* first in its queue, for far longer than its kind takes */
} PendingJob;

typedef VEC(PendingJob) Pending; /* in order of job */

/* Leaves out those whose end may only be missing: lost, never logged, or passed by a later job's. */
const Pending *pending_jobs(Analysis *analysis);
const PendingJob *pending_job(Analysis *analysis, uint32_t job); /* NULL when it is not one */
KeyedVec
selected_hangs(const Selection *selection); /* pending_since() -> job, longest first; the caller frees it */
Nanos pending_since(const Trace *trace, const PendingJob *pending); /* when it last moved on */

#endif
