/* A thread reclaims or compacts memory, or sleeps until it has a page. */
#include "waits.h"

static bool at(const Moment *moment, Step *step)
{
    if (moment->reason.kind == SLEEP_ON_LOCK)
        return false;
    return moment->reason.kind == SLEEP_ON_MEMORY || moment->reason.kind == SLEEP_ON_PAGE ||
           is_within(moment, step, THREAD_MEMORY_STALL, moment->thread);
}

/* Reclaim may outlast any number of requests that are not its own. */
static const char *name_of_device(const Trace *trace, const Step *step)
{
    return slice_of_step(trace, step).reason.kind == SLEEP_ON_PAGE ? name_of_sleep_culprit(trace, step)
                                                                   : NULL;
}

static const char *about(const Trace *trace, const Step *step)
{
    StateSlice slice = slice_of_step(trace, step);
    const char *what = sleep_reason(&trace->schedule, step->who.thread, &slice).what;
    const char *device = name_of_device(trace, step);
    return device ? intern_format(trace->strings, "%s on %s", what, device)
           : what ? what
                  : label_at(&trace->schedule, THREAD_MEMORY_STALL, step->who.thread, step->when.begin);
}

const WaitType memory_wait = {"memory",
                              PATH_MEMORY,
                              .at = at,
                              .culprit = name_of_device,
                              .verb = "stalled on memory for",
                              .about = about,
                              .before_about = " in ",
                              .state = "memory stall"};
