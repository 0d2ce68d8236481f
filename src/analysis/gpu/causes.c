/*
 * Splits a job's life into its causes:
 *
 *   enqueue      last fence      begin                        end
 *   |-- fence --|-- own, others, idle --|== exec ==|-- preempted --|== exec ==|
 *
 * What the block did meanwhile is read from prefix sums, so the cost does not grow with the depth of a queue.
 */
#include "analysis/indexes.h"

#include <assert.h>

const char *const cause_names[CAUSE_COUNT] = {"exec",   "fence", "preempted", "own",
                                              "others", "idle",  "unknown"};

CauseIndex cause_index_new(const Trace *trace)
{
    return (CauseIndex){.blocks = allocate(trace->blocks.count, sizeof(BlockIndex))};
}

void cause_index_free(CauseIndex *index)
{
    for (size_t i = index->borrowed; i < index->occupancies.count; i++)
        VEC_FREE(index->occupancies.items[i].running);
    VEC_FREE(index->occupancies);
    map_free(&index->occupancy_index);
    free(index->blocks);
}

/* Where part of a life is unexplained, the causes that it may belong to are unknown, not too small. */
Nanos stated_cause(const Job *job, const Causes *causes, Cause cause)
{
    bool doubtful = false;
    if (cause == CAUSE_EXEC || cause == CAUSE_PREEMPTED)
        doubtful = !job_has_exec(job);
    else if (cause != CAUSE_UNKNOWN)
        doubtful = job->flags & JOB_MAYBE_BLOCKED ||
                   (causes->time[CAUSE_UNKNOWN] &&
                    (cause != CAUSE_FENCE || !(known(job->begin) || causes->time[cause])));
    return !known(job->enqueue) || doubtful ? UNKNOWN : causes->time[cause];
}

Nanos job_duration(const Job *job)
{
    return elapsed(job_start(job), job->end);
}

static void index_block(Analysis *analysis, uint32_t block)
{
    const Trace *trace = analysis->trace;
    analysis->indexes->causes.blocks[block].indexed = true;
    VEC_EACH(const SliceId, index, trace->blocks.items[block].slices) {
        const Slice slice = slice_of(trace, *index);
        uint32_t context = trace->jobs.items[slice.job].context;
        uint32_t *place = map_slot(&analysis->indexes->causes.occupancy_index, block, context);
        if (*place == NONE) {
            *place = (uint32_t)analysis->indexes->causes.occupancies.count;
            VEC_PUSH(analysis->indexes->causes.occupancies, (Occupancy){.block = block, .context = context});
        }
        coverage_add(&analysis->indexes->causes.occupancies.items[*place].running,
                     (Interval){slice.begin, slice.end});
    }
}

void borrow_occupancies(Analysis *borrower, const Analysis *owner)
{
    const CauseIndex *from = &owner->indexes->causes;
    CauseIndex *to = &borrower->indexes->causes;
    assert(to->occupancies.count == 0);
    memcpy(to->blocks, from->blocks, owner->trace->blocks.count * sizeof *from->blocks);
    VEC_EACH(const Occupancy, occupancy, from->occupancies) {
        map_put(&to->occupancy_index, occupancy->block, occupancy->context, (uint32_t)to->occupancies.count);
        VEC_PUSH(to->occupancies, *occupancy);
    }
    to->borrowed = to->occupancies.count;
}

Occupancy *occupancy_of(Analysis *analysis, uint32_t block, uint32_t context)
{
    if (!analysis->indexes->causes.blocks[block].indexed)
        index_block(analysis, block);
    uint32_t place = map_get(&analysis->indexes->causes.occupancy_index, block, context);
    return place == NONE ? NULL : &analysis->indexes->causes.occupancies.items[place];
}

const Fence *last_awaited_fence(const Trace *trace, const Job *job)
{
    const Fence *last = NULL;
    Nanos latest = job_start(job);
    EACH_FENCE(fence, trace, job) {
        Nanos release = fence_release(trace, fence);
        if (release > latest) {
            last = fence;
            latest = release;
        }
    }
    /* What the driver says of its dependencies outranks a producer that had ended long before. */
    return job_ready(trace, job) > latest + TOLERATED_SKEW ? NULL : last;
}

const Fence *untraced_fence(const Trace *trace, const Job *job)
{
    EACH_FENCE(fence, trace, job)
        if (fence->role != FENCE_SIGNALS && fence->producer == NONE)
            return fence;
    return NULL;
}

Nanos job_unblocked(const Trace *trace, const Job *job)
{
    Nanos unblocked = MAX(job_start(job), job_ready(trace, job));
    EACH_FENCE(fence, trace, job)
        unblocked = MAX(unblocked, fence_release(trace, fence));
    return unblocked;
}

static Stalls stalls_from(const Trace *trace, const Job *job, Nanos from)
{
    if (job->flags & JOB_MAYBE_BLOCKED)
        from = MAX(from, job_released_by(job));
    return (Stalls){trace, job, job->first_slice, from};
}

Stalls stalls_of(const Trace *trace, const Job *job)
{
    return stalls_from(trace, job, job_unblocked(trace, job));
}

bool stalls_next(Stalls *stalls, Interval *stall)
{
    while (stalls->next_slice != NONE) {
        const Slice slice = slice_of(stalls->trace, stalls->next_slice);
        *stall = (Interval){stalls->at, slice.begin};
        stalls->next_slice = slice.next;
        stalls->at = MAX(stalls->at, slice.end);
        if (stall->end > stall->begin)
            return true;
    }
    *stall = (Interval){stalls->at, stalls->job->end};
    stalls->at = INT64_MAX;
    return known(stalls->job->begin) && !(stalls->job->flags & JOB_CLIPPED) && stall->end > stall->begin;
}

