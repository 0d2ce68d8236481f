#include "analysis/indexes.h"

#include <inttypes.h>

static const ColumnInfo thread_columns[THREAD_COLUMN_COUNT] = {
    [THREAD_COLUMN_TID] = {"tid", .kind = KIND_NUMBER},
    [THREAD_COLUMN_TGID] = {"tgid", .kind = KIND_NUMBER},
    [THREAD_COLUMN_COMM] = {"comm", .kind = KIND_TEXT, .searched = true},
    [THREAD_COLUMN_RUNNING] = {"running", .kind = KIND_DURATION},
    [THREAD_COLUMN_RUNNABLE] = {"runnable", .kind = KIND_DURATION},
    [THREAD_COLUMN_SLEEPING] = {"sleeping", .kind = KIND_DURATION},
    [THREAD_COLUMN_BLOCKED] = {"blocked", .kind = KIND_DURATION},
    [THREAD_COLUMN_INTERRUPTED] = {"interrupted", .kind = KIND_DURATION},
    [THREAD_COLUMN_UNKNOWN] = {"unknown", .kind = KIND_DURATION},
    [THREAD_COLUMN_PROCESS] = {"process", .kind = KIND_TEXT, .searched = true},
};

static const ColumnIndex thread_measures[] = {THREAD_COLUMN_RUNNING,  THREAD_COLUMN_RUNNABLE,
                                              THREAD_COLUMN_SLEEPING, THREAD_COLUMN_BLOCKED,
                                              THREAD_COLUMN_UNKNOWN,  THREAD_COLUMN_INTERRUPTED};

void thread_table_free(ThreadTable *table)
{
    VEC_FREE(table->times);
    VEC_FREE(table->process_of);
    VEC_FREE(table->processes);
    table->is_built = false;
}

static void find_processes(ThreadTable *table, const Trace *trace)
{
    Map places = {0};
    VEC_EACH(const Thread, thread, trace->threads) {
        uint32_t *place = thread->tgid == NO_PID ? NULL : map_slot(&places, (uint32_t)thread->tgid, 0);
        if (place && *place == NONE) {
            *place = (uint32_t)table->processes.count;
            VEC_PUSH(table->processes, (Process){thread->tgid, NULL});
        }
        if (place && thread->pid == thread->tgid)
            table->processes.items[*place].name = thread->comm;
        VEC_PUSH(table->process_of, place ? *place : NONE);
    }
    map_free(&places);
}

static void measure_threads(Analysis *analysis, Interval range)
{
    ThreadTable *table = &analysis->indexes->threads;
    const Schedule *schedule = &analysis->trace->schedule;
    if (table->is_built && memcmp(&table->range, &range, sizeof range) == 0)
        return;
    if (!table->is_built)
        find_processes(table, analysis->trace);
    table->is_built = true;
    table->range = range;
    table->times.count = 0;
    for (uint32_t i = 0; i < analysis->trace->threads.count; i++) {
        Interval seen = interval_overlap(range, thread_known(schedule, i));
        seen.end = MAX(seen.begin, seen.end);
        VEC_PUSH(table->times, thread_times(schedule, i, seen));
    }
    value_cache_forget(&analysis->indexes->percentiles, &thread_kind);
}

const ThreadTable *thread_table(Analysis *analysis)
{
    thread_rows(analysis);
    return &analysis->indexes->threads;
}

Rows thread_rows(Analysis *analysis)
{
    if (!analysis->indexes->threads.is_built)
        measure_threads(analysis, ALL_TIME);
    return (Rows){&thread_kind, analysis};
}

static uint32_t count_threads(const Analysis *analysis)
{
    return (uint32_t)analysis->trace->threads.count;
}

Nanos thread_interrupted(Analysis *analysis, uint32_t thread)
{
    const Schedule *schedule = &analysis->trace->schedule;
    Interval range = interval_overlap(thread_table(analysis)->range, thread_known(schedule, thread));
    range.end = MAX(range.begin, range.end);
    return schedule->intervals[CPU_INTERRUPT].count
               ? interval_time(schedule, THREAD_INTERRUPTED, thread, range)
               : UNKNOWN;
}

