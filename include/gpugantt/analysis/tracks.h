/* The timeline's index: whatever the zoom, a cell's content is found in O(log jobs). */
#ifndef GPUGANTT_ANALYSIS_TRACKS_H
#define GPUGANTT_ANALYSIS_TRACKS_H

#include "gpugantt/analysis/analysis.h"
#include "gpugantt/base/sort.h"

/* Jobs that are only seen to wait, as in a deep ring, get fewer: their stack says nothing of the load. */
enum { MAX_STACKED_TRACKS = 8, MAX_LATENCY_TRACKS = 2 };

/* A slice; or for a job with no known begin, the time from its submit or enqueue to its end. */
typedef struct {
    Nanos begin, end;
    uint32_t job;
} Bar;

typedef struct {
    Nanos begin;             /* of a bar */
    Nanos before;            /* the length of all earlier bars */
    uint32_t matches_before; /* earlier bars whose job is selected */
} Milestone;

/* Sorted and disjoint bars. Their times stay in the trace, and only every few have a milestone. */
typedef struct {
    const Trace *trace;
    IndexVec slices; /* a job that has only a latency goes by the id that its slice would have */
    VEC(Milestone) milestones;
    Nanos end, length;   /* of the last bar, and of all together */
    bool borrows_slices; /* its block's, of which it has all */
    bool is_clipped;     /* some bar shows only what sticks out from under the one before */
} Track;

typedef struct {
    Nanos time;   /* of its first edge */
    uint64_t sum; /* of the times of all earlier edges */
    size_t first;
} EdgeRun;

/* The instants at which something starts, or stops, in short runs. */
typedef struct {
    Int64Vec times; /* only while they are gathered */
    VEC(EdgeRun) runs;
    VEC(uint32_t) offsets; /* from their run's time */
} Edges;

/* One block's bars, or one context's, stacked where they overlap. */
typedef struct {
    uint32_t owner; /* the block or the context; may be NONE */
    Track tracks[MAX_STACKED_TRACKS];
    size_t depth;
    size_t slice_depth; /* the tracks below these hold only latencies */
    /* The begins and jobs of bars that the stack has no room for. Its last track shows what sticks out. */
    KeyedVec covered;
    Coverage context_busy; /* a block has its own in the model */
    Edges waits_begin, waits_end;
} TrackGroup;

typedef struct {
    VEC(TrackGroup) groups;
    uint32_t *group_of; /* by owner, the last being for NONE; NONE where it has no group */
    size_t owners;
    bool by_context;
} Tracks;

Tracks tracks_build(const Trace *trace, bool by_context);
Nanos job_drawn_from(const Job *job); /* where its first bar begins, or would */
void tracks_free(Tracks *tracks);
void tracks_match(Tracks *tracks, const Selection *selection);
uint32_t tracks_group_of(const Tracks *tracks, const Job *job); /* NONE when it has none */
/* The group's job that first ran next after this one, or last before it; NONE at the end. */
uint32_t group_neighbour(const TrackGroup *group, const Trace *trace, uint32_t job, bool forwards);
/* The time that jobs spent waiting or preempted within `range`, summed over the jobs. */
Nanos group_waiting(const TrackGroup *group, Interval range);

typedef struct {
    size_t first, end; /* the bars that touch it */
    Nanos covered;
} BarRange;

Bar track_bar(const Track *track, size_t place);
size_t track_begun(const Track *track, Nanos time); /* how many bars begin before it */
BarRange track_within(const Track *track, Interval range);
/* A job of the context that fills most of the range, among the selected ones if there are any. Only a colour
 * depends on it, so among many bars it is found by a poll. */
uint32_t track_main_job(const Track *track, const Selection *selection, BarRange bars, Interval range);

#endif
