/* What is said about frames, which are given by index or as a selection. Strings are interned. */
#ifndef GPUGANTT_REPORT_FRAME_REPORTS_H
#define GPUGANTT_REPORT_FRAME_REPORTS_H

#include "gpugantt/analysis/analysis.h"
#include "gpugantt/analysis/frame_rows.h"
#include "gpugantt/report/document.h"

/* verdict.c */
Label rate_label(double per_second);                                     /* "47", "7.5" */
const char *lateness_phrase(Analysis *analysis, const LateGroup *group); /* as blame_phrase() */
const char *series_verdict(Analysis *analysis, const SeriesSummary *summary, Interval range);
/* The first few, for a summary. Returns how many fall behind, or are about compute. */
size_t report_verdicts_of_series(Document *document, const Selection *jobs);

/* series.c */
void report_series(Document *document, const Selection *selection);
void report_late_frames(Document *document, const Selection *selection); /* a line for each cause */

/* frame.c */
void describe_frame(Text *out, Analysis *analysis, uint32_t index);
void report_frame(Document *document, Analysis *analysis, uint32_t index);

/* reported.c */
void describe_reported_frame(Text *out, Analysis *analysis,
                             const Frame *frame); /* "missed its deadline by 3 ms" */
const char *reported_remark(Analysis *analysis, const Frame *frame);
void add_reported_jank(Text *out, const SeriesSummary *summary);
/* diff.c */
void report_series_diff(Document *document, const Selection *old, const Selection *new);

static inline const char *frame_noun(const FrameSeries *series)
{
    return series->is_steps ? "step" : series->is_iterative ? "iteration" : "frame";
}

static inline const char *rate_unit(const FrameSeries *series)
{
    return series->is_bare_loop || series->is_iterative ? "per second" : "fps";
}

static inline Target frame_target(const Frame *frame)
{
    return (Target){.job = frame->last_job, .when = frame->when};
}

#endif
