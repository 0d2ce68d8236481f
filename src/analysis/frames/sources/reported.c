/*
 * Frames that the platform reports, with a series for each layer and one for the display. It gives their
 * times and deadlines; the spans that carry a frame's token lead to its threads, and those to its GPU work.
 */
#include "sources.h"

#include "gpugantt/analysis/stats.h"

#include <assert.h>

/* A job whose enqueue is not logged may reach the GPU after the span. */
static void add_reported_jobs(Search *search, const IndexVec *jobs, const ReportedFrame *report, Frame *frame)
{
    const Trace *trace = search->trace;
    enum { MOST_JOBS = 4096 };
    Interval made = report->last_thread == NONE ? frame->when : report->last_span;
    size_t first = jobs_started_by(trace, jobs, made.begin - 1, 0);
    for (size_t i = first; i < MIN(jobs->count, first + MOST_JOBS); i++) {
        const Job *job = &trace->jobs.items[jobs->items[i]];
        if (job_start(job) >= frame->when.end)
            break;
        if (job->enqueue < made.end)
            frame_add_job(search, frame, jobs->items[i]);
    }
    search->dealt.count = 0; /* these frames are never renumbered */
}

static void add_frame(Search *search, const Client *client, const ReportedFrame *reported, Nanos last_end,
                      FrameSeries *series)
{
    Nanos given = search->options.target;
    Interval when = {reported->when.begin, MAX(reported->when.end, reported->when.begin)};
    Nanos due = known(reported->due) ? reported->due : when.begin;
    FrameFacts report = no_frame_facts;
    report.reported = reported;
    report.input = reported->input;
    report.presented = reported->presented;
    report.deadline = given ? time_shifted(due, given) : reported->deadline;
    report.gpu_fence = last_gpu_fence(client, reported->last_span);
    report.target = elapsed(due, report.deadline);
    Frame frame = {.when = when,
                   .mark = when.begin,
                   .floor = when.begin,
                   .interval = reported->when.end > last_end && !reported->is_discarded
                                   ? elapsed(last_end, when.end)
                                   : UNKNOWN,
                   .gpu = UNKNOWN,
                   .last_job = NONE,
                   .thread = reported->last_thread,
                   .late = given ? reported->when.end > report.deadline : reported->is_missed};
    if (frame.late && reported->last_thread != NONE && when.begin - due > LEAST_DELAY)
        frame.floor = due;
    /* It was due so long after the frame before that a refresh passed with nothing to draw. */
    frame.follows_pause = known(frame.interval) &&
                          due - last_end > (known(report.target) ? report.target : SLOWEST_USUAL_REFRESH);
    VEC_PUSH(search->frames->frames, frame);
    add_reported_jobs(search, &client->jobs, reported, &VEC_LAST(search->frames->frames));
    VEC_PUSH(series->facts, report);
}

static Nanos median_of(Int64Vec *values, Nanos otherwise)
{
    Nanos median = values->count ? unsorted_percentile(values, 50 * PERCENT) : otherwise;
    VEC_FREE(*values);
    return MAX(median, 1);
}

/* `members` are by end, since the screen finds frames by that. */
static FrameSeries series_of_layer(Search *search, const Client *client, const Keyed *members, size_t count)
{
    const Trace *trace = search->trace;
    Frames *frames = search->frames;
    const ReportedFrame *sample = &trace->drawing.reported.items[members[0].index];
    FrameSeries series = {.name = owner_name(trace, sample->thread),
                          .source = sample->reporter->source,
                          .tgid = thread_process(trace, sample->thread),
                          .owner = client->owner,
                          .evidence = EVIDENCE_REPORTED,
                          .thread = sample->thread,
                          .render_thread = NONE,
                          .first = (uint32_t)frames->frames.count,
                          .count = (uint32_t)count,
                          .target_kind = search->options.target ? TARGET_GIVEN : TARGET_DEADLINE,
                          .is_compositor = !sample->layer};
    series.comm = series.name;
    Int64Vec targets = {0};
    Int64Vec intervals = {0};
    Nanos last_end = UNKNOWN;
    Nanos begin = TIME_LIMIT;
    for (size_t i = 0; i < count; i++) {
        const ReportedFrame *reported = &trace->drawing.reported.items[members[i].index];
        add_frame(search, client, reported, last_end, &series);
        last_end = reported->is_discarded ? last_end : reported->when.end;
        begin = MIN(begin, VEC_LAST(frames->frames).floor);
        if (known(VEC_LAST(series.facts).target))
            VEC_PUSH(targets, VEC_LAST(series.facts).target);
        if (known(VEC_LAST(frames->frames).interval))
            VEC_PUSH(intervals, VEC_LAST(frames->frames).interval);
        if (reported->first_thread != NONE)
            series.thread = reported->first_thread;
    }
    series.target = median_of(&targets, USUAL_REFRESH);
    series.period = median_of(&intervals, series.target);
    const IndexVec *jobs = &client->jobs;
    size_t first = jobs_started_by(trace, jobs, begin - 1, 0);
    size_t end = jobs_started_by(trace, jobs, members[count - 1].key, first);
    series.jobs = (IndexVec){first < end ? jobs->items + first : NULL, end - MIN(first, end), 0};
    return series;
}

/* The compositor's frames are long by design, so it leads only by being late. */
static Nanos weight_of(const Frames *frames, const FrameSeries *series)
{
    enum { LATE_FRAME_WEIGHT = 8 };
    Nanos weight = 0;
    for (uint32_t i = series->first; i < series->first + series->count; i++) {
        const Frame *frame = &frames->frames.items[i];
        if (frame->late || !series->is_compositor)
            weight =
                saturating_add(weight, interval_length(frame->when) / (frame->late ? 1 : LATE_FRAME_WEIGHT));
    }
    return weight;
}

bool add_reported(Search *search, const Client *client)
{
    const Trace *trace = search->trace;
    Layers layers = {0};
    VEC_EACH(const uint32_t, index, client->reported)
        VEC_PUSH(*layer_members(&layers, trace->drawing.reported.items[*index].layer), *index);
    VEC_EACH(const LayerMembers, layer, layers.list) {
        KeyedVec members = {0};
        VEC_EACH(const uint32_t, index, layer->members) {
            Interval when = trace->drawing.reported.items[*index].when;
            VEC_PUSH(members, (Keyed){MAX(when.end, when.begin), *index});
        }
        assert(members.count);
        sort_keyed(members.items, members.count);
        FrameSeries series = series_of_layer(search, client, members.items, members.count);
        if (layer->name && layers.list.count > 1)
            series.name = series_named(trace->strings, series.comm, layer->name, &layers);
        VEC_PUSH(search->drafts, (Draft){series, false, weight_of(search->frames, &series)});
        VEC_FREE(members);
    }
    layers_free(&layers);
    return client->reported.count > 0 && client->buffers.count == 0;
}