static int64_t thread_value(Analysis *analysis, uint32_t row, ColumnIndex column)
{
    const Thread *thread = &analysis->trace->threads.items[row];
    if (column == THREAD_COLUMN_TID)
        return thread->pid;
    if (column == THREAD_COLUMN_TGID)
        return thread->tgid == NO_PID ? UNKNOWN : thread->tgid;
    if (column == THREAD_COLUMN_INTERRUPTED)
        return thread_interrupted(analysis, row);
    size_t state = column == THREAD_COLUMN_UNKNOWN ? THREAD_UNKNOWN : (size_t)column - THREAD_COLUMN_RUNNING;
    return thread_columns[column].kind == KIND_DURATION
               ? analysis->indexes->threads.times.items[row].in[state]
               : UNKNOWN;
}

/* NULL for a column that holds none. */
static const char *thread_name(const Analysis *analysis, uint32_t row, ColumnIndex column)
{
    if (column == THREAD_COLUMN_COMM)
        return thread_comm(analysis->trace, row);
    if (column != THREAD_COLUMN_PROCESS)
        return NULL;
    uint32_t process = analysis->indexes->threads.process_of.items[row];
    const char *name = process == NONE ? NULL : analysis->indexes->threads.processes.items[process].name;
    return name ? name : "";
}

static bool thread_text(Analysis *analysis, uint32_t row, ColumnIndex column, Text *out)
{
    const char *name = thread_name(analysis, row, column);
    if (name)
        text_add(out, name);
    return name != NULL;
}

static uint32_t thread_entity(Analysis *analysis, uint32_t row, ColumnIndex column)
{
    const char *name = thread_name(analysis, row, column);
    return name ? name_entity(analysis, name) : NONE;
}

static Interval thread_when(Analysis *analysis, uint32_t row)
{
    return thread_known(&analysis->trace->schedule, row);
}

static bool has_states(const Analysis *analysis, uint32_t row)
{
    return state_log_of(&analysis->trace->schedule.threads, row)->count > 0;
}

static uint32_t one_type(const Analysis *analysis)
{
    (void)analysis;
    return 1;
}

static uint32_t thread_type(const Analysis *analysis, uint32_t row)
{
    (void)analysis;
    (void)row;
    return 0;
}

static const char *thread_type_name(const Analysis *analysis, uint32_t type)
{
    (void)analysis;
    (void)type;
    return "threads";
}

static uint32_t count_processes(const Analysis *analysis)
{
    return (uint32_t)analysis->indexes->threads.processes.count;
}

static uint32_t thread_group(const Analysis *analysis, uint32_t row)
{
    return analysis->indexes->threads.process_of.items[row];
}

static const char *process_label(const Analysis *analysis, uint32_t group)
{
    if (group == NONE)
        return "unknown process";
    const Process *process = &analysis->indexes->threads.processes.items[group];
    return intern_format(analysis->trace->strings, "%s %" PRId32, process->name ? process->name : "process",
                         process->tgid);
}

static Nanos thread_busy(const Analysis *analysis, uint32_t row, Interval range)
{
    return thread_times(&analysis->trace->schedule, row,
                        interval_overlap(range, analysis->trace->schedule.range))
        .in[THREAD_RUNNING];
}

const RowSchema thread_kind = {
    .noun = "thread",
    .columns = thread_columns,
    .column_count = THREAD_COLUMN_COUNT,
    .csv_column_count = THREAD_COLUMN_UNKNOWN,
    .measures = thread_measures,
    .measure_count = COUNT_OF(thread_measures),
    .basic_measure_count = THREAD_UNKNOWN,
    .main_measure = THREAD_COLUMN_RUNNING,
    .count = count_threads,
    .value = thread_value,
    .text = thread_text,
    .entity = thread_entity,
    .when = thread_when,
    .is_listed = has_states,
    .type_count = one_type,
    .type = thread_type,
    .type_name = thread_type_name,
    .group_count = count_processes,
    .group = thread_group,
    .group_label = process_label,
    .prepare = measure_threads,
    .busy = thread_busy,
};
