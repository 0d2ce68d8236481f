/* Raw events as CSV, and the ways to choose among them. */
#ifndef GPUGANTT_REPORT_EVENT_ROWS_H
#define GPUGANTT_REPORT_EVENT_ROWS_H

#include "gpugantt/analysis/pattern.h"
#include "gpugantt/base/output.h"
#include "gpugantt/input/capture.h"

typedef struct {
    Pattern *pattern; /* borrowed; NULL lets all through */
    Nanos origin;     /* that a line's time counts from */
    Text line;        /* scratch, which the owner frees */
} EventFilter;

size_t write_events(Output *output, EventCursor *events,
                    EventFilter *filter);                         /* how many; the filter may be NULL */
void add_event_line(Text *out, const Event *event, Nanos origin); /* as the screen shows it */
/* By that line, or by its name, its thread, its fields or its text alone. */
bool event_matches(const Event *event, EventFilter *filter);

typedef VEC(EventPlace) EventPlaces;
EventPlaces places_of_job(const Trace *trace, uint32_t job); /* needs a trace loaded with its origins */

#endif
