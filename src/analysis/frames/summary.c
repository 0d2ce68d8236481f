/* What a series' chosen frames add up to: its rate, its late frames by cause, and what limits it. */
#include "walk.h"

#include "gpugantt/analysis/frame_rows.h"
#include "gpugantt/base/sort.h"

#include <assert.h>
#include <math.h>

/* Of its target rate: under the first a series is bound by what overfills its frames, and under the second it
 * does not keep up in any case. */
enum { FULL_RATE_PERCENT = 98, KEEPING_UP_PERCENT = 90 };
/* With under this much of its time to spare, it cannot. */
enum { SPARE_PERCENT = 25 };

double series_rate(const SeriesSummary *summary)
{
    return summary->time > 0 ? (double)summary->intervals * (double)SECOND / (double)summary->time : NAN;
}

IndexVec frames_of_series(const Selection *selection, const FrameSeries *series)
{
    size_t ends[2] = {0, 0};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        for (size_t high = selection->chosen.count; ends[i] < high;) {
            size_t middle = ends[i] + (high - ends[i]) / 2;
            if (selection->chosen.items[middle] < series->first + i * series->count)
                ends[i] = middle + 1;
            else
                high = middle;
        }
    return (IndexVec){selection->chosen.items + ends[0], ends[1] - ends[0], 0};
}

static int compare_groups(const void *a, const void *b)
{
    const LateGroup *left = a;
    const LateGroup *right = b;
    return left->excess != right->excess ? COMPARE(right->excess, left->excess)
                                         : COMPARE(left->worst, right->worst);
}

static void add_late_frame(const Frames *frames, uint32_t index, SeriesSummary *summary, Map *places)
{
    const Frame *frame = &frames->frames.items[index];
    const FrameBlame *blame = &frames->blames.items[frame->blame];
    uint32_t *place = map_slot(places, blame->cause, key_of_address(blame->culprit));
    if (*place == NONE) {
        *place = (uint32_t)summary->groups.count;
        VEC_PUSH(summary->groups,
                 (LateGroup){.cause = blame->cause, .culprit = blame->culprit, .worst = index});
    }
    assert(*place < summary->groups.count);
    LateGroup *group = &summary->groups.items[*place];
    group->frames++;
    VEC_PUSH(group->members, index);
    group->excess = saturating_add(group->excess, frame_overrun(frames, frame));
    group->worst = frame_overrun(frames, frame) > frame_overrun(frames, &frames->frames.items[group->worst])
                       ? index
                       : group->worst;
    summary->late++;
}

/* Sums what the frames' intervals hold, and returns the means of the time to spare. */
static FreeTime find_limit(Walk *walk, const IndexVec *sample, SeriesSummary *summary)
{
    FreeTime spare = {0};
    Map places = {0};
    VEC(FrameBlame) parts = {0};
    VEC_EACH(const uint32_t, index, *sample) {
        const Frame *frame = &walk->frames->frames.items[*index];
        walk_frame(walk, frame);
        FreeTime its = free_time(walk, frame->when.end - frame->interval);
        spare.idle += its.idle / (Nanos)sample->count;
        spare.unseen += its.unseen / (Nanos)sample->count;
        VEC_EACH(const Step, step, walk->steps) {
            StepKey key = key_of_step(walk, step);
            uint32_t *place = map_slot(&places, key.a, key.b);
            if (*place == NONE) {
                *place = (uint32_t)parts.count;
                VEC_PUSH(parts, (FrameBlame){.cause = step->cause, .usual = UNKNOWN, .step = *step});
            }
            assert(*place < parts.count);
            FrameBlame *part = &parts.items[*place];
            part->time += blamable_time(walk, step) / (Nanos)sample->count;
            part->step = interval_length(step->when) > interval_length(part->step.when) ? *step : part->step;
        }
    }
    VEC_EACH(const FrameBlame, part, parts)
        summary->limit = part->time > summary->limit.time ? *part : summary->limit;
    if (summary->limit.time) {
        summary->limit.thread =
            actor_name(walk->analysis, summary->limit.step.thread, summary->limit.step.when.begin);
        summary->limit.culprit = step_culprit(walk->analysis, &summary->limit.step);
    }
    VEC_FREE(parts);
    map_free(&places);
    return spare;
}

