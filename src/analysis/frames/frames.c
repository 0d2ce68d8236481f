/* Finds, judges and keeps a trace's frames. */
#include "series.h"

typedef enum { ANY_FRAMES, SHORT_FRAMES, GOOD_LONG_FRAMES } Candidates;

/* Sorted by interval; or where the platform has judged them, by duration. */
static KeyedVec candidates_of(const Frames *frames, const FrameSeries *series, Candidates kind)
{
    KeyedVec found = {0};
    bool is_reported = series->evidence == EVIDENCE_REPORTED;
    for (uint32_t i = series->first; i < series->first + series->count; i++) {
        const Frame *frame = &frames->frames.items[i];
        Nanos length = is_reported ? interval_length(frame->when) : frame->interval;
        bool is_short = is_reported ? !frame->late && length > 0 : !interval_is_long(length, series->target);
        bool is_good_long = !is_reported && !is_short && !frame->late && !frame->follows_pause;
        if (known(length) && (kind == ANY_FRAMES || (kind == SHORT_FRAMES ? is_short : is_good_long)))
            VEC_PUSH(found, (Keyed){length, i});
    }
    sort_keyed(found.items, found.count);
    return found;
}

/*
 * Its peers are the commoner kind of good frames: the short ones, or those of a cap below the target. Where
 * most are long, a short one whose work overruns the target too is only less bad.
 */
static void choose_good_frames(const Frames *frames, FrameSeries *series, Candidates kind)
{
    KeyedVec good = candidates_of(frames, series, kind);
    if (kind == SHORT_FRAMES && series->evidence != EVIDENCE_REPORTED &&
        good.count * 100 <= (uint64_t)series->count * (100 - MOSTLY_LATE_PERCENT)) {
        size_t kept = 0;
        VEC_EACH(const Keyed, entry, good) {
            const Frame *frame = &frames->frames.items[entry->index];
            if (MIN(frame->interval, frame->when.end - frame->mark) <=
                scale(series->target, 100, KEEPING_UP_PERCENT))
                good.items[kept++] = *entry;
        }
        good.count = kept;
    }
    if (good.count >= LEAST_PEERS && good.count > series->good_frames) {
        VEC_FREE(series->peers);
        series->peers = choose_peers(good.items, good.count);
        series->good_frames = (uint32_t)good.count;
    }
    VEC_FREE(good);
}

/* These are chosen with no thread states, so that it is known which states to read. */
static Frames *find_unjudged(Analysis *analysis)
{
    Frames *frames = allocate(1, sizeof *frames);
    frames->users = 1;
    find_series(analysis, analysis->frame_options, frames);
    VEC_FIT(frames->frames);
    VEC_EACH(FrameSeries, series, frames->series) {
        KeyedVec all = candidates_of(frames, series, ANY_FRAMES);
        series->sample = choose_peers(all.items, all.count);
        VEC_FREE(all);
        choose_good_frames(frames, series, SHORT_FRAMES);
    }
    return frames;
}

const Frames *analysis_frames(Analysis *analysis)
{
    if (analysis->frames)
        return analysis->frames;
    Frames *frames = analysis->frames = find_unjudged(analysis);
    VEC_EACH(FrameSeries, series, frames->series) {
        judge_lateness(analysis, frames, series);
        choose_good_frames(frames, series, GOOD_LONG_FRAMES);
        blame_late_frames(analysis, frames, series);
    }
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
        VEC_FREE(series->sample);
        VEC_FREE(series->peers);
        map_free(&series->own_roles);
        baseline_free(&series->habits);
    }
    VEC_FREE(frames->series);
    VEC_FREE(frames->frames);
    VEC_FREE(frames->blames);
    VEC_FREE(frames->reports);
    free(frames);
}

const FrameReport *frame_report(const Frames *frames, const Frame *frame)
{
    const FrameSeries *series = &frames->series.items[frame->series];
    size_t place = series->first_report + (size_t)(frame - frames->frames.items) - series->first;
    return series->evidence == EVIDENCE_REPORTED ? &frames->reports.items[place] : NULL;
}

Nanos frame_overrun(const Frames *frames, const Frame *frame)
{
    const FrameReport *report = frame_report(frames, frame);
    if (report)
        return known(report->deadline) ? frame->when.end - report->deadline : 0;
    return known(frame->interval) ? frame->interval - frames->series.items[frame->series].target : 0;
}
