/*
 * The two ways to get a Schedule. To have the whole of it in the same pass as the trace, point
 * LoadOptions.schedule at a zeroed one before recording_load(). To have any part of it later, call
 * schedule_read(). Either way the caller frees it with schedule_free(), and its strings die with the
 * recording.
 */
#ifndef GPUGANTT_SESSION_SCHEDULE_READ_H
#define GPUGANTT_SESSION_SCHEDULE_READ_H

#include "gpugantt/model/schedule.h"
#include "gpugantt/session/load.h"

bool trace_has_switches(const Trace *trace); /* whether there is a schedule to be had; costs nothing */

/* Asked every few thousand events, on the calling thread: false stops the read. `reached` is within the
 * range. */
typedef struct {
    bool (*goes_on)(void *context, Nanos reached);
    void *context;
} ScheduleProgress;

/*
 * Reads the range again from the files, as if the trace were cut there: a thread's state is unknown until the
 * first event within the range that names it, so ask for a margin before what matters. Changes nothing in the
 * trace. False, with an empty schedule, when it was stopped or a file has changed. `progress` may be zeroed.
 */
bool schedule_read(const Recording *recording, Interval range, ScheduleProgress progress, Schedule *schedule);

/* For a load: withdraws what the losses put in doubt that a trace leaves out, since no job depends on them.
 */
void schedule_take_background_losses(const Recording *recording, Schedule *schedule);

#endif
