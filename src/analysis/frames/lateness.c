/* Which frames are late, by what their series usually does. */
#include "walk.h"

#include "gpugantt/analysis/stats.h"

bool is_suspect(const Frames *frames, const Frame *frame)
{
    const FrameSeries *series = frame_series(frames, frame);
    if (series->evidence == EVIDENCE_REPORTED)
        return frame->late;
    if (is_discarded(frames, frame))
        return false;
    bool is_first = !known(frame->interval) && series->evidence <= EVIDENCE_BUFFERS;
    return interval_is_long(is_first ? frame->when.end - frame->mark : frame->interval,
                            target_of(frames, frame));
}

bool follows_gap(const Frames *frames, const Frame *frame)
{
    return frame->may_be_late && !frame->late &&
           interval_is_odd(frame_series(frames, frame), frame->interval, target_of(frames, frame));
}

/*
 * Late is a long interval, less the whole periods with nothing to draw. A frame that had time to spare must
 * also have taken longer than its target, or after a pause longer than usual.
 */
static bool is_late(const FrameWalk *walk, Nanos interval, Nanos idle, Nanos ready)
{
    Nanos target = walk->target;
    Nanos whole_periods = idle / target * target;
    Nanos slack = scale(target, LONG_INTERVAL_PERCENT - 100, 100);
    bool is_afresh = whole_periods || !known(walk->frame->interval);
    return interval_is_long(interval - whole_periods, target) &&
           interval - idle > (is_afresh ? MAX(target, walk->series->usual_busy + slack) + ready : target);
}

static void judge_by_interval(const FrameWalk *walk, Frame *frame, Nanos interval)
{
    const FrameSeries *series = walk->series;
    Nanos since = known(walk->since) ? walk->since : walk->begin;
    FreeTime spare = free_time(walk, since);
    frame->late = is_late(walk, interval, spare.idle + spare.unseen, spare.ready);
    frame->may_be_late = !frame->late && is_late(walk, interval, spare.idle, spare.ready);
    if (!interval_is_odd(series, interval, walk->target)) {
        frame->late = false;
        return;
    }
    /* Where nothing of a frame is seen, as with markers alone, its own period is still no time to spare. */
    Nanos usual_spare = known(series->period)
                            ? MIN(series->usual_unseen, MAX(series->period - walk->target / 2, 0))
                            : series->usual_unseen;
    if (!frame->may_be_late ||
        !is_late(walk, interval, spare.idle + MIN(spare.unseen, usual_spare), spare.ready))
        return;
    if (spare.unseen <= series->usual_unseen + scale(walk->target, UNSEEN_SLACK_PERCENT, 100)) {
        frame->late = true;
    } else if (series->is_steady && spare.unseen <= LONGEST_UNSEEN_STALL && !frame->is_open) {
        frame->late = true;
        frame->when.begin = walk->began_idle ? walk->begin : MIN(walk->begin, since + series->usual_unseen);
    }
}

/*
 * The display showed the frame before again. That is this one's fault if it was asked for in time and missed
 * its turn, or after a pause if it lost a whole refresh. A compositor's turn is known: the refresh before it
 * was ready.
 */
static void judge_by_flip(const FrameWalk *walk, Frame *frame)
{
    FreeTime spare = free_time(walk, walk->since);
    Nanos excess = busy_time(walk) - walk->series->usual_busy;
    const Commit *commit = &walk->frames->commits.items[frame_facts(walk->frames, frame)->commit];
    Nanos missed_by = walk->series->is_compositor ? walk->target - (commit->flip - commit->ready) : 0;
    Nanos free = spare.idle + spare.unseen;
    frame->late = interval_is_odd(walk->series, frame->interval, walk->target) &&
                  (excess > walk->target || free < scale(walk->target, UNSEEN_SLACK_PERCENT, 100) ||
                   (free < walk->target && excess >= MAX(missed_by, LEAST_GROWTH)));
    frame->may_be_late = !frame->late && spare.unseen > walk->target / 2;
    frame->when.begin = frame->late ? walk->begin : walk->awake_since;
}

/* Each refresh that passed before the application asked for a frame is no repeat. It then starts afresh. */
static bool misses_latch(const FrameWalk *walk, Nanos idle)
{
    const Frame *frame = walk->frame;
    const FrameSeries *series = walk->series;
    Nanos target = walk->target;
    Nanos period = MAX(target, series->cadence);
    Nanos asked_after = idle + MIN(series->usual_busy, frame[-1].when.end - frame[-1].floor);
    Nanos skipped = MAX((asked_after - period + target / 2) / target, 0) * target;
    Nanos slack = scale(target, LONG_INTERVAL_PERCENT - 100, 100);
    return interval_is_odd(series, frame->interval - skipped, target) &&
           (!skipped || busy_time(walk) > MAX(target, series->usual_busy + slack));
}

