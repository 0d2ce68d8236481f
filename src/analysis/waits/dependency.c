/* A job waits for a fence, or for what its driver does not name. */
#include "waits.h"

#include "gpugantt/analysis/causes.h"

static bool at(const Moment *moment, Step *step)
{
    const Job *job = moment->job;
    if (is_since(moment, step, job_unblocked(moment->trace, job))) {
        step->is_inferred = job->flags & JOB_MAYBE_BLOCKED && !is_since(moment, step, job_released_by(job));
        return step->is_inferred;
    }
    const Fence *fence = last_awaited_fence(moment->trace, job);
    step->on = JOB_ACTOR(fence ? fence->producer : NONE);
    return true;
}

const WaitType dependency_wait = {"dependency",     PATH_UNKNOWN,
                                  PLACE_JOB,        at,
                                  .verb = "waited", .object = ", perhaps for an untraced fence",
                                  .state = "queued"};
