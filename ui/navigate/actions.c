#include "actions.h"

#include "jumps.h"
#include "ui/app/clipboard.h"
#include "ui/app/export.h"
#include "ui/app/measure_menu.h"
#include "ui/app/screen.h"
#include "ui/sources/following.h"
#include "ui/sources/windows.h"
#include "ui/state/matching.h"
#include "ui/state/opening.h"
#include "ui/term/terminal.h"

static void move_focus(App *app, int direction)
{
    Arrangement *arrangement = &app->view.arrangement;
    for (int tried = 0; tried < PANE_COUNT; tried++) {
        PaneId focus = arrangement->focus =
            (PaneId)(((int)arrangement->focus + PANE_COUNT + direction) % PANE_COUNT);
        if (focus == arrangement->lower || (focus == PANE_TIMELINE && app->timeline.bands.all.count) ||
            (focus == (arrangement->has_plot ? PANE_PLOT : PANE_HISTOGRAM) &&
             arrangement->lower == PANE_TABLE) ||
            (focus == PANE_DETAILS && app->view.layout.panes[PANE_DETAILS].height > 0))
            return;
    }
}

static void cancel(View *view)
{
    Choices *choices = &view->choices;
    Error error = {0};
    if (choices->stretch != STRETCH_NONE) {
        choices->stretch = STRETCH_NONE;
    } else if (view_close(view)) {
        return;
    } else if (choices->bucket.active) {
        view_set_bucket(view, (Bucket){0});
    } else if (choices_have_range(choices)) {
        view_set_range(view, ALL_TIME, &error);
    } else if (choices->filters[choices->listed].count) {
        view_set_filter(view, "", &error);
    } else if (choices->marks.count) {
        view_clear_marks(view);
        say(view, "The marks are cleared.");
    }
    say_failure(view, &error);
}

/* Starts to draw a stretch out. False when that kind was being drawn, which this ends. */
static bool toggle_stretch(Choices *choices, StretchKind kind)
{
    choices->stretch = choices->stretch == kind ? STRETCH_NONE : kind;
    if (choices->stretch == kind)
        choices->anchor = choices->point;
    return choices->stretch == kind;
}

void toggle_range(View *view)
{
    Error error;
    if (toggle_stretch(&view->choices, STRETCH_RANGE))
        return;
    if (interval_length(choices_stretch(&view->choices)) == 0)
        say(view, "That range is empty: move between the two presses of v.");
    else if (!view_set_range(view, choices_stretch(&view->choices), &error))
        say_failure(view, &error);
}

/* A job is zoomed into where it begins to run. */
static Nanos zoom_focus(const View *view)
{
    Interval point = view->choices.point;
    Nanos begin = view_job(view) == NONE ? UNKNOWN : view->window.trace->jobs.items[view_job(view)].begin;
    return known(begin) && point.end > point.begin ? begin : point.begin;
}

static void fit_all(View *view)
{
    const Trace *trace = view->window.trace;
    Viewport *viewport = &view->choices.viewport;
    Interval whole = {trace->range.begin, trace->range.end + 1};
    Interval range = interval_overlap(view->choices.range, whole);
    Viewport before = *viewport;
    viewport_show(viewport, choices_have_range(&view->choices) && interval_length(range)
                                ? range
                                : complete_part(trace));
    if (viewport->start == before.start && viewport->step == before.step)
        viewport_show(viewport, whole);
}

static bool move_viewport(View *view, Action action)
{
    Choices *choices = &view->choices;
    if (action == ACTION_ZOOM_IN || action == ACTION_ZOOM_OUT) {
        viewport_zoom(&choices->viewport, zoom_focus(view), action == ACTION_ZOOM_OUT);
    } else if (action == ACTION_PAN_LEFT || action == ACTION_PAN_RIGHT) {
        Nanos point =
            viewport_pan(&choices->viewport, choices->point.begin, action == ACTION_PAN_LEFT ? -1 : 1);
        choices->point = (Interval){point, point};
    } else if (action == ACTION_FIT && view->selected.kind != ITEM_NONE) {
        choices->point = choices->selected.when;
        viewport_fit(&choices->viewport, item_extent(&view->window, view->selected));
    } else if (action == ACTION_FIT_ALL) {
        fit_all(view);
    } else {
        return false;
    }
    return true;
}

static void ask_filter(App *app)
{
    static const char *const advice[LISTED_KINDS] = {
        [ITEM_JOB] =
            "A regex, or terms like  type=3D  comm~^cam  (exec>2ms or total>p95).  Tab completes a field, Up "
            "recalls, Esc cancels.",
        [ITEM_FRAME] =
            "A series, or terms like  late=1  cause=runnable  interval>20ms.  Tab completes a field, Up "
            "recalls, Esc cancels.",
        [ITEM_SPAN] =
            "A regex, or terms like  DrawFrame  duration>16ms  runnable>p95.  Tab completes a field, Up "
            "recalls, Esc cancels.",
        [ITEM_THREAD] =
            "A regex, or terms like  Render  tid=123  runnable>5ms.  Tab completes a field, Up recalls, "
            "Esc cancels.",
        [ITEM_STAGE] = "A regex, or terms like  job=12  self>1ms or depth=0.  Tab completes a field, Up "
                       "recalls, Esc cancels.",
        [ITEM_COUNTER] = "A regex, or terms like  freq  value>90  value>p99.  Tab completes a field, Up "
                         "recalls, Esc cancels.",
        [ITEM_RESULT] = "A regex, or terms on the result's columns, like  n>10.  Tab completes a field, Up "
                        "recalls, Esc cancels."};
    Choices *choices = &app->view.choices;
    if (app->view.arrangement.focus == PANE_EVENTS)
        prompt_open(&app->prompt,
                    (Question){PROMPT_SEARCH, "/",
                               "A regex, tried on each line as it is shown, and on its raw fields.",
                               text_string(&app->events.search)});
    else
        prompt_open(&app->prompt, (Question){PROMPT_FILTER, "/", advice[choices->listed],
                                             text_string(&choices->filters[choices->listed])});
}

