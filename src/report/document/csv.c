/* Rows as CSV, and what jobs add to that: metrics, the columns of streams, and slices. */
#include "gpugantt/report/csv.h"
#include "gpugantt/report/reports.h"

#include "gpugantt/analysis/compute.h"

#include <math.h>

typedef struct {
    Rows rows;
    Text scratch;
    Arena quoted;
    VEC(VEC(StrView)) cells; /* by column and entity: each name is checked and quoted once */
} RowWriter;

static RowWriter start_writer(Rows rows)
{
    RowWriter writer = {.rows = rows};
    VEC_COVER(writer.cells, rows.kind->column_count);
    return writer;
}

static void add_quoted(RowWriter *writer, Text *out, uint32_t row, ColumnIndex column)
{
    writer->scratch.count = 0;
    row_text(writer->rows, row, column, &writer->scratch);
    if (writer->scratch.count)
        csv_add_text(out, text_string(&writer->scratch));
}

static void add_name(RowWriter *writer, Text *out, uint32_t row, ColumnIndex column, uint32_t entity)
{
    VEC_COVER(writer->cells.items[column], entity);
    StrView *cell = &writer->cells.items[column].items[entity];
    if (cell->start) {
        text_append(out, cell->start, cell->length);
        return;
    }
    size_t start = out->count;
    add_quoted(writer, out, row, column);
    *cell = (StrView){arena_copy(&writer->quoted, text_string(out) + start, out->count - start),
                      out->count - start};
}

static void add_column(RowWriter *writer, Text *out, uint32_t row, ColumnIndex column)
{
    Rows rows = writer->rows;
    const ColumnInfo *info = &rows.kind->columns[column];
    if (info->kind >= KIND_INSTANT && !info->heading) {
        csv_add_number(out, row_value(rows, row, column));
        return;
    }
    uint32_t entity = info->kind == KIND_TEXT ? rows.kind->entity(rows.analysis, row, column) : NONE;
    if (entity != NONE)
        add_name(writer, out, row, column, entity);
    else if (info->kind == KIND_TEXT && !info->is_list) /* a list's words are our own */
        add_quoted(writer, out, row, column);
    else
        row_text(rows, row, column, out);
    text_add_char(out, ',');
}

static void add_headings(Text *out, const RowSchema *kind, ColumnIndex first, ColumnIndex end)
{
    Text heading = {0};
    for (const ColumnInfo *info = kind->columns + first; info < kind->columns + end; info++) {
        heading.count = 0;
        add_column_heading(&heading, info);
        csv_add_text(out, text_string(&heading));
        text_add_char(out, ',');
    }
    VEC_FREE(heading);
}

static void release(RowWriter *writer)
{
    for (size_t column = 0; column < writer->cells.count; column++)
        VEC_FREE(writer->cells.items[column]);
    VEC_FREE(writer->cells);
    VEC_FREE(writer->scratch);
    arena_free(&writer->quoted);
}

static void add_metric(Text *out, double value)
{
    if (!isnan(value))
        text_format(out, "%.6f", value);
    text_add_char(out, ',');
}

size_t write_rows_csv(Output *output, Rows rows, const IndexVec *indexes)
{
    const Trace *trace = rows.analysis->trace;
    size_t metrics = rows.kind == &job_kind ? metric_count(trace) : 0;
    ColumnIndex last_end = rows.kind == &job_kind && has_streams(trace) ? COLUMN_COUNT : COLUMN_KIND;
    RowWriter writer = start_writer(rows);
    Text *out = &output->text;
    add_headings(out, rows.kind, 0, rows.kind->csv_column_count);
    for (size_t metric = 0; metric < metrics; metric++)
        text_format(out, "%s,", metric_name(trace, metric)->column);
    if (last_end > COLUMN_KIND)
        add_headings(out, rows.kind, COLUMN_KIND, last_end);
    csv_end_row(out);
    for (size_t i = 0; i < indexes->count && output_drain(output); i++) {
        for (ColumnIndex column = 0; column < rows.kind->csv_column_count; column++)
            add_column(&writer, out, indexes->items[i], column);
        for (size_t metric = 0; metric < metrics; metric++)
            add_metric(out, job_metric(trace, indexes->items[i], metric));
        for (ColumnIndex column = COLUMN_KIND; column < last_end; column++)
            add_column(&writer, out, indexes->items[i], column);
        csv_end_row(out);
    }
    release(&writer);
    return indexes->count;
}

size_t write_slices(Output *output, Analysis *analysis, const IndexVec *jobs)
{
    const Trace *trace = analysis->trace;
    RowWriter writer = start_writer(job_rows(analysis));
    Text *out = &output->text;
    size_t rows = 0;
    add_headings(out, &job_kind, 0, COLUMN_PRIORITY + 1);
    text_add(out, "slice,begin_ns,end_ns,exec_ns,flags\n");
    for (size_t i = 0; i < jobs->count && output_drain(output); i++) {
        uint32_t job = jobs->items[i];
        int64_t number = 0;
        EACH_SLICE(slice, trace, &trace->jobs.items[job]) {
            for (Column column = COLUMN_ID; column <= COLUMN_PRIORITY; column++)
                if (column == COLUMN_BLOCK) {
                    csv_add_text(out, block_name(trace, slice->block));
                    text_add_char(out, ',');
                } else {
                    add_column(&writer, out, job, column);
                }
            csv_add_number(out, ++number);
            csv_add_number(out, slice->begin);
            csv_add_number(out, slice->open ? UNKNOWN : slice->end);
            csv_add_number(out, slice->open ? UNKNOWN : slice->end - slice->begin);
            add_column(&writer, out, job, COLUMN_FLAGS);
            csv_end_row(out);
            rows++;
        }
    }
    release(&writer);
    return rows;
}
