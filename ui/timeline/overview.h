/* The timeline's rows that are not lanes. */
#ifndef GPUGANTT_UI_TIMELINE_OVERVIEW_H
#define GPUGANTT_UI_TIMELINE_OVERVIEW_H

#include "ui/state/view.h"
#include "ui/term/draw.h"

typedef struct {
    Nanos value; /* a frame time, or how long it was busy; UNKNOWN for nothing */
    bool is_late;
} OverviewCell;

/* The whole window's frame times, or where it has no frames its load. Worked out once for a width. */
typedef struct {
    VEC(OverviewCell) cells;
    uint32_t series; /* NONE for the load */
    Nanos full;      /* the value at the top */
} Overview;

void draw_axis(const View *view, Rect labels, Rect line);
int graph_rows_wanted(const View *view);
void draw_overview(Overview *overview, View *view, Rect labels, Rect area);

#endif
