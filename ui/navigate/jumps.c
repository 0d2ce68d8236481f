#include "jumps.h"

#include "frame_jumps.h"
#include "path_jumps.h"
#include "ui/sources/windows.h"
#include "ui/state/matching.h"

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
    ColumnIndex measure = listed_measure(view);
    if (measure == NONE) {
        say(view, "These rows have no numbers.");
        return;
    }
    RowQuery query = {
        .scope = {view_listing(view), true, .type = rows.kind->type(rows.analysis, selected_row(view))},
        .has_values = true,
        .measure = measure,
        .values = {UNKNOWN + 1, INT64_MAX},
        .sort = measure,
        .is_sorted = true,
        .descending = true};
    if (view_query(view, query, &app->jumps.rows))
        say(view, "No matching %s of this type has a known %s.", row_noun(rows.kind),
            rows.kind->columns[measure].name);
}

/* The thread's slices in the same state as the selected one. */
static void list_longest_states(View *view, JumpList *jumps)
{
    const Window *window = &view->window;
    ThreadState state = state_slice_of(window, view->selected).state;
    Interval range = view->choices.range;
    StateCursor cursor =
        state_log_at(state_log_of(&window->schedule->threads, view->selected.index), range.begin);
    Int64Vec lengths = {0};
    for (; state_log_find(&cursor, state, 0, range.end); state_log_step(&cursor)) {
        VEC_PUSH(lengths, cursor.next.begin - cursor.now.begin);
        VEC_PUSH(jumps->rows, (uint32_t)jumps->stops.count);
        VEC_PUSH(jumps->stops, (Item){ITEM_STATE, view->selected.index, cursor.now.begin});
    }
    sort_indexes(jumps->rows.items, lengths.items, lengths.count, true);
    VEC_FREE(lengths);
    say(view, "The thread is never in this state within the range.");
}

static void list_slowest(App *app)
{
    View *view = &app->view;
    /* A frame is selected unasked at the start, and the table's keys still mean the table's rows. */
    if (view->selected.kind == ITEM_FRAME && view->arrangement.focus == PANE_TABLE)
        view_keep_to_matches(view);
    if (view->selected.kind == ITEM_STATE) {
        list_longest_states(view, &app->jumps);
    } else if (view->selected.kind == ITEM_MARK) {
        rank_marks_like(&view->window, view->selected, view->choices.range, &app->jumps.rows);
        say(view, "This marker does not repeat without data loss in between.");
    } else {
        list_slowest_rows(app);
    }
}

static Item stop_of(const JumpList *jumps)
{
    uint32_t place = jumps->rows.items[jumps->at];
    Item item = jumps->start;
    if (jumps->stops.count)
        item = jumps->stops.items[place];
    else if (item.kind == ITEM_MARK)
        item.at = place;
    else
        item = (Item){.kind = item.kind, .index = place};
    return item;
}

