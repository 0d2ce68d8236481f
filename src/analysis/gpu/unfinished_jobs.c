#include "analysis/indexes.h"
#include "gpugantt/analysis/thresholds.h"

/* What the finished jobs of a ring, or of one context on it, say about its unfinished ones. */
typedef struct {
    Nanos last_start, last_end; /* UNKNOWN when none has finished */
    bool drops_ends;            /* so that a missing one proves nothing */
    uint32_t head;              /* the first that is pending on it */
} Queue;

typedef struct {
    const Trace *trace;
    VEC(Queue) queues;
    Map index; /* (block, context + 1 or 0 for the ring) -> queue */
} Survey;

static bool shares_a_ring(const Job *job)
{
    return job->flags & JOB_ON_RING && !(job->flags & JOB_LATENCY);
}

static Queue *find_queue(Survey *survey, const Job *job, bool of_context, bool add)
{
    uint64_t context = of_context ? (uint64_t)job->context + 1 : 0;
    uint32_t place = map_get(&survey->index, job->block, context);
    if (place == NONE && add) {
        place = (uint32_t)survey->queues.count;
        map_put(&survey->index, job->block, context, place);
        VEC_PUSH(survey->queues, (Queue){UNKNOWN, UNKNOWN, false, NONE});
    }
    return place == NONE ? NULL : &survey->queues.items[place];
}

/* A ring runs jobs in the order of their submit, and a context in the order of their enqueue. */
static Nanos place_in_queue(const Job *job, bool of_context)
{
    return of_context || !known(job->submit) ? job_start(job) : job->submit;
}

static void survey_finished(Survey *survey)
{
    VEC_EACH(const Job, job, survey->trace->jobs)
        for (int of_context = 0; known(job->end) && of_context <= 1; of_context++) {
            Queue *queue = find_queue(survey, job, of_context, false);
            if (!queue)
                break;
            queue->last_start = MAX(queue->last_start, place_in_queue(job, of_context));
            queue->last_end = MAX(queue->last_end, job->end);
            queue->drops_ends |= (job->flags & JOB_LATE_END) != 0;
        }
}

static bool is_candidate(const Trace *trace, const Job *job)
{
    return !known(job->end) && known(job_start(job)) && job->block != NONE &&
           !(job->flags & (JOB_SOFTWARE | JOB_LOSS)) && !job_end_is_untraced(job) &&
           !coverage_touches(&trace->lost, (Interval){job_start(job), trace->range.end});
}

/* The queue in which the job is certainly still waiting or running; NULL when there is none. */
static Queue *holding_queue(Survey *survey, const Job *job)
{
    Queue *ring = find_queue(survey, job, false, false);
    Queue *own = find_queue(survey, job, true, false);
    if (job->flags & JOB_RUNNING)
        return ring;
    if (own->last_start > job_start(job))
        return NULL;
    if (job->flags & JOB_LATENCY)
        return known(own->last_end) && !own->drops_ends ? own : NULL;
    if (shares_a_ring(job) && known(job->submit))
        return known(ring->last_end) && ring->last_start <= job->submit ? ring : NULL;
    return NULL;
}

static bool hangs(Analysis *analysis, const UnfinishedJob *unfinished)
{
    const Trace *trace = analysis->trace;
    Nanos silence = trace->range.end - unfinished_since(trace, unfinished);
    const Norm *norm =
        silence < LEAST_HANG ? NULL : longest_norm(analysis, &trace->jobs.items[unfinished->job]);
    return silence >= LEAST_HANG && (!norm || silence / HANG_FACTOR > norm->median);
}

