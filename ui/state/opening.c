#include "opening.h"

#include "verdict.h"

#include "gpugantt/analysis/counter_rows.h"

#define USUAL_FRAME (SECOND / 60)

enum { CELLS_PER_BAR = 3, JUDGED_CELLS = 66, CANDIDATES = 256, FEW_BARS = 12 };

Interval complete_part(const Trace *trace)
{
    Interval rest = interval_overlap(trace->range, trace->window);
    Interval whole = {rest.begin, rest.end + 1};
    Interval complete;
    if (!coverage_next_hole(&trace->lost, &rest, &complete))
        return whole;
    for (Interval later; coverage_next_hole(&trace->lost, &rest, &later);)
        complete.end = later.end;
    return (Interval){complete.begin, complete.end + 1};
}

/* A stretch as long as the narrowest common terminal shows. */
static Interval judged_around(const Trace *trace, Nanos time, Nanos step)
{
    Viewport nominal = {.bounds = trace->range, .cells = JUDGED_CELLS};
    viewport_place(&nominal, step, time, JUDGED_CELLS / 2);
    return viewport_visible(&nominal);
}

static Nanos covered_within(const Tracks *tracks, Interval range)
{
    Nanos covered = 0;
    VEC_EACH(const TrackGroup, group, tracks->groups)
        covered = saturating_add(covered, track_within(&group->tracks[0], range).covered);
    return covered;
}

/* Centred, but no further into lost data than a wide terminal must go. */
static void place_around(View *view, Nanos time, Nanos step)
{
    Viewport *viewport = &view->choices.viewport;
    Interval complete = complete_part(view->window.trace);
    viewport_place(viewport, step, time, viewport->cells / 2);
    if (viewport->start < complete.begin && time >= complete.begin)
        viewport_place(viewport, step, complete.begin, 0);
}

static void open_on_jobs(View *view, const Track *fullest)
{
    const Trace *trace = view->window.trace;
    Nanos step = fullest->length / (Nanos)fullest->slices.count / CELLS_PER_BAR + 1;
    Bar best = track_bar(fullest, 0);
    Nanos best_score = -1;
    for (size_t i = 0; i < CANDIDATES; i++) {
        Bar bar = track_bar(fullest, fullest->slices.count * i / CANDIDATES);
        Interval judged = judged_around(trace, bar.begin, step);
        if (bar.begin < trace->window.begin || bar.begin >= trace->window.end)
            continue;
        Nanos score = coverage_touches(&trace->lost, judged)
                          ? 0
                          : 2 + MIN(covered_within(&view->window.tracks[0], judged), TIME_LIMIT);
        score /= judged.end > trace->range.end ? 2 : 1; /* where the view cannot be centred */
        if (score - best_score > best_score / 20) {     /* of stretches that are about as busy, the first */
            best = bar;
            best_score = score;
        }
    }
    place_around(view, best.begin, step);
    if (trace->jobs.count <= FEW_BARS) {
        Interval all = {TIME_LIMIT, -TIME_LIMIT};
        VEC_EACH(const Job, job, trace->jobs)
            all = (Interval){MIN(all.begin, job_life(job).begin), MAX(all.end, job_life(job).end)};
        viewport_fit(&view->choices.viewport, all);
    }
    view_select(view, job_item(best.job));
}

/* The outermost marks of the thread that draws most, else of any. NULL when there are none. */
static const Lane *leading_lane(const Window *window)
{
    const Lane *best = NULL;
    VEC_EACH(const Member, member, window->thread_list.members) {
        const Lane *lane = thread_marker_lane(window->trace, member->thread, 0);
        if (lane && lane->marks.count &&
            (!best || window->roles.items[lane->thread].drawing > window->roles.items[best->thread].drawing))
            best = lane;
        if (best && member < &VEC_LAST(window->thread_list.members) && member[1].process != member->process)
            break;
    }
    return best;
}

/* On the longest mark of a stretch in which they come thick and fast, with a few frames in view. */
static void open_on_marks(View *view, const Lane *lane)
{
    const Trace *trace = view->window.trace;
    Nanos step = 3 * USUAL_FRAME / JUDGED_CELLS;
    size_t best = 0;
    Nanos best_score = -1;
    for (size_t i = 0; i < CANDIDATES; i++) {
        size_t at = lane->marks.count * i / CANDIDATES;
        const Mark *mark = &lane->marks.items[at];
        Interval judged = judged_around(trace, mark->begin, step);
        Nanos count =
            (Nanos)(VEC_COUNT_BELOW(lane->marks, judged.end) - VEC_COUNT_BELOW(lane->marks, judged.begin));
        bool fits = mark->end - mark->begin <= USUAL_FRAME && !coverage_touches(&trace->lost, judged);
        Nanos score = fits ? count * (1 + mark->end - mark->begin) : 0;
        if (score > best_score) {
            best = at;
            best_score = score;
        }
    }
    place_around(view, lane->marks.items[best].begin, step);
    view_select(view, item_of_mark(&view->window, lane, best));
}

