#include "flow.h"

#include <assert.h>
#include <pthread.h>

enum { KEPT_BYTES = (FLOW_CHUNKS + 2) * CHUNK_BYTES, RING_BYTES = KEPT_BYTES + STREAM_READ_BYTES };

struct Flow {
    HeldBytes held;
    Source input;
    ByteStreamOpener *open_stream;
    char *ring; /* with room for a draw after its end */
    _Atomic uint64_t drawn;
    atomic_bool is_dry; /* `drawn` then no longer changes */

    pthread_mutex_t lock; /* is held to draw, and guards all below */
    ByteStream *stream;   /* NULL once it is finished */
    bool has_copy;
    Spool spool;          /* with no copy, it only holds the flow to its limit */
    CaptureOptions quiet; /* any thread may fill the spool, so it reports no progress */
    Error error;
};

static void close_stream(Flow *flow)
{
    if (flow->stream)
        flow->stream->close(flow->stream);
    free(flow->ring);
    flow->stream = NULL;
    flow->ring = NULL;
}

static void start(Flow *flow)
{
    close_stream(flow);
    flow->stream = flow->open_stream(&flow->input);
    flow->ring = reallocate(NULL, RING_BYTES + STREAM_READ_BYTES, 1);
    flow->drawn = 0;
    flow->is_dry = false;
}

static bool keep(Flow *flow, const char *bytes, size_t length)
{
    if (!flow->has_copy)
        return spool_allows(&flow->spool, flow->drawn);
    text_append(&flow->spool.pending, bytes, length);
    return spool_drain(&flow->spool);
}

static void draw(Flow *flow)
{
    size_t at = (size_t)(flow->drawn % RING_BYTES);
    size_t length = flow->stream->draw(flow->stream, flow->ring + at);
    if (at + length > RING_BYTES)
        memcpy(flow->ring, flow->ring + RING_BYTES, at + length - RING_BYTES);
    flow->drawn += length;
    flow->is_dry = length == 0 || !keep(flow, flow->ring + at, length);
}

void flow_draw_to(Flow *flow, uint64_t end)
{
    while (flow->drawn < end && !flow->is_dry) {
        pthread_mutex_lock(&flow->lock);
        if (flow->drawn < end && !flow->is_dry)
            draw(flow);
        pthread_mutex_unlock(&flow->lock);
    }
}

/* Copies without the lock: what a reader may still want is never drawn over. */
static size_t read_flow(HeldBytes *held, uint64_t offset, void *buffer, size_t length)
{
    Flow *flow = (Flow *)held;
    flow_draw_to(flow, offset + length);
    uint64_t drawn = flow->drawn;
    assert(flow->ring && offset + KEPT_BYTES >= drawn);
    length = offset < drawn ? (size_t)MIN(length, drawn - offset) : 0;
    size_t at = (size_t)(offset % RING_BYTES);
    size_t before_wrap = MIN(length, RING_BYTES - at);
    memcpy(buffer, flow->ring + at, before_wrap);
    memcpy((char *)buffer + before_wrap, flow->ring, length - before_wrap);
    return length;
}

static void free_flow(HeldBytes *held)
{
    Flow *flow = (Flow *)held;
    close_stream(flow);
    flow->spool.failed = true;
    spool_close(&flow->spool);
    source_close(&flow->input);
    pthread_mutex_destroy(&flow->lock);
    free(flow);
}

Flow *flow_new(Source input, ByteStreamOpener *open_stream, uint64_t limit)
{
    Flow *flow = allocate(1, sizeof *flow);
    *flow =
        (Flow){.held = {read_flow, free_flow, 1},
               .input = input,
               .open_stream = open_stream,
               .spool = {.result = {.fd = -1, .name = input.name}, .limit = limit, .error = &flow->error}};
    pthread_mutex_init(&flow->lock, NULL);
    start(flow);
    return flow;
}

Source flow_source(Flow *flow)
{
    return (Source){.fd = -1, .size = OPEN_END, .name = flow->input.name, .held = &flow->held};
}

uint64_t flow_size(const Flow *flow)
{
    return flow->is_dry ? flow->drawn : OPEN_END;
}

void flow_start_copy(Flow *flow, const CaptureOptions *options)
{
    if (!flow->stream || flow->drawn > RING_BYTES)
        start(flow);
    flow->has_copy = true;
    flow->quiet.threads = options->threads;
    flow->spool = spool_open(flow->input.name, flow->spool.limit, &flow->quiet, &flow->error);
    text_append(&flow->spool.pending, flow->ring, (size_t)flow->drawn);
}

bool flow_has_copy(const Flow *flow)
{
    return flow->has_copy;
}

bool flow_finish(Flow *flow, Damage *damage, Error *error)
{
    assert(flow->is_dry && !flow->has_copy);
    *damage = flow->stream->damage;
    close_stream(flow);
    if (flow->spool.failed)
        *error = flow->error;
    return !flow->spool.failed;
}

Spool flow_spool_to_file(Flow *flow, const CaptureOptions *options, Error *error)
{
    if (!flow->has_copy)
        flow_start_copy(flow, options);
    Spool spool = flow->spool;
    flow->spool = (Spool){.result.fd = -1};
    if (spool.failed)
        *error = flow->error;
    spool.options = options;
    spool.error = error;
    spool_pour(&spool, flow->stream);
    close_stream(flow);
    return spool;
}
