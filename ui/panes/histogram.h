/* The distribution of one measure over the selected row's type, or of one checkpoint of a profile. */
#ifndef GPUGANTT_UI_PANES_HISTOGRAM_H
#define GPUGANTT_UI_PANES_HISTOGRAM_H

#include "distribution.h"
#include "pane.h"

typedef struct {
    size_t checkpoint; /* counted through all profiles */
    bool logarithmic, per_stage, shows_table;

    Stamps stamps;
    ColumnIndex measure;
    uint32_t type;                 /* NONE for a profile, or where there are no rows */
    const char *last_type;         /* a stable key; NULL before there was one */
    VEC(Distribution) by_type;     /* by type + 1; kept, since the selection goes back and forth */
    bool cursor_follows_selection; /* at the next draw */
    Buckets buckets;
    Scroll scroll, table_scroll;
} Histogram;

extern const PaneType histogram_pane;

const char *histogram_measure_name(const Histogram *histogram, const View *view);
bool histogram_choose(Histogram *histogram, View *view, const char *measure); /* false when there is none */

#endif
