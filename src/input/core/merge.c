/*
 * Merges the batches of all streams by time.
 *
 * The first read trusts each stream to be in order, and keeps only a chunk or two of it open. If that proves
 * wrong, it reads on only to learn when each chunk starts. A second read then opens each chunk when the
 * merge reaches that time, which sorts any input and holds only the chunks that overlap.
 */
#include "pipeline.h"
#include "runs.h"
#include "streaming.h"
#include "tally.h"

#include "gpugantt/base/sort.h"

#include <assert.h>

enum { TASKS_AHEAD_PER_THREAD = 12, PREFETCH_BYTES = 512 };

/* Chunks that are opened one after the other. */
typedef struct {
    const ChunkPart *parts; /* NULL when they are whole chunks, from `first` on */
    uint32_t first, count, requested;
    Task *oldest, *newest; /* requested and not yet opened */
} Queue;

typedef struct {
    Capture *capture;
    Pipeline *pipeline;
    Queue *queues;
    Runs runs;
    Nanos now;
    bool out_of_order, failed;
    const Coverage *stretches;
    size_t opened, total; /* chunks; the total is 0 while they are still being added */
    Error *error;
} Merge;

IndexVec chunks_by_time(const Capture *capture, Interval range)
{
    KeyedVec order = {0};
    for (uint32_t i = 0; i < capture->chunks.count; i++) {
        const Chunk *chunk = &capture->chunks.items[i];
        if (range_has_events(chunk->range) && chunk->range.end >= range.begin &&
            chunk->range.begin < range.end)
            VEC_PUSH(order, (Keyed){chunk->range.begin, i});
    }
    sort_keyed(order.items, order.count);
    IndexVec chunks = {0};
    VEC_EACH(const Keyed, entry, order)
        VEC_PUSH(chunks, entry->index);
    VEC_FREE(order);
    return chunks;
}

const char *changed_file(const Capture *capture, const Chunk *place, const Batch *batch)
{
    bool same = batch->facts.events == place->events && batch->facts.range.end == place->range.end;
    return same ? NULL : capture->streams.items[place->stream].buffer->source->name;
}

static void request_next(Merge *merge, Queue *queue)
{
    queue->count += streaming_add_chunk(merge->capture);
    if (queue->requested == queue->count)
        return;
    const Capture *capture = merge->capture;
    uint32_t next = queue->first + queue->requested++;
    Task *task = pipeline_request(
        merge->pipeline,
        queue->parts ? queue->parts[next] : (ChunkPart){capture->chunks.items[next], next, capture->stretch});
    if (queue->oldest)
        queue->newest->next_in_order = task;
    else
        queue->oldest = task;
    queue->newest = task;
}

static const Record *record_at(const Task *task, uint32_t word)
{
    return (const Record *)(task->batch.records.items + word);
}

/* Opens the queue's next chunk. Returns whether it added records to the merge. */
static bool open_chunk(Merge *merge, Queue *queue)
{
    Capture *capture = merge->capture;
    Task *task = queue->oldest;
    queue->oldest = task->next_in_order;
    request_next(merge, queue);
    pipeline_await(merge->pipeline, task);
    if (!capture->indexed)
        tally_batch(capture, task->part.chunk, &task->batch);
    const char *changed = capture->indexed ? changed_file(capture, &task->part.place, &task->batch) : NULL;
    if (changed) {
        error_set(merge->error, "%s: the file changed while it was being read", changed);
        merge->failed = true;
    }
    uint64_t done = merge->total ? ++merge->opened : task->part.place.offset;
    merge->failed =
        merge->failed || !report_progress(&capture->options, "reading", done, merge->total, merge->error);
    bool has_records = task->batch.records.count > 0;
    merge->out_of_order |= has_records && !capture->indexed && record_at(task, 0)->time < merge->now;
    if (!has_records || merge->out_of_order) {
        pipeline_release(merge->pipeline, task);
        return false;
    }
    runs_add(&merge->runs, record_at(task, 0)->time, task->part.chunk, task);
    return true;
}

