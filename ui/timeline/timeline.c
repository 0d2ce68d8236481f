#include "timeline.h"

#include "drawing.h"

/* Makes the cursor's row the current one, and selects what it has nearest to `time`. The view stays. */
static void enter_row(Timeline *timeline, View *view, Nanos time)
{
    const LaneRow *row = &timeline->rows.items[timeline->scroll.cursor];
    timeline->current_key = key_of_row(timeline, row);
    timeline->current_part = row->part;
    timeline->detailed = timeline->kept = row->gave_way ? NONE : row->band;
    const Band *band = row->band == NONE ? NULL : &timeline->bands.all.items[row->band];
    Item item = band ? band->type->visit(view, band, row->part, time) : NO_ITEM;
    if (item.kind == ITEM_NONE)
        return;
    Viewport viewport = view->choices.viewport;
    view_select(view, item);
    view->choices.viewport = viewport;
    timeline->stamps.selection = view->stamps.selection;
}

/* The time that the cursor keeps to as it moves up and down, however long the things that it selects. */
static Nanos cursor_time(Timeline *timeline, const View *view)
{
    Interval seen = interval_overlap(view->choices.point, viewport_visible(&view->choices.viewport));
    if (memcmp(&timeline->visited_point, &view->choices.point, sizeof(Interval)) != 0)
        timeline->cursor_time = seen.begin + interval_length(seen) / 2;
    Interval visible = viewport_visible(&view->choices.viewport);
    return CLAMP(timeline->cursor_time, visible.begin, visible.end - 1);
}

static bool handle(void *state, View *view, Action action, Rect area)
{
    Timeline *timeline = state;
    if (action != ACTION_OPEN && action != ACTION_COLLAPSE && !action_scrolls(action))
        return false;
    lanes_prepare(timeline, view, area);
    if (timeline->rows.count == 0)
        return false;
    const LaneRow *row = &timeline->rows.items[timeline->scroll.cursor];
    if (action_scrolls(action)) {
        Nanos time = cursor_time(timeline, view);
        scroll_by_action(&timeline->scroll, action, timeline->rows.count, lane_lines(timeline, area));
        enter_row(timeline, view, time);
        timeline->visited_point = view->choices.point;
    } else if (action == ACTION_COLLAPSE && timeline->bands.folders.count) {
        fold_all_lanes(timeline, view);
    } else if (action == ACTION_OPEN && row->band == NONE) {
        turn_fold(view, &timeline->bands.folders.items[row->part], row);
    } else {
        return false;
    }
    return true;
}

Nanos timeline_time_at(const Timeline *timeline, const View *view, int column)
{
    const Viewport *viewport = &view->choices.viewport;
    return viewport_cell(viewport, CLAMP(column - timeline->label_width, 0, viewport->cells - 1)).begin;
}

static void click(void *state, View *view, Rect area, int line, int column)
{
    Timeline *timeline = state;
    Viewport *viewport = &view->choices.viewport;
    lanes_prepare(timeline, view, area);
    Nanos time = timeline_time_at(timeline, view, column) + viewport->step / 2;
    if (line > lane_lines(timeline, area) + 1) {
        Viewport whole = viewport_of_whole(viewport);
        time = viewport_cell(&whole, viewport_cell_of(viewport, time)).begin;
        viewport_place(viewport, viewport->step, time, viewport->cells / 2);
    }
    view->choices.point = (Interval){time, time};
    if (line < 1 || line > lane_lines(timeline, area) ||
        row_on_line(timeline, area, line - 1) >= timeline->rows.count)
        return;
    timeline->scroll.cursor = row_on_line(timeline, area, line - 1);
    enter_row(timeline, view, time);
    if (timeline->rows.items[timeline->scroll.cursor].band == NONE)
        handle(timeline, view, ACTION_OPEN, area);
}

static void go_to_neighbour(Timeline *timeline, View *view, bool forwards)
{
    uint32_t part;
    lanes_keep_up(timeline, view);
    uint32_t index = band_holding(timeline, view, true, &part);
    if (index == NONE)
        return;
    const Band *band = &timeline->bands.all.items[index];
    Item next = band->type->neighbour ? band->type->neighbour(view, band, view->selected, forwards) : NO_ITEM;
    if (next.kind != ITEM_NONE)
        view_select(view, next);
    else if (view_job(view) != NONE)
        say(view, "No job ran %s this one in its lane%s.", forwards ? "after" : "before", so_far(view));
    else
        say(view, "Nothing comes %s this in its lane%s.", forwards ? "after" : "before", so_far(view));
}

static bool act(void *state, View *view, Action action)
{
    Timeline *timeline = state;
    if (action == ACTION_PREVIOUS_JOB || action == ACTION_NEXT_JOB) {
        go_to_neighbour(timeline, view, action == ACTION_NEXT_JOB);
    } else if (action == ACTION_HIDE_LANE || action == ACTION_PIN_LANE) {
        hide_or_pin_current(timeline, view, action == ACTION_HIDE_LANE);
    } else if (action == ACTION_SHOW_LANES) {
        map_free(&view->choices.hidden_lanes);
    } else if (action == ACTION_LANES) {
        view->choices.by_context = !view->choices.by_context;
        view->stamps.lanes++;
        view->stamps.selection++;
    } else {
        return false;
    }
    return true;
}

const PaneType timeline_pane = {.prepare = lanes_prepare,
                                .draw = draw_timeline,
                                .handle = handle,
                                .act = act,
                                .click = click,
                                .forget = lanes_forget};
