/* Reads the drivers' on-demand events again. */
#include "gpugantt/session/states.h"

#include "link.h"

void finish_states(Recording *recording, ScheduleBuilder *builder)
{
    schedule_build(builder);
    /* The trace leaves these losses out, since no job depends on them. */
    Losses losses = capture_background_losses(recording->capture);
    schedule_withdraw(&recording->trace.schedule, losses.items, losses.count);
    VEC_FREE(losses);
}

typedef struct {
    Linker linker;
    const Capture *capture;
    Interval stretch; /* that is being read */
    const Coverage *stretches;
    size_t next;
} Rereading;

static void enter_next_stretch(Rereading *rereading)
{
    bool is_over = rereading->next == rereading->stretches->count;
    Interval next = is_over ? (Interval){ALL_TIME.end, ALL_TIME.end}
                            : coverage_stretch(rereading->stretches, rereading->next++);
    Interval whole = rereading->linker.trace->range;
    if (next.begin > whole.begin && rereading->stretch.end <= whole.end)
        schedule_skip(&rereading->linker.states, (Interval){rereading->stretch.end, next.begin});
    rereading->stretch = next;
}

static bool take(void *context, const Record *record, uint32_t chunk)
{
    Rereading *rereading = context;
    (void)chunk;
    while (record->time >= rereading->stretch.end)
        enter_next_stretch(rereading);
    const EventSpec *spec = capture_spec(rereading->capture, record);
    rereading->linker.record = record;
    if (spec && record->time >= rereading->stretch.begin)
        spec->handle(&rereading->linker, NULL, record);
    return true;
}

bool recording_read_states(Recording *recording, const Coverage *stretches, Error *error)
{
    Trace *trace = &recording->trace;
    if (!capture_spool_to_file(recording->capture, error))
        return false;
    Rereading rereading = {.linker = {.trace = trace, .states.trace = trace, .rereads = true},
                           .capture = recording->capture,
                           .stretch = {ALL_TIME.begin, ALL_TIME.begin},
                           .stretches = stretches};
    VEC(int32_t) processes = {0};
    VEC_EACH(const Thread, thread, trace->threads)
        VEC_PUSH(processes, thread->tgid);
    enter_next_stretch(&rereading);
    if (rereading.stretch.begin <= trace->range.begin)
        schedule_take_carried(&rereading.linker.states);
    if (!capture_reread(recording->capture, stretches, (RecordSink){take, &rereading}, error)) {
        schedule_builder_free(&rereading.linker.states);
        VEC_FREE(processes);
        return false;
    }
    while (rereading.stretch.end < ALL_TIME.end)
        enter_next_stretch(&rereading);
    finish_states(recording, &rereading.linker.states);
    bool has_moved = false;
    for (uint32_t i = 0; i < processes.count; i++)
        has_moved |= trace->threads.items[i].is_linked && processes.items[i] != thread_process(trace, i);
    VEC_FREE(processes);
    threads_finish(trace);
    if (has_moved)
        owners_index(trace);
    return true;
}
