/* A frame's path against those of its series' good frames. */
#include "walk.h"

#include "gpugantt/base/async.h"

static Baseline baseline_of(FrameWalk *walk, Judge *judge)
{
    const IndexVec *peers = &walk->series->peers;
    Baseline baseline = {.peers = peers->count};
    for (size_t i = 0; i < peers->count; i++) {
        if (i == 0 || peers->items[i] != peers->items[i - 1]) {
            walk_frame(walk, &walk->frames->frames.items[peers->items[i]]);
            judge_sum(judge, walk->subject);
            judge_add_samples(judge, &baseline);
        }
        judge_add_peer(judge, &baseline, i);
    }
    baseline_close(&baseline);
    return baseline;
}

Blame blame_frame(FrameWalk *walk, Judge *judge, const Baseline *baseline)
{
    add_opening_gap(walk);
    judge_sum(judge, walk->subject);
    Blame blame = judge_blame(judge, baseline);
    const ReportedFrame *reported = frame_facts(walk->frames, walk->frame)->reported;
    if (reported && !blame.detail)
        blame.detail = blame.place = reported->stage;
    if (!blame.thread)
        blame.thread = thread_name_at(walk->finder.trace, walk->series->thread, walk->begin);
    return blame;
}

/* Some of a series' frames, for one thread. */
typedef struct {
    FrameWalk walk;
    bool has_all;             /* else only its suspects */
    size_t first, end;        /* among those */
    const Baseline *baseline; /* NULL to blame none */
    Blame *blames;            /* room for one for each of its suspects */
    IndexVec blamed;          /* the late frames that they are of */
} Share;

static void *judge_share(void *argument)
{
    Share *share = argument;
    FrameWalk *walk = &share->walk;
    const FrameSeries *series = walk->series;
    Judge judge = {walk->analysis, .least_growth = LEAST_GROWTH};
    for (size_t i = share->first; i < share->end; i++) {
        uint32_t index = share->has_all ? series->first + (uint32_t)i : series->suspects.items[i];
        Frame *frame = &walk->analysis->frames->frames.items[index];
        walk_frame(walk, frame);
        if (series->evidence != EVIDENCE_REPORTED)
            judge_lateness(walk, frame);
        if (frame->late && share->baseline) {
            share->blames[share->blamed.count] = blame_frame(walk, &judge, share->baseline);
            VEC_PUSH(share->blamed, index);
        }
    }
    judge_free(&judge);
    finder_free(&walk->finder);
    return NULL;
}

static void take_blames(Frames *frames, Share *share)
{
    for (size_t i = 0; i < share->blamed.count; i++) {
        map_put(&frames->blame_places, share->blamed.items[i], 0, (uint32_t)frames->blames.count);
        frames->blames.items[frames->blames.count++] = share->blames[i];
    }
    VEC_FREE(share->blamed);
}

static size_t suspects_before(const Share *share)
{
    const FrameSeries *series = share->walk.series;
    size_t count = share->has_all ? 0 : share->first;
    while (share->has_all && count < series->suspects.count &&
           series->suspects.items[count] < series->first + share->first)
        count++;
    return count;
}

/*
 * A frame that cannot be late is walked only for its begin, which needs all states. Two threads share a long
 * series, once the analysis has nothing left to build for them.
 */
void judge_frames(Analysis *analysis, Frames *frames, const FrameSeries *series, bool blames)
{
    enum { LEAST_SHARED = 256 };
    FrameWalk walk = frame_walk(analysis, frames, series);
    Judge judge = {.analysis = analysis};
    Baseline baseline = blames && series->suspects.count ? baseline_of(&walk, &judge) : (Baseline){0};
    judge_free(&judge);
    finder_free(&walk.finder);
    const Schedule *schedule = &analysis->trace->schedule;
    bool has_all =
        blames && series->evidence != EVIDENCE_REPORTED && schedule->is_whole && schedule->threads.count;
    size_t count = has_all ? series->count : series->suspects.count;
    bool is_shared = count >= LEAST_SHARED;
    VEC_RESERVE(frames->blames, frames->blames.count + (blames ? series->suspects.count : 0));
    Share earlier = {frame_walk(analysis, frames, series),
                     has_all,
                     0,
                     is_shared ? count / 2 : count,
                     blames ? &baseline : NULL,
                     frames->blames.items + frames->blames.count,
                     {0}};
    Share later = earlier;
    later.first = earlier.end;
    later.end = count;
    later.blames += blames ? suspects_before(&later) : 0;
    if (is_shared) {
        analysis_spans(analysis);
        thread_role(analysis, NONE);
    }
    AsyncCall beside = is_shared ? async_call(judge_share, &later) : (AsyncCall){0};
    judge_share(&earlier);
    async_join(beside);
    take_blames(frames, &earlier);
    take_blames(frames, &later);
    VEC_FIT(frames->blames);
    baseline_free(&baseline);
}

/* A display's frame that waited for an application's has that one's path. */
static const Frame *frame_to_walk(const Frames *frames, const Frame *asked)
{
    uint32_t waited_for = frame_facts(frames, asked)->waited_for;
    return waited_for == NONE ? asked : &frames->frames.items[waited_for];
}

static void walk_whole_frame(FrameWalk *walk, const Frame *frame, const Frame *asked)
{
    walk->is_final = true;
    walk_frame(walk, frame);
    add_opening_gap(walk);
    add_closing_wait(walk, asked->when.end);
}

Path frame_path(Analysis *analysis, uint32_t index)
{
    const Frames *frames = analysis_frames(analysis);
    const Frame *frame = frame_to_walk(frames, &frames->frames.items[index]);
    FrameWalk walk = frame_walk(analysis, frames, frame_series(frames, frame));
    walk_whole_frame(&walk, frame, &frames->frames.items[index]);
    Path path = walk.finder.path;
    walk.finder.path = (Path){0};
    finder_free(&walk.finder);
    return path;
}

Explanation explain_frame(Analysis *analysis, uint32_t index)
{
    const Frames *frames = analysis_frames(analysis);
    const Frame *asked = &frames->frames.items[index];
    const Frame *frame = frame_to_walk(frames, asked);
    const FrameSeries *series = frame_series(frames, frame);
    FrameWalk walk = frame_walk(analysis, frames, series);
    Judge judge = {analysis, .is_shown = true, .least_growth = LEAST_GROWTH};
    Baseline baseline = series->is_steps ? (Baseline){0} : baseline_of(&walk, &judge);
    walk_whole_frame(&walk, frame, asked);
    judge_sum(&judge, walk.subject);
    Blame blame = frame->late ? judge_blame(&judge, &baseline) : (Blame){0};
    Explanation explanation = judge_explain(&judge, walk.finder.path, &baseline, blame);
    explanation.peers = series->good_frames;
    walk.finder.path = (Path){0};
    finder_free(&walk.finder);
    baseline_free(&baseline);
    return explanation;
}
