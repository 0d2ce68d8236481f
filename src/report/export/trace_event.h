/* The Trace Event format, which Perfetto and chrome://tracing open. */
#ifndef GPUGANTT_REPORT_EXPORT_TRACE_EVENT_H
#define GPUGANTT_REPORT_EXPORT_TRACE_EVENT_H

#include "gpugantt/report/reports.h"

/* Linux's ids are under 2^22, so those above are free for tracks that are no thread. The GPU takes init's. */
enum { GPU_PROCESS = 1, FIRST_FREE_ID = 1 << 22 };

typedef struct {
    uint32_t process, thread;
} TrackId;

void event_open(Json *json, const char *phase, const char *name,
                TrackId track);        /* the caller closes the object */
Nanos export_base(const Trace *trace); /* which times count from */
void event_time(Json *json, const Trace *trace, Nanos time);
void event_open_slice(Json *json, const Trace *trace, const char *category, const char *name, TrackId track,
                      Interval when);
void event_name_track(Json *json, const char *what, TrackId track,
                      const char *name); /* "thread_name", "process_name" */

/* gpu.c and cpu.c. The first returns how many jobs it wrote. */
size_t export_jobs(Output *output, Json *json, const Trace *trace, const IndexVec *jobs);
/* `jobs` limits the threads to their owners' processes, and may be NULL. */
void export_threads_and_lanes(Output *output, Json *json, Analysis *analysis, Interval range,
                              const IndexVec *jobs);

#endif
