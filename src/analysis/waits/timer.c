/* A thread sleeps until a timer that it set itself. */
#include "waits.h"

#include "gpugantt/analysis/thresholds.h"
#include "gpugantt/model/spans.h"

/* A display may be driven by a timer too. */
static bool ends_at_vblank(const Moment *moment)
{
    const Lanes *lanes = &moment->trace->lanes;
    IndexVec *displays = &moment->finder->displays;
    if (displays->count == 0) {
        VEC_PUSH(*displays, NONE);
        for (uint32_t i = 0; i < lanes->count; i++)
            if (lane_is_display(&lanes->items[i]))
                VEC_PUSH(*displays, i);
    }
    Nanos end = moment->slice.when.end;
    for (size_t i = 1; i < displays->count; i++) {
        const Marks *marks = &lanes->items[displays->items[i]].marks;
        size_t next = VEC_COUNT_BELOW(*marks, end - WAKE_LATENCY);
        if (next < marks->count && marks->items[next].begin <= end + WAKE_LATENCY)
            return true;
    }
    return false;
}

/*
 * In the middle of its work, a thread that a hard interrupt wakes has waited for a timer or for the GPU: the
 * network wakes from a softirq, and storage from state D. So it is a timer where the trace would have shown
 * the GPU.
 */
static bool can_be_nothing_else(const Moment *moment)
{
    const Trace *trace = moment->trace;
    const Lane *spans = thread_marker_lane(trace, moment->thread, 0);
    Nanos middle = middle_of(&moment->slice);
    if (moment->slice.by_softirq || !spans || spans->layer != LAYER_NESTED ||
        lane_mark_at(spans, middle) == NONE)
        return false;
    if (trace->platform.marks_gpu_waits)
        return !span_meaning_at(trace, moment->thread, middle, SPAN_MAY_AWAIT_GPU);
    IndexVec jobs = owner_jobs(trace, owner_of_thread(trace, moment->thread));
    size_t started = jobs_started_by(trace, &jobs, moment->slice.when.end, moment->finder->jobs_started);
    const Job *last = started ? &trace->jobs.items[jobs.items[started - 1]] : NULL;
    return last && known(last->end) && !(last->flags & JOB_LATE_END) && last->end < middle;
}

static bool at(const Moment *moment, Step *step)
{
    if (moment->slice.state != THREAD_SLEEPING)
        return false;
    WakingInterrupt interrupt = waking_interrupt(&moment->trace->schedule, moment->thread, &moment->slice);
    if (moment->reason.kind == SLEEP_ON_TIMER || interrupt.source == SOURCE_OWN_TIMER)
        return true;
    step->is_inferred = moment->slice.wake == WAKE_BY_INTERRUPT &&
                        (interrupt.source == SOURCE_ANY_TIMER ||
                         (interrupt.source == SOURCE_UNKNOWN && can_be_nothing_else(moment))) &&
                        !ends_at_vblank(moment);
    return step->is_inferred;
}

/* Reclaim and writeback end their waits by timers too, so here it takes the function to tell. */
static bool is_uninterruptible(const Moment *moment, Step *step)
{
    (void)step;
    return moment->slice.state == THREAD_BLOCKED && moment->reason.kind == SLEEP_ON_TIMER;
}

const WaitType timer_wait = {"timer",
                             PATH_SLEEP,
                             .at = at,
                             .culprit = name_of_thread,
                             .verb = "slept for",
                             .object = " on its own timer",
                             .may_be_idle = true};
const WaitType kernel_timer_wait = {"timer",
                                    PATH_SLEEP,
                                    .at = is_uninterruptible,
                                    .culprit = name_of_thread,
                                    .verb = "slept for",
                                    .object = " on a timer in the kernel"};
