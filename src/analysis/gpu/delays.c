#include "analysis/indexes.h"
#include "gpugantt/analysis/contention.h"

#include "gpugantt/base/sort.h"

/*
 * Pairs of contexts grow with the square of their number. So on a block with very many, a job that waits
 * behind a long queue names only those that ran for one part in LONG_QUEUE of that wait at a stretch.
 */
enum { MANY_CONTEXTS = 1024, LONG_QUEUE = 64 };

typedef struct {
    Nanos time;     /* for which it has held up the present job */
    uint64_t stall; /* the last in which it was counted */
} Runner;

typedef struct {
    const Selection *selection;
    IndexVec *by_block; /* places among the analysis's occupancies */
    Runner *runners;    /* by that place */
    IndexVec in_the_way;
    uint32_t block;
    Interval stall;
    uint64_t stalls;
    int32_t *priorities; /* by context */
    Delays delays;
    Map index;
} Survey;

static void find_runners(Survey *survey)
{
    Analysis *analysis = survey->selection->analysis;
    for (uint32_t block = 0; block < analysis->trace->blocks.count; block++)
        occupancy_of(analysis, block, NONE);
    for (uint32_t i = 0; i < analysis->indexes->causes.occupancies.count; i++)
        VEC_PUSH(survey->by_block[analysis->indexes->causes.occupancies.items[i].block], i);
    survey->runners = allocate(analysis->indexes->causes.occupancies.count, sizeof *survey->runners);
}

/* A context's priority counts only if all its jobs have the same: some drivers put a frame number there. */
static void find_priorities(Survey *survey)
{
    const Trace *trace = survey->selection->analysis->trace;
    bool *seen = allocate(trace->contexts.count, sizeof *seen);
    for (size_t i = 0; i < trace->contexts.count; i++)
        survey->priorities[i] = NO_PRIORITY;
    VEC_EACH(const Job, job, trace->jobs) {
        if (job->context == NONE || job_priority(trace, job) == NO_PRIORITY)
            continue;
        int32_t *priority = &survey->priorities[job->context];
        *priority = !seen[job->context] || *priority == job_priority(trace, job) ? job_priority(trace, job)
                                                                                 : NO_PRIORITY;
        seen[job->context] = true;
    }
    free(seen);
}

static void add_delay(Survey *survey, uint32_t index, uint32_t running, Nanos time)
{
    const Job *job = &survey->selection->analysis->trace->jobs.items[index];
    uint32_t *place = map_slot(&survey->index, job->block, key_of_pair(job->context, running));
    if (*place == NONE) {
        *place = (uint32_t)survey->delays.count;
        VEC_PUSH(survey->delays, (Delay){.block = job->block, .waiting = job->context, .running = running});
    }
    Delay *delay = &survey->delays.items[*place];
    delay->time = saturating_add(delay->time, time);
    delay->jobs++;
    if (time > delay->worst_time) {
        delay->worst_time = time;
        delay->worst_job = index;
    }
    delay->inverted = job->context != NONE && running < MINOR_CONTEXTS &&
                      survey->priorities[job->context] != NO_PRIORITY &&
                      survey->priorities[job->context] < survey->priorities[running];
}

static void count_runner(Survey *survey, Occupancy *occupancy)
{
    uint32_t place = (uint32_t)(occupancy - survey->selection->analysis->indexes->causes.occupancies.items);
    Runner *runner = &survey->runners[place];
    if (runner->stall == survey->stalls)
        return;
    runner->stall = survey->stalls;
    Nanos time = coverage_within_near(&occupancy->running, survey->stall, &occupancy->hint);
    if (time > 0 && runner->time == 0)
        VEC_PUSH(survey->in_the_way, place);
    runner->time += time;
}

static void count_slice(SliceSearch *search, const Slice *slice, Nanos weight)
{
    (void)weight;
    Survey *survey = search->context;
    Analysis *analysis = survey->selection->analysis;
    count_runner(survey,
                 occupancy_of(analysis, survey->block, analysis->trace->jobs.items[slice->job].context));
}

/* Asks each context, or each slice, whichever are fewer. */
static void survey_stall(Survey *survey)
{
    enum { FEW_CONTEXTS = 8 };
    Analysis *analysis = survey->selection->analysis;
    const IndexVec *contexts = &survey->by_block[survey->block];
    SliceRange range = contexts->count <= FEW_CONTEXTS
                           ? (SliceRange){0, SIZE_MAX}
                           : slices_around(analysis->trace, survey->block, survey->stall);
    size_t slices = range.end - range.first;
    survey->stalls++;
    if (contexts->count <= MIN(slices, MANY_CONTEXTS)) {
        VEC_EACH(const uint32_t, place, *contexts)
            count_runner(survey, &analysis->indexes->causes.occupancies.items[*place]);
        return;
    }
    bool crowded = contexts->count > MANY_CONTEXTS && slices > LONG_QUEUE;
    SliceSearch search = {WEIGHT_LENGTH, crowded ? interval_length(survey->stall) / LONG_QUEUE : 0,
                          count_slice, survey};
    search_slices(analysis, survey->block, survey->stall, &search);
}

static void survey_job(Survey *survey, uint32_t index)
{
    Analysis *analysis = survey->selection->analysis;
    const Job *job = &analysis->trace->jobs.items[index];
    survey->block = job->block;
    Nanos rest = 0;
    Stalls stalls = stalls_of(analysis->trace, job);
    while (stalls_next(&stalls, &survey->stall)) {
        survey->stall = interval_overlap(survey->stall, survey->selection->range);
        Nanos busy = coverage_within_near(&analysis->trace->blocks.items[job->block].busy, survey->stall,
                                          &analysis->indexes->causes.blocks[job->block].hint);
        rest += busy;
        if (busy)
            survey_stall(survey);
    }
    VEC_EACH(const uint32_t, place, survey->in_the_way) {
        Runner *runner = &survey->runners[*place];
        add_delay(survey, index, analysis->indexes->causes.occupancies.items[*place].context, runner->time);
        rest -= runner->time;
        runner->time = 0;
    }
    survey->in_the_way.count = 0;
    if (rest > 0)
        add_delay(survey, index, MINOR_CONTEXTS, rest);
}

static int compare_delays(const void *a, const void *b)
{
    const Delay *left = a;
    const Delay *right = b;
    if (left->time != right->time)
        return COMPARE(right->time, left->time);
    if (left->block != right->block)
        return COMPARE(left->block, right->block);
    return COMPARE(key_of_pair(left->waiting, left->running), key_of_pair(right->waiting, right->running));
}

Delays find_delays(const Selection *selection)
{
    const Trace *trace = selection->analysis->trace;
    Survey survey = {.selection = selection,
                     .by_block = allocate(trace->blocks.count, sizeof(IndexVec)),
                     .priorities = allocate(trace->contexts.count, sizeof(int32_t))};
    find_runners(&survey);
    find_priorities(&survey);
    VEC_EACH(const uint32_t, index, selection->jobs)
        if (trace->jobs.items[*index].first_slice != NONE)
            survey_job(&survey, *index);
    VEC_SORT(survey.delays, compare_delays);
    for (size_t block = 0; block < trace->blocks.count; block++)
        VEC_FREE(survey.by_block[block]);
    free(survey.by_block);
    VEC_FREE(survey.in_the_way);
    free(survey.runners);
    free(survey.priorities);
    map_free(&survey.index);
    return survey.delays;
}
