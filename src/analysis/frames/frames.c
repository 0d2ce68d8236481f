/* Finds, judges and keeps a trace's frames. */
#include "series.h"

const FrameFacts no_frame_facts = {NULL,    NULL, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN,
                                   UNKNOWN, NONE, NONE,    NONE,    NONE};

/* Its length among its peers: its interval, or where the platform has judged it, its duration. */
static Nanos length_of(const FrameSeries *series, const Frame *frame)
{
    return series->evidence == EVIDENCE_REPORTED ? interval_length(frame->when) : frame->interval;
}

/* The peers are the commoner kind of good frames: the short ones, or those of a cap below the target. */
static void offer_peers(FrameSeries *series, KeyedVec good)
{
    if (good.count >= LEAST_PEERS && good.count > series->good_frames) {
        VEC_FREE(series->peers);
        series->peers = choose_peers(good.items, good.count);
        series->good_frames = (uint32_t)good.count;
    }
    VEC_FREE(good);
}

/* Where most are long, a short one whose work overruns the target too is only less bad. */
typedef enum { FRAME_BAD, FRAME_LESS_BAD, FRAME_GOOD } Merit;

static Merit merit_of(const Frames *frames, const Frame *frame, bool may_be_late)
{
    const FrameSeries *series = frame_series(frames, frame);
    Nanos length = length_of(series, frame);
    if (may_be_late || frame->catches_up || (series->evidence == EVIDENCE_REPORTED && length <= 0))
        return FRAME_BAD;
    return series->evidence >= EVIDENCE_COMMITS ||
                   MIN(length, frame->when.end - frame->mark) <=
                       scale(target_of(frames, frame), 100, KEEPING_UP_PERCENT)
               ? FRAME_GOOD
               : FRAME_LESS_BAD;
}

/*
 * One pass tells its frames their series, and finds its suspects, sample and peers. It needs no thread
 * states, so that it is known which states to read.
 */
static void survey_series(Frames *frames, FrameSeries *series)
{
    KeyedVec order = {0};
    Bytes merits = {0};
    Nanos delayed_until = UNKNOWN;
    VEC_RESERVE(order, series->count);
    VEC_RESERVE(merits, series->count);
    for (uint32_t i = series->first; i < series->first + series->count; i++) {
        Frame *frame = &frames->frames.items[i];
        frame->series = (size_t)(series - frames->series.items) & FRAME_SERIES_MASK;
        frame->catches_up = frame->mark < delayed_until;
        bool may_be_late = is_suspect(frames, frame);
        if (may_be_late) {
            VEC_PUSH(series->suspects, i);
            delayed_until = frame->when.end;
        }
        merits.items[i - series->first] = (uint8_t)merit_of(frames, frame, may_be_late);
        if (known(length_of(series, frame)) && !frame->is_open)
            order.items[order.count++] = (Keyed){length_of(series, frame), i};
    }
    sort_keyed(order.items, order.count);
    series->sample = choose_peers(order.items, order.count);
    bool is_mostly_long =
        (uint64_t)series->suspects.count * 100 >= (uint64_t)series->count * MOSTLY_LATE_PERCENT;
    size_t kept = 0;
    VEC_EACH(const Keyed, entry, order)
        if (merits.items[entry->index - series->first] >= (is_mostly_long ? FRAME_GOOD : FRAME_LESS_BAD))
            order.items[kept++] = *entry;
    order.count = kept;
    VEC_FREE(merits);
    offer_peers(series, order);
}

static void offer_capped_frames(const Frames *frames, FrameSeries *series)
{
    KeyedVec good = {0};
    VEC_EACH(const uint32_t, index, series->suspects) {
        const Frame *frame = &frames->frames.items[*index];
        if (known(frame->interval) && !frame->late && !frame->is_slow && !frame->follows_pause &&
            !frame->is_open)
            VEC_PUSH(good, (Keyed){frame->interval, *index});
    }
    sort_keyed(good.items, good.count);
    offer_peers(series, good);
}

/* Reading thread states may show whose a job is, or frames that only they show. */
static bool may_have_changed(const Trace *trace, const Frames *frames)
{
    VEC_EACH(const LastRun, run, frames->unchecked)
        if (known(stuck_since(trace, *run)))
            return true;
    return frames->owners_version != trace->owners.version || interval_length(frames->unread) > 0;
}

static Frames *find_unjudged(Analysis *analysis)
{
    if (analysis->frames && !may_have_changed(analysis->trace, analysis->frames))
        return analysis->frames;
    frames_release(analysis->frames);
    Frames *frames = analysis->frames = allocate(1, sizeof *frames);
    frames->users = 1;
    frames->owners_version = analysis->trace->owners.version;
    find_series(analysis, analysis->frame_options, frames);
    VEC_FIT(frames->frames);
    VEC_EACH(FrameSeries, series, frames->series)
        survey_series(frames, series);
    return frames;
}

static void want(Interval range, KeyedVec *order, Int64Vec *ends)
{
    VEC_PUSH(*order, (Keyed){range.begin, (uint32_t)ends->count});
    VEC_PUSH(*ends, range.end);
}

