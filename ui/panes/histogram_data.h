/* What the histogram is of: the cursor's rows or a profile's checkpoint, and what is overlaid on that. */
#ifndef GPUGANTT_UI_PANES_HISTOGRAM_DATA_H
#define GPUGANTT_UI_PANES_HISTOGRAM_DATA_H

#include "distribution.h"
#include "ui/state/scope.h"

typedef struct {
    Scope scope;
    Distribution own, old; /* the second is the baseline's */
} Gathered;

typedef struct {
    const char *measure; /* a stable key */
    Distribution distribution;
} PinnedMeasure;

/* It holds its values, and so outlives a filter, a range and the window. */
typedef struct {
    const char *name;            /* a stable key; NULL when nothing is pinned */
    VEC(PinnedMeasure) measures; /* first the one that was shown */
} Pinned;

typedef struct {
    size_t checkpoint; /* counted through all profiles */
    bool per_stage;
    Pinned pinned;

    uint64_t matches; /* the stamp */
    ColumnIndex measure;
    ScopeFollower follower;
    VEC(Gathered) gathered; /* the shown one last; kept, since the selection goes back and forth */
    bool is_ready;
} HistogramData;

void data_keep_up(HistogramData *data, View *view);
void data_forget(HistogramData *data); /* all but what is pinned */
Pair data_pair(const HistogramData *data, const View *view);
void add_data_name(const HistogramData *data, View *view, Text *out); /* with the filter and the range */
const char *overlay_name(const HistogramData *data, View *view);      /* a stable key */

void data_pin(HistogramData *data, View *view);
void data_unpin(HistogramData *data);

const Profile *shown_profile(const HistogramData *data, const View *view); /* NULL where it shows rows */
const char *data_measure_name(const HistogramData *data, const View *view);
typedef VEC(const char *) MeasureNames;

/* Those that can be shown, in order: checkpoints, or the measures that some row has. The caller frees it. */
MeasureNames list_measures(View *view);
bool data_choose(HistogramData *data, View *view, const char *measure); /* false when there is none such */

#endif
