/*
 * Which frames are late. What a series usually does is learnt first, from frames that are spread evenly over
 * the order of their intervals, so that repeating a trace picks the same ones.
 */
#include "walk.h"

#include "gpugantt/analysis/frame_rows.h"
#include "gpugantt/analysis/stats.h"
#include "gpugantt/base/async.h"
#include "gpugantt/base/sort.h"

enum { SAMPLED_FRAMES = 63, LEAST_GOOD_FRAMES = 3 };

/* Only such a frame can be late, or follow a pause. */
static bool is_long(Nanos interval, Nanos target)
{
    return interval > target + target / 2;
}

static void order_by_interval(const Frames *frames, FrameSeries *series)
{
    KeyedVec order = {0};
    VEC_RESERVE(order, series->count);
    for (uint32_t i = series->first; i < series->first + series->count; i++)
        if (known(frames->frames.items[i].interval))
            order.items[order.count++] = (Keyed){frames->frames.items[i].interval, i};
    sort_keyed(order.items, order.count);
    VEC_RESERVE(series->by_interval, order.count);
    VEC_EACH(const Keyed, entry, order) {
        series->by_interval.items[series->by_interval.count++] = entry->index;
        series->short_ones += !is_long(entry->key, series->target);
    }
    VEC_FREE(order);
}

/* Takes the candidates. */
static IndexVec spread_over(IndexVec kept, bool is_enough)
{
    IndexVec sample = {0};
    for (uint64_t i = 0; is_enough && kept.count && i < SAMPLED_FRAMES; i++)
        VEC_PUSH(sample, kept.items[(2 * i + 1) * kept.count / (2 * (uint64_t)SAMPLED_FRAMES)]);
    VEC_FREE(kept);
    return sample;
}

IndexVec sample_frames(const Frames *frames, const FrameSeries *series, const Selection *chosen,
                       Sampled sampled)
{
    IndexVec kept = {0};
    size_t candidates = 0;
    VEC_RESERVE(kept, series->by_interval.count);
    for (size_t i = 0; i < series->by_interval.count; i++) {
        uint32_t index = series->by_interval.items[i];
        const Frame *frame = &frames->frames.items[index];
        if (chosen && !chosen->member.items[index])
            continue;
        candidates++;
        if (i < series->short_ones || !(frame->follows_pause || (sampled == SAMPLE_GOOD && frame->late)))
            kept.items[kept.count++] = index;
    }
    return spread_over(kept, sampled != SAMPLE_GOOD || 2 * kept.count > candidates);
}

/* Counts the sampled frames that have a key, and says when that first makes half of them. */
static bool becomes_usual(Map *counts, StepKey key, uint32_t frame)
{
    uint32_t *state = map_slot(counts, key.a, key.b); /* the count, and the last frame */
    uint32_t count = *state == NONE ? 0 : *state >> 16;
    if (count && (*state & UINT16_MAX) == frame)
        return false;
    *state = (count + 1) << 16 | frame;
    return count == SAMPLED_FRAMES / 2;
}

static void learn_threads(Walk *walk, FrameSeries *series)
{
    Map counts = {0};
    walk->learns = true;
    for (uint32_t i = 0; i < series->sample.count; i++) {
        walk_frame(walk, &walk->frames->frames.items[series->sample.items[i]]);
        VEC_EACH(const Step, step, walk->steps)
            if (step->cause == FRAME_CPU &&
                becomes_usual(&counts, (StepKey){id_of_thread(walk, step->thread.scheduled), 0}, i))
                VEC_PUSH(series->usual_threads, id_of_thread(walk, step->thread.scheduled));
    }
    walk->learns = false;
    map_free(&counts);
}

static void learn_pacing(Walk *walk, FrameSeries *series)
{
    Map counts = {0};
    for (uint32_t i = 0; i < series->sample.count; i++) {
        walk_frame(walk, &walk->frames->frames.items[series->sample.items[i]]);
        VEC_EACH(const Step, step, walk->steps) {
            if (step->state != THREAD_SLEEPING || step->cause != FRAME_UNKNOWN)
                continue;
            StepKey key = {id_of_thread(walk, step->thread.scheduled),
                           span_type_at(walk, step->thread, step->when)};
            if (becomes_usual(&counts, key, i))
                map_put(&series->pacing, key.a, key.b, 0);
        }
    }
    map_free(&counts);
}

