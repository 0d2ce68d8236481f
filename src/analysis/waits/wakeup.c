/* A thread sleeps until another wakes it: on a futex, a pipe, a call to a server or a kernel lock. */
#include "waits.h"

/*
 * Where the trace does not show interrupts, the thread that logs a wake-up may only have been running during
 * one. It is believed if it is of the sleeper's process, or if the sleeper had woken it just before it slept.
 */
static uint32_t believed_waker(const Moment *moment)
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

/* A thread that the trace first shows being woken was asleep until then. */
static bool at(const Moment *moment, Step *step)
{
    uint32_t waker =
        is_asleep(moment) || moment->slice.when.begin == ALL_TIME.begin ? believed_waker(moment) : NONE;
    step->on = THREAD_ACTOR(waker);
    step->is_inferred = waker != NONE && (moment->slice.wake != WAKE_BY_THREAD || !is_asleep(moment));
    return waker != NONE;
}

static const char *name_of_waker(const Trace *trace, const Step *step)
{
    return thread_label(trace, step->on.thread);
}

const WaitType wakeup_wait = {"wakeup",
                              PATH_BLOCKED,
                              .at = at,
                              .culprit = name_of_waker,
                              .verb = "was blocked for",
                              .before_culprit = " by "};
