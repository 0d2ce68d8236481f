/*
 * Android's frames by their spans. Whatever draws, a frame reaches the compositor by queueBuffer:
 *
 *   main thread      |-- Choreographer#doFrame --|
 *   RenderThread                     |-- DrawFrame ---- |queueBuffer| --|
 *   SurfaceFlinger                                                          |commit| |composite|
 *
 * Games, Flutter and wallpapers queue buffers from threads of their own, with no DrawFrame around them.
 */
#include "android.h"

#define TICK "Choreographer#doFrame"
#define DRAW "DrawFrame"
/* An input that is older when a tick begins changed nothing, or a tick would have come sooner. */
#define OLDEST_INPUT (100 * MILLISECOND)

/* A buffer that was taken earlier than this before it is queued may have been taken ahead of a pause. */
#define LONGEST_DRAWING (50 * MILLISECOND)

typedef struct {
    const Lane *lane;
    uint32_t place;
} MarkAt;

typedef VEC(MarkAt) MarksAt;

AndroidProcess *android_process(Android *android, uint32_t thread)
{
    uint32_t *place = map_slot(&android->places, (uint64_t)owner_of_thread(android->trace, thread), 0);
    *place = MIN(*place, (uint32_t)android->processes.count);
    VEC_COVER(android->processes, *place);
    return &android->processes.items[*place];
}

/* Newer releases add a token or more. */
static bool is_named(const char *label, const char *name)
{
    if (!starts_with(label, name))
        return false;
    const char *rest = label + strlen(name);
    return !*rest || (rest[0] == ' ' && is_digit(rest[1]));
}

static bool is_draw(const char *label)
{
    return is_named(label, DRAW) || is_named(label, DRAW "s");
}

/* Before Android 11, in 11 and 12, and since. */
static bool is_composition(const char *label)
{
    return is_named(label, "handleMessageRefresh") || is_named(label, "onMessageRefresh") ||
           (starts_with(label, "composite ") && is_named(label, "composite"));
}

static bool is_latching(const char *label)
{
    return is_named(label, "handleMessageInvalidate") || is_named(label, "onMessageInvalidate") ||
           is_named(label, "commit");
}

static AndroidSpan span_of(MarkAt at)
{
    const Mark *mark = &at.lane->marks.items[at.place];
    return (AndroidSpan){{mark->begin, mark->end}, at.lane->thread, lane_is_unfinished(at.lane, at.place)};
}

static const char *label_of(MarkAt at)
{
    return at.lane->marks.items[at.place].label;
}

/* Its place is NONE where the thread has no span at that depth then. */
static MarkAt mark_at(const Trace *trace, uint32_t thread, uint32_t depth, Nanos time)
{
    const Lane *lane = thread_marker_lane(trace, thread, depth);
    return (MarkAt){lane, lane && lane->layer == LAYER_NESTED ? lane_mark_at(lane, time) : NONE};
}

static bool lies_in(const Trace *trace, MarkAt at, bool (*is_such)(const char *label))
{
    for (uint32_t depth = 0; depth < at.lane->depth; depth++) {
        MarkAt outer = mark_at(trace, at.lane->thread, depth, span_of(at).when.begin);
        if (outer.place != NONE && is_such(label_of(outer)))
            return true;
    }
    return false;
}

static bool is_queueing(const char *label)
{
    return strcmp(label, QUEUES_BUFFER) == 0;
}

/* The consumer's half of the call names the queue and the slot, as in "StatusBar#0: 2". */
static bool names_slot(const Trace *trace, MarkAt call)
{
    const Lane *inner = thread_marker_lane(trace, call.lane->thread, call.lane->depth + 1);
    Interval when = span_of(call).when;
    size_t first = inner ? VEC_COUNT_BELOW(inner->marks, when.begin) : 0;
    if (!inner || first == inner->marks.count || inner->marks.items[first].begin >= when.end)
        return false;
    const char *colon = strrchr(inner->marks.items[first].label, ':');
    return colon && colon[1] == ' ' && is_digit(colon[2]);
}

/* It begins with the latching just before it, which is in the same message or in the one before. */
static void add_composition(Android *android, MarkAt at)
{
    AndroidSpan span = span_of(at);
    Interval when = span.when;
    for (uint32_t depth = 0; depth <= at.lane->depth; depth++) {
        const Lane *lane = thread_marker_lane(android->trace, span.thread, depth);
        size_t before = VEC_COUNT_BELOW(lane->marks, span.when.begin);
        if (before && is_latching(lane->marks.items[before - 1].label))
            when.begin = MIN(when.begin, lane->marks.items[before - 1].begin);
    }
    android_process(android, span.thread)->is_compositor = true;
    VEC_PUSH(android->compositions,
             (QueuedBuffer){when, span.when.begin, UNKNOWN, span.is_unfinished ? UNKNOWN : when.end, UNKNOWN,
                            NULL, span.thread, span.thread, .wanted = UNKNOWN, .has_start = true,
                            .is_composition = true, .is_unfinished = span.is_unfinished});
}