/* The compositor had no new buffer of the layer to show, though the application was drawing. */
static void judge_by_latch(const FrameWalk *walk, Frame *frame)
{
    /* A capped rate repeats frames anyway, and one that keeps its own time may fall either side of a refresh.
     */
    if (walk->series->cadence && frame->when.end - walk->since < walk->series->cadence + LEAST_DELAY &&
        !is_discarded(walk->frames, frame - 1))
        return;
    FreeTime spare = free_time(walk, walk->since);
    FrameWalk earlier = frame_walk(walk->analysis, walk->frames, walk->series);
    for (const Frame *discarded = frame - 1; discarded > &walk->frames->frames.items[walk->series->first] &&
                                             is_discarded(walk->frames, discarded);
         discarded--) {
        walk_frame(&earlier, discarded);
        FreeTime its = free_time(&earlier, discarded[-1].when.end);
        spare = (FreeTime){spare.idle + its.idle, spare.unseen + its.unseen, spare.ready};
    }
    finder_free(&earlier.finder);
    frame->late = misses_latch(walk, spare.idle + spare.unseen);
    frame->may_be_late = !frame->late && misses_latch(walk, spare.idle);
}

/* Buffers that wait in the queue hide a slow frame. Where its first work is not marked, it is slow by its
 * end. */
void find_absorbed(Frames *frames, const FrameSeries *series)
{
    for (uint32_t i = 1; series->evidence == EVIDENCE_BUFFERS && i < series->count; i++) {
        Frame *frame = &frames->frames.items[series->first + i];
        const QueuedBuffer *buffer = series->facts.items[i].buffer;
        Nanos target = target_of(frames, frame);
        if (!buffer || !known(buffer->latched) || !known(frame->interval) ||
            interval_is_odd(series, frame->interval, target))
            continue;
        Nanos since = buffer->has_start ? MAX(frame->mark, frame[-1].when.end) : frame[-1].when.end;
        frame->is_slow = buffer->has_start ? frame->when.end - since >
                                                 scale(MAX(target, series->cadence), SLOW_PERCENT, 100)
                                           : interval_is_odd(series, frame->when.end - since, target);
    }
}

void judge_lateness(const FrameWalk *walk, Frame *frame)
{
    const FrameSeries *series = walk->series;
    frame->when.begin = walk->awake_since;
    if (!is_suspect(walk->frames, frame))
        return;
    const FrameFacts *facts = frame_facts(walk->frames, frame);
    if (facts->commit != NONE)
        judge_by_flip(walk, frame);
    else if (facts->buffer && known(facts->buffer->latched) && known(frame->interval))
        judge_by_latch(walk, frame);
    else
        judge_by_interval(walk, frame,
                          known(frame->interval) ? frame->interval : frame->when.end - walk->begin);
    /* A compositor for which no buffer waited was idle, whatever is seen of its thread. */
    if (facts->buffer && known(facts->buffer->wanted) &&
        !interval_is_long(frame->mark - MAX(facts->buffer->wanted, walk->since), walk->target))
        frame->may_be_late = false;
    /* With no frame before it, nothing shows that the display went without. */
    if (!known(frame->interval) && !frame->is_open) {
        frame->may_be_late = frame->late;
        frame->late = false;
    }
    frame->follows_pause = !frame->late && frame->interval > scale(series->period, PAUSE_PERCENT, 100);
    frame->is_slow = series->is_iterative && frame->late;
    if (series->is_minor || series->is_iterative)
        frame->late = frame->may_be_late = false;
}

/* A step has no deadline. With no step before it, only its duration can be compared. */
void judge_steps(Frames *frames, FrameSeries *series)
{
    Frame *steps = &frames->frames.items[series->first];
    Int64Vec lengths = {0};
    Int64Vec durations = {0};
    for (size_t i = 0; i < series->count; i++) {
        VEC_PUSH(lengths, step_length(&steps[i]));
        VEC_PUSH(durations, interval_length(steps[i].when));
    }
    series->target = series->period = MAX(unsorted_percentile(&lengths, 50 * PERCENT), 1);
    Nanos duration = unsorted_percentile(&durations, 50 * PERCENT);
    KeyedVec good = {0};
    for (uint32_t i = 0; i < series->count; i++) {
        Nanos usual = known(steps[i].interval) ? series->period : duration;
        steps[i].is_slow = series->count >= LEAST_PEERS && is_slower(lengths.items[i], usual) &&
                           lengths.items[i] - usual >= LEAST_EXCESS;
        if (!steps[i].is_slow && !steps[i].is_open)
            VEC_PUSH(good, (Keyed){durations.items[i], series->first + i});
    }
    sort_keyed(good.items, good.count);
    VEC_FREE(series->peers);
    series->good_frames = good.count < LEAST_PEERS ? 0 : (uint32_t)good.count;
    series->peers = choose_peers(good.items, series->good_frames);
    VEC_FREE(good);
    VEC_FREE(lengths);
    VEC_FREE(durations);
}