static void ask_command(App *app, const char *command, const char *argument, const char *advice)
{
    StringPool *keys = app->view.choices.keys;
    prompt_open(&app->prompt, (Question){PROMPT_COMMAND, ":", advice,
                                         intern_format(keys, "%s %s", command, argument ? argument : "")});
}

static void ask_columns(App *app)
{
    View *view = &app->view;
    Text names = {0};
    add_chosen_columns(view, &names);
    for (size_t i = 0; !view->choices.columns[view->choices.listed] &&
                       app->table.columns_kind == view->choices.listed && i < app->table.shown.count;
         i++)
        add_field_name(&names, listed_rows(view).kind, app->table.shown.items[i].column);
    ask_command(app, "columns", text_string(&names),
                "The columns, from the left; with none, the usual ones. Tab lists the fields.");
    VEC_FREE(names);
}

/* By a sixth of the screen, and from the most that the layout allows back to the least. */
static void grow_pane(App *app, int *size, PaneId pane, bool is_height)
{
    enum { STEPS = 6 };
    const Rect *area = &app->view.layout.panes[pane];
    int before = is_height ? area->height : area->width;
    if (area->height == 0 || app->view.arrangement.maximised) {
        say(&app->view, "That pane is alone on the screen.");
        return;
    }
    *size = before + (is_height ? LINES : COLS) / STEPS;
    screen_lay_out(app);
    if ((is_height ? area->height : area->width) == before)
        *size = 1;
}

static void perform_global(App *app, Action action)
{
    View *view = &app->view;
    switch (action) {
    case ACTION_NEXT_PANE:
    case ACTION_PREVIOUS_PANE:
        move_focus(app, action == ACTION_NEXT_PANE ? 1 : -1);
        break;
    case ACTION_MAXIMISE:
        view->arrangement.maximised = !view->arrangement.maximised;
        break;
    case ACTION_RESIZE_TIMELINE:
        grow_pane(app, &view->choices.sizes.timeline, PANE_TIMELINE, true);
        break;
    case ACTION_RESIZE_SIDE:
        grow_pane(app, &view->choices.sizes.side, view->arrangement.has_plot ? PANE_PLOT : PANE_HISTOGRAM,
                  false);
        break;
    case ACTION_GROUP:
        ask_command(
            app, "group", view_listing(view).grouping,
            "Fields, or a time:  comm   type,block   ctx,1s.  With none, as usual. Tab lists the fields.");
        break;
    case ACTION_COLUMNS:
        ask_columns(app);
        break;
    case ACTION_QUERY:
        ask_command(app, "sql", view->choices.listed == ITEM_RESULT ? view->choices.query : NULL,
                    "select comm, percentile(wait_ns, 99) p99_ns from jobs group by 1.  Tab completes tables "
                    "and columns, Up recalls.");
        break;
    case ACTION_PICK_MEASURE:
        ask_measure(app);
        break;
    case ACTION_RULER:
        toggle_stretch(&view->choices, STRETCH_RULER);
        break;
    case ACTION_FILTER:
        ask_filter(app);
        break;
    case ACTION_MARK:
        view_mark(view, view->selected, !is_marked(view, view->selected));
        break;
    case ACTION_RANGE:
        toggle_range(view);
        break;
    case ACTION_EXPORT:
        ask_export(app);
        break;
    case ACTION_COPY:
        copy_selected(app);
        break;
    case ACTION_COPY_ALL:
        copy_pane(app);
        break;
    case ACTION_COMMAND:
        prompt_open(&app->prompt,
                    (Question){PROMPT_COMMAND, ":", "Tab lists and completes the commands.", ""});
        break;
    case ACTION_RELOAD:
        reload(app);
        break;
    case ACTION_PREVIOUS_WINDOW:
    case ACTION_NEXT_WINDOW:
        turn_page(app, action == ACTION_NEXT_WINDOW);
        break;
    case ACTION_MOUSE:
        app->mouse = !app->mouse;
        terminal_set_mouse(app->mouse);
        say(view, app->mouse ? "The mouse is on: click, scroll, or drag a range." : "The mouse is off.");
        break;
    case ACTION_REPAINT:
        clearok(curscr, true);
        break;
    case ACTION_SUSPEND:
        terminal_suspend();
        break;
    case ACTION_CANCEL:
        cancel(view);
        break;
    case ACTION_BACK:
    case ACTION_QUIT:
        app->quitting = action == ACTION_QUIT || view->layout.too_small || !view_close(view);
        break;
    default:
        break;
    }
}

static bool offer_to_panes(App *app, Action action)
{
    View *view = &app->view;
    PaneId focus = view->arrangement.focus;
    Pane pane = pane_of(app, focus);
    bool taken = pane.type->handle(pane.state, view, action, view->layout.panes[focus]);
    for (PaneId id = 0; id < PANE_COUNT && !taken; id++) {
        pane = pane_of(app, id);
        taken = pane.type->act(pane.state, view, action);
    }
    return taken;
}

void perform(App *app, Action action)
{
    if (action != app->jumps.action)
        app->jumps.action = ACTION_NONE;
    if (following_takes(app, action))
        return;
    if (!offer_to_panes(app, action) && !move_viewport(&app->view, action) && !perform_jump(app, action))
        perform_global(app, action);
    if (app->prompt.kind != PROMPT_CLOSED)
        app->before_prompt = app->view.selected;
}
