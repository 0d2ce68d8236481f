/*
 * A job's ticks span from its first start to its end. One that is preempted holds the spans of the jobs that
 * took its place, and what is left around those is its slices:
 *
 *   ticks    A [----------------------]        slices   A ======          ======
 *            B        [--------]                        B       ==========
 */
#include "gpugantt/link/tick_spans.h"

#include "gpugantt/base/sort.h"

/* The counter is read a little before its event is logged. */
#define PAIRING_ERROR (200 * MICROSECOND)
/* Two pairs this far apart give the rate to within 2%. */
#define RATE_BASE (50 * PAIRING_ERROR)

enum { RATE_TOLERANCE = 25 }; /* one part in this many */

typedef struct {
    Interval when;
    Nanos active; /* UNKNOWN when the driver does not say */
    uint32_t job;
    bool exact;
} Placed;

typedef VEC(Placed) PlacedVec;
typedef VEC(Interval) Intervals;

/* Some chips report only the low 32 bits. */
static int64_t ticks_between(uint64_t from, uint64_t to)
{
    bool cut = from <= UINT32_MAX || to <= UINT32_MAX;
    return cut ? unwrap(0, to - from, 32) : (int64_t)(to - from);
}

void ticks_anchor(TickSpans *ticks, uint32_t job, TickPair pair)
{
    if (pair.ticks == 0)
        return;
    VEC_COVER(ticks->pairs, job);
    ticks->pairs.items[job] = ticks->latest = pair;
    Nanos apart = pair.time - ticks->rate_from.time;
    if (ticks->rate_from.ticks && apart < RATE_BASE)
        return;
    if (ticks->rate_from.ticks)
        VEC_PUSH(ticks->rates,
                 scale(ticks_between(ticks->rate_from.ticks, pair.ticks), SECOND, (uint64_t)apart));
    ticks->rate_from = pair;
}

void ticks_retire(Linker *linker, TickSpans *ticks, uint32_t job, TickReport report)
{
    link_ended(linker, job, linker->record->time);
    bool own = job < ticks->pairs.count && ticks->pairs.items[job].ticks;
    if (report.start || report.length > 0)
        VEC_PUSH(ticks->spans, (TickSpan){report, own ? ticks->pairs.items[job] : ticks->latest,
                                          linker->record->time, job, own});
}

/* The counter may stand still while the device sleeps, so only a rate that most pairs agree on counts. */
static int64_t measured_rate(const Int64Vec *rates, int64_t nominal)
{
    if (rates->count < 2)
        return UNKNOWN;
    int64_t low = select_rank(rates->items, rates->count, rates->count / 4);
    int64_t high = select_rank(rates->items, rates->count, rates->count * 3 / 4);
    int64_t median = select_rank(rates->items, rates->count, rates->count / 2);
    if (low <= 0 || high - low > low / RATE_TOLERANCE)
        return UNKNOWN;
    return llabs(median - nominal) <= nominal / RATE_TOLERANCE ? nominal : median;
}

/* Ticks that run slowly may only have been asleep between the pairs: the jobs' own lengths must not object.
 */
static bool lengths_allow(const Linker *linker, const TickSpans *ticks, int64_t rate)
{
    size_t too_long = 0;
    VEC_EACH(const TickSpan, span, ticks->spans) {
        Nanos length = scale(ticks_between(span->report.start, span->report.end), SECOND, (uint64_t)rate);
        Nanos room = elapsed(link_job(linker, span->job)->submit, span->retired);
        too_long += known(room) && length > room + PAIRING_ERROR;
    }
    return too_long <= ticks->spans.count / 4;
}

