/* What a series usually does, learnt from a sample of its frames. */
#include "walk.h"

#include "gpugantt/analysis/stats.h"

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
        if (step_is_sleep(step) && step->depth == 0)
            baseline_add(habits, peer, key_of_sleep(walk->analysis, step), interval_length(step->when));
    if (walk->timer.type && frame_facts(walk->frames, walk->frame)->commit != NONE)
        baseline_add(habits, peer, key_of_sleep(walk->analysis, &walk->timer),
                     interval_length(walk->timer.when));
}

static void walk_sample(FrameWalk *walk, size_t peer)
{
    const uint32_t *sample = walk->series->sample.items;
    if (peer == 0 || sample[peer] != sample[peer - 1])
        walk_frame(walk, &walk->frames->frames.items[sample[peer]]);
}

static Baseline learn(FrameWalk *walk, Learner *learner)
{
    Baseline habits = {.peers = walk->series->sample.count};
    for (size_t i = 0; i < habits.peers; i++) {
        walk_sample(walk, i);
        learner(walk, &habits, i);
    }
    baseline_close(&habits);
    return habits;
}

/* Workers may have any names, and take turns: each is on few paths, and one of them is on most. */
static void add_workers(FrameWalk *walk, FrameSeries *series)
{
    IndexVec workers = {0};
    size_t helped = 0;
    for (size_t i = 0; i < series->sample.count; i++) {
        walk_sample(walk, i);
        bool is_helped = false;
        VEC_EACH(const Step, step, walk->finder.path) {
            uint32_t role = thread_role(walk->analysis, step->who.thread);
            if (step->type != &running_wait || step->depth || map_get(&series->own_roles, role, 0) != NONE)
                continue;
            is_helped = true;
            if (!interval_is_long(walk->frame->when.end - walk->begin, walk->target))
                VEC_PUSH(workers, role);
        }
        helped += is_helped;
    }
    for (size_t i = 0; are_alike(helped, series->sample.count) && i < workers.count; i++)
        map_put(&series->own_roles, workers.items[i], 0, 0);
    VEC_FREE(workers);
}

/* Its own threads are those of its process that most of its frames' paths run on. */
static void find_own_threads(FrameWalk *walk, FrameSeries *series)
{
    walk->learns = true;
    Baseline threads = learn(walk, learn_threads);
    for (size_t i = 0; i < threads.places.capacity; i++) {
        const MapEntry *entry = &threads.places.entries[i];
        if (entry->used && baseline_usual(&threads, (BaselineKey){entry->a, entry->b}) > 0)
            map_put(&series->own_roles, entry->b, 0, 0);
    }
    baseline_free(&threads);
    add_workers(walk, series);
    walk->learns = false;
}

/* Of some of the sampled frames, in order of interval. */
typedef struct {
    size_t count;
    int64_t intervals[BASELINE_PEERS], busy[BASELINE_PEERS], unseen[BASELINE_PEERS];
} Times;

static void add_times(Times *times, Nanos interval, Nanos busy, Nanos unseen)
{
    times->intervals[times->count] = interval;
    times->busy[times->count] = busy;
    times->unseen[times->count++] = unseen;
}

static Nanos percentile_of(const int64_t *values, size_t count, uint32_t percent)
{
    int64_t copy[BASELINE_PEERS];
    memcpy(copy, values, count * sizeof *values);
    return count ? unsorted_percentile(&(Int64Vec){copy, count, 0}, percent * PERCENT) : 0;
}

/* Of frames with a refresh to spare, those that did not stall and follow no pause. A film's differ by a
 * refresh. */
static Times capped_frames(const Times *spare, Nanos target)
{
    Nanos heaviest = percentile_of(spare->busy, spare->count, 10) + target / 2;
    Times light = {0};
    for (size_t i = 0; i < spare->count; i++)
        if (spare->busy[i] <= heaviest)
            add_times(&light, spare->intervals[i], spare->busy[i], spare->unseen[i]);
    Nanos longest = percentile_of(light.intervals, light.count, 25) + target + target / 4;
    while (light.count && light.intervals[light.count - 1] > longest)
        light.count--;
    return light;
}

