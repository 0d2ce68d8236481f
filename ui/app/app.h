/*
 * The interactive view as a whole. Each of these calls only those after it:
 *
 *   loop.c      waits for keys, and passes them on
 *   prompt/     the prompts, and the commands of ':'
 *   navigate/   what keys and the mouse do
 *   sources/    where the window comes from: a file, its head while it loads, or a live recording
 *   app/        the panes together, the frame around them, and exports
 *   panes/      a file for each pane; timeline/ is one pane, with a file for each kind of lane
 *   state/      what the user chose, the window that it is applied to, and the selection
 *   term/       curses: drawing, keys, waiting, and long work
 */
#ifndef GPUGANTT_UI_APP_APP_H
#define GPUGANTT_UI_APP_APP_H

#include "ui/panes/events.h"
#include "ui/panes/flames.h"
#include "ui/panes/histogram.h"
#include "ui/panes/pager.h"
#include "ui/panes/plot.h"
#include "ui/panes/table.h"
#include "ui/term/prompt.h"
#include "ui/timeline/timeline.h"

#include "gpugantt/ui/ui.h"

/* Repeating a jump key goes on through the list that its first use made. */
typedef struct {
    Action action;
    Item start;    /* what was selected when the list was made; the list is of its like */
    IndexVec rows; /* or places in its lane, or in `stops` */
    Items stops;
    size_t at;
    const char *last_words; /* for the last step; may be NULL */
} JumpList;

typedef enum { FOLLOWING, FROZEN, CAUGHT } LiveMode;

/* Of a live input. */
typedef struct {
    LiveMode mode;
    LiveState state; /* when the window was taken */
    Nanos shown;     /* how much of the present the timeline shows */
    const RowSchema *listed;
    bool has_opened; /* the panes are chosen, by what there is to see or by the user */
} Following;

/* Of a large file, until the whole of it is loaded. */
typedef struct {
    ViewOptions options; /* to start again with, unless the user has done anything */
    bool has_failed;
    Task *task;
    Recording *whole; /* this and the error are the task's until it has ended */
    Error error;
} Preview;

typedef struct {
    Inputs *inputs;
    View view;
    Following following;
    bool is_touched; /* by any key but a repaint */
    Preview preview;

    Timeline timeline;
    Table table;
    Histogram histogram;
    Plot plot;
    Pager report, details;
    EventList events;
    FlamePane flames;

    Prompt prompt;
    Item before_prompt; /* selected again when the prompt is cancelled */
    JumpList jumps;
    bool mouse, dragging, quitting, shows_menu;
} App;

typedef struct {
    const PaneType *type;
    void *state;
} Pane;

static inline bool is_following(const App *app)
{
    return app->inputs->live && app->following.mode == FOLLOWING;
}

Pane pane_of(App *app, PaneId pane);
void app_leave_window(App *app); /* before its recording is freed */
void app_free(App *app);

#endif
