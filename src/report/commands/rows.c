/* What is said about a row of any kind. */
#include "gpugantt/analysis/counter_rows.h"
#include "gpugantt/analysis/stage_rows.h"
#include "gpugantt/report/reports.h"

#include <assert.h>

typedef struct {
    const RowSchema *kind;
    void (*describe)(Text *out, Analysis *analysis, uint32_t row);
    void (*report)(Document *document, Analysis *analysis, uint32_t row);
} RowPrinter;

static void report_whole_job(Document *document, Analysis *analysis, uint32_t job)
{
    report_why(document, analysis, job);
    report_owner(document, analysis, job);
    report_job(document, analysis, job);
}

static const RowPrinter printers[] = {
    {&job_kind, describe_job, report_whole_job},    {&span_kind, describe_span, report_span},
    {&frame_kind, describe_frame, report_frame},    {&stage_kind, describe_stage, report_stage},
    {&thread_kind, describe_thread, report_thread}, {&counter_kind, describe_counter, report_counter},
};

static const RowPrinter *printer_of(const RowSchema *kind)
{
    size_t i = 0;
    while (i + 1 < COUNT_OF(printers) && printers[i].kind != kind)
        i++;
    assert(printers[i].kind == kind);
    return &printers[i];
}

void describe_row(Text *out, Rows rows, uint32_t row)
{
    printer_of(rows.kind)->describe(out, rows.analysis, row);
}

void report_row(Document *document, Rows rows, uint32_t row)
{
    printer_of(rows.kind)->report(document, rows.analysis, row);
}

Target row_target(Rows rows, uint32_t row)
{
    if (rows.kind == &frame_kind)
        return frame_target(&analysis_frames(rows.analysis)->frames.items[row]);
    return rows.kind == &job_kind ? JOB_TARGET(row) : (Target){NONE, rows.kind->when(rows.analysis, row)};
}

Cell row_cell(Rows rows, uint32_t row, ColumnIndex column)
{
    ColumnKind kind = rows.kind->columns[column].kind;
    int64_t value = kind == KIND_TEXT ? UNKNOWN : row_value(rows, row, column);
    if (kind != KIND_TEXT && value != INT64_MAX) /* an id may be beyond that */
        return value_cell(kind, value);
    Text text = {0};
    row_text(rows, row, column, &text);
    const char *kept = text.count ? intern(rows.analysis->trace->strings, text.items, text.count) : NULL;
    VEC_FREE(text);
    return kind == KIND_TEXT ? TEXT_CELL(kept) : NUMERAL_CELL(kept);
}
