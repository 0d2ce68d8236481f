/*
 * SurfaceFlinger has a counter for each layer, of the buffers that wait there. It rises when one arrives, and
 * falls when one is latched or discarded. Until Android 11 a buffer arrives within the application's
 * queueBuffer. Since then it follows in a one-way transaction, and the counter's name says so.
 */
#include "android.h"

#define TRANSACTIONS "BufferTX - "
/* A buffer that has not arrived by then was merged into another transaction. */
#define LONGEST_TRANSIT (100 * MILLISECOND)

/* Nearly all arrive within this. */
#define USUAL_TRANSIT (4 * MILLISECOND)

enum { MOST_SLOTS = 64, MOST_IN_TRANSIT = 32 };

typedef struct {
    const Lane *lane;
    bool has_transactions;
    uint32_t arrivals;
    KeyedVec buffers; /* mark -> buffer; each in order */
} Layer;

typedef struct {
    Nanos time;
    uint32_t layer, mark;
} Arrival;

typedef struct {
    Android *android;
    QueuedBuffers *buffers;
    VEC(Layer) layers;
    VEC(Arrival) arrivals;
    Int64Vec times;  /* when each buffer was queued */
    IndexVec queues; /* of each buffer: what stands for its queue */
    Map votes; /* (layer, queue): its arrivals that follow a buffer of that; (NONE, queue): its buffers */
} Layers;

/* "TX - StatusBar#82" is StatusBar, whichever number it has each time that it is made. */
const char *android_layer_named(StringPool *strings, const char *layer)
{
    layer += starts_with(layer, TRANSACTIONS) ? strlen(TRANSACTIONS)
             : starts_with(layer, "TX - ")    ? strlen("TX - ")
                                              : 0;
    const char *hash = strrchr(layer, '#');
    bool has_number = hash && hash > layer && !hash[1 + strspn(hash + 1, "0123456789")];
    return intern(strings, layer, has_number ? (size_t)(hash - layer) : strlen(layer));
}

static bool is_within(const AndroidSpans *spans, Nanos time)
{
    size_t begun = VEC_COUNT_BELOW(*spans, time + 1);
    for (size_t i = begun - MIN(begun, MOST_IN_TRANSIT); i < begun; i++)
        if (spans->items[i].when.end >= time)
            return true;
    return false;
}

static double change_at(const Lane *lane, size_t mark)
{
    return mark ? lane->marks.items[mark].value - lane->marks.items[mark - 1].value
                : lane->marks.items[0].value > 0;
}

/* A queue that never blocks replaces the buffer that waits, and its counter stays as it was. */
static bool is_arrival(const AndroidProcess *process, const Layer *layer, size_t place)
{
    const Mark *mark = &layer->lane->marks.items[place];
    return layer->has_transactions ? change_at(layer->lane, place) > 0
                                   : mark->value > 0 && change_at(layer->lane, place) >= 0 &&
                                         is_within(&process->served, mark->begin);
}

/* A layer's counter falls only outside the calls that queue buffers. Vendors add others that are set within
 * them. */
static void add_layer(Layers *layers, const Lane *lane)
{
    const AndroidProcess *process = android_process(layers->android, lane->thread);
    Layer layer = {lane, .has_transactions = starts_with(lane->name, TRANSACTIONS)};
    size_t first = layers->arrivals.count;
    size_t strays = 0;
    size_t latches = 0;
    for (uint32_t i = 0; (process->is_compositor || layer.has_transactions) && i < lane->marks.count; i++) {
        double value = lane->marks.items[i].value;
        if (value < 0 || value > MOST_SLOTS) {
            strays = lane->marks.count;
            break;
        }
        if (is_arrival(process, &layer, i))
            VEC_PUSH(layers->arrivals,
                     (Arrival){lane->marks.items[i].begin, (uint32_t)layers->layers.count, i});
        else if (i && change_at(lane, i) > 0)
            strays++;
        else
            latches++;
    }
    layer.arrivals = (uint32_t)(layers->arrivals.count - first);
    if (layer.arrivals > strays && (latches || layer.has_transactions))
        VEC_PUSH(layers->layers, layer);
    else
        layers->arrivals.count = first;
}

