/* A sorted sample, alone or over another, and how it is drawn: as bars, figures, and a table of percentiles.
 */
#ifndef GPUGANTT_UI_PANES_DISTRIBUTION_H
#define GPUGANTT_UI_PANES_DISTRIBUTION_H

#include "pane.h"

#include "gpugantt/analysis/buckets.h"

typedef struct {
    ColumnKind kind;
    Int64Vec values; /* sorted */
    int64_t mean, sum;
    long double variance;
} Distribution;

void distribution_settle(Distribution *distribution); /* once its values are gathered */

/* The second is NULL where nothing is overlaid. Either may have no values. */
typedef struct {
    const Distribution *upper, *lower;
} Pair;

typedef struct {
    size_t bucket;
    attr_t edge_style;
    Ink ink;
} BarCursor;

void draw_buckets(Rect area, Pair pair, const Buckets *buckets, BarCursor cursor);
void draw_figures(Rect area, Pair pair); /* half of the area for each of two */

void draw_lack_of_values(const View *view, Rect area, bool was_gathered);

enum { ENTRY_COUNT = 26 };

int entry_width(Pair pair);
/* In columns of `rows` entries each, scrolled down by `top`. */
void draw_entries(Rect area, Pair pair, size_t rows, size_t top);

#endif