static Pace find_pace(const Selection *selection, SeriesSummary *summary)
{
    Analysis *analysis = selection->analysis;
    const FrameSeries *series = summary->series;
    Pace keeping_up = summary->late ? PACE_STUTTERS : PACE_KEEPS_UP;
    if (series->evidence == EVIDENCE_REPORTED)
        return keeping_up;
    Nanos slowest = scale(series->target, 100, KEEPING_UP_PERCENT);
    Nanos mean = summary->time / (Nanos)MAX(summary->intervals, 1);
    bool has_target = series->target_kind != TARGET_MEDIAN;
    bool may_keep_up = has_target && 3 * summary->late < summary->frames;
    Nanos full_rate = scale(series->target, 100, FULL_RATE_PERCENT);
    if (may_keep_up && mean <= full_rate)
        return keeping_up;
    IndexVec sample = sample_frames(&analysis->frames, series, selection, SAMPLE_ANY);
    /* It is the typical frame that tells a slow series from one with a few long stalls. */
    Nanos typical = sample.count ? analysis->frames.frames.items[sample.items[sample.count / 2]].interval : 0;
    if (may_keep_up && typical <= full_rate) {
        VEC_FREE(sample);
        return keeping_up;
    }
    Walk walk = walk_for(analysis, &analysis->frames, series);
    FreeTime spare = find_limit(&walk, &sample, summary);
    VEC_FREE(walk.steps);
    VEC_FREE(sample);
    /* With no target but its own pace, it is bound only by what fills nearly all of its time. */
    if (!has_target)
        return summary->limit.cause != FRAME_UNKNOWN &&
                       summary->limit.time > scale(mean, KEEPING_UP_PERCENT, 100)
                   ? PACE_BEHIND
                   : keeping_up;
    if (2 * summary->late >= summary->frames ||
        (summary->limit.time > series->target && summary->limit.cause != FRAME_UNKNOWN))
        return PACE_BEHIND;
    if (may_keep_up && MIN(mean, typical) <= slowest)
        return keeping_up;
    if (spare.idle + spare.unseen < scale(mean, SPARE_PERCENT, 100))
        return PACE_BEHIND;
    return spare.idle >= spare.unseen ? PACE_IDLES : PACE_UNSEEN;
}

static void count_jank(SeriesSummary *summary, const char *jank, Map *places)
{
    uint32_t *place = map_slot(places, FRAME_CAUSE_COUNT, key_of_address(jank));
    *place = MIN(*place, (uint32_t)summary->janks.count);
    VEC_COVER(summary->janks, *place);
    summary->janks.items[*place].jank = jank;
    summary->janks.items[*place].frames++;
}

static int compare_janks(const void *a, const void *b)
{
    const JankCount *left = a;
    const JankCount *right = b;
    return left->frames != right->frames ? COMPARE(right->frames, left->frames)
                                         : strcmp(left->jank, right->jank);
}

static SeriesSummary summarise(const Selection *selection, const FrameSeries *series, const IndexVec *chosen)
{
    const Frames *frames = &selection->analysis->frames;
    SeriesSummary summary = {.series = series, .frames = chosen->count, .limit.cause = FRAME_UNKNOWN};
    Map places = {0};
    Nanos gpu = 0;
    int64_t with_gpu = 0;
    VEC_EACH(const uint32_t, index, *chosen) {
        const Frame *frame = &frames->frames.items[*index];
        if (known(frame->interval) && !frame->follows_pause) {
            summary.intervals++;
            summary.time += frame->interval;
        }
        gpu = saturating_add(gpu, MAX(frame->gpu, 0));
        with_gpu += known(frame->gpu);
        summary.doubtful += frame->may_be_late && !frame->late;
        if (series->evidence == EVIDENCE_REPORTED && frame_report(frames, frame)->reported->jank)
            count_jank(&summary, frame_report(frames, frame)->reported->jank, &places);
        if (frame->late)
            add_late_frame(frames, *index, &summary, &places);
    }
    map_free(&places);
    summary.gpu = with_gpu ? gpu / with_gpu : UNKNOWN;
    VEC_SORT(summary.groups, compare_groups);
    VEC_SORT(summary.janks, compare_janks);
    summary.pace = find_pace(selection, &summary);
    return summary;
}

SeriesSummaries summarise_series(const Selection *selection)
{
    SeriesSummaries summaries = {0};
    VEC_EACH(const FrameSeries, series, analysis_frames(selection->analysis)->series) {
        IndexVec chosen = frames_of_series(selection, series);
        if (chosen.count)
            VEC_PUSH(summaries, summarise(selection, series, &chosen));
    }
    return summaries;
}

void series_summaries_free(SeriesSummaries *summaries)
{
    VEC_EACH(SeriesSummary, summary, *summaries) {
        VEC_EACH(LateGroup, group, summary->groups)
            VEC_FREE(group->members);
        VEC_FREE(summary->groups);
        VEC_FREE(summary->janks);
    }
    VEC_FREE(*summaries);
}
