/* A thread runs. */
#include "waits.h"

static bool at(const Moment *moment, Step *step)
{
    (void)step;
    return moment->slice.state == THREAD_RUNNING;
}

const char *name_of_thread(const Trace *trace, const Step *step)
{
    return thread_name_at(trace, step->who.thread, step->when.begin);
}

const WaitType running_wait = {"running", PATH_CPU, .at = at, .culprit = name_of_thread,
                               .verb = "computed for"};
