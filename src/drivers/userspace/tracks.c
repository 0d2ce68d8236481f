/* Perfetto's track events as spans, its GPU counters as lanes, and Android's frame timeline as it is
 * reported. */
#include "android.h"
#include "chrome_frames.h"

#include <math.h>

enum { NAME, TRACK, IS_LEGACY, IS_CHILD, FRAME_STATE, AFFECTS_SMOOTHNESS, LAYER_TREE };
enum { VALUE = 1, UNIT, COUNTER_GPU, LOOKS_FORWARD };
enum { TOKEN, JANK, PRESENT_TYPE, ON_TIME, LAYER, DURATION, DUE, DEADLINE, DISPLAY_TOKEN };
enum { GAP, HAD_STAGES, HAD_TASK_STATES };

typedef struct {
    uint32_t span;  /* among the linker's async ones */
    uint32_t outer; /* the one that was open on its track when it began, or NONE */
    uint32_t frame; /* that it reports, or NONE */
} OpenSlice;

typedef struct {
    IndexVec depths; /* by thread: how many of its open spans are track events, not markers */
    Map innermost;   /* (track, whether it is a legacy id, and its process) -> place in `slices` */
    VEC(OpenSlice) slices;
} Tracks;

/* A track that lies under no process has the idle task's id. */
static uint32_t process_thread(Linker *linker, const Record *record)
{
    return record->tgid > 0 ? link_main_thread(linker, record->tgid)
                            : link_named_thread(linker, 0, intern_format(linker->trace->strings, "global"));
}

static uint32_t owner_thread(Linker *linker, const Record *record)
{
    uint32_t thread = link_thread(linker);
    return thread == NONE ? process_thread(linker, record) : thread;
}

/* Only the slices of a thread's own track nest with its markers. Those of a track under it may overlap them.
 */
static uint32_t nesting_thread(Linker *linker, const Record *record)
{
    return record_u32(record, IS_CHILD) ? NONE : link_thread(linker);
}

/* A slice on a track that lies under no process may begin in one process and end in another. */
static uint32_t *innermost_of(Tracks *tracks, const Record *record)
{
    bool has_process = record_u32(record, IS_LEGACY) || record_u32(record, IS_CHILD);
    return map_slot(&tracks->innermost, record_u64(record, TRACK),
                    key_of_pair(record_u32(record, IS_LEGACY), has_process ? (uint32_t)record->tgid : 0));
}

static uint32_t *depth_of(Tracks *tracks, uint32_t thread)
{
    VEC_COVER(tracks->depths, thread);
    return &tracks->depths.items[thread];
}

static void on_begin(Linker *linker, void *state, const Record *record)
{
    Tracks *tracks = state;
    uint32_t thread = nesting_thread(linker, record);
    if (thread != NONE) {
        ++*depth_of(tracks, thread);
        link_span_begins(linker, thread, record_name(record, NAME));
        return;
    }
    AsyncSpan span = {
        {record->time, UNKNOWN}, record_name(record, NAME), owner_thread(linker, record), false};
    uint32_t *innermost = innermost_of(tracks, record);
    ChromeVerdict verdict = {record_u64(record, FRAME_STATE), record_u64(record, LAYER_TREE),
                             record_u64(record, AFFECTS_SMOOTHNESS) != 0};
    uint32_t frame =
        record_has(record, FRAME_STATE) ? chrome_frame_begins(linker->trace, &span, verdict) : NONE;
    VEC_PUSH(tracks->slices, (OpenSlice){link_async_span(linker, span), *innermost, frame});
    *innermost = (uint32_t)tracks->slices.count - 1;
}

/* Slices that share a legacy id need not nest, and an end is then for the innermost of its name. */
static uint32_t *ended_slice(const Linker *linker, Tracks *tracks, const Record *record)
{
    enum { MOST_SEARCHED = 64 };
    uint32_t *innermost = innermost_of(tracks, record);
    uint32_t *open = innermost;
    for (size_t i = 0; record_u32(record, IS_LEGACY) && *open != NONE && i < MOST_SEARCHED; i++) {
        OpenSlice *slice = &tracks->slices.items[*open];
        if (linker->marks.async.items[slice->span].label == record_name(record, NAME))
            return open;
        open = &slice->outer;
    }
    return innermost;
}

