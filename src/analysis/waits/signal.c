/* A job has ended, and that takes a moment to reach whoever waits for it. */
#include "waits.h"

static bool at(const Moment *moment, Step *step)
{
    return known(moment->job->end) && is_since(moment, step, moment->job->end);
}

const WaitType signal_wait = {
    "signal",        PATH_UNKNOWN, PLACE_JOB, at, .verb = "had finished, but was not signalled for",
    .state = "ended"};
