#include "mouse.h"

#include "actions.h"

static Interval instant_under(App *app, int x)
{
    Nanos time = timeline_time_at(&app->timeline, &app->view, x);
    return (Interval){time, time};
}

static void drag(App *app, const MEVENT *event)
{
    Choices *choices = &app->view.choices;
    Interval here = instant_under(app, event->x);
    if (here.begin != choices->anchor.begin || choices->stretch == STRETCH_RANGE) {
        choices->stretch = STRETCH_RANGE;
        choices->point = here;
    }
    app->dragging = !(event->bstate & BUTTON1_RELEASED);
    if (!app->dragging && choices->stretch == STRETCH_RANGE)
        toggle_range(&app->view);
}

static void turn_wheel(App *app, PaneId id, const MEVENT *event)
{
    enum { ROWS_PER_NOTCH = 3 };
    View *view = &app->view;
    bool up = event->bstate & BUTTON4_PRESSED;
    if (id == PANE_TIMELINE && event->x >= app->timeline.label_width) {
        view->choices.point = instant_under(app, event->x);
        viewport_zoom(&view->choices.viewport, view->choices.point.begin, !up);
        return;
    }
    Pane pane = pane_of(app, id);
    for (int i = 0; i < ROWS_PER_NOTCH; i++)
        pane.type->handle(pane.state, view, up ? ACTION_UP : ACTION_DOWN, view->layout.panes[id]);
}

static void press(App *app, PaneId id, const MEVENT *event)
{
    View *view = &app->view;
    Rect area = view->layout.panes[id];
    Pane pane = pane_of(app, id);
    view->arrangement.focus = id;
    view->message.count = 0;
    app->dragging = id == PANE_TIMELINE && event->y <= area.y + lane_lines(&app->timeline, area) + 1 &&
                    view->choices.stretch != STRETCH_RULER;
    if (app->dragging)
        view->choices.anchor = instant_under(app, event->x);
    pane.type->click(pane.state, view, area, event->y - area.y, event->x - area.x);
}

void take_mouse_event(App *app)
{
    MEVENT event;
    if (getmouse(&event) != OK || app->prompt.kind != PROMPT_CLOSED)
        return;
    app->jumps.action = ACTION_NONE;
    if (app->dragging) {
        drag(app, &event);
        return;
    }
    for (PaneId id = 0; id < PANE_COUNT; id++) {
        if (!rect_contains(app->view.layout.panes[id], event.y, event.x))
            continue;
        if (event.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED))
            turn_wheel(app, id, &event);
        else if (event.bstate & BUTTON1_PRESSED)
            press(app, id, &event);
    }
}
