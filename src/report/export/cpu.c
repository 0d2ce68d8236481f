/* Spans, thread states, fence waits, counters and vblanks. A thread's states get a track beside its own. */
#include "trace_event.h"

#include <inttypes.h>
#include <math.h>

enum { INIT_PROCESS = FIRST_FREE_ID, SYSTEM_PROCESS, FIRST_LANE_TRACK };
enum { STATE_TRACKS = 2 * FIRST_FREE_ID, WAIT_TRACKS = 3 * FIRST_FREE_ID };

typedef struct {
    Output *output;
    Json *json;
    Analysis *analysis;
    Interval range;
    bool is_limited;
    Map wanted; /* processes, where it is limited */
    Map named;  /* (process, track or 0 for the process itself) */
} Export;

/* A thread whose process is unknown stands for its own. */
static uint32_t process_id(int32_t tid, int32_t tgid)
{
    int32_t id = tgid == NO_PID ? tid : tgid;
    return id == GPU_PROCESS ? INIT_PROCESS : (uint32_t)id;
}

static bool is_first_use(Export *export, TrackId track)
{
    uint32_t *seen = map_slot(&export->named, track.process, track.thread);
    bool first = *seen == NONE;
    *seen = 0;
    return first;
}

static TrackId system_track(Export *export, uint32_t id, const char *name)
{
    TrackId track = {SYSTEM_PROCESS, id};
    if (is_first_use(export, (TrackId){SYSTEM_PROCESS, 0}))
        event_name_track(export->json, "process_name", track, "System");
    if (name && is_first_use(export, track))
        event_name_track(export->json, "thread_name", track, name);
    return track;
}

typedef struct {
    int32_t tid, tgid;
    const char *comm;
} Who;

static bool is_wanted(const Export *export, Who who)
{
    return !export->is_limited || map_get(&export->wanted, process_id(who.tid, who.tgid), 0) != NONE;
}

static TrackId thread_track(Export *export, Who who, uint32_t offset, const char *suffix)
{
    TrackId track = {process_id(who.tid, who.tgid), (uint32_t)who.tid + offset};
    if (!is_first_use(export, track))
        return track;
    event_name_track(export->json, "thread_name", track,
                     intern_format(export->analysis->trace->strings, "%s%s", who.comm, suffix));
    if ((who.tgid == NO_PID || who.tgid == who.tid) && is_first_use(export, (TrackId){track.process, 0}))
        event_name_track(export->json, "process_name", track, who.comm);
    return track;
}

static Who who_is(const Trace *trace, uint32_t thread)
{
    return (Who){trace->threads.items[thread].pid, thread_process(trace, thread),
                 thread_label(trace, thread)};
}

static void write_states(Export *export, uint32_t thread)
{
    const Schedule *schedule = &export->analysis->trace->schedule;
    const Trace *trace = export->analysis->trace;
    const Thread *entry = &trace->threads.items[thread];
    Who who = {entry->pid, entry->tgid, thread_comm(trace, thread)};
    ScheduleWalk walk = thread_walk(schedule, thread, export->range);
    for (StateSlice slice;
         is_wanted(export, who) && output_drain(export->output) && thread_walk_next(&walk, &slice);) {
        if (slice.state == THREAD_UNKNOWN)
            continue;
        event_open_slice(export->json, trace, "state", thread_state_names[slice.state],
                         thread_track(export, who, STATE_TRACKS, " state"),
                         interval_overlap(slice.when, export->range));
        json_open_object(export->json, "args");
        json_integer(export->json, "tid", entry->pid);
        if (slice.cpu != NO_CPU)
            json_integer(export->json, "cpu", slice.cpu);
        if (slice.wake == WAKE_BY_THREAD)
            json_integer(export->json, "waker", trace->threads.items[slice.waker].pid);
        if (slice.reason.function)
            json_string(export->json, "reason", slice.reason.function);
        json_close_object(export->json);
        json_close_object(export->json);
    }
}

static void write_value(Export *export, TrackId track, const char *name, const char *unit, Nanos time,
                        double value)
{
    if (!isfinite(value))
        return;
    event_open(export->json, "C", name, track);
    json_string(export->json, "cat", "counter");
    event_time(export->json, export->analysis->trace, MAX(time, export->range.begin));
    json_open_object(export->json, "args");
    text_format(json_member(export->json, *unit ? unit : "value"), "%.17g", value);
    json_close_object(export->json);
    json_close_object(export->json);
}

