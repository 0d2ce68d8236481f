#include "window.h"

enum { SAMPLES = 4, SAMPLE_BYTES = 4 << 20, GROWTH = 4 };

/*
 * A job that is longer than the first margin may leave no event in the stretch, so that margin is as wide as
 * costs nothing. A doubt widens it a little, and a job that is plainly cut up to the longest GPU timeouts.
 */
enum { FIRST_MARGIN_BYTES = 2 << 20, DOUBT_MARGIN_BYTES = 8 << 20, MOST_MARGIN_BYTES = 64 << 20 };
#define FIRST_MARGIN (250 * MILLISECOND)
#define MOST_MARGIN (60 * SECOND)

Nanos time_of_bytes(const Loading *loading, uint64_t bytes)
{
    return scale(interval_length(loading->whole), bytes, MAX(capture_bytes(loading->recording->capture), 1));
}

/* An end that reaches the input's own is left open, so that the stretch is known to hold all there is. */
static Interval widened(const Loading *loading, Interval range, Nanos before, Nanos after)
{
    Interval stretch = {time_shifted(range.begin, -before), time_shifted(range.end, after)};
    return (Interval){stretch.begin <= loading->whole.begin ? ALL_TIME.begin : stretch.begin,
                      stretch.end > loading->whole.end ? ALL_TIME.end : stretch.end};
}

/* The input may be far denser there than on average. */
static Interval sample_from(const Loading *loading, Nanos begin, uint64_t bytes)
{
    Capture *capture = loading->recording->capture;
    Interval stretch;
    for (Nanos length = time_of_bytes(loading, bytes) + 1;; length /= GROWTH) {
        stretch = widened(loading, (Interval){begin, begin}, 0, length);
        capture_seek(capture, stretch);
        if (capture_stretch_bytes(capture) / 2 <= bytes || length < FIRST_MARGIN)
            return stretch;
    }
}

bool window_survey(Loading *loading)
{
    Recording *recording = loading->recording;
    Interval events;
    if (!capture_survey(recording->capture, &events, loading->error))
        return false;
    Loading sampling = *loading;
    sampling.window = ALL_TIME;
    loading->whole = events.begin <= events.end ? events : (Interval){0, 0};
    LinkResult result = LINKED;
    Nanos spare = MAX(interval_length(events) - time_of_bytes(loading, SAMPLE_BYTES), 0);
    /* A device's time or a recording's may lie outside the events, and the whole trace then starts with it.
     */
    Interval whole = loading->whole;
    for (int i = 0; i < SAMPLES && result != LINK_FAILED; i++) {
        Nanos begin = loading->whole.begin + spare / (SAMPLES - 1) * i;
        result = link_stretch(&sampling, sample_from(loading, begin, SAMPLE_BYTES));
        if (result == LINKED && recording->trace.events)
            whole = (Interval){MIN(whole.begin, recording->trace.range.begin),
                               MAX(whole.end, recording->trace.range.end)};
    }
    loading->whole = whole;
    return result != LINK_FAILED;
}

bool window_link_head(Loading *loading, uint64_t bytes)
{
    Interval *whole = &loading->whole;
    if (!capture_survey(loading->recording->capture, whole, loading->error) || whole->begin >= whole->end)
        return false;
    Interval stretch = sample_from(loading, whole->begin, bytes);
    Nanos length = interval_length(interval_overlap(stretch, *whole));
    loading->window = (Interval){whole->begin, whole->begin + length / 2};
    if (link_stretch(loading, stretch) != LINKED)
        return false;
    const Trace *trace = &loading->recording->trace;
    return window_job_count(trace) ||
           (!trace->jobs.count && !trace->profiles.count && trace_has_switches(trace));
}

bool window_begin(Loading *loading, const Recording *from, Interval window, const LoadOptions *options,
                  Error *error)
{
    Recording *recording = recording_new(options);
    calibration_merge(&recording->calibration, &from->calibration);
    memcpy(recording->seen_events, from->seen_events, sizeof from->seen_events);
    recording->was_read_whole = from->was_read_whole;
    recording->has_jobs = from->has_jobs;
    recording->is_too_big = from->is_too_big;
    *loading = (Loading){.recording = recording,
                         .options = options,
                         .error = error,
                         .whole = from->trace.whole,
                         .window = interval_overlap(window, (Interval){-TIME_LIMIT, TIME_LIMIT})};
    return capture_add_same(recording->capture, from->capture, error);
}

static bool widen(const Loading *loading, Edge edge, Nanos *margin)
{
    Nanos most = edge >= EDGE_LIKELY_CUT  ? MAX(time_of_bytes(loading, MOST_MARGIN_BYTES), MOST_MARGIN)
                 : edge == EDGE_MAYBE_CUT ? time_of_bytes(loading, DOUBT_MARGIN_BYTES)
                                          : 0;
    if (*margin >= most)
        return false;
    *margin = *margin > most / GROWTH ? most : *margin * GROWTH;
    return true;
}

LinkResult window_link_wide(Loading *loading)
{
    Trace *trace = &loading->recording->trace;
    Nanos before = MAX(time_of_bytes(loading, FIRST_MARGIN_BYTES), FIRST_MARGIN);
    Nanos after = before;
    LinkResult result = link_stretch(loading, widened(loading, loading->window, before, after));
    while (result == LINKED) {
        Interval loaded = loading->stretch;
        Interval reach = jobs_reach(trace, trace->window);
        Edge early =
            loaded.begin == ALL_TIME.begin ? EDGE_CLEAR : early_edge(trace, reach, loading->last_stray_end);
        Edge late = loaded.end == ALL_TIME.end ? EDGE_CLEAR : late_edge(trace, reach);
        bool wider = widen(loading, early, &before);
        wider |= widen(loading, late, &after);
        if (wider)
            result = link_stretch(loading, widened(loading, loading->window, before, after));
        if (wider && result != LINK_TOO_BIG)
            continue;
        loading->is_cut = early == EDGE_CUT || late == EDGE_CUT;
        return wider ? link_stretch(loading, loaded) : result;
    }
    return result;
}

LinkResult window_link_narrow(Loading *loading, Narrowing narrowing, Likeness *likeness)
{
    const Trace *trace = &loading->recording->trace;
    const Interval wide = widened(loading, narrowing.widest, 0, 0);
    Interval best = wide;
    LinkResult result = LINKED;
    *likeness = LIKE_NOTHING;
    for (Nanos margin = narrowing.least_margin; *likeness < LIKE_ALL;
         margin = MAX(scale(margin, GROWTH, 1), MILLISECOND)) {
        Interval stretch = interval_overlap(widened(loading, narrowing.kept, margin, margin), wide);
        if ((result = link_stretch(loading, stretch)) != LINKED)
            break;
        JobDigest found = job_digest_of(trace, narrowing.reach);
        Likeness level = job_digest_likeness(&narrowing.wanted, &found);
        job_digest_free(&found);
        if (level > *likeness || margin == narrowing.least_margin) {
            *likeness = level;
            best = stretch;
        }
        if ((stretch.begin == wide.begin && stretch.end == wide.end) ||
            (margin >= narrowing.usual_margin && *likeness >= LIKE_TIMES))
            break;
    }
    job_digest_free(&narrowing.wanted);
    bool is_loaded = best.begin == loading->stretch.begin && best.end == loading->stretch.end;
    return result != LINKED || is_loaded ? result : link_stretch(loading, best);
}
