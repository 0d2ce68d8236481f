/* A frame's path as it is shown: in order, by span, and beside what good frames take. */
#include "walk.h"

#include "gpugantt/base/sort.h"

/* The next instant after `time` at which one of a thread's nested spans begins or ends, up to `limit`. */
static Nanos next_span_edge(const Trace *trace, uint32_t thread, Nanos time, Nanos limit)
{
    const Lane *lane;
    for (uint32_t depth = 0;
         (lane = thread_marker_lane(trace, thread, depth)) != NULL && lane->layer == LAYER_NESTED; depth++) {
        size_t begun = VEC_COUNT_BELOW(lane->marks, time + 1);
        if (begun && lane->marks.items[begun - 1].end > time)
            limit = MIN(limit, lane->marks.items[begun - 1].end);
        else if (begun < lane->marks.count)
            limit = MIN(limit, lane->marks.items[begun].begin);
    }
    return limit;
}

static bool continues(const PathStep *last, const PathStep *next)
{
    const Step *a = &last->step;
    const Step *b = &next->step;
    return a->kind == b->kind && a->cause == b->cause && a->state == b->state && a->job == b->job &&
           a->waker == b->waker && a->paces == b->paces && a->thread.in_trace == b->thread.in_trace &&
           a->thread.scheduled == b->thread.scheduled && last->span == next->span;
}

static void append(FramePath *path, PathStep next, const Frame *frame)
{
    if (path->count && next.step.when.begin != frame->when.begin && continues(&VEC_LAST(*path), &next))
        VEC_LAST(*path).step.when.end = next.step.when.end;
    else
        VEC_PUSH(*path, next);
}

static void take_path(Walk *walk, const Frame *frame, FramePath *path)
{
    walk_whole_frame(walk, frame);
    KeyedVec order = {0};
    for (uint32_t i = 0; i < walk->steps.count; i++)
        VEC_PUSH(order, (Keyed){walk->steps.items[i].when.begin, i});
    sort_keyed(order.items, order.count);
    path->count = 0;
    VEC_EACH(const Keyed, entry, order) {
        Step step = walk->steps.items[entry->index];
        uint32_t thread = step.kind == STEP_THREAD ? step.thread.in_trace : NONE;
        for (Nanos end = step.when.end; step.when.begin < end; step.when.begin = step.when.end) {
            step.when.end =
                thread == NONE ? end : next_span_edge(walk->analysis->trace, thread, step.when.begin, end);
            if (step.when.begin < frame->when.begin)
                step.when.end = MIN(step.when.end, frame->when.begin);
            uint32_t span = thread == NONE
                                ? NONE
                                : innermost_span_at(analysis_spans(walk->analysis), thread, step.when.begin);
            append(path, (PathStep){.step = step, .span = span, .usual = UNKNOWN}, frame);
        }
    }
    VEC_FREE(order);
}

static StepKey key_by_span(const Walk *walk, const PathStep *entry)
{
    StepKey key = key_of_step(walk, &entry->step);
    uint32_t type = entry->span == NONE ? NONE : analysis_spans(walk->analysis)->rows.items[entry->span].type;
    key.a = key_of_pair(type, key.a << 8 | (uint64_t)entry->step.kind << 4 | entry->step.state);
    return key;
}

/* Each key's usual time goes to its longest step. Returns the step of the blamed key that exceeds it most. */
static PathStep *compare_steps(Walk *walk, FramePath *path, const Shares *usual, const FrameBlame *blame)
{
    Map longest = {0};
    for (uint32_t i = 0; i < path->count; i++) {
        StepKey key = key_by_span(walk, &path->items[i]);
        uint32_t *place = map_slot(&longest, key.a, key.b);
        if (*place == NONE ||
            interval_length(path->items[i].step.when) > interval_length(path->items[*place].step.when))
            *place = i;
    }
    PathStep *blamed = NULL;
    Nanos worst = INT64_MIN;
    StepKey blamed_key = blame ? key_of_step(walk, &blame->step) : (StepKey){FRAME_CAUSE_COUNT, 0};
    for (uint32_t i = 0; i < path->count; i++) {
        PathStep *entry = &path->items[i];
        StepKey key = key_by_span(walk, entry);
        Nanos share = shares_median(usual, key);
        entry->usual = map_get(&longest, key.a, key.b) == i ? share : UNKNOWN;
        key = key_of_step(walk, &entry->step);
        Nanos time = blamable_time(walk, &entry->step);
        if (memcmp(&key, &blamed_key, sizeof key) == 0 && time > 0 && time - MAX(share, 0) > worst) {
            worst = time - MAX(share, 0);
            blamed = entry;
        }
    }
    map_free(&longest);
    return blamed;
}

static FramePath find_path(Analysis *analysis, uint32_t index, bool is_prelude)
{
    const Frames *frames = analysis_frames(analysis);
    const Frame *frame = &frames->frames.items[index];
    const FrameSeries *series = &frames->series.items[frame->series];
    Walk walk = walk_for(analysis, frames, series);
    FramePath path = {0};
    Shares usual = {.frames = series->good_sample.count};
    for (size_t i = 0; i < usual.frames; i++) {
        take_path(&walk, &frames->frames.items[series->good_sample.items[i]], &path);
        VEC_EACH(const PathStep, entry, path)
            shares_add(&usual, i, key_by_span(&walk, entry), interval_length(entry->step.when));
    }
    shares_close(&usual);
    take_path(&walk, frame, &path);
    PathStep *blamed =
        compare_steps(&walk, &path, &usual, frame->late ? &frames->blames.items[frame->blame] : NULL);
    if (blamed)
        blamed->is_blamed = true;
    shares_free(&usual);
    VEC_FREE(walk.steps);
    size_t kept = 0;
    VEC_EACH(const PathStep, entry, path)
        if ((entry->step.when.begin < frame->when.begin) == is_prelude)
            path.items[kept++] = *entry;
    path.count = kept;
    return path;
}

FramePath frame_path(Analysis *analysis, uint32_t index)
{
    return find_path(analysis, index, false);
}

FramePath frame_prelude(Analysis *analysis, uint32_t index)
{
    return find_path(analysis, index, true);
}
