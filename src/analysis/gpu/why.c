#include "gpugantt/analysis/why.h"

#include "gpugantt/base/sort.h"

typedef struct {
    Analysis *analysis;
    uint32_t victim;
    Culprits list;
    Map index; /* (job, cause) -> place in the list */
} Blame;

static void blame(Blame *blamed, uint32_t job, Cause cause, Nanos time)
{
    uint32_t *place = map_slot(&blamed->index, job, cause);
    if (*place == NONE) {
        *place = (uint32_t)blamed->list.count;
        VEC_PUSH(blamed->list, (Culprit){job, cause, 0});
    }
    blamed->list.items[*place].time += time;
}

static Cause cause_by(const Trace *trace, const Job *victim, Interval stall, const Slice *slice)
{
    if (stall.end > victim->begin)
        return CAUSE_PREEMPTED;
    return victim->context != NONE && trace->jobs.items[slice->job].context == victim->context ? CAUSE_OWN
                                                                                               : CAUSE_OTHERS;
}

static void blame_stall(Blame *blamed, Interval stall)
{
    const Trace *trace = blamed->analysis->trace;
    const Job *victim = &trace->jobs.items[blamed->victim];
    const Block *block = &trace->blocks.items[victim->block];
    SliceRange range = slices_around(blamed->analysis, victim->block, stall);
    for (size_t i = range.first; i < range.end; i++) {
        const Slice slice = block_slice(trace, block, i);
        Nanos time = interval_length(interval_overlap(stall, (Interval){slice.begin, slice.end}));
        if (time > 0)
            blame(blamed, slice.job, cause_by(trace, victim, stall, &slice), time);
        stall.begin = MAX(stall.begin, slice.end);
    }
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
    const Job *victim = &trace->jobs.items[job];
    Blame blamed = {.analysis = analysis, .victim = job};
    Causes causes;
    if (!job_causes(analysis, job, &causes))
        return blamed.list;
    const Fence *fence = last_awaited_fence(trace, victim);
    if (fence && causes.time[CAUSE_FENCE] > 0)
        blame(&blamed, fence->producer, CAUSE_FENCE, causes.time[CAUSE_FENCE]);
    Stalls stalls = stalls_of(trace, victim);
    for (Interval stall; victim->first_slice != NONE && stalls_next(&stalls, &stall);)
        blame_stall(&blamed, stall);
    map_free(&blamed.index);
    VEC_SORT(blamed.list, compare_culprits);
    return blamed.list;
}

static bool is_slow(const Job *job, const Norm *norm)
{
    return norm && job_duration(job) - norm->median > norm->median / 5;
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
    if (cause_by(suspects->trace, suspects->victim, suspects->stall, slice) == suspects->cause) {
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
    enum { GOOD_PART = 4 };
    const Job *job = &analysis->trace->jobs.items[step.job];
    if (step.cause == CAUSE_FENCE) {
        const Fence *fence = last_awaited_fence(analysis->trace, job);
        return fence ? fence->producer : NONE;
    }
    if (step.cause < CAUSE_PREEMPTED || step.cause > CAUSE_OTHERS)
        return NONE;
    Norm *norm = norm_of(analysis, step.job);
    Nanos usual = is_slow(job, norm) ? norm_causes(analysis, norm)->time[step.cause] : 0;
    uint32_t abnormal =
        heaviest_in_the_way(analysis, step, WEIGHT_ABNORMAL_COST, MAX(step.time - usual, 0) / GOOD_PART);
    return abnormal != NONE ? abnormal : heaviest_in_the_way(analysis, step, WEIGHT_LENGTH, 0);
}

Culprit path_start(Analysis *analysis, uint32_t job)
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

bool path_advance(Analysis *analysis, Culprit *step)
{
    const Trace *trace = analysis->trace;
    uint32_t culprit = known(step->time) ? main_culprit(analysis, *step) : NONE;
    if (culprit == NONE)
        return false;
    const Job *job = &trace->jobs.items[culprit];
    Culprit next = path_start(analysis, culprit);
    /* A job that was merely in the way, and on time itself, is where the trail ends. */
    if (known(next.time) && job->first_slice != NONE && !is_slow(job, norm_of(analysis, culprit)) &&
        !passes_on_a_wait(trace, *step, next))
        next = (Culprit){culprit, CAUSE_EXEC, job_exec(trace, job)};
    *step = next;
    return true;
}

CriticalPath critical_path(Analysis *analysis, uint32_t job)
{
    CriticalPath path = {0};
    Map visited = {0};
    Culprit step = path_start(analysis, job);
    for (bool more = known(step.time); more && map_get(&visited, step.job, 0) == NONE;
         more = path_advance(analysis, &step)) {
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
    return norm->count < LEAST_JOBS_FOR_USUAL ? STANDING_ALONE : STANDING_ORDINARY;
}
