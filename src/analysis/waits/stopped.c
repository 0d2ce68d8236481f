/* A signal, a debugger or the freezer has stopped a thread. */
#include "waits.h"

static bool at(const Moment *moment, Step *step)
{
    (void)step;
    return moment->slice.is_stopped && !moment->slice.is_frozen;
}

static bool is_frozen(const Moment *moment, Step *step)
{
    (void)step;
    return moment->slice.is_frozen;
}

/* A sleeper is woken to be stopped. With no event to say by whom, it is whoever did that and then let it go
 * on. */
static const char *name_of_sender(const Trace *trace, const Step *step)
{
    StateSlice stop = slice_of_step(trace, step);
    const char *logged =
        stop.state == THREAD_SLEEPING ? sleep_culprit(&trace->schedule, step->who.thread, &stop) : NULL;
    if (logged)
        return logged;
    StateSlice before = thread_last_sleep(&trace->schedule, step->who.thread,
                                          (Interval){trace->range.begin, stop.when.begin});
    return stop.waker != NONE && stop.waker == before.waker
               ? thread_name_at(trace, stop.waker, before.when.end)
               : NULL;
}

const WaitType stopped_wait = {"stopped",
                               PATH_STOPPED,
                               .at = at,
                               .culprit = name_of_sender,
                               .verb = "was stopped for",
                               .before_culprit = " by ",
                               .state = "stopped"};
const WaitType frozen_wait = {"frozen",
                              PATH_STOPPED,
                              .at = is_frozen,
                              .culprit = name_of_sender,
                              .verb = "was frozen for",
                              .before_culprit = " by ",
                              .state = "frozen"};
