/* Questions about a finished trace. */
#include "gpugantt/base/sort.h"
#include "gpugantt/model/trace.h"

Interval job_life(const Job *job)
{
    const Nanos instants[] = {job->enqueue, job->submit, job->begin, job->end};
    Interval life = {TIME_LIMIT, -TIME_LIMIT};
    for (size_t i = 0; i < COUNT_OF(instants); i++)
        if (known(instants[i]))
            life = (Interval){MIN(life.begin, instants[i]), MAX(life.end, instants[i])};
    return life;
}

Nanos fence_release(const Trace *trace, const Fence *wait)
{
    if (wait->role == FENCE_SIGNALS || wait->producer == NONE)
        return UNKNOWN;
    const Job *producer = &trace->jobs.items[wait->producer];
    return wait->role == FENCE_WAITS_FOR_SUBMIT ? producer->submit : producer->end;
}

Nanos job_start(const Job *job)
{
    return known(job->enqueue) ? job->enqueue : known(job->submit) ? job->submit : job->begin;
}

Nanos job_released_by(const Job *job)
{
    return known(job->submit) ? job->submit : known(job->begin) ? job->begin : job->end;
}

Nanos job_ready(const Trace *trace, const Job *job)
{
    size_t index = (size_t)(job - trace->jobs.items);
    return index < trace->ready.count ? trace->ready.items[index] : UNKNOWN;
}

static const Keyed *entry_of(const Trace *trace, const KeyedVec *by_job, const Job *job)
{
    int64_t index = job - trace->jobs.items;
    size_t at = VEC_COUNT_BELOW(*by_job, index);
    return at < by_job->count && by_job->items[at].key == index ? &by_job->items[at] : NULL;
}

int32_t job_submitter(const Trace *trace, const Job *job)
{
    if (job->submitter)
        return trace->common_submitters.items[job->submitter - 1];
    const Keyed *entry = entry_of(trace, &trace->submitters, job);
    return entry ? (int32_t)entry->index : NO_PID;
}

bool job_ends_frame(const Trace *trace, const Job *job)
{
    return entry_of(trace, &trace->frame_ends, job) != NULL;
}

uint64_t fence_value(const Trace *trace, const Fence *fence)
{
    size_t index = (size_t)(fence - trace->fences.items);
    return key_of_pair(index < trace->fence_highs.count ? trace->fence_highs.items[index] : 0, fence->value);
}

uint32_t job_slice_count(const Trace *trace, const Job *job)
{
    uint32_t count = 0;
    EACH_SLICE(slice, trace, job)
        count++;
    return count;
}

Nanos trace_observed(const Trace *trace, Interval range)
{
    range = interval_overlap(range, trace->range);
    return interval_length(range) - coverage_within(&trace->lost, range);
}

Nanos trace_observed_busy(const Trace *trace, const Coverage *busy, Interval range)
{
    Nanos total = 0;
    Interval complete;
    while (coverage_next_hole(&trace->lost, &range, &complete))
        total += coverage_within(busy, complete);
    return total;
}

Nanos block_unseen(const Trace *trace, const Block *block, Interval range)
{
    const Coverage *unseen = &block->unseen;
    Nanos total = 0;
    for (size_t i = coverage_first_after(unseen, range.begin);
         i < unseen->count && unseen->items[i].begin < range.end; i++) {
        Interval part = interval_overlap(range, coverage_stretch(unseen, i));
        total += trace_observed(trace, part) - trace_observed_busy(trace, &block->busy, part);
    }
    return total;
}

SliceRange slices_around(const Trace *trace, uint32_t block_index, Interval when)
{
    const Block *block = &trace->blocks.items[block_index];
    size_t first = VEC_COUNT_BELOW(block->reach, when.begin + 1) * REACH_SLICES;
    while (first < block->slices.count && block_slice(trace, block, first).end <= when.begin)
        first++;
    /* Most stretches are short, so the end is sought outwards from the first. */
    size_t low = first;
    size_t high = first;
    for (size_t step = 1; high < block->slices.count && block_slice(trace, block, high).begin < when.end;
         step *= 2) {
        low = high + 1;
        high = MIN(high + step, block->slices.count);
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (block_slice(trace, block, middle).begin < when.end)
            low = middle + 1;
        else
            high = middle;
    }
    return (SliceRange){first, low};
}
