/* The hardware has a job, and its driver cannot tell whether that runs. */
#include "waits.h"

static bool at(const Moment *moment, Step *step)
{
    return moment->job->first_slice == NONE && is_since(moment, step, moment->job->submit);
}

const WaitType latency_wait = {
    "latency",           PATH_UNKNOWN, PLACE_JOB, at, name_of_thread, .verb = "was queued or running for",
    .state = "in flight"};