/* How much of a wait a block ran anything, the job's context, and jobs of no known context. */
typedef struct {
    Nanos busy, own, nameless;
} Usage;

static Nanos occupied(Analysis *analysis, uint32_t block, uint32_t context, Interval wait)
{
    Occupancy *occupancy = occupancy_of(analysis, block, context);
    return occupancy ? coverage_within_near(&occupancy->running, wait, &occupancy->hint) : 0;
}

static Usage indexed_usage(Analysis *analysis, const Job *job, Interval wait)
{
    Usage usage = {.busy = coverage_within_near(&analysis->trace->blocks.items[job->block].busy, wait,
                                                &analysis->indexes->causes.blocks[job->block].hint)};
    if (usage.busy && job->context != NONE)
        usage.own = occupied(analysis, job->block, job->context, wait);
    if (usage.busy > usage.own && job->context != NONE)
        usage.nameless = occupied(analysis, job->block, NONE, wait);
    return usage;
}

/* Slices come in order of begin. Returns the part of `*rest` that this one covers, and cuts `*rest` after it.
 */
static Nanos take_part(Interval *rest, const Slice *slice)
{
    Nanos part = interval_length(interval_overlap(*rest, (Interval){slice->begin, slice->end}));
    rest->begin = MAX(rest->begin, slice->end);
    return part;
}

/* A few questions are answered from the slices, until that has cost as much as the index would. */
static Usage usage_during(Analysis *analysis, const Job *job, Interval wait)
{
    enum { SLICES_PER_SEARCH = 8 };
    const Trace *trace = analysis->trace;
    const Block *block = &trace->blocks.items[job->block];
    BlockIndex *index = &analysis->indexes->causes.blocks[job->block];
    if (index->indexed || index->slices_visited > block->slices.count)
        return indexed_usage(analysis, job, wait);
    SliceRange range = slices_around(analysis->trace, job->block, wait);
    index->slices_visited += SLICES_PER_SEARCH + range.end - range.first;
    Usage usage = {0};
    Interval rests[] = {wait, wait, wait};
    for (size_t i = range.first; i < range.end; i++) {
        const Slice slice = block_slice(trace, block, i);
        uint32_t context = trace->jobs.items[slice.job].context;
        usage.busy += take_part(&rests[0], &slice);
        if (job->context != NONE && context == job->context)
            usage.own += take_part(&rests[1], &slice);
        else if (job->context != NONE && context == NONE)
            usage.nameless += take_part(&rests[2], &slice);
    }
    return usage;
}

static void split_seen_wait(Analysis *analysis, const Job *job, Interval wait, Causes *causes)
{
    const Trace *trace = analysis->trace;
    const Block *block = &trace->blocks.items[job->block];
    Usage usage = usage_during(analysis, job, wait);
    causes->time[CAUSE_OWN] += usage.own;
    /* A job whose context is not known may be its own as well as another's. */
    causes->time[CAUSE_OTHERS] += MAX(usage.busy - usage.own - usage.nameless, 0);
    causes->time[CAUSE_IDLE] +=
        job->flags & JOB_LOSS ? trace_observed(trace, wait) - trace_observed_busy(trace, &block->busy, wait)
                              : interval_length(wait) - usage.busy;
}

static void split_wait(Analysis *analysis, const Job *job, Interval wait, Causes *causes)
{
    for (Interval seen; coverage_next_hole(&analysis->trace->blocks.items[job->block].unseen, &wait, &seen);)
        split_seen_wait(analysis, job, seen, causes);
}

/* The time from its start until it is unblocked, less what it ran meanwhile. */
static Nanos blocked_time(const Trace *trace, const Job *job, Nanos unblocked)
{
    Interval blocked = {
        job_start(job),
        MIN(unblocked, job->flags & JOB_CLIPPED && known(job->begin) ? job->begin : job->end)};
    Nanos time = interval_length(blocked);
    EACH_SLICE(slice, trace, job) {
        if (slice->begin >= blocked.end)
            break;
        time -= interval_length(interval_overlap(blocked, (Interval){slice->begin, slice->end}));
        blocked.begin = MAX(blocked.begin, slice->end);
    }
    return time;
}

static void split_stalls(Analysis *analysis, const Job *job, Nanos unblocked, Causes *causes)
{
    Stalls stalls = stalls_from(analysis->trace, job, unblocked);
    for (Interval stall; stalls_next(&stalls, &stall);) {
        if (stall.end <= job->begin)
            split_wait(analysis, job, stall, causes);
        else if (!(job->flags & JOB_CLIPPED))
            causes->time[CAUSE_PREEMPTED] += interval_length(stall);
    }
}

bool job_causes(Analysis *analysis, uint32_t index, Causes *causes)
{
    const Job *job = &analysis->trace->jobs.items[index];
    Nanos duration = job_duration(job);
    *causes = (Causes){0};
    if (!known(duration))
        return false;
    Nanos unblocked = job_unblocked(analysis->trace, job);
    causes->time[CAUSE_FENCE] = blocked_time(analysis->trace, job, unblocked);
    causes->time[CAUSE_EXEC] = MAX(job_exec(analysis->trace, job), 0);
    if (job->first_slice != NONE)
        split_stalls(analysis, job, unblocked, causes);
    const Nanos *time = causes->time;
    Nanos unexplained = duration - time[CAUSE_EXEC] - time[CAUSE_FENCE] - time[CAUSE_PREEMPTED] -
                        time[CAUSE_OWN] - time[CAUSE_OTHERS] - time[CAUSE_IDLE];
    assert(unexplained >= 0);
    causes->time[CAUSE_UNKNOWN] = unexplained;
    return true;
}
