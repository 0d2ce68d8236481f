/* A block's idle stretches, and whether work was waiting in them. */
#include "gpugantt/analysis/gaps.h"

#include "gpugantt/base/sort.h"

typedef struct {
    Nanos since;
    uint32_t job;
} Waiter;

/* Of the jobs that run in one busy stretch or later: the first to be queued, and the first to be ready. */
typedef struct {
    Waiter queued, ready;
} Demand;

typedef struct {
    Demand *demands;     /* by busy stretch */
    size_t last_stretch; /* that was looked for */
    bool selected, has_enqueues, has_dependencies;
} BlockJobs;

/* A context's last job. Its jobs go in order, so what keeps one back keeps back those behind it. */
typedef struct {
    Nanos ready;
    Nanos last_start_of_ended;
    uint32_t block;
} ContextQueue;

static void keep_earlier(Demand *demand, Demand other)
{
    if (other.queued.since < demand->queued.since)
        demand->queued = other.queued;
    if (other.ready.since < demand->ready.since)
        demand->ready = other.ready;
}

static Nanos time_since(Waiter waiter, Interval within)
{
    return interval_length((Interval){MAX(within.begin, waiter.since), within.end});
}

static void keep_if_long(Gaps *gaps, size_t first, size_t most, Gap gap)
{
    if (gaps->longest.count - first < most)
        VEC_PUSH(gaps->longest, gap);
    else if (most && interval_length(gap.when) > interval_length(VEC_LAST(gaps->longest).when))
        VEC_LAST(gaps->longest) = gap;
    else
        return;
    for (Gap *at = &VEC_LAST(gaps->longest);
         at > gaps->longest.items + first && interval_length(at->when) > interval_length(at[-1].when); at--) {
        *at = at[-1];
        at[-1] = gap;
    }
}

static Gap gap_before(uint32_t block, Interval when, const Demand *demand)
{
    Nanos waited = time_since(demand->queued, when);
    Gap gap = {.block = block,
               .when = when,
               .waited = waited,
               .blocked = waited - time_since(demand->ready, when),
               .producer = NONE};
    gap.kind = waited <= interval_length(when) / 2 ? GAP_STARVED
               : gap.blocked > waited / 2          ? GAP_FENCE
                                                   : GAP_STALLED;
    Waiter waiter = gap.kind == GAP_STALLED ? demand->ready : demand->queued;
    gap.job = waiter.since <= when.end ? waiter.job : NONE;
    return gap;
}

static void explain_gap(const Trace *trace, const BlockJobs *block, Gap *gap)
{
    const Job *job = gap->job == NONE ? NULL : &trace->jobs.items[gap->job];
    if (gap->kind == GAP_STARVED && (!block->has_enqueues || (job && !known(job->enqueue))))
        gap->kind = GAP_UNKNOWN;
    const Fence *fence = job && gap->kind == GAP_FENCE ? last_awaited_fence(trace, job) : NULL;
    gap->producer = fence ? fence->producer : NONE;
}

static void survey_block(const Selection *selection, uint32_t index, const BlockJobs *jobs, size_t most,
                         Gaps *gaps)
{
    const Trace *trace = selection->analysis->trace;
    const Block *block = &trace->blocks.items[index];
    IdleTotal total = {.block = index};
    size_t first = gaps->longest.count;
    for (size_t i = block->busy.count; i-- > 1;)
        keep_earlier(&jobs->demands[i - 1], jobs->demands[i]);
    for (size_t i = 1; i < block->busy.count; i++) {
        Interval rest =
            interval_overlap(selection->range, (Interval){coverage_stretch(&block->busy, i - 1).end,
                                                          block->busy.items[i].begin});
        total.unknown += interval_length(rest);
        for (Interval complete; coverage_next_hole(&trace->lost, &rest, &complete);)
            for (Interval idle; coverage_next_hole(&block->unseen, &complete, &idle);) {
                Gap gap = gap_before(index, idle, &jobs->demands[i]);
                total.idle += interval_length(idle);
                total.with_work_waiting += gap.waited;
                total.with_work_blocked += gap.blocked;
                keep_if_long(gaps, first, most, gap);
            }
    }
    total.unknown -= total.idle;
    for (size_t i = first; i < gaps->longest.count; i++)
        explain_gap(trace, jobs, &gaps->longest.items[i]);
    if (!jobs->has_enqueues)
        total.with_work_waiting = UNKNOWN;
    if (!jobs->has_enqueues || !jobs->has_dependencies)
        total.with_work_blocked = UNKNOWN;
    VEC_PUSH(gaps->totals, total);
}

