#include "analysis/indexes.h"
#include "gpugantt/analysis/passes.h"
#include "gpugantt/analysis/stats.h"
#include "gpugantt/base/async.h"
#include "gpugantt/base/sort.h"

void norms_free(Norms *norms)
{
    VEC_EACH(Norm, norm, norms->passes)
        VEC_FREE(norm->typical);
    VEC_FREE(norms->passes);
    free(norms->pass_of);
    map_free(&norms->longest);
}

static bool can_be_judged(const Job *job)
{
    return known(job_duration(job)) && (job_has_exec(job) || job->first_slice == NONE) &&
           !(job->flags & (JOB_LOSS | JOB_LATE_END | JOB_GUESSED | JOB_MERGED));
}

/* Jobs of one type and context, which either all have an exec or all lack one. */
typedef struct {
    uint32_t first, count; /* among the grouped jobs */
    uint8_t survey;        /* which of the two takes it */
    VEC(Norm) passes;
} Group;

typedef VEC(Group) Groups;

/* Divides some of the groups into passes, one after the other. */
typedef struct {
    const Trace *trace;
    const uint32_t *jobs;
    Groups *groups;
    uint8_t number;
    uint32_t *pass_of; /* within its group */
    JobSamples samples;
    Bytes families;
    Int64Vec values;
    KeyedVec order;
} Survey;

typedef enum { OF_COST, OF_DURATION } Measure;

static void gather_chosen(Survey *survey, Measure measure)
{
    Int64Vec *values = &survey->values;
    VEC_RESERVE(*values, survey->samples.count + 1);
    values->count = 0;
    VEC_EACH(const JobSample, sample, survey->samples) {
        values->items[values->count] = measure == OF_COST ? sample->cost : sample->duration;
        values->count += sample->chosen;
    }
}

typedef struct {
    Nanos median, fence;
    Interval typical;
    size_t count;
    bool has_outliers;
} Spread;

static Spread spread_of(const Int64Vec *values)
{
    enum { LOWER, TYPICAL_FROM, MEDIAN, TYPICAL_TO, UPPER, MOST, WANTED };
    static const uint32_t percents[WANTED] = {25, 45, 50, 55, 75, 100};
    size_t ranks[WANTED];
    Nanos at[WANTED];
    for (size_t i = 0; i < WANTED; i++)
        ranks[i] = percentile_rank(values->count, percents[i] * PERCENT);
    select_ranks(values->items, values->count, ranks, at, WANTED);
    Nanos fence = outlier_fence(at[LOWER], at[MEDIAN], at[UPPER]);
    return (Spread){at[MEDIAN], fence, {at[TYPICAL_FROM], at[TYPICAL_TO]}, values->count, at[MOST] > fence};
}

/* What is beyond the fence in most frames is the workload too, and the fence moves out past it. */
static Spread measure_chosen(Survey *survey, Measure measure)
{
    gather_chosen(survey, measure);
    Spread whole = spread_of(&survey->values);
    for (Spread top = whole; top.has_outliers; whole.fence = top.fence) {
        const int64_t *value = survey->values.items;
        VEC_EACH(JobSample, sample, survey->samples)
            sample->chosen = sample->chosen && *value++ > top.fence;
        if (!comes_with_most_frames(&survey->samples))
            break;
        gather_chosen(survey, measure);
        top = spread_of(&survey->values);
    }
    return whole;
}

static IndexVec typical_jobs(Survey *survey, const uint32_t *jobs, uint8_t pass, Interval durations)
{
    KeyedVec *order = &survey->order;
    order->count = 0;
    VEC_EACH(const JobSample, sample, survey->samples)
        if (sample->duration >= durations.begin && sample->duration <= durations.end &&
            sample->pass == pass && !sample->doubtful)
            VEC_PUSH(*order, (Keyed){sample->duration, jobs[sample - survey->samples.items]});
    sort_keyed(order->items, order->count);
    return choose_peers(order->items, order->count);
}

