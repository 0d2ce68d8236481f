/* Jobs as slices of their blocks, and fences as flows. */
#include "trace_event.h"

/* Slices on one track must not cross, so a block whose jobs overlap gets further tracks. */
enum { LATENCY_TRACK = 1, NUMBERED_TRACKS = 100 };

typedef struct {
    const Trace *trace;
    Output *output;
    Json *json;
    bool *chosen;         /* by job */
    uint32_t *tracks;     /* by stored slice, and then by job */
    uint32_t spare_track; /* the next id for a track beyond a block's numbered ones */
} Export;

static uint32_t *track_of(const Export *export, SliceId id)
{
    return &export->tracks[id < SLICE_OF_JOB ? id : export->trace->slices.count + (id - SLICE_OF_JOB)];
}

static TrackId gpu_track(uint32_t id)
{
    return (TrackId){GPU_PROCESS, id};
}

static void close_with_job(Export *export, uint32_t index)
{
    const Trace *trace = export->trace;
    const Job *job = &trace->jobs.items[index];
    Json *json = export->json;
    Text flags = {0};
    describe_flags(&flags, job->flags);
    json_open_object(json, "args");
    json_integer(json, "id", (int64_t)index + 1);
    json_string(json, "type", type_name(trace, job->type));
    json_string(json, "context", context_label(trace, job->context));
    json_string(json, "flags", text_string(&flags));
    const JobDetail *detail = job_detail(trace, index);
    if (detail->name)
        json_string(json, "name", detail->name);
    if (detail->operator_name)
        json_string(json, "operator", detail->operator_name);
    const struct {
        const char *key;
        Nanos value;
    } measured[] = {{"wait_ns", job_wait(job)},
                    {"exec_ns", job_exec(trace, job)},
                    {"total_ns", job_total(job)},
                    {"bytes", detail->bytes}};
    for (size_t i = 0; i < COUNT_OF(measured); i++)
        if (known(measured[i].value))
            json_integer(json, measured[i].key, measured[i].value);
    json_close_object(json);
    json_close_object(json);
    VEC_FREE(flags);
}

typedef struct {
    uint32_t id;
    Nanos free_from;
} Row;

typedef struct {
    VEC(Row) rows;
    size_t
        next_spare; /* beyond the numbered tracks only one is tried, in turn, which keeps the cost linear */
} Stack;

static uint32_t choose_track(Export *export, Stack *stack, const Slice *slice)
{
    size_t row = 0;
    while (row < MIN(stack->rows.count, NUMBERED_TRACKS) && stack->rows.items[row].free_from > slice->begin)
        row++;
    if (row == NUMBERED_TRACKS && row < stack->rows.count) {
        row += stack->next_spare++ % (stack->rows.count - NUMBERED_TRACKS);
        row = stack->rows.items[row].free_from > slice->begin ? stack->rows.count : row;
    }
    if (row == stack->rows.count) {
        const char *name = block_name(export->trace, slice->block);
        uint32_t id = row < NUMBERED_TRACKS ? (slice->block + 1) * NUMBERED_TRACKS + (uint32_t)row
                                            : export->spare_track++;
        VEC_PUSH(stack->rows, (Row){.id = id});
        event_name_track(export->json, "thread_name", gpu_track(id),
                         row ? intern_format(export->trace->strings, "%s (%zu)", name, row + 1) : name);
    }
    stack->rows.items[row].free_from = slice->end;
    return stack->rows.items[row].id;
}

static void write_block(Export *export, uint32_t block)
{
    const Trace *trace = export->trace;
    Stack stack = {0};
    VEC_EACH(const SliceId, index, trace->blocks.items[block].slices) {
        const Slice slice = slice_of(trace, *index);
        const Job *job = &trace->jobs.items[slice.job];
        if (!export->chosen[slice.job] || !output_drain(export->output))
            continue;
        *track_of(export, *index) = choose_track(export, &stack, &slice);
        event_open_slice(
            export->json, trace, "gpu",
            intern_format(trace->strings, "%s: %s", job_owner(trace, job), type_name(trace, job->type)),
            gpu_track(*track_of(export, *index)), (Interval){slice.begin, slice.end});
        close_with_job(export, slice.job);
    }
    VEC_FREE(stack.rows);
}

/* A job that is not known to have run at any particular time is an async span, not a slice of its block. */
static void write_latency(Export *export, uint32_t index)
{
    const Trace *trace = export->trace;
    const Job *job = &trace->jobs.items[index];
    for (int ends = 0; ends <= 1; ends++) {
        event_open(export->json, ends ? "e" : "b",
                   intern_format(trace->strings, "%s latency", type_name(trace, job->type)),
                   gpu_track(LATENCY_TRACK));
        json_string(export->json, "cat", "latency");
        json_integer(export->json, "id", (int64_t)index + 1);
        event_time(export->json, export->trace, ends ? job->end : job_start(job));
        close_with_job(export, index);
    }
}

static Nanos middle_of(Interval interval)
{
    return interval.begin + interval_length(interval) / 2;
}

/*
 * Each end of a flow binds to the slice around its time, and a flow cannot run backwards. Jobs may overlap or
 * swap places where one waited only for the other's submit: the flow then lies in the overlap, or is left
 * out.
 */
static void write_flow(Export *export, const Fence *fence)
{
    const Trace *trace = export->trace;
    SliceId slices[] = {NONE, trace->jobs.items[fence->job].first_slice};
    const Slice to = slice_of(trace, slices[1]);
    for (SliceId id = trace->jobs.items[fence->producer].first_slice; id != NONE;
         id = slice_of(trace, id).next)
        slices[0] = slice_of(trace, id).begin <= to.end ? id : slices[0];
    if (slices[0] == NONE)
        return;
    const Slice from = slice_of(trace, slices[0]);
    Interval stretches[] = {{from.begin, from.end}, {to.begin, to.end}};
    if (middle_of(stretches[0]) > middle_of(stretches[1]))
        stretches[0] = stretches[1] = interval_overlap(stretches[0], stretches[1]);
    Text name = {0};
    describe_fence(&name, trace, fence);
    for (size_t i = 0; i < COUNT_OF(slices); i++) {
        event_open(export->json, i ? "f" : "s", text_string(&name), gpu_track(*track_of(export, slices[i])));
        json_string(export->json, "cat", "fence");
        json_integer(export->json, "id", fence - trace->fences.items + 1);
        if (i)
            json_string(export->json, "bp", "e");
        event_time(export->json, export->trace, middle_of(stretches[i]));
        json_close_object(export->json);
    }
    VEC_FREE(name);
}

size_t export_jobs(Output *output, Json *json, const Trace *trace, const IndexVec *jobs)
{
    Export export = {.trace = trace,
                     .output = output,
                     .json = json,
                     .chosen = allocate(trace->jobs.count, sizeof(bool)),
                     .tracks = allocate(trace->slices.count + trace->jobs.count, sizeof(uint32_t)),
                     .spare_track = ((uint32_t)trace->blocks.count + 1) * NUMBERED_TRACKS};
    VEC_EACH(const uint32_t, job, *jobs)
        export.chosen[*job] = true;
    event_name_track(json, "process_name", gpu_track(LATENCY_TRACK), "GPU");
    for (uint32_t block = 0; block < trace->blocks.count; block++)
        write_block(&export, block);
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
    free(export.chosen);
    free(export.tracks);
    return written;
}
