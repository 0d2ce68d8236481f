/*
 * Closes a schedule. Where one CPU's events are lost, a thread that runs on another is still known to; any
 * other thread may have been woken, or have run, on that CPU. The same goes for switches that are missing
 * with no mark of a loss, except for threads that look whole: those that a filter by pid was set for.
 */
#include "gpugantt/link/schedule_builder.h"

#include "gpugantt/base/async.h"
#include "gpugantt/base/sort.h"

#include <stdatomic.h>

typedef struct {
    Coverage anywhere;
    Coverage gaps;       /* unmarked, on any CPU */
    Coverage everywhere; /* losses that are not one CPU's */
    VEC(Coverage) on_cpu;
} Blindness;

static Blindness blindness_of(const Loss *losses, size_t count, Interval range)
{
    Blindness blind = {0};
    KeyedVec order = {0};
    for (uint32_t i = 0; i < count; i++)
        VEC_PUSH(order, (Keyed){losses[i].when.begin, i});
    sort_keyed(order.items, order.count);
    VEC_EACH(const Keyed, entry, order) {
        const Loss *loss = &losses[entry->index];
        if (loss->kind == LOSS_REPORTS || loss->when.end <= range.begin || loss->when.begin > range.end)
            continue;
        coverage_add(&blind.anywhere, loss->when);
        if (loss->cpu < 0) {
            coverage_add(&blind.everywhere, loss->when);
        } else {
            VEC_COVER(blind.on_cpu, loss->cpu);
            coverage_add(&blind.on_cpu.items[loss->cpu], loss->when);
        }
    }
    VEC_FREE(order);
    return blind;
}

static void blindness_free(Blindness *blind)
{
    VEC_EACH(Coverage, coverage, blind->on_cpu)
        VEC_FREE(*coverage);
    VEC_FREE(blind->on_cpu);
    VEC_FREE(blind->anywhere);
    VEC_FREE(blind->gaps);
    VEC_FREE(blind->everywhere);
}

/* A gap that a marked loss explains is no wider than that loss. */
static void add_gaps(Blindness *blind, ScheduleBuilder *builder)
{
    size_t kept = 0;
    VEC_EACH(const Loss, gap, builder->gaps)
        if (coverage_within(&blind->anywhere, gap->when) == 0)
            builder->gaps.items[kept++] = *gap;
    Blindness unmarked = blindness_of(builder->gaps.items, kept, builder->schedule.range);
    blind->gaps = unmarked.anywhere;
    unmarked.anywhere = (Coverage){0};
    blindness_free(&unmarked);
}

static Nanos first_loss_after(const Coverage *lost, Nanos time)
{
    size_t at = coverage_first_after(lost, time);
    return at < lost->count ? MAX(lost->items[at].begin, time) : ALL_TIME.end;
}

/* How long a state is safe from losses, when only events on `cpu` can end it; with NO_CPU, events on any. */
static Nanos safe_until(const Blindness *blind, int32_t cpu, Nanos begin)
{
    if (cpu == NO_CPU)
        return first_loss_after(&blind->anywhere, begin);
    Nanos until = first_loss_after(&blind->everywhere, begin);
    return (size_t)cpu < blind->on_cpu.count ? MIN(until, first_loss_after(&blind->on_cpu.items[cpu], begin))
                                             : until;
}

static const IndexVec no_contradictions;

/* Whose losses put a log's states in doubt. */
typedef struct {
    int32_t cpu;    /* or NO_CPU */
    bool is_thread; /* then only its own CPU's, while it runs */
    bool to_gaps;   /* unmarked gaps too, while it is off the CPUs */
} Exposure;

