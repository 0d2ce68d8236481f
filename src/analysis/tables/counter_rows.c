#include "gpugantt/analysis/counter_rows.h"

#include "analysis/indexes.h"

#include <inttypes.h>

static const ColumnInfo counter_columns[COUNTER_COLUMN_COUNT] = {
    [COUNTER_COLUMN_NAME] = {"name", .kind = KIND_TEXT, .searched = true},
    [COUNTER_COLUMN_TIME] = {"time", .kind = KIND_INSTANT},
    [COUNTER_COLUMN_VALUE] = {"value", .kind = KIND_REAL},
    [COUNTER_COLUMN_UNIT] = {"unit", .kind = KIND_TEXT},
    [COUNTER_COLUMN_DURATION] = {"duration", .kind = KIND_DURATION},
    [COUNTER_COLUMN_TGID] = {"tgid", .kind = KIND_NUMBER},
};

static const ColumnIndex counter_measures[] = {COUNTER_COLUMN_VALUE, COUNTER_COLUMN_DURATION};

static void index_counters(Analysis *analysis, Interval range)
{
    (void)range;
    KeyedVec *starts = &analysis->indexes->tables.counter_starts;
    const Lanes *lanes = &analysis->trace->lanes;
    int64_t rows = 0;
    if (starts->count)
        return;
    for (uint32_t i = 0; i < lanes->count; i++)
        if (lanes->items[i].unit && lanes->items[i].marks.count) {
            VEC_PUSH(*starts, (Keyed){rows, i});
            rows += (int64_t)lanes->items[i].marks.count;
        }
    VEC_PUSH(*starts, (Keyed){rows, NONE});
}

Rows counter_rows(Analysis *analysis)
{
    index_counters(analysis, ALL_TIME);
    return (Rows){&counter_kind, analysis};
}

static const KeyedVec *starts_of(const Analysis *analysis)
{
    return &analysis->indexes->tables.counter_starts;
}

static uint32_t count_samples(const Analysis *analysis)
{
    return starts_of(analysis)->count ? (uint32_t)VEC_LAST(*starts_of(analysis)).key : 0;
}

static uint32_t count_counters(const Analysis *analysis)
{
    return (uint32_t)MAX(starts_of(analysis)->count, 1) - 1;
}

static uint32_t counter_of(const Analysis *analysis, uint32_t row)
{
    return (uint32_t)VEC_COUNT_BELOW(*starts_of(analysis), (int64_t)row + 1) - 1;
}

static const Lane *lane_of(const Analysis *analysis, uint32_t counter)
{
    return &analysis->trace->lanes.items[starts_of(analysis)->items[counter].index];
}

CounterSample counter_sample(Analysis *analysis, uint32_t row)
{
    index_counters(analysis, ALL_TIME);
    uint32_t counter = counter_of(analysis, row);
    const Lane *lane = lane_of(analysis, counter);
    return (CounterSample){lane, &lane->marks.items[row - starts_of(analysis)->items[counter].key]};
}

uint32_t counter_row(Analysis *analysis, CounterSample sample)
{
    index_counters(analysis, ALL_TIME);
    uint32_t counter = 0;
    while (lane_of(analysis, counter) != sample.lane)
        counter++;
    return (uint32_t)(starts_of(analysis)->items[counter].key + (sample.mark - sample.lane->marks.items));
}

static int64_t process_of(const Trace *trace, const Lane *lane)
{
    return lane->thread == NONE ? UNKNOWN : tid_or_unknown(trace->threads.items[lane->thread].pid);
}

static int64_t counter_value(Analysis *analysis, uint32_t row, ColumnIndex column)
{
    CounterSample sample = counter_sample(analysis, row);
    switch (column) {
    case COUNTER_COLUMN_TIME:
        return sample.mark->begin;
    case COUNTER_COLUMN_VALUE:
        return key_of_real(sample.mark->value);
    case COUNTER_COLUMN_DURATION:
        return sample.mark == &VEC_LAST(sample.lane->marks) ? UNKNOWN
                                                            : sample.mark[1].begin - sample.mark->begin;
    case COUNTER_COLUMN_TGID:
        return process_of(analysis->trace, sample.lane);
    default:
        return UNKNOWN;
    }
}

static bool counter_text(Analysis *analysis, uint32_t row, ColumnIndex column, Text *out)
{
    const Lane *lane = counter_sample(analysis, row).lane;
    if (column == COUNTER_COLUMN_NAME)
        text_add(out, lane_label(analysis->trace, lane));
    else if (column == COUNTER_COLUMN_UNIT)
        text_add(out, lane->unit + strspn(lane->unit, " "));
    return counter_columns[column].kind == KIND_TEXT;
}

static uint32_t counter_entity(Analysis *analysis, uint32_t row, ColumnIndex column)
{
    return counter_columns[column].kind == KIND_TEXT ? counter_of(analysis, row) : NONE;
}

/* A value holds until the next. */
static Interval counter_when(Analysis *analysis, uint32_t row)
{
    const Mark *mark = counter_sample(analysis, row).mark;
    return (Interval){mark->begin, MAX(mark->end - 1, mark->begin)};
}

/* Processes may use one name, so theirs have the process's too. */
static const char *counter_key(const Analysis *analysis, uint32_t counter)
{
    const Trace *trace = analysis->trace;
    const Lane *lane = lane_of(analysis, counter);
    return lane->thread == NONE || !*thread_comm(trace, lane->thread)
               ? lane_label(trace, lane)
               : intern_format(trace->strings, "%s (%s)", lane_label(trace, lane),
                               thread_comm(trace, lane->thread));
}

static const char *counter_name(const Analysis *analysis, uint32_t counter)
{
    const Trace *trace = analysis->trace;
    const Lane *lane = lane_of(analysis, counter);
    return known(process_of(trace, lane)) ? intern_format(trace->strings, "%s (%" PRId64 ")",
                                                          lane_label(trace, lane), process_of(trace, lane))
                                          : lane_label(trace, lane);
}

const RowSchema counter_kind = {
    .noun = "counter",
    .row_noun = "sample",
    .columns = counter_columns,
    .column_count = COUNTER_COLUMN_COUNT,
    .csv_column_count = COUNTER_COLUMN_COUNT,
    .measures = counter_measures,
    .measure_count = COUNT_OF(counter_measures),
    .basic_measure_count = 1,
    .main_measure = COUNTER_COLUMN_VALUE,
    .count = count_samples,
    .value = counter_value,
    .text = counter_text,
    .entity = counter_entity,
    .when = counter_when,
    .type_count = count_counters,
    .type = counter_of,
    .type_name = counter_name,
    .type_key = counter_key,
    .group_count = count_counters,
    .group = counter_of,
    .group_label = counter_name,
    .prepare = index_counters,
};