static void find_overlaps(const Selection *selection, KeyedVec *busiest, Gaps *gaps)
{
    const Trace *trace = selection->analysis->trace;
    sort_keyed(busiest->items, busiest->count);
    size_t count = MIN(busiest->count, MOST_OVERLAPPING_BLOCKS);
    gaps->blocks_not_compared = busiest->count - count;
    for (const Keyed *first = busiest->items; count && first < busiest->items + count; first++)
        for (const Keyed *second = first + 1; second < busiest->items + count; second++) {
            Overlap overlap = {first->index, second->index, 0, -first->key, -second->key};
            size_t hint = 0;
            const Coverage *busy = &trace->blocks.items[second->index].busy;
            for (size_t i = 0; i < busy->count; i++) {
                Interval both = interval_overlap(selection->range, coverage_stretch(busy, i));
                for (Interval seen; coverage_next_hole(&trace->lost, &both, &seen);)
                    overlap.both +=
                        coverage_within_near(&trace->blocks.items[first->index].busy, seen, &hint);
            }
            VEC_PUSH(gaps->overlaps, overlap);
        }
}

/* The job waited for the block in every gap from when it was queued up to `until`. */
static void add_demand(const Block *block, BlockJobs *jobs, Demand demand, Nanos until)
{
    size_t begun = jobs->last_stretch = coverage_begun_near(&block->busy, until + 1, jobs->last_stretch);
    if (begun > 0)
        keep_earlier(&jobs->demands[begun - 1], demand);
}

/* A job that never ran still waits when the trace ends, unless its context has gone on without it. */
static Nanos waits_until(const Trace *trace, const Job *job, const ContextQueue *queue)
{
    bool passed = !queue || queue->last_start_of_ended > job_start(job);
    return known(job->end) || passed || job->flags & JOB_LOSS ? job_life(job).end : trace->range.end;
}

static void add_job(const Selection *selection, uint32_t index, ContextQueue *queue, BlockJobs *blocks)
{
    const Trace *trace = selection->analysis->trace;
    const Job *job = &trace->jobs.items[index];
    Demand demand = {{job_start(job), index}, {job_unblocked(trace, job), index}};
    blocks[job->block].has_enqueues |= known(job->enqueue);
    blocks[job->block].has_dependencies |= demand.ready.since > demand.queued.since;
    if (queue) {
        if (queue->block == job->block && queue->ready <= job_released_by(job))
            demand.ready.since = MAX(demand.ready.since, queue->ready);
        queue->ready = demand.ready.since;
        queue->block = job->block;
    }
    if (job->first_slice == NONE)
        add_demand(&trace->blocks.items[job->block], &blocks[job->block], demand,
                   waits_until(trace, job, queue));
    EACH_SLICE(slice, trace, job) {
        blocks[slice->block].selected |= selection->member.items[index] || !selection->filtered;
        add_demand(&trace->blocks.items[slice->block], &blocks[slice->block], demand, slice->begin);
        demand.queued.since = demand.ready.since = MAX(demand.ready.since, slice->end);
    }
}

static BlockJobs *gather_demands(const Selection *selection)
{
    const Trace *trace = selection->analysis->trace;
    BlockJobs *blocks = allocate(trace->blocks.count, sizeof *blocks);
    for (size_t i = 0; i < trace->blocks.count; i++) {
        blocks[i].demands = allocate(trace->blocks.items[i].busy.count, sizeof(Demand));
        for (size_t stretch = 0; stretch < trace->blocks.items[i].busy.count; stretch++)
            blocks[i].demands[stretch] = (Demand){{ALL_TIME.end, NONE}, {ALL_TIME.end, NONE}};
    }
    ContextQueue *queues = allocate(trace->contexts.count, sizeof *queues);
    for (size_t i = 0; i < trace->contexts.count; i++)
        queues[i] = (ContextQueue){UNKNOWN, UNKNOWN, NONE};
    VEC_EACH(const Job, job, trace->jobs)
        if (job->context != NONE && known(job->end))
            queues[job->context].last_start_of_ended =
                MAX(queues[job->context].last_start_of_ended, job_start(job));
    for (uint32_t i = 0; i < trace->jobs.count; i++) {
        const Job *job = &trace->jobs.items[i];
        if (job->block != NONE && known(job_start(job)) &&
            !(job->flags & JOB_SOFTWARE && job->first_slice == NONE))
            add_job(selection, i, job->context == NONE ? NULL : &queues[job->context], blocks);
    }
    free(queues);
    return blocks;
}

Gaps find_gaps(const Selection *selection, size_t per_block)
{
    const Trace *trace = selection->analysis->trace;
    BlockJobs *blocks = gather_demands(selection);
    Gaps gaps = {0};
    KeyedVec busiest = {0};
    for (uint32_t i = 0; i < trace->blocks.count; i++) {
        if (blocks[i].selected && !trace->blocks.items[i].opaque)
            VEC_PUSH(busiest,
                     (Keyed){-trace_observed_busy(trace, &trace->blocks.items[i].busy, selection->range), i});
        if (blocks[i].selected && !trace->blocks.items[i].opaque)
            survey_block(selection, i, &blocks[i], per_block, &gaps);
        free(blocks[i].demands);
    }
    find_overlaps(selection, &busiest, &gaps);
    VEC_FREE(busiest);
    free(blocks);
    return gaps;
}

void gaps_free(Gaps *gaps)
{
    VEC_FREE(gaps->longest);
    VEC_FREE(gaps->totals);
    VEC_FREE(gaps->overlaps);
}
