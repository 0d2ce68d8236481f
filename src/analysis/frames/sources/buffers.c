/* Frames that are buffers: a series for each layer that a process queues them for, and one of the
 * compositor's. */
#include "sources.h"

typedef struct {
    Search *search;
    const Client *client;
    IndexVec buffer_of_job; /* by place among the client's jobs: a place among its buffers, or NONE */
} Queuer;

static const QueuedBuffer *buffer_at(const Queuer *queuer, size_t place)
{
    return &queuer->search->trace->drawing.buffers.items[queuer->client->buffers.items[place]];
}

/*
 * A job is for the next buffer that its thread queues, or any thread if its own queues none. One whose
 * enqueue is not logged may reach the GPU after its buffer is queued.
 */
static void deal_jobs(Queuer *queuer)
{
    enum { MOST_LAYERS = 16 };
    const Trace *trace = queuer->search->trace;
    size_t count = queuer->client->buffers.count;
    size_t next = 0;
    VEC_EACH(const uint32_t, index, queuer->client->jobs) {
        const Job *job = &trace->jobs.items[*index];
        Nanos start = job_start(job);
        while (next < count && buffer_at(queuer, next)->when.end < start)
            next++;
        size_t place = next;
        while (place < MIN(count, next + MOST_LAYERS) &&
               buffer_at(queuer, place)->last_thread != thread_of_job(trace, job))
            place++;
        place = place < MIN(count, next + MOST_LAYERS) ? place : next;
        const QueuedBuffer *buffer = place < count ? buffer_at(queuer, place) : NULL;
        bool is_its = buffer && start >= buffer->when.begin - (buffer->has_start ? 0 : LONGEST_FRAME);
        bool is_of_last = next && !known(job->enqueue) && (!buffer || start < buffer->when.begin) &&
                          start - buffer_at(queuer, next - 1)->when.end < USUAL_REFRESH;
        VEC_PUSH(queuer->buffer_of_job, is_of_last ? (uint32_t)next - 1 : is_its ? (uint32_t)place : NONE);
    }
}

static DraftFrames frames_of_buffers(const Queuer *queuer, const IndexVec *members, Int64Vec *times)
{
    VEC_EACH(const uint32_t, place, *members)
        VEC_PUSH(*times, buffer_at(queuer, *place)->when.begin);
    DraftFrames frames = open_frames(queuer->search, times, NONE);
    Map places = {0};
    times->count = 0;
    for (uint32_t i = 0; i < members->count; i++) {
        const QueuedBuffer *buffer = buffer_at(queuer, members->items[i]);
        FrameFacts *facts = draft_facts(&frames, i);
        facts->buffer = buffer;
        facts->input = buffer->input;
        facts->presented = buffer->presented;
        facts->handed_over = frames.handoffs[i] = frames.items[i].when.end = buffer->when.end;
        frames.items[i].thread = buffer->last_thread;
        frames.items[i].is_open = buffer->is_unfinished;
        if (!buffer->is_discarded && !buffer->is_unfinished)
            VEC_PUSH(*times, known(buffer->latched) ? buffer->latched
                             : buffer->has_start    ? buffer->when.begin
                                                    : buffer->queued);
        if (queuer->buffer_of_job.count)
            map_put(&places, members->items[i], 0, i);
    }
    sort_values(times->items, times->count);
    for (size_t i = 0; i < queuer->buffer_of_job.count; i++) {
        uint32_t place = map_get(&places, queuer->buffer_of_job.items[i], 0);
        if (place != NONE)
            draft_add_job(queuer->search, &frames, place, queuer->client->jobs.items[i]);
    }
    map_free(&places);
    add_gpu_fences(queuer->search->trace, queuer->client, &frames);
    return frames;
}

bool add_buffers(Search *search, const Client *client)
{
    Queuer queuer = {search, client, {0}};
    Layers layers = {0};
    for (uint32_t i = 0; i < client->buffers.count; i++)
        VEC_PUSH(*layer_members(&layers, buffer_at(&queuer, i)->layer), i);
    if (client->buffers.count)
        deal_jobs(&queuer);
    VEC_EACH(const LayerMembers, layer, layers.list) {
        const QueuedBuffer *sample = buffer_at(&queuer, VEC_LAST(layer->members));
        FrameSeries series = series_of_client(search->trace, client, EVIDENCE_BUFFERS, sample->first_thread);
        series.is_compositor = sample->is_composition;
        series.source = sample->is_composition ? "compositions" : "queued buffers";
        if (layer->name && (layers.list.count > 1 || client->reported.count))
            series.name = series_named(search->trace->strings, series.comm, layer->name, &layers);
        Int64Vec times = {0};
        add_series(search, series, &times, frames_of_buffers(&queuer, &layer->members, &times));
        VEC_FREE(times);
    }
    layers_free(&layers);
    VEC_FREE(queuer.buffer_of_job);
    return client->buffers.count > 0;
}