static void withdraw(StateLog *log, const IndexVec *contradicted, const Blindness *blind, Exposure exposure)
{
    if (contradicted->count == 0 && blind->anywhere.count == 0 && !(exposure.to_gaps && blind->gaps.count))
        return;
    StateLog kept = {0};
    VEC_RESERVE(kept.packed, log->packed.count);
    VEC_RESERVE(kept.checkpoints, log->checkpoints.count);
    size_t doubts = 0;
    Nanos clear_until = UNKNOWN; /* of any loss or gap */
    StateCursor cursor = state_log_at(log, ALL_TIME.begin);
    for (uint32_t index = 0; state_log_step(&cursor); index++) {
        const StateChange *now = &cursor.now;
        state_log_add(&kept, *now);
        bool is_contradicted = false;
        for (; doubts < contradicted->count && contradicted->items[doubts] == index; doubts++)
            is_contradicted = true;
        if (now->state == THREAD_UNKNOWN || (cursor.next.begin <= clear_until && !is_contradicted))
            continue;
        clear_until =
            MIN(first_loss_after(&blind->anywhere, now->begin), first_loss_after(&blind->gaps, now->begin));
        int32_t cpu = exposure.is_thread && now->state == THREAD_RUNNING ? now->cpu : exposure.cpu;
        Nanos until = safe_until(blind, cpu, now->begin);
        /* With no loss to explain a contradiction, the state may have ended at any time. */
        if (until >= cursor.next.begin && is_contradicted)
            until = now->begin;
        if (exposure.to_gaps && cpu == NO_CPU)
            until = MIN(until, first_loss_after(&blind->gaps, now->begin));
        if (until < cursor.next.begin)
            state_log_add(&kept, (StateChange){.begin = until, .cpu = now->cpu, .state = THREAD_UNKNOWN});
    }
    state_log_free(log);
    *log = kept;
}

static void close_log(StateLog *log, const OpenLog *open, Nanos end)
{
    if (open->begun)
        state_log_add(log, open->pending);
    if (log->count && log->last.state != THREAD_UNKNOWN)
        state_log_add(log, (StateChange){.begin = end, .state = THREAD_UNKNOWN});
}

static void close_thread(ScheduleBuilder *builder, uint32_t index, const Blindness *blind)
{
    StateLog *log = &builder->schedule.threads.items[index];
    OpenThread *open = &builder->threads.items[index];
    StateChange *last = &open->log.pending;
    if (open->maybe_dead)
        last->state = THREAD_UNKNOWN;
    bool on_untraced_cpu = last->cpu >= builder->cpus.count || !builder->cpus.items[last->cpu].runs.begun;
    if (last->state == THREAD_RUNNABLE && on_untraced_cpu)
        VEC_PUSH(open->log.contradicted, (uint32_t)log->count);
    close_log(log, &open->log, builder->end);
    bool looks_whole = open->met_idle && open->log.contradicted.count == 0;
    /* The unread stretches might show that it is whole. */
    if (builder->schedule.lacked && blind->gaps.count && !open->met_idle &&
        open->log.contradicted.count == 0 && builder->trace->threads.items[index].is_linked && log->count)
        *builder->schedule.lacked = true;
    withdraw(log, &open->log.contradicted, blind,
             (Exposure){.cpu = NO_CPU, .is_thread = true, .to_gaps = !looks_whole});
}

static void close_cpu(ScheduleBuilder *builder, int32_t cpu, const Blindness *blind)
{
    StateLog *log = &builder->schedule.cpus.items[cpu];
    close_log(log, &builder->cpus.items[cpu].runs, builder->end);
    withdraw(log, &builder->cpus.items[cpu].runs.contradicted, blind, (Exposure){.cpu = cpu});
}

/* Any CPU may log another's frequency. A sleep's reasons stand or fall with its state. */
static void withdraw_intervals(Schedule *schedule, const Blindness *blind)
{
    for (IntervalKind kind = 0; kind < THREAD_SLEEP_REASON; kind++)
        for (uint32_t owner = 0; owner < schedule->intervals[kind].count; owner++)
            withdraw(
                &schedule->intervals[kind].items[owner], &no_contradictions, blind,
                (Exposure){.cpu = kind == CPU_IDLE_STATE || kind == CPU_INTERRUPT ? (int32_t)owner : NO_CPU});
}

static void find_top_frequencies(Schedule *schedule)
{
    VEC_EACH(const StateLog, log, schedule->intervals[CPU_FREQUENCY]) {
        int64_t top = 0;
        for (StateCursor at = state_log_at(log, ALL_TIME.begin); state_log_step(&at);)
            top = MAX(top, at.now.detail);
        VEC_PUSH(schedule->top_frequencies, top);
    }
}

static void close_intervals(Schedule *schedule, Nanos end)
{
    for (IntervalKind kind = 0; kind < INTERVAL_KIND_COUNT; kind++)
        VEC_EACH(StateLog, log, schedule->intervals[kind])
            close_log(log, &(OpenLog){0}, end);
}

