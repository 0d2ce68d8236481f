#include "pipeline.h"

#include "input/formats/text/lines.h"
#include "input/unwrap/flow.h"
#include "tally.h"

#include <pthread.h>
#include <sched.h>

/* Linking is serial and costs about as much as decoding, so more threads only wait for it. */
enum { MOST_DEFAULT_THREADS = 16 };
enum { PARCELS = 8 };

typedef struct {
    Pipeline *pipeline;
    pthread_t thread;
    Worker *worker;
} Helper;

struct Pipeline {
    Capture *capture;
    pthread_mutex_t lock; /* guards the queue, every task's state, and the next three lines */
    pthread_cond_t queued, done;
    Task *first_queued, *last_queued;
    bool stopping;
    bool is_delivering, is_refused;
    uint64_t sent, delivered; /* parcels */
    Parcel parcels[PARCELS];  /* a ring */
    RecordSink sink;
    Task *free_tasks;
    VEC(Task *) all_tasks;
    Helper *helpers; /* the first is the calling thread */
    unsigned threads;
    uint64_t drawn_to; /* by the second of them */
};

static void unqueue(Pipeline *pipeline, Task *task)
{
    Task *previous = NULL;
    for (Task *other = pipeline->first_queued; other && other != task; other = other->next_queued)
        previous = other;
    if (previous)
        previous->next_queued = task->next_queued;
    else
        pipeline->first_queued = task->next_queued;
    if (pipeline->last_queued == task)
        pipeline->last_queued = previous;
}

/* Called with the lock held, which it gives up while it decodes. */
static void run(Pipeline *pipeline, Task *task, Worker *worker)
{
    unqueue(pipeline, task);
    task->state = TASK_RUNNING;
    pthread_mutex_unlock(&pipeline->lock);
    worker->demand.when = task->part.wanted;
    batch_decode(&task->batch, worker, &task->part.place);
    pthread_mutex_lock(&pipeline->lock);
    task->state = TASK_DONE;
    pthread_cond_signal(&pipeline->done);
}

static bool may_deliver(const Pipeline *pipeline)
{
    return pipeline->delivered < pipeline->sent && !pipeline->is_delivering;
}

/* Called as run() is. */
static void deliver(Pipeline *pipeline)
{
    enum { RECORDS_AHEAD = 16 }; /* another core wrote them */
    const Parcel *parcel = &pipeline->parcels[pipeline->delivered % PARCELS];
    const RecordSink sink = pipeline->sink;
    bool is_taken = !pipeline->is_refused;
    pipeline->is_delivering = true;
    pthread_mutex_unlock(&pipeline->lock);
    for (size_t i = 0, count = parcel->count; i < count && is_taken; i++) {
        const char *ahead = (const char *)parcel->items[MIN(i + RECORDS_AHEAD, count - 1)].record;
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + sizeof(Record) + MAX_FIELDS / 2 * sizeof(Value));
        is_taken = sink.take(sink.context, parcel->items[i].record, parcel->items[i].chunk);
    }
    pthread_mutex_lock(&pipeline->lock);
    pipeline->is_delivering = false;
    pipeline->is_refused = !is_taken;
    pipeline->delivered++;
    pthread_cond_signal(&pipeline->done);
}

/*
 * Unpacks what the queued tasks will read, and says whether there was any. It is a tenth faster when one
 * thread does that, and keeps the window in its core's cache. Called as run() is.
 */
static bool draw_ahead(Pipeline *pipeline)
{
    const Task *last = pipeline->last_queued;
    if (!pipeline->capture->flow || !last || last->part.place.offset < pipeline->drawn_to)
        return false;
    pipeline->drawn_to = last->part.place.offset + last->part.place.size;
    pthread_mutex_unlock(&pipeline->lock);
    flow_draw_to(pipeline->capture->flow, pipeline->drawn_to + USUAL_OVERHANG);
    pthread_mutex_lock(&pipeline->lock);
    return true;
}

static void *help(void *argument)
{
    Helper *helper = argument;
    Pipeline *pipeline = helper->pipeline;
    pthread_mutex_lock(&pipeline->lock);
    while (!pipeline->stopping) {
        if (helper == &pipeline->helpers[1] && draw_ahead(pipeline))
            continue;
        if (may_deliver(pipeline))
            deliver(pipeline);
        else if (pipeline->first_queued)
            run(pipeline, pipeline->first_queued, helper->worker);
        else
            pthread_cond_wait(&pipeline->queued, &pipeline->lock);
    }
    pthread_mutex_unlock(&pipeline->lock);
    return NULL;
}

