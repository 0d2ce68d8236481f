/* Why a job took as long as it did: its life, split into causes. */
#ifndef GPUGANTT_ANALYSIS_CAUSES_H
#define GPUGANTT_ANALYSIS_CAUSES_H

#include "gpugantt/model/trace.h"

typedef struct Analysis Analysis;

/* Each instant of a job's life goes to the first of these that holds. */
typedef enum {
    CAUSE_EXEC,      /* it is running */
    CAUSE_FENCE,     /* a job that it depends on has not ended, or the driver says that it is not ready */
    CAUSE_PREEMPTED, /* it has begun */
    CAUSE_OWN,       /* its block runs another job of its context */
    CAUSE_OTHERS,    /* its block runs another context's job */
    CAUSE_IDLE,      /* its block runs nothing */
    CAUSE_UNKNOWN,   /* the trace does not show what its block does */
    CAUSE_COUNT,
} Cause;

typedef struct {
    Nanos time[CAUSE_COUNT]; /* these sum to its duration */
} Causes;

/* When one context ran on one block. */
typedef struct {
    uint32_t block, context;
    Coverage running;
    size_t hint;
} Occupancy;

typedef struct {
    bool indexed; /* its contexts' occupancies are built */
    size_t hint, slices_visited;
} BlockIndex;

/* Filled as it is used. */
typedef struct {
    BlockIndex *blocks;
    VEC(Occupancy) occupancies;
    Map occupancy_index;
    size_t borrowed; /* so many of the first occupancies are another index's to free */
} CauseIndex;

CauseIndex cause_index_new(const Trace *trace);
void cause_index_free(CauseIndex *index);

/* From job_start() to its end: its total, or as much of that as is known. */
Nanos job_duration(const Job *job);

/* A cause's time as it may be stated, in a column or a sentence; UNKNOWN where the trace leaves it in doubt.
 */
Nanos stated_cause(const Job *job, const Causes *causes, Cause cause);
extern const char *const cause_names[CAUSE_COUNT];
/* Splits the job's life from job_start() to its end. False when either is unknown. */
bool job_causes(Analysis *analysis, uint32_t index, Causes *causes);
const Fence *last_awaited_fence(const Trace *trace, const Job *job); /* NULL when no known job held it up */
/* One that it waits on and that no job in the trace signals; or NULL. It was met by job_released_by(). */
const Fence *untraced_fence(const Trace *trace, const Job *job);
Nanos job_unblocked(const Trace *trace,
                    const Job *job); /* when its last known dependency was met; at least job_start() */
/* A new analysis takes those that are built so far, for use on another thread. The owner must outlive it. */
void borrow_occupancies(Analysis *borrower, const Analysis *owner);
Occupancy *occupancy_of(Analysis *analysis, uint32_t block,
                        uint32_t context); /* NULL if it never ran there */

/* Steps through the stretches in which a job could have run and did not. */
typedef struct {
    const Trace *trace;
    const Job *job;
    SliceId next_slice;
    Nanos at;
} Stalls;

Stalls stalls_of(const Trace *trace, const Job *job);
bool stalls_next(Stalls *stalls,
                 Interval *stall); /* one that ends by job->begin is a wait, else a preemption */

#endif
