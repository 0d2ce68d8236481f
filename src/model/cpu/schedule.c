#include "gpugantt/model/trace.h"

#include "gpugantt/base/sort.h"

const char *const thread_state_names[THREAD_STATE_COUNT] = {[THREAD_RUNNING] = "running",
                                                            [THREAD_RUNNABLE] = "runnable",
                                                            [THREAD_SLEEPING] = "sleeping",
                                                            [THREAD_BLOCKED] = "blocked",
                                                            [THREAD_UNKNOWN] = "unknown"};

uint64_t trace_event_count(const Trace *trace, const char *names)
{
    uint64_t count = 0;
    for (StrView name; next_alternative(&names, &name);)
        VEC_EACH(const EventCount, event, trace->event_counts)
            count += str_is(name, event->name) ? event->count : 0;
    return count;
}

bool trace_has_switches(const Trace *trace)
{
    VEC_EACH(const Carried, fact, trace->carried)
        if (fact->kind >= CARRIED_RUNNING)
            return true;
    return trace_event_count(trace, "sched_switch|generic_kernel_task_state") > 0;
}

const StateLog *state_log_of(const StateLogs *logs, uint32_t owner)
{
    static const StateLog empty;
    return owner < logs->count ? &logs->items[owner] : &empty;
}

static void free_logs(StateLogs *logs)
{
    VEC_EACH(StateLog, log, *logs)
        state_log_free(log);
    VEC_FREE(*logs);
}

void schedule_free(Schedule *schedule)
{
    free_logs(&schedule->threads);
    free_logs(&schedule->cpus);
    for (IntervalKind kind = 0; kind < INTERVAL_KIND_COUNT; kind++)
        free_logs(&schedule->intervals[kind]);
    VEC_FREE(schedule->labels);
    VEC_FREE(schedule->reasons);
    VEC_FREE(schedule->work_items);
    VEC_FREE(schedule->calls);
    VEC_FREE(schedule->top_frequencies);
    VEC_FREE(schedule->unread);
    free(schedule->lacked);
    *schedule = (Schedule){0};
}

/* An answer that ends where an unread stretch begins may have been cut short by it. */
static void note_reach(const Schedule *schedule, Interval when)
{
    if (schedule->lacked && coverage_touches(&schedule->unread, when))
        *schedule->lacked = true;
}

Interval thread_known(const Schedule *schedule, uint32_t thread)
{
    const StateLog *log = state_log_of(&schedule->threads, thread);
    return log->count ? (Interval){log->checkpoints.items[0].begin, log->last.begin}
                      : (Interval){TIME_LIMIT, -TIME_LIMIT};
}

static void take_wakeup(StateSlice *slice, uint32_t detail)
{
    if (detail == DETAIL_BY_INTERRUPT || detail == DETAIL_BY_SOFTIRQ) {
        slice->wake = WAKE_BY_INTERRUPT;
        slice->by_softirq = detail == DETAIL_BY_SOFTIRQ;
    } else if (detail >= DETAIL_FIRST_WAKER) {
        slice->waker = (detail - DETAIL_FIRST_WAKER) / 2;
        slice->wake = detail == detail_of_waker(slice->waker, true) ? WAKE_BY_THREAD : WAKE_PERHAPS_BY_THREAD;
    }
}

static StateSlice state_slice_of(const Schedule *schedule, uint32_t thread, const StateChange *now,
                                 const StateChange *next)
{
    StateSlice slice = {.when = {now->begin, next->begin},
                        .state = now->state,
                        .cpu = NO_CPU,
                        .next_cpu = NO_CPU,
                        .waker = NONE};
    if (thread != NONE)
        note_reach(schedule, slice.when);
    if (now->state == THREAD_RUNNING) {
        slice.cpu = now->cpu;
    } else if (now->state == THREAD_RUNNABLE) {
        slice.cpu = now->cpu;
        slice.next_cpu = next->state == THREAD_RUNNING ? next->cpu : NO_CPU;
        slice.preempted = now->detail == DETAIL_PREEMPTED;
        take_wakeup(&slice, now->detail);
    } else if (next->state == THREAD_RUNNABLE) {
        take_wakeup(&slice, next->detail);
    }
    if (now->state == THREAD_BLOCKED)
        slice.reason = sleep_reason(schedule, thread, &slice);
    slice.is_frozen =
        now->state == THREAD_SLEEPING ? now->detail == DETAIL_FROZEN : slice.reason.kind == SLEEP_FROZEN;
    slice.is_stopped = slice.is_frozen || (now->state == THREAD_SLEEPING && now->detail == DETAIL_STOPPED);
    return slice;
}

StateSlice thread_state_at(const Schedule *schedule, uint32_t thread, Nanos time)
{
    StateCursor cursor = state_log_at(state_log_of(&schedule->threads, thread), time);
    return state_slice_of(schedule, thread, &cursor.now, &cursor.next);
}

StateSlice thread_state_near(const Schedule *schedule, uint32_t thread, Nanos time, StateReader *reader)
{
    const StateChange *now = state_log_read(state_log_of(&schedule->threads, thread), time, reader);
    return state_slice_of(schedule, thread, now, now + 1);
}

StateSlice thread_last_sleep(const Schedule *schedule, uint32_t thread, Interval range)
{
    for (Nanos before = range.end; before >= range.begin;) {
        StateSlice slice = thread_state_at(schedule, thread, before - 1);
        bool is_first = slice.when.begin == ALL_TIME.begin;
        if ((slice.state == THREAD_SLEEPING || is_first) && slice.when.end <= range.end)
            return slice;
        if (slice.state == THREAD_UNKNOWN || slice.state == THREAD_SLEEPING)
            break;
        before = slice.when.begin;
    }
    return (StateSlice){range, THREAD_UNKNOWN, NO_CPU, NO_CPU, .waker = NONE};
}

