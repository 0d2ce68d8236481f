/*
 * Fence values are 32-bit counters that wrap. Fences are stored as they were logged, so following each
 * timeline through them unwraps its values, and a wait then finds its signal by binary search.
 */
#include "fences.h"

#include "gpugantt/sort.h"

/* A job may advance a syncpoint by more than one, but a larger step means that its producer is missing. */
enum { LONGEST_SYNCPOINT_STEP = 64 };

typedef struct {
    KeyedVec signals; /* unwrapped value -> job */
    int64_t latest;
    bool seen, awaited;
    uint32_t finished; /* the timeline one above, which a scheduler job signals when it ends */
} TimelineIndex;

static int64_t follow(TimelineIndex *index, uint64_t value)
{
    index->latest = index->seen ? unwrap(index->latest, value, 32) : (int64_t)(uint32_t)value;
    index->seen = true;
    return index->latest;
}

/* Values repeat when a counter is reset: of several, the one enqueued closest to the waiter. */
static uint32_t nearest_job(const Trace *trace, const KeyedVec *signals, size_t first, uint32_t waiter)
{
    size_t low = first;
    size_t high = VEC_COUNT_BELOW(*signals, signals->items[first].key + 1) - 1;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(signals->items[middle].index < waiter ? &low : &high) = middle;
    }
    Nanos waited = job_life(&trace->jobs.items[waiter]).begin;
    uint32_t earlier = signals->items[low].index;
    uint32_t later = signals->items[high].index;
    return llabs(job_life(&trace->jobs.items[earlier]).begin - waited) <=
                   llabs(job_life(&trace->jobs.items[later]).begin - waited)
               ? earlier
               : later;
}

static uint32_t find_signal(const Trace *trace, const TimelineIndex *index, int64_t value, const Fence *wait)
{
    const KeyedVec *signals = &index->signals;
    size_t at = VEC_COUNT_BELOW(*signals, value);
    if (at == signals->count)
        return NONE;
    int64_t step = signals->items[at].key - value;
    uint32_t producer = nearest_job(trace, signals, at, wait->job);
    if (step > 0) {
        /* A job that ended after the waiter began cannot be what it waited for. */
        Nanos began = producer == wait->job ? UNKNOWN : trace->jobs.items[wait->job].begin;
        if (trace->timelines.items[wait->timeline].kind != FENCE_SYNCPOINT ||
            (at == 0 && step > LONGEST_SYNCPOINT_STEP) ||
            (known(began) && trace->jobs.items[producer].end > began))
            return NONE;
    }
    return producer;
}

static bool is_unresolved(const Fence *fence)
{
    return fence->role != FENCE_SIGNALS && fence->producer == NONE;
}

void resolve_fences(Trace *trace)
{
    TimelineIndex *indexes = allocate(trace->timelines.count, sizeof *indexes);
    for (size_t i = 0; i < trace->timelines.count; i++) {
        const FenceTimeline *timeline = &trace->timelines.items[i];
        indexes[i].finished =
            timeline->kind == FENCE_DMA ? trace_find_timeline(trace, FENCE_DMA, timeline->id + 1) : NONE;
    }
    VEC_EACH(const Fence, fence, trace->fences) {
        TimelineIndex *index = &indexes[fence->timeline];
        if (!is_unresolved(fence))
            continue;
        index->awaited = true;
        if (index->finished != NONE)
            indexes[index->finished].awaited = true;
    }

    KeyedVec waits = {0};
    VEC_EACH(const Fence, fence, trace->fences) {
        TimelineIndex *index = &indexes[fence->timeline];
        if (is_unresolved(fence))
            VEC_PUSH(waits, (Keyed){follow(index, fence->value), (uint32_t)(fence - trace->fences.items)});
        else if (fence->role == FENCE_SIGNALS && index->awaited)
            VEC_PUSH(index->signals, (Keyed){follow(index, fence->value), fence->job});
    }
    for (size_t i = 0; i < trace->timelines.count; i++)
        sort_keyed(indexes[i].signals.items, indexes[i].signals.count);

    VEC_EACH(const Keyed, entry, waits) {
        Fence *wait = &trace->fences.items[entry->index];
        const TimelineIndex *index = &indexes[wait->timeline];
        wait->producer = find_signal(trace, index, entry->key, wait);
        if (wait->producer == wait->job) { /* a step on its own timeline, which it signals as it starts */
            wait->producer = NONE;
            wait->role = FENCE_SIGNALS;
        }
        if (wait->role != FENCE_WAITS_FOR_SUBMIT)
            continue;
        /* The driver allowed that this is the "scheduled" fence of a job one timeline up. */
        if (index->signals.count == 0 && index->finished != NONE) {
            const TimelineIndex *finished = &indexes[index->finished];
            wait->producer = find_signal(trace, finished, unwrap(finished->latest, wait->value, 32), wait);
            wait->producer = wait->producer == wait->job ? NONE : wait->producer;
            if (wait->producer != NONE)
                continue;
        }
        wait->role = FENCE_WAITS;
    }

    for (size_t i = 0; i < trace->timelines.count; i++)
        VEC_FREE(indexes[i].signals);
    free(indexes);
    VEC_FREE(waits);
}
