/* A frame's path against those of its series' good frames. */
#include "walk.h"

static Baseline baseline_of(FrameWalk *walk, Judge *judge)
{
    const IndexVec *peers = &walk->series->peers;
    Baseline baseline = {.peers = peers->count};
    for (size_t i = 0; i < peers->count; i++) {
        if (i == 0 || peers->items[i] != peers->items[i - 1]) {
            walk_frame(walk, &walk->frames->frames.items[peers->items[i]]);
            judge_sum(judge, walk->subject);
        }
        judge_add_peer(judge, &baseline, i);
    }
    baseline_close(&baseline);
    return baseline;
}

Blame blame_frame(FrameWalk *walk, Judge *judge, const Frame *frame, const Baseline *baseline)
{
    walk_whole_frame(walk, frame);
    judge_sum(judge, walk->subject);
    Blame blame = judge_blame(judge, baseline);
    if (!blame.thread)
        blame.thread = thread_name_at(walk->finder.trace, walk->series->thread, frame->when.begin);
    return blame;
}

void blame_late_frames(Analysis *analysis, Frames *frames, const FrameSeries *series)
{
    FrameWalk walk = frame_walk(analysis, frames, series);
    Judge judge = {analysis, .least_growth = LEAST_GROWTH};
    Baseline baseline = {0};
    for (uint32_t i = series->first; i < series->first + series->count; i++) {
        Frame *frame = &frames->frames.items[i];
        if (!frame->late)
            continue;
        if (baseline.peers == 0)
            baseline = baseline_of(&walk, &judge);
        frame->blame = (uint32_t)frames->blames.count;
        VEC_PUSH(frames->blames, blame_frame(&walk, &judge, frame, &baseline));
    }
    baseline_free(&baseline);
    judge_free(&judge);
    finder_free(&walk.finder);
}

Explanation explain_frame(Analysis *analysis, uint32_t index)
{
    const Frames *frames = analysis_frames(analysis);
    const Frame *frame = &frames->frames.items[index];
    const FrameSeries *series = &frames->series.items[frame->series];
    FrameWalk walk = frame_walk(analysis, frames, series);
    Judge judge = {analysis, .is_shown = true, .least_growth = LEAST_GROWTH};
    Baseline baseline = baseline_of(&walk, &judge);
    walk_whole_frame(&walk, frame);
    judge_sum(&judge, walk.subject);
    Blame blame = frame->late ? judge_blame(&judge, &baseline) : (Blame){0};
    Explanation explanation = judge_explain(&judge, walk.finder.path, &baseline, blame);
    explanation.peers = series->good_frames;
    walk.finder.path = (Path){0};
    finder_free(&walk.finder);
    baseline_free(&baseline);
    return explanation;
}
