/* Frames from an application's own spans and markers. Its jobs and its display vouch for them, and regularity
 * only ranks them. */
#include "candidates.h"

#include <math.h>

enum { MOST_OUTPUTS = 8 };

typedef struct {
    const Trace *trace;
    const Client *client;
    Candidates candidates;
    const Candidate *submitter; /* the best of those whose thread submits the jobs; or NULL */
} Election;

static Nanos refresh_of(const Candidate *candidate)
{
    return candidate->fit.display ? candidate->fit.display->period : USUAL_REFRESH;
}

static bool outruns_display(const Candidate *candidate)
{
    return candidate->cadence.period < (candidate->fit.display
                                            ? scale(refresh_of(candidate), OUTRUNS_DISPLAY_PERCENT, 100)
                                            : SHORTEST_UNCLOCKED_FRAME);
}

static bool is_slow(const Candidate *candidate)
{
    return candidate->cadence.base > scale(refresh_of(candidate), SLOW_SERIES_PERCENT, 100);
}

/* The stages of a pipeline see the same frames, but for those in flight as the trace begins and ends. */
static bool is_same_count(size_t a, size_t b)
{
    return MAX(a, b) - MIN(a, b) <= 2 + MAX(a, b) / 100;
}

static bool is_tied_to_jobs(const Election *election, const Candidate *candidate)
{
    size_t jobs = election->client->jobs.count;
    size_t each = MAX((jobs + candidate->count / 2) / candidate->count, 1);
    return jobs &&
           (candidate->submits ||
            is_same_count(candidate->count, election->submitter ? election->submitter->count : jobs / each));
}

static bool is_main_thread(const Trace *trace, const Candidate *candidate)
{
    uint32_t thread = candidate->lane->thread;
    return trace->threads.items[thread].pid == thread_process(trace, thread);
}

/* Audio and input recur too. Where every task is marked, so does much else, and only a name can vouch. */
static bool may_mark_frames(const Election *election, const Candidate *candidate)
{
    const Cadence *cadence = &candidate->cadence;
    bool is_regular = is_frame_like(*cadence);
    if (!candidate->count || cadence->period < SHORTEST_REFRESH ||
        (candidate->lane->layer == LAYER_ASYNC && !candidate->holds_jobs))
        return false;
    if (election->client->jobs.count) {
        if (candidate->is_coarse && !candidate->has_telling_name && (!is_regular || is_slow(candidate)))
            return false;
        bool is_vouched =
            candidate->has_telling_name || (is_tied_to_jobs(election, candidate) &&
                                            (candidate->count >= LEAST_FRAMES || candidate->holds_jobs));
        return is_regular
                   ? is_vouched || candidate->fit.is_locked || is_main_thread(election->trace, candidate)
                   : is_vouched && 2 * candidate->productive > candidate->count;
    }
    if (election->trace->drawing.marks_all_tasks && !(is_regular && candidate->has_telling_name))
        return false;
    if (candidate->has_telling_name && !election->trace->drawing.marks_all_tasks)
        return true;
    if (candidate->fit.display)
        return is_regular ? candidate->fit.keeps_step
                          : candidate->fit.is_locked && candidate->count >= (size_t)2 * LEAST_FRAMES;
    return (is_regular || (cadence->has_pace && candidate->count >= LEAST_FRAMES)) &&
           cadence->base >= SHORTEST_UNCLOCKED_FRAME && cadence->base <= LONGEST_UNCLOCKED_FRAME;
}

/* A stall leaves a frame its interval. Marks that come in a huddle, or that no job follows, are none. */
static size_t likely_frames(const Election *election, const Candidate *candidate)
{
    size_t count = election->client->jobs.count ? candidate->productive : candidate->count;
    return MIN(count, candidate->count - candidate->cadence.hasty);
}

