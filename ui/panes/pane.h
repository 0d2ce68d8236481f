/*
 * A pane is a file here with a state of its own, a PaneType, a row in app.c and its keys in offers.c. Panes
 * never call each other: they change the View, and notice by its stamps what others have changed.
 */
#ifndef GPUGANTT_UI_PANES_PANE_H
#define GPUGANTT_UI_PANES_PANE_H

#include "ui/state/view.h"
#include "ui/term/draw.h"
#include "ui/term/scroll.h"

/* `state` is the pane's own. A pane with no `title` has no line for one, and with no `copy` gives the table.
 */
typedef struct {
    /* Works out what `draw` shows. It may start long work, which the user may stop. */
    void (*prepare)(void *state, View *view, Rect area);
    void (*draw)(void *state, View *view, Rect area);
    void (*title)(void *state, View *view, Rect area, Text *out);
    /* Each says whether it took the action: `handle` in the focused pane, then `act` in every pane. */
    bool (*handle)(void *state, View *view, Action action, Rect area);
    bool (*act)(void *state, View *view, Action action);
    void (*click)(void *state, View *view, Rect area, int row, int column);
    void (*copy)(void *state, View *view, Rect area, Output *output); /* what it shows, as text */
    void (*forget)(void *state); /* all that it derived from the window, which is about to go */
} PaneType;

#define STOPPED_NOTICE "Stopped. Ctrl-L tries again."

#endif
