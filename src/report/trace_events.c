/* The Trace Event format, which Perfetto and chrome://tracing open. */
#include "gpugantt/reports.h"

#include <inttypes.h>

/* Slices on one track must not cross, so a block whose jobs overlap gets further tracks. */
enum { TRACKS_PER_BLOCK = 100 };

typedef struct {
    const Trace *trace;
    Text *out;
    bool *chosen;     /* by job */
    uint32_t *tracks; /* by slice */
} Export;

/* Microseconds, written exactly. */
static void add_time(Text *out, const char *key, Nanos time)
{
    text_format(out, ",\"%s\":%s%" PRId64 ".%03d", key, time < 0 ? "-" : "",
                (int64_t)llabs(time / MICROSECOND), (int)llabs(time % MICROSECOND));
}

static void open_event(Text *out, const char *phase, const char *name, uint32_t track)
{
    text_format(out, ",\n{\"ph\":\"%s\",\"pid\":1,\"tid\":%" PRIu32 ",\"name\":", phase, track);
    json_add_string(out, name);
}

static void add_job_arguments(const Export *export, uint32_t index)
{
    const Trace *trace = export->trace;
    const Job *job = &trace->jobs.items[index];
    Text *out = export->out;
    text_format(out, ",\"args\":{\"id\":%" PRIu32 ",\"type\":", index + 1);
    json_add_string(out, type_name(trace, job->type));
    text_add(out, ",\"context\":");
    json_add_string(out, context_label(trace, job->context));
    text_add(out, ",\"flags\":\"");
    describe_flags(out, job->flags);
    text_add_char(out, '"');
    const struct {
        const char *key;
        Nanos value;
    } measured[] = {{"wait_ns", elapsed(job->enqueue, job->begin)},
                    {"exec_ns", job->exec},
                    {"total_ns", elapsed(job->enqueue, job->end)}};
    for (size_t i = 0; i < COUNT_OF(measured); i++)
        if (known(measured[i].value))
            text_format(out, ",\"%s\":%" PRId64, measured[i].key, measured[i].value);
    text_add(out, "}}");
}

static const char *slice_name(const Trace *trace, const Job *job)
{
    return intern_format(trace->strings, "%s: %s", job_owner(trace, job), type_name(trace, job->type));
}

static void write_block(Export *export, Output *output, uint32_t block)
{
    const Trace *trace = export->trace;
    Text *out = export->out;
    Int64Vec free_from = {0};
    VEC_EACH(const uint32_t, index, trace->blocks.items[block].slices) {
        const Slice *slice = &trace->slices.items[*index];
        if (!export->chosen[slice->job] || !output_drain(output))
            continue;
        uint32_t row = 0;
        while (row < free_from.count && row + 1 < TRACKS_PER_BLOCK && free_from.items[row] > slice->begin)
            row++;
        uint32_t track = export->tracks[*index] = (block + 1) * TRACKS_PER_BLOCK + row;
        if (row == free_from.count) {
            open_event(out, "M", "thread_name", track);
            text_add(out, ",\"args\":{\"name\":");
            json_add_string(out, row ? intern_format(trace->strings, "%s (%" PRIu32 ")",
                                                     block_name(trace, block), row + 1)
                                     : block_name(trace, block));
            text_add(out, "}}");
        }
        VEC_COVER(free_from, row);
        free_from.items[row] = slice->end;
        open_event(out, "X", slice_name(trace, &trace->jobs.items[slice->job]), track);
        text_add(out, ",\"cat\":\"gpu\"");
        add_time(out, "ts", slice->begin);
        add_time(out, "dur", slice->end - slice->begin);
        add_job_arguments(export, slice->job);
    }
    VEC_FREE(free_from);
}

/* A job that is not known to have run at any particular time is an async span, not a slice of its block. */
static void write_latency(const Export *export, uint32_t index)
{
    const Trace *trace = export->trace;
    const Job *job = &trace->jobs.items[index];
    for (int ends = 0; ends <= 1; ends++) {
        open_event(export->out, ends ? "e" : "b",
                   intern_format(trace->strings, "%s latency", type_name(trace, job->type)), 1);
        text_format(export->out, ",\"cat\":\"latency\",\"id\":%" PRIu32, index + 1);
        add_time(export->out, "ts", ends ? job->end : job_start(job));
        add_job_arguments(export, index);
    }
}

/* Each end of a flow binds to the slice around its time. */
static void write_flow(const Export *export, const Fence *fence)
{
    const Trace *trace = export->trace;
    const Slice *ends[2] = {NULL, &trace->slices.items[trace->jobs.items[fence->job].first_slice]};
    EACH_SLICE(slice, trace, &trace->jobs.items[fence->producer])
        ends[0] = slice;
    Text name = {0};
    describe_fence(&name, trace, fence);
    for (size_t i = 0; ends[0] && i < COUNT_OF(ends); i++) {
        open_event(export->out, i ? "f" : "s", text_string(&name),
                   export->tracks[ends[i] - trace->slices.items]);
        text_format(export->out, ",\"cat\":\"fence\",\"id\":%td%s", fence - trace->fences.items + 1,
                    i ? ",\"bp\":\"e\"" : "");
        add_time(export->out, "ts", ends[i]->begin + (ends[i]->end - ends[i]->begin) / 2);
        text_add_char(export->out, '}');
    }
    VEC_FREE(name);
}

size_t write_trace_events(Output *output, const Trace *trace, const IndexVec *jobs)
{
    Export export = {trace, &output->text, allocate(trace->jobs.count, sizeof(bool)),
                     allocate(trace->slices.count, sizeof(uint32_t))};
    VEC_EACH(const uint32_t, job, *jobs)
        export.chosen[*job] = true;
    text_add(export.out,
             "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
             "{\"ph\":\"M\",\"pid\":1,\"tid\":1,\"name\":\"process_name\",\"args\":{\"name\":\"GPU\"}}");
    for (uint32_t block = 0; block < trace->blocks.count; block++)
        write_block(&export, output, block);
    size_t written = 0;
    for (size_t i = 0; i < jobs->count && output_drain(output); i++) {
        const Job *job = &trace->jobs.items[jobs->items[i]];
        bool ran = job->first_slice != NONE;
        written += ran || known(job_duration(job));
        if (!ran && known(job_duration(job)))
            write_latency(&export, jobs->items[i]);
        EACH_FENCE(fence, trace, job)
            if (ran && fence->producer != NONE && export.chosen[fence->producer])
                write_flow(&export, fence);
    }
    text_add(export.out, "\n]}\n");
    free(export.chosen);
    free(export.tracks);
    return written;
}