/* A buffer's queue is known by its thread, or by the application's own counter where that has one. */
static void find_queues(Layers *layers)
{
    const Trace *trace = layers->android->trace;
    VEC_EACH(const QueuedBuffer, buffer, *layers->buffers) {
        VEC_PUSH(layers->times, buffer->queued);
        VEC_PUSH(layers->queues, buffer->last_thread);
    }
    VEC_EACH(const Lane, lane, trace->lanes) {
        if (lane->kind != LANE_MARKER || !lane->unit || !starts_with(lane->name, "QueuedBuffer - "))
            continue;
        for (size_t mark = 0; mark < lane->marks.count; mark++) {
            Nanos time = lane->marks.items[mark].begin;
            size_t begun = change_at(lane, mark) > 0 ? VEC_COUNT_BELOW(layers->times, time + 1) : 0;
            for (size_t i = begun - MIN(begun, MOST_IN_TRANSIT); i < begun; i++)
                if (layers->buffers->items[i].when.end >= time &&
                    owner_of_thread(trace, layers->buffers->items[i].last_thread) ==
                        owner_of_thread(trace, lane->thread))
                    layers->queues.items[i] =
                        (uint32_t)(trace->threads.count + (size_t)(lane - trace->lanes.items));
        }
    }
}

static uint32_t votes_for(const Layers *layers, uint32_t layer, size_t buffer)
{
    uint32_t votes = map_get(&layers->votes, layer, layers->queues.items[buffer]);
    return votes == NONE ? 0 : votes;
}

static void add_vote(Layers *layers, uint32_t layer, size_t buffer)
{
    map_put(&layers->votes, layer, layers->queues.items[buffer], votes_for(layers, layer, buffer) + 1);
}

static bool may_arrive(const Layers *layers, const Arrival *arrival, size_t buffer, Nanos transit)
{
    return arrival->time <= layers->buffers->items[buffer].when.end +
                                (layers->layers.items[arrival->layer].has_transactions ? transit : 0);
}

/* Applications that draw at the same refresh queue at nearly the same time, so one arrival does not show
 * whose it is. */
static void count_votes(Layers *layers)
{
    for (size_t i = 0; i < layers->queues.count; i++)
        add_vote(layers, NONE, i);
    VEC_EACH(const Arrival, arrival, layers->arrivals) {
        size_t begun = VEC_COUNT_BELOW(layers->times, arrival->time + 1);
        for (size_t i = begun - MIN(begun, MOST_IN_TRANSIT); i < begun; i++)
            if (may_arrive(layers, arrival, i, USUAL_TRANSIT))
                add_vote(layers, arrival->layer, i);
    }
}

/* Of those with no layer yet, the latest of the queue whose buffers best match the layer's arrivals. */
static uint32_t buffer_of_arrival(const Layers *layers, const Arrival *arrival)
{
    const Layer *layer = &layers->layers.items[arrival->layer];
    size_t begun = VEC_COUNT_BELOW(layers->times, arrival->time + 1);
    uint32_t best = NONE;
    double best_match = 0;
    for (size_t i = begun - MIN(begun, MOST_IN_TRANSIT); i < begun; i++) {
        uint32_t votes = MIN(votes_for(layers, arrival->layer, i), layer->arrivals);
        double match = (double)votes / (layer->arrivals + votes_for(layers, NONE, i));
        /* An application that writes no spans sends transactions too, and another's buffers may be near them.
         */
        bool is_feeder = !layer->has_transactions || 2 * votes >= layer->arrivals;
        if (is_feeder && match >= best_match && !layers->buffers->items[i].layer &&
            may_arrive(layers, arrival, i, LONGEST_TRANSIT)) {
            best = (uint32_t)i;
            best_match = match;
        }
    }
    return best;
}

static int compare_arrivals(const void *a, const void *b)
{
    const Arrival *left = a;
    const Arrival *right = b;
    return left->time != right->time ? COMPARE(left->time, right->time) : COMPARE(left->layer, right->layer);
}