static void open_on_busiest_thread(View *view)
{
    const Schedule *schedule = view->window.schedule;
    Keyed busiest = {-1, NONE};
    for (uint32_t i = 0; i < schedule->threads.count; i++)
        if (schedule->threads.items[i].totals.in[THREAD_RUNNING] > busiest.key)
            busiest = (Keyed){schedule->threads.items[i].totals.in[THREAD_RUNNING], i};
    view_select(view, busiest.index == NONE ? NO_ITEM : (Item){.kind = ITEM_THREAD, .index = busiest.index});
}

/* The first sample would say little of a counter that is mostly zero. */
static void open_on_peak(View *view)
{
    const Lane *lane = counter_sample(view->window.workspace->analysis, 0).lane;
    size_t peak = 0;
    for (size_t at = 0; at < lane->marks.count; at++)
        peak = lane->marks.items[at].value > lane->marks.items[peak].value ? at : peak;
    view_select(view, item_of_mark(&view->window, lane, peak));
}

ItemKind opening_kind(const Window *window)
{
    static const ItemKind kinds[] = {ITEM_JOB, ITEM_SPAN, ITEM_FRAME, ITEM_THREAD, ITEM_STAGE, ITEM_COUNTER};
    for (size_t i = 0; i < COUNT_OF(kinds) && !window_shows_profile(window); i++)
        if (window_has_rows(window, kinds[i]))
            return kinds[i];
    return ITEM_JOB;
}

/* With the frames on either side to compare it with. */
void view_open_on_frame(View *view, uint32_t index)
{
    const Frames *frames = window_frames(&view->window);
    const Frame *frame = &frames->frames.items[index];
    Nanos length = interval_length(frame->when);
    Nanos shown = length + length / 4 + 3 * frames->series.items[frame->series].target;
    place_around(view, frame->when.begin + length / 2, shown / JUDGED_CELLS + 1);
    view_select(view, (Item){.kind = ITEM_FRAME, .index = index});
}

bool view_open_on_late_frame(View *view)
{
    const Frames *frames = window_frames(&view->window);
    const Frame *worst = NULL;
    VEC_EACH(const int64_t, index, view->window.late_frames) {
        const Frame *frame = &frames->frames.items[*index];
        if (view_matches(view, ITEM_FRAME)->member.items[*index] &&
            !frames->series.items[frame->series].is_minor &&
            (!worst || frame->series < worst->series ||
             (frame->series == worst->series && frame_overrun(frames, frame) > frame_overrun(frames, worst))))
            worst = frame;
    }
    worst = worst && frames->series.items[0].is_iterative ? NULL : worst;
    if (worst)
        view_open_on_frame(view, (uint32_t)(worst - frames->frames.items));
    return worst != NULL;
}

/* The slowest of the slow steps; else one of median length. */
static uint32_t telling_step(const Frames *frames, const FrameSeries *series)
{
    const Frame *steps = &frames->frames.items[series->first];
    const Frame *best = steps;
    for (const Frame *step = steps; step < steps + series->count; step++)
        if (step->is_slow ? !best->is_slow || step_length(step) > step_length(best)
                          : !best->is_slow && step_length(step) == series->period)
            best = step;
    return (uint32_t)(best - frames->frames.items);
}

/* Steps are never late, so what matters of them is the verdict. */
void view_open_on_frames(View *view)
{
    const Frames *frames = window_frames(&view->window);
    if (view_open_on_late_frame(view) || frames->series.count == 0 || !frames->series.items[0].is_steps)
        return;
    uint32_t step = telling_step(frames, frames->series.items);
    if (!view_matches(view, ITEM_FRAME)->member.items[step])
        return;
    Interval when = frames->frames.items[step].when;
    viewport_fit(&view->choices.viewport, when);
    view_select(view, (Item){.kind = ITEM_FRAME, .index = step});
    const char *verdict = view_verdict(view);
    if (verdict && *verdict)
        say(view, "%s", verdict);
}

void view_choose_opening(View *view)
{
    const Trace *trace = view->window.trace;
    const Track *fullest = NULL;
    VEC_EACH(const TrackGroup, group, view->window.tracks[0].groups)
        if (group->tracks[0].slices.count > (fullest ? fullest->slices.count : 0))
            fullest = &group->tracks[0];
    Interval complete = complete_part(trace);
    viewport_show(&view->choices.viewport, complete);
    view->choices.point = (Interval){complete.begin, complete.begin};
    const Lane *marks = leading_lane(&view->window);
    if (fullest)
        open_on_jobs(view, fullest);
    else if (trace->jobs.count)
        view_select(view, job_item(0));
    else if (marks)
        open_on_marks(view, marks);
    else if (view->choices.listed == ITEM_THREAD)
        open_on_busiest_thread(view);
    else if (view->choices.listed == ITEM_COUNTER && view->window.has_counters)
        open_on_peak(view);
    else
        view_select(view, NO_ITEM);
}
