/* Jobs, their slices and their fences. */
#include "table.h"

#include "gpugantt/analysis/compute.h"

#include <math.h>

static void list_jobs(Table *table)
{
    const SqlScope *scope = &table->sql->scope;
    if (!scope->jobs)
        list_kind(table);
    for (size_t i = 0; scope->jobs && i < scope->jobs->count; i++)
        VEC_PUSH(table->rows, scope->jobs->items[i]);
}

/* After the kind's own columns come the metrics, and then the frame. */
static void describe_jobs(Table *table)
{
    const Trace *trace = table->sql->scope.trace;
    for (ColumnIndex column = COLUMN_KIND; column < COLUMN_COUNT; column++)
        table->columns.items[column].is_hidden = !has_streams(trace);
    for (size_t i = 0; i < metric_count(trace); i++)
        VEC_PUSH(table->columns, (SqlColumn){metric_name(trace, i)->column, .type = SQL_REAL});
    VEC_PUSH(table->columns, (SqlColumn){"frame", SQL_FRAME, .seeks = true});
}

static SqlValue job_cell(Table *table, uint32_t place, size_t column)
{
    Analysis *analysis = table->sql->analysis;
    uint32_t job = table->rows.items[place];
    if (column < job_kind.column_count)
        return kind_cell(table, job_rows(analysis), job, (ColumnIndex)column);
    if (column + 1 < table->columns.count) {
        double metric = job_metric(analysis->trace, job, column - job_kind.column_count);
        return (SqlValue){isnan(metric) ? VALUE_NULL : VALUE_REAL, .real = metric};
    }
    return id_value(analysis_frames(analysis)->frame_of_job.items[job]);
}

const TableType jobs_table = {
    "jobs", &job_kind, .id_type = SQL_JOB, .describe = describe_jobs, .list = list_jobs, .cell = job_cell};

static IndexVec chosen_jobs(Sql *sql)
{
    Table jobs = {.type = &jobs_table, .sql = sql};
    list_jobs(&jobs);
    return jobs.rows;
}

/* Those before these are their job's own, but for the block. */
enum { SLICE_NUMBER = COLUMN_PRIORITY + 1, SLICE_BEGIN, SLICE_END, SLICE_EXEC, SLICE_FLAGS };

static void describe_slices(Table *table)
{
    static const SqlColumn own[] = {{"slice", .type = SQL_INTEGER},
                                    {"begin_ns", SQL_INSTANT, .seeks = true},
                                    {"end_ns", SQL_INSTANT, .seeks = true},
                                    {"exec_ns", .type = SQL_DURATION},
                                    {"flags", .type = SQL_TEXT}};
    table->columns.count = SLICE_NUMBER;
    for (size_t i = 0; i < COUNT_OF(own); i++)
        VEC_PUSH(table->columns, own[i]);
}

/* A row is a slice's id, and its extra is its number within its job. */
static void list_slices(Table *table)
{
    const Trace *trace = table->sql->scope.trace;
    IndexVec jobs = chosen_jobs(table->sql);
    VEC_EACH(const uint32_t, job, jobs) {
        uint32_t number = 0;
        for (SliceId id = trace->jobs.items[*job].first_slice; id != NONE; id = slice_of(trace, id).next) {
            VEC_PUSH(table->rows, id);
            VEC_PUSH(table->extras, ++number);
        }
    }
    VEC_FREE(jobs);
}

static SqlValue slice_cell(Table *table, uint32_t place, size_t column)
{
    const Trace *trace = table->sql->scope.trace;
    Slice slice = slice_of(trace, table->rows.items[place]);
    switch (column) {
    case COLUMN_BLOCK:
        return interned_value(table->sql, block_name(trace, slice.block));
    case SLICE_NUMBER:
        return integer_value(table->extras.items[place]);
    case SLICE_BEGIN:
        return integer_value(slice.begin);
    case SLICE_END:
        return integer_value(slice.open ? UNKNOWN : slice.end);
    case SLICE_EXEC:
        return integer_value(slice.open ? UNKNOWN : slice.end - slice.begin);
    default:
        return kind_cell(table, job_rows(table->sql->analysis), slice.job,
                         column == SLICE_FLAGS ? COLUMN_FLAGS : (ColumnIndex)column);
    }
}

const TableType slices_table = {
    "slices",          &job_kind, .id_type = SQL_JOB, .describe = describe_slices, .list = list_slices,
    .cell = slice_cell};

typedef enum { FENCE_JOB, FENCE_ROLE, FENCE_NAME, FENCE_PRODUCER, FENCE_TIME, FENCE_COLUMNS } FenceColumn;

static const SqlColumn fence_columns[FENCE_COLUMNS] = {
    [FENCE_JOB] = {"job", SQL_JOB, .seeks = true},
    [FENCE_ROLE] = {"role", .type = SQL_TEXT},
    [FENCE_NAME] = {"fence", SQL_TEXT, .seeks = true},
    [FENCE_PRODUCER] = {"producer", SQL_JOB, .seeks = true},
    [FENCE_TIME] = {"time_ns", SQL_INSTANT, .seeks = true}};

static void list_fences(Table *table)
{
    const Trace *trace = table->sql->scope.trace;
    IndexVec jobs = chosen_jobs(table->sql);
    VEC_EACH(const uint32_t, job, jobs)
        EACH_FENCE(fence, trace, &trace->jobs.items[*job])
            VEC_PUSH(table->rows, (uint32_t)(fence - trace->fences.items));
    VEC_FREE(jobs);
}

static SqlValue fence_name(Sql *sql, const Fence *fence)
{
    Text name = {0};
    describe_fence(&name, sql->scope.trace, fence);
    SqlValue value = interned_value(sql, text_string(&name));
    VEC_FREE(name);
    return value;
}

static SqlValue fence_cell(Table *table, uint32_t place, size_t column)
{
    const Trace *trace = table->sql->scope.trace;
    const Fence *fence = &trace->fences.items[table->rows.items[place]];
    bool signals = fence->role == FENCE_SIGNALS;
    switch (column) {
    case FENCE_JOB:
        return id_value(fence->job);
    case FENCE_ROLE:
        return (SqlValue){VALUE_TEXT, .text = signals ? "signals" : "waits"};
    case FENCE_NAME:
        return fence_name(table->sql, fence);
    case FENCE_PRODUCER:
        return id_value(signals ? fence->job : fence->producer);
    default:
        return integer_value(signals ? trace->jobs.items[fence->job].end : fence_release(trace, fence));
    }
}

const TableType fences_table = {"fences", .columns = fence_columns, .column_count = FENCE_COLUMNS,
                                .list = list_fences, .cell = fence_cell};
