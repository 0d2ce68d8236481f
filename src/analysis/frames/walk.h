/*
 * A frame's path, followed backwards from its end: a thread's sleep leads to its waker, a fence wait to the
 * job that signals, and a job to what held it up and then to the thread that enqueued it.
 */
#ifndef GPUGANTT_ANALYSIS_FRAMES_WALK_H
#define GPUGANTT_ANALYSIS_FRAMES_WALK_H

#include "finding.h"

enum { WALK_READERS = 31 };

typedef struct {
    Analysis *analysis;
    const Frames *frames;
    const Schedule *schedule; /* empty where the frames lack states */
    const FrameSeries *series;
    bool learns;                       /* follows every waker of its process, to find out which are usual */
    StateReader readers[WALK_READERS]; /* by thread, as it falls */
    size_t jobs_started;               /* of the series', at the last time that was asked about */
    /* Of one frame. */
    const Frame *frame;
    const FrameReport *report; /* or NULL */
    Owner owner;
    int depth;
    Steps steps; /* in no order; they tile the time from `begin` to the frame's end */
    Nanos begin;
    bool began_idle; /* the trace shows that there was nothing to draw before `begin` */
} Walk;

Walk walk_for(Analysis *analysis, const Frames *frames, const FrameSeries *series);
void walk_frame(Walk *walk, const Frame *frame);
void walk_add(Walk *walk, Step step); /* unless it is empty */
StateSlice walk_state(Walk *walk, uint32_t thread, Nanos time);
/* What is learnt of a thread goes by its id, so that it holds for the next to have it, as after a restart. */
uint32_t id_of_thread(const Walk *walk, uint32_t thread);
Actor actor_in_trace(const Walk *walk, uint32_t thread, Nanos time);
uint32_t span_type_at(const Walk *walk, Actor actor,
                      Interval when); /* of the innermost span there; or NONE */

/*
 * walk_thread.c and walk_job.c call each other, as threads and jobs wait for each other. Both cover `range`
 * from its end. A thread stops where it had nothing to draw, unless it must reach `range.begin`, and returns
 * where.
 */
Nanos walk_thread(Walk *walk, Actor actor, Interval range, bool must_reach);
Nanos walk_job(Walk *walk, uint32_t index, Interval range);        /* back to its start, which it returns */
void walk_awaited_job(Walk *walk, uint32_t index, Interval range); /* and before its start, its thread */

/* lateness.c */
typedef struct {
    Nanos idle, unseen; /* with nothing to draw, and perhaps so */
} FreeTime;

typedef enum { SAMPLE_ANY, SAMPLE_GOOD } Sampled; /* good ones only count where they are at least half */

/* A few of the chosen frames, or with NULL of all: evenly spread over their intervals, and none after a
 * pause. */
IndexVec sample_frames(const Frames *frames, const FrameSeries *series, const Selection *chosen,
                       Sampled sampled);
FreeTime free_time(const Walk *walk, Nanos since); /* of the frame that was last walked */

/* blame.c */
typedef struct {
    uint64_t a, b;
} StepKey;

StepKey key_of_step(const Walk *walk, const Step *step); /* its cause and whom that is about */
/* The part of a step that can make a frame late: that since the frame before, and no wait for the next
 * refresh. */
Nanos blamable_time(const Walk *walk, const Step *step);
void walk_whole_frame(Walk *walk,
                      const Frame *frame); /* of a judged one, with any unseen gap that made it late */
void blame_late_frames(Walk *walk, Frames *frames);

/* The median, over a series' good frames, of what each spends on a key. */
typedef struct {
    Map places; /* key -> the first of its times, one for each frame */
    Int64Vec times;
    size_t frames;
} Shares;

void shares_add(Shares *shares, size_t frame, StepKey key, Nanos time);
void shares_close(Shares *shares);                      /* once all are added */
Nanos shares_median(const Shares *shares, StepKey key); /* UNKNOWN where there are no frames */
void shares_free(Shares *shares);

#endif
