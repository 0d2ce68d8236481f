/* Decodes chunks ahead of the merge, on every core. The thread that waits for a batch decodes too. */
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

typedef struct Pipeline Pipeline;

Pipeline *pipeline_start(Capture *capture, const Demand *demand);
unsigned pipeline_threads(const Pipeline *pipeline);
Task *pipeline_request(Pipeline *pipeline, ChunkPart part);
void pipeline_await(Pipeline *pipeline, Task *task);
void pipeline_release(Pipeline *pipeline, Task *task); /* of a task that was awaited */
/* Frees every task. With `count_events`, adds what the threads saw to the capture's counts. */
void pipeline_stop(Pipeline *pipeline, bool count_events);

unsigned threads_allowed(const CaptureOptions *options); /* at least one */

#endif
