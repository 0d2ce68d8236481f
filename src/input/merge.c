/*
 * Merges the batches of all streams by time.
 *
 * The first read trusts each stream to be in order, and keeps only a chunk or two of it open. If that proves
 * wrong, it reads on only to learn when each chunk starts. A second read then opens each chunk when the
 * merge reaches that time, which sorts any input and holds only the chunks that overlap.
 */
#include "heap.h"
#include "pipeline.h"

#include "gpugantt/sort.h"

enum { TASKS_AHEAD_PER_THREAD = 12, PREFETCH_BYTES = 512 };

/* Chunks that are opened one after the other. */
typedef struct {
    const uint32_t *chunks; /* NULL when they are consecutive from `first` */
    uint32_t first, count, requested;
    Task *oldest, *newest; /* requested and not yet opened */
} Queue;

typedef struct {
    Capture *capture;
    Pipeline *pipeline;
    Queue *queues;
    RunHeap heap;
    Nanos now;
    bool out_of_order;
    size_t opened;
} Merge;

IndexVec chunks_by_time(const Capture *capture, Interval range)
{
    KeyedVec order = {0};
    for (uint32_t i = 0; i < capture->chunks.count; i++) {
        const Chunk *chunk = &capture->chunks.items[i];
        if (chunk->events && chunk->span.end >= range.begin && chunk->span.begin < range.end)
            VEC_PUSH(order, (Keyed){chunk->span.begin, i});
    }
    sort_keyed(order.items, order.count);
    IndexVec chunks = {0};
    VEC_EACH(const Keyed, entry, order)
        VEC_PUSH(chunks, entry->index);
    VEC_FREE(order);
    return chunks;
}

static void request_next(Merge *merge, Queue *queue)
{
    if (queue->requested == queue->count)
        return;
    uint32_t chunk = queue->chunks ? queue->chunks[queue->requested] : queue->first + queue->requested;
    queue->requested++;
    Task *task = pipeline_request(merge->pipeline, chunk);
    *(queue->oldest ? &queue->newest->next_in_order : &queue->oldest) = task;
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
        tally_batch(capture, task->chunk, &task->batch);
    if (capture->options.progress)
        capture->options.progress(capture->options.progress_context, capture->indexed ? "sorting" : "reading",
                                  ++merge->opened, capture->chunks.count);
    bool has_records = task->batch.records.count > 0;
    merge->out_of_order |= has_records && !capture->indexed && record_at(task, 0)->time < merge->now;
    if (!has_records || merge->out_of_order) {
        pipeline_release(merge->pipeline, task);
        return false;
    }
    heap_push(&merge->heap, (Run){record_at(task, 0)->time, task->chunk, 0, task});
    return true;
}

static void open_next_with_records(Merge *merge, Queue *queue)
{
    while (queue->oldest && !open_chunk(merge, queue))
        continue;
}

static void open_chunks_now_due(Merge *merge, Queue *queue)
{
    const Chunk *chunks = merge->capture->chunks.items;
    while (queue->oldest &&
           (merge->heap.count == 0 || chunks[queue->oldest->chunk].span.begin <= merge->heap.items[0].time))
        open_chunk(merge, queue);
}

static ReadResult deliver(Merge *merge, RecordSink sink)
{
    const Capture *capture = merge->capture;
    while (!merge->out_of_order) {
        if (capture->indexed)
            open_chunks_now_due(merge, merge->queues);
        if (merge->heap.count == 0)
            return READ_DONE;
        Run *run = &merge->heap.items[0];
        Task *task = run->owner;
        const Record *record = record_at(task, run->next);
        uint32_t stream = capture->chunks.items[task->chunk].stream;
        __builtin_prefetch((const char *)record + PREFETCH_BYTES); /* another core wrote it */
        merge->now = MAX(merge->now, record->time);
        /* What another buffer lost was never part of a job. */
        bool wanted =
            record->event != LOSS_EVENT || capture->streams.items[stream].buffer->facts.has_job_events;
        if (wanted && !sink.take(sink.context, record, task->chunk))
            return READ_STOPPED;
        run->next += record->words;
        if (run->next < task->batch.records.count) {
            run->time = record_at(task, run->next)->time;
            heap_sink_first(&merge->heap);
            continue;
        }
        heap_pop(&merge->heap);
        pipeline_release(merge->pipeline, task);
        if (!capture->indexed)
            open_next_with_records(merge, &merge->queues[stream]);
    }
    return READ_AGAIN;
}

static ReadResult read_streams(Merge *merge, RecordSink sink, size_t ahead)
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
        if (capture->streams.items[i].buffer->is_text)
            open_next_with_records(merge, &merge->queues[i]);
    }
    ReadResult result = deliver(merge, sink);
    for (size_t i = 0; i < count && result == READ_AGAIN; i++)
        open_next_with_records(merge, &merge->queues[i]);
    return result;
}

static ReadResult read_by_index(Merge *merge, RecordSink sink, size_t ahead)
{
    IndexVec chunks = chunks_by_time(merge->capture, ALL_TIME);
    merge->queues[0] = (Queue){.chunks = chunks.items, .count = (uint32_t)chunks.count};
    while (ahead--)
        request_next(merge, merge->queues);
    ReadResult result = deliver(merge, sink);
    VEC_FREE(chunks);
    return result;
}

ReadResult capture_read(Capture *capture, RecordSink sink)
{
    Merge merge = {.capture = capture,
                   .pipeline = pipeline_start(capture),
                   .queues = allocate(capture->streams.count, sizeof(Queue)),
                   .now = -TIME_LIMIT};
    size_t ahead = (size_t)TASKS_AHEAD_PER_THREAD * pipeline_threads(merge.pipeline);
    ReadResult result = (capture->indexed ? read_by_index : read_streams)(&merge, sink, ahead);
    /* After a stop, the threads have counted an arbitrary number of chunks ahead. */
    pipeline_stop(merge.pipeline, !capture->indexed && result != READ_STOPPED);
    capture->indexed = true;
    VEC_FREE(merge.heap);
    free(merge.queues);
    return result;
}