static void list_path(View *view, JumpList *jumps)
{
    Analysis *analysis = view->window.workspace->analysis;
    CulpritChain path = culprit_chain(analysis, view_job(view));
    for (size_t i = 1; i < path.count; i++)
        VEC_PUSH(jumps->rows, path.items[i].job);
    const char *conclusion = path.count ? chain_conclusion(analysis, view_job(view), VEC_LAST(path)) : "";
    Text words = {0};
    text_format(&words, path.count > 1 ? "%s. u goes back." : "%s. The path ends at this job.", conclusion);
    words.items[0] = (char)toupper(words.items[0]);
    jumps->last_words = stable_key(&view->choices, text_string(&words));
    say(view, "%s", path.count ? jumps->last_words : "This job has no end, and so no critical path.");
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

/* These rows have no path of their own. */
static void go_to_holder(View *view)
{
    Item item = view->selected;
    Item holder = item.kind == ITEM_STAGE    ? job_item(view->window.trace->stages.rows.items[item.index].job)
                  : item.kind == ITEM_RESULT ? subject_of_result(&view->window, item.index)
                                             : NO_ITEM;
    if (holder.kind == ITEM_NONE)
        say(view, "This %s belongs to no job or thread, and so has no path.", row_noun(schema_of(item.kind)));
    else
        view_jump(view, holder);
}

static bool may_wait_unseen(const Trace *trace, uint32_t index)
{
    const Job *job = &trace->jobs.items[index];
    return untraced_fence(trace, job) || known(job_ready(trace, job));
}

/* Each says why it has nowhere to go; the first step unsays it. */
static void start_jumps(App *app, Action action)
{
    JumpList *jumps = &app->jumps;
    jumps->rows.count = jumps->stops.count = jumps->at = 0;
    jumps->last_words = NULL;
    View *view = &app->view;
    bool is_job = view->selected.kind == ITEM_JOB;
    if (action == ACTION_SLOWEST)
        list_slowest(app);
    else if (view->selected.kind >= ITEM_STAGE && view->selected.kind <= ITEM_RESULT)
        go_to_holder(view);
    else if (view->selected.kind == ITEM_FRAME && action == ACTION_STEP_PATH)
        walk_frame_path(view);
    else if (view->selected.kind == ITEM_FRAME && action == ACTION_PRODUCER)
        go_into_step(view);
    else if (is_job && action == ACTION_STEP_PATH)
        list_path(view, jumps);
    else if (is_job)
        list_fence_partners(view, action, &jumps->rows);
    else if (action == ACTION_STEP_PATH)
        list_path_stops(view, &jumps->stops);
    else if (action == ACTION_PRODUCER)
        go_to_waker(view);
    else
        say(view, "Only a job has others waiting for it. u goes back from a waker.");
    jumps->start = view->selected;
    for (uint32_t i = (uint32_t)jumps->rows.count; i < jumps->stops.count; i++)
        VEC_PUSH(jumps->rows, i);
    if (!is_job || jumps->rows.count)
        return;
    if (action == ACTION_PRODUCER && go_to_owner(view))
        say(view, "That job waits for %s, so this is the thread that enqueued it.",
            may_wait_unseen(view->window.trace, jumps->start.index) ? "a fence whose producer is not traced"
                                                                    : "no job in the trace");
    else if (action == ACTION_CONSUMER && go_to_waiter(view))
        view->message.count = 0;
}

static void take_jump(App *app, Action action)
{
    JumpList *jumps = &app->jumps;
    View *view = &app->view;
    if (jumps->action == action && jumps->at + 1 < jumps->rows.count)
        jumps->at++;
    else if (jumps->action != action || action == ACTION_PRODUCER || action == ACTION_CONSUMER)
        start_jumps(app, action);
    jumps->action = jumps->rows.count ? action : ACTION_NONE;
    if (jumps->rows.count == 0)
        return;
    view->message.count = 0;
    view_jump(view, stop_of(jumps));
    if (action == ACTION_SLOWEST && (jumps->start.kind == ITEM_MARK || jumps->start.kind == ITEM_STATE))
        viewport_reveal(&view->choices.viewport, item_extent(&view->window, view->selected));
    if (jumps->last_words && jumps->at + 1 == jumps->rows.count)
        say(view, "%s", jumps->last_words);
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
    if (key.kind != ITEM_THREAD && key.kind != ITEM_RESULT &&
        (key.when.end < own.begin || key.when.begin > own.end) && !go_to_window_with(app, key.when.begin))
        return;
    view->choices.trail.count = rest; /* going back is not a jump to come back from */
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
        take_jump(app, action);
    else if (action == ACTION_NEXT_MATCH || action == ACTION_PREVIOUS_MATCH)
        go_to_match(view, action == ACTION_NEXT_MATCH);
    else if (action == ACTION_GO_BACK && view->choices.trail.count)
        go_back(app);
    else
        return false;
    return true;
}
