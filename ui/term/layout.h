/* Where the panes go, for any size of terminal. Knows nothing of curses. */
#ifndef GPUGANTT_UI_TERM_LAYOUT_H
#define GPUGANTT_UI_TERM_LAYOUT_H

#include <stdbool.h>

enum { LEAST_COLUMNS = 30, LEAST_ROWS = 8 };

/* Empty when it is not shown. */
typedef struct {
    int y, x, height, width;
} Rect;

typedef enum {
    PANE_TIMELINE,
    PANE_TABLE,
    PANE_HISTOGRAM,
    PANE_PLOT,
    PANE_REPORT,
    PANE_EVENTS,
    PANE_FLAMES,
    PANE_DETAILS,
    PANE_COUNT
} PaneId;

/* Each is 0 to have it chosen. */
typedef struct {
    int timeline; /* rows */
    int side;     /* columns of the pane beside the table */
    int graph;    /* rows of the graph below the lanes */
} PaneSizes;

typedef struct {
    int rows, columns;
    int lanes;    /* rows that the timeline could fill; 0 for no timeline */
    PaneId lower; /* below the timeline: PANE_TABLE, with its neighbours, or one that takes their place */
    PaneId focus;
    bool maximised;
    bool has_plot; /* beside the table, in place of the histogram */
    PaneSizes sizes;
} LayoutRequest;

/* Every pane but the timeline has a line above its rectangle for its title. */
typedef struct {
    bool too_small;
    Rect title, panes[PANE_COUNT], sentence, hints;
} ScreenLayout;

ScreenLayout lay_out_screen(LayoutRequest request);

/* The timeline's rows that are not lanes: the axis, the selected job and the graph's first. */
enum { TIMELINE_FIXED_ROWS = 3 };

static inline bool rect_contains(Rect rect, int y, int x)
{
    return y >= rect.y && y < rect.y + rect.height && x >= rect.x && x < rect.x + rect.width;
}

static inline Rect rect_row(Rect rect, int row)
{
    return (Rect){rect.y + row, rect.x, row >= 0 && row < rect.height, rect.width};
}

#endif