FreeTime free_time(const Walk *walk, Nanos since)
{
    FreeTime spare = {0};
    Nanos gap = MAX(walk->begin - since, 0);
    spare.idle = walk->began_idle ? gap : 0;
    spare.unseen = walk->began_idle ? 0 : gap;
    VEC_EACH(const Step, step, walk->steps) {
        Nanos time = interval_length((Interval){MAX(step->when.begin, since), step->when.end});
        spare.idle += step->paces ? time : 0;
        spare.unseen += step->may_be_idle ? time : 0;
    }
    return spare;
}

static void learn_times(Walk *walk, FrameSeries *series)
{
    Int64Vec durations = {0};
    Int64Vec unseen = {0};
    VEC_EACH(const uint32_t, index, series->sample) {
        const Frame *frame = &walk->frames->frames.items[*index];
        walk_frame(walk, frame);
        FreeTime within = free_time(walk, walk->begin);
        VEC_PUSH(durations, frame->when.end - walk->begin - within.idle - within.unseen);
        VEC_PUSH(unseen, free_time(walk, frame->when.end - frame->interval).unseen);
    }
    series->usual_duration = durations.count ? unsorted_percentile(&durations, 50 * PERCENT) : 0;
    series->usual_unseen = unseen.count ? unsorted_percentile(&unseen, 50 * PERCENT) : 0;
    VEC_FREE(durations);
    VEC_FREE(unseen);
}

/*
 * Late is over one and a half targets after the frame before, less the whole periods with nothing to draw. A
 * frame that had time to spare must also have taken longer than its target, or after a pause longer than
 * usual.
 */
static bool is_late(const FrameSeries *series, Nanos interval, Nanos idle)
{
    Nanos target = series->target;
    Nanos whole_periods = idle / target * target;
    Nanos allowed = whole_periods ? MAX(target, series->usual_duration + target / 2) : target;
    return is_long(interval - whole_periods, target) && interval - idle > allowed;
}

static void judge_frame(Walk *walk, Frame *frame)
{
    const FrameSeries *series = walk->series;
    if (!is_long(frame->interval, series->target) && walk->schedule->threads.count == 0)
        return;
    walk_frame(walk, frame);
    frame->when.begin = walk->begin;
    if (!is_long(frame->interval, series->target))
        return;
    Nanos since = frame->when.end - frame->interval;
    FreeTime spare = free_time(walk, since);
    frame->late = is_late(series, frame->interval, spare.idle + spare.unseen);
    /* Where nothing of a frame is seen, as with markers alone, its own period is still no time to spare. */
    Nanos usual_spare = MIN(series->usual_unseen, MAX(series->period - series->target / 2, 0));
    frame->may_be_late =
        !frame->late && is_late(series, frame->interval, spare.idle + MIN(spare.unseen, usual_spare));
    /* With no more unseen time than any frame has, there was no room for a pause. */
    if (frame->may_be_late && spare.unseen <= series->usual_unseen + series->target / 8) {
        frame->late = true;
    } else if (frame->may_be_late && series->is_steady && !walk->frames->lacks_states &&
               spare.unseen <= LONGEST_UNSEEN_STALL) {
        frame->late = true;
        frame->when.begin = walk->began_idle ? walk->begin : MIN(walk->begin, since + series->usual_unseen);
    }
    if (series->is_minor)
        frame->late = frame->may_be_late = false;
    frame->follows_pause = !frame->late && frame->interval > scale(series->period, 5, 2);
}

typedef struct {
    Walk walk;
    Frame *first, *end;
} Judge;

static void *judge_frames(void *argument)
{
    Judge *judge = argument;
    for (Frame *frame = judge->first; frame < judge->end; frame++)
        judge_frame(&judge->walk, frame);
    VEC_FREE(judge->walk.steps);
    return NULL;
}

/* Two threads share the walks, once these have nothing left to build. Without thread states, few are needed.
 */
static void judge_all_frames(Walk *walk, Frames *frames)
{
    enum { LEAST_SHARED = 256 };
    bool has_states = walk->schedule->threads.count > 0;
    const FrameSeries *series = walk->series;
    Frame *first = &frames->frames.items[series->first];
    bool is_shared =
        (has_states ? series->count : series->by_interval.count - series->short_ones) >= LEAST_SHARED;
    Frame *middle = first + series->count / (is_shared ? 2 : 1);
    Judge earlier = {walk_for(walk->analysis, frames, series), first, middle};
    Judge later = {earlier.walk, middle, first + series->count};
    if (is_shared && has_states)
        analysis_spans(walk->analysis);
    AsyncCall beside = is_shared ? async_call(judge_frames, &later) : (AsyncCall){0};
    judge_frames(&earlier);
    async_join(beside);
}

