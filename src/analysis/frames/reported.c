/*
 * Frames that the platform reports, with a series for each layer and one for the display. It gives their
 * times and deadlines; the spans that carry a frame's token lead to its threads, and those to its GPU work.
 */
#include "finding.h"

#include "gpugantt/analysis/stats.h"
#include "gpugantt/model/spans.h"

#include <assert.h>

enum { DEEPEST_SPAN = 2, MOST_SPANS_OF_A_TOKEN = 16, LONGEST_LAYER_NAME = 40 };

typedef struct {
    Interval when;
    uint32_t thread, next; /* with the same token */
} TokenSpan;

typedef struct {
    Map first; /* token */
    VEC(TokenSpan) spans;
} TokenSpans;

/* As in "Choreographer#doFrame 17", "DrawFrames 17" and "commit 17 vsyncIn 9ms". */
static TokenSpans index_spans(const Trace *trace, const Client *client)
{
    TokenSpans index = {0};
    VEC_EACH(const uint32_t, place, client->lanes) {
        const Lane *lane = &trace->lanes.items[*place];
        if (!lane_holds_spans(lane) || lane->layer != LAYER_NESTED || lane->depth > DEEPEST_SPAN)
            continue;
        VEC_EACH(const Mark, mark, lane->marks) {
            const char *blank = strchr(mark->label, ' ');
            if (!blank || !is_digit(blank[1]))
                continue;
            uint32_t *first = map_slot(&index.first, strtoull(blank + 1, NULL, 10), 0);
            VEC_PUSH(index.spans, (TokenSpan){{mark->begin, mark->end}, lane->thread, *first});
            *first = (uint32_t)index.spans.count - 1;
        }
    }
    return index;
}

/* One token may serve several layers, which are drawn in turn: a frame's last span is the last before its
 * end. */
static void find_spans(const TokenSpans *index, Interval when, FrameReport *report)
{
    const TokenSpan *first = NULL;
    const TokenSpan *last = NULL;
    int searched = 0;
    EACH_LINKED(TokenSpan, span, index->spans, map_get(&index->first, report->reported->token, 0))
    {
        if (searched++ == MOST_SPANS_OF_A_TOKEN)
            break;
        if (span->when.begin >= when.end || span->when.end <= when.begin)
            continue;
        first = !first || span->when.begin < first->when.begin ? span : first;
        last = !last || span->when.begin > last->when.begin ? span : last;
    }
    if (first && last)
        *report = (FrameReport){.reported = report->reported,
                                .first_thread = first->thread,
                                .last_thread = last->thread,
                                .last_span = interval_overlap(last->when, when)};
}

/* A job whose enqueue is not logged may reach the GPU after the span. */
static void add_reported_jobs(const Trace *trace, const IndexVec *jobs, const FrameReport *report,
                              Frame *frame)
{
    enum { MOST_JOBS = 4096 };
    Interval made = report->last_thread == NONE ? frame->when : report->last_span;
    size_t first = jobs_started_by(trace, jobs, made.begin - 1, 0);
    for (size_t i = first; i < MIN(jobs->count, first + MOST_JOBS); i++) {
        const Job *job = &trace->jobs.items[jobs->items[i]];
        if (job_start(job) >= frame->when.end)
            break;
        if (job->enqueue >= made.end)
            continue;
        frame_count_job(trace, frame, job);
        bool has_end = known(job->end) && !(job->flags & JOB_LATE_END);
        if (has_end && (frame->last_job == NONE || job->end > trace->jobs.items[frame->last_job].end))
            frame->last_job = jobs->items[i];
    }
}

typedef struct {
    Analysis *analysis;
    Frames *frames;
    const Client *client;
    TokenSpans spans;
    GpuFences fences;
} Reporting;