static void take_span(Android *android, MarkAt at, MarksAt *calls, MarksAt *unfinished)
{
    const char *label = label_of(at);
    if ((is_named(label, TICK) || is_draw(label)) && span_of(at).is_unfinished)
        VEC_PUSH(*unfinished, at);
    if (is_named(label, TICK))
        VEC_PUSH(android_process(android, at.lane->thread)->ticks, span_of(at));
    else if (starts_with(label, "deliverInputEvent"))
        VEC_PUSH(android_process(android, at.lane->thread)->inputs, span_of(at));
    else if (is_composition(label) && !lies_in(android->trace, at, is_composition))
        add_composition(android, at);
    else if (is_queueing(label) && !lies_in(android->trace, at, is_queueing))
        VEC_PUSH(*calls, at);
}

Nanos android_input(const AndroidProcess *process, Interval tick)
{
    size_t before = VEC_COUNT_BELOW(process->ticks, tick.begin);
    Nanos since =
        MAX(before ? process->ticks.items[before - 1].when.end : UNKNOWN, tick.begin - OLDEST_INPUT);
    size_t first = VEC_COUNT_BELOW(process->inputs, MIN(since, tick.begin));
    return first < process->inputs.count && process->inputs.items[first].when.begin < tick.end
               ? process->inputs.items[first].when.begin
               : UNKNOWN;
}

/* The thread that ticks is blocked until RenderThread has taken its frame, so its tick is open then. */
static const AndroidSpan *tick_at(const AndroidProcess *process, Nanos time)
{
    enum { MOST_TICKERS = 4 };
    size_t begun = VEC_COUNT_BELOW(process->ticks, time + 1);
    for (size_t i = begun - MIN(begun, MOST_TICKERS); i < begun; i++)
        if (process->ticks.items[i].when.end >= time)
            return &process->ticks.items[i];
    return NULL;
}

/* A thread takes a buffer once it starts to draw into it. Some drivers take the next within each swap. */
static Nanos dequeued_at(const Trace *trace, MarkAt call, Interval range)
{
    for (uint32_t depth = 0; depth <= call.lane->depth; depth++) {
        const Lane *lane = thread_marker_lane(trace, call.lane->thread, depth);
        for (size_t i = VEC_COUNT_BELOW(lane->marks, range.end);
             i-- > 0 && lane->marks.items[i].begin >= range.begin;)
            if (strcmp(lane->marks.items[i].label, "dequeueBuffer") == 0 &&
                (depth == 0 || mark_at(trace, lane->thread, depth - 1, range.begin).place !=
                                   mark_at(trace, lane->thread, depth - 1, lane->marks.items[i].begin).place))
                return lane->marks.items[i].begin;
    }
    return range.end;
}

/* `since` is when the thread last queued one. A span from before then is a loop, and no frame. */
static QueuedBuffer buffer_of_call(Android *android, MarkAt call, Nanos since)
{
    AndroidSpan span = span_of(call);
    QueuedBuffer buffer = {
        span.when, span.when.begin, UNKNOWN,     UNKNOWN,           UNKNOWN,
        NULL,      span.thread,     span.thread, .wanted = UNKNOWN, .is_unfinished = span.is_unfinished};
    const AndroidProcess *process = android_process(android, span.thread);
    for (uint32_t depth = call.lane->depth + 1; depth-- > 0;) {
        MarkAt outer = mark_at(android->trace, span.thread, depth, span.when.begin);
        if (outer.place == NONE)
            continue;
        Interval when = span_of(outer).when;
        bool is_frame = is_draw(label_of(outer)) || is_named(label_of(outer), TICK);
        if (is_frame || (known(since) ? when.begin >= since : depth + 1 >= call.lane->depth))
            buffer.when.begin = when.begin;
        if (!is_frame)
            continue;
        buffer.has_start = true;
        const AndroidSpan *tick = tick_at(process, when.begin);
        if (tick) {
            buffer.input =
                android_input(process, (Interval){tick->when.begin, MIN(tick->when.end, span.when.begin)});
            buffer.first_thread = tick->thread;
            buffer.when.begin = tick->when.begin;
        }
        return buffer;
    }
    buffer.when.begin = dequeued_at(
        android->trace, call, (Interval){MAX(since, buffer.when.begin - LONGEST_DRAWING), buffer.when.begin});
    return buffer;
}

