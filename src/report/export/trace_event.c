#include "trace_event.h"

#include "gpugantt/input/trace_event.h"

void event_open(Json *json, const char *phase, const char *name, TrackId track)
{
    json_open_object(json, NULL);
    json_string(json, "ph", phase);
    json_integer(json, "pid", track.process);
    json_integer(json, "tid", track.thread);
    json_string(json, "name", name);
}

/* Viewers read times as doubles, which cannot hold a kernel's nanoseconds beside the date. */
Nanos export_base(const Trace *trace)
{
    Nanos origin = trace_origin(trace);
    return trace->compute.devices.count && origin > 0 ? origin - origin % SECOND : 0;
}

void event_time(Json *json, const Trace *trace, Nanos time)
{
    json_microseconds(json, "ts", time - export_base(trace));
}

void event_open_slice(Json *json, const Trace *trace, const char *category, const char *name, TrackId track,
                      Interval when)
{
    event_open(json, "X", name, track);
    json_string(json, "cat", category);
    event_time(json, trace, when.begin);
    json_microseconds(json, "dur", interval_length(when));
}

void event_name_track(Json *json, const char *what, TrackId track, const char *name)
{
    event_open(json, "M", what, track);
    json_open_object(json, "args");
    json_string(json, "name", name);
    json_close_object(json);
    json_close_object(json);
}
