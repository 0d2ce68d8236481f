#include "task_table.h"

#include "tally.h"

static bool holds_within(const TaskRow *row, Interval span)
{
    return row->when.begin <= span.end && row->when.end > span.begin;
}

/* NONE when the row cannot be tied to one thread. */
static uint32_t thread_of_row(const TaskRow *row, Trace *trace)
{
    Nanos time = MAX(row->when.begin, trace->range.begin);
    uint32_t last = thread_find(trace, row->tid, TIME_LIMIT);
    if (row->is_undated && last != NONE)
        return trace->threads.items[last].earlier == NONE ? last : NONE;
    uint32_t thread = thread_find(trace, row->tid, time);
    if (thread == NONE)
        return row->when.begin < trace->range.begin || last == NONE ? thread_holding(trace, row->tid, time)
                                                                    : NONE;
    return trace->threads.items[thread].life.end >= time ? thread : NONE;
}

void task_table_describe(const TaskTable *table, Capture *capture, Trace *trace)
{
    VEC_EACH(const TaskRow, row, *table) {
        uint32_t thread = holds_within(row, trace->range) ? thread_of_row(row, trace) : NONE;
        if (thread == NONE)
            continue;
        thread_set_process(trace, thread, row->tgid, PROCESS_CERTAIN);
        if (thread_process(trace, thread) != row->tgid)
            continue;
        if (row->comm && !capture_thread_name(capture, row->tid, NULL, TIME_LIMIT))
            tally_name(capture, (TaskName){-TIME_LIMIT, row->tid, row->comm});
        if (row->cgroup)
            thread_set_cgroup(trace, thread, row->when.begin, row->cgroup);
        /* After an exec, the thread is another program. */
        Thread *entry = &trace->threads.items[thread];
        if (row->program && row->when.end >= MIN(entry->life.end, trace->range.end))
            entry->command = row->program;
    }
}

static bool is_named(const Map *named, int32_t tid)
{
    return map_get(named, (uint32_t)tid, 0) != NONE;
}

TaskTable task_table_select(const TaskTable *table, const Map *named, Interval stretch)
{
    Map processes = {0};
    VEC_EACH(const TaskRow, row, *table)
        if (holds_within(row, stretch) && is_named(named, row->tid))
            map_put(&processes, (uint32_t)row->tgid, 0, 0);
    TaskTable selected = {0};
    VEC_EACH(const TaskRow, row, *table) {
        bool is_wanted = is_named(named, row->tid) || (row->program && is_named(&processes, row->tid));
        if (!is_wanted || !holds_within(row, stretch))
            continue;
        TaskRow kept = *row;
        kept.comm = is_named(named, row->tid) ? row->comm : NULL;
        kept.when.begin = row->when.begin <= stretch.begin ? ALL_TIME.begin : row->when.begin;
        kept.when.end = row->when.end >= stretch.end ? ALL_TIME.end : row->when.end;
        VEC_PUSH(selected, kept);
    }
    map_free(&processes);
    return selected;
}

bool is_task_field(StrView name)
{
    const char *separator = memrchr(name.start, '_', name.length);
    StrView last = separator ? str_between(separator + 1, name.start + name.length) : name;
    return str_is(last, "pid") || str_is(last, "tid") || str_is(last, "tgid");
}