static void add_frame(Reporting *reporting, const ReportedFrame *reported, Nanos last_end)
{
    const Trace *trace = reporting->analysis->trace;
    Nanos given = reporting->analysis->frame_options.target;
    Interval when = {reported->when.begin, MAX(reported->when.end, reported->when.begin)};
    FrameReport report = {.reported = reported, .first_thread = NONE, .last_thread = NONE};
    find_spans(&reporting->spans, when, &report);
    Nanos due = known(reported->due) ? reported->due : when.begin;
    report.deadline = given ? time_shifted(due, given) : reported->deadline;
    report.target = elapsed(due, report.deadline);
    const GpuFence *fence =
        report.last_thread == NONE ? NULL : last_gpu_fence(&reporting->fences, report.last_span);
    report.gpu_wait = fence ? interval_overlap(fence->when, when) : (Interval){0, 0};
    Frame frame = {.when = when,
                   .mark = when.begin,
                   .floor = when.begin,
                   .interval = known(reported->when.end) ? elapsed(last_end, when.end) : UNKNOWN,
                   .gpu = UNKNOWN,
                   .last_job = NONE,
                   .blame = NONE,
                   .late = given ? reported->when.end > report.deadline : reported->is_missed};
    if (frame.late && report.last_thread != NONE && when.begin - due > LEAST_DELAY)
        frame.floor = due;
    /* It was due so long after the frame before that a refresh passed with nothing to draw. */
    frame.follows_pause =
        known(frame.interval) && due - last_end > (known(report.target) ? report.target : 20 * MILLISECOND);
    add_reported_jobs(trace, &reporting->client->jobs, &report, &frame);
    VEC_PUSH(reporting->frames->frames, frame);
    VEC_PUSH(reporting->frames->reports, report);
}

static Nanos median_of(Int64Vec *values, Nanos otherwise)
{
    Nanos median = values->count ? unsorted_percentile(values, 50 * PERCENT) : otherwise;
    VEC_FREE(*values);
    return MAX(median, 1);
}

/* `members` are by end, since the screen finds frames by that. */
static FrameSeries add_series(Reporting *reporting, const Keyed *members, size_t count)
{
    const Trace *trace = reporting->analysis->trace;
    Frames *frames = reporting->frames;
    const ReportedFrame *sample = &trace->reported_frames.items[members[0].index];
    FrameSeries series = {.name = owner_name(reporting->analysis, sample->thread),
                          .source = "Android's frame timeline",
                          .tgid = thread_process(trace, sample->thread),
                          .owner = reporting->client->owner,
                          .evidence = EVIDENCE_REPORTED,
                          .thread = sample->thread,
                          .companion = NONE,
                          .first = (uint32_t)frames->frames.count,
                          .count = (uint32_t)count,
                          .first_report = (uint32_t)frames->reports.count,
                          .target_kind =
                              reporting->analysis->frame_options.target ? TARGET_GIVEN : TARGET_DEADLINE,
                          .is_compositor = !sample->layer};
    series.comm = series.name;
    Int64Vec targets = {0};
    Int64Vec intervals = {0};
    Nanos last_end = UNKNOWN;
    Nanos begin = TIME_LIMIT;
    for (size_t i = 0; i < count; i++) {
        const ReportedFrame *reported = &trace->reported_frames.items[members[i].index];
        add_frame(reporting, reported, last_end);
        last_end = reported->when.end;
        begin = MIN(begin, VEC_LAST(frames->frames).floor);
        if (known(VEC_LAST(frames->reports).target))
            VEC_PUSH(targets, VEC_LAST(frames->reports).target);
        if (known(VEC_LAST(frames->frames).interval))
            VEC_PUSH(intervals, VEC_LAST(frames->frames).interval);
        if (VEC_LAST(frames->reports).first_thread != NONE)
            series.thread = VEC_LAST(frames->reports).first_thread;
    }
    series.target = median_of(&targets, SECOND / 60);
    series.period = median_of(&intervals, series.target);
    const IndexVec *jobs = &reporting->client->jobs;
    size_t end = jobs_started_by(trace, jobs, members[count - 1].key, 0);
    for (size_t i = jobs_started_by(trace, jobs, begin - 1, 0); i < end; i++)
        VEC_PUSH(series.jobs, jobs->items[i]);
    return series;
}

