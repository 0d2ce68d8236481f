/* A sorted sample, and how it is drawn: as bars, and as a table of percentiles. */
#ifndef GPUGANTT_UI_PANES_DISTRIBUTION_H
#define GPUGANTT_UI_PANES_DISTRIBUTION_H

#include "ui/term/draw.h"

#include "gpugantt/analysis/stats.h"

typedef struct {
    bool is_ready;
    Int64Vec values, old_values; /* sorted; the second are the baseline's */
    Nanos mean;
    long double variance;
} Distribution;

enum { ENTRY_COUNT = 26, ENTRY_COLUMNS = 15 };

void distribution_settle(Distribution *distribution); /* once its values are gathered */
void distribution_free(Distribution *distribution);

typedef struct {
    size_t bucket;
    attr_t edge_style;
    Ink ink;
} BarCursor;

void draw_buckets(Rect area, const Distribution *distribution, const Buckets *buckets, BarCursor cursor);
/* In columns of `rows` entries each, scrolled down by `top`. */
void draw_entries(Rect area, const Distribution *distribution, size_t rows, size_t top);

#endif