static void match_arrivals(Layers *layers)
{
    VEC_SORT(layers->arrivals, compare_arrivals);
    count_votes(layers);
    VEC_EACH(const Arrival, arrival, layers->arrivals) {
        Layer *layer = &layers->layers.items[arrival->layer];
        uint32_t buffer = buffer_of_arrival(layers, arrival);
        if (buffer == NONE)
            continue;
        layers->buffers->items[buffer].layer =
            android_layer_named(layers->android->trace->strings, layer->lane->name);
        VEC_PUSH(layer->buffers, (Keyed){arrival->mark, buffer});
        /* A queue keeps its order. */
        for (Keyed *entry = &VEC_LAST(layer->buffers);
             entry > layer->buffers.items && entry[-1].index > buffer; entry--) {
            entry->index = entry[-1].index;
            entry[-1].index = buffer;
        }
    }
}

static void latch(const Android *android, QueuedBuffer *buffer, Nanos time)
{
    QueuedBuffer *frames = android->compositions.items;
    size_t begun = VEC_COUNT_BELOW(android->compositions, time + 1);
    bool is_composed = begun && frames[begun - 1].when.end >= time;
    if (is_composed)
        frames[begun - 1].wanted = MIN(frames[begun - 1].wanted, buffer->when.end);
    buffer->latched = is_composed ? frames[begun - 1].when.begin : time;
    buffer->presented = is_composed ? frames[begun - 1].presented : UNKNOWN;
}

static void discard(QueuedBuffer *buffer)
{
    buffer->is_discarded = true;
    buffer->latched = buffer->presented = UNKNOWN;
}

/* Buffers leave in the order in which they came. Of those that one frame of the compositor takes, it shows
 * the last. */
static void follow_layer(const Layers *layers, const Layer *layer)
{
    const Lane *lane = layer->lane;
    QueuedBuffer *buffers = layers->buffers->items;
    QueuedBuffer *shown = NULL;
    IndexVec waiting = {0};
    size_t left = 0;
    for (size_t i = 0, next = 0; i < lane->marks.count; i++) {
        size_t count = (size_t)lane->marks.items[i].value;
        bool arrives = next < layer->buffers.count && layer->buffers.items[next].key == (int64_t)i;
        while (left < waiting.count && waiting.count - left + arrives > count) {
            uint32_t index = waiting.items[left++];
            if (index == NONE)
                continue;
            latch(layers->android, &buffers[index], lane->marks.items[i].begin);
            if (shown && shown->latched == buffers[index].latched)
                discard(shown);
            if (arrives)
                discard(&buffers[index]);
            else
                shown = &buffers[index];
        }
        while (waiting.count - left + arrives < count)
            VEC_PUSH(waiting, NONE);
        if (arrives)
            VEC_PUSH(waiting, layer->buffers.items[next++].index);
    }
    VEC_FREE(waiting);
}

/* One that was not seen to arrive is of its queue's latest layer, or else of its first. */
static void fill_in_layers(Layers *layers)
{
    QueuedBuffer *buffers = layers->buffers->items;
    Map latest = {0};
    for (size_t i = layers->queues.count; i-- > 0;)
        if (buffers[i].layer)
            map_put(&latest, layers->queues.items[i], 0, (uint32_t)i);
    for (uint32_t i = 0; i < layers->queues.count; i++) {
        uint32_t *like = map_slot(&latest, layers->queues.items[i], 0);
        if (buffers[i].layer)
            *like = i;
        else if (*like != NONE)
            buffers[i].layer = buffers[*like].layer;
    }
    map_free(&latest);
}

void android_follow_layers(Android *android)
{
    Layers layers = {android, .buffers = &android->trace->drawing.buffers};
    VEC_EACH(const Lane, lane, android->trace->lanes)
        if (lane->kind == LANE_MARKER && lane->unit && lane->thread != NONE && !lane->ticks_at_refresh)
            add_layer(&layers, lane);
    find_queues(&layers);
    match_arrivals(&layers);
    fill_in_layers(&layers);
    for (size_t i = 0; layers.layers.count && i < android->compositions.count; i++)
        android->compositions.items[i].wanted = android->compositions.items[i].when.begin;
    VEC_EACH(Layer, layer, layers.layers) {
        follow_layer(&layers, layer);
        VEC_FREE(layer->buffers);
    }
    VEC_FREE(layers.layers);
    VEC_FREE(layers.arrivals);
    VEC_FREE(layers.times);
    VEC_FREE(layers.queues);
    map_free(&layers.votes);
}
