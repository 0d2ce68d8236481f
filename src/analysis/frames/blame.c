/* A late frame's cause: the step that exceeds its share in good frames the most; with none, the longest. */
#include "walk.h"

#include "gpugantt/analysis/runqueue.h"
#include "gpugantt/analysis/stats.h"
#include "gpugantt/base/sort.h"

#include <assert.h>

const char *const frame_cause_names[FRAME_CAUSE_COUNT] = {"cpu", "runnable", "blocked", "io",     "starved",
                                                          "gpu", "others",   "display", "unknown"};

void shares_add(Shares *shares, size_t frame, StepKey key, Nanos time)
{
    uint32_t *place = map_slot(&shares->places, key.a, key.b);
    if (*place == NONE) {
        *place = (uint32_t)shares->times.count;
        VEC_COVER(shares->times, *place + shares->frames - 1);
    }
    shares->times.items[*place + frame] += time;
}

void shares_close(Shares *shares)
{
    for (size_t first = 0; first < shares->times.count; first += shares->frames)
        sort_values(shares->times.items + first, shares->frames);
}

Nanos shares_median(const Shares *shares, StepKey key)
{
    uint32_t place = map_get(&shares->places, key.a, key.b);
    if (place == NONE)
        return shares->frames ? 0 : UNKNOWN;
    assert(place < shares->times.count);
    return shares->times.items[place + percentile_rank(shares->frames, 50 * PERCENT)];
}

void shares_free(Shares *shares)
{
    map_free(&shares->places);
    VEC_FREE(shares->times);
}

StepKey key_of_step(const Walk *walk, const Step *step)
{
    uint64_t who = 0;
    if (step->cause == FRAME_OTHERS)
        who = (uint64_t)owner_of_thread(walk->analysis->trace, step->thread.in_trace);
    else if (step->cause == FRAME_BLOCKED)
        who = id_of_thread(walk, step->waker);
    else if (step->cause == FRAME_CPU || step->cause == FRAME_RUNNABLE || step->cause == FRAME_IO)
        who = id_of_thread(walk, step->thread.scheduled);
    else if (step->cause == FRAME_UNKNOWN && step->kind == STEP_THREAD && step->thread.in_trace != NONE)
        who = (uint32_t)walk->analysis->trace->threads.items[step->thread.in_trace].pid;
    return (StepKey){step->cause, who};
}

Nanos blamable_time(const Walk *walk, const Step *step)
{
    const Frame *frame = walk->frame;
    if (walk->report)
        return interval_length(step->when);
    Nanos since = known(frame->interval) ? frame->when.end - frame->interval : step->when.begin;
    Nanos time = interval_length((Interval){MAX(step->when.begin, since), step->when.end});
    if (step->kind == STEP_DISPLAY)
        return time > walk->series->target ? time : 0;
    return step->paces ? 0 : time;
}

void walk_whole_frame(Walk *walk, const Frame *frame)
{
    walk_frame(walk, frame);
    const Trace *trace = walk->analysis->trace;
    uint32_t thread = walk->series->thread == NONE && frame->last_job != NONE
                          ? thread_of_job(trace, &trace->jobs.items[frame->last_job])
                          : walk->series->thread;
    walk_add(walk, (Step){.when = {frame->when.begin, walk->begin},
                          .kind = STEP_THREAD,
                          .cause = FRAME_UNKNOWN,
                          .state = THREAD_UNKNOWN,
                          .thread = {thread, NONE},
                          .job = NONE,
                          .waker = NONE,
                          .may_be_idle = true});
}

const char *step_culprit(Analysis *analysis, const Step *step)
{
    const Schedule *schedule = analysis->schedule;
    StateSlice slice = thread_state_at(schedule, step->thread.scheduled, step->when.begin);
    uint32_t rival;
    switch (step->cause) {
    case FRAME_CPU:
    case FRAME_GPU:
        return actor_name(analysis, step->thread, step->when.begin);
    case FRAME_RUNNABLE:
    case FRAME_STARVED:
        rival = main_rival(runqueue_wait(schedule, &slice, step->when), interval_length(step->when));
        return rival == NONE || step->is_crowded ? NULL : thread_label(analysis->trace, rival);
    case FRAME_BLOCKED:
        return thread_label(analysis->trace, step->waker);
    case FRAME_IO:
        return slice.function;
    case FRAME_OTHERS:
        return owner_name(analysis, step->thread.in_trace);
    case FRAME_DISPLAY:
        return step->waker == NONE ? NULL : owner_name(analysis, step->waker);
    default:
        return NULL;
    }
}