static void open_next_with_records(Merge *merge, Queue *queue)
{
    while (queue->oldest && !merge->failed && !open_chunk(merge, queue))
        continue;
}

static void open_chunks_now_due(Merge *merge, Queue *queue)
{
    while (queue->oldest && !merge->failed &&
           (merge->runs.count == 0 || queue->oldest->part.place.range.begin <= runs_first_time(&merge->runs)))
        open_chunk(merge, queue);
}

/* Merges until a chunk is used up, or one that is not open is due. False when the sink stops. */
static bool merge_open(Merge *merge)
{
    Runs *runs = &merge->runs;
    Parcel *parcel = pipeline_parcel(merge->pipeline);
    const Task *unopened = merge->capture->indexed ? merge->queues->oldest : NULL;
    Nanos until = unopened ? unopened->part.place.range.begin : INT64_MAX;
    Task *task;
    const Record *record;
    bool has_more;
    ParcelItem *item = parcel->items + parcel->count;
    const ParcelItem *full = parcel->items + PARCEL_RECORDS;
    do {
        Run *run = runs_first(runs);
        task = run->owner;
        const uint64_t *next = task->batch.records.items + run->next;
        const uint64_t *end = task->batch.records.items + task->batch.records.count;
        Nanos rival = runs_second_time(runs); /* a CPU mostly logs several events in a row */
        rival = MIN(rival, until);
        do {
            record = (const Record *)next;
            *item++ = (ParcelItem){record, run->chunk};
            prefetch_to_write((const char *)item + PREFETCH_BYTES);
            __builtin_prefetch((const char *)record + PREFETCH_BYTES); /* another core may have written it */
            next += record->words;
        } while (next < end && ((const Record *)next)->time < rival && item < full &&
                 record->event != LOSS_EVENT);
        run->next = (uint32_t)(next - task->batch.records.items);
        has_more = next < end;
        if (has_more)
            runs_advance(runs, ((const Record *)next)->time);
    } while (has_more && runs_first_time(runs) < until && item < full && record->event != LOSS_EVENT);
    parcel->count = (size_t)(item - parcel->items);
    bool is_loss = record->event == LOSS_EVENT;
    parcel->count -= is_loss && !interval_holds_time(task->part.wanted, record->time);
    uint32_t stream = task->part.place.stream;
    if (!has_more) {
        merge->now = MAX(merge->now, record->time);
        runs_remove_first(runs);
        parcel->spent[parcel->spent_count++] = task;
    }
    /* What a loss means depends on the chunks that have been opened, so none is until the sink has had it. */
    bool is_full = parcel->count == PARCEL_RECORDS || parcel->spent_count == PARCEL_TASKS;
    if (is_loss ? !pipeline_drain(merge->pipeline) : is_full && !pipeline_send(merge->pipeline))
        return false;
    if (!has_more && !merge->capture->indexed)
        open_next_with_records(merge, &merge->queues[stream]);
    return true;
}

static ReadResult merge_all(Merge *merge)
{
    while (!merge->out_of_order) {
        if (merge->capture->indexed)
            open_chunks_now_due(merge, merge->queues);
        if (merge->runs.count == 0 || merge->failed)
            break;
        if (!merge_open(merge))
            return READ_STOPPED;
    }
    return !pipeline_drain(merge->pipeline) ? READ_STOPPED : merge->out_of_order ? READ_AGAIN : READ_DONE;
}

static ReadResult read_streams(Merge *merge, size_t ahead)
{
    const Capture *capture = merge->capture;
    size_t count = capture->streams.count;
    for (size_t i = 0; i < count; i++) {
        const Stream *stream = &capture->streams.items[i];
        merge->queues[i] = (Queue){.first = stream->first_chunk, .count = stream->chunk_count};
    }
    for (size_t requested = 0; count && requested < MAX(ahead, count); requested++)
        request_next(merge, &merge->queues[requested % count]);
    for (size_t i = 0; i < count; i++) {
        open_next_with_records(merge, &merge->queues[i]);
        /* A second open chunk absorbs the small inversions that trace_pipe has. */
        if (capture->streams.items[i].slack)
            open_next_with_records(merge, &merge->queues[i]);
    }
    ReadResult result = merge_all(merge);
    for (size_t i = 0; i < count && result == READ_AGAIN; i++)
        open_next_with_records(merge, &merge->queues[i]);
    return result;
}