/* "TX - StatusBar#82" is StatusBar, whichever number it has each time that it is made. */
static const char *layer_named(StringPool *strings, const char *layer)
{
    layer += starts_with(layer, "TX - ") ? strlen("TX - ") : 0;
    const char *hash = strrchr(layer, '#');
    bool has_number = hash && hash > layer && !hash[1 + strspn(hash + 1, "0123456789")];
    return intern(strings, layer, has_number ? (size_t)(hash - layer) : strlen(layer));
}

/* A layer's name often repeats its package, and may be very long. Two that would then be alike keep theirs
 * whole. */
static const char *series_named(StringPool *strings, const char *process, const char *layer, Map *taken)
{
    const char *slash = strchr(layer, '/');
    const char *own = slash && starts_with(layer, process) ? slash + 1 : layer;
    own += starts_with(own, process) && own[strlen(process)] == '.' ? strlen(process) + 1 : 0;
    size_t length = strlen(own);
    for (size_t at = MIN(length, LONGEST_LAYER_NAME); at < strlen(own) && at > 0; at--)
        if (own[at] == ' ' || own[at] == '.') {
            length = at;
            break;
        }
    const char *name =
        intern_format(strings, "%s: %.*s%s", process, (int)length, own, own[length] ? "..." : "");
    uint32_t *is_taken = map_slot(taken, key_of_address(name), 0);
    if (*is_taken != NONE)
        return intern_format(strings, "%s: %s", process, layer);
    *is_taken = 1;
    return name;
}

SeriesList find_reported(Analysis *analysis, Frames *frames, const Client *client)
{
    const Trace *trace = analysis->trace;
    Reporting reporting = {analysis, frames, client, index_spans(trace, client),
                           find_gpu_fences(trace, client)};
    Map places = {0};
    VEC(KeyedVec) members = {0};
    VEC(const char *) layers = {0};
    VEC_EACH(const uint32_t, index, client->reported) {
        const ReportedFrame *frame = &trace->reported_frames.items[*index];
        const char *layer = frame->layer ? layer_named(trace->strings, frame->layer) : NULL;
        uint32_t *place = map_slot(&places, key_of_address(layer), 1);
        if (*place == NONE) {
            *place = (uint32_t)layers.count;
            VEC_PUSH(layers, layer);
            VEC_PUSH(members, (KeyedVec){0});
        }
        assert(*place < members.count);
        VEC_PUSH(members.items[*place], (Keyed){MAX(frame->when.end, frame->when.begin), *index});
    }
    SeriesList found = {0};
    for (size_t i = 0; i < layers.count; i++) {
        sort_keyed(members.items[i].items, members.items[i].count);
        FrameSeries series = add_series(&reporting, members.items[i].items, members.items[i].count);
        if (layers.items[i] && layers.count > 1)
            series.name = series_named(trace->strings, series.comm, layers.items[i], &places);
        VEC_PUSH(found, series);
        VEC_FREE(members.items[i]);
    }
    VEC_FREE(members);
    VEC_FREE(layers);
    map_free(&places);
    map_free(&reporting.spans.first);
    VEC_FREE(reporting.spans.spans);
    VEC_FREE(reporting.fences);
    return found;
}

const FrameReport *frame_report(const Frames *frames, const Frame *frame)
{
    const FrameSeries *series = &frames->series.items[frame->series];
    return series->evidence == EVIDENCE_REPORTED
               ? &frames->reports
                      .items[series->first_report + (size_t)(frame - frames->frames.items) - series->first]
               : NULL;
}

Nanos frame_overrun(const Frames *frames, const Frame *frame)
{
    const FrameReport *report = frame_report(frames, frame);
    if (report)
        return known(report->deadline) ? frame->when.end - report->deadline : 0;
    return known(frame->interval) ? frame->interval - frames->series.items[frame->series].target : 0;
}