StateTimes thread_times(const Schedule *schedule, uint32_t thread, Interval range)
{
    return state_log_times(state_log_of(&schedule->threads, thread), range);
}

/* Moves to the change that covers the start of what is left of the range. */
static bool walk_on(ScheduleWalk *walk)
{
    if (walk->rest.begin >= walk->rest.end)
        return false;
    while (walk->cursor.next.begin <= walk->rest.begin)
        if (!state_log_step(&walk->cursor))
            return false;
    walk->rest.begin = walk->cursor.next.begin;
    return true;
}

ScheduleWalk thread_walk(const Schedule *schedule, uint32_t thread, Interval range)
{
    return (ScheduleWalk){schedule, thread,
                          state_log_at(state_log_of(&schedule->threads, thread), range.begin), range};
}

bool thread_walk_next(ScheduleWalk *walk, StateSlice *slice)
{
    if (!walk_on(walk))
        return false;
    *slice = state_slice_of(walk->schedule, walk->thread, &walk->cursor.now, &walk->cursor.next);
    return true;
}

bool thread_walk_next_long(ScheduleWalk *walk, ThreadState state, Nanos longer_than, StateSlice *slice)
{
    if (!walk_on(walk) || !state_log_find(&walk->cursor, state, longer_than, walk->rest.end))
        return false;
    walk->rest.begin = walk->cursor.next.begin;
    *slice = state_slice_of(walk->schedule, walk->thread, &walk->cursor.now, &walk->cursor.next);
    return true;
}

static CpuRun run_of(const StateCursor *cursor)
{
    CpuRun run = {{cursor->now.begin, cursor->next.begin}, CPU_UNKNOWN, NONE};
    if (cursor->now.state == THREAD_RUNNING) {
        run.activity = CPU_BUSY;
        run.thread = cursor->now.detail;
    } else if (cursor->now.state == THREAD_SLEEPING) {
        run.activity = CPU_IDLE;
    }
    return run;
}

CpuRun cpu_run_at(const Schedule *schedule, int32_t cpu, Nanos time)
{
    StateCursor cursor = state_log_at(state_log_of(&schedule->cpus, (uint32_t)cpu), time);
    return run_of(&cursor);
}

CpuTimes cpu_times(const Schedule *schedule, int32_t cpu, Interval range)
{
    StateTimes times = state_log_times(state_log_of(&schedule->cpus, (uint32_t)cpu), range);
    if (times.in[THREAD_UNKNOWN] && cpu != NO_CPU)
        note_reach(schedule, ALL_TIME);
    return (CpuTimes){times.in[THREAD_RUNNING], times.in[THREAD_SLEEPING], times.in[THREAD_UNKNOWN]};
}

CpuTimes cpu_sweep(const Schedule *schedule, int32_t cpu, Interval range, StateSweep *sweep, CpuRun *middle)
{
    sweep->cursor.log = state_log_of(&schedule->cpus, (uint32_t)cpu);
    state_sweep_to(sweep, range.begin);
    StateTimes from = sweep->before;
    state_sweep_to(sweep, range.begin + interval_length(range) / 2);
    *middle = run_of(&sweep->cursor);
    state_sweep_to(sweep, range.end);
    Nanos busy = sweep->before.in[THREAD_RUNNING] - from.in[THREAD_RUNNING];
    Nanos idle = sweep->before.in[THREAD_SLEEPING] - from.in[THREAD_SLEEPING];
    return (CpuTimes){busy, idle, interval_length(range) - busy - idle};
}

ScheduleWalk cpu_walk(const Schedule *schedule, int32_t cpu, Interval range)
{
    return (ScheduleWalk){schedule, NONE,
                          state_log_at(state_log_of(&schedule->cpus, (uint32_t)cpu), range.begin), range};
}

bool cpu_walk_next(ScheduleWalk *walk, CpuRun *run)
{
    if (!walk_on(walk))
        return false;
    *run = run_of(&walk->cursor);
    return true;
}

static int compare_shares(const void *a, const void *b)
{
    const CpuShare *left = a;
    const CpuShare *right = b;
    int order = COMPARE(right->time, left->time);
    return order ? order : COMPARE(left->thread, right->thread);
}

CpuShares cpu_shares(const Schedule *schedule, int32_t cpu, Interval range)
{
    CpuShares shares = {0};
    Map places = {0};
    ScheduleWalk walk = cpu_walk(schedule, cpu, range);
    for (CpuRun run; cpu_walk_next(&walk, &run);) {
        if (run.activity != CPU_BUSY)
            continue;
        uint32_t *place = map_slot(&places, run.thread, 0);
        if (*place == NONE)
            *place = (uint32_t)shares.count;
        VEC_COVER(shares, *place);
        shares.items[*place].thread = run.thread;
        shares.items[*place].time += interval_length(interval_overlap(run.when, range));
    }
    map_free(&places);
    VEC_SORT(shares, compare_shares);
    return shares;
}

bool schedule_has_frequencies(const Schedule *schedule)
{
    note_reach(schedule, ALL_TIME);
    return schedule->top_frequencies.count > 0;
}

int64_t schedule_top_frequency(const Schedule *schedule)
{
    int64_t top = 0;
    VEC_EACH(const int64_t, its, schedule->top_frequencies)
        top = MAX(top, *its);
    return top;
}
