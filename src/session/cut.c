#include "gpugantt/session/cut.h"

#include "window.h"

#include "gpugantt/model/spans.h"

/*
 * A cut grows by this much at most for its jobs to be linked as in the whole. Their times may rest on a
 * device's clock that is fitted to many jobs, and for those it grows by up to this many bytes.
 */
#define USUAL_CUT_MARGIN (250 * MILLISECOND)
enum { MOST_CUT_MARGIN_BYTES = 2 << 20 };

static void carry_spans(const Trace *trace, Interval stretch, CarriedList *facts)
{
    Spans spans = spans_build(trace);
    VEC_EACH(const Span, span, spans.rows) {
        bool is_open = span->when.begin < stretch.begin && span->when.end >= stretch.begin;
        bool ends_later = span->when.begin < stretch.end && span_end(span) >= stretch.end;
        if (span->thread == NONE || !(is_open || ends_later))
            continue;
        VEC_PUSH(*facts,
                 (Carried){.kind = span->flags & SPAN_ASYNC ? CARRIED_ASYNC_SPAN
                                   : is_open                ? CARRIED_OPEN_SPAN
                                                            : CARRIED_SPAN_END,
                           .when = {span->when.begin, span_end(span)},
                           .tid = trace->threads.items[span->thread].pid,
                           .tgid = thread_process(trace, span->thread),
                           .cpu = NO_CPU,
                           .comm = thread_comm_at(trace, span->thread, MAX(span->when.begin, stretch.begin)),
                           .name = span->name});
    }
    spans_free(&spans);
}

/* Sleeping threads are left out: they would name programs that have no part in the stretch. */
static void carry_states(const Trace *trace, Interval stretch, Nanos start, CarriedList *facts)
{
    for (uint32_t i = 0; i < trace->schedule.threads.count; i++) {
        const Thread *thread = &trace->threads.items[i];
        StateSlice slice = thread_state_at(&trace->schedule, i, stretch.begin - 1);
        const char *comm = thread_comm_at(trace, i, start);
        if (slice.state <= THREAD_RUNNABLE)
            VEC_PUSH(*facts,
                     (Carried){.kind = slice.state == THREAD_RUNNING ? CARRIED_RUNNING : CARRIED_RUNNABLE,
                               .when = {start, UNKNOWN},
                               .tid = thread->pid,
                               .tgid = thread->tgid,
                               .cpu = slice.cpu,
                               .comm = comm,
                               .name = ""});
    }
}

/* A file needs events. Where only spans and threads last across the reach, it grows until it has some. */
static bool reach_events(Loading *loading, const Trace *whole, Interval *reach)
{
    CarriedList lasting = {0};
    carry_spans(whole, *reach, &lasting);
    carry_states(whole, *reach, reach->begin, &lasting);
    bool lasts = lasting.count > 0;
    VEC_FREE(lasting);
    for (Nanos margin = MILLISECOND; lasts && margin < 2 * interval_length(loading->whole); margin *= 2) {
        LinkResult linked = link_stretch(loading, *reach);
        if (linked != LINKED || loading->recording->trace.events)
            return linked != LINK_FAILED;
        *reach = (Interval){time_shifted(reach->begin, -margin), time_shifted(reach->end, margin)};
    }
    return true;
}

/* As much around the window as its jobs need to be linked as in the whole. */
static LinkResult link_with_margins(Loading *loading, const Trace *whole, Cut *result)
{
    Interval reach = loading->window;
    if (!reach_events(loading, whole, &reach))
        return LINK_FAILED;
    Interval widest = jobs_reach(whole, reach);
    Nanos margin = MAX(time_of_bytes(loading, MOST_CUT_MARGIN_BYTES), USUAL_CUT_MARGIN);
    widest = (Interval){time_shifted(widest.begin, -margin), time_shifted(widest.end, margin)};
    Likeness likeness = LIKE_NOTHING;
    loading->uncalibrated = true;
    LinkResult linked = window_link_narrow(
        loading, (Narrowing){job_digest_of(whole, reach), reach, reach, widest, 0, USUAL_CUT_MARGIN},
        &likeness);
    result->times_differ = likeness < LIKE_TIMES;
    return linked;
}

static bool cut_window(Loading *loading, const Trace *whole, Output *output, Cut *result)
{
    const Recording *recording = loading->recording;
    const char *name = capture_name(recording->capture);
    bool clips = capture_cut_clips(recording->capture);
    LinkResult linked =
        clips ? link_stretch(loading, loading->window) : link_with_margins(loading, whole, result);
    if (linked == LINK_TOO_BIG)
        return FAIL(loading->error, "%s: the range is too big for the free memory; cut a shorter one", name);
    if (linked != LINKED)
        return false;
    const Trace *trace = &recording->trace;
    if (trace->events == 0 && !clips)
        return FAIL(loading->error, "%s: has no events in that range", name);
    result->stretch = trace->range;
    result->events = trace->events;
    result->jobs = clips ? trace->jobs.count : result->jobs;
    CarriedList carried = {0};
    /* The input may be a cut itself, with carried facts beyond its events. */
    Interval stretch =
        interval_overlap(loading->stretch, (Interval){whole->range.begin, whole->range.end + 1});
    carry_spans(whole, stretch, &carried);
    carry_states(whole, stretch, MAX(trace->range.begin, stretch.begin), &carried);
    VEC_EACH(const Carried, fact, whole->carried)
        if (fact->kind >= CARRIED_RUNNING && fact->when.begin >= stretch.begin)
            VEC_PUSH(carried, *fact);
    bool written = capture_cut(recording->capture, &carried, output, &result->format, loading->error);
    VEC_FREE(carried);
    return written;
}

bool recording_cut(const Recording *from, Interval reach, const LoadOptions *options, Output *output,
                   Cut *result, Error *error)
{
    Loading loading;
    bool written = window_begin(&loading, from, reach, options, error) &&
                   cut_window(&loading, &from->trace, output, result);
    recording_free(loading.recording);
    return written;
}
