/* Every answer that the commands and the screen give. All obey the selection's filter and time range. */
#ifndef GPUGANTT_REPORT_REPORTS_H
#define GPUGANTT_REPORT_REPORTS_H

#include "gpugantt/analysis/budget.h"
#include "gpugantt/analysis/grouping.h"
#include "gpugantt/analysis/job_survey.h"
#include "gpugantt/analysis/why.h"
#include "gpugantt/report/compute_reports.h"
#include "gpugantt/report/document.h"
#include "gpugantt/report/event_rows.h"
#include "gpugantt/report/frame_reports.h"
#include "gpugantt/report/path_reports.h"
#include "gpugantt/report/thread_reports.h"

/* Each of these adds to a document. */
void report_summary(Document *document, const Selection *selection);
/* The summary, with a second analysis of the trace for the frames, so that two threads share the work. */
void report_summary_beside(Document *document, const Selection *selection, Analysis *of_frames,
                           const JobSurvey *survey);
/* With the verdicts. Returns how many findings there are, or with none, how many series fall behind. */
size_t report_findings(Document *document, const Selection *selection);
/* stages.c. The last two say nothing of a trace that has none. */
void describe_stage(Text *out, Analysis *analysis, uint32_t row);
void report_stage(Document *document, Analysis *analysis, uint32_t row);
void report_stages_of_job(Document *document, Analysis *analysis, uint32_t job);
void report_stage_types(Document *document, const Selection *jobs);

void report_job(Document *document, Analysis *analysis, uint32_t job); /* its instants, slices and fences */
void report_why(Document *document, Analysis *analysis, uint32_t job);
void report_outliers(Document *document, const Selection *selection);
void report_delays(Document *document, const Selection *selection);
void report_gaps(Document *document, const Selection *selection);
void note_opaque_blocks(Document *document); /* where waits and gaps cannot be seen */
void report_diff(Document *document, const Selection *old, const Selection *new);
void report_verdicts(Document *document, Analysis *analysis, const Budget *budgets, const Verdict *verdicts,
                     size_t count);

/* rows.c: for a row of any kind. */
void describe_row(Text *out, Rows rows, uint32_t row);        /* one sentence */
void report_row(Document *document, Rows rows, uint32_t row); /* all that is known */
Target row_target(Rows rows, uint32_t row);

/* sentences.c. Strings are interned. */
void describe_job(Text *out, Analysis *analysis, uint32_t index); /* "job 187 took 28.1 ms: ..." */
const char *job_label(const Trace *trace, uint32_t index);        /* "job 185 (compute, camera.ml)" */
const char *loss_sentence(const Trace *trace);                    /* NULL when nothing was lost */
const char *flag_meaning(JobFlag flag);

/* blame.c. Strings are interned. */
const char *culprit_phrase(Analysis *analysis,
                           Culprit step); /* "job 185 (...) ran for 36 ms, against a usual 2 ms" */
/* "the driver's thread ... was starved", where that explains most of its `idle` time; else NULL. */
const char *starvation_phrase(const Trace *trace, uint32_t job, Nanos idle);
/* "perhaps for syncpt:20:7, whose producer is not traced", likewise. */
const char *untraced_fence_phrase(const Trace *trace, uint32_t index, Nanos idle);
/* Of the last link of a job's chain: a root cause only if it is abnormal. */
bool is_root_cause(Analysis *analysis, uint32_t job, Culprit last);
const char *chain_conclusion(Analysis *analysis, uint32_t job, Culprit last);
const char *outlier_sentence(Analysis *analysis, const OutlierGroup *group);
const char *hang_sentence(Analysis *analysis, uint32_t job); /* which must be pending */

/* counters.c */
void describe_counter(Text *out, Analysis *analysis, uint32_t row);
void report_counter(Document *document, Analysis *analysis, uint32_t row);

/* Each of these returns how many rows it wrote. */
size_t write_rows_csv(Output *output, Rows rows, const IndexVec *indexes);
size_t write_slices(Output *output, Analysis *analysis, const IndexVec *jobs);
/* Trace Event JSON: the jobs, and the rest of the range. If they are `filtered`, only their processes'
 * threads. */
size_t write_export(Output *output, Analysis *analysis, const IndexVec *jobs, Interval range, bool filtered);

typedef enum { TABLE_PERCENTILES, TABLE_BASIC, TABLE_RAW, TABLE_HISTOGRAM } StatsTable;
typedef enum { STATS_TEXT, STATS_CSV, STATS_JSON } StatsFormat;

typedef struct {
    StatsTable table;
    StatsFormat format;
    const char *measure; /* only this one, or this checkpoint; NULL for the usual ones */
    bool logarithmic, per_stage;
    int width;         /* of the terminal; 0 for a file, which has nvgpu's columns exactly */
    Grouping grouping; /* with no keys, by type */
} StatsOptions;

size_t write_stats(Output *output, const Selection *selection, StatsOptions options); /* how many series */
bool stats_show_measure(const RowSchema *kind, size_t place, const char *wanted);     /* among its measures */

/* groups.c: a row for each group, with its percentiles. Returns how many. */
size_t write_group_table(Output *output, const Selection *selection, StatsOptions options);
Heading group_key_heading(Rows rows, GroupKey key);
Cell group_key_cell(Rows rows, GroupKey key, uint32_t row);
Cell row_cell(Rows rows, uint32_t row, ColumnIndex column); /* in rows.c; its text is interned */

#endif
