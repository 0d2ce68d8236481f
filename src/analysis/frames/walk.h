/* Where a frame's path ends and begins. All between is the critical path of its own threads and jobs. */
#ifndef GPUGANTT_ANALYSIS_FRAMES_WALK_H
#define GPUGANTT_ANALYSIS_FRAMES_WALK_H

#include "analysis/explain/finder.h"
#include "analysis/explain/judge.h"
#include "series.h"

/* Wake-ups that are stamped alike can form a circle. */
enum { MOST_HOPS_AT_ONCE = 16 };

typedef struct {
    Nanos idle, unseen; /* with nothing to draw, and perhaps so */
    Nanos ready;        /* done, and waiting for its turn to be shown */
} FreeTime;

typedef struct {
    Analysis *analysis;
    const Frames *frames;
    const FrameSeries *series;
    bool learns;   /* every waker that may be of its process counts as its own, to find which usually are */
    bool is_final; /* the path goes back no further than the frame was found to begin */
    PathFinder finder;
    /* Of the frame that was last walked, whose path is the finder's. */
    const Frame *frame;
    Nanos target;
    Nanos since; /* when the frame before ended; UNKNOWN if there is none */
    Subject subject;
    Nanos begin;
    Nanos awake_since; /* the end of its last sleep with nothing to draw */
    bool began_idle;   /* the trace shows that there was nothing to draw before `begin` */
    Nanos timed;       /* of a commit's: all its sleeps that an interrupt ended */
    Step timer;        /* that last sleep, if an interrupt ended it; else it has no type */
} FrameWalk;

/* walk.c */
FrameWalk frame_walk(Analysis *analysis, const Frames *frames, const FrameSeries *series);
void walk_frame(FrameWalk *walk, const Frame *frame);
void add_opening_gap(FrameWalk *walk); /* the unseen time, if any, that made the frame late */
void add_closing_wait(FrameWalk *walk, Nanos presented); /* from its end until then */
Nanos add_wait(FrameWalk *walk, const WaitType *type, uint32_t thread, Interval when); /* returns its begin */
const WaitType *wait_for_flip(const FrameWalk *walk, Nanos length);
bool is_own_thread(const FrameWalk *walk, uint32_t thread);
/* The key in a series' habits of a thread's sleeps within one type of span. */
BaselineKey key_of_sleep(Analysis *analysis, const Step *step);
/* The rest are of the frame that was last walked. */
FreeTime free_time(const FrameWalk *walk, Nanos since);
Nanos held_time(const FrameWalk *walk);
Nanos busy_time(const FrameWalk *walk);

/* walk_commit.c: from a flip back through the compositor to the client. */
void walk_commit(FrameWalk *walk, const FrameFacts *facts);

void judge_lateness(const FrameWalk *walk, Frame *frame);
Blame blame_frame(FrameWalk *walk, Judge *judge, const Baseline *baseline);

#endif
