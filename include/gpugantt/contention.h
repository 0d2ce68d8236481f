/* How blocks spend their time: who waits behind whom, when they are idle, and how much they overlap. */
#ifndef GPUGANTT_CONTENTION_H
#define GPUGANTT_CONTENTION_H

#include "gpugantt/analysis.h"

typedef struct {
    size_t jobs;
    Nanos busy; /* where the data is complete; UNKNOWN when the trace does not show when jobs ran */
} Load;

typedef struct {
    Load *blocks, *contexts; /* by index; the last of each is for NONE */
    Nanos observed;
} Loads;

Nanos observed_part(const Trace *trace, const Slice *slice, Interval range); /* in range, and not lost */
Loads measure_loads(const Selection *selection);
void loads_free(Loads *loads);

/* Stands for all of a block's contexts beyond its busiest few. */
#define MINOR_CONTEXTS (NONE - 1)

typedef struct {
    uint32_t block, waiting, running; /* two contexts */
    Nanos time;                       /* summed over the waiting jobs */
    size_t jobs;
    uint32_t worst_job;
    Nanos worst_time;
    bool inverted; /* the waiting context has the more urgent priority */
} Delay;

typedef VEC(Delay) Delays;

Delays find_delays(const Selection *selection); /* by block, then longest first */

typedef enum {
    GAP_STARVED, /* nothing was queued */
    GAP_FENCE,   /* work was waiting for another job */
    GAP_STALLED, /* work was ready */
    GAP_UNKNOWN, /* the driver does not report enqueues */
} GapKind;

typedef struct {
    uint32_t block;
    Interval when;
    GapKind kind;
    Nanos waited;      /* how much of it had work waiting */
    uint32_t job;      /* that waited longest; else the next to run */
    uint32_t producer; /* for GAP_FENCE */
} Gap;

typedef struct {
    uint32_t block;
    Nanos idle, with_work_waiting; /* between its first and last job, where the data is complete */
} IdleTotal;

typedef struct {
    uint32_t first, second;
    Nanos both, first_busy, second_busy;
} Overlap;

typedef struct {
    VEC(Gap) longest; /* by block, then longest first */
    VEC(IdleTotal) totals;
    VEC(Overlap) overlaps; /* among the busiest blocks */
} Gaps;

/* Of the blocks that the selected jobs use. Any job keeps a block busy, selected or not. */
Gaps find_gaps(const Selection *selection, size_t per_block);
void gaps_free(Gaps *gaps);

#endif
