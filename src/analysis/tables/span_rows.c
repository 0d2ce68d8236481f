#include "analysis/indexes.h"

#include <inttypes.h>

static const ColumnInfo span_columns[SPAN_COLUMN_COUNT] = {
    [SPAN_COLUMN_ID] = {"id", .kind = KIND_NUMBER},
    [SPAN_COLUMN_TID] = {"tid", .kind = KIND_NUMBER},
    [SPAN_COLUMN_TGID] = {"tgid", .kind = KIND_NUMBER},
    [SPAN_COLUMN_COMM] = {"comm", .kind = KIND_TEXT, .searched = true},
    [SPAN_COLUMN_NAME] = {"name", .kind = KIND_TEXT, .searched = true},
    [SPAN_COLUMN_DEPTH] = {"depth", .kind = KIND_NUMBER},
    [SPAN_COLUMN_BEGIN] = {"begin", .kind = KIND_INSTANT},
    [SPAN_COLUMN_END] = {"end", .kind = KIND_INSTANT},
    [SPAN_COLUMN_DURATION] = {"duration", .kind = KIND_DURATION},
    [SPAN_COLUMN_RUNNING] = {"running", .kind = KIND_DURATION},
    [SPAN_COLUMN_RUNNABLE] = {"runnable", .kind = KIND_DURATION},
    [SPAN_COLUMN_SLEEPING] = {"sleeping", .kind = KIND_DURATION},
    [SPAN_COLUMN_BLOCKED] = {"blocked", .kind = KIND_DURATION},
    [SPAN_COLUMN_UNKNOWN] = {"unknown", .kind = KIND_DURATION},
    [SPAN_COLUMN_TYPE] = {"type", .kind = KIND_TEXT},
    [SPAN_COLUMN_FLAGS] = {"flags", .kind = KIND_TEXT, .is_list = true},
};

static const ColumnIndex span_measures[] = {SPAN_COLUMN_DURATION, SPAN_COLUMN_RUNNING, SPAN_COLUMN_RUNNABLE,
                                            SPAN_COLUMN_SLEEPING, SPAN_COLUMN_BLOCKED, SPAN_COLUMN_UNKNOWN};

const Spans *analysis_spans(Analysis *analysis)
{
    if (!analysis->indexes->spans.spans.trace)
        analysis->indexes->spans.spans = spans_build(analysis->trace);
    return &analysis->indexes->spans.spans;
}

Rows span_rows(Analysis *analysis)
{
    analysis_spans(analysis);
    return (Rows){&span_kind, analysis};
}

static void prepare_spans(Analysis *analysis, Interval range)
{
    (void)range;
    analysis_spans(analysis);
}

static const Span *span_in(const Analysis *analysis, uint32_t row)
{
    return &analysis->indexes->spans.spans.rows.items[row];
}

KeyedVec spans_like(Analysis *analysis, uint32_t row)
{
    const Spans *spans = analysis_spans(analysis);
    const Span *own = &spans->rows.items[row];
    const char *process = owner_name(analysis->trace, own->thread);
    KeyedVec like = {0};
    VEC_EACH(const Span, span, spans->rows)
        if (span->type == own->type && span != own && !(span->flags & (SPAN_UNFINISHED | SPAN_LOSS)) &&
            owner_name(analysis->trace, span->thread) == process)
            VEC_PUSH(like, (Keyed){interval_length(span->when), (uint32_t)(span - spans->rows.items)});
    sort_keyed(like.items, like.count);
    return like;
}

/* Rows are in the order of their begins, so a thread's next span is mostly a few steps on in its log. */
static StateTimes sweep_span(Analysis *analysis, uint32_t thread, Interval when)
{
    const Schedule *schedule = &analysis->trace->schedule;
    if (thread == NONE || !schedule->is_whole) /* which may be read again, and leave a sweep dangling */
        return thread_times(schedule, thread, when);
    VEC_COVER(analysis->indexes->tables.span_sweeps, thread);
    StateSweep *from = &analysis->indexes->tables.span_sweeps.items[thread];
    from->cursor.log = state_log_of(&schedule->threads, thread);
    state_sweep_to(from, when.begin);
    StateSweep to = *from;
    state_sweep_to(&to, MAX(when.begin, when.end));
    return state_times_between(&from->before, &to.before, interval_length(when));
}

StateTimes span_times(Analysis *analysis, uint32_t row)
{
    SpanTable *table = &analysis->indexes->spans;
    if (table->timed_id != row + 1) {
        const Span *span = span_in(analysis, row);
        table->timed_id = row + 1;
        table->times = sweep_span(analysis, span->flags & SPAN_ASYNC ? NONE : span->thread, span->when);
    }
    return table->times;
}

/* Where part of a span is unknown, the states that it may belong to are unknown, not too small. */
static Nanos state_time(Analysis *analysis, uint32_t row, ThreadState state)
{
    const Span *span = span_in(analysis, row);
    if (span->flags & (SPAN_ASYNC | SPAN_UNFINISHED) || analysis->trace->schedule.threads.count == 0)
        return UNKNOWN;
    StateTimes times = span_times(analysis, row);
    return state != THREAD_UNKNOWN && times.in[THREAD_UNKNOWN] ? UNKNOWN : times.in[state];
}

static uint32_t count_spans(const Analysis *analysis)
{
    return (uint32_t)analysis->indexes->spans.spans.rows.count;
}