/* False when its ticks cannot be true. */
static bool place(Linker *linker, const TickSpan *span, uint64_t rate, bool trust_length, Placed *placed)
{
    const TickReport *report = &span->report;
    Job *job = link_job(linker, span->job);
    Nanos length = report->length > 0 && (trust_length || !report->start)
                       ? report->length
                       : scale(ticks_between(report->start, report->end), SECOND, rate);
    if (length <= 0 || length > span->retired - MAX(job->submit, -TIME_LIMIT) + PAIRING_ERROR)
        return false;
    Nanos begin = span->pair.ticks && report->start
                      ? time_shifted(span->pair.time,
                                     scale(ticks_between(span->pair.ticks, report->start), SECOND, rate))
                      : UNKNOWN;
    bool fits = known(begin) && (!span->own_pair || begin >= span->pair.time - PAIRING_ERROR) &&
                begin + length <= span->retired + PAIRING_ERROR &&
                (span->own_pair || begin >= span->retired - length - SECOND);
    /* Else its length is measured, but not its place. The scheduler's end, if any, is the prompter. */
    if (!fits)
        begin = time_shifted(known(job->end) ? job->end : span->retired, -length);
    Nanos active = report->active <= INT64_MAX ? scale((int64_t)report->active, SECOND, rate) : 0;
    *placed = (Placed){{begin, time_shifted(begin, length)},
                       active > 0 ? MIN(active, length) : UNKNOWN,
                       span->job,
                       fits && span->own_pair};
    if (!placed->exact) {
        job->flags |= JOB_INFERRED;
        trace_add_unseen(linker->trace, job->block,
                         (Interval){known(job->submit) ? job->submit : ALL_TIME.begin, span->retired});
    }
    return true;
}

static int compare_begins(const void *a, const void *b)
{
    const Placed *left = a;
    const Placed *right = b;
    return left->when.begin != right->when.begin ? COMPARE(left->when.begin, right->when.begin)
                                                 : COMPARE(left->job, right->job);
}

static bool preempts(const Linker *linker, const Placed *inner, const Placed *outer)
{
    const Job *job = link_job(linker, inner->job);
    const Job *victim = link_job(linker, outer->job);
    if (inner->when.begin <= outer->when.begin || inner->when.end >= outer->when.end)
        return false;
    return known(outer->active)
               ? outer->active < interval_length(outer->when) && job->context != victim->context
               : job_priority(linker->trace, job) < job_priority(linker->trace, victim);
}

static void cut_out_preemptions(const Linker *linker, const PlacedVec *all, const Placed *outer,
                                Intervals *slices)
{
    Nanos at = outer->when.begin;
    const Placed *end = all->items + all->count;
    for (const Placed *inner = outer + 1; inner < end && inner->when.begin < outer->when.end; inner++) {
        if (inner->when.end >= outer->when.end && inner->when.begin < outer->when.end - PAIRING_ERROR)
            break; /* they overlap without nesting, so they are not taking turns */
        if (!preempts(linker, inner, outer))
            continue;
        if (inner->when.begin > at)
            VEC_PUSH(*slices, (Interval){at, inner->when.begin});
        at = MAX(at, inner->when.end);
    }
    VEC_PUSH(*slices, (Interval){at, outer->when.end});
}

/* Switching takes time that is in no job's span. The slices give it up where they meet a preemption. */
static void fit_to_active(Linker *linker, const Placed *placed, Intervals *slices)
{
    Nanos excess = -placed->active;
    VEC_EACH(const Interval, slice, *slices)
        excess += interval_length(*slice);
    if (excess > 0 && slices->count == 1) {
        /* It was away, and nothing in the trace says when. */
        Nanos middle = placed->when.begin + (placed->active + 1) / 2;
        slices->items[0].end = middle;
        VEC_PUSH(*slices, (Interval){middle, placed->when.end});
        link_job(linker, placed->job)->flags |= JOB_INFERRED;
        trace_add_unseen(linker->trace, link_job(linker, placed->job)->block, placed->when);
    }
    for (size_t i = 0; excess < 0 && i + 1 < slices->count; i++) {
        Nanos given = MIN(-excess, slices->items[i + 1].begin - slices->items[i].end);
        slices->items[i].end += given;
        excess += given;
    }
    for (size_t i = slices->count; excess > 0 && i-- > 0;) {
        Nanos taken = MIN(excess, interval_length(slices->items[i]));
        if (i > 0)
            slices->items[i].begin += taken;
        else
            slices->items[i].end -= taken;
        excess -= taken;
    }
}

