/* The measure over time: a dot for each of the rows like the cursor's, and a line for each percentile. */
#ifndef GPUGANTT_UI_PANES_PLOT_H
#define GPUGANTT_UI_PANES_PLOT_H

#include "pane.h"
#include "ui/state/scope.h"

/* What is plotted, and on how many cells. */
typedef struct {
    Scope scope;
    ColumnIndex measure;
    BucketScale scale;
    int rows, columns;
} PlotRequest;

typedef struct {
    PlotRequest request;
    ColumnKind kind;
    Figures figures;
    Interval when;
    int64_t bottom, top;            /* the values at its edges */
    long double top_height, height; /* the top, and the distance to the bottom, on its scale */
    bool is_logarithmic;
    Bytes dots;     /* by cell, from the top left: the eight bits of a Braille pattern */
    IndexVec worst; /* by column: the row with the largest value, or NONE */
} Points;

typedef struct {
    ScopeFollower follower;
    uint64_t matches; /* the stamp */
    bool is_ready;
    Points points;
} Plot;

extern const PaneType plot_pane;

#endif
