/* A thread whose fence waits are not logged is woken just as one of its process's jobs ends. */
#include "waits.h"

#include "gpugantt/analysis/thresholds.h"
#include "gpugantt/model/waits.h"

enum { DEEPEST_QUEUE = 64 }; /* so many of its latest jobs are searched */

static bool at(const Moment *moment, Step *step)
{
    const Trace *trace = moment->trace;
    if (!is_asleep(moment) || thread_wait_lane(trace, moment->thread))
        return false;
    Interval sleep = moment->slice.when;
    IndexVec jobs = owner_jobs(trace, owner_of_thread(trace, moment->thread));
    if (jobs.count == 0 || !(moment->slice.wake == WAKE_UNSEEN || is_woken_by_interrupt(moment)))
        return false;
    size_t *started = &moment->finder->jobs_started;
    *started = jobs_started_by(trace, &jobs, sleep.begin, *started);
    for (size_t i = *started; i-- > 0 && *started - i <= DEEPEST_QUEUE;) {
        Nanos end = trace->jobs.items[jobs.items[i]].end;
        if (end > sleep.begin && end <= sleep.end && sleep.end - end <= WAKE_LATENCY) {
            step->on = JOB_ACTOR(jobs.items[i]);
            step->is_inferred = true;
            return true;
        }
    }
    return false;
}

const WaitType job_end_wait = {"fence", PATH_UNKNOWN, .at = at, .verb = "waited", .object = " for a job"};