static UnfinishedJob describe(Analysis *analysis, uint32_t index, const Queue *queue)
{
    const Job *job = &analysis->trace->jobs.items[index];
    UnfinishedJob unfinished = {index, UNKNOWN, false};
    bool is_head = queue && queue->head == index;
    EACH_SLICE(slice, analysis->trace, job)
        unfinished.running_since = slice->open ? slice->begin : unfinished.running_since;
    if (is_head && !known(unfinished.running_since) && shares_a_ring(job))
        unfinished.running_since = MAX(job->submit, queue->last_end);
    unfinished.hangs = (is_head || known(unfinished.running_since)) && hangs(analysis, &unfinished);
    return unfinished;
}

static void find_unfinished(Analysis *analysis, Survey *survey, const IndexVec *candidates)
{
    const Job *jobs = analysis->trace->jobs.items;
    VEC_EACH(const uint32_t, index, *candidates) {
        Queue *own = find_queue(survey, &jobs[*index], true, false);
        own->drops_ends |= own->last_start > job_start(&jobs[*index]);
    }
    VEC_EACH(const uint32_t, index, *candidates) {
        const Job *job = &jobs[*index];
        Queue *queue = holding_queue(survey, job);
        bool of_context = job->flags & JOB_LATENCY;
        if (queue && (queue->head == NONE ||
                      place_in_queue(job, of_context) < place_in_queue(&jobs[queue->head], of_context)))
            queue->head = *index;
    }
    /* A job that never reached the hardware may have been dropped with its client, unless the way was
     * blocked. */
    VEC_EACH(const uint32_t, index, *candidates) {
        const Job *job = &jobs[*index];
        const Queue *queue = holding_queue(survey, job);
        const Queue *ring = find_queue(survey, job, false, false);
        bool is_blocked =
            ring->head != NONE && !known(job->begin) && job_start(job) >= job_start(&jobs[ring->head]);
        if (queue || is_blocked)
            VEC_PUSH(analysis->indexes->unfinished, describe(analysis, *index, queue));
    }
}

const UnfinishedJobs *unfinished_jobs(Analysis *analysis)
{
    if (analysis->indexes->unfinished.items)
        return &analysis->indexes->unfinished;
    VEC_RESERVE(analysis->indexes->unfinished, 1);
    const Trace *trace = analysis->trace;
    Survey survey = {.trace = trace};
    IndexVec candidates = {0};
    for (uint32_t i = 0; i < trace->jobs.count; i++)
        if (is_candidate(trace, &trace->jobs.items[i])) {
            VEC_PUSH(candidates, i);
            find_queue(&survey, &trace->jobs.items[i], false, true);
            find_queue(&survey, &trace->jobs.items[i], true, true);
        }
    if (candidates.count) {
        survey_finished(&survey);
        find_unfinished(analysis, &survey, &candidates);
    }
    VEC_FREE(candidates);
    VEC_FREE(survey.queues);
    map_free(&survey.index);
    return &analysis->indexes->unfinished;
}

const UnfinishedJob *unfinished_job(Analysis *analysis, uint32_t job)
{
    if (known(analysis->trace->jobs.items[job].end))
        return NULL;
    const UnfinishedJobs *unfinished = unfinished_jobs(analysis);
    size_t at = VEC_COUNT_BELOW(*unfinished, job);
    return at < unfinished->count && unfinished->items[at].job == job ? &unfinished->items[at] : NULL;
}

Nanos unfinished_since(const Trace *trace, const UnfinishedJob *unfinished)
{
    return known(unfinished->running_since) ? unfinished->running_since
                                            : job_life(&trace->jobs.items[unfinished->job]).end;
}

KeyedVec selected_hangs(const Selection *selection)
{
    const UnfinishedJobs *unfinished = unfinished_jobs(selection->analysis);
    KeyedVec hangs = {0};
    for (uint32_t i = 0; i < unfinished->count; i++)
        if (unfinished->items[i].hangs && selection->member.items[unfinished->items[i].job])
            VEC_PUSH(hangs, (Keyed){unfinished_since(selection->analysis->trace, &unfinished->items[i]),
                                    (uint32_t)unfinished->items[i].job});
    sort_keyed(hangs.items, hangs.count);
    return hangs;
}
