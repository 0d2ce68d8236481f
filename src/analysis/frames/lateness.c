/* Which frames are late, by what their series usually does. */
#include "walk.h"

/* Adds what a sampled frame shows of one habit. */
typedef void Learner(FrameWalk *walk, Baseline *habits, size_t peer);

static void learn_threads(FrameWalk *walk, Baseline *habits, size_t peer)
{
    VEC_EACH(const Step, step, walk->finder.path)
        if (step->type == &running_wait && step->depth == 0)
            baseline_add(habits, peer,
                         (BaselineKey){HABIT_THREAD, thread_role(walk->analysis, step->who.thread)},
                         interval_length(step->when));
}

static void learn_sleeps(FrameWalk *walk, Baseline *habits, size_t peer)
{
    VEC_EACH(const Step, step, walk->finder.path)
        if (step->type == &sleep_wait && step->depth == 0)
            baseline_add(habits, peer, key_of_sleep(walk->analysis, step), interval_length(step->when));
}

static void learn_times(FrameWalk *walk, Baseline *habits, size_t peer)
{
    const Frame *frame = walk->frame;
    FreeTime within = free_time(walk, walk->begin);
    baseline_add(habits, peer, (BaselineKey){HABIT_BUSY, 0},
                 frame->when.end - walk->begin - within.idle - within.unseen);
    baseline_add(habits, peer, (BaselineKey){HABIT_UNSEEN, 0},
                 free_time(walk, frame->when.end - frame->interval).unseen);
}

static Baseline learn(FrameWalk *walk, Learner *learner)
{
    const IndexVec *sample = &walk->series->sample;
    Baseline habits = {.peers = sample->count};
    for (size_t i = 0; i < sample->count; i++) {
        if (i == 0 || sample->items[i] != sample->items[i - 1])
            walk_frame(walk, &walk->frames->frames.items[sample->items[i]]);
        learner(walk, &habits, i);
    }
    baseline_close(&habits);
    return habits;
}

/* Its own threads are those of its process that most of its frames' paths run on. */
static void find_own_threads(FrameWalk *walk, FrameSeries *series)
{
    walk->learns = true;
    Baseline threads = learn(walk, learn_threads);
    walk->learns = false;
    for (size_t i = 0; i < threads.places.capacity; i++) {
        const MapEntry *entry = &threads.places.entries[i];
        if (entry->used && baseline_usual(&threads, (BaselineKey){entry->a, entry->b}) > 0)
            map_put(&series->own_roles, entry->b, 0, 0);
    }
    baseline_free(&threads);
}

/*
 * Late is a long interval, less the whole periods with nothing to draw. A frame that had time to spare must
 * also have taken longer than its target, or after a pause longer than usual.
 */
static bool is_late(const FrameSeries *series, Nanos interval, Nanos idle)
{
    Nanos target = series->target;
    Nanos whole_periods = idle / target * target;
    Nanos slack = scale(target, LONG_INTERVAL_PERCENT - 100, 100);
    Nanos allowed = whole_periods ? MAX(target, series->usual_busy + slack) : target;
    return interval_is_long(interval - whole_periods, target) && interval - idle > allowed;
}

void judge_lateness(const FrameWalk *walk, Frame *frame)
{
    const FrameSeries *series = walk->series;
    frame->when.begin = walk->begin;
    if (!interval_is_long(frame->interval, series->target))
        return;
    Nanos since = frame->when.end - frame->interval;
    FreeTime spare = free_time(walk, since);
    frame->late = !series->is_minor && is_late(series, frame->interval, spare.idle + spare.unseen);
    /* Where nothing of a frame is seen, as with markers alone, its own period is still no time to spare. */
    Nanos usual_spare = MIN(series->usual_unseen, MAX(series->period - series->target / 2, 0));
    frame->may_be_late = !series->is_minor && !frame->late &&
                         is_late(series, frame->interval, spare.idle + MIN(spare.unseen, usual_spare));
    if (frame->may_be_late &&
        spare.unseen <= series->usual_unseen + scale(series->target, UNSEEN_SLACK_PERCENT, 100)) {
        frame->late = true;
    } else if (frame->may_be_late && series->is_steady && spare.unseen <= LONGEST_UNSEEN_STALL) {
        frame->late = true;
        frame->when.begin = walk->began_idle ? walk->begin : MIN(walk->begin, since + series->usual_unseen);
    }
    frame->follows_pause = !frame->late && frame->interval > scale(series->period, PAUSE_PERCENT, 100);
}

void learn_habits(Analysis *analysis, const Frames *frames, FrameSeries *series)
{
    FrameWalk walk = frame_walk(analysis, frames, series);
    for (uint32_t i = 0; series->evidence == EVIDENCE_REPORTED && i < series->count; i++) {
        const ReportedFrame *reported = frames->reports.items[series->first_report + i].reported;
        map_put(&series->own_roles, thread_role(analysis, reported->first_thread), 0, 0);
        map_put(&series->own_roles, thread_role(analysis, reported->last_thread), 0, 0);
    }
    if (series->count >= LEAST_PEERS)
        find_own_threads(&walk, series);
    /* The platform has judged the frames that it reports. */
    if (series->evidence != EVIDENCE_REPORTED) {
        series->habits = learn(&walk, learn_sleeps);
        Baseline times = learn(&walk, learn_times);
        series->usual_busy = MAX(baseline_usual(&times, (BaselineKey){HABIT_BUSY, 0}), 0);
        series->usual_unseen = MAX(baseline_usual(&times, (BaselineKey){HABIT_UNSEEN, 0}), 0);
        baseline_free(&times);
        series->is_minor =
            series->is_slow && series->usual_busy < scale(series->period, BUSY_SERIES_PERCENT, 100);
    }
    finder_free(&walk.finder);
}
