#include "thread_jumps.h"

#include "gpugantt/model/waits.h"
#include "gpugantt/report/reports.h"

static bool jump_if_any(View *view, Item item)
{
    if (item.kind != ITEM_NONE)
        view_jump(view, item);
    return item.kind != ITEM_NONE;
}

/* The selected state; else the one in which the selection's thread waited longest within it. */
static Item longest_wait(View *view)
{
    const Window *window = &view->window;
    if (view->selected.kind == ITEM_STATE)
        return view->selected;
    Interval within = item_extent(window, view->selected);
    uint32_t thread = item_thread(window, view->selected);
    if (thread == NONE) {
        say(view, "The trace does not show what this thread did.");
        return NO_ITEM;
    }
    bool is_thread = view->selected.kind == ITEM_THREAD; /* whose sleep between tasks holds nothing up */
    Interval longest = {0, 0};
    ScheduleWalk walk = thread_walk(window->schedule, thread, is_thread ? view->choices.range : within);
    for (StateSlice slice; thread_walk_next(&walk, &slice);) {
        Interval part = interval_overlap(slice.when, within);
        bool waits = slice.state == THREAD_RUNNABLE || slice.state == THREAD_BLOCKED ||
                     (slice.state == THREAD_SLEEPING && !is_thread);
        if (waits && interval_length(part) > interval_length(longest))
            longest = part;
    }
    if (interval_length(longest) > 0)
        return state_item(window, thread, longest.begin);
    say(view, "The trace shows no wait of its thread here.");
    return NO_ITEM;
}

static bool go_to_awaited_job(View *view, Item item)
{
    const Window *window = &view->window;
    uint32_t job = NONE;
    if (item.kind == ITEM_MARK && window->trace->lanes.items[item.index].kind == LANE_FENCE_WAIT) {
        job = window->trace->lanes.items[item.index].fences.items[item.at].job;
    } else if (item.kind == ITEM_STATE) {
        StateSlice slice = state_slice_of(window, item);
        job = state_target(window->workspace->analysis, item.index, &slice).job;
    }
    return jump_if_any(view, job_item(job));
}

/* Back over its runs and its waits for a CPU, to the sleep before them. */
static Item sleep_before(const Window *window, Item state)
{
    for (StateSlice slice = state_slice_of(window, state);
         slice.state == THREAD_RUNNING || slice.state == THREAD_RUNNABLE;) {
        state.at = slice.when.begin - 1;
        slice = state_slice_of(window, state);
    }
    return state;
}

void go_to_waker(View *view)
{
    const Window *window = &view->window;
    if (go_to_awaited_job(view, view->selected))
        return;
    Item state = longest_wait(view);
    if (state.kind == ITEM_NONE)
        return;
    state = sleep_before(window, state);
    StateSlice sleep = state_slice_of(window, state);
    if (go_to_awaited_job(view, state))
        return;
    if (sleep.waker != NONE && jump_if_any(view, state_item(window, sleep.waker, sleep.when.end - 1))) {
        if (sleep.wake == WAKE_PERHAPS_BY_THREAD)
            say(view,
                "The trace does not show interrupts, and this thread may only have been running during one.");
    } else if (sleep.wake == WAKE_BY_INTERRUPT) {
        say(view, "An interrupt woke it, and no thread.");
    } else if (sleep.waker != NONE) {
        say(view, "%s woke it, before the trace shows what that thread does.",
            thread_with_tid(window->workspace->analysis, sleep.waker));
    } else {
        say(view, window->schedule->has_wakeups ? "The trace does not show who woke it."
                                                : "The trace has no wake-ups: record sched:sched_waking.");
    }
}

static void go_to_rival(View *view, const StateSlice *slice)
{
    const Window *window = &view->window;
    RunQueueWait rivals = runqueue_wait(window->schedule, slice, ALL_TIME);
    uint32_t rival = main_rival(rivals, interval_length(slice->when));
    ScheduleWalk walk = cpu_walk(window->schedule, rivals.cpu, slice->when);
    Interval longest = {0, 0};
    for (CpuRun run; rival != NONE && cpu_walk_next(&walk, &run);)
        if (run.thread == rival &&
            interval_length(interval_overlap(run.when, slice->when)) > interval_length(longest))
            longest = interval_overlap(run.when, slice->when);
    if (rival == NONE || !jump_if_any(view, state_item(window, rival, longest.begin)))
        say(view, "No one thread kept it waiting: %s.",
            runqueue_phrase(window->workspace->analysis, rivals, interval_length(slice->when)));
}

void go_to_hindrance(View *view)
{
    if (view->selected.kind != ITEM_STATE) {
        if (!go_to_awaited_job(view, view->selected))
            jump_if_any(view, longest_wait(view));
        return;
    }
    StateSlice slice = state_slice_of(&view->window, view->selected);
    if (slice.state == THREAD_RUNNABLE)
        go_to_rival(view, &slice);
    else
        go_to_waker(view);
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
