/* Which frames are late, by what their series usually does. */
#include "walk.h"

bool is_suspect(const Frames *frames, const Frame *frame)
{
    const FrameSeries *series = frame_series(frames, frame);
    if (series->evidence == EVIDENCE_REPORTED)
        return frame->late;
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
    Nanos since = frame->when.end - interval;
    FreeTime spare = free_time(walk, since);
    frame->late = is_late(walk, interval, spare.idle + spare.unseen, spare.ready);
    frame->may_be_late = !frame->late && is_late(walk, interval, spare.idle, spare.ready);
    if (!interval_is_odd(series, interval, walk->target)) {
        frame->late = false;
        return;
    }
    /* Where nothing of a frame is seen, as with markers alone, its own period is still no time to spare. */
    Nanos usual_spare = MIN(series->usual_unseen, MAX(series->period - walk->target / 2, 0));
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
    FreeTime spare = free_time(walk, frame->when.end - frame->interval);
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

void judge_lateness(const FrameWalk *walk, Frame *frame)
{
    const FrameSeries *series = walk->series;
    frame->when.begin = walk->awake_since;
    if (!is_suspect(walk->frames, frame))
        return;
    if (frame_facts(walk->frames, frame)->commit != NONE)
        judge_by_flip(walk, frame);
    else
        judge_by_interval(walk, frame,
                          known(frame->interval) ? frame->interval : frame->when.end - walk->begin);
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
