/* What the names of Android's spans and counters say: who draws, which threads made a frame, and when. */
#include "android.h"

/* SurfaceFlinger starts a frame this long before its end once the frame's prediction has expired. */
#define STAND_IN_DURATION (2 * MILLISECOND)

/* The spans with tokens are outermost, or nearly. One token serves each layer that a process draws. */
enum { DEEPEST_TOKEN = 2, MOST_SPANS_OF_A_TOKEN = 16 };

const FrameReporter android_reporter = {"Android", "Android's frame timeline"};

static bool shows_buffers(const Trace *trace)
{
    return pool_holds(trace->strings, QUEUES_BUFFER, strlen(QUEUES_BUFFER));
}

static uint64_t owner_of_lane(const Trace *trace, const Lane *lane)
{
    return (uint64_t)owner_of_thread(trace, lane->thread);
}

/* Sensors and animations recur with the display too, but only a drawer queues buffers or composes them. */
static void find_drawers(Trace *trace)
{
    trace->drawing.shows_drawers = true;
    VEC_EACH(const QueuedBuffer, buffer, trace->drawing.buffers)
        map_put(&trace->drawing.drawers, (uint64_t)owner_of_thread(trace, buffer->last_thread), 0, 0);
}

/* The thread that draws names a fence, and another then waits for it by that number. */
static void find_marked_fences(const Trace *trace, GpuFences *fences, Map *owners)
{
    static const char *const prefixes[] = {"Trace GPU completion fence ", "waiting for GPU completion "};
    Map open = {0};
    for (size_t waits = 0; waits < COUNT_OF(prefixes); waits++)
        VEC_EACH(const Lane, lane, trace->lanes)
            for (size_t i = 0; lane_holds_spans(lane) && i < lane->marks.count; i++) {
                const Mark *mark = &lane->marks.items[i];
                if (!starts_with(mark->label, prefixes[waits]))
                    continue;
                uint64_t number = strtoull(mark->label + strlen(prefixes[waits]), NULL, 10);
                uint32_t place = waits ? map_take(&open, number, owner_of_lane(trace, lane)) : NONE;
                if (!waits) {
                    map_put(owners, owner_of_lane(trace, lane), 0, 0);
                    map_put(&open, number, owner_of_lane(trace, lane), (uint32_t)fences->count);
                    VEC_PUSH(*fences, (GpuFence){{mark->begin, UNKNOWN}, lane->thread});
                } else if (place < fences->count && !lane_is_unfinished(lane, i)) {
                    fences->items[place].when.end = mark->end;
                }
            }
    map_free(&open);
}

/* A process's own markers replace the fences that the GPU's driver made for it. */
static void take_marked_fences(Trace *trace)
{
    GpuFences fences = {0};
    Map owners = {0};
    find_marked_fences(trace, &fences, &owners);
    VEC_EACH(const GpuFence, fence, trace->drawing.gpu_fences)
        if (map_get(&owners, (uint64_t)owner_of_thread(trace, fence->thread), 0) == NONE)
            VEC_PUSH(fences, *fence);
    map_free(&owners);
    VEC_FREE(trace->drawing.gpu_fences);
    trace->drawing.gpu_fences = fences;
}

typedef struct {
    Interval when;
    uint32_t thread, next; /* with the same token */
} TokenSpan;

typedef struct {
    Map first; /* (token, owner) */
    VEC(TokenSpan) spans;
} TokenSpans;

/* As in "Choreographer#doFrame 17", "DrawFrames 17" and "commit 17 vsyncIn 9ms". */
static TokenSpans index_tokens(const Trace *trace)
{
    TokenSpans index = {0};
    VEC_EACH(const Lane, lane, trace->lanes) {
        if (!lane_holds_spans(lane) || lane->layer != LAYER_NESTED || lane->depth > DEEPEST_TOKEN)
            continue;
        VEC_EACH(const Mark, mark, lane->marks) {
            const char *blank = strchr(mark->label, ' ');
            if (!blank || !is_digit(blank[1]))
                continue;
            uint32_t *first =
                map_slot(&index.first, strtoull(blank + 1, NULL, 10), owner_of_lane(trace, lane));
            VEC_PUSH(index.spans, (TokenSpan){{mark->begin, mark->end}, lane->thread, *first});
            *first = (uint32_t)index.spans.count - 1;
        }
    }
    return index;
}

