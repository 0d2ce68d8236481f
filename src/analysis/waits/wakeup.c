/* A thread sleeps until another wakes it: on a futex, a pipe, a call to a server or a kernel lock. */
#include "waits.h"

/*
 * Where the trace does not show interrupts, the thread that logs a wake-up may only have been running during
 * one. It is believed if it is of the sleeper's process, or if the sleeper had woken it just before it slept.
 */
uint32_t believed_waker(const Moment *moment)
{
    const StateSlice *slice = &moment->slice;
    const Trace *trace = moment->trace;
    if (slice->wake != WAKE_PERHAPS_BY_THREAD ||
        owner_of_thread(trace, slice->waker) == owner_of_thread(trace, moment->thread))
        return slice->waker;
    if (!is_asleep(moment))
        return NONE;
    Interval last_run = thread_state_at(&trace->schedule, moment->thread, slice->when.begin - 1).when;
    return thread_last_sleep(&trace->schedule, slice->waker, last_run).waker == moment->thread ? slice->waker
                                                                                               : NONE;
}

bool is_woken_by_interrupt(const Moment *moment)
{
    uint32_t waker = believed_waker(moment);
    if (waker == NONE)
        return moment->slice.wake != WAKE_UNSEEN;
    return thread_serves_interrupts(moment->trace, waker) &&
           thread_last_sleep(&moment->trace->schedule, waker, moment->slice.when).wake == WAKE_BY_INTERRUPT;
}

/* Before its item was queued, a worker had nothing to do with the sleep. Whoever queued that had. */
static uint32_t thread_behind(const Moment *moment, Step *step, uint32_t waker)
{
    const WorkItem *item = work_item_at(&moment->trace->schedule, waker, moment->slice.when.end);
    return item && item->queuer != NONE && item->queuer != moment->thread &&
                   !is_since(moment, step, item->queued)
               ? item->queuer
               : waker;
}

/* A thread that the trace first shows being woken was asleep until then. */
static bool at(const Moment *moment, Step *step)
{
    uint32_t waker =
        is_asleep(moment) || moment->slice.when.begin == ALL_TIME.begin ? believed_waker(moment) : NONE;
    step->on = THREAD_ACTOR(thread_behind(moment, step, waker));
    step->is_inferred = waker != NONE && (moment->slice.wake != WAKE_BY_THREAD || !is_asleep(moment));
    return waker != NONE;
}

const char *name_of_awaited_thread(const Trace *trace, const Step *step)
{
    return step->on.thread == NONE ? NULL : thread_label(trace, step->on.thread);
}

static const char *about(const Trace *trace, const Step *step)
{
    StateSlice sleep = slice_of_step(trace, step);
    if (sleep.reason.kind == SLEEP_ON_LOCK)
        return "a kernel lock";
    const WorkItem *item = work_item_at(&trace->schedule, step->on.thread, sleep.when.end);
    return item && item->function ? intern_format(trace->strings, "the work item %s", item->function) : NULL;
}

const WaitType wakeup_wait = {"wakeup",
                              PATH_BLOCKED,
                              .at = at,
                              .culprit = name_of_awaited_thread,
                              .verb = "was blocked for",
                              .before_culprit = " by ",
                              .about = about,
                              .before_about = " on "};