static void add_passes(Survey *survey, Group *group)
{
    const uint32_t *jobs = survey->jobs + group->first;
    size_t passes = find_passes(survey->trace, jobs, group->count, &survey->samples, &survey->families);
    const uint8_t *families = survey->families.items;
    for (size_t pass = 0; pass < passes; pass++) {
        VEC_EACH(JobSample, sample, survey->samples)
            sample->chosen = sample->pass == pass;
        Spread duration = measure_chosen(survey, OF_DURATION);
        Norm norm = {.count = duration.count, .median = duration.median};
        norm.typical = typical_jobs(survey, jobs, (uint8_t)pass, duration.typical);
        if (families[pass] == pass) {
            VEC_EACH(JobSample, sample, survey->samples)
                sample->chosen = families[sample->pass] == pass;
            Spread cost = measure_chosen(survey, OF_COST);
            norm.median_cost = cost.median;
            norm.costly_above = cost.fence;
        }
        VEC_PUSH(group->passes, norm);
        /* A wait that most frames have is slow for no job of the family. */
        Norm *family = &group->passes.items[families[pass]];
        family->slow_above = MAX(family->slow_above, duration.fence);
    }
    bool has_exec = job_has_exec(&survey->trace->jobs.items[jobs[0]]);
    for (size_t pass = 0; pass < passes; pass++) {
        Norm *norm = &group->passes.items[pass];
        const Norm *family = &group->passes.items[families[pass]];
        norm->slow_above = family->slow_above;
        norm->median_cost = family->median_cost;
        norm->costly_above = family->costly_above;
        norm->causes.time[CAUSE_EXEC] = has_exec ? norm->median_cost : 0;
    }
    for (size_t i = 0; i < group->count; i++)
        survey->pass_of[jobs[i]] = survey->samples.items[i].doubtful ? NONE : survey->samples.items[i].pass;
}

static void *survey_groups(void *argument)
{
    Survey *survey = argument;
    VEC_EACH(Group, group, *survey->groups)
        if (group->survey == survey->number)
            add_passes(survey, group);
    VEC_FREE(survey->samples);
    VEC_FREE(survey->families);
    VEC_FREE(survey->values);
    VEC_FREE(survey->order);
    return NULL;
}

/* Returns the jobs that can be judged, group after group. `pass_of` holds each job's group meanwhile. */
static IndexVec group_jobs(const Trace *trace, uint32_t *pass_of, Groups *groups)
{
    Map places = {0};
    for (size_t i = 0; i < trace->jobs.count; i++) {
        const Job *job = &trace->jobs.items[i];
        pass_of[i] = NONE;
        if (!can_be_judged(job) || is_stream_job(trace, (uint32_t)i)) /* see kernel_norm() */
            continue;
        uint32_t *place = map_slot(&places, key_of_pair(job->type, job->context), job_has_exec(job));
        if (*place == NONE)
            *place = (uint32_t)groups->count;
        VEC_COVER(*groups, *place);
        groups->items[*place].count++;
        pass_of[i] = *place;
    }
    map_free(&places);
    IndexVec jobs = {0};
    VEC_EACH(Group, group, *groups) {
        group->first = (uint32_t)jobs.count;
        jobs.count += group->count;
        group->count = 0;
    }
    jobs.items = reallocate(NULL, jobs.count, sizeof *jobs.items);
    for (uint32_t i = 0; groups->items && i < trace->jobs.count; i++)
        if (pass_of[i] != NONE) {
            Group *group = &groups->items[pass_of[i]];
            jobs.items[group->first + group->count++] = i;
        }
    return jobs;
}

static void take_group(const Trace *trace, const uint32_t *jobs, Group *group, Norms *norms)
{
    uint32_t base = (uint32_t)norms->passes.count;
    const Job *any = &trace->jobs.items[jobs[group->first]];
    uint32_t *longest = map_slot(&norms->longest, any->type, any->context);
    VEC_EACH(const Norm, norm, group->passes) {
        if (*longest == NONE || norm->median > norms->passes.items[*longest].median)
            *longest = (uint32_t)norms->passes.count;
        VEC_PUSH(norms->passes, *norm);
    }
    for (const uint32_t *job = jobs + group->first; job < jobs + group->first + group->count; job++)
        norms->pass_of[*job] += norms->pass_of[*job] == NONE ? 0 : base;
    VEC_FREE(group->passes);
}