static ReadResult read_by_index(Merge *merge, size_t ahead)
{
    ChunkParts parts = chunk_parts(merge->capture, merge->stretches);
    merge->total = parts.count;
    merge->queues[0] = (Queue){.parts = parts.items, .count = (uint32_t)parts.count};
    while (ahead--)
        request_next(merge, merge->queues);
    ReadResult result = merge_all(merge);
    VEC_FREE(parts);
    return result;
}

/* A stream that answers "not yet" is read as far as it has been written. */
static bool list_chunks(Capture *capture, Error *error)
{
    capture->chunks.count = 0;
    for (uint32_t i = 0; i < capture->streams.count; i++) {
        Stream *stream = &capture->streams.items[i];
        stream->first_chunk = (uint32_t)capture->chunks.count;
        for (stream->position = stream->start; stream->position < stream->stop;) {
            Chunk chunk = {.stream = i, .range = NO_TIME};
            ChunkAnswer answer = stream->container->next_chunk(stream, &chunk, error);
            if (answer == CHUNK_FAILED)
                return false;
            if (answer != CHUNK_READY)
                break;
            assert(chunk.offset + chunk.size > stream->position);
            stream->position = chunk.offset + chunk.size;
            VEC_PUSH(capture->chunks, chunk);
        }
        stream->chunk_count = (uint32_t)capture->chunks.count - stream->first_chunk;
    }
    return true;
}

static ReadResult run_merge(Merge merge, const Demand *demand, RecordSink sink)
{
    Capture *capture = merge.capture;
    merge.pipeline = pipeline_start(capture, demand, sink);
    merge.queues = allocate(capture->streams.count, sizeof(Queue));
    merge.now = -TIME_LIMIT;
    merge.total = capture->chunks.count;
    size_t ahead = (size_t)TASKS_AHEAD_PER_THREAD * pipeline_threads(merge.pipeline);
    if (capture->flow) /* one more is requested before the oldest is awaited */
        ahead = MIN(ahead, FLOW_CHUNKS - 1);
    ReadResult result = (capture->indexed ? read_by_index : read_streams)(&merge, ahead);
    pipeline_stop(merge.pipeline, !capture->indexed);
    runs_free(&merge.runs);
    free(merge.queues);
    return merge.failed ? READ_FAILED : result;
}

ReadResult capture_read(Capture *capture, RecordSink sink, Error *error)
{
    if (!capture->indexed && !list_chunks(capture, error))
        return READ_FAILED;
    Demand demand = {.when = capture->stretch};
    for (size_t i = 0; i < capture->catalog->events.count; i++)
        demand.records[i] =
            capture->catalog->events.items[i]->role != ROLE_ON_DEMAND || capture->options.with_on_demand;
    Coverage stretch = {0};
    coverage_add(&stretch, capture->stretch);
    ReadResult result =
        run_merge((Merge){.capture = capture, .stretches = &stretch, .error = error}, &demand, sink);
    VEC_FREE(stretch);
    if (result != READ_DONE && result != READ_AGAIN)
        return result;
    if (!streaming_finish(capture, error))
        return READ_FAILED;
    tally_order(capture);
    VEC_FIT(capture->page_starts);
    capture->indexed = true;
    return result == READ_DONE || capture_spool_to_file(capture, error) ? result : READ_FAILED;
}

bool capture_reread(Capture *capture, const Coverage *stretches, RecordSink sink, Error *error)
{
    assert(capture->indexed && !capture->flow);
    Demand demand = {.has_names = true};
    for (size_t i = 0; i < capture->catalog->events.count; i++)
        demand.records[i] = capture->catalog->events.items[i]->role >= ROLE_REREAD;
    return run_merge((Merge){.capture = capture, .stretches = stretches, .error = error}, &demand, sink) ==
           READ_DONE;
}