/* The platform has judged them, so it remains to learn what is usual, from frames spread by their lengths. */
static void explain_reported(Analysis *analysis, Frames *frames, FrameSeries *series)
{
    Walk walk = walk_for(analysis, frames, series);
    KeyedVec order = {0};
    for (uint32_t i = series->first; i < series->first + series->count; i++)
        VEC_PUSH(order, (Keyed){interval_length(frames->frames.items[i].when), i});
    sort_keyed(order.items, order.count);
    IndexVec all = {0};
    IndexVec good = {0};
    VEC_EACH(const Keyed, entry, order) {
        VEC_PUSH(all, entry->index);
        if (!frames->frames.items[entry->index].late && entry->key > 0)
            VEC_PUSH(good, entry->index);
    }
    VEC_FREE(order);
    series->sample = spread_over(all, true);
    series->good_sample = spread_over(good, good.count >= LEAST_GOOD_FRAMES);
    if (walk.schedule->threads.count)
        learn_threads(&walk, series);
    blame_late_frames(&walk, frames);
    VEC_FREE(walk.steps);
}

static void judge_series(Analysis *analysis, Frames *frames, FrameSeries *series)
{
    Walk walk = walk_for(analysis, frames, series);
    order_by_interval(frames, series);
    series->sample = sample_frames(frames, series, NULL, SAMPLE_ANY);
    if (walk.schedule->threads.count) {
        learn_threads(&walk, series);
        learn_pacing(&walk, series);
    }
    learn_times(&walk, series);
    series->is_minor &= series->usual_duration < series->period / 2;
    judge_all_frames(&walk, frames);
    series->good_sample = sample_frames(frames, series, NULL, SAMPLE_GOOD);
    blame_late_frames(&walk, frames);
    VEC_FREE(walk.steps);
}

static void find_sole_users(const Trace *trace, Frames *frames)
{
    bool any_opaque = false;
    VEC_EACH(const Block, block, trace->blocks) {
        any_opaque |= block->opaque;
        VEC_PUSH(frames->sole_users, NO_OWNER);
    }
    bool *is_used = allocate(trace->blocks.count, sizeof *is_used);
    for (size_t i = 0; any_opaque && i < trace->jobs.count; i++) {
        const Job *job = &trace->jobs.items[i];
        if (job->block == NONE)
            continue;
        Owner owner = owner_of_thread(trace, thread_of_job(trace, job));
        Owner *user = &frames->sole_users.items[job->block];
        *user = !is_used[job->block] || *user == owner ? owner : NO_OWNER;
        is_used[job->block] = true;
    }
    free(is_used);
}

bool states_come_at_once(const Trace *trace)
{
    enum { MOST_EVENTS = 3000000 };
    return trace->events <= MOST_EVENTS;
}

const Frames *analysis_frames(Analysis *analysis)
{
    Frames *frames = &analysis->frames;
    if (frames->is_built)
        return frames;
    const Trace *trace = analysis->trace;
    frames->is_built = true;
    frames->lacks_states = trace_has_switches(trace) && analysis->schedule->threads.count == 0;
    find_series(analysis, frames);
    find_sole_users(trace, frames);
    VEC_EACH(FrameSeries, series, frames->series)
        (series->evidence == EVIDENCE_REPORTED ? explain_reported : judge_series)(analysis, frames, series);
    return frames;
}

void analysis_set_frame_options(Analysis *analysis, FrameOptions options)
{
    analysis->frame_options = options;
    frames_free(&analysis->frames);
    percentile_cache_forget(&analysis->percentiles, &frame_kind);
}

void frames_free(Frames *frames)
{
    VEC_EACH(FrameSeries, series, frames->series) {
        VEC_FREE(series->jobs);
        VEC_FREE(series->gpu_fences);
        VEC_FREE(series->usual_threads);
        VEC_FREE(series->by_interval);
        VEC_FREE(series->sample);
        VEC_FREE(series->good_sample);
        map_free(&series->pacing);
    }
    VEC_FREE(frames->series);
    VEC_FREE(frames->frames);
    VEC_FREE(frames->blames);
    VEC_FREE(frames->reports);
    VEC_FREE(frames->sole_users);
    *frames = (Frames){0};
}
