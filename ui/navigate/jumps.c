#include "jumps.h"

#include "frame_jumps.h"
#include "thread_jumps.h"
#include "ui/sources/windows.h"
#include "ui/state/matching.h"
#include "ui/state/scheduling.h"

#include "gpugantt/report/reports.h"

#include <ctype.h>

/* Of the selected row's type. */
static void list_slowest_rows(App *app)
{
    View *view = &app->view;
    Error error;
    if (view->selected.kind != view->choices.listed && !view_list(view, view->selected.kind, &error)) {
        say_failure(view, &error);
        return;
    }
    if (selected_row(view) == NONE)
        return;
    Rows rows = listed_rows(view);
    ColumnIndex measure = view->choices.measures[view->choices.listed];
    RowQuery query = {.type = rows.kind->type(rows.analysis, selected_row(view)),
                      .measure = measure,
                      .values = {UNKNOWN + 1, INT64_MAX},
                      .sort = measure,
                      .is_sorted = true,
                      .descending = true};
    if (view_query(view, query, &app->tour.rows))
        say(view, "No matching %s of this type has a known %s.", rows.kind->noun,
            rows.kind->columns[measure].name);
}

/* The thread's stints in the same state as the selected one. */
static void list_longest_states(View *view, Tour *tour)
{
    const Window *window = &view->window;
    if (!view_schedule_all(view) || view->selected.kind != ITEM_STATE)
        return;
    ThreadState state = stint_of(window, view->selected).state;
    Int64Vec *begins = &tour->begins;
    KeyedVec order = {0};
    begins->count = 0;
    ScheduleWalk walk = thread_walk(window->schedule, view->selected.index, view->choices.range);
    for (Stint stint; thread_walk_next(&walk, &stint);)
        if (stint.state == state) {
            VEC_PUSH(order, (Keyed){-interval_length(stint.when), (uint32_t)begins->count});
            VEC_PUSH(*begins, stint.when.begin);
        }
    sort_keyed(order.items, order.count);
    VEC_EACH(const Keyed, entry, order)
        VEC_PUSH(tour->rows, entry->index);
    VEC_FREE(order);
    say(view, "The thread is never in this state within the range.");
}

static void list_slowest(App *app)
{
    View *view = &app->view;
    /* A frame is selected unasked at the start, and the table's keys still mean the table's rows. */
    if (view->selected.kind == ITEM_FRAME && view->arrangement.focus == PANE_TABLE)
        view_keep_to_matches(view);
    if (view->selected.kind == ITEM_STATE) {
        list_longest_states(view, &app->tour);
    } else if (view->selected.kind == ITEM_MARK) {
        rank_marks_like(&view->window, view->selected, view->choices.range, &app->tour.rows);
        say(view, "No marker like this one comes again with complete data between.");
    } else {
        list_slowest_rows(app);
    }
}

static Item stop_of(const Tour *tour)
{
    uint32_t place = tour->rows.items[tour->at];
    Item item = tour->start;
    if (item.kind == ITEM_STATE)
        item.at = tour->begins.items[place];
    else if (item.kind == ITEM_MARK)
        item.at = place;
    else
        item = (Item){.kind = item.kind, .index = place};
    return item;
}

static void list_path(View *view, Tour *tour)
{
    Analysis *analysis = view->window.workspace->analysis;
    CriticalPath path = critical_path(analysis, view_job(view));
    for (size_t i = 1; i < path.count; i++)
        VEC_PUSH(tour->rows, path.items[i].job);
    const char *conclusion = path.count ? path_conclusion(analysis, view_job(view), VEC_LAST(path)) : "";
    Text words = {0};
    text_format(&words, path.count > 1 ? "%s. u goes back." : "%s. The path ends at this job.", conclusion);
    words.items[0] = (char)toupper(words.items[0]);
    tour->last_words = stable_key(&view->choices, text_string(&words));
    say(view, "%s", path.count ? tour->last_words : "This job has no end, and so no critical path.");
    VEC_FREE(words);
    VEC_FREE(path);
}

static void list_fence_partners(View *view, Action action, IndexVec *jobs)
{
    VEC_EACH(const Fence, fence, view->window.trace->fences) {
        uint32_t from = action == ACTION_PRODUCER ? fence->job : fence->producer;
        uint32_t to = action == ACTION_PRODUCER ? fence->producer : fence->job;
        if (from == view_job(view) && to != NONE)
            VEC_PUSH(*jobs, to);
    }
    say(view, action == ACTION_PRODUCER ? "No job in the trace signals a fence that this one waits for."
                                        : "No job in the trace waits for this one.");
}

