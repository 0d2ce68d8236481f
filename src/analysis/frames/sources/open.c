/* The frame within which the trace ends. It is kept only if it is overdue by then, as a frozen application's
 * is. */
#include "sources.h"

#include "gpugantt/analysis/stats.h"

/* Frames that overlap are each in flight for longer than the time between them. */
static Nanos usual_length(const FrameSeries *series, const DraftFrames *frames)
{
    Int64Vec lengths = {0};
    for (size_t i = 0; i < frames->count; i++)
        if (known(frames->items[i].when.end) && !frames->items[i].is_open)
            VEC_PUSH(lengths, frames->items[i].when.end - frames->items[i].mark);
    Nanos usual = MAX(unsorted_percentile(&lengths, 25 * PERCENT), 0);
    VEC_FREE(lengths);
    return MAX(usual, series->target);
}

Nanos stuck_since(const Trace *trace, LastRun run)
{
    StateSlice slice = thread_state_at(&trace->schedule, run.thread, trace->range.end - 1);
    Nanos since = UNKNOWN;
    while (slice.state != THREAD_UNKNOWN && (slice.state != THREAD_SLEEPING || slice.is_stopped)) {
        since = MAX(slice.when.begin, run.earliest);
        if (since == run.earliest)
            break;
        slice = thread_state_at(&trace->schedule, run.thread, since - 1);
    }
    return since > run.due ? UNKNOWN : since;
}

/* A thread that went on from its last frame, and never came to rest, is within the next. */
static void add_stuck_frame(Search *search, const FrameSeries *series, DraftFrames *frames, size_t last)
{
    const Trace *trace = search->trace;
    const Frame *frame = &frames->items[last];
    Nanos period = MAX(series->period, series->target);
    Nanos due = frame->when.end + scale(period, LONG_INTERVAL_PERCENT, 100);
    const uint32_t threads[] = {frame->thread, series->thread};
    for (size_t i = 0; due + period < trace->range.end && i < COUNT_OF(threads); i++) {
        if (threads[i] == NONE || trace->threads.items[threads[i]].life.end < trace->range.end ||
            !trace_has_switches(trace))
            continue;
        LastRun run = {threads[i], frames->handoffs[last], due, frame->mark - period};
        if (!trace->schedule.is_whole && !trace->schedule.lacked)
            VEC_PUSH(search->frames->unchecked, run);
        Nanos since = stuck_since(trace, run);
        if (!known(since))
            continue;
        frames->count = last + 2;
        frames->handoffs[last + 1] = trace->range.end;
        frames->items[last + 1] = (Frame){.when = {since, trace->range.end},
                                          .mark = since,
                                          .gpu = UNKNOWN,
                                          .last_job = NONE,
                                          .thread = threads[i],
                                          .is_open = true};
        if (frames->facts)
            frames->facts[last + 1] = no_frame_facts;
        return;
    }
}

void settle_open_frames(Search *search, const FrameSeries *series, DraftFrames *frames)
{
    size_t ended = frames->count;
    while (ended && (frames->items[ended - 1].is_open || !known(frames->items[ended - 1].when.end)))
        ended--;
    Frame *next = ended < frames->count && frames->items[ended].is_open ? &frames->items[ended] : NULL;
    bool is_overdue = next && known(next->when.end) &&
                      interval_is_long(next->when.end - next->mark, usual_length(series, frames)) &&
                      (ended == 0 || interval_is_long(next->when.end - next[-1].when.end, series->target));
    VEC_EACH(Frame, frame, *frames)
        if (frame->is_open && !(is_overdue && frame == next))
            frame->when.end = UNKNOWN;
    if (!next && ended && series->owner != NO_OWNER && !series->is_slow && !series->is_iterative)
        add_stuck_frame(search, series, frames, ended - 1);
}