/* A thread's state shows from its first event, which the frame before brings, until its last. */
static void want_frame(const Frames *frames, const Frame *frame, KeyedVec *order, Int64Vec *ends)
{
    const FrameSeries *series = &frames->series.items[frame->series];
    Nanos margin = MAX(series->period, series->target) / 2;
    Nanos since = frame->floor;
    for (const Frame *before = frame;
         before > &frames->frames.items[series->first] && is_discarded(frames, before - 1); before--)
        since = before[-1].floor;
    want((Interval){time_shifted(since, -margin), time_shifted(frame->when.end, margin)}, order, ends);
}

Coverage frames_wanted_states(Analysis *analysis)
{
    Frames *frames = find_unjudged(analysis);
    KeyedVec order = {0};
    Int64Vec ends = {0};
    VEC_EACH(const FrameSeries, series, frames->series) {
        VEC_EACH(const uint32_t, index, series->suspects)
            want_frame(frames, &frames->frames.items[*index], &order, &ends);
        VEC_EACH(const uint32_t, index, series->sample)
            want_frame(frames, &frames->frames.items[*index], &order, &ends);
        for (size_t i = 0; series->suspects.count && i < series->peers.count; i++)
            want_frame(frames, &frames->frames.items[series->peers.items[i]], &order, &ends);
    }
    /* An answer that touches an unread stretch counts as lacking it, so these reach past their ends. */
    if (interval_length(frames->unread))
        want((Interval){frames->unread.begin, frames->unread.end + 1}, &order, &ends);
    VEC_EACH(const LastRun, run, frames->unchecked)
        want((Interval){run->shown, analysis->trace->range.end + 1}, &order, &ends);
    sort_keyed(order.items, order.count);
    Coverage wanted = {0};
    VEC_EACH(const Keyed, entry, order)
        coverage_add(&wanted, (Interval){entry->key, ends.items[entry->index]});
    VEC_FREE(order);
    VEC_FREE(ends);
    return wanted;
}

const Frames *analysis_frames(Analysis *analysis)
{
    if (analysis->frames && analysis->frames->are_judged)
        return analysis->frames;
    Frames *frames = find_unjudged(analysis);
    frames->are_judged = true;
    VEC_EACH(FrameSeries, series, frames->series) {
        learn_numbering(analysis->trace, frames, series);
        if (series->is_steps) {
            judge_steps(frames, series);
            continue;
        }
        learn_habits(analysis, frames, series);
        if (series->suspects.count > series->good_frames && series->evidence != EVIDENCE_REPORTED) {
            judge_frames(analysis, frames, series, false);
            offer_capped_frames(frames, series);
        }
        judge_frames(analysis, frames, series, true);
        find_absorbed(frames, series);
    }
    link_presentations(frames);
    pass_on_lateness(analysis->trace, frames);
    return frames;
}

Frames *frames_retain(Frames *frames)
{
    if (frames)
        frames->users++;
    return frames;
}

void frames_release(Frames *frames)
{
    if (!frames || --frames->users)
        return;
    VEC_EACH(FrameSeries, series, frames->series) {
        VEC_FREE(series->facts);
        VEC_FREE(series->suspects);
        VEC_FREE(series->sample);
        VEC_FREE(series->peers);
        map_free(&series->own_roles);
        baseline_free(&series->habits);
    }
    VEC_FREE(frames->series);
    VEC_FREE(frames->frames);
    VEC_FREE(frames->frame_of_job);
    VEC_FREE(frames->blames);
    map_free(&frames->blame_places);
    VEC_FREE(frames->commits);
    VEC_FREE(frames->unchecked);
    map_free(&frames->partners);
    free(frames);
}

const FrameFacts *frame_facts(const Frames *frames, const Frame *frame)
{
    const FrameSeries *series = frame_series(frames, frame);
    return series->facts.count ? &series->facts.items[(size_t)(frame - frames->frames.items) - series->first]
                               : &no_frame_facts;
}

bool is_discarded(const Frames *frames, const Frame *frame)
{
    const FrameFacts *facts = frame_facts(frames, frame);
    return facts->buffer ? facts->buffer->is_discarded : facts->reported && facts->reported->is_discarded;
}

const char *frame_report(const Frames *frames, const Frame *frame)
{
    const FrameFacts *facts = frame_facts(frames, frame);
    if (facts->reported)
        return facts->reported->jank;
    return is_discarded(frames, frame) ? "discarded" : facts->buffer && frame->is_slow ? "absorbed" : NULL;
}

Nanos target_of(const Frames *frames, const Frame *frame)
{
    const FrameFacts *facts = frame_facts(frames, frame);
    return known(facts->target) || facts->reported ? facts->target : frame_series(frames, frame)->target;
}

Nanos frame_overrun(const Frames *frames, const Frame *frame)
{
    const FrameFacts *facts = frame_facts(frames, frame);
    if (facts->reported)
        return known(facts->deadline) ? frame->when.end - facts->deadline : 0;
    return (known(frame->interval) ? frame->interval : frame->when.end - frame->mark) -
           target_of(frames, frame);
}
