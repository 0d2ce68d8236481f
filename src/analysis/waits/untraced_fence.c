/* No job is seen to run on a job's block, and the trace does not show when one of its fences was signalled.
 */
#include "waits.h"

#include "gpugantt/analysis/causes.h"

static bool at(const Moment *moment, Step *step)
{
    return untraced_fence(moment->trace, moment->job) &&
           !is_since(moment, step, job_released_by(moment->job));
}

const WaitType untraced_fence_wait = {
    "untraced fence", PATH_UNKNOWN,
    PLACE_JOB,        at,
    .verb = "waited", .object = ", perhaps for a fence whose producer is not traced",
    .state = "queued"};
