/* Where a frame's path ends and begins. All between is the critical path of its own threads and jobs. */
#ifndef GPUGANTT_ANALYSIS_FRAMES_WALK_H
#define GPUGANTT_ANALYSIS_FRAMES_WALK_H

#include "analysis/explain/finder.h"
#include "analysis/explain/judge.h"
#include "series.h"

typedef struct {
    Analysis *analysis;
    const Frames *frames;
    const FrameSeries *series;
    bool learns; /* every waker that may be of its process counts as its own, to find which usually are */
    PathFinder finder;
    /* Of the frame that was last walked, whose path is the finder's. */
    const Frame *frame;
    Subject subject;
    Nanos begin;
    bool began_idle; /* the trace shows that there was nothing to draw before `begin` */
} FrameWalk;

FrameWalk frame_walk(Analysis *analysis, const Frames *frames, const FrameSeries *series);
void walk_frame(FrameWalk *walk, const Frame *frame);
void add_opening_gap(FrameWalk *walk); /* the unseen time, if any, that made the frame late */
void judge_lateness(const FrameWalk *walk,
                    Frame *frame); /* these two are of the frame that was last walked */
Blame blame_frame(FrameWalk *walk, Judge *judge, const Baseline *baseline);

/* The key in a series' habits of a thread's sleeps within one type of span. */
BaselineKey key_of_sleep(Analysis *analysis, const Step *step);

typedef struct {
    Nanos idle, unseen; /* with nothing to draw, and perhaps so */
} FreeTime;

FreeTime free_time(const FrameWalk *walk, Nanos since);

#endif
