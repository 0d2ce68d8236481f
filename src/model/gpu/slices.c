/* Puts slices in order of begin: each job's, and each block's. */
#include "slices.h"

#include "gpugantt/base/sort.h"

#include <assert.h>

void slices_renumber(Trace *trace, const uint32_t *numbers)
{
    size_t kept = 0;
    VEC_EACH(Slice, slice, trace->slices) {
        slice->job = numbers[slice->job];
        if (slice->job != NONE)
            trace->slices.items[kept++] = *slice;
    }
    trace->slices.count = kept;
    VEC_EACH(Block, block, trace->blocks) {
        kept = 0;
        VEC_EACH(const SliceId, id, block->slices) {
            uint32_t job = numbers[*id - SLICE_OF_JOB];
            if (job != NONE)
                block->slices.items[kept++] = trace->jobs.items[job].first_slice = SLICE_OF_JOB + job;
        }
        block->slices.count = kept;
    }
}

/* Returns begin -> slice, in order. An open slice ends with the trace. */
static KeyedVec order_stored(Trace *trace)
{
    KeyedVec order = {0};
    VEC_RESERVE(order, trace->slices.count);
    VEC_EACH(const Slice, slice, trace->slices) {
        VEC_PUSH(order, (Keyed){slice->begin, (SliceId)order.count});
        trace->range = interval_hull(trace->range, (Interval){slice->begin, slice->end});
    }
    sort_keyed(order.items, order.count);
    VEC_EACH(Slice, slice, trace->slices) {
        slice->end = slice->open ? trace->range.end : slice->end;
        trace->jobs.items[slice->job].first_slice = NONE;
    }
    return order;
}

static void apply_stored(Trace *trace, uint32_t index)
{
    Job *job = &trace->jobs.items[index];
    job->begin = trace->slices.items[job->first_slice].begin;
    job->block = trace->slices.items[job->first_slice].block;
    Nanos covered = 0;
    Nanos reach = job->begin;
    EACH_SLICE(slice, trace, job) {
        covered += interval_length((Interval){MAX(slice->begin, reach), slice->end});
        reach = MAX(reach, slice->end);
        if (slice->open)
            job->flags |= JOB_RUNNING;
    }
    job->end = job->flags & JOB_RUNNING || !known(job->end) ? UNKNOWN : MAX(job->end, reach);
    trace->stored_execs[index] = covered;
    assert(!known(job->end) || covered <= job->end - job->begin);
}

void slices_finish(Trace *trace)
{
    if (trace->slices.count == 0)
        return;
    KeyedVec order = order_stored(trace);
    for (size_t i = order.count; i-- > 0;) {
        Slice *slice = &trace->slices.items[order.items[i].index];
        slice->next = trace->jobs.items[slice->job].first_slice;
        trace->jobs.items[slice->job].first_slice = order.items[i].index;
    }
    trace->stored_execs = allocate(trace->jobs.count, sizeof *trace->stored_execs);
    VEC_EACH(const Keyed, entry, order) {
        const Slice *slice = &trace->slices.items[entry->index];
        VEC_PUSH(trace->blocks.items[slice->block].slices, entry->index);
        if (trace->jobs.items[slice->job].first_slice == entry->index)
            apply_stored(trace, slice->job);
    }
    VEC_FREE(order);
}

/* Gives up, returning false, at a slice that is out of order. */
static bool index_block(const Trace *trace, Block *block)
{
    Nanos latest = UNKNOWN;
    Nanos reach = UNKNOWN;
    block->busy.count = block->reach.count = 0;
    for (size_t i = 0; i < block->slices.count; i++) {
        SliceId ahead = block->slices.items[MIN(i + JOBS_AHEAD, block->slices.count - 1)];
        if (ahead >= SLICE_OF_JOB)
            job_prefetch(&trace->jobs.items[ahead - SLICE_OF_JOB]);
        const Slice slice = block_slice(trace, block, i);
        if (slice.begin < latest)
            return false;
        latest = slice.begin;
        reach = MAX(reach, slice.end);
        if ((i + 1) % REACH_SLICES == 0)
            VEC_PUSH(block->reach, reach);
        coverage_add(&block->busy, (Interval){slice.begin, slice.end});
    }
    return true;
}

/* Of two that begin together, a stored one comes first. */
static void order_block(const Trace *trace, Block *block)
{
    KeyedVec order = {0};
    VEC_RESERVE(order, block->slices.count);
    for (int stored = 1; stored >= 0; stored--)
        VEC_EACH(const SliceId, id, block->slices)
            if ((*id < SLICE_OF_JOB) == stored)
                VEC_PUSH(order, (Keyed){slice_of(trace, *id).begin, *id});
    sort_keyed(order.items, order.count);
    for (size_t i = 0; i < order.count; i++)
        block->slices.items[i] = order.items[i].index;
    VEC_FREE(order);
}

void *slices_index_blocks(void *argument)
{
    Trace *trace = argument;
    VEC_EACH(Block, block, trace->blocks) {
        VEC_RESERVE(block->busy, block->slices.count);
        while (!index_block(trace, block))
            order_block(trace, block);
    }
    return NULL;
}
