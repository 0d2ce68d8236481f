#include "link.h"

#include "headroom.h"

#include "gpugantt/drivers/table.h"

/* These add a few megabytes at most. */
enum { RECORDS_PER_MEMORY_CHECK = 1 << 14 };

typedef struct {
    void (*handle)(Linker *linker, void *state, const Record *record);
    void *state;
    const Driver *driver;
    uint32_t driver_index;
    bool is_used;
} Route;

typedef struct {
    Linker linker;
    const LoadOptions *options;
    const Capture *capture;
    void **states;
    Route routes[LOSS_EVENT];
    Headroom headroom;
    uint32_t until_memory_check;
    Nanos reached; /* at the last one */
} Loader;

static void enter_driver(Linker *linker, uint32_t index)
{
    linker->driver = drivers[index];
    linker->driver_index = index;
}

static void forget_trace(Recording *recording)
{
    trace_free(&recording->trace);
}

static void start(Loader *loader, const Loading *loading)
{
    Recording *recording = loading->recording;
    const LoadOptions *options = loading->options;
    forget_trace(recording);
    *loader = (Loader){.linker = {.trace = &recording->trace,
                                  .clock_offset = options->clock_offset,
                                  .keep_origins = options->keep_origins,
                                  .states.trace = &recording->trace},
                       .options = options,
                       .capture = recording->capture,
                       .states = allocate(driver_count, sizeof(void *)),
                       .until_memory_check = RECORDS_PER_MEMORY_CHECK};
    if (!loading->uncalibrated)
        calibration_merge(&loader->linker.calibration, &recording->calibration);
    Route *route = loader->routes;
    for (uint32_t i = 0; i < driver_count; i++) {
        loader->states[i] = allocate(1, MAX(drivers[i]->state_size, 1));
        for (size_t event = 0; event < drivers[i]->event_count; event++)
            *route++ = (Route){drivers[i]->events[event].handle, loader->states[i], drivers[i], i, false};
    }
    recording->trace.carried = capture_carried(recording->capture);
    link_begin_carried(&loader->linker);
    if (options->with_states)
        schedule_take_carried(&loader->linker.states);
}

static void stop(Loader *loader)
{
    for (size_t i = 0; i < driver_count; i++) {
        if (drivers[i]->release)
            drivers[i]->release(loader->states[i]);
        free(loader->states[i]);
    }
    free(loader->states);
    schedule_builder_free(&loader->linker.states);
    link_release_marks(&loader->linker);
    link_release(&loader->linker);
}

static bool is_over_limit(const Trace *trace)
{
    return trace->blocks.count > MAX_BLOCKS || trace->jobs.count > MAX_JOBS;
}

/*
 * Finishing a trace and answering from it take over half as much again as linking it did. The screen adds its
 * indexes to that.
 */
static bool has_memory(Loader *loader, Nanos time)
{
    enum { COMMAND_PERCENT = 60, SCREEN_PERCENT = 150 };
    loader->until_memory_check = RECORDS_PER_MEMORY_CHECK;
    loader->reached = time;
    return headroom_allows(&loader->headroom,
                           loader->options->shrink_to_fit ? SCREEN_PERCENT : COMMAND_PERCENT);
}

static bool makes_jobs(const Driver *driver)
{
    for (size_t i = 0; i < driver->event_count; i++)
        if (role_makes_jobs(driver->events[i].role))
            return true;
    return false;
}

static __attribute__((noinline)) void take_loss(Loader *loader, bool of_job_events)
{
    if (of_job_events)
        link_forget_neighbours(&loader->linker);
    for (uint32_t i = 0; i < driver_count; i++) {
        enter_driver(&loader->linker, i);
        if (drivers[i]->on_loss && (of_job_events || !makes_jobs(drivers[i])))
            drivers[i]->on_loss(&loader->linker, loader->states[i]);
    }
}

static bool take(void *context, const Record *record, uint32_t chunk)
{
    Loader *loader = context;
    Linker *linker = &loader->linker;
    linker->record = record;
    linker->chunk = chunk;
    if (record->event == LOSS_EVENT) {
        take_loss(loader, capture_chunk_has_job_events(loader->capture, chunk));
        return true;
    }
    Route *route = &loader->routes[record->event];
    route->is_used = true;
    linker->driver = route->driver;
    linker->driver_index = route->driver_index;
    route->handle(linker, route->state, record);
    return --loader->until_memory_check > 0 ||
           (!is_over_limit(linker->trace) && has_memory(loader, record->time));
}

static bool is_active(const Loader *loader, const Driver *driver)
{
    for (size_t i = 0; i < LOSS_EVENT; i++)
        if (loader->routes[i].is_used && loader->routes[i].driver == driver)
            return true;
    return false;
}

