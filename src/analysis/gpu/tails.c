#include "gpugantt/analysis/stats.h"
#include "gpugantt/analysis/why.h"

static size_t mean_causes(Analysis *analysis, const uint32_t *jobs, size_t count, Interval durations,
                          Causes *mean)
{
    Causes sum = {{0}};
    size_t summed = 0;
    for (size_t i = 0; i < count; i++) {
        Nanos duration = job_duration(&analysis->trace->jobs.items[jobs[i]]);
        Causes causes;
        if (duration < durations.begin || duration > durations.end || !job_causes(analysis, jobs[i], &causes))
            continue;
        summed++;
        for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
            sum.time[cause] = saturating_add(sum.time[cause], causes.time[cause]);
    }
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        mean->time[cause] = summed ? sum.time[cause] / (Nanos)summed : 0;
    return summed;
}

Tails compare_tails(const Selection *selection)
{
    Analysis *analysis = selection->analysis;
    const Trace *trace = analysis->trace;
    TypeGroups groups = group_by_type(rows_of(selection), &selection->jobs);
    Tails tails = {0};
    Int64Vec durations = {0};
    for (uint32_t type = 0; type < trace->types.count; type++) {
        const uint32_t *jobs = groups.rows + groups.starts[type];
        size_t count = groups.starts[type + 1] - groups.starts[type];
        durations.count = 0;
        for (size_t i = 0; i < count; i++)
            if (known(job_duration(&trace->jobs.items[jobs[i]])))
                VEC_PUSH(durations, job_duration(&trace->jobs.items[jobs[i]]));
        if (durations.count == 0)
            continue;
        Tail tail = {.type = type};
        Interval slowest = {unsorted_percentile(&durations, 95 * PERCENT) + 1, INT64_MAX};
        Interval middle = {unsorted_percentile(&durations, 25 * PERCENT),
                           unsorted_percentile(&durations, 75 * PERCENT)};
        tail.tail_jobs = mean_causes(analysis, jobs, count, slowest, &tail.tail);
        mean_causes(analysis, jobs, count, middle, &tail.middle);
        for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
            if (tail.tail.time[cause] - tail.middle.time[cause] >
                tail.tail.time[tail.largest_difference] - tail.middle.time[tail.largest_difference])
                tail.largest_difference = cause;
        if (tail.tail_jobs)
            VEC_PUSH(tails, tail);
    }
    VEC_FREE(durations);
    type_groups_free(&groups);
    return tails;
}
