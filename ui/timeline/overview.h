/* The timeline's rows that are not lanes. */
#ifndef GPUGANTT_UI_TIMELINE_OVERVIEW_H
#define GPUGANTT_UI_TIMELINE_OVERVIEW_H

#include "ui/state/view.h"
#include "ui/term/draw.h"

typedef struct {
    uint8_t eighths;
    bool is_late;
} OverviewCell;

/* The whole window's frame times, or where it has no frames its load. Worked out once for a width. */
typedef struct {
    VEC(OverviewCell) cells;
    uint32_t series; /* NONE for the load */
} Overview;

void draw_axis(const View *view, Rect labels, Rect line);
void draw_overview(Overview *overview, View *view, Rect line);

#endif