/* The steps of one key in one frame. */
typedef struct {
    StepKey key;
    Nanos time, longest;
    const Step *step;
} Total;

typedef VEC(Total) Totals;

static void sum_steps(const Walk *walk, Totals *totals)
{
    totals->count = 0;
    VEC_EACH(const Step, step, walk->steps) {
        StepKey key = key_of_step(walk, step);
        size_t place = 0;
        while (place < totals->count && memcmp(&totals->items[place].key, &key, sizeof key) != 0)
            place++;
        VEC_COVER(*totals, place);
        Total *total = &totals->items[place];
        Nanos time = blamable_time(walk, step);
        total->key = key;
        total->time += time;
        if (!total->step || time > total->longest) {
            total->longest = time;
            total->step = step;
        }
    }
}

/* Whoever is named for the longest wait for a CPU is named for their sum, and so must have had most of that.
 */
static bool is_crowded(const Walk *walk, const FrameBlame *blame)
{
    StepKey blamed = key_of_step(walk, &blame->step);
    Nanos theirs = 0;
    VEC_EACH(const Step, step, walk->steps) {
        StepKey key = key_of_step(walk, step);
        if (memcmp(&key, &blamed, sizeof key) == 0 && step_culprit(walk->analysis, step) == blame->culprit)
            theirs += blamable_time(walk, step);
    }
    return theirs < blame->time / 2;
}

static FrameBlame blame_frame(Walk *walk, const Frame *frame, const Shares *usual, Totals *totals)
{
    walk_whole_frame(walk, frame);
    sum_steps(walk, totals);
    FrameBlame blame = {.cause = FRAME_UNKNOWN,
                        .usual = UNKNOWN,
                        .step = {.when = frame->when,
                                 .cause = FRAME_UNKNOWN,
                                 .state = THREAD_UNKNOWN,
                                 .thread = NO_ACTOR,
                                 .job = NONE,
                                 .waker = NONE}};
    Nanos worst = INT64_MIN;
    VEC_EACH(const Total, total, *totals) {
        if (total->time <= worst)
            continue;
        Nanos share = shares_median(usual, total->key);
        if (total->time - MAX(share, 0) > worst) {
            worst = total->time - MAX(share, 0);
            blame = (FrameBlame){
                .cause = total->step->cause, .time = total->time, .usual = share, .step = *total->step};
        }
    }
    bool is_own_time =
        blame.step.kind == STEP_THREAD || blame.cause == FRAME_STARVED || blame.cause == FRAME_GPU;
    uint32_t held_up =
        frame->last_job == NONE
            ? walk->series->thread
            : thread_of_job(walk->analysis->trace, &walk->analysis->trace->jobs.items[frame->last_job]);
    blame.thread =
        actor_name(walk->analysis,
                   is_own_time && blame.cause != FRAME_OTHERS ? blame.step.thread : (Actor){held_up, NONE},
                   blame.step.when.begin);
    blame.culprit = step_culprit(walk->analysis, &blame.step);
    blame.step.is_crowded = blame.cause == FRAME_RUNNABLE && blame.culprit && is_crowded(walk, &blame);
    blame.culprit = blame.step.is_crowded ? NULL : blame.culprit;
    return blame;
}

void blame_late_frames(Walk *walk, Frames *frames)
{
    const FrameSeries *series = walk->series;
    Shares usual = {.frames = series->good_sample.count};
    for (size_t i = 0; i < usual.frames; i++) {
        walk_frame(walk, &frames->frames.items[series->good_sample.items[i]]);
        VEC_EACH(const Step, step, walk->steps)
            shares_add(&usual, i, key_of_step(walk, step), blamable_time(walk, step));
    }
    shares_close(&usual);
    Totals totals = {0};
    for (uint32_t i = series->first; i < series->first + series->count; i++) {
        Frame *frame = &frames->frames.items[i];
        if (frame->late) {
            frame->blame = (uint32_t)frames->blames.count;
            VEC_PUSH(frames->blames, blame_frame(walk, frame, &usual, &totals));
        }
    }
    VEC_FREE(totals);
    shares_free(&usual);
}