/* Each says why it has nowhere to go; the first step unsays it. */
static void start_tour(App *app, Action action)
{
    Tour *tour = &app->tour;
    tour->rows.count = tour->at = 0;
    tour->last_words = NULL;
    View *view = &app->view;
    bool is_job = view->selected.kind == ITEM_JOB;
    if (action == ACTION_SLOWEST)
        list_slowest(app);
    else if (view->selected.kind == ITEM_FRAME && action == ACTION_STEP_PATH)
        walk_frame_path(view);
    else if (view->selected.kind == ITEM_FRAME && action == ACTION_PRODUCER)
        go_into_step(view);
    else if (is_job && action == ACTION_STEP_PATH)
        list_path(view, tour);
    else if (is_job)
        list_fence_partners(view, action, &tour->rows);
    else if (action == ACTION_STEP_PATH)
        go_to_hindrance(view);
    else if (action == ACTION_PRODUCER)
        go_to_waker(view);
    else
        say(view, "Only a job has others waiting for it. u goes back from a waker.");
    tour->start = view->selected;
    if (!is_job || tour->rows.count)
        return;
    if (action == ACTION_PRODUCER && go_to_owner(view))
        say(view, "That job waits for no other, so this is the thread that enqueued it.");
    else if (action == ACTION_CONSUMER && go_to_waiter(view))
        view->message.count = 0;
}

static void take_tour(App *app, Action action)
{
    Tour *tour = &app->tour;
    View *view = &app->view;
    if (tour->action == action && tour->at + 1 < tour->rows.count)
        tour->at++;
    else if (tour->action != action || action == ACTION_PRODUCER || action == ACTION_CONSUMER)
        start_tour(app, action);
    tour->action = tour->rows.count ? action : ACTION_NONE;
    if (tour->rows.count == 0)
        return;
    view->message.count = 0;
    view_jump(view, stop_of(tour));
    if (tour->start.kind == ITEM_MARK || tour->start.kind == ITEM_STATE)
        viewport_reveal(&view->choices.viewport, item_extent(&view->window, view->selected));
    if (tour->last_words && tour->at + 1 == tour->rows.count)
        say(view, "%s", tour->last_words);
}

/* Rows are numbered as they appear in the trace, so this moves in time. */
static void go_to_match(View *view, bool forwards)
{
    const Bytes *member = &view_matches(view, view->choices.listed)->member;
    Rows rows = listed_rows(view);
    uint32_t count = rows.kind->count(rows.analysis);
    if (selected_row(view) == NONE) {
        view_keep_to_matches(view);
        return;
    }
    for (uint32_t row = selected_row(view); (row = forwards ? row + 1 : row - 1) < count;)
        if (member->items[row]) {
            view_select(view, (Item){.kind = view->choices.listed, .index = row});
            return;
        }
    say(view, "There is no %s match.", forwards ? "later" : "earlier");
}

static void go_back(App *app)
{
    View *view = &app->view;
    ItemKey key = view->choices.trail.items[--view->choices.trail.count];
    size_t rest = view->choices.trail.count;
    Interval own = view->window.own;
    if (key.kind != ITEM_THREAD && (key.when.end < own.begin || key.when.begin > own.end) &&
        !go_to_window_with(app, key.when.begin))
        return;
    view->choices.trail.count = rest; /* going back is not a jump to come back from */
    if (key.kind == ITEM_STATE)
        view_schedule_around(view, (Interval){key.when.begin, key.when.begin});
    Error error;
    if (key.kind == ITEM_FRAME && !view_find_frames(view, &error))
        say_failure(view, &error);
    Item item = find_item(&view->window, key);
    if (item.kind == ITEM_NONE) {
        say(view, "What you jumped from, at %s, is not in this trace.",
            instant_label(key.when.begin, view->window.origin).text);
        return;
    }
    view->stamps.jumps++;
    view_select(view, item);
}

bool perform_jump(App *app, Action action)
{
    View *view = &app->view;
    if (action == ACTION_NEXT_LATE || action == ACTION_PREVIOUS_LATE)
        go_to_late_frame(view, action == ACTION_NEXT_LATE);
    else if (action >= ACTION_SLOWEST && action <= ACTION_CONSUMER && view->selected.kind != ITEM_NONE)
        take_tour(app, action);
    else if (action == ACTION_NEXT_MATCH || action == ACTION_PREVIOUS_MATCH)
        go_to_match(view, action == ACTION_NEXT_MATCH);
    else if (action == ACTION_GO_BACK && view->choices.trail.count)
        go_back(app);
    else
        return false;
    return true;
}
