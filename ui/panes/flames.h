/* The flame graph: callers above their callees, each as wide as its samples. */
#ifndef GPUGANTT_UI_PANES_FLAMES_H
#define GPUGANTT_UI_PANES_FLAMES_H

#include "pane.h"

#include "gpugantt/report/flame_reports.h"

typedef enum {
    FLAMES_OF_SELECTION,
    FLAMES_OF_RANGE,
    FLAMES_LATE,
    FLAMES_BASELINE,
    FLAME_MODE_COUNT
} FlameMode;

typedef struct {
    FlameMode mode;
    bool is_asleep;

    FlameGraph graph; /* it has no flames until it is first made, and outlasts a window */
    Text title;
    const char *compared; /* as in FlameWords */
    uint32_t cursor, zoom;
    int top; /* the depth of the first row */
    Stamps stamps;
    bool is_current;
    bool keeps_place; /* in the next graph, which is of the same thing */
} FlamePane;

extern const PaneType flames_pane;

void flames_pane_free(FlamePane *pane);
/* The graph as SVG, or else folded. False, with a message, when it is empty. */
bool flames_export(FlamePane *pane, View *view, bool as_picture, Text *out);

/* flame_making.c */
bool flame_mode_applies(const View *view, FlameMode mode);
void flames_make(FlamePane *pane, View *view); /* unless it is current; it may be stopped */

/* flame_drawing.c. The area's last row describes the cursor. */
void flames_draw(FlamePane *pane, const View *view, Rect area);
uint32_t flame_at(const FlamePane *pane, Rect area, int row, int column); /* NONE where there is none */

static inline const Flame *pane_flame(const FlamePane *pane, uint32_t flame)
{
    return &pane->graph.flames.items[flame];
}

static inline bool has_flames(const FlamePane *pane)
{
    return pane->is_current && flames_total(&pane->graph, SIDE_SHOWN) > 0;
}

/* Itself, or the one below which it lies at that depth. */
static inline uint32_t flame_above(const FlamePane *pane, uint32_t flame, uint32_t depth)
{
    while (pane_flame(pane, flame)->depth > depth)
        flame = pane_flame(pane, flame)->parent;
    return flame;
}

#endif
