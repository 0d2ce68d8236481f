/* Which other jobs are to blame for a job's time. */
#include "gpugantt/analysis/why.h"

static Cause cause_by(const Trace *trace, const Job *victim, Interval stall, uint32_t other)
{
    if (stall.end > victim->begin)
        return CAUSE_PREEMPTED;
    return victim->context != NONE && trace->jobs.items[other].context == victim->context ? CAUSE_OWN
                                                                                          : CAUSE_OTHERS;
}

/* As far as its slices are sure to be all that it ran. */
static Path steps_of_job(const Trace *trace, uint32_t index)
{
    const Job *job = &trace->jobs.items[index];
    Interval life = {job_start(job), job->end};
    EACH_SLICE(slice, trace, job)
        life.end = job->flags & JOB_CLIPPED ? slice->end : life.end;
    return known(job_duration(job)) ? own_steps(trace, JOB_ACTOR(index), life) : (Path){0};
}

Link starvation_of(const Trace *trace, uint32_t job)
{
    Link link = {PATH_STARVED, .usual = UNKNOWN};
    Path steps =
        job_submitter(trace, &trace->jobs.items[job]) == NO_PID ? (Path){0} : steps_of_job(trace, job);
    VEC_EACH(const Step, step, steps)
        if (step->type == &starved_wait) {
            link.time += interval_length(step->when);
            link.step = interval_length(step->when) > interval_length(link.step.when) ? *step : link.step;
        }
    link.culprit = link.time ? step_culprit(trace, &link.step) : NULL;
    VEC_FREE(steps);
    return link;
}

static int compare_culprits(const void *a, const void *b)
{
    const Culprit *left = a;
    const Culprit *right = b;
    return left->time != right->time ? COMPARE(right->time, left->time) : COMPARE(left->job, right->job);
}

Culprits culprits_of(Analysis *analysis, uint32_t job)
{
    const Trace *trace = analysis->trace;
    Culprits culprits = {0};
    Map places = {0};
    Path steps = steps_of_job(trace, job);
    VEC_EACH(const Step, step, steps) {
        if (step->on.job == NONE)
            continue;
        Cause cause = step->type == &dependency_wait
                          ? CAUSE_FENCE
                          : cause_by(trace, &trace->jobs.items[job], step->when, step->on.job);
        uint32_t *place = map_slot(&places, step->on.job, cause);
        *place = MIN(*place, (uint32_t)culprits.count);
        VEC_COVER(culprits, *place);
        culprits.items[*place] =
            (Culprit){step->on.job, cause, culprits.items[*place].time + interval_length(step->when)};
    }
    VEC_FREE(steps);
    map_free(&places);
    VEC_SORT(culprits, compare_culprits);
    return culprits;
}

static bool is_slow(const Job *job, const Norm *norm)
{
    return norm && is_slower(job_duration(job), norm->median);
}

/* For a slow job, the cause that grew most. For any other, the largest. */
static Cause main_cause(Analysis *analysis, uint32_t job, const Causes *causes)
{
    Norm *norm = norm_of(analysis, job);
    bool slow = is_slow(&analysis->trace->jobs.items[job], norm);
    if (!slow && abnormal_cost(analysis, job))
        return CAUSE_EXEC;
    Causes usual = slow ? *norm_causes(analysis, norm) : (Causes){{0}};
    Cause main = CAUSE_EXEC;
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (causes->time[cause] - usual.time[cause] > causes->time[main] - usual.time[main])
            main = cause;
    return main;
}

typedef struct {
    const Trace *trace;
    const Job *victim;
    Interval stall;
    Cause cause;
    uint32_t found;
} Suspects;

static void take_suspect(SliceSearch *search, const Slice *slice, Nanos weight)
{
    Suspects *suspects = search->context;
    if (cause_by(suspects->trace, suspects->victim, suspects->stall, slice->job) == suspects->cause) {
        suspects->found = slice->job;
        search->floor = weight;
    }
}