/* A queue of buffers holds nobody to a fraction of the refresh rate, so a game that sleeps by its own timer
 * chose to. */
static bool is_limited(const FrameWalk *walk)
{
    const QueuedBuffer *buffer = frame_facts(walk->frames, walk->frame)->buffer;
    Nanos slept = walk->timer.type ? interval_length(walk->timer.when) : 0;
    VEC_EACH(const Step, step, walk->finder.path)
        slept += step->type == &idle_wait ? interval_length(step->when) : 0;
    return buffer && !buffer->has_start && slept >= LEAST_DELAY;
}

/* What is usual comes from the good frames alone, or stalls would excuse each other. */
static void learn_times(FrameWalk *walk, FrameSeries *series)
{
    Times all = {0};
    Times on_time = {0};
    Times spare = {0};
    for (size_t i = 0; i < series->sample.count; i++) {
        walk_sample(walk, i);
        Nanos interval = walk->frame->interval;
        FreeTime its = free_time(walk, walk->since);
        Nanos rest = MAX(its.idle + its.unseen, walk->timed);
        add_times(&all, interval, busy_time(walk), its.unseen);
        bool is_long = interval_is_long(interval, walk->target);
        if (!is_long && !walk->frame->catches_up)
            add_times(&on_time, interval, all.busy[i], its.unseen);
        else if (is_long && (is_limited(walk) ||
                             (rest + its.ready >= MAX(walk->target, scale(interval, SPARE_PERCENT, 100)) &&
                              rest >= walk->target / 2)))
            add_times(&spare, interval, all.busy[i], its.unseen);
    }
    Times capped = capped_frames(&spare, series->target);
    Nanos cadence = capped.count ? mean_of(&(Int64Vec){capped.intervals, capped.count, 0}) : 0;
    /* Nobody caps a rate lower than any display's, so there it must be idle for most of the time. */
    bool is_capped =
        capped.count > on_time.count && capped.count * 100 >= all.count * CAPPED_PERCENT &&
        (cadence <= LONGEST_REFRESH || 2 * percentile_of(capped.busy, capped.count, 50) < cadence);
    const Times *good = is_capped ? &capped : &on_time;
    series->cadence = is_capped ? cadence : 0;
    series->usual_busy = percentile_of(good->busy, good->count, 50);
    series->usual_unseen =
        percentile_of(good->count ? good->unseen : all.unseen, good->count ? good->count : all.count, 50);
    /* By the upper quartile, or a game would pass for minor once under half of its frames stall. */
    series->is_minor =
        series->is_slow && !series->is_iterative &&
        percentile_of(all.busy, all.count, 75) < scale(series->period, BUSY_SERIES_PERCENT, 100);
}

void learn_habits(Analysis *analysis, const Frames *frames, FrameSeries *series)
{
    FrameWalk walk = frame_walk(analysis, frames, series);
    VEC_EACH(const FrameFacts, facts, series->facts) {
        const ReportedFrame *reported = facts->reported;
        if (!reported && !facts->buffer)
            continue;
        map_put(&series->own_roles,
                thread_role(analysis, reported ? reported->first_thread : facts->buffer->first_thread), 0, 0);
        map_put(&series->own_roles,
                thread_role(analysis, reported ? reported->last_thread : facts->buffer->last_thread), 0, 0);
    }
    if (series->count >= LEAST_PEERS)
        find_own_threads(&walk, series);
    /* The platform has judged the frames that it reports. */
    if (series->evidence != EVIDENCE_REPORTED) {
        series->habits = learn(&walk, learn_sleeps);
        learn_times(&walk, series);
    }
    finder_free(&walk.finder);
}
