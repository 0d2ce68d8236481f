/* Frames as rows, the choice among series, and what the chosen frames of a series add up to. */
#ifndef GPUGANTT_ANALYSIS_FRAME_ROWS_H
#define GPUGANTT_ANALYSIS_FRAME_ROWS_H

#include "gpugantt/analysis/filter.h"
#include "gpugantt/analysis/frames.h"

typedef enum {
    FRAME_COLUMN_ID,
    FRAME_COLUMN_SERIES,
    FRAME_COLUMN_TGID,
    FRAME_COLUMN_COMM,
    FRAME_COLUMN_BEGIN,
    FRAME_COLUMN_END,
    FRAME_COLUMN_DURATION,
    FRAME_COLUMN_INTERVAL,
    FRAME_COLUMN_TARGET,
    FRAME_COLUMN_LATE,
    FRAME_COLUMN_JOBS,
    FRAME_COLUMN_GPU,
    FRAME_COLUMN_CAUSE,
    FRAME_COLUMN_CAUSE_TIME,
    FRAME_COLUMN_THREAD,
    FRAME_COLUMN_CULPRIT,
    FRAME_COLUMN_REPORTED,
    FRAME_COLUMN_ROOT_CAUSE,
    FRAME_COLUMN_ROOT_CULPRIT,
    FRAME_COLUMN_DETAIL,
    FRAME_COLUMN_PRESENTED,
    FRAME_COLUMN_NUMBER, /* the application's own */
    FRAME_COLUMN_COUNT,
} FrameColumn;

extern const RowSchema frame_kind; /* its types and its groups are the series */

Rows frame_rows(Analysis *analysis);

/*
 * A filter on jobs chooses whole series: its pid and comm terms by their process or threads, and the others
 * by their jobs. A filter with fields of frames chooses frames. Either argument may be NULL. Sets
 * error->column.
 */
bool frame_filter_is_valid(const char *filter, Error *error);
bool select_frames(Analysis *analysis, const char *filter, Pattern *series, Interval range,
                   Selection *selection, Error *error);

Selection frames_of_jobs(const Selection *jobs); /* within their range, of the series that have one of them */

/* The late frames that share a cause and a culprit. */
typedef struct {
    PathCause cause;
    const char *culprit;
    size_t frames;
    IndexVec members;
    Nanos excess;   /* over the target, summed */
    uint32_t worst; /* with the most of that */
} LateGroup;

typedef struct {
    const char *jank;
    size_t frames;
} JankCount;

typedef enum {
    PACE_KEEPS_UP,
    PACE_STUTTERS,   /* it keeps up but for some late frames */
    PACE_OFTEN_LATE, /* its good frames have time to spare, but too many are late */
    PACE_IDLES,      /* it is under its target rate, with time to spare */
    PACE_UNSEEN,     /* under it, and the trace does not show whether it has */
    PACE_BEHIND,     /* under it, and busy throughout */
} Pace;

/* Of iterations, while they go on. */
typedef struct {
    uint32_t block;  /* the busiest of those that they use; NONE where none is seen to run */
    uint32_t waiter; /* another, whose jobs mostly wait on fences; or NONE */
    Nanos busy, time;
    bool is_full;
    bool is_partial; /* some of their jobs run at times that the trace does not show */
} Throughput;

Throughput find_throughput(Analysis *analysis, const FrameSeries *series, const IndexVec *chosen);

typedef struct {
    const FrameSeries *series;
    IndexVec chosen; /* borrowed from the selection */
    size_t frames, late;
    size_t slow, discarded;
    size_t unjudged;     /* not counted as late, though they may be */
    IndexVec gaps;       /* those of them that follow a gap */
    uint32_t long_first; /* one of them that has no frame before it; or NONE */
    uint32_t longest;    /* the frame after the longest interval, if that is odd; else NONE */
    Nanos shortest_target, longest_target, target; /* the last is the mean over the intervals that count */
    size_t intervals;      /* that count towards the rate: those that are known, and follow no pause */
    Nanos time;            /* their sum */
    Nanos gpu;             /* the mean of a frame; UNKNOWN if no frame's is known */
    VEC(LateGroup) groups; /* worst first */
    VEC(JankCount) janks;  /* as the platform reports them; the commonest first */
    Pace pace;
    /* Where it is behind, or idles: what holds back most of its typical frames. */
    Blame limit;
    Throughput throughput;
} SeriesSummary;

typedef VEC(SeriesSummary) SeriesSummaries;

SeriesSummaries
summarise_series(const Selection *selection); /* those with chosen frames, most prominent first */
void series_summaries_free(SeriesSummaries *summaries);
double series_rate(const SeriesSummary *summary); /* in frames a second; NAN where it has no intervals */
/* The chosen frames of one series. */
IndexVec frames_of_series(const Selection *selection,
                          const FrameSeries *series); /* borrowed from the selection */

#endif
