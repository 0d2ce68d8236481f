/* Shows the same documents as the commands print. Enter on a line goes to what it is about. */
#ifndef GPUGANTT_UI_PANES_PAGER_H
#define GPUGANTT_UI_PANES_PAGER_H

#include "pane.h"

typedef struct {
    PaneId pane; /* PANE_DETAILS always explains the selection */
    void (*write_help)(Document *document);

    bool is_current;
    Stamps stamps;
    Document document;
    Layout layout;
    int width; /* of the layout */
    Scroll scroll;
} Pager;

extern const PaneType pager_pane;

bool pager_can_follow(const Pager *pager); /* the line under its cursor */

#endif