static void add_slices(Linker *linker, const PlacedVec *all, const Placed *placed, Intervals *slices)
{
    Job *job = link_job(linker, placed->job);
    /* A tick or two of difference is rounding. */
    bool whole = known(placed->active) && interval_length(placed->when) - placed->active < MICROSECOND;
    slices->count = 0;
    if (whole)
        VEC_PUSH(*slices, placed->when);
    else
        cut_out_preemptions(linker, all, placed, slices);
    if (known(placed->active) && !whole)
        fit_to_active(linker, placed, slices);
    VEC_EACH(const Interval, slice, *slices)
        link_ran(linker, placed->job, *slice);
    job->end = placed->when.end;
}

/* What preempted a job before the capture is not there to be cut out. */
static void doubt_early_jobs(Linker *linker, const PlacedVec *all)
{
    int32_t most_urgent = INT32_MAX;
    VEC_EACH(const Placed, placed, *all)
        most_urgent = MIN(most_urgent, job_priority(linker->trace, link_job(linker, placed->job)));
    VEC_EACH(const Placed, placed, *all) {
        Job *job = link_job(linker, placed->job);
        if (!known(job->submit) && !known(placed->active) &&
            job_priority(linker->trace, job) > MIN(most_urgent, 0))
            job->flags |= JOB_GUESSED;
    }
}

static void note_clock(Trace *trace, const char *counter, int64_t rate, const char *basis, size_t misfits,
                       size_t spans)
{
    trace_note(trace, NOTE_CLOCK, "%s ticks at %s Hz%s, anchored at each job's submit", counter,
               count_label((uint64_t)rate).text, basis);
    if (misfits)
        trace_note(trace, NOTE_CLOCK,
                   "the ticks of %s of %s jobs do not fit between submit and retire: those jobs are placed "
                   "by their retire (inferred)",
                   count_label(misfits).text, count_label(spans).text);
}

void ticks_finish(Linker *linker, TickSpans *ticks, const char *counter, int64_t nominal_hertz)
{
    int64_t judged = measured_rate(&ticks->rates, nominal_hertz);
    if (known(judged) && judged < nominal_hertz && !lengths_allow(linker, ticks, judged))
        judged = UNKNOWN;
    int64_t verdict = link_verdict(linker, judged, "clock/%s/hertz", counter);
    int64_t rate = known(verdict) ? verdict : nominal_hertz;
    PlacedVec all = {0};
    size_t misfits = 0;
    VEC_EACH(const TickSpan, span, ticks->spans) {
        Placed placed;
        bool valid = place(linker, span, (uint64_t)rate, rate == nominal_hertz, &placed);
        misfits += span->own_pair && !(valid && placed.exact);
        if (valid)
            VEC_PUSH(all, placed);
    }
    if (ticks->spans.count)
        note_clock(linker->trace, counter, rate,
                   !known(verdict)         ? " (assumed)"
                   : rate != nominal_hertz ? " (measured)"
                                           : "",
                   misfits, ticks->spans.count);
    VEC_FREE(ticks->spans);
    VEC_SORT(all, compare_begins);
    Intervals slices = {0};
    VEC_EACH(const Placed, placed, all)
        add_slices(linker, &all, placed, &slices);
    doubt_early_jobs(linker, &all);
    VEC_FREE(slices);
    VEC_FREE(all);
}

void ticks_release(TickSpans *ticks)
{
    VEC_FREE(ticks->pairs);
    VEC_FREE(ticks->rates);
    VEC_FREE(ticks->spans);
}
