/* A signal or a debugger has stopped a thread. */
#include "waits.h"

static bool at(const Moment *moment, Step *step)
{
    (void)step;
    return moment->slice.is_stopped;
}

/* A sleeper is woken to be stopped, so whoever did that and then let it go on has sent both signals. */
static const char *name_of_sender(const Trace *trace, const Step *step)
{
    StateSlice stop = thread_state_at(&trace->schedule, step->who.thread, step->when.begin);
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