static bool is_better(const Election *election, const Candidate *a, const Candidate *b)
{
    const Candidate *slower = outruns_display(a) ? b : a;
    if (outruns_display(a) != outruns_display(b) &&
        (!is_slow(slower) || slower->holds_jobs || !slower->is_coarse))
        return slower == a;
    bool is_tied = is_tied_to_jobs(election, a);
    if (is_tied != is_tied_to_jobs(election, b))
        return is_tied;
    if (!is_tied && a->fit.is_locked != b->fit.is_locked && !is_slow(a->fit.is_locked ? a : b))
        return a->fit.is_locked;
    if (!is_same_count(a->count, b->count) &&
        !are_alike(likely_frames(election, a), likely_frames(election, b)))
        return likely_frames(election, a) > likely_frames(election, b);
    if (a->type == b->type && a->has_threads != b->has_threads)
        return a->has_threads;
    if (holds_spans(a->lane) != holds_spans(b->lane))
        return holds_spans(a->lane);
    if (!holds_spans(a->lane) && fabs(a->fit.score - b->fit.score) > CLEARLY_BETTER_FIT)
        return a->fit.score > b->fit.score;
    if (a->lead != b->lead)
        return a->lead < b->lead;
    if (a->lane->depth != b->lane->depth)
        return a->lane->depth < b->lane->depth;
    if (is_main_thread(election->trace, a) != is_main_thread(election->trace, b))
        return is_main_thread(election->trace, a);
    return a->time != b->time ? a->time > b->time : a->cadence.regular > b->cadence.regular;
}

static const Candidate *elect(const Election *election, bool must_submit)
{
    const Candidate *best = NULL;
    VEC_EACH(const Candidate, candidate, election->candidates)
        if ((candidate->submits || !must_submit) && may_mark_frames(election, candidate) &&
            (!best || is_better(election, candidate, best)))
            best = candidate;
    return best;
}

/* The longest span that another thread has in each frame: the one that submits its jobs, if it has any. */
static const Candidate *find_render_span(const Election *election, const Candidate *chosen)
{
    const Candidate *best = NULL;
    VEC_EACH(const Candidate, other, election->candidates)
        if (other->count && other->type != chosen->type && other->lane->thread != chosen->lane->thread &&
            other->lane->layer == LAYER_NESTED &&
            (election->client->jobs.count
                 ? other->holds_jobs && !chosen->submits && are_alike(other->count, chosen->count)
                 : is_same_count(other->count, chosen->count)) &&
            (!best || other->time > best->time))
            best = other;
    return holds_spans(chosen->lane) ? best : NULL;
}

static bool lies_in_hole(const MarkedSpans *spans, Nanos time, Nanos period)
{
    size_t begun = VEC_COUNT_BELOW(*spans, time + 1);
    return (begun == 0 ||
            time >= MAX(spans->items[begun - 1].when.end, spans->items[begun - 1].when.begin + period / 2)) &&
           (begun == spans->count || time + period / 2 <= spans->items[begun].when.begin) &&
           (begun == 0 || begun == spans->count ||
            spans->items[begun].when.begin - spans->items[begun - 1].when.end > LEAST_PEERS * period);
}

/* A menu or a level may mark its frames by another name. They come where the chosen ones do not, and at their
 * rate. */
static void add_other_names(const Election *election, const Candidate *chosen, MarkedSpans *spans)
{
    Nanos period = chosen->cadence.base;
    MarkedSpans others = {0};
    VEC_EACH(const Candidate, other, election->candidates) {
        if (other == chosen || other->lane->layer != chosen->lane->layer ||
            !may_mark_frames(election, other) ||
            other->cadence.base < scale(period, SHORTEST_REGULAR_PERCENT, 100) ||
            !(election->client->jobs.count ? are_alike(other->productive, other->count)
                                           : other->has_telling_name || other->lane == chosen->lane))
            continue;
        take_spans(election->trace, other, NULL, &others);
        size_t count = 0;
        VEC_EACH(const MarkedSpan, span, others)
            if (lies_in_hole(spans, span->when.begin, period))
                others.items[count++] = *span;
        for (size_t i = 0; are_alike(count, others.count) && i < count; i++)
            VEC_PUSH(*spans, others.items[i]);
        keep_outermost(spans);
    }
    VEC_FREE(others);
}

/* Where the marks stop and the jobs go on, each burst of jobs is a frame. A pipeline that drains has only a
 * few. */
