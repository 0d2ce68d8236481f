/* Each thread's slices of one state, unpacked as they are read. They are cut to the range, as its times are.
 */
#include "table.h"

typedef enum {
    STATE_TID,
    STATE_STATE,
    STATE_BEGIN,
    STATE_END,
    STATE_CPU,
    STATE_WAKER,
    STATE_DURATION,
    STATE_REASON,
    STATE_COLUMNS
} StateColumn;

static const SqlColumn state_columns[STATE_COLUMNS] = {
    [STATE_TID] = {"tid", SQL_INTEGER, .seeks = true},
    [STATE_STATE] = {"state", .type = SQL_TEXT},
    [STATE_BEGIN] = {"begin_ns", SQL_INSTANT, .seeks = true},
    [STATE_END] = {"end_ns", SQL_INSTANT, .seeks = true},
    [STATE_CPU] = {"cpu", .type = SQL_INTEGER},
    [STATE_WAKER] = {"waker_tid", .type = SQL_INTEGER},
    [STATE_DURATION] = {"duration_ns", SQL_DURATION, .is_hidden = true},
    [STATE_REASON] = {"reason", SQL_TEXT, .is_hidden = true}};

typedef struct {
    Table *table;
    const Keyed *next, *end; /* among the threads, by id */
    Interval wanted, whole;  /* the second is what the thread in hand has of the range */
    bool is_walking;
    ScheduleWalk walk;
    StateSlice slice;
} StateStream;

static const KeyedVec *threads_by_id(Table *table)
{
    const Trace *trace = table->sql->scope.trace;
    VEC_COVER(table->orders, 0);
    ColumnOrder *order = table->orders.items;
    for (uint32_t i = 0; !order->is_built && i < trace->schedule.threads.count; i++)
        if (trace->schedule.threads.items[i].count)
            VEC_PUSH(order->order, (Keyed){trace->threads.items[i].pid, i});
    if (!order->is_built)
        sort_keyed(order->order.items, order->order.count);
    order->is_built = true;
    return &order->order;
}

static void *open_states(Table *table, const Bounds *bounds)
{
    const KeyedVec *threads = threads_by_id(table);
    StateStream *stream = allocate(1, sizeof *stream);
    stream->table = table;
    if (threads->count == 0)
        return stream;
    Bounds tids = bounds[STATE_TID];
    stream->next = threads->items + VEC_COUNT_BELOW(*threads, tids.least);
    stream->end = threads->items + VEC_COUNT_BELOW(*threads, saturating_add(tids.most, 1));
    /* A slice within these bounds touches the instants between them, whichever of the two is earlier. */
    Nanos from = MAX(bounds[STATE_BEGIN].least, bounds[STATE_END].least);
    Nanos to = MIN(bounds[STATE_BEGIN].most, bounds[STATE_END].most);
    stream->wanted =
        (Interval){CLAMP(MIN(from, to), -TIME_LIMIT, TIME_LIMIT) - 1, CLAMP(to, -TIME_LIMIT, TIME_LIMIT) + 1};
    return stream;
}

static SqlStep next_state(void *state, Error *error)
{
    (void)error;
    StateStream *stream = state;
    const SqlScope *scope = &stream->table->sql->scope;
    const Schedule *schedule = &scope->trace->schedule;
    while (!stream->is_walking || !thread_walk_next(&stream->walk, &stream->slice)) {
        if (stream->next == stream->end)
            return SQL_DONE;
        uint32_t thread = stream->next++->index;
        stream->whole = interval_overlap(scope->range, thread_known(schedule, thread));
        Interval walked = interval_overlap(stream->whole, stream->wanted);
        stream->is_walking = interval_length(walked) > 0;
        if (stream->is_walking)
            stream->walk = thread_walk(schedule, thread, walked);
    }
    return SQL_ROW;
}

/* The kernel logs a new thread's start as a wake-up, though it never slept. */
static bool is_birth(const StateStream *stream)
{
    const Trace *trace = stream->table->sql->scope.trace;
    uint32_t thread = stream->next[-1].index;
    return trace->threads.items[thread].life.begin > ALL_TIME.begin &&
           stream->slice.when.begin == thread_known(&trace->schedule, thread).begin;
}

/* Why a runnable thread became so. */
static const char *reason_of(const StateStream *stream)
{
    const StateSlice *slice = &stream->slice;
    static const char *const reasons[] = {[WAKE_UNSEEN] = NULL,
                                          [WAKE_BY_INTERRUPT] = "interrupt",
                                          [WAKE_BY_THREAD] = "thread",
                                          [WAKE_PERHAPS_BY_THREAD] = "thread or interrupt"};
    return slice->state != THREAD_RUNNABLE ? NULL
           : slice->preempted              ? "preempted"
           : is_birth(stream)              ? "new"
                                           : reasons[slice->wake];
}

static SqlValue read_state(void *state, size_t column)
{
    const StateStream *stream = state;
    const StateSlice *slice = &stream->slice;
    const Thread *threads = stream->table->sql->scope.trace->threads.items;
    Interval when = interval_overlap(slice->when, stream->whole);
    bool was_woken = slice->state == THREAD_RUNNABLE && !slice->preempted && slice->waker != NONE;
    switch (column) {
    case STATE_TID:
        return integer_value(stream->next[-1].key);
    case STATE_STATE:
        return (SqlValue){VALUE_TEXT, .text = thread_state_names[slice->state]};
    case STATE_BEGIN:
        return integer_value(when.begin);
    case STATE_END:
        return integer_value(when.end);
    case STATE_CPU:
        return integer_value(slice->cpu == NO_CPU ? UNKNOWN : slice->cpu);
    case STATE_WAKER:
        return integer_value(was_woken && !is_birth(stream) ? threads[slice->waker].pid : UNKNOWN);
    case STATE_DURATION:
        return integer_value(interval_length(when));
    default:
        return (SqlValue){reason_of(stream) ? VALUE_TEXT : VALUE_NULL, .text = reason_of(stream)};
    }
}

const TableType states_table = {"states",
                                .columns = state_columns,
                                .column_count = STATE_COLUMNS,
                                .needs.states = true,
                                .open = open_states,
                                .next = next_state,
                                .read = read_state,
                                .close = free,
                                .key = "tid, begin_ns"};
