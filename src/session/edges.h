/* Whether a stretch holds enough for the jobs of the window within it. */
#ifndef GPUGANTT_SESSION_EDGES_H
#define GPUGANTT_SESSION_EDGES_H

#include "gpugantt/model/trace.h"

/* The range and the lives of its jobs: whatever else ran then may have held them up. */
Interval jobs_reach(const Trace *trace, Interval range);
uint64_t window_job_count(const Trace *trace);

typedef enum {
    EDGE_CLEAR,
    EDGE_MAYBE_CUT,  /* a job lacks an instant that others of its queue show to be lost rather than beyond */
    EDGE_LIKELY_CUT, /* something ends that never started */
    EDGE_CUT,
} Edge;

Edge early_edge(const Trace *trace, Interval reach, Nanos last_stray_end);
Edge late_edge(const Trace *trace, Interval reach);

/* How alike two loads' jobs are. Each level includes those before it. */
typedef enum { LIKE_NOTHING, LIKE_JOBS, LIKE_TIMES, LIKE_ALL } Likeness;

/* The jobs within a reach, as bytes that do not depend on what else was loaded. */
typedef struct {
    Text levels[LIKE_ALL]; /* what each level from LIKE_JOBS on adds */
} JobDigest;

JobDigest job_digest_of(const Trace *trace, Interval reach);
Likeness job_digest_likeness(const JobDigest *a, const JobDigest *b);
void job_digest_free(JobDigest *digest);

#endif
