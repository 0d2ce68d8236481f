/* What a series' chosen frames add up to: its rate, its late frames by cause, and what limits it. */
#include "walk.h"

#include "gpugantt/analysis/frame_rows.h"
#include "gpugantt/base/sort.h"

#include <assert.h>
#include <math.h>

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

static void add_late_frame(Analysis *analysis, uint32_t index, SeriesSummary *summary, Map *places)
{
    const Frames *frames = analysis->frames;
    const Frame *frame = &frames->frames.items[index];
    const Link *blame = &frame_blame(frames, frame)->own;
    const Link *root = root_adds_to(frame_blame(frames, frame)) ? &frame_blame(frames, frame)->root : blame;
    uint32_t *place = map_slot(places, key_of_pair(name_entity(analysis, blame->culprit), blame->cause),
                               key_of_pair(name_entity(analysis, root->culprit), root->cause));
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

/* Spread over the chosen frames' intervals, and then less those after a pause. */
static IndexVec typical_frames(const Frames *frames, const FrameSeries *series, const IndexVec *chosen)
{
    KeyedVec order = {0};
    VEC_EACH(const uint32_t, index, *(chosen->count == series->count ? &series->sample : chosen))
        if (known(frames->frames.items[*index].interval))
            VEC_PUSH(order, (Keyed){frames->frames.items[*index].interval, *index});
    sort_keyed(order.items, order.count);
    IndexVec sample = choose_peers(order.items, order.count);
    VEC_FREE(order);
    size_t kept = 0;
    VEC_EACH(const uint32_t, index, sample)
        if (!frames->frames.items[*index].follows_pause)
            sample.items[kept++] = *index;
    sample.count = kept;
    return sample;
}

static int compare_blames(const void *a, const void *b)
{
    const Link *left = &((const Blame *)a)->own;
    const Link *right = &((const Blame *)b)->own;
    return left->cause != right->cause ? COMPARE(left->cause, right->cause)
                                       : COMPARE(left->time, right->time);
}

/* The median among those with the commonest cause. */
static Blame typical_blame(Blame *blames, size_t count)
{
    Blame typical = {.own = {PATH_UNKNOWN, .usual = UNKNOWN}};
    if (count)
        qsort(blames, count, sizeof *blames, compare_blames);
    for (size_t first = 0, end = 0, most = 0; first < count; first = end) {
        while (end < count && blames[end].own.cause == blames[first].own.cause)
            end++;
        typical = end - first > most ? blames[(first + end) / 2] : typical;
        most = MAX(most, end - first);
    }
    return typical;
}

typedef struct {
    Blame largest;  /* a frame's largest part */
    FreeTime spare; /* of the frames that are not late, */
    Nanos time;     /* whose intervals add up to this */
} TypicalFrame;

static TypicalFrame typical_frame(Analysis *analysis, const FrameSeries *series, const IndexVec *sample)
{
    FrameWalk walk = frame_walk(analysis, analysis->frames, series);
    Judge judge = {.analysis = analysis};
    TypicalFrame typical = {.time = 0};
    Blame largest[BASELINE_PEERS];
    for (size_t i = 0; i < sample->count; i++) {
        const Frame *frame = &walk.frames->frames.items[sample->items[i]];
        walk_frame(&walk, frame);
        FreeTime its = free_time(&walk, walk.since);
        largest[i] = blame_frame(&walk, &judge, &(Baseline){0});
        if (frame->late)
            continue;
        typical.spare = (FreeTime){typical.spare.idle + its.idle + its.ready * (its.idle > its.unseen),
                                   typical.spare.unseen + its.unseen, 0};
        typical.time += frame->interval;
    }
    typical.largest = typical_blame(largest, sample->count);
    judge_free(&judge);
    finder_free(&walk.finder);
    return typical;
}

static Blame typical_late_blame(const Frames *frames, const SeriesSummary *summary)
{
    VEC(Blame) blames = {0};
    VEC_EACH(const LateGroup, group, summary->groups)
        VEC_EACH(const uint32_t, index, group->members)
            VEC_PUSH(blames, *frame_blame(frames, &frames->frames.items[*index]));
    Blame typical = typical_blame(blames.items, blames.count);
    VEC_FREE(blames);
    return typical;
}

static bool is_late_for(const SeriesSummary *summary, uint64_t percent)
{
    return (uint64_t)summary->late * 100 >= (uint64_t)summary->frames * percent;
}

static Pace find_pace(Analysis *analysis, const IndexVec *chosen, SeriesSummary *summary)
{
    const FrameSeries *series = summary->series;
    Nanos mean = summary->time / (Nanos)MAX(summary->intervals, 1);
    Nanos target = summary->target;
    bool is_near_rate = mean <= scale(MAX(target, series->cadence), 100, KEEPING_UP_PERCENT);
    Pace keeping_up = !summary->late ? PACE_KEEPS_UP : is_near_rate ? PACE_STUTTERS : PACE_OFTEN_LATE;
    bool has_target = series->target_kind != TARGET_MEDIAN;
    bool may_keep_up = has_target && !is_late_for(summary, OFTEN_LATE_PERCENT);
    Nanos full_rate = scale(target, 100, FULL_RATE_PERCENT);
    if (series->evidence == EVIDENCE_REPORTED || (may_keep_up && mean <= full_rate))
        return keeping_up;
    IndexVec sample = typical_frames(analysis->frames, series, chosen);
    /* It is the typical frame that tells a slow series from one with a few long stalls. */
    Nanos typical =
        sample.count ? analysis->frames->frames.items[sample.items[sample.count / 2]].interval : 0;
    TypicalFrame frame =
        typical_frame(analysis, series, may_keep_up && typical <= full_rate ? &(IndexVec){0} : &sample);
    VEC_FREE(sample);
    bool has_spare =
        frame.time && frame.spare.idle + frame.spare.unseen >= scale(frame.time, SPARE_PERCENT, 100);
    bool is_mostly_late = is_late_for(summary, MOSTLY_LATE_PERCENT);
    bool stutters =
        !is_mostly_late && (has_spare || typical <= full_rate) && is_late_for(summary, OFTEN_LATE_PERCENT);
    summary->limit =
        is_mostly_late || stutters ? typical_late_blame(analysis->frames, summary) : frame.largest;
    Nanos limit = summary->limit.own.cause == PATH_UNKNOWN ? 0 : summary->limit.own.time;
    if (stutters)
        return PACE_OFTEN_LATE;
    if (is_mostly_late ||
        limit > (has_target ? MAX(target, series->cadence) : scale(mean, BOUND_PERCENT, 100)))
        return PACE_BEHIND;
    if (!has_target || (may_keep_up && MIN(mean, typical) <= scale(target, 100, KEEPING_UP_PERCENT)))
        return keeping_up;
    return !has_spare ? PACE_BEHIND : frame.spare.idle >= frame.spare.unseen ? PACE_IDLES : PACE_UNSEEN;
}

static void count_jank(SeriesSummary *summary, const char *jank, Map *places)
{
    uint32_t *place = map_slot(places, PATH_CAUSE_COUNT, key_of_address(jank));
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

static void count_frame(const Frames *frames, uint32_t index, SeriesSummary *summary, Map *places)
{
    const Frame *frame = &frames->frames.items[index];
    const FrameFacts *facts = frame_facts(frames, frame);
    Nanos target = known(facts->target) ? facts->target : summary->series->target;
    if (known(frame->interval) && !frame->follows_pause) {
        summary->intervals++;
        summary->time += frame->interval;
        summary->target = saturating_add(summary->target, target);
    }
    summary->shortest_target = MIN(summary->shortest_target, target);
    summary->longest_target = MAX(summary->longest_target, target);
    summary->slow += frame->is_slow;
    summary->discarded += is_discarded(frames, frame);
    summary->unjudged += frame->may_be_late && !frame->late;
    if (frame->may_be_late && !frame->late && !known(frame->interval))
        summary->long_first = index;
    if (follows_gap(frames, frame))
        VEC_PUSH(summary->gaps, index);
    if (interval_is_odd(summary->series, frame->interval, target) &&
        (summary->longest == NONE || frame->interval > frames->frames.items[summary->longest].interval))
        summary->longest = index;
    if (facts->reported && facts->reported->jank)
        count_jank(summary, facts->reported->jank, places);
}

static SeriesSummary summarise(const Selection *selection, const FrameSeries *series, const IndexVec *chosen)
{
    const Frames *frames = selection->analysis->frames;
    SeriesSummary summary = {.series = series,
                             .chosen = *chosen,
                             .frames = chosen->count,
                             .long_first = NONE,
                             .longest = NONE,
                             .shortest_target = TIME_LIMIT,
                             .limit.own.cause = PATH_UNKNOWN};
    Map places = {0};
    Nanos gpu = 0;
    int64_t with_gpu = 0;
    VEC_EACH(const uint32_t, index, *chosen) {
        const Frame *frame = &frames->frames.items[*index];
        count_frame(frames, *index, &summary, &places);
        gpu = saturating_add(gpu, MAX(frame->gpu, 0));
        with_gpu += known(frame->gpu);
        if (frame->late)
            add_late_frame(selection->analysis, *index, &summary, &places);
    }
    map_free(&places);
    summary.gpu = with_gpu ? gpu / with_gpu : UNKNOWN;
    summary.target = summary.intervals ? summary.target / (Nanos)summary.intervals : series->target;
    VEC_SORT(summary.groups, compare_groups);
    VEC_SORT(summary.janks, compare_janks);
    if (series->is_steps)
        return summary;
    summary.pace = find_pace(selection->analysis, chosen, &summary);
    if (series->is_iterative)
        summary.throughput = find_throughput(selection->analysis, series, chosen);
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
        VEC_FREE(summary->gaps);
    }
    VEC_FREE(*summaries);
}
