/* From OA samples to the model: each stretch of one context is a job, and the counters are lanes. */
#include "oa.h"

#include "gpugantt/base/sort.h"
#include "input/core/container.h"

#include <inttypes.h>
#include <math.h>

typedef enum { METRIC_BUSY, METRIC_FREQUENCY, METRIC_EU_ACTIVE, METRIC_EU_STALL, METRIC_COUNT } OaMetric;

static const MetricName metric_names[METRIC_COUNT] = {
    [METRIC_BUSY] = {"GPU busy", "%", "gpu_busy_pct"},
    [METRIC_FREQUENCY] = {"GPU clock", "MHz", "gpu_freq_mhz"},
    [METRIC_EU_ACTIVE] = {"EU active", "%", "eu_active_pct"},
    [METRIC_EU_STALL] = {"EU stall", "%", "eu_stall_pct"},
};

typedef struct {
    double values[METRIC_COUNT]; /* NAN where the recording does not define one */
} OaMetrics;

typedef struct {
    const OaRecording *recording;
    Trace *trace;
    const char *engine;
    uint32_t traced_block; /* the same engine, where trace events already say when it ran; else NONE */
    Interval traced;
} Import;

/* Adds the counters' advance over an interval, whose ends may fall between two reports. */
static void add_totals(const OaRecording *recording, Interval when, double *sums)
{
    const OaSample *samples = recording->samples.items;
    size_t at = MAX(VEC_COUNT_BELOW(recording->samples, when.begin + 1), 1);
    for (; at < recording->samples.count && samples[at - 1].time < when.end; at++) {
        Interval step = {samples[at - 1].time, samples[at].time};
        double share =
            (double)interval_length(interval_overlap(step, when)) / (double)MAX(interval_length(step), 1);
        for (size_t i = 0; i < TOTAL_COUNT; i++)
            sums[i] += share * (double)(samples[at].totals[i] - samples[at - 1].totals[i]);
    }
}

static OaMetrics metrics_from(const OaRecording *recording, const double *sums)
{
    OaMetrics metrics = {.values = {NAN, NAN, NAN, NAN}};
    double clocks = sums[TOTAL_CLOCKS];
    if (clocks <= 0 || sums[TOTAL_TICKS] <= 0)
        return metrics;
    metrics.values[METRIC_FREQUENCY] = clocks * (double)recording->frequency / sums[TOTAL_TICKS] / 1e6;
    if (recording->has_busy)
        metrics.values[METRIC_BUSY] = 100 * sums[TOTAL_BUSY] / clocks;
    if (recording->has_eu) {
        metrics.values[METRIC_EU_ACTIVE] = 100 * sums[TOTAL_EU_ACTIVE] / recording->eu_count / clocks;
        metrics.values[METRIC_EU_STALL] = 100 * sums[TOTAL_EU_STALL] / recording->eu_count / clocks;
    }
    return metrics;
}

static OaMetrics metrics_within(const OaRecording *recording, Interval when)
{
    double sums[TOTAL_COUNT] = {0};
    add_totals(recording, when, sums);
    return metrics_from(recording, sums);
}

/* All are declared, so that every recording has the same columns. */
static void set_metrics(Trace *trace, uint32_t job, OaMetrics metrics)
{
    for (OaMetric metric = 0; metric < METRIC_COUNT; metric++)
        metric_set(trace, trace_metric(trace, metric_names[metric]), job, metrics.values[metric]);
}

static void add_job(const Import *import, const OaSample *first, const OaSample *last, bool cut)
{
    Trace *trace = import->trace;
    Interval when = {first->time, last->time};
    bool traced = import->traced_block != NONE && interval_length(interval_overlap(when, import->traced)) > 0;
    if (first->context == NONE || when.end == when.begin || traced)
        return;
    uint32_t index =
        trace_add_job(trace, trace_source(trace, import->recording->is_xe ? "xe-perf" : "i915-perf"));
    Job *job = &trace->jobs.items[index];
    job->block = trace_block(trace, import->engine);
    job->context = trace_context(trace, (uint32_t)(NONE - 1 - job->block), first->context);
    job->flags = JOB_NO_ENQUEUE | (cut ? JOB_PARTIAL : 0);
    job->end = when.end;
    trace_add_slice(trace, index, job->block, when);
    set_metrics(trace, index, metrics_within(import->recording, when));
}

static void add_jobs(const Import *import)
{
    const OaSample *samples = import->recording->samples.items;
    size_t count = import->recording->samples.count;
    for (size_t first = 0, at = 1; at < count; at++) {
        const OaSample *sample = &samples[at];
        if (sample->after_loss)
            VEC_PUSH(
                import->trace->losses,
                (Loss){{sample[-1].time, MAX(sample->time, sample[-1].time + 1)}, LOSS_REPORTS, -1, UNKNOWN});
        bool switched = sample->context != samples[first].context;
        if (!switched && !sample->after_restart && at + 1 < count)
            continue;
        bool cut = first == 0 || samples[first].after_restart || sample->after_restart || !switched;
        add_job(import, &samples[first], sample - sample->after_restart, cut);
        first = at;
    }
}

/* Where requests already account for the engine's time, they get the counters, and there are no second jobs.
 */