static uint32_t heaviest_in_the_way(Analysis *analysis, Culprit step, Weight weight, Nanos floor)
{
    const Trace *trace = analysis->trace;
    Suspects suspects = {
        .trace = trace, .victim = &trace->jobs.items[step.job], .cause = step.cause, .found = NONE};
    SliceSearch search = {weight, floor, take_suspect, &suspects};
    Stalls stalls = stalls_of(trace, suspects.victim);
    while (stalls_next(&stalls, &suspects.stall))
        search_slices(analysis, suspects.victim->block, suspects.stall, &search);
    return suspects.found;
}

/* A job that ran abnormally long, if that explains a good part of the delay; else the longest in the way. */
static uint32_t main_culprit(Analysis *analysis, Culprit step)
{
    const Job *job = &analysis->trace->jobs.items[step.job];
    if (step.cause == CAUSE_FENCE) {
        const Fence *fence = last_awaited_fence(analysis->trace, job);
        return fence ? fence->producer : NONE;
    }
    if (step.cause < CAUSE_PREEMPTED || step.cause > CAUSE_OTHERS)
        return NONE;
    Norm *norm = norm_of(analysis, step.job);
    Nanos usual = is_slow(job, norm) ? norm_causes(analysis, norm)->time[step.cause] : 0;
    uint32_t abnormal = heaviest_in_the_way(analysis, step, WEIGHT_ABNORMAL_COST,
                                            scale(MAX(step.time - usual, 0), ABNORMAL_PART_PERCENT, 100));
    return abnormal != NONE ? abnormal : heaviest_in_the_way(analysis, step, WEIGHT_LENGTH, 0);
}

Culprit chain_start(Analysis *analysis, uint32_t job)
{
    Causes causes;
    if (!job_causes(analysis, job, &causes))
        return (Culprit){job, CAUSE_UNKNOWN, UNKNOWN};
    Cause cause = main_cause(analysis, job, &causes);
    return (Culprit){job, cause, causes.time[cause]};
}

/* Whether a producer that was on time was itself still held up when its waiter arrived. */
static bool passes_on_a_wait(const Trace *trace, Culprit waiter, Culprit producer)
{
    const Job *job = &trace->jobs.items[producer.job];
    Nanos held_until = producer.cause == CAUSE_FENCE                             ? job_unblocked(trace, job)
                       : producer.cause == CAUSE_PREEMPTED || !known(job->begin) ? job->end
                                                                                 : job->begin;
    return waiter.cause == CAUSE_FENCE && held_until > job_start(&trace->jobs.items[waiter.job]);
}

bool chain_advance(Analysis *analysis, Culprit *step)
{
    const Trace *trace = analysis->trace;
    uint32_t culprit = known(step->time) ? main_culprit(analysis, *step) : NONE;
    if (culprit == NONE)
        return false;
    const Job *job = &trace->jobs.items[culprit];
    Culprit next = chain_start(analysis, culprit);
    /* A job that was merely in the way, and on time itself, is where the trail ends. */
    if (known(next.time) && job->first_slice != NONE && !is_slow(job, norm_of(analysis, culprit)) &&
        !passes_on_a_wait(trace, *step, next))
        next = (Culprit){culprit, CAUSE_EXEC, job_exec(trace, job)};
    *step = next;
    return true;
}

CulpritChain culprit_chain(Analysis *analysis, uint32_t job)
{
    CulpritChain path = {0};
    Map visited = {0};
    Culprit step = chain_start(analysis, job);
    for (bool more = known(step.time); more && map_get(&visited, step.job, 0) == NONE;
         more = chain_advance(analysis, &step)) {
        map_put(&visited, step.job, 0, 0);
        VEC_PUSH(path, step);
    }
    map_free(&visited);
    return path;
}

Standing standing_of(Analysis *analysis, Culprit step)
{
    const Norm *norm = norm_of(analysis, step.job);
    if (!norm || !known(step.time))
        return STANDING_IN_DOUBT;
    if (abnormal_excess(analysis, step.job) > 0)
        return STANDING_ABNORMAL;
    return norm->count < LEAST_PEERS ? STANDING_ALONE : STANDING_ORDINARY;
}