static void add_unmarked(const Election *election, Nanos period, MarkedSpans *spans)
{
    const Trace *trace = election->trace;
    const IndexVec *jobs = &election->client->jobs;
    for (size_t i = 0, count = spans->count; i <= count; i++) {
        Interval hole = {i ? MAX(spans->items[i - 1].when.end, spans->items[i - 1].when.begin + period / 2)
                           : trace->range.begin - 1,
                         i < count ? spans->items[i].when.begin : TIME_LIMIT};
        if (interval_length(hole) < LEAST_PEERS * period)
            continue;
        size_t before = spans->count;
        Nanos last = hole.begin - period;
        for (size_t k = jobs_started_by(trace, jobs, hole.begin, 0); k < jobs->count; k++) {
            const Job *job = &trace->jobs.items[jobs->items[k]];
            if (job_start(job) >= hole.end)
                break;
            if (job_start(job) - last < scale(period, SHORTEST_REGULAR_PERCENT, 100))
                continue;
            last = job_start(job);
            VEC_PUSH(*spans, (MarkedSpan){{last, last}, thread_of_job(trace, job), false});
        }
        spans->count = spans->count - before < LEAST_FRAMES ? before : spans->count;
    }
    keep_outermost(spans);
}

static FrameMarks marks_of(const Trace *trace, const Candidate *candidate, const char *label)
{
    FrameMarks found = {.evidence = holds_spans(candidate->lane) ? EVIDENCE_SPAN : EVIDENCE_MARKER,
                        .source = candidate->type,
                        .output = label,
                        .thread = candidate->lane->thread};
    take_spans(trace, candidate, label, &found.spans);
    take_marks_of_spans(&found);
    return found;
}

/* The names of one type that each keep time with another display, as "Paint DP-1" and "Paint DP-2" do. */
static bool add_outputs(Search *search, const Client *client, const Candidate *candidate)
{
    const char *labels[MOST_OUTPUTS];
    size_t count = 0;
    for (size_t i = 0; search->displays.count > 1 && i < candidate->places.count; i++) {
        const MarkPlace *place = &candidate->places.items[i];
        const char *label = search->trace->lanes.items[place->lane].marks.items[place->mark].label;
        size_t at = 0;
        while (at < count && labels[at] != label)
            at++;
        if (at == MOST_OUTPUTS)
            return false;
        labels[at] = label;
        count += at == count;
    }
    FrameMarks found[MOST_OUTPUTS];
    bool are_apart = count > 1;
    const Display *first = NULL;
    for (size_t i = 0; i < count; i++) {
        found[i] = marks_of(search->trace, candidate, labels[i]);
        Fit fit = best_fit(&search->displays, &found[i].marks);
        are_apart &= fit.is_locked && fit.display != first && found[i].marks.count >= LEAST_FRAMES;
        first = first ? first : fit.display;
    }
    for (size_t i = 0; i < count; i++) {
        IndexVec jobs = are_apart ? jobs_of_spans(search->trace, client, &found[i]) : (IndexVec){0};
        if (are_apart)
            add_client_series(search, client, &jobs, found[i]);
        else
            frame_marks_free(&found[i]);
        VEC_FREE(jobs);
    }
    return are_apart;
}

static bool add_elected(Search *search, const Election *election, const Candidate *chosen)
{
    const Handovers *handovers = &election->client->handovers;
    const Commit *commits = search->frames->commits.items;
    if (add_outputs(search, election->client, chosen))
        return true;
    /* Its commits tell its outputs apart, where its marks do not. */
    if (handovers->count &&
        commits[handovers->items[0].commit].flips != commits[VEC_LAST(*handovers).commit].flips)
        return false;
    FrameMarks found = marks_of(election->trace, chosen, NULL);
    const Candidate *render = find_render_span(election, chosen);
    if (render)
        take_spans(election->trace, render, NULL, &found.render);
    add_other_names(election, chosen, &found.spans);
    add_unmarked(election, chosen->cadence.base, &found.spans);
    take_marks_of_spans(&found);
    return add_client_series(search, election->client, &election->client->jobs, found);
}

bool add_marked(Search *search, const Client *client)
{
    const Trace *trace = search->trace;
    if (client->jobs.count == 0 && trace->drawing.shows_drawers &&
        map_get(&trace->drawing.drawers, (uint64_t)client->owner, 0) == NONE)
        return false;
    Election election = {trace, client, find_candidates(search, client), NULL};
    election.submitter = elect(&election, true);
    const Candidate *chosen = elect(&election, false);
    bool is_added = chosen && add_elected(search, &election, chosen);
    candidates_free(&election.candidates);
    return is_added;
}
