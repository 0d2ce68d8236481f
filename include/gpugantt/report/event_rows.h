/* Raw events as CSV, and the ways to choose among them. */
#ifndef GPUGANTT_REPORT_EVENT_ROWS_H
#define GPUGANTT_REPORT_EVENT_ROWS_H

#include "gpugantt/analysis/pattern.h"
#include "gpugantt/base/output.h"
#include "gpugantt/input/capture.h"

/* Returns how many rows it wrote. */
size_t write_events(Output *output, EventCursor *events, Pattern *pattern); /* the pattern may be NULL */

bool event_matches(const Event *event, Pattern *pattern);
typedef VEC(EventPlace) EventPlaces;
EventPlaces places_of_job(const Trace *trace, uint32_t job); /* needs a trace loaded with its origins */

#endif
