#include "trace_event.h"

size_t write_export(Output *output, Analysis *analysis, const IndexVec *jobs, Interval range, bool filtered)
{
    Json json = {.out = &output->text, .compact = true};
    json_open_object(&json, NULL);
    json_string(&json, "displayTimeUnit", "ns");
    if (export_base(analysis->trace))
        json_integer(&json, "baseTimeNanoseconds", export_base(analysis->trace));
    json_open_array(&json, "traceEvents");
    size_t written = export_jobs(output, &json, analysis->trace, jobs);
    export_threads_and_lanes(output, &json, analysis, range, filtered ? jobs : NULL);
    json_close_array(&json);
    json_close_object(&json);
    return written;
}
