/* The distribution of one measure over the rows like the cursor's, or of one checkpoint of a profile. */
#ifndef GPUGANTT_UI_PANES_HISTOGRAM_H
#define GPUGANTT_UI_PANES_HISTOGRAM_H

#include "histogram_data.h"
#include "pane.h"

typedef struct {
    HistogramData data;
    bool shows_table;

    Stamps stamps;
    bool cursor_follows_selection; /* at the next draw */
    Buckets buckets;
    Scroll scroll, table_scroll;
} Histogram;

extern const PaneType histogram_pane;

#endif