static int compare_calls(const void *a, const void *b)
{
    AndroidSpan left = span_of(*(const MarkAt *)a);
    AndroidSpan right = span_of(*(const MarkAt *)b);
    return left.when.begin != right.when.begin ? COMPARE(left.when.begin, right.when.begin)
                                               : COMPARE(left.thread, right.thread);
}

static int compare_spans(const void *a, const void *b)
{
    return COMPARE(((const AndroidSpan *)a)->when.begin, ((const AndroidSpan *)b)->when.begin);
}

static int compare_buffers(const void *a, const void *b)
{
    const QueuedBuffer *left = a;
    const QueuedBuffer *right = b;
    return left->queued != right->queued ? COMPARE(left->queued, right->queued)
                                         : COMPARE(left->when.begin, right->when.begin);
}

static void take_calls(Android *android, MarksAt *calls)
{
    QueuedBuffers *buffers = &android->trace->drawing.buffers;
    Map latest = {0}; /* by thread */
    VEC_SORT(*calls, compare_calls);
    VEC_EACH(const MarkAt, call, *calls) {
        AndroidProcess *process = android_process(android, call->lane->thread);
        if (call->lane->depth == 0 && (process->is_compositor || names_slot(android->trace, *call))) {
            VEC_PUSH(process->served, span_of(*call));
        } else if (!process->is_compositor) {
            uint32_t *last = map_slot(&latest, call->lane->thread, 0);
            QueuedBuffer buffer =
                buffer_of_call(android, *call, *last == NONE ? UNKNOWN : buffers->items[*last].when.end);
            *last = (uint32_t)buffers->count;
            VEC_PUSH(*buffers, buffer);
        }
    }
    map_free(&latest);
}

/* A tick or a DrawFrame that hangs never gets as far as to queue its buffer. It is for the layer that was
 * last drawn. */
static void add_unfinished(Android *android, MarkAt at)
{
    QueuedBuffers *buffers = &android->trace->drawing.buffers;
    QueuedBuffer buffer = buffer_of_call(android, at, UNKNOWN);
    for (size_t i = buffers->count; i-- > 0;) {
        const QueuedBuffer *last = &buffers->items[i];
        if (!last->has_start ||
            (last->first_thread != at.lane->thread && last->last_thread != at.lane->thread))
            continue;
        buffer.layer = last->layer;
        buffer.queued = buffer.when.end;
        if (last->when.begin < buffer.when.begin)
            VEC_PUSH(*buffers, buffer);
        return;
    }
}

Android android_find_buffers(Trace *trace)
{
    Android android = {.trace = trace};
    MarksAt calls = {0};
    MarksAt unfinished = {0};
    VEC_EACH(const Lane, lane, trace->lanes) {
        if (lane->ticks_at_refresh && lane->thread != NONE)
            android_process(&android, lane->thread)->is_compositor = true;
        for (uint32_t i = 0; lane_holds_spans(lane) && lane->layer == LAYER_NESTED && i < lane->marks.count;
             i++)
            take_span(&android, (MarkAt){lane, i}, &calls, &unfinished);
    }
    VEC_EACH(AndroidProcess, process, android.processes) {
        VEC_SORT(process->ticks, compare_spans);
        VEC_SORT(process->inputs, compare_spans);
    }
    VEC_SORT(android.compositions, compare_buffers);
    take_calls(&android, &calls);
    VEC_FREE(calls);
    android_follow_layers(&android);
    VEC_SORT(unfinished, compare_calls);
    /* RenderThread's goes first, since a tick may be waiting for it. */
    for (int draws = 1; draws >= 0; draws--)
        VEC_EACH(const MarkAt, at, unfinished)
            if (is_draw(label_of(*at)) == draws)
                add_unfinished(&android, *at);
    VEC_FREE(unfinished);
    VEC_EACH(const QueuedBuffer, composition, android.compositions)
        VEC_PUSH(trace->drawing.buffers, *composition);
    VEC_SORT(trace->drawing.buffers, compare_buffers);
    return android;
}

void android_free(Android *android)
{
    VEC_EACH(AndroidProcess, process, android->processes) {
        VEC_FREE(process->ticks);
        VEC_FREE(process->inputs);
        VEC_FREE(process->served);
    }
    VEC_FREE(android->processes);
    VEC_FREE(android->compositions);
    map_free(&android->places);
}
