/*
 *   chunks --decode--> batches --merge--> parcels --deliver--> the sink
 *
 * The caller merges. Any thread decodes, and one at a time delivers. A thread that must wait does those too.
 */
#ifndef GPUGANTT_INPUT_CORE_PIPELINE_H
#define GPUGANTT_INPUT_CORE_PIPELINE_H

#include "parts.h"

typedef enum { TASK_QUEUED, TASK_RUNNING, TASK_DONE } TaskState;

typedef struct Task Task;

struct Task {
    Batch batch;
    ChunkPart part; /* a copy, since the list may grow */
    TaskState state;
    Task *next_queued;   /* or next free */
    Task *next_in_order; /* for the caller's use */
};

enum { PARCEL_RECORDS = 4096, PARCEL_TASKS = 8 };

typedef struct {
    const Record *record;
    uint32_t chunk;
} ParcelItem;

/* Records in order of time. They stay in their batches. */
typedef struct {
    size_t count, spent_count;
    ParcelItem items[PARCEL_RECORDS];
    Task *spent[PARCEL_TASKS]; /* whose last record is here; they are released after it */
} Parcel;

typedef struct Pipeline Pipeline;

Pipeline *pipeline_start(Capture *capture, const Demand *demand, RecordSink sink);
unsigned pipeline_threads(const Pipeline *pipeline);
Task *pipeline_request(Pipeline *pipeline, ChunkPart part);
void pipeline_await(Pipeline *pipeline, Task *task);
void pipeline_release(Pipeline *pipeline, Task *task); /* of a task that was awaited */
Parcel *pipeline_parcel(Pipeline *pipeline);           /* the one to fill */
/* Both send it off, and are false once the sink has stopped. The second waits until all are delivered. */
bool pipeline_send(Pipeline *pipeline);
bool pipeline_drain(Pipeline *pipeline);
/* Frees every task. With `count_events`, adds what the threads saw to the capture's counts. */
void pipeline_stop(Pipeline *pipeline, bool count_events);

unsigned threads_allowed(const CaptureOptions *options); /* at least one */

#endif