void schedule_skip(ScheduleBuilder *builder, Interval unread)
{
    Schedule *schedule = &builder->schedule;
    coverage_add(&schedule->unread, unread);
    VEC_EACH(const uint32_t, thread, builder->open_threads) {
        OpenThread *open = &builder->threads.items[*thread];
        close_log(&schedule->threads.items[*thread], &open->log, unread.begin);
        *open = (OpenThread){.log = {.pending.state = THREAD_UNKNOWN, .contradicted = open->log.contradicted},
                             .comm = open->comm,
                             .met_idle = open->met_idle};
    }
    builder->open_threads.count = 0;
    for (size_t cpu = 0; cpu < builder->cpus.count; cpu++) {
        OpenCpu *open = &builder->cpus.items[cpu];
        close_log(&schedule->cpus.items[cpu], &open->runs, unread.begin);
        *open = (OpenCpu){.runs.contradicted = open->runs.contradicted, .handlers = open->handlers};
    }
    map_free(&builder->unfinished);
    builder->freezes.count = 0;
    builder->device = NULL;
    close_intervals(schedule, unread.begin);
}

/* Two threads share the logs, each of which may have to be written anew. */
typedef struct {
    ScheduleBuilder *builder;
    const Blindness *blind;
    atomic_size_t taken;
} Closing;

static void *close_logs(void *argument)
{
    Closing *closing = argument;
    size_t cpus = closing->builder->schedule.cpus.count;
    for (size_t next; (next = closing->taken++) < cpus + closing->builder->schedule.threads.count;)
        if (next < cpus)
            close_cpu(closing->builder, (int32_t)next, closing->blind);
        else
            close_thread(closing->builder, (uint32_t)(next - cpus), closing->blind);
    return NULL;
}

void schedule_build(ScheduleBuilder *builder)
{
    Trace *trace = builder->trace;
    Schedule *schedule = &builder->schedule;
    schedule->range = trace->range;
    schedule->has_wakeups =
        trace_event_count(trace, "sched_waking|sched_wakeup|generic_kernel_task_state") > 0;
    schedule->has_completions = trace_event_count(trace, "block_rq_complete") > 0;
    builder->end = MIN(schedule->range.end, trace->kernel_end);
    Blindness blind = blindness_of(trace->losses.items, trace->losses.count, schedule->range);
    add_gaps(&blind, builder);
    schedule->is_whole = schedule->unread.count == 0;
    if (!schedule->is_whole)
        schedule->lacked = allocate(1, sizeof *schedule->lacked);
    Closing closing = {builder, &blind, 0};
    AsyncCall beside = async_call(close_logs, &closing);
    close_logs(&closing);
    async_join(beside);
    close_intervals(schedule, builder->end);
    withdraw_intervals(schedule, &blind);
    find_top_frequencies(schedule);
    blindness_free(&blind);
    for (uint32_t i = 0; i < builder->threads.count; i++)
        if (builder->threads.items[i].comm)
            thread_named(trace, i, builder->threads.items[i].comm, builder->threads.items[i].dead);
    /* Wake-ups alone would leave every thread runnable for ever. */
    for (; !builder->has_switches && schedule->threads.count; schedule->threads.count--)
        state_log_free(&VEC_LAST(schedule->threads));
    schedule_free(&trace->schedule);
    trace->schedule = *schedule;
    *schedule = (Schedule){0};
    schedule_builder_free(builder);
}

void schedule_withdraw(Schedule *schedule, const Loss *losses, size_t count)
{
    Blindness blind = blindness_of(losses, count, schedule->range);
    VEC_EACH(StateLog, log, schedule->threads)
        withdraw(log, &no_contradictions, &blind, (Exposure){.cpu = NO_CPU, .is_thread = true});
    for (size_t cpu = 0; cpu < schedule->cpus.count; cpu++)
        withdraw(&schedule->cpus.items[cpu], &no_contradictions, &blind, (Exposure){.cpu = (int32_t)cpu});
    withdraw_intervals(schedule, &blind);
    blindness_free(&blind);
}

void schedule_builder_free(ScheduleBuilder *builder)
{
    VEC_EACH(OpenThread, thread, builder->threads)
        VEC_FREE(thread->log.contradicted);
    VEC_EACH(OpenCpu, cpu, builder->cpus) {
        VEC_FREE(cpu->runs.contradicted);
        VEC_FREE(cpu->handlers);
    }
    VEC_FREE(builder->freezes);
    map_free(&builder->reason_places);
    map_free(&builder->names);
    map_free(&builder->unfinished);
    VEC_FREE(builder->threads);
    VEC_FREE(builder->cpus);
    VEC_FREE(builder->gaps);
    VEC_FREE(builder->open_threads);
    map_free(&builder->label_places);
    schedule_free(&builder->schedule);
    *builder = (ScheduleBuilder){0};
}
