/* A job that was ready while its driver could not get a CPU, put into words. */
#include "gpugantt/report/reports.h"

const char *starvation_phrase(Analysis *analysis, uint32_t job, Nanos idle)
{
    const Trace *trace = analysis->trace;
    const Job *waiter = &trace->jobs.items[job];
    if (waiter->block == NONE || idle < MILLISECOND)
        return NULL;
    Starvation starvation = starvation_of(analysis->schedule, trace, waiter,
                                          (Interval){job_unblocked(trace, waiter), waiter->submit});
    Nanos starved = 0;
    StateSlice longest = {0};
    for (StateSlice slice; starvation_next(&starvation, &slice);) {
        starved += interval_length(slice.when) -
                   coverage_within(&trace->blocks.items[waiter->block].busy, slice.when);
        longest = interval_length(slice.when) > interval_length(longest.when) ? slice : longest;
    }
    if (starved <= idle / 2)
        return NULL;
    uint32_t rival =
        main_rival(runqueue_wait(analysis->schedule, &longest, longest.when), interval_length(longest.when));
    return intern_format(trace->strings, "the driver's thread %s was starved of a CPU%s%s",
                         analysis->trace->threads.items[starvation.thread].comm, rival == NONE ? "" : " by ",
                         rival == NONE ? "" : analysis->trace->threads.items[rival].comm);
}
