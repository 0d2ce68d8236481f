/* What a key does: the focused pane may take it first. */
#include "app.h"

bool is_home_view(const App *app)
{
    return app->trace->jobs.count == 0 && !app_shows_profile(app) && app->lower == PANE_REPORT &&
           app->report.kind == ACTION_SUMMARY && !app->maximised;
}

static void move_focus(App *app, int direction)
{
    bool has_timeline = app->timeline.rows.count || app->timeline.hidden.count;
    for (int tried = 0; tried < PANE_COUNT; tried++) {
        app->focus = (PaneId)(((int)app->focus + PANE_COUNT + direction) % PANE_COUNT);
        if (app->focus == app->lower || (app->focus == PANE_TIMELINE && has_timeline) ||
            (app->focus == PANE_HISTOGRAM && app->lower == PANE_TABLE) ||
            (app->focus == PANE_DETAILS && app->layout.panes[PANE_DETAILS].height > 0))
            return;
    }
}

static bool close_something(App *app)
{
    if (app->maximised)
        app->maximised = false;
    else if ((app->lower != PANE_REPORT && app->lower != PANE_EVENTS) || is_home_view(app))
        return false;
    else if (app->trace->jobs.count == 0 && !app_shows_profile(app))
        pager_open(app, ACTION_SUMMARY);
    else
        app_close_view(app);
    return true;
}

static void cancel(App *app)
{
    Error error;
    if (app->choosing_range || app->measuring) {
        app->choosing_range = app->measuring = false;
    } else if (close_something(app)) {
        return;
    } else if (app->bucket.active) {
        app->bucket.active = false;
        app->table.stale = true;
    } else if (app_has_range(app)) {
        app_set_range(app, ALL_TIME);
    } else if (app->filter.count) {
        app_filter(app, "", ALL_TIME, &error);
    } else if (app->marked_count) {
        memset(app->marked.items, 0, app->marked.count);
        app->marked_count = 0;
        say(app, "The marks are cleared.");
    }
}

Interval pending_range(const App *app)
{
    return (Interval){MIN(app->anchor.begin, app->point.begin), MAX(app->anchor.end, app->point.end)};
}

void toggle_range(App *app)
{
    app->measuring = false;
    app->choosing_range = !app->choosing_range;
    if (app->choosing_range)
        app->anchor = app->point;
    else if (interval_length(pending_range(app)) > 0)
        app_set_range(app, pending_range(app));
    else
        say(app, "That range is empty: move between the two presses of v.");
}

static void toggle_mark(App *app)
{
    if (app->job == NONE)
        return;
    uint8_t *mark = &app->marked.items[app->job];
    *mark = !*mark;
    app->marked_count = *mark ? app->marked_count + 1 : app->marked_count - 1;
}

static void open_view(App *app, Action action)
{
    bool is_open = action == ACTION_EVENTS ? app->lower == PANE_EVENTS && !app->events.of_job
                                           : app->lower == PANE_REPORT && app->report.kind == action;
    if (is_open)
        close_something(app);
    else if (action == ACTION_EVENTS)
        events_show(app, false);
    else
        pager_open(app, action);
}

static void perform_global(App *app, Action action)
{
    switch (action) {
    case ACTION_OPEN:
        if (app->job != NONE)
            pager_open(app, ACTION_OPEN);
        break;
    case ACTION_NEXT_PANE:
    case ACTION_PREVIOUS_PANE:
        move_focus(app, action == ACTION_NEXT_PANE ? 1 : -1);
        break;
    case ACTION_MAXIMISE:
        app->maximised = !app->maximised;
        break;
    case ACTION_RULER:
        app->measuring = !app->measuring;
        app->choosing_range = false;
        app->anchor = app->point;
        break;
    case ACTION_JOB_EVENTS:
        events_show(app, app->job != NONE);
        break;
    case ACTION_FILTER:
        prompt_open(app, app->focus == PANE_EVENTS ? PROMPT_SEARCH : PROMPT_FILTER,
                    text_string(app->focus == PANE_EVENTS ? &app->events.search : &app->filter));
        break;
    case ACTION_MARK:
        toggle_mark(app);
        break;
    case ACTION_RANGE:
        toggle_range(app);
        break;
    case ACTION_EXPORT:
        if (export_count(app))
            prompt_open(app, PROMPT_EXPORT, "jobs.csv");
        else
            say_error(app, "There is no job to export.");
        break;
    case ACTION_COPY:
        copy_job(app);
        break;
    case ACTION_COPY_ALL:
        copy_all(app);
        break;
    case ACTION_COMMAND:
        prompt_open(app, PROMPT_COMMAND, "");
        break;
    case ACTION_RELOAD:
        app_reload(app);
        break;
    case ACTION_MOUSE:
        terminal_set_mouse(app->mouse = !app->mouse);
        say(app, app->mouse ? "The mouse is on: click, scroll, or drag a range." : "The mouse is off.");
        break;
    case ACTION_REPAINT:
        clearok(curscr, true);
        break;
    case ACTION_SUSPEND:
        terminal_suspend();
        break;
    case ACTION_CANCEL:
        cancel(app);
        break;
    case ACTION_BACK:
    case ACTION_QUIT:
        app->quitting = action == ACTION_QUIT || app->layout.too_small || !close_something(app);
        break;
    default:
        if (action == ACTION_HELP || (action >= ACTION_FINDINGS && action <= ACTION_DIFF))
            open_view(app, action);
    }
}

void perform(App *app, Action action)
{
    if (action != app->tour.action)
        app->tour.action = ACTION_NONE;
    if (!views[app->focus]->handle(app, action, app->layout.panes[app->focus]) &&
        !timeline_act(app, action) && !histogram_act(app, action) && !table_act(app, action) &&
        !perform_jump(app, action))
        perform_global(app, action);
}