static void add_metrics_to_requests(const Import *import)
{
    Trace *trace = import->trace;
    if (import->traced_block == NONE)
        return;
    KeyedVec slices = {0};
    for (uint32_t i = 0; i < trace->slices.count; i++)
        if (trace->slices.items[i].block == import->traced_block)
            VEC_PUSH(slices, (Keyed){trace->slices.items[i].job, i});
    VEC_EACH(const SliceId, id, trace->blocks.items[import->traced_block].slices)
        VEC_PUSH(slices, (Keyed){slice_of(trace, *id).job, *id});
    sort_keyed(slices.items, slices.count);
    for (size_t at = 0; at < slices.count;) {
        double sums[TOTAL_COUNT] = {0};
        int64_t job = slices.items[at].key;
        for (; at < slices.count && slices.items[at].key == job; at++) {
            const Slice slice = slice_of(trace, slices.items[at].index);
            add_totals(import->recording, (Interval){slice.begin, slice.end}, sums);
        }
        if (sums[TOTAL_CLOCKS] > 0)
            set_metrics(trace, (uint32_t)job, metrics_from(import->recording, sums));
    }
    VEC_FREE(slices);
}

static void add_counter_lanes(const Import *import)
{
    const OaRecording *recording = import->recording;
    const char *names[METRIC_COUNT];
    for (OaMetric metric = 0; metric < METRIC_COUNT; metric++)
        names[metric] = intern_format(import->trace->strings, "%s", metric_names[metric].label);
    for (size_t at = 1; at < recording->samples.count; at++) {
        Interval when = {recording->samples.items[at - 1].time, recording->samples.items[at].time};
        OaMetrics metrics = metrics_within(recording, when);
        for (OaMetric metric = 0; metric < METRIC_COUNT; metric++) {
            if (isnan(metrics.values[metric]))
                continue;
            Lane *lane = trace_lane(import->trace, (Lane){.kind = LANE_COUNTER,
                                                          .name = names[metric],
                                                          .unit = metric_names[metric].unit,
                                                          .thread = NONE});
            VEC_PUSH(lane->marks,
                     (Mark){.begin = when.begin, .end = when.end, .value = metrics.values[metric]});
        }
    }
}

static void note_request(Import *import, const char *engine, Slice slice)
{
    if (!starts_with(block_name(import->trace, slice.block), engine))
        return;
    import->traced_block = slice.block;
    import->traced = interval_hull(import->traced, (Interval){slice.begin, slice.end});
}

static void find_engine(Import *import)
{
    static const char *const names[][2] = {
        {"render", "rcs"}, {"copy", "bcs"}, {"video", "vcs"}, {"video enhance", "vecs"}, {"compute", "ccs"}};
    Trace *trace = import->trace;
    uint32_t instance = import->recording->engine_instance;
    uint32_t engine_class = import->recording->engine_class;
    const char *const *name =
        engine_class < COUNT_OF(names) ? names[engine_class] : (const char *const[]){"engine", ""};
    import->engine = instance ? intern_format(trace->strings, "%s %" PRIu32, name[0], instance)
                              : intern_format(trace->strings, "%s", name[0]);
    const char *traced = intern_format(trace->strings, "%s%" PRIu32, name[1], instance);
    import->traced_block = NONE;
    import->traced = (Interval){TIME_LIMIT, -TIME_LIMIT};
    VEC_EACH(const Slice, slice, trace->slices)
        note_request(import, traced, *slice);
    VEC_EACH(const Block, block, trace->blocks)
        VEC_EACH(const SliceId, id, block->slices)
            note_request(import, traced, slice_of(trace, *id));
}

/* The file does not say which CPU clock it is on: CLOCK_MONOTONIC, unless the recorder was told otherwise. */
static void check_clocks(Trace *trace, const char *name, Interval recorded)
{
    if (trace->events == 0)
        return;
    if (recorded.end < trace->range.begin || recorded.begin > trace->range.end)
        trace_note(trace, NOTE_WARNING,
                   "%s: does not overlap the trace events in time, so the clocks differ; record them with "
                   "trace-cmd record -C mono",
                   name);
    else if (trace->clock && !starts_with(trace->clock, "mono") && strcmp(trace->clock, "boot") != 0)
        trace_note(
            trace, NOTE_WARNING,
            "%s: is on a monotonic clock, and the trace events on '%s'; they may not line up (record with "
            "trace-cmd record -C mono)",
            name, trace->clock);
}

static bool import_recording(const Source *source, bool is_xe, Trace *trace, Error *error)
{
    OaRecording recording;
    bool read = oa_read(source, is_xe, &recording, trace, error);
    if (read && recording.samples.count) {
        Interval recorded = {recording.samples.items[0].time, VEC_LAST(recording.samples).time};
        Import import = {.recording = &recording, .trace = trace};
        check_clocks(trace, source->name, recorded);
        trace->range =
            (Interval){MIN(trace->range.begin, recorded.begin), MAX(trace->range.end, recorded.end)};
        find_engine(&import);
        if (import.traced_block != NONE && interval_length(interval_overlap(recorded, import.traced)) > 0) {
            trace_note(trace, NOTE_INFO,
                       "%s: on %s, its counters go to the traced requests, and it adds no jobs for them",
                       source->name, block_name(trace, import.traced_block));
            add_metrics_to_requests(&import);
        }
        add_jobs(&import);
        add_counter_lanes(&import);
        metrics_sort(&trace->metrics);
    }
    VEC_FREE(recording.samples);
    return read;
}

static bool is_i915(StrView head)
{
    return head.length >= 8 && memcmp(head.start, "\0\0\1\0\0\0\x10\0", 8) == 0;
}

static bool is_xe(StrView head)
{
    return head.length >= 8 && memcmp(head.start, "\4\0\0\0\0\0\x10\0", 8) == 0;
}

static bool import_i915(const Source *source, Trace *trace, Error *error)
{
    return import_recording(source, false, trace, error);
}

static bool import_xe(const Source *source, Trace *trace, Error *error)
{
    return import_recording(source, true, trace, error);
}

const Container i915_perf_container = {
    .name = "i915-perf recording", .recognises = is_i915, .import = import_i915};
const Container xe_perf_container = {.name = "xe-perf recording", .recognises = is_xe, .import = import_xe};