/* Layers are drawn in turn, so a frame's last span is the last that begins before its end. */
static void find_threads(Android *android, const TokenSpans *index, ReportedFrame *frame)
{
    const Trace *trace = android->trace;
    Interval when = {frame->when.begin, MAX(frame->when.end, frame->when.begin)};
    uint32_t head = map_get(&index->first, frame->token, (uint64_t)owner_of_thread(trace, frame->thread));
    const TokenSpan *first = NULL;
    const TokenSpan *last = NULL;
    int searched = 0;
    EACH_LINKED(TokenSpan, span, index->spans, head)
    {
        if (searched++ == MOST_SPANS_OF_A_TOKEN)
            break;
        if (span->when.begin >= when.end || span->when.end <= when.begin)
            continue;
        first = !first || span->when.begin < first->when.begin ? span : first;
        last = !last || span->when.begin > last->when.begin ? span : last;
    }
    frame->input =
        first && frame->layer ? android_input(android_process(android, first->thread), first->when) : UNKNOWN;
    frame->first_thread = first ? first->thread : NONE;
    frame->last_thread = last ? last->thread : NONE;
    frame->last_span = last ? interval_overlap(last->when, when) : (Interval){0, 0};
}

/* A display's frame ends when it is presented. */
static void find_presentations(Trace *trace)
{
    ReportedFrame *frames = trace->drawing.reported.items;
    Map displays = {0};
    for (uint32_t i = 0; i < trace->drawing.reported.count; i++)
        if (!frames[i].layer)
            map_put(&displays, frames[i].token, 0, i);
    VEC_EACH(ReportedFrame, frame, trace->drawing.reported) {
        uint32_t place = map_get(&displays, frame->layer ? frame->display_token : frame->token, 0);
        if (frame->reporter == &android_reporter && place != NONE && !frame->is_discarded &&
            !frames[place].is_discarded)
            frame->presented = frames[place].when.end;
    }
    map_free(&displays);
}

/* The timeline leaves out some layers, as it does a SurfaceView's, and those keep their buffers. */
static void drop_reported_buffers(Trace *trace)
{
    enum { BY_LAYER, BY_OWNER };
    Map reported = {0};
    VEC_EACH(const ReportedFrame, frame, trace->drawing.reported)
        if (frame->reporter == &android_reporter) {
            map_put(&reported, BY_LAYER, key_of_address(frame->layer), 0);
            map_put(&reported, BY_OWNER, (uint64_t)owner_of_thread(trace, frame->thread), 0);
        }
    size_t kept = 0;
    VEC_EACH(const QueuedBuffer, buffer, trace->drawing.buffers) {
        bool is_reported =
            buffer->has_start || !buffer->layer
                ? map_get(&reported, BY_OWNER, (uint64_t)owner_of_thread(trace, buffer->last_thread)) != NONE
                : map_get(&reported, BY_LAYER, key_of_address(buffer->layer)) != NONE;
        if (!is_reported)
            trace->drawing.buffers.items[kept++] = *buffer;
    }
    trace->drawing.buffers.count = kept;
    map_free(&reported);
}

static void complete_frames(Android *android)
{
    Trace *trace = android->trace;
    TokenSpans index = index_tokens(trace);
    VEC_EACH(ReportedFrame, frame, trace->drawing.reported) {
        if (frame->reporter != &android_reporter)
            continue;
        find_threads(android, &index, frame);
        frame->layer = frame->layer ? android_layer_named(trace->strings, frame->layer) : NULL;
        frame->lacks_begin = !known(frame->deadline) && interval_length(frame->when) == STAND_IN_DURATION;
    }
    map_free(&index.first);
    VEC_FREE(index.spans);
    find_presentations(trace);
    drop_reported_buffers(trace);
    trace->drawing.why_no_threads =
        shows_buffers(trace)
            ? "No span within it carries its token."
            : "To see its threads, record the atrace categories gfx and view, for its application too.";
}

static void annotate(Trace *trace)
{
    VEC_EACH(Lane, lane, trace->lanes)
        lane->ticks_at_refresh = lane->unit && lane->name && !strstr(lane->name, "_ON") &&
                                 (starts_with(lane->name, "VSYNC") || starts_with(lane->name, "HW_VSYNC"));
    bool has_timeline = trace_event_count(trace, "frame_timeline") > 0;
    if (!shows_buffers(trace) && !has_timeline)
        return;
    Android android = android_find_buffers(trace);
    take_marked_fences(trace);
    find_drawers(trace);
    if (has_timeline)
        complete_frames(&android);
    android_free(&android);
}

const Driver android_graphics_driver = {.name = "android_graphics", .annotate = annotate};
