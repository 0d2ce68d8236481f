/*
 * Finds the job that each wait was for. A fence is a value on a timeline, a counter that only goes up. A job
 * signals its value when it ends, and a wait is over once the counter has reached the value that it names:
 *
 *   timeline 30     ... 7 ........ 9 ........ 11 ...
 *   signalled by      job A      job B      job C
 *   wait for 9                    ^ B
 *   wait for 10                              ^ C on a syncpoint, which may step by several; else nobody's
 *   wait for 5      from before the capture, or from something that is not traced
 *
 * Values are 32 bits wide and wrap. Fences are stored as they were logged, so one walk through them unwraps
 * each timeline's values; its signals are then sorted, and a wait finds its own by binary search.
 *
 * A wait that finds none held its job up for an unknown time, if anything nameless ended meanwhile.
 */
#include "fences.h"

#include "gpugantt/base/sort.h"

/* With one signal to go by: a job may advance a syncpoint by more than one, but hardly by more than this. */
enum { PLAUSIBLE_SYNCPOINT_STEP = 64 };

typedef struct {
    KeyedVec signals; /* unwrapped value -> job */
    int64_t latest;
    int64_t least_step; /* between two of its signals; 0 while there are no two */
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
    if (first + 1 == signals->count || signals->items[first + 1].key != signals->items[first].key)
        return signals->items[first].index;
    size_t low = first;
    size_t high = VEC_COUNT_BELOW(*signals, signals->items[first].key + 1) - 1;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (signals->items[middle].index < waiter)
            low = middle;
        else
            high = middle;
    }
    Nanos waited = job_life(&trace->jobs.items[waiter]).begin;
    uint32_t earlier = signals->items[low].index;
    uint32_t later = signals->items[high].index;
    return llabs(job_life(&trace->jobs.items[earlier]).begin - waited) <=
                   llabs(job_life(&trace->jobs.items[later]).begin - waited)
               ? earlier
               : later;
}

/* Below a syncpoint's first signal in the trace, the value may as well have been that of an earlier job. */
static uint32_t first_signal_if_sure(const TimelineIndex *index, int64_t step, Job *waiter,
                                     const Job *candidate, uint32_t producer)
{
    if (step < index->least_step)
        return producer;
    if (candidate->end <= job_start(waiter))
        return NONE;
    if (!index->least_step && step <= PLAUSIBLE_SYNCPOINT_STEP) {
        waiter->flags |= JOB_GUESSED;
        return producer;
    }
    waiter->flags |= step <= PLAUSIBLE_SYNCPOINT_STEP * MAX(index->least_step, 1) ? JOB_MAYBE_BLOCKED : 0;
    return NONE;
}

static uint32_t find_signal(Trace *trace, const TimelineIndex *index, int64_t value, const Fence *wait)
{
    const KeyedVec *signals = &index->signals;
    size_t at = VEC_COUNT_BELOW(*signals, value);
    if (at == signals->count)
        return NONE;
    int64_t step = signals->items[at].key - value;
    uint32_t producer = nearest_job(trace, signals, at, wait->job);
    if (step == 0)
        return producer;
    if (trace->timelines.items[wait->timeline].kind != FENCE_SYNCPOINT)
        return NONE;
    Job *waiter = &trace->jobs.items[wait->job];
    const Job *candidate = &trace->jobs.items[producer];
    if (candidate == waiter)
        return at > 0 || step <= MAX(index->least_step, PLAUSIBLE_SYNCPOINT_STEP) ? producer : NONE;
    /* A job that ended after the waiter began cannot be what it waited for. */
    if (known(waiter->begin) && candidate->end > waiter->begin)
        return NONE;
    return at > 0 ? producer : first_signal_if_sure(index, step, waiter, candidate, producer);
}

static bool is_unresolved(const Fence *fence)
{
    return fence->role != FENCE_SIGNALS && fence->producer == NONE;
}

static void order_signals(TimelineIndex *index)
{
    sort_keyed(index->signals.items, index->signals.count);
    for (size_t i = 1; i < index->signals.count; i++) {
        int64_t step = index->signals.items[i].key - index->signals.items[i - 1].key;
        if (step && (!index->least_step || step < index->least_step))
            index->least_step = step;
    }
}

static void doubt_endless_waits(Trace *trace)
{
    const Int64Vec *strays = &trace->stray_ends;
    sort_values(strays->items, strays->count);
    VEC_EACH(const Fence, wait, trace->fences) {
        if (wait->role == FENCE_SIGNALS || known(fence_release(trace, wait)))
            continue;
        Job *job = &trace->jobs.items[wait->job];
        size_t next = VEC_COUNT_BELOW(*strays, MAX(job_start(job), job_ready(trace, job)));
        if (wait->producer != NONE || (next < strays->count && strays->items[next] <= job_released_by(job)))
            job->flags |= JOB_MAYBE_BLOCKED;
    }
    VEC_FREE(trace->stray_ends);
}

struct FenceIndex {
    const Fence *fences;
    size_t fence_count, timeline_count;
    TimelineIndex *timelines;
    KeyedVec waits; /* that have no producer yet: unwrapped value -> fence */
};

FenceIndex *fence_index_new(const Trace *trace)
{
    TimelineIndex *indexes = allocate(trace->timelines.count, sizeof *indexes);
    for (size_t i = 0; i < trace->timelines.count; i++) {
        const FenceTimeline *timeline = &trace->timelines.items[i];
        indexes[i].finished =
            timeline->kind == FENCE_DMA ? trace_find_timeline(trace, FENCE_DMA, timeline->id + 1) : NONE;
    }
    FenceIndex *made = allocate(1, sizeof *made);
    *made = (FenceIndex){trace->fences.items, trace->fences.count, trace->timelines.count, indexes, {0}};
    return made;
}

void *fence_index_fill(void *argument)
{
    FenceIndex *made = argument;
    TimelineIndex *indexes = made->timelines;
    for (size_t i = 0; i < made->fence_count; i++) {
        TimelineIndex *index = &indexes[made->fences[i].timeline];
        if (!is_unresolved(&made->fences[i]))
            continue;
        index->awaited = true;
        if (index->finished != NONE)
            indexes[index->finished].awaited = true;
    }
    for (uint32_t i = 0; i < made->fence_count; i++) {
        const Fence *fence = &made->fences[i];
        TimelineIndex *index = &indexes[fence->timeline];
        if (is_unresolved(fence))
            VEC_PUSH(made->waits, (Keyed){follow(index, fence->value), i});
        else if (fence->role == FENCE_SIGNALS && index->awaited)
            VEC_PUSH(index->signals, (Keyed){follow(index, fence->value), fence->job});
    }
    for (size_t i = 0; i < made->timeline_count; i++)
        order_signals(&indexes[i]);
    return NULL;
}

void resolve_fences(Trace *trace, FenceIndex *fences)
{
    TimelineIndex *indexes = fences->timelines;
    VEC_EACH(const Keyed, entry, fences->waits) {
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

    doubt_endless_waits(trace);

    for (size_t i = 0; i < trace->timelines.count; i++)
        VEC_FREE(indexes[i].signals);
    free(indexes);
    VEC_FREE(fences->waits);
    free(fences);
}
