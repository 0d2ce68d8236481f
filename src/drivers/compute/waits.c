/*
 * An event stands for all that its stream was given before it was recorded. A stream that waits for one holds
 * back its next job, which is a fence. A thread that waits for an event, a stream or a device waits for the
 * last of those jobs to end.
 */
#include "cuda.h"

/* By how much a job may seem to end after the call that waited for it, since the two have different clocks.
 */
#define CLOCK_SLACK (50 * MICROSECOND)

/* An event may stand for another's, by way of a stream that only waits. Longer chains are left in doubt. */
enum { MOST_FOLLOWED_WAITS = 16 };

/* How many of the stream's jobs were launched before the call with this id. */
static size_t launched_before(const Trace *trace, const GpuStream *stream, int64_t correlation)
{
    size_t low = 0;
    for (size_t high = stream->jobs.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if ((int64_t)job_driver_id(trace, &trace->jobs.items[stream->jobs.items[middle]]) < correlation)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t ended_by(const Trace *trace, const GpuStream *stream, Nanos time)
{
    size_t low = 0;
    for (size_t high = stream->jobs.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        Nanos end = trace->jobs.items[stream->jobs.items[middle]].end;
        if (known(end) && end <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* NONE for a stream with no jobs. An event may have been recorded on another device of the process. */
static uint32_t find_stream(const Cuda *cuda, const Sync *sync, uint32_t number)
{
    uint32_t found = NONE;
    VEC_EACH(const uint32_t, place, cuda->scopes.items[sync->scope].streams) {
        const GpuStream *stream = &cuda->streams.items[*place];
        if (stream->number == number && stream->jobs.count &&
            (found == NONE || stream->device == sync->device))
            found = *place;
    }
    return found;
}

/* Has the job signal a fence, and returns that fence's timeline. */
static uint32_t signal_end(Trace *trace, const GpuStream *stream, uint32_t job)
{
    uint32_t timeline = trace_timeline(trace, FENCE_STREAM, key_of_pair(stream->device, stream->number));
    trace_append_fence(trace, job_driver_id(trace, &trace->jobs.items[job]), timeline, FENCE_SIGNALS, job,
                       NONE);
    return timeline;
}

/* Makes the job wait for what the sync's event stands for. False when some of that is unknown. */
static bool wait_for_event(Trace *trace, const Cuda *cuda, const Sync *first, uint32_t job)
{
    const Sync *pending[MOST_FOLLOWED_WAITS] = {first};
    bool is_known = true;
    for (size_t next = 0, count = 1; next < count; next++) {
        const Sync *sync = pending[next];
        if (sync->record_stream == NONE || !known(sync->record_correlation)) {
            is_known = false;
            continue;
        }
        uint32_t place = find_stream(cuda, sync, sync->record_stream);
        const GpuStream *stream = place == NONE ? NULL : &cuda->streams.items[place];
        size_t before = stream ? launched_before(trace, stream, sync->record_correlation) : 0;
        int64_t since = 0;
        if (before) {
            uint32_t producer = stream->jobs.items[before - 1];
            uint64_t value = job_driver_id(trace, &trace->jobs.items[producer]);
            since = (int64_t)value;
            if (producer != job && stream->block != trace->jobs.items[job].block)
                trace_append_fence(trace, value, signal_end(trace, stream, producer), FENCE_WAITS, job,
                                   producer);
        }
        uint32_t list = map_get(&cuda->wait_places, sync->scope, sync->record_stream);
        if (list == NONE)
            continue;
        const KeyedVec waits = cuda->waits.items[list];
        size_t end = VEC_COUNT_BELOW(waits, sync->record_correlation);
        size_t i = VEC_COUNT_BELOW(waits, since);
        for (; i < end && count < MOST_FOLLOWED_WAITS; i++)
            pending[count++] = &cuda->syncs.items[waits.items[i].index];
        is_known &= i >= end;
    }
    return is_known;
}

static uint32_t next_job(const Trace *trace, const GpuStream *stream, int64_t correlation)
{
    size_t before = launched_before(trace, stream, correlation);
    return before < stream->jobs.count ? stream->jobs.items[before] : NONE;
}

static void link_stream_waits(Trace *trace, Cuda *cuda)
{
    for (uint32_t i = 0; i < cuda->syncs.count; i++) {
        const Sync *sync = &cuda->syncs.items[i];
        if (sync->kind != CALL_STREAM_WAIT)
            continue;
        uint32_t *list = map_slot(&cuda->wait_places, sync->scope, sync->stream);
        *list = MIN(*list, (uint32_t)cuda->waits.count);
        VEC_COVER(cuda->waits, *list);
        VEC_PUSH(cuda->waits.items[*list], (Keyed){sync->correlation, i});
    }
    VEC_EACH(KeyedVec, waits, cuda->waits)
        sort_keyed(waits->items, waits->count);
    VEC_EACH(const Sync, sync, cuda->syncs) {
        uint32_t stream = sync->kind == CALL_STREAM_WAIT ? find_stream(cuda, sync, sync->stream) : NONE;
        uint32_t job =
            stream == NONE ? NONE : next_job(trace, &cuda->streams.items[stream], sync->correlation);
        if (job != NONE && !wait_for_event(trace, cuda, sync, job))
            trace->jobs.items[job].flags |= JOB_MAYBE_BLOCKED;
    }
}

/* The call alone does not even say which stream waits. */
static void doubt_next_jobs(Trace *trace, const Cuda *cuda, const ApiCall *call)
{
    VEC_EACH(const uint32_t, stream, cuda->scopes.items[call->scope].streams) {
        uint32_t job = next_job(trace, &cuda->streams.items[*stream], call->correlation);
        if (job != NONE)
            trace->jobs.items[job].flags |= JOB_MAYBE_BLOCKED;
    }
}

typedef struct {
    const GpuStream *stream;
    uint32_t job; /* or NONE */
    bool is_inferred;
} Awaited;

static Awaited last_before(const Trace *trace, const Cuda *cuda, uint32_t place, int64_t correlation)
{
    const GpuStream *stream = place == NONE ? NULL : &cuda->streams.items[place];
    size_t before = stream ? launched_before(trace, stream, correlation) : 0;
    return (Awaited){stream, before ? stream->jobs.items[before - 1] : NONE, false};
}

/* Of the jobs that the call may have waited for, the one whose end is nearest to its return. */
static Awaited nearest_end(const Trace *trace, const Cuda *cuda, const ApiCall *call, uint32_t device)
{
    Awaited best = {NULL, NONE, call->kind != CALL_DEVICE_SYNC};
    Nanos least = INT64_MAX;
    VEC_EACH(const uint32_t, place, cuda->scopes.items[call->scope].streams) {
        const GpuStream *stream = &cuda->streams.items[*place];
        size_t count = launched_before(trace, stream, call->correlation);
        if (call->kind == CALL_EVENT_SYNC) /* the others wait until a stream is drained */
            count = MIN(count, ended_by(trace, stream, call->when.end));
        Nanos end = count ? trace->jobs.items[stream->jobs.items[count - 1]].end : UNKNOWN;
        if (end <= call->when.begin || end > call->when.end + CLOCK_SLACK ||
            (device != NONE && stream->device != device) || llabs(end - call->when.end) >= least)
            continue;
        least = llabs(end - call->when.end);
        best.stream = stream;
        best.job = stream->jobs.items[count - 1];
    }
    return best;
}

/* Even an asynchronous copy blocks where the host's memory is pageable. ROCm does not say when it is. */
static bool copy_blocks(const Trace *trace, const ApiCall *call, uint32_t index)
{
    const Job *job = &trace->jobs.items[index];
    const char *name = job_detail(trace, index)->name;
    if (call->kind == CALL_BLOCKING_COPY || strstr(name, "Pageable"))
        return job->begin < call->when.end;
    return strstr(name, "Host") && job->end <= call->when.end;
}

static Awaited own_copy(const Trace *trace, const Cuda *cuda, const ApiCall *call)
{
    VEC_EACH(const uint32_t, place, cuda->scopes.items[call->scope].streams) {
        Awaited found = last_before(trace, cuda, *place, call->correlation + 1);
        if (found.job != NONE && trace->jobs.items[found.job].enqueue == call->when.begin &&
            copy_blocks(trace, call, found.job))
            return found;
    }
    return (Awaited){.job = NONE};
}

static Awaited awaited_by(const Trace *trace, const Cuda *cuda, const ApiCall *call)
{
    const Sync *sync = call->sync == NONE ? NULL : &cuda->syncs.items[call->sync];
    if (call->kind == CALL_ASYNC_COPY || call->kind == CALL_BLOCKING_COPY)
        return own_copy(trace, cuda, call);
    if (sync && sync->kind == CALL_STREAM_SYNC && sync->stream != NONE)
        return last_before(trace, cuda, find_stream(cuda, sync, sync->stream), call->correlation);
    if (sync && sync->kind == CALL_EVENT_SYNC && sync->record_stream != NONE &&
        known(sync->record_correlation))
        return last_before(trace, cuda, find_stream(cuda, sync, sync->record_stream),
                           sync->record_correlation);
    return nearest_end(trace, cuda, call, sync && sync->kind == CALL_DEVICE_SYNC ? sync->device : NONE);
}

static void link_thread_wait(Trace *trace, const Cuda *cuda, const ApiCall *call)
{
    Awaited awaited = awaited_by(trace, cuda, call);
    const Job *job = awaited.job == NONE ? NULL : &trace->jobs.items[awaited.job];
    if (!job || (known(job->end) && job->end <= call->when.begin) || call->when.end == call->when.begin)
        return;
    Lane *lane = trace_lane(trace, (Lane){.kind = LANE_FENCE_WAIT, .thread = call->thread});
    /* The runtime's call and the driver's nest, and the outer one is kept. */
    if (lane->marks.count && MAX(VEC_LAST(lane->marks).begin, VEC_LAST(lane->marks).end) > call->when.begin)
        return;
    if (call->lacks_end)
        VEC_PUSH(lane->unfinished, (int64_t)lane->marks.count);
    VEC_PUSH(lane->marks, (Mark){.begin = call->when.begin, .end = call->when.end, .label = call->name});
    VEC_PUSH(lane->fences,
             (AwaitedFence){job_driver_id(trace, job), signal_end(trace, awaited.stream, awaited.job),
                            awaited.job, awaited.is_inferred});
}

void cuda_link_waits(Linker *linker, Cuda *cuda)
{
    Trace *trace = linker->trace;
    for (uint32_t i = 0; i < cuda->syncs.count; i++) {
        uint32_t call = cuda_find_call(cuda, cuda->syncs.items[i].scope, cuda->syncs.items[i].correlation);
        if (call != NONE)
            cuda->calls.items[call].sync = i;
    }
    link_stream_waits(trace, cuda);
    VEC_EACH(const ApiCall, call, cuda->calls) {
        if (call->kind == CALL_STREAM_WAIT && call->sync == NONE)
            doubt_next_jobs(trace, cuda, call);
        else if (call->kind != CALL_OTHER && call->kind != CALL_LAUNCH && call->kind != CALL_ALLOCATE &&
                 call->kind != CALL_STREAM_WAIT)
            link_thread_wait(trace, cuda, call);
    }
}
