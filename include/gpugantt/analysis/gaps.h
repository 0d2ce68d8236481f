/* When blocks stand idle, and how much they overlap. */
#ifndef GPUGANTT_ANALYSIS_GAPS_H
#define GPUGANTT_ANALYSIS_GAPS_H

#include "gpugantt/analysis/analysis.h"

enum { MOST_OVERLAPPING_BLOCKS = 12 };

typedef enum {
    GAP_STARVED, /* nothing was queued */
    GAP_FENCE,   /* work was waiting for a dependency */
    GAP_STALLED, /* work was ready */
    GAP_UNKNOWN, /* the enqueue of the job that ends it is not in the trace */
} GapKind;

typedef struct {
    uint32_t block;
    Interval when;
    GapKind kind;
    Nanos waited;      /* how much of it had work waiting */
    Nanos blocked;     /* how much of that had only work that a dependency kept back */
    uint32_t job;      /* that waited longest; else the next to run */
    uint32_t producer; /* for GAP_FENCE, where the trace names it */
} Gap;

typedef struct {
    uint32_t block;
    Nanos idle, with_work_waiting; /* between its first and last job, where the data is complete */
    Nanos with_work_blocked;       /* UNKNOWN where no dependency is seen to keep any job back */
    Nanos unknown;                 /* between its first and last job, and neither busy nor known to be idle */
} IdleTotal;

typedef struct {
    uint32_t first, second;
    Nanos both, first_busy, second_busy;
} Overlap;

typedef struct {
    VEC(Gap) longest; /* by block, then longest first */
    VEC(IdleTotal) totals;
    VEC(Overlap) overlaps; /* among the busiest blocks */
    size_t blocks_not_compared;
} Gaps;

/* Of the blocks that the selected jobs use. Any job keeps a block busy, selected or not. */
Gaps find_gaps(const Selection *selection, size_t per_block);
void gaps_free(Gaps *gaps);

#endif
