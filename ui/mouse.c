/* A click selects, the wheel scrolls or zooms, and a drag across the timeline sets the range. */
#include "app.h"

static Interval instant_under(App *app, int x)
{
    const Timeline *timeline = &app->timeline;
    Nanos time = timeline_cell(timeline, CLAMP(x - timeline->label_width, 0, timeline->cells - 1)).begin;
    return (Interval){time, time};
}

static void drag(App *app, const MEVENT *event)
{
    Interval here = instant_under(app, event->x);
    if (here.begin != app->anchor.begin || app->choosing_range) {
        app->choosing_range = true;
        app->point = here;
    }
    app->dragging = !(event->bstate & BUTTON1_RELEASED);
    if (!app->dragging && app->choosing_range)
        toggle_range(app);
}

static void turn_wheel(App *app, PaneId pane, const MEVENT *event)
{
    enum { ROWS_PER_NOTCH = 3 };
    bool up = event->bstate & BUTTON4_PRESSED;
    if (pane == PANE_TIMELINE && event->x >= app->timeline.label_width) {
        app->point = instant_under(app, event->x);
        timeline_act(app, up ? ACTION_ZOOM_IN : ACTION_ZOOM_OUT);
        return;
    }
    for (int i = 0; i < ROWS_PER_NOTCH; i++)
        views[pane]->handle(app, up ? ACTION_UP : ACTION_DOWN, app->layout.panes[pane]);
}

void take_mouse_event(App *app)
{
    MEVENT event;
    if (getmouse(&event) != OK || app->prompt.kind != PROMPT_CLOSED)
        return;
    if (app->dragging) {
        drag(app, &event);
        return;
    }
    for (PaneId pane = 0; pane < PANE_COUNT; pane++) {
        Rect area = app->layout.panes[pane];
        if (!rect_contains(area, event.y, event.x))
            continue;
        if (event.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED)) {
            turn_wheel(app, pane, &event);
        } else if (event.bstate & BUTTON1_PRESSED) {
            app->focus = pane;
            app->message.count = 0;
            app->dragging = pane == PANE_TIMELINE && event.y + 1 < area.y + area.height && !app->measuring;
            app->anchor = app->dragging ? instant_under(app, event.x) : app->anchor;
            views[pane]->click(app, area, event.y - area.y, event.x - area.x);
        }
    }
}
