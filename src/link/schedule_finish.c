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
    ScheduledThread *thread = &builder->schedule.threads.items[index];
    OpenThread *open = &builder->threads.items[index];
    StateChange *last = &open->log.pending;
    if (open->maybe_dead)
        last->state = THREAD_UNKNOWN;
    bool on_untraced_cpu = last->cpu >= builder->cpus.count || !builder->cpus.items[last->cpu].runs.begun;
    if (last->state == THREAD_RUNNABLE && on_untraced_cpu)
        VEC_PUSH(open->log.contradicted, (uint32_t)thread->states.count);
    thread->seen.end = open->dead || open->maybe_dead ? last->begin : builder->end;
    close_log(&thread->states, &open->log, thread->seen.end);
    bool looks_whole = open->met_idle && open->log.contradicted.count == 0;
    withdraw(&thread->states, &open->log.contradicted, blind,
             (Exposure){.cpu = NO_CPU, .is_thread = true, .to_gaps = !looks_whole});
}

static void withdraw_from_cpu(Schedule *schedule, int32_t number, const IndexVec *contradicted,
                              const Blindness *blind)
{
    ScheduledCpu *cpu = &schedule->cpus.items[number];
    withdraw(&cpu->runs, contradicted, blind, (Exposure){.cpu = number});
    withdraw(&cpu->idle, &no_contradictions, blind, (Exposure){.cpu = number});
    /* Any CPU may log another's frequency. */
    withdraw(&cpu->frequency, &no_contradictions, blind, (Exposure){.cpu = NO_CPU});
}

static void close_cpu(ScheduleBuilder *builder, int32_t number, const Blindness *blind)
{
    static const OpenLog nothing_pending;
    ScheduledCpu *cpu = &builder->schedule.cpus.items[number];
    const OpenLog *runs = &builder->cpus.items[number].runs;
    Nanos end = builder->end;
    close_log(&cpu->runs, runs, end);
    close_log(&cpu->idle, &nothing_pending, end);
    close_log(&cpu->frequency, &nothing_pending, end);
    withdraw_from_cpu(&builder->schedule, number, &runs->contradicted, blind);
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

/* "io_schedule+0x10/0x40" is that function. An address that nothing resolved is none. */
static const char *function_of(StringPool *strings, const char *caller)
{
    if (!caller || is_digit(*caller) || !is_identifier_char(*caller) ||
        !caller[strspn(caller, "0123456789abcdef")])
        return NULL;
    return intern(strings, caller, strcspn(caller, "+ "));
}

/* Where births are not logged, the trace learns of an id's next holder later than the scheduler does. */
static uint32_t trace_thread_of(const ScheduledThread *thread, const Trace *trace)
{
    uint32_t first = thread_find(trace, thread->tid, thread->seen.begin);
    if (first != NONE && trace->threads.items[first].life.end >= thread->seen.begin)
        return first;
    uint32_t last = thread_find(trace, thread->tid, thread->seen.end);
    return last == first && thread->earlier != NONE ? NONE : last;
}

static void identify(ScheduledThread *thread, const Trace *trace)
{
    VEC_EACH(BlockedReason, reason, thread->reasons)
        reason->function = function_of(trace->strings, reason->function);
    thread->in_trace = trace_thread_of(thread, trace);
    if (thread->tgid == NO_PID)
        thread->tgid = thread_process(trace, thread->in_trace);
    if (!*thread->comm)
        thread->comm = thread_comm(trace, thread->in_trace);
}

Schedule schedule_build(ScheduleBuilder *builder, const Trace *trace, Interval range)
{
    Schedule *schedule = &builder->schedule;
    /* Wake-ups alone would leave every thread runnable for ever. */
    if (!builder->has_switches) {
        VEC_EACH(OpenThread, open, builder->threads)
            VEC_FREE(open->log.contradicted);
        VEC_EACH(ScheduledThread, thread, schedule->threads) {
            state_log_free(&thread->states);
            VEC_FREE(thread->reasons);
        }
        builder->threads.count = schedule->threads.count = 0;
        map_free(&schedule->latest);
    }
    schedule->range = interval_overlap(range, trace->range);
    builder->end = MIN(schedule->range.end, trace->kernel_end);
    Blindness blind = blindness_of(trace->losses.items, trace->losses.count, schedule->range);
    add_gaps(&blind, builder);
    Closing closing = {builder, &blind, 0};
    AsyncCall beside = async_call(close_logs, &closing);
    close_logs(&closing);
    async_join(beside);
    VEC_EACH(ScheduledThread, thread, schedule->threads)
        identify(thread, trace);
    blindness_free(&blind);
    Schedule built = *schedule;
    *schedule = (Schedule){0};
    schedule_builder_free(builder);
    return built;
}

void schedule_withdraw(Schedule *schedule, const Loss *losses, size_t count)
{
    Blindness blind = blindness_of(losses, count, schedule->range);
    VEC_EACH(ScheduledThread, thread, schedule->threads)
        withdraw(&thread->states, &no_contradictions, &blind, (Exposure){.cpu = NO_CPU, .is_thread = true});
    for (size_t cpu = 0; cpu < schedule->cpus.count; cpu++)
        withdraw_from_cpu(schedule, (int32_t)cpu, &no_contradictions, &blind);
    blindness_free(&blind);
}

void schedule_builder_free(ScheduleBuilder *builder)
{
    VEC_EACH(OpenThread, thread, builder->threads)
        VEC_FREE(thread->log.contradicted);
    VEC_EACH(OpenCpu, cpu, builder->cpus)
        VEC_FREE(cpu->runs.contradicted);
    VEC_FREE(builder->threads);
    VEC_FREE(builder->cpus);
    VEC_FREE(builder->gaps);
    schedule_free(&builder->schedule);
    *builder = (ScheduleBuilder){0};
}
