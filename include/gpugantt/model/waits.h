/* Threads that block on a fence, and the jobs that release them. */
#ifndef GPUGANTT_MODEL_WAITS_H
#define GPUGANTT_MODEL_WAITS_H

#include "gpugantt/model/trace.h"

typedef struct {
    Interval when;
    bool unfinished; /* it lasted at least until `when.end` */
    uint32_t thread;
    AwaitedFence fence;
} FenceWait;

typedef VEC(FenceWait) FenceWaits;

/* A thread's waits, in order: the lane's marks, with its fences beside them. NULL when it has none. */
const Lane *thread_wait_lane(const Trace *trace, uint32_t thread);
/* The wait that the thread was in at an instant; false when there is none. O(log n). */
bool thread_wait_at(const Trace *trace, uint32_t thread, Nanos time, FenceWait *wait);
/* Every wait for a job, in order of begin. Looks at all waits. The caller frees the vector. */
FenceWaits job_waiters(const Trace *trace, uint32_t job);

void waits_find_jobs(Trace *trace); /* for trace_finish() */

#endif