/* The largest first, each to the survey that has fewer jobs so far. */
static void share_out(Groups *groups)
{
    KeyedVec order = {0};
    VEC_EACH(const Group, group, *groups)
        VEC_PUSH(order, (Keyed){-(int64_t)group->count, (uint32_t)order.count});
    sort_keyed(order.items, order.count);
    size_t jobs[2] = {0};
    VEC_EACH(const Keyed, entry, order) {
        Group *group = &groups->items[entry->index];
        group->survey = jobs[1] < jobs[0];
        jobs[group->survey] += group->count;
    }
    VEC_FREE(order);
}

static void build_norms(const Trace *trace, Norms *norms)
{
    Groups groups = {0};
    norms->pass_of = reallocate(NULL, trace->jobs.count, sizeof *norms->pass_of);
    IndexVec jobs = group_jobs(trace, norms->pass_of, &groups);
    share_out(&groups);
    Survey first = {.trace = trace, .jobs = jobs.items, .groups = &groups, .pass_of = norms->pass_of};
    Survey second = first;
    second.number = 1;
    AsyncCall beside = groups.count > 1 ? async_call(survey_groups, &second) : (AsyncCall){0};
    survey_groups(&first);
    async_join(beside);
    VEC_EACH(Group, group, groups)
        take_group(trace, jobs.items, group, norms);
    VEC_FREE(groups);
    VEC_FREE(jobs);
}

Norms *norms_of(Analysis *analysis)
{
    if (!analysis->indexes->norms.pass_of)
        build_norms(analysis->trace, &analysis->indexes->norms);
    return &analysis->indexes->norms;
}

Norm *norm_of(Analysis *analysis, uint32_t job)
{
    Norms *norms = norms_of(analysis);
    return norms->pass_of[job] == NONE ? NULL : &norms->passes.items[norms->pass_of[job]];
}

const Norm *longest_norm(Analysis *analysis, const Job *job)
{
    Norms *norms = norms_of(analysis);
    uint32_t pass = map_get(&norms->longest, job->type, job->context);
    return pass == NONE ? NULL : &norms->passes.items[pass];
}

const Causes *norm_causes(Analysis *analysis, Norm *norm)
{
    if (norm->has_causes)
        return &norm->causes;
    Baseline baseline = {.peers = norm->typical.count};
    for (size_t i = 0; i < baseline.peers; i++) {
        Causes causes;
        job_causes(analysis, norm->typical.items[i], &causes);
        for (Cause cause = CAUSE_FENCE; cause < CAUSE_COUNT; cause++)
            baseline_add(&baseline, i, (BaselineKey){cause, 0}, causes.time[cause]);
    }
    baseline_close(&baseline);
    for (Cause cause = CAUSE_FENCE; baseline.peers && cause < CAUSE_COUNT; cause++)
        norm->causes.time[cause] = baseline_usual(&baseline, (BaselineKey){cause, 0});
    baseline_free(&baseline);
    VEC_FREE(norm->typical);
    norm->has_causes = true;
    return &norm->causes;
}

Nanos abnormal_cost(Analysis *analysis, uint32_t job)
{
    const Norm *norm = norm_of(analysis, job);
    Nanos exec = job_exec(analysis->trace, &analysis->trace->jobs.items[job]);
    return norm && exec > norm->costly_above ? exec - norm->median_cost : 0;
}

Nanos abnormal_excess(Analysis *analysis, uint32_t job)
{
    const Norm *norm = norm_of(analysis, job);
    Nanos duration = job_duration(&analysis->trace->jobs.items[job]);
    Nanos excess = norm && duration > norm->slow_above ? duration - norm->median : 0;
    Nanos cost = abnormal_cost(analysis, job);
    return MAX(excess, cost);
}