static int64_t span_value(Analysis *analysis, uint32_t row, ColumnIndex column)
{
    const Trace *trace = analysis->trace;
    const Span *span = span_in(analysis, row);
    switch (column) {
    case SPAN_COLUMN_ID:
        return (int64_t)row + 1;
    case SPAN_COLUMN_TID:
        return span->thread == NONE ? UNKNOWN : tid_or_unknown(trace->threads.items[span->thread].pid);
    case SPAN_COLUMN_TGID:
        return thread_process(trace, span->thread) == NO_PID ? UNKNOWN : thread_process(trace, span->thread);
    case SPAN_COLUMN_DEPTH:
        return span->depth;
    case SPAN_COLUMN_BEGIN:
        return span->when.begin;
    case SPAN_COLUMN_END:
        return span_end(span);
    case SPAN_COLUMN_DURATION:
        return span_duration(span);
    default:
        return span_columns[column].kind == KIND_DURATION
                   ? state_time(analysis, row, (ThreadState)(column - SPAN_COLUMN_RUNNING))
                   : UNKNOWN;
    }
}

static const char *span_type_name(const Analysis *analysis, uint32_t type)
{
    return analysis->indexes->spans.spans.types.items[type].name;
}

static const char *span_type_key(const Analysis *analysis, uint32_t type)
{
    return analysis->indexes->spans.spans.types.items[type].pattern;
}

/* NULL for a column that holds none. */
static const char *span_name(const Analysis *analysis, uint32_t row, ColumnIndex column)
{
    static const char *const flag_words[] = {
        "",     "async",      "unfinished",      "async unfinished",
        "loss", "async loss", "unfinished loss", "async unfinished loss"};
    const Span *span = span_in(analysis, row);
    switch (column) {
    case SPAN_COLUMN_COMM:
        return thread_comm_at(analysis->trace, span->thread, span->when.begin);
    case SPAN_COLUMN_NAME:
        return span->name;
    case SPAN_COLUMN_TYPE:
        return span_type_name(analysis, span->type);
    case SPAN_COLUMN_FLAGS:
        return flag_words[span->flags % COUNT_OF(flag_words)];
    default:
        return NULL;
    }
}

static bool span_text(Analysis *analysis, uint32_t row, ColumnIndex column, Text *out)
{
    const char *name = span_name(analysis, row, column);
    if (name)
        text_add(out, name);
    return name != NULL;
}

static uint32_t span_entity(Analysis *analysis, uint32_t row, ColumnIndex column)
{
    const char *name = span_name(analysis, row, column);
    return name ? name_entity(analysis, name) : NONE;
}

static Interval span_when(Analysis *analysis, uint32_t row)
{
    return span_in(analysis, row)->when;
}

static uint32_t count_types(const Analysis *analysis)
{
    return (uint32_t)analysis->indexes->spans.spans.types.count;
}

static uint32_t span_type(const Analysis *analysis, uint32_t row)
{
    return span_in(analysis, row)->type;
}

static uint32_t count_threads(const Analysis *analysis)
{
    return (uint32_t)analysis->trace->threads.count;
}

static uint32_t span_group(const Analysis *analysis, uint32_t row)
{
    return span_in(analysis, row)->thread;
}

static const char *group_label(const Analysis *analysis, uint32_t thread)
{
    const Trace *trace = analysis->trace;
    if (thread == NONE || !*thread_comm(trace, thread) ||
        !known(tid_or_unknown(trace->threads.items[thread].pid)))
        return thread == NONE ? "no thread" : thread_label(trace, thread);
    return intern_format(trace->strings, "%s %" PRId32, thread_comm(trace, thread),
                         trace->threads.items[thread].pid);
}

/* An async span's end is often never written, so only a nested one is known to go on. */
static Nanos span_at_least(Analysis *analysis, uint32_t row, ColumnIndex column)
{
    const Span *span = span_in(analysis, row);
    if (span->flags & (SPAN_ASYNC | SPAN_LOSS) || column == SPAN_COLUMN_UNKNOWN)
        return UNKNOWN;
    if (column == SPAN_COLUMN_DURATION)
        return interval_length(span->when);
    Nanos time = span_times(analysis, row).in[column - SPAN_COLUMN_RUNNING];
    return time ? time : UNKNOWN;
}

static Nanos span_busy(const Analysis *analysis, uint32_t row, Interval range)
{
    return trace_observed(analysis->trace, interval_overlap(range, span_in(analysis, row)->when));
}

const RowSchema span_kind = {
    .noun = "span",
    .columns = span_columns,
    .column_count = SPAN_COLUMN_COUNT,
    .csv_column_count = SPAN_COLUMN_UNKNOWN,
    .measures = span_measures,
    .measure_count = COUNT_OF(span_measures),
    .basic_measure_count = COUNT_OF(span_measures) - 1,
    .main_measure = SPAN_COLUMN_DURATION,
    .count = count_spans,
    .value = span_value,
    .text = span_text,
    .entity = span_entity,
    .when = span_when,
    .type_count = count_types,
    .type = span_type,
    .type_name = span_type_name,
    .group_count = count_threads,
    .group = span_group,
    .group_label = group_label,
    .prepare = prepare_spans,
    .type_key = span_type_key,
    .at_least = span_at_least,
    .busy = span_busy,
};
