#include "path_jumps.h"

#include "gpugantt/model/waits.h"
#include "gpugantt/report/reports.h"

static bool jump_if_any(View *view, Item item)
{
    if (item.kind != ITEM_NONE)
        view_jump(view, item);
    return item.kind != ITEM_NONE;
}

static Item item_of_step(const Window *window, const Step *step, Nanos time)
{
    return step->type->place == PLACE_THREAD ? state_item(window, step->who.thread, time)
                                             : job_item(step->who.job);
}

/*
 * From the part to blame, or else the last, backwards and round to it again, over those that are long enough
 * to matter. Places count from 1, and 0 is before the first and after the last.
 */
static size_t next_part(const Explanation *explanation, size_t place)
{
    const Parts *parts = &explanation->parts;
    size_t first = parts->count;
    for (size_t i = 0; i < parts->count; i++)
        first = parts->items[i].is_blamed ? i + 1 : first;
    if (place == 0 || place > parts->count)
        return first;
    do
        place = place == 1 ? parts->count : place - 1;
    while (place != first && !part_is_listed(&parts->items[place - 1], explained_time(explanation)));
    return place == first ? 0 : place;
}

void walk_frame_path(View *view)
{
    Item item = view->selected;
    item.at = (int64_t)next_part(&view->explanation, (size_t)item.at);
    (view->selected.at ? view_select : view_jump)(view, item);
    if (!item.at)
        say(view, view->explanation.parts.count ? "That is the end of its path." : "This frame has no path.");
}

void go_into_step(View *view)
{
    const Part *part = part_in_hand(view);
    if (!part)
        say(view, "This frame is not late. r walks its path.");
    else if (!jump_if_any(view, item_of_step(&view->window, step_in_hand(view), part->when.begin)))
        say(view, "The trace shows no more of this step.");
}

/* A thread's sleeps between tasks hold nothing up, so with no range it stands for its longest stall. */
static Explanation explain_selection(View *view)
{
    const Window *window = &view->window;
    Analysis *analysis = window->workspace->analysis;
    uint32_t thread = item_thread(window, view->selected);
    Interval when = item_extent(window, view->selected);
    Interval range = view->choices.range;
    if (view->selected.kind == ITEM_SPAN)
        return explain_span(analysis, view->selected.index);
    if (view->selected.kind == ITEM_THREAD)
        when = range.begin == ALL_TIME.begin && range.end == ALL_TIME.end
                   ? longest_stall(window->schedule, thread, range).when
                   : interval_overlap(when, range);
    return explain_stretch(analysis, THREAD_ACTOR(thread), when);
}

static Item cpu_holder_of(const Window *window, const Step *step)
{
    uint32_t holder = step_cpu_holder(window->trace, step);
    Interval longest = {0, 0};
    ScheduleWalk walk = thread_walk(window->schedule, holder, step->when);
    for (StateSlice run; thread_walk_next(&walk, &run);)
        if (run.state == THREAD_RUNNING &&
            interval_length(interval_overlap(run.when, step->when)) > interval_length(longest))
            longest = interval_overlap(run.when, step->when);
    return state_item(window, holder, longest.begin);
}

static void add_stop(const View *view, Items *stops, Item item)
{
    if (item.kind != ITEM_NONE && !same_item(item, stops->count ? VEC_LAST(*stops) : view->selected))
        VEC_PUSH(*stops, item);
}

void list_path_stops(View *view, Items *stops)
{
    const Window *window = &view->window;
    Explanation explanation = explain_selection(view);
    for (size_t place = 0; (place = next_part(&explanation, place));) {
        const Part *part = &explanation.parts.items[place - 1];
        add_stop(view, stops, item_of_step(window, step_of_part(&explanation, part), part->when.begin));
        if (part->is_blamed)
            add_stop(view, stops, cpu_holder_of(window, step_of_part(&explanation, part)));
    }
    explanation_free(&explanation);
    StateSlice slice =
        view->selected.kind == ITEM_STATE ? state_slice_of(window, view->selected) : (StateSlice){0};
    if (stops->count == 0 && slice.state == THREAD_RUNNABLE)
        say(view, "No single thread kept it waiting: %s.",
            runqueue_phrase(window->workspace->analysis, cpu_holders(window->schedule, &slice, ALL_TIME),
                            interval_length(slice.when)));
    else if (stops->count == 0)
        go_to_waker(view);
}

/* The selection's own step that is to blame, or the wait before that where it is at work. */
static Step wait_of_selection(View *view)
{
    const Trace *trace = view->window.trace;
    Explanation explanation = explain_selection(view);
    Actor thread = THREAD_ACTOR(item_thread(&view->window, view->selected));
    Step step = {.type = &unseen_wait, .on = NO_ACTOR};
    if (explanation.blame.own.time) {
        Nanos time = explanation.blame.own.step.when.begin;
        for (step = step_at(trace, thread, time);
             step.state <= THREAD_RUNNABLE && step.when.begin > trace->range.begin;)
            step = step_at(trace, thread, step.when.begin - 1);
    }
    explanation_free(&explanation);
    return step;
}

void go_to_waker(View *view)
{
    const Window *window = &view->window;
    Step step = wait_of_selection(view);
    if (jump_if_any(view, job_item(step.on.job)))
        return;
    StateSlice sleep = thread_state_at(window->schedule, step.who.thread, step.when.end - 1);
    if (interval_length(step.when) == 0) {
        say(view, "The trace shows no wait of its thread here.");
    } else if (sleep.waker != NONE &&
               jump_if_any(view, state_item(window, sleep.waker, sleep.when.end - 1))) {
        if (sleep.wake == WAKE_PERHAPS_BY_THREAD)
            say(view,
                "The trace does not show interrupts, and this thread may only have been running during one.");
    } else if (sleep.wake == WAKE_BY_INTERRUPT) {
        say(view, "An interrupt woke it, not a thread.");
    } else if (sleep.waker != NONE) {
        say(view, "%s woke it, before the trace shows what that thread does.",
            thread_with_tid(window->workspace->analysis, sleep.waker));
    } else {
        say(view, window->schedule->has_wakeups ? "The trace does not show who woke it."
                                                : "The trace has no wake-ups: record sched:sched_waking.");
    }
}

bool go_to_owner(View *view)
{
    const Window *window = &view->window;
    Nanos enqueue = window->trace->jobs.items[view_job(view)].enqueue;
    if (!known(enqueue))
        return false;
    return jump_if_any(view, state_item(window, item_thread(window, view->selected), enqueue));
}

bool go_to_waiter(View *view)
{
    const Window *window = &view->window;
    FenceWaits waits = job_waiters(window->trace, view_job(view));
    Item item = NO_ITEM;
    if (waits.count) {
        const Lane *lane = thread_wait_lane(window->trace, waits.items[0].thread);
        item = item_of_mark(window, lane, VEC_COUNT_BELOW(lane->marks, waits.items[0].when.begin));
    }
    VEC_FREE(waits);
    return jump_if_any(view, item);
}
