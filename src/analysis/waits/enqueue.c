/* A job is yet to be enqueued by its thread. */
#include "waits.h"

static bool at(const Moment *moment, Step *step)
{
    if (is_since(moment, step, job_life(moment->job).begin))
        return false;
    step->on = THREAD_ACTOR(step->who.thread);
    return true;
}

static const char *name_of_owner(const Trace *trace, const Step *step)
{
    return owner_name(trace, step->who.thread);
}

const WaitType enqueue_wait = {"enqueue",
                               PATH_OTHERS,
                               PLACE_JOB,
                               at,
                               name_of_owner,
                               .subject = "it",
                               .verb = "waited",
                               .object = " for the next job",
                               .before_culprit = " of ",
                               .state = "not enqueued",
                               .is_same_work = true};
