/* What the names of Android's spans and counters say: who draws, which threads made a frame, and when. */
#include "gpugantt/link/driver.h"
#include "gpugantt/model/spans.h"

#define QUEUES_BUFFER "queueBuffer"
/* SurfaceFlinger starts a frame this long before its end once the frame's prediction has expired. */
#define STAND_IN_DURATION (2 * MILLISECOND)

/* The spans with tokens are outermost, or nearly. One token serves each layer that a process draws. */
enum { DEEPEST_TOKEN = 2, MOST_SPANS_OF_A_TOKEN = 16 };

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
    VEC_EACH(const Lane, lane, trace->lanes)
        for (size_t i = 0; lane_holds_spans(lane) && i < lane->marks.count; i++) {
            const char *name = lane->marks.items[i].label;
            if (starts_with(name, QUEUES_BUFFER) || starts_with(name, "handleMessageRefresh") ||
                starts_with(name, "composite ")) {
                map_put(&trace->drawing.drawers, owner_of_lane(trace, lane), 0, 0);
                break;
            }
        }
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
static void find_threads(const Trace *trace, const TokenSpans *index, ReportedFrame *frame)
{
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
    frame->first_thread = first ? first->thread : NONE;
    frame->last_thread = last ? last->thread : NONE;
    frame->last_span = last ? interval_overlap(last->when, when) : (Interval){0, 0};
}

/* "TX - StatusBar#82" is StatusBar, whichever number it has each time that it is made. */
static const char *layer_named(StringPool *strings, const char *layer)
{
    layer += starts_with(layer, "TX - ") ? strlen("TX - ") : 0;
    const char *hash = strrchr(layer, '#');
    bool has_number = hash && hash > layer && !hash[1 + strspn(hash + 1, "0123456789")];
    return intern(strings, layer, has_number ? (size_t)(hash - layer) : strlen(layer));
}

static void complete_frames(Trace *trace)
{
    TokenSpans index = index_tokens(trace);
    VEC_EACH(ReportedFrame, frame, trace->drawing.reported) {
        find_threads(trace, &index, frame);
        frame->layer = frame->layer ? layer_named(trace->strings, frame->layer) : NULL;
        frame->lacks_begin = !known(frame->deadline) && interval_length(frame->when) == STAND_IN_DURATION;
    }
    map_free(&index.first);
    VEC_FREE(index.spans);
    trace->drawing.reporter = (FrameReporter){
        "Android", "Android's frame timeline",
        shows_buffers(trace)
            ? "No span within it carries its token."
            : "To see its threads, record the atrace categories gfx and view, for its application too."};
}

static void annotate(Trace *trace)
{
    VEC_EACH(Lane, lane, trace->lanes)
        lane->ticks_at_refresh = lane->unit && lane->name && !strstr(lane->name, "_ON") &&
                                 (starts_with(lane->name, "VSYNC") || starts_with(lane->name, "HW_VSYNC"));
    if (shows_buffers(trace))
        take_marked_fences(trace);
    if (shows_buffers(trace) || trace->drawing.reported.count)
        find_drawers(trace);
    if (trace->drawing.reported.count)
        complete_frames(trace);
}

const Driver android_graphics_driver = {.name = "android_graphics", .annotate = annotate};