static void finish_drivers(Loader *loader)
{
    Linker *linker = &loader->linker;
    linker->record = NULL;
    for (uint32_t i = 0; i < driver_count; i++) {
        enter_driver(linker, i);
        if (is_active(loader, drivers[i]) && drivers[i]->finish)
            drivers[i]->finish(linker, loader->states[i]);
    }
    rings_finish(linker);
    link_end_carried(linker);
    link_finish_marks(linker);
}

/* Once a window's neighbours have shown what the trace holds, the window need not repeat it. */
static void give_advice(Recording *recording, const Loader *loader, Interval stretch)
{
    Trace *trace = &recording->trace;
    for (size_t i = 0; i < LOSS_EVENT; i++)
        recording->seen_events[i] |= loader->routes[i].is_used;
    recording->has_jobs |= trace->jobs.count > 0;
    recording->was_read_whole |= stretch.begin == ALL_TIME.begin && stretch.end == ALL_TIME.end;
    if (trace->jobs.count || trace->profiles.count || (recording->was_read_whole && !recording->has_jobs))
        advise(&loader->linker, &recording->catalog, recording->seen_events);
    else
        trace_note(trace, NOTE_MISSING, "no GPU jobs in this window");
}

static bool refuses_size(const Loading *loading)
{
    const Recording *recording = loading->recording;
    if (is_over_limit(&recording->trace))
        error_set(loading->error, "%s: has over %d blocks or %d jobs", capture_name(recording->capture),
                  MAX_BLOCKS, MAX_JOBS);
    return is_over_limit(&recording->trace);
}

static LinkResult run_drivers(Loader *loader, Loading *loading)
{
    Recording *recording = loading->recording;
    Trace *trace = &recording->trace;
    ReadResult result;
    while ((result = capture_read(recording->capture, (RecordSink){take, loader}, loading->error)) ==
           READ_AGAIN) {
        stop(loader);
        start(loader, loading);
    }
    if (refuses_size(loading) || result == READ_FAILED)
        return LINK_FAILED;
    if (result == READ_STOPPED) {
        loading->reached = loader->reached;
        return LINK_TOO_BIG;
    }
    if (!capture_describe(recording->capture, trace, loading->error))
        return LINK_FAILED;
    if (loader->options->with_states)
        finish_states(recording, &loader->linker.states);
    finish_drivers(loader);
    if (refuses_size(loading) || !capture_import(recording->capture, trace, loading->error))
        return LINK_FAILED;
    give_advice(recording, loader, loading->stretch);
    if (!loading->uncalibrated)
        calibration_merge(&recording->calibration, &loader->linker.calibration);
    return LINKED;
}

LinkResult link_stretch(Loading *loading, Interval stretch)
{
    Recording *recording = loading->recording;
    Trace *trace = &recording->trace;
    loading->stretch = stretch;
    capture_seek(recording->capture, stretch);
    Loader *loader = allocate(1, sizeof *loader);
    start(loader, loading);
    LinkResult result = run_drivers(loader, loading);
    stop(loader);
    free(loader);
    if (result != LINKED) {
        forget_trace(recording);
        return result;
    }
    loading->last_stray_end = UNKNOWN;
    VEC_EACH(const Nanos, end, trace->stray_ends)
        loading->last_stray_end = MAX(loading->last_stray_end, *end);
    trace->whole = loading->whole;
    trace->window = loading->window;
    trace->lacks_surroundings = stretch.begin != ALL_TIME.begin || stretch.end != ALL_TIME.end;
    if (known(trace->whole.begin) && trace->range.begin > trace->range.end)
        trace->range.begin = trace->range.end = CLAMP(stretch.begin, trace->whole.begin, trace->whole.end);
    trace_finish(trace);
    for (size_t i = 0; i < driver_count; i++)
        if (drivers[i]->annotate)
            drivers[i]->annotate(trace);
    VEC_FIT(trace->jobs);
    VEC_FIT(trace->fences);
    VEC_EACH(Block, block, trace->blocks) {
        VEC_FIT(block->slices);
        VEC_FIT(block->busy);
    }
    VEC_EACH(Lane, lane, trace->lanes)
        VEC_FIT(lane->marks);
    return LINKED;
}

Recording *recording_new(const LoadOptions *options)
{
    Recording *recording = allocate(1, sizeof *recording);
    recording->strings = pool_new();
    for (size_t i = 0; i < driver_count; i++)
        for (size_t event = 0; event < drivers[i]->event_count; event++)
            VEC_PUSH(recording->catalog.events, &drivers[i]->events[event]);
    trace_init(&recording->trace, recording->strings);
    CaptureOptions capture = options->capture;
    capture.with_on_demand = options->with_states;
    recording->capture = capture_new(&recording->catalog, recording->strings, capture);
    return recording;
}

void recording_free(Recording *recording)
{
    if (!recording)
        return;
    trace_free(&recording->trace);
    capture_free(recording->capture);
    calibration_free(&recording->calibration);
    VEC_FREE(recording->catalog.events);
    pool_free(recording->strings);
    free(recording);
}
