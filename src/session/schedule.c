/* Reads the scheduler's events again, for a range. */
#include "gpugantt/session/schedule_read.h"

#include "gpugantt/link/driver.h"
#include "gpugantt/link/schedule_builder.h"

extern const Driver sched_driver;

enum { EVENTS_BETWEEN_ASKS = 4096 };

typedef struct {
    const Capture *capture;
    ScheduleBuilder builder;
    ScheduleProgress progress;
    uint64_t events;
} Reading;

bool trace_has_switches(const Trace *trace)
{
    VEC_EACH(const EventCount, event, trace->event_counts)
        if (strcmp(event->name, "sched_switch") == 0 || strcmp(event->name, "generic_kernel_task_state") == 0)
            return true;
    VEC_EACH(const Carried, fact, trace->carried)
        if (fact->kind >= CARRIED_RUNNING)
            return true;
    return false;
}

static bool take(void *context, const Record *record, uint32_t chunk)
{
    Reading *reading = context;
    (void)chunk;
    const EventSpec *spec = capture_spec(reading->capture, record);
    if (spec)
        spec->handle(NULL, &reading->builder, record);
    return ++reading->events % EVENTS_BETWEEN_ASKS != 0 || !reading->progress.goes_on ||
           reading->progress.goes_on(reading->progress.context, record->time);
}

void schedule_take_background_losses(const Recording *recording, Schedule *schedule)
{
    Losses losses = capture_background_losses(recording->capture);
    schedule_withdraw(schedule, losses.items, losses.count);
    VEC_FREE(losses);
}

bool schedule_read(const Recording *recording, Interval range, ScheduleProgress progress, Schedule *schedule)
{
    VEC(const EventSpec *) specs = {0};
    for (size_t i = 0; i < sched_driver.event_count; i++)
        VEC_PUSH(specs, &sched_driver.events[i]);
    Reading reading = {.capture = recording->capture, .progress = progress};
    if (range.begin <= recording->trace.range.begin)
        schedule_take_carried(&reading.builder, &recording->trace.carried);
    bool read =
        capture_reread(recording->capture, range, specs.items, specs.count, (RecordSink){take, &reading});
    VEC_FREE(specs);
    *schedule = (Schedule){0};
    if (!read) {
        schedule_builder_free(&reading.builder);
        return false;
    }
    *schedule = schedule_build(&reading.builder, &recording->trace, range);
    schedule_take_background_losses(recording, schedule);
    return true;
}
