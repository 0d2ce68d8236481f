#include "gpugantt/model/schedule.h"

#include "gpugantt/base/sort.h"

const char *const thread_state_names[THREAD_STATE_COUNT] = {[THREAD_RUNNING] = "running",
                                                            [THREAD_RUNNABLE] = "runnable",
                                                            [THREAD_SLEEPING] = "sleeping",
                                                            [THREAD_BLOCKED] = "blocked",
                                                            [THREAD_UNKNOWN] = "unknown"};

static const ScheduledThread no_thread;
static const ScheduledCpu no_cpu;

static const ScheduledThread *thread_or_none(const Schedule *schedule, uint32_t thread)
{
    return thread == NONE ? &no_thread : &schedule->threads.items[thread];
}

static const ScheduledCpu *cpu_or_none(const Schedule *schedule, int32_t cpu)
{
    return cpu < 0 || (size_t)cpu >= schedule->cpus.count ? &no_cpu : &schedule->cpus.items[cpu];
}

void schedule_free(Schedule *schedule)
{
    VEC_EACH(ScheduledThread, thread, schedule->threads) {
        state_log_free(&thread->states);
        VEC_FREE(thread->reasons);
    }
    VEC_EACH(ScheduledCpu, cpu, schedule->cpus) {
        state_log_free(&cpu->runs);
        state_log_free(&cpu->frequency);
        state_log_free(&cpu->idle);
    }
    VEC_FREE(schedule->threads);
    VEC_FREE(schedule->cpus);
    map_free(&schedule->latest);
    *schedule = (Schedule){0};
}

static bool came_after(const ScheduledThread *threads, uint32_t index, Nanos time)
{
    return threads[index].earlier != NONE && threads[index].seen.begin > time &&
           threads[threads[index].earlier].seen.end >= time;
}

uint32_t schedule_find(const Schedule *schedule, int32_t tid, Nanos time)
{
    const ScheduledThread *threads = schedule->threads.items;
    uint32_t index = map_get(&schedule->latest, (uint32_t)tid, 0);
    while (index != NONE && came_after(threads, index, time))
        index = came_after(threads, threads[index].far, time) ? threads[index].far : threads[index].earlier;
    return index;
}

uint32_t schedule_find_thread(const Schedule *schedule, const Trace *trace, uint32_t in_trace, Nanos time)
{
    if (in_trace == NONE)
        return NONE;
    const Thread *thread = &trace->threads.items[in_trace];
    uint32_t index = schedule_find(schedule, thread->pid, CLAMP(time, thread->life.begin, thread->life.end));
    if (index == NONE)
        return NONE;
    Interval both = interval_overlap(schedule->threads.items[index].seen, thread->life);
    return both.begin <= both.end ? index : NONE;
}

static void take_wakeup(StateSlice *slice, uint32_t detail)
{
    if (detail == DETAIL_BY_INTERRUPT) {
        slice->wake = WAKE_BY_INTERRUPT;
    } else if (detail >= DETAIL_FIRST_WAKER) {
        slice->waker = (detail - DETAIL_FIRST_WAKER) / 2;
        slice->wake = detail == detail_of_waker(slice->waker, true) ? WAKE_BY_THREAD : WAKE_PERHAPS_BY_THREAD;
    }
}

static void take_reason(StateSlice *slice, const ScheduledThread *thread)
{
    size_t given = VEC_COUNT_BELOW(thread->reasons, slice->when.begin + 1);
    if (given && thread->reasons.items[given - 1].since == slice->when.begin) {
        slice->reason = thread->reasons.items[given - 1].function;
        slice->in_io = thread->reasons.items[given - 1].in_io;
    }
}

static StateSlice state_slice_of(const ScheduledThread *thread, const StateChange *now,
                                 const StateChange *next)
{
    StateSlice slice = {.when = {now->begin, next->begin},
                        .state = now->state,
                        .cpu = NO_CPU,
                        .next_cpu = NO_CPU,
                        .waker = NONE};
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
        take_reason(&slice, thread);
    return slice;
}

StateSlice thread_state_at(const Schedule *schedule, uint32_t thread, Nanos time)
{
    const ScheduledThread *entry = thread_or_none(schedule, thread);
    StateCursor cursor = state_log_at(&entry->states, time);
    return state_slice_of(entry, &cursor.now, &cursor.next);
}

StateSlice thread_state_near(const Schedule *schedule, uint32_t thread, Nanos time, StateReader *reader)
{
    const ScheduledThread *entry = thread_or_none(schedule, thread);
    const StateChange *now = state_log_read(&entry->states, time, reader);
    return state_slice_of(entry, now, now + 1);
}

StateTimes thread_times(const Schedule *schedule, uint32_t thread, Interval range)
{
    return state_log_times(&thread_or_none(schedule, thread)->states, range);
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
    const ScheduledThread *entry = thread_or_none(schedule, thread);
    return (ScheduleWalk){entry, state_log_at(&entry->states, range.begin), range};
}

bool thread_walk_next(ScheduleWalk *walk, StateSlice *slice)
{
    if (!walk_on(walk))
        return false;
    *slice = state_slice_of(walk->thread, &walk->cursor.now, &walk->cursor.next);
    return true;
}

bool thread_walk_next_long(ScheduleWalk *walk, ThreadState state, Nanos longer_than, StateSlice *slice)
{
    if (!walk_on(walk) || !state_log_find(&walk->cursor, state, longer_than, walk->rest.end))
        return false;
    walk->rest.begin = walk->cursor.next.begin;
    *slice = state_slice_of(walk->thread, &walk->cursor.now, &walk->cursor.next);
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
    StateCursor cursor = state_log_at(&cpu_or_none(schedule, cpu)->runs, time);
    return run_of(&cursor);
}

CpuTimes cpu_times(const Schedule *schedule, int32_t cpu, Interval range)
{
    StateTimes times = state_log_times(&cpu_or_none(schedule, cpu)->runs, range);
    return (CpuTimes){times.in[THREAD_RUNNING], times.in[THREAD_SLEEPING], times.in[THREAD_UNKNOWN]};
}

CpuTimes cpu_sweep(const Schedule *schedule, int32_t cpu, Interval range, StateSweep *sweep, CpuRun *middle)
{
    sweep->cursor.log = &cpu_or_none(schedule, cpu)->runs;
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
    return (ScheduleWalk){NULL, state_log_at(&cpu_or_none(schedule, cpu)->runs, range.begin), range};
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

CpuLevel cpu_frequency_at(const Schedule *schedule, int32_t cpu, Nanos time)
{
    StateCursor cursor = state_log_at(&cpu_or_none(schedule, cpu)->frequency, time);
    return (CpuLevel){{cursor.now.begin, cursor.next.begin},
                      cursor.now.state == THREAD_UNKNOWN ? UNKNOWN : (int64_t)cursor.now.detail};
}

CpuLevel cpu_idle_state_at(const Schedule *schedule, int32_t cpu, Nanos time)
{
    StateCursor cursor = state_log_at(&cpu_or_none(schedule, cpu)->idle, time);
    CpuLevel level = {{cursor.now.begin, cursor.next.begin}, UNKNOWN};
    if (cursor.now.state != THREAD_UNKNOWN)
        level.value = cursor.now.state == THREAD_SLEEPING ? (int64_t)cursor.now.detail : -1;
    return level;
}
