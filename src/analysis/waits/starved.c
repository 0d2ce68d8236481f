/* A job is ready on an idle block, while the driver's thread that will submit it waits for a CPU. */
#include "waits.h"

static bool at(const Moment *moment, Step *step)
{
    const Trace *trace = moment->trace;
    int32_t pid = job_submitter(trace, moment->job);
    if (pid == NO_PID || is_since(moment, step, moment->job->submit))
        return false;
    uint32_t thread = thread_find(trace, pid, moment->job->submit);
    StateSlice slice = finder_state(moment->finder, thread, moment->time);
    begin_at(step, slice.when.begin);
    if (slice.state != THREAD_RUNNABLE)
        return false;
    step->who.thread = thread;
    step->state = THREAD_RUNNABLE;
    return true;
}

const WaitType starved_wait = {"submit",
                               PATH_STARVED,
                               .at = at,
                               .culprit = name_of_cpu_holder,
                               .subject = "the driver's thread ",
                               .verb = "waited",
                               .object = " for a CPU",
                               .before_culprit = " behind "};
