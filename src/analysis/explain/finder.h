/* The parts of critical_path(), for a caller that decides step by step where a path begins. */
#ifndef GPUGANTT_ANALYSIS_EXPLAIN_FINDER_H
#define GPUGANTT_ANALYSIS_EXPLAIN_FINDER_H

#include "gpugantt/analysis/path.h"

enum { FINDER_READERS = 31 };

typedef VEC(Interval) Intervals;

/* Zeroed but for its trace, it is ready. */
typedef struct {
    const Trace *trace;
    Path path;
    StateReader readers[FINDER_READERS]; /* a direct-mapped cache, indexed by thread % FINDER_READERS */
    Map run_places;                      /* job -> its place in `runs` */
    VEC(Intervals) runs;                 /* of the jobs that have several slices, to bisect */
    IndexVec displays;                   /* NONE once they were looked for, and then their lanes */
    size_t jobs_started;                 /* the last answer of jobs_started_by(), as the next guess */
} PathFinder;

/* An actor at an instant, for the wait types to look at. */
struct Moment {
    PathFinder *finder;
    const Trace *trace;
    Nanos time;
    uint32_t thread;
    StateSlice slice;   /* of a thread */
    SleepReason reason; /* of that */
    const Job *job;     /* or NULL */
};

typedef enum { FOLLOW_ALL, FOLLOW_WHILE_BUSY } Following;

StateSlice finder_state(PathFinder *finder, uint32_t thread, Nanos time);
Step last_step(PathFinder *finder, Actor actor, Interval range); /* the range is not empty */
/*
 * Adds a step at depth 0, before all that the path has, with those that it waits on.
 * Returns its begin, which FOLLOW_WHILE_BUSY moves up to the end of the last leaf that may be idle.
 */
Nanos follow_step(PathFinder *finder, Step step, Following following);
/* For a caller that adds the steps below one itself. Closing gives it its begin, or drops it if that is its
 * end. */
uint32_t open_step(PathFinder *finder, Step step);
Nanos follow_below(PathFinder *finder, Step step, uint32_t open);
void close_step(PathFinder *finder, uint32_t open, Nanos begin);
void follow_actor(PathFinder *finder, Actor actor, Interval range); /* adds all its steps */
void finder_free(PathFinder *finder);

#endif
