/* A thread waits for storage. */
#include "waits.h"

static bool is_logged(const Moment *moment, Step *step)
{
    (void)step;
    return moment->slice.in_io;
}

/* A device ends its request with an interrupt. A lock is released by a thread. */
static bool is_likely(const Moment *moment, Step *step)
{
    step->is_inferred =
        moment->slice.state == THREAD_BLOCKED && !moment->slice.has_reason && is_woken_by_interrupt(moment);
    return step->is_inferred;
}

const char *name_of_function(const Trace *trace, const Step *step)
{
    return thread_state_at(&trace->schedule, step->who.thread, step->when.begin).function;
}

const WaitType io_wait = {
    "io", PATH_IO, .at = is_logged, .culprit = name_of_function, .verb = "waited", .object = " for I/O"};
const WaitType likely_io_wait = {"io", PATH_IO, .at = is_likely,
                                 .verb = "slept uninterruptibly, as for I/O, for"};
