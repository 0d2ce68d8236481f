/* What the files of this folder share: the host's side of a job. */
#ifndef GPUGANTT_ANALYSIS_COMPUTE_HOST_H
#define GPUGANTT_ANALYSIS_COMPUTE_HOST_H

#include "gpugantt/analysis/compute.h"
#include "gpugantt/analysis/thresholds.h"

/* How often the key has now been counted. */
static inline uint32_t count_up(Map *counts, uint64_t a, uint64_t b)
{
    uint32_t *count = map_slot(counts, a, b);
    return *count = *count == NONE ? 1 : *count + 1;
}

/* breakdown.c */
void breakdown_add(Breakdown *spent, Activity activity, Nanos time);
void breakdown_name(Breakdown *spent, Activity activity, const char *name, Nanos time, uint32_t job);
Activity activity_of_job(const Trace *trace, uint32_t job);

/* The host was not holding a job back after this. A call that outlasts the begin may only be waiting for it.
 */
Nanos job_launched(const Trace *trace, uint32_t index);    /* UNKNOWN where its launch is */
Nanos job_handed_over(const Trace *trace, uint32_t index); /* the end of its launch, up to its begin */

/* A thread that runs backward passes for another, which waits meanwhile. */
typedef struct {
    const Lane *passes; /* its outermost spans */
    uint32_t caller;
} BackwardThread;

typedef struct {
    const Lane *lane;
    size_t next; /* a guess at the first mark that is still to come */
} SpanCursor;

typedef struct {
    const Trace *trace;
    VEC(BackwardThread) backward;
    uint32_t thread; /* whose lanes the cursors are on */
    VEC(SpanCursor) cursors;
} Host;

Host host_new(const Trace *trace);
void host_free(Host *host);

typedef struct {
    uint32_t thread;
    Interval when;
} HostTurn;

/* Who does a thread's work at an instant: itself, its backward thread, or its caller. */
HostTurn host_turn(const Host *host, uint32_t thread, Nanos time);
void break_down_thread(Breakdown *spent, Host *host, uint32_t thread, Interval range);

#endif
