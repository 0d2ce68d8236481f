/* A job runs. */
#include "waits.h"

static const Intervals *runs_of(PathFinder *finder, uint32_t job)
{
    uint32_t *place = map_slot(&finder->run_places, job, 0);
    if (*place == NONE) {
        *place = (uint32_t)finder->runs.count;
        Intervals runs = {0};
        EACH_SLICE(slice, finder->trace, &finder->trace->jobs.items[job])
            VEC_PUSH(runs,
                     (Interval){slice->begin, MAX(slice->end, runs.count ? VEC_LAST(runs).end : UNKNOWN)});
        VEC_PUSH(finder->runs, runs);
    }
    return &finder->runs.items[*place];
}

static bool at(const Moment *moment, Step *step)
{
    const Job *job = moment->job;
    if (job->first_slice == NONE)
        return false;
    Intervals only = {&(Interval){job->begin, job->end}, 1, 0};
    const Intervals *runs = job->first_slice < SLICE_OF_JOB ? runs_of(moment->finder, step->who.job) : &only;
    size_t begun = VEC_COUNT_BELOW(*runs, moment->time + 1);
    return begun && !is_since(moment, step, runs->items[begun - 1].end) &&
           is_since(moment, step, runs->items[begun - 1].begin);
}

static const char *about(const Trace *trace, const Step *step)
{
    return job_moves_memory(trace, step->who.job) ? "a GPU memory move" : NULL;
}

const WaitType executing_wait = {
    "executing",         PATH_GPU,          PLACE_JOB,      at,
    name_of_thread,      .verb = "ran for", .about = about, .before_about = " in ",
    .state = "executing"};