static void on_end(Linker *linker, void *state, const Record *record)
{
    Tracks *tracks = state;
    uint32_t thread = nesting_thread(linker, record);
    uint32_t *open = thread == NONE ? ended_slice(linker, tracks, record) : depth_of(tracks, thread);
    if (thread != NONE && *open > 0) {
        --*open;
        link_span_ends(linker, thread);
    } else if (thread == NONE && *open != NONE) {
        const OpenSlice *slice = &tracks->slices.items[*open];
        AsyncSpan *span = &linker->marks.async.items[slice->span];
        ReportedFrame *frames = linker->trace->drawing.reported.items;
        span->when.end = record->time;
        if (slice->frame != NONE)
            frames[slice->frame].when.end = record->time;
        else if (slice->outer != NONE && tracks->slices.items[slice->outer].frame != NONE)
            chrome_stage_ends(&frames[tracks->slices.items[slice->outer].frame], span);
        *open = slice->outer;
    }
}

static void on_instant(Linker *linker, void *state, const Record *record)
{
    (void)state;
    link_instant(linker, owner_thread(linker, record), record->time, record_name(record, NAME));
}

static void on_track_counter(Linker *linker, void *state, const Record *record)
{
    (void)state;
    double value = real_of_bits(record_u64(record, VALUE));
    if (isfinite(value))
        link_mark(linker,
                  (Lane){.kind = LANE_MARKER,
                         .name = record_name(record, NAME),
                         .unit = record_name(record, UNIT),
                         .thread = owner_thread(linker, record)},
                  (Mark){.begin = record->time, .end = UNKNOWN, .value = value});
}

/* A sample is of the time since the one before, unless its driver says otherwise. */
static void on_gpu_counter(Linker *linker, void *state, const Record *record)
{
    (void)state;
    const char *name = record_name(record, NAME);
    Mark mark = {.begin = record->time, .end = UNKNOWN, .value = real_of_bits(record_u64(record, VALUE))};
    if (!isfinite(mark.value))
        return;
    if (record_u32(record, COUNTER_GPU))
        name = intern_format(linker->trace->strings, "GPU%u %s", (unsigned)record_u32(record, COUNTER_GPU),
                             name);
    Lane *lane = trace_lane(
        linker->trace,
        (Lane){.kind = LANE_COUNTER, .name = name, .unit = record_name(record, UNIT), .thread = NONE});
    if (!record_u32(record, LOOKS_FORWARD)) {
        mark.end = record->time;
        mark.begin =
            lane->marks.count && known(VEC_LAST(lane->marks).end) ? VEC_LAST(lane->marks).end : mark.end;
    }
    VEC_PUSH(lane->marks, mark);
}

/* In the words of Perfetto's own viewer. NULL for none. */
static const char *jank_named(StringPool *strings, uint64_t bits)
{
    static const char *const names[] = {NULL,
                                        "SurfaceFlinger Scheduling",
                                        "Prediction Error",
                                        "Display HAL",
                                        "SurfaceFlinger CPU Deadline Missed",
                                        "SurfaceFlinger GPU Deadline Missed",
                                        "App Deadline Missed",
                                        "Buffer Stuffing",
                                        "Unknown Jank",
                                        "SurfaceFlinger Stuffing",
                                        "Dropped Frame",
                                        "Non Animating",
                                        "App Resynced Jitter",
                                        "Display Not On",
                                        "Mode Change In Progress",
                                        "Power Mode Change In Progress"};
    Text text = {0};
    for (unsigned bit = 1; bits >> bit && bit < 32; bit++) {
        if (!(bits >> bit & 1))
            continue;
        text_separate(&text, ", ");
        if (bit < COUNT_OF(names))
            text_add(&text, names[bit]);
        else
            text_format(&text, "Jank Type %lu", 1UL << bit);
    }
    const char *name = text.count ? intern(strings, text.items, text.count) : NULL;
    VEC_FREE(text);
    return name;
}

static Nanos time_from(const Record *record, unsigned field)
{
    return record_has(record, field) ? time_shifted(record->time, record_time(record, field)) : UNKNOWN;
}

/*
 * An application's frame misses its deadline by finishing late, which Android judges with an allowance for
 * the buffers that are queued. The compositor's ends when it is shown, and misses by being shown late too.
 */
static void on_frame(Linker *linker, void *state, const Record *record)
{
    enum { PRESENTED_LATE = 2, DROPPED = 4 };
    (void)state;
    Trace *trace = linker->trace;
    ReportedFrame frame = {.reporter = &android_reporter,
                           .when = {record->time, time_from(record, DURATION)},
                           .due = time_from(record, DUE),
                           .deadline = time_from(record, DEADLINE),
                           .input = UNKNOWN,
                           .presented = UNKNOWN,
                           .token = record_u64(record, TOKEN),
                           .display_token = record_u64(record, DISPLAY_TOKEN),
                           .layer = record_name(record, LAYER),
                           .jank = jank_named(trace->strings, record_u64(record, JANK)),
                           .thread = process_thread(linker, record),
                           .is_discarded = record_u32(record, PRESENT_TYPE) == DROPPED};
    if (frame.when.end < frame.when.begin)
        frame.when.end = UNKNOWN;
    if (!known(frame.due) || frame.deadline <= frame.due)
        frame.due = frame.deadline = UNKNOWN;
    bool is_behind = (record_has(record, ON_TIME) && !record_u32(record, ON_TIME)) ||
                     (!frame.layer && record_u32(record, PRESENT_TYPE) == PRESENTED_LATE);
    frame.is_missed = frame.jank && is_behind && known(frame.when.end) && frame.when.end > frame.deadline;
    trace->range.end = MAX(trace->range.end, frame.when.end);
    VEC_PUSH(trace->drawing.reported, frame);
}

