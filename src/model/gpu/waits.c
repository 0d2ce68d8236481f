#include "gpugantt/model/waits.h"

#include "gpugantt/base/sort.h"

/* Drivers log 32 or 64 bits of the same fence's number, so the low 32 are compared. */
static int64_t fence_key(uint32_t timeline, uint64_t value)
{
    return (int64_t)key_of_pair(timeline, value);
}

/* Fence -> job, for the timelines that some thread waits on. Equal fences are in the order of the trace. */
static KeyedVec awaited_signals(const Trace *trace)
{
    KeyedVec signals = {0};
    bool *awaited = allocate(trace->timelines.count, sizeof *awaited);
    bool any = false;
    VEC_EACH(const Lane, lane, trace->lanes)
        VEC_EACH(const AwaitedFence, fence, lane->fences)
            if (fence->job == NONE)
                any = awaited[fence->timeline] = true;
    for (size_t i = 0; any && i < trace->fences.count; i++) {
        const Fence *fence = &trace->fences.items[i];
        if (fence->role == FENCE_SIGNALS && awaited[fence->timeline])
            VEC_PUSH(signals, (Keyed){fence_key(fence->timeline, fence->value), fence->job});
    }
    free(awaited);
    sort_keyed(signals.items, signals.count);
    return signals;
}

/* Numbers repeat when a context's id is used again: it is the last job that existed by the wait's end. */
static uint32_t signalling_job(const Trace *trace, const KeyedVec *signals, int64_t key, Nanos wait_end)
{
    size_t first = VEC_COUNT_BELOW(*signals, key);
    size_t low = first;
    for (size_t high = VEC_COUNT_BELOW(*signals, key + 1); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (job_life(&trace->jobs.items[signals->items[middle].index]).begin <= wait_end)
            low = middle + 1;
        else
            high = middle;
    }
    return low > first ? signals->items[low - 1].index : NONE;
}

void waits_find_jobs(Trace *trace)
{
    KeyedVec signals = awaited_signals(trace);
    VEC_EACH(Lane, lane, trace->lanes)
        for (size_t i = 0; i < lane->fences.count; i++) {
            AwaitedFence *fence = &lane->fences.items[i];
            if (fence->job == NONE)
                fence->job = signalling_job(trace, &signals, fence_key(fence->timeline, fence->value),
                                            lane->marks.items[i].end);
        }
    VEC_FREE(signals);
}

static FenceWait wait_in(const Lane *lane, size_t place)
{
    const Mark *mark = &lane->marks.items[place];
    return (FenceWait){
        {mark->begin, mark->end}, lane_is_unfinished(lane, place), lane->thread, lane->fences.items[place]};
}

const Lane *thread_wait_lane(const Trace *trace, uint32_t thread)
{
    return trace_find_lane(trace, (Lane){.kind = LANE_FENCE_WAIT, .thread = thread});
}

bool thread_wait_at(const Trace *trace, uint32_t thread, Nanos time, FenceWait *wait)
{
    const Lane *lane = thread_wait_lane(trace, thread);
    uint32_t place = lane ? lane_mark_at(lane, time) : NONE;
    if (place != NONE)
        *wait = wait_in(lane, place);
    return place != NONE;
}

static int compare_waits(const void *a, const void *b)
{
    const FenceWait *left = a;
    const FenceWait *right = b;
    int order = COMPARE(left->when.begin, right->when.begin);
    return order ? order : COMPARE(left->thread, right->thread);
}

FenceWaits job_waiters(const Trace *trace, uint32_t job)
{
    FenceWaits waits = {0};
    VEC_EACH(const Lane, lane, trace->lanes)
        for (size_t i = 0; i < lane->fences.count; i++)
            if (lane->fences.items[i].job == job)
                VEC_PUSH(waits, wait_in(lane, i));
    VEC_SORT(waits, compare_waits);
    return waits;
}