unsigned threads_allowed(const CaptureOptions *options)
{
    unsigned threads = options->threads;
    cpu_set_t allowed;
    if (threads == 0 && sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        threads = (unsigned)MIN(CPU_COUNT(&allowed), MOST_DEFAULT_THREADS);
    return MAX(threads, 1);
}

static unsigned wanted_threads(const Capture *capture)
{
    unsigned threads = threads_allowed(&capture->options);
    return (unsigned)MAX(MIN(threads, capture->flow ? FLOW_CHUNKS : capture->chunks.count), 1);
}

Pipeline *pipeline_start(Capture *capture, const Demand *demand, RecordSink sink)
{
    Pipeline *pipeline = allocate(1, sizeof *pipeline);
    unsigned wanted = wanted_threads(capture);
    pipeline->capture = capture;
    pipeline->sink = sink;
    pipeline->helpers = allocate(wanted, sizeof *pipeline->helpers);
    pthread_mutex_init(&pipeline->lock, NULL);
    pthread_cond_init(&pipeline->queued, NULL);
    pthread_cond_init(&pipeline->done, NULL);
    for (; pipeline->threads < wanted; pipeline->threads++) {
        Helper *helper = &pipeline->helpers[pipeline->threads];
        helper->pipeline = pipeline;
        helper->worker = worker_new(capture);
        helper->worker->demand = *demand;
        if (pipeline->threads > 0 && pthread_create(&helper->thread, NULL, help, helper) != 0) {
            worker_free(helper->worker);
            break;
        }
    }
    return pipeline;
}

unsigned pipeline_threads(const Pipeline *pipeline)
{
    return pipeline->threads;
}

Task *pipeline_request(Pipeline *pipeline, ChunkPart part)
{
    Task *task = pipeline->free_tasks;
    if (task) {
        pipeline->free_tasks = task->next_queued;
    } else {
        task = allocate(1, sizeof *task);
        VEC_PUSH(pipeline->all_tasks, task);
    }
    task->part = part;
    task->next_queued = task->next_in_order = NULL;
    pthread_mutex_lock(&pipeline->lock);
    task->state = TASK_QUEUED;
    if (pipeline->last_queued)
        pipeline->last_queued->next_queued = task;
    else
        pipeline->first_queued = task;
    pipeline->last_queued = task;
    pthread_mutex_unlock(&pipeline->lock);
    pthread_cond_signal(&pipeline->queued);
    return task;
}

void pipeline_await(Pipeline *pipeline, Task *task)
{
    pthread_mutex_lock(&pipeline->lock);
    while (task->state != TASK_DONE) {
        Task *useful = task->state == TASK_QUEUED ? task : pipeline->first_queued;
        if (useful)
            run(pipeline, useful, pipeline->helpers[0].worker);
        else
            pthread_cond_wait(&pipeline->done, &pipeline->lock);
    }
    pthread_mutex_unlock(&pipeline->lock);
}

void pipeline_release(Pipeline *pipeline, Task *task)
{
    task->next_queued = pipeline->free_tasks;
    pipeline->free_tasks = task;
}

Parcel *pipeline_parcel(Pipeline *pipeline)
{
    return &pipeline->parcels[pipeline->sent % PARCELS];
}

/* Delivering is left to the others while there is something to decode, so that the sink keeps its cache. */
static bool send(Pipeline *pipeline, uint64_t most_undelivered)
{
    pthread_mutex_lock(&pipeline->lock);
    pipeline->sent++;
    if (most_undelivered && !pipeline->is_delivering)
        pthread_cond_signal(&pipeline->queued);
    while (pipeline->sent - pipeline->delivered > most_undelivered) {
        if (may_deliver(pipeline) && (!pipeline->first_queued || !most_undelivered))
            deliver(pipeline);
        else if (pipeline->first_queued)
            run(pipeline, pipeline->first_queued, pipeline->helpers[0].worker);
        else
            pthread_cond_wait(&pipeline->done, &pipeline->lock);
    }
    bool is_taken = !pipeline->is_refused;
    pthread_mutex_unlock(&pipeline->lock);
    Parcel *next = pipeline_parcel(pipeline);
    while (next->spent_count)
        pipeline_release(pipeline, next->spent[--next->spent_count]);
    next->count = 0;
    return is_taken;
}

bool pipeline_send(Pipeline *pipeline)
{
    return send(pipeline, pipeline->threads > 1 ? PARCELS - 1 : 0);
}

bool pipeline_drain(Pipeline *pipeline)
{
    return send(pipeline, 0);
}

void pipeline_stop(Pipeline *pipeline, bool count_events)
{
    pthread_mutex_lock(&pipeline->lock);
    pipeline->stopping = true;
    pthread_cond_broadcast(&pipeline->queued);
    pthread_mutex_unlock(&pipeline->lock);
    for (unsigned i = 1; i < pipeline->threads; i++)
        pthread_join(pipeline->helpers[i].thread, NULL);
    for (unsigned i = 0; i < pipeline->threads; i++) {
        if (count_events)
            tally_worker(pipeline->capture, pipeline->helpers[i].worker);
        worker_free(pipeline->helpers[i].worker);
    }
    VEC_EACH(Task *, task, pipeline->all_tasks) {
        batch_free(&(*task)->batch);
        free(*task);
    }
    VEC_FREE(pipeline->all_tasks);
    pthread_mutex_destroy(&pipeline->lock);
    pthread_cond_destroy(&pipeline->queued);
    pthread_cond_destroy(&pipeline->done);
    free(pipeline->helpers);
    free(pipeline);
}
