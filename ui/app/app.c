#include "app.h"

#include <assert.h>

Pane pane_of(App *app, PaneId pane)
{
    const Pane panes[PANE_COUNT] = {
        [PANE_TIMELINE] = {&timeline_pane, &app->timeline},    [PANE_TABLE] = {&table_pane, &app->table},
        [PANE_HISTOGRAM] = {&histogram_pane, &app->histogram}, [PANE_PLOT] = {&plot_pane, &app->plot},
        [PANE_REPORT] = {&pager_pane, &app->report},           [PANE_EVENTS] = {&events_pane, &app->events},
        [PANE_FLAMES] = {&flames_pane, &app->flames},          [PANE_DETAILS] = {&pager_pane, &app->details}};
    return panes[pane];
}

void app_leave_window(App *app)
{
    View *view = &app->view;
    assert(view->tasks.abandoned.count == 0);
    for (PaneId id = 0; id < PANE_COUNT; id++) {
        Pane pane = pane_of(app, id);
        pane.type->forget(pane.state);
    }
    VEC_FREE(app->jumps.rows);
    VEC_FREE(app->jumps.stops);
    app->jumps.action = ACTION_NONE;
    view->selected = NO_ITEM;
    explanation_free(&view->explanation);
    view->is_settled = view->is_on_heading = false;
    window_close(&view->window);
}

void app_free(App *app)
{
    View *view = &app->view;
    app_leave_window(app);
    timeline_free(&app->timeline);
    events_free(&app->events);
    flames_pane_free(&app->flames);
    data_unpin(&app->histogram.data);
    prompt_free(&app->prompt);
    choices_free(&view->choices);
    map_free(&view->culprits);
    VEC_FREE(view->tasks.abandoned);
    VEC_FREE(view->sentence);
    VEC_FREE(view->message);
}