static void on_packets_lost(Linker *linker, void *state, const Record *record)
{
    uint32_t thread = link_thread(linker);
    if (thread != NONE && *depth_of(state, thread)) {
        *depth_of(state, thread) = 0;
        link_abandon_spans_of(linker, thread);
    }
    Interval when = {time_shifted(record->time, -MAX(record_time(record, GAP), 1)), record->time};
    if (record_u32(record, HAD_STAGES))
        VEC_PUSH(linker->trace->losses, (Loss){when, LOSS_REPORTS, -1, UNKNOWN});
    if (record_u32(record, HAD_TASK_STATES))
        VEC_PUSH(linker->trace->losses, (Loss){when, LOSS_DROPPED, -1, UNKNOWN});
}

static void release(void *state)
{
    Tracks *tracks = state;
    VEC_FREE(tracks->depths);
    VEC_FREE(tracks->slices);
    map_free(&tracks->innermost);
}

#define SLICE_FIELDS                                                                                         \
    [NAME] = {.name = "name", .type = FIELD_NAME}, [TRACK] = {.name = "track"},                              \
    [IS_LEGACY] = {.name = "is_legacy"}, [IS_CHILD] = {.name = "is_child"}
#define COUNTER_FIELDS                                                                                       \
    [NAME] = {.name = "name", .type = FIELD_NAME}, [VALUE] = {.name = "value"},                              \
    [UNIT] = {.name = "unit", .type = FIELD_NAME}

/* The readers of Perfetto and of JSON make these. No kernel has them, so they name no system. */
static const EventSpec events[] = {
    {"track_slice_begin",
     NULL,
     ROLE_BACKGROUND,
     on_begin,
     {SLICE_FIELDS, [FRAME_STATE] = {.name = "frame_state", .optional = true},
      [AFFECTS_SMOOTHNESS] = {.name = "affects_smoothness", .optional = true},
      [LAYER_TREE] = {.name = "layer_tree", .optional = true}}},
    {"track_slice_end", NULL, ROLE_BACKGROUND, on_end, {SLICE_FIELDS}},
    {"track_instant", NULL, ROLE_BACKGROUND, on_instant, {SLICE_FIELDS}},
    {"track_counter", NULL, ROLE_BACKGROUND, on_track_counter, {COUNTER_FIELDS}},
    {"gpu_counter",
     NULL,
     ROLE_BACKGROUND,
     on_gpu_counter,
     {COUNTER_FIELDS, [COUNTER_GPU] = {.name = "gpu_id"}, [LOOKS_FORWARD] = {.name = "looks_forward"}}},
    {"frame_timeline",
     NULL,
     ROLE_BACKGROUND,
     on_frame,
     {
         [TOKEN] = {.name = "token"},
         [JANK] = {.name = "jank_type"},
         [PRESENT_TYPE] = {.name = "present_type"},
         [ON_TIME] = {.name = "on_time_finish", .optional = true},
         [LAYER] = {.name = "layer", .type = FIELD_NAME, .optional = true},
         [DURATION] = {.name = "duration_ns", .optional = true},
         [DUE] = {.name = "due_ns", .optional = true},
         [DEADLINE] = {.name = "deadline_ns", .optional = true},
         [DISPLAY_TOKEN] = {.name = "display_token", .optional = true},
     }},
    {"packets_lost",
     NULL,
     ROLE_BACKGROUND,
     on_packets_lost,
     {[GAP] = {.name = "gap_ns"},
      [HAD_STAGES] = {.name = "had_stages"},
      [HAD_TASK_STATES] = {.name = "had_task_states"}}},
};

static void annotate(Trace *trace)
{
    /* In JSON, an event is named by its category. */
    trace->drawing.marks_all_tasks =
        trace_event_count(trace, "track_slice_begin|toplevel|disabled-by-default-devtools.timeline") > 0;
    chrome_frames_finish(trace);
}

const Driver track_driver = {.annotate = annotate,
                             .name = "tracks",
                             DRIVER_EVENTS(events),
                             .state_size = sizeof(Tracks),
                             .release = release};