static void write_frequency(Export *export, int32_t cpu)
{
    const Schedule *schedule = &export->analysis->trace->schedule;
    const char *name = intern_format(export->analysis->trace->strings, "CPU %" PRId32 " frequency", cpu);
    Interval range = interval_overlap(export->range, schedule->range);
    for (Nanos time = range.begin; time < range.end && output_drain(export->output);) {
        IntervalValue level = interval_at(schedule, CPU_FREQUENCY, (uint32_t)cpu, time);
        if (known(level.value))
            write_value(export, system_track(export, SYSTEM_PROCESS, NULL), name, "kHz", time,
                        (double)level.value);
        time = level.when.end;
    }
}

static void write_instant(Export *export, const char *category, const char *name, TrackId track, Nanos time)
{
    event_open(export->json, "i", name, track);
    json_string(export->json, "cat", category);
    event_time(export->json, export->analysis->trace, time);
    json_close_object(export->json);
}

static void write_async(Export *export, const Lane *lane, const Mark *mark, TrackId track)
{
    const Trace *trace = export->analysis->trace;
    for (int ends = 0; ends <= 1; ends++) {
        event_open(export->json, ends ? "e" : "b", mark->label, track);
        json_string(export->json, "cat", "span");
        json_integer(export->json, "id", lane - trace->lanes.items + 1);
        event_time(export->json, export->analysis->trace, ends ? mark->end : mark->begin);
        json_close_object(export->json);
    }
}

static void write_mark(Export *export, const Lane *lane, size_t place, TrackId track)
{
    const Trace *trace = export->analysis->trace;
    const Mark *mark = &lane->marks.items[place];
    if (lane->unit) {
        write_value(export, track, lane_label(trace, lane), lane->unit, mark->begin, mark->value);
    } else if (lane_is_display(lane)) {
        write_instant(export, lane->kind == LANE_FLIP ? "flip" : "vblank", lane_label(trace, lane), track,
                      mark->begin);
    } else if (lane->kind == LANE_MARKER && lane->layer == LAYER_INSTANTS) {
        write_instant(export, "marker", mark->label, track, mark->begin);
    } else if (lane->kind == LANE_MARKER && lane->layer == LAYER_ASYNC) {
        write_async(export, lane, mark, track);
    } else {
        event_open_slice(export->json, trace,
                         lane->kind == LANE_FENCE_WAIT ? "wait"
                         : lane->kind == LANE_STAGE    ? "stage"
                                                       : "span",
                         mark->label, track, (Interval){mark->begin, mark->end});
        if (lane_is_unfinished(lane, place)) {
            json_open_object(export->json, "args");
            json_string(export->json, "flags", "unfinished");
            json_close_object(export->json);
        }
        json_close_object(export->json);
    }
}

static void write_lane(Export *export, const Lane *lane)
{
    const Trace *trace = export->analysis->trace;
    if (lane->thread != NONE && !is_wanted(export, who_is(trace, lane->thread)))
        return;
    size_t first = VEC_COUNT_BELOW(lane->marks, export->range.begin);
    first -= first > 0 && lane->marks.items[first - 1].end > export->range.begin;
    size_t end = VEC_COUNT_BELOW(lane->marks, export->range.end);
    if (first >= end)
        return;
    bool waits = lane->kind == LANE_FENCE_WAIT;
    TrackId track = lane->thread == NONE
                        ? system_track(export, FIRST_LANE_TRACK + (uint32_t)(lane - trace->lanes.items),
                                       lane->unit ? NULL : lane_label(trace, lane))
                        : thread_track(export, who_is(trace, lane->thread), waits ? WAIT_TRACKS : 0,
                                       waits ? " waits" : "");
    for (size_t place = first; place < end && output_drain(export->output); place++)
        write_mark(export, lane, place, track);
}

void export_threads_and_lanes(Output *output, Json *json, Analysis *analysis, Interval range,
                              const IndexVec *jobs)
{
    const Trace *trace = analysis->trace;
    Export export = {
        .output = output, .json = json, .analysis = analysis, .range = range, .is_limited = jobs != NULL};
    for (size_t i = 0; jobs && i < jobs->count; i++) {
        uint32_t owner = trace->jobs.items[jobs->items[i]].thread;
        if (owner != NONE)
            map_put(&export.wanted, process_id(trace->threads.items[owner].pid, thread_process(trace, owner)),
                    0, 0);
    }
    VEC_EACH(const Lane, lane, trace->lanes)
        write_lane(&export, lane);
    for (uint32_t thread = 0; thread < analysis->trace->schedule.threads.count; thread++)
        write_states(&export, thread);
    for (size_t cpu = 0; cpu < analysis->trace->schedule.cpus.count; cpu++)
        write_frequency(&export, (int32_t)cpu);
    map_free(&export.wanted);
    map_free(&export.named);
}
