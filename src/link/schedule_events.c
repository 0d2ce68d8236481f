/*
 * Follows each thread and CPU through the scheduler's events. Events can be missing with no mark of a loss: a
 * filter dropped them, or a CPU was not traced. That shows when an event does not fit the state so far, such
 * as a switch away from a thread that was asleep. The state that it contradicts is then withdrawn.
 */
#include "gpugantt/link/schedule_builder.h"

/* A waker spins until its target is off the CPU. That takes microseconds, unless an interrupt comes between.
 */
#define LONGEST_WAKE_RACE MILLISECOND
/* exec takes the leader's id as soon as the leader is dead. */
#define LONGEST_EXEC SECOND

static void open_log_change(OpenLog *open, StateLog *log, StateChange change)
{
    if (open->begun) {
        state_log_add(log, open->pending);
        change.begin = MAX(change.begin, open->pending.begin);
    }
    open->pending = change;
    open->begun = true;
}

static void contradict(OpenLog *open, const StateLog *log)
{
    if (open->begun && open->pending.state != THREAD_UNKNOWN)
        VEC_PUSH(open->contradicted, (uint32_t)log->count);
}

static void contradict_thread(ScheduleBuilder *builder, uint32_t thread)
{
    contradict(&builder->threads.items[thread].log, &builder->schedule.threads.items[thread]);
}

static void change(ScheduleBuilder *builder, uint32_t thread, StateChange to)
{
    OpenThread *open = &builder->threads.items[thread];
    if (!open->log.begun)
        VEC_PUSH(builder->open_threads, thread);
    open_log_change(&open->log, &builder->schedule.threads.items[thread], to);
    open->waking = open->maybe_dead = false;
}

static bool runs_on(const ScheduleBuilder *builder, uint32_t thread, uint16_t cpu)
{
    const StateChange *now = &builder->threads.items[thread].log.pending;
    return now->state == THREAD_RUNNING && now->cpu == cpu;
}

/* Its id has gone to another thread. */
static void supersede(ScheduleBuilder *builder, uint32_t thread, Nanos time)
{
    OpenThread *open = &builder->threads.items[thread];
    if (open->maybe_dead) {
        open->log.pending.state = THREAD_UNKNOWN;
    } else if (!open->dead) {
        contradict_thread(builder, thread);
        change(builder, thread, (StateChange){.begin = time, .state = THREAD_UNKNOWN});
    }
    open->dead = true;
}

static __attribute__((noinline)) void meet_thread(ScheduleBuilder *builder, uint32_t thread, Nanos time)
{
    VEC_COVER(builder->schedule.threads, thread);
    while (builder->threads.count <= thread)
        VEC_PUSH(builder->threads, (OpenThread){.log.pending.state = THREAD_UNKNOWN});
    builder->threads.items[thread].comm = "";
    uint32_t earlier = builder->trace->threads.items[thread].earlier;
    if (earlier < builder->threads.count && builder->threads.items[earlier].log.begun)
        supersede(builder, earlier, time);
}

static uint32_t open_thread(ScheduleBuilder *builder, uint32_t thread, Nanos time)
{
    if (thread >= builder->threads.count || !builder->threads.items[thread].comm)
        meet_thread(builder, thread, time);
    return thread;
}

/* Finds or adds the thread that has the id. Nearly every event asks this, mostly about the same few. */
static ALWAYS_INLINE uint32_t open_holder(ScheduleBuilder *builder, int32_t tid, Nanos time)
{
    uint32_t *recent = &builder->recent_threads[(uint32_t)tid % RECENT_THREADS];
    const Thread *entry = *recent < builder->threads.count ? &builder->trace->threads.items[*recent] : NULL;
    if (!entry || entry->pid != tid || entry->later != NONE || time < entry->life.begin ||
        time > entry->life.end)
        *recent = thread_holding(builder->trace, tid, time);
    return open_thread(builder, *recent, time);
}

/* NONE unless the scheduler's events have named it. */
uint32_t schedule_known_thread(const ScheduleBuilder *builder, int32_t tid, Nanos time)
{
    uint32_t thread = thread_find(builder->trace, tid, time);
    return thread < builder->threads.count && builder->threads.items[thread].comm ? thread : NONE;
}

/*
 * Births and exits are other events' to tell, which are always read. An id that comes back from the dead
 * without them is another thread only if it has another name, and only if no job or span would change hands
 * by that: those must be the same whether or not states are read.
 */
static uint32_t thread_of_task(ScheduleBuilder *builder, NamedTask task, Nanos time, bool newborn)
{
    uint32_t thread = open_holder(builder, task.tid, time);
    OpenThread *open = &builder->threads.items[thread];
    bool is_over = open->dead || open->maybe_dead || (newborn && open->log.begun);
    const Thread *entry = &builder->trace->threads.items[thread];
    if (is_over && *open->comm && open->comm != task.comm && (!entry->is_linked || entry->later != NONE))
        thread = open_thread(builder, thread_succeeded(builder->trace, thread, time), time);
    else if (newborn && open->log.begun)
        supersede(builder, thread, time);
    builder->threads.items[thread].comm = task.comm;
    builder->threads.items[thread].dead = false;
    return thread;
}

uint32_t schedule_any_thread(ScheduleBuilder *builder, int32_t tid, Nanos time)
{
    uint32_t thread = thread_find(builder->trace, tid, time);
    return thread == NONE ? NONE : open_thread(builder, thread, time);
}

/* An event that does not say who logged it is the running task's. Negative where that is unknown too. */
static int32_t logger_tid(const OpenCpu *cpu, const LoggedAt *at)
{
    return at->tid < 0 && cpu->runs.begun ? cpu->tid : at->tid;
}

uint32_t schedule_logger(ScheduleBuilder *builder, const LoggedAt *at)
{
    const OpenCpu *cpu = open_cpu(builder, at->cpu);
    int32_t tid = logger_tid(cpu, at);
    return tid > 0 ? schedule_any_thread(builder, tid, at->time) : NONE;
}

static void note_process(ScheduleBuilder *builder, uint32_t thread, const LoggedAt *at)
{
    if (at->tgid > 0 && at->tid == builder->trace->threads.items[thread].pid)
        thread_set_process(builder->trace, thread, at->tgid, PROCESS_CERTAIN);
}

static void leave(ScheduleBuilder *builder, uint32_t thread, const LoggedAt *at, Leaving leaving)
{
    static const uint8_t states[] = {
        [LEAVES_RUNNABLE] = THREAD_RUNNABLE,       [LEAVES_SLEEPING] = THREAD_SLEEPING,
        [LEAVES_BLOCKED] = THREAD_BLOCKED,         [LEAVES_DEAD] = THREAD_UNKNOWN,
        [LEAVES_DEAD_OR_PARKED] = THREAD_SLEEPING, [LEAVES_UNKNOWN] = THREAD_UNKNOWN,
        [LEAVES_STOPPED] = THREAD_SLEEPING};
    /* A wake-up counts from when it is logged, even if a CPU's first switch shows that it was not needed. */
    bool woken_at_start = !builder->cpus.items[at->cpu].runs.begun &&
                          builder->threads.items[thread].log.pending.state == THREAD_RUNNABLE;
    OpenThread *open = &builder->threads.items[thread];
    if (woken_at_start && open->waking) {
        open->early_wakeup = open->log.pending.detail;
        open->early_wakeup_time = open->log.pending.begin;
    }
    if (!runs_on(builder, thread, at->cpu) && !woken_at_start)
        contradict_thread(builder, thread);
    change(builder, thread,
           (StateChange){.begin = at->time,
                         .detail = leaving == LEAVES_STOPPED ? DETAIL_STOPPED : DETAIL_PREEMPTED,
                         .cpu = at->cpu,
                         .state = states[leaving]});
    open->dead = leaving == LEAVES_DEAD;
    open->maybe_dead = leaving == LEAVES_DEAD_OR_PARKED;
    open->has_slept = open->has_open_reason = states[leaving] == THREAD_SLEEPING || leaving == LEAVES_BLOCKED;
    if (open->has_slept) {
        open->sleep_before = open->last_sleep;
        open->last_sleep = open->log.pending.begin;
    }
    if (open->has_slept && (leaving == LEAVES_STOPPED || open->early_reason.kind || builder->freezes.count))
        explain_sleep(builder, thread);
    open->early_reason.kind = SLEEP_UNEXPLAINED;
    note_process(builder, thread, at);
}

/* The CPU was thought to run another task than the one that it leaves. */
static void withdraw_run(ScheduleBuilder *builder, const LoggedAt *at)
{
    OpenLog *runs = &builder->cpus.items[at->cpu].runs;
    uint32_t thread = runs->pending.detail;
    VEC_PUSH(builder->gaps, (Loss){{runs->pending.begin, at->time}, LOSS_DROPPED, at->cpu, UNKNOWN});
    contradict(runs, &builder->schedule.cpus.items[at->cpu]);
    if (runs->pending.state == THREAD_RUNNING && runs_on(builder, thread, at->cpu)) {
        contradict_thread(builder, thread);
        change(builder, thread, (StateChange){.begin = at->time, .state = THREAD_UNKNOWN});
    }
}

void schedule_take_carried(ScheduleBuilder *builder)
{
    VEC_EACH(const Carried, fact, builder->trace->carried) {
        if (fact->kind < CARRIED_RUNNING)
            continue;
        bool runs = fact->kind == CARRIED_RUNNING;
        uint16_t number = (uint16_t)fact->cpu;
        uint32_t thread =
            thread_of_task(builder, (NamedTask){fact->tid, fact->comm}, fact->when.begin, false);
        change(builder, thread,
               (StateChange){fact->when.begin, runs ? 0 : DETAIL_WAKER_UNKNOWN, number,
                             runs ? THREAD_RUNNING : THREAD_RUNNABLE});
        OpenCpu *cpu = open_cpu(builder, number);
        if (runs && !cpu->runs.begun)
            *cpu =
                (OpenCpu){.runs = {.pending = {fact->when.begin, thread, 0, THREAD_RUNNING}, .begun = true},
                          .tid = fact->tid,
                          .is_carried = true};
        builder->has_switches = true;
    }
}

/* The thread goes on as that id's next holder, in the same state. */
static void take_id(ScheduleBuilder *builder, uint32_t thread, uint32_t heir, Nanos time)
{
    StateChange state = builder->threads.items[thread].log.pending;
    bool is_running = state.state == THREAD_RUNNING;
    int32_t tid = builder->trace->threads.items[heir].pid;
    change(builder, thread, (StateChange){.begin = time, .state = THREAD_UNKNOWN});
    builder->threads.items[thread].dead = true;
    open_thread(builder, heir, time);
    builder->threads.items[heir].comm = builder->threads.items[thread].comm;
    thread_set_process(builder->trace, heir, tid, PROCESS_CERTAIN);
    state.begin = time;
    change(builder, heir, state);
    if (!is_running)
        return;
    builder->cpus.items[state.cpu].tid = tid;
    open_log_change(&builder->cpus.items[state.cpu].runs, &builder->schedule.cpus.items[state.cpu],
                    (StateChange){.begin = time, .detail = heir, .state = THREAD_RUNNING});
}

uint32_t schedule_running_on(const ScheduleBuilder *builder, uint16_t cpu)
{
    if (cpu >= builder->cpus.count)
        return NONE;
    const OpenLog *runs = &builder->cpus.items[cpu].runs;
    bool is_known =
        runs->begun && runs->pending.state == THREAD_RUNNING && runs_on(builder, runs->pending.detail, cpu);
    return is_known ? runs->pending.detail : NONE;
}

void schedule_exec(ScheduleBuilder *builder, const LoggedAt *at, int32_t old_tid, int32_t tid)
{
    if (old_tid != tid && tid > 0 && open_cpu(builder, at->cpu)->tid == old_tid &&
        schedule_running_on(builder, at->cpu) != NONE)
        take_id(builder, schedule_running_on(builder, at->cpu), thread_holding(builder->trace, tid, at->time),
                at->time);
}

/*
 * exec swaps the two ids long before sched_process_exec is logged, if that is recorded at all. It shows when
 * a CPU's task goes by the id of a thread that has just died, or dies under the id of one that lives on.
 * Returns the id that the CPU's task has in the schedule.
 */
static int32_t follow_exec(ScheduleBuilder *builder, const LoggedAt *at, int32_t tid, bool dies)
{
    uint32_t running = schedule_running_on(builder, at->cpu);
    uint32_t named = schedule_known_thread(builder, tid, at->time);
    if (running == NONE || named == NONE || named == running)
        return tid;
    const OpenThread *other = &builder->threads.items[named];
    const StateChange *its = &other->log.pending;
    int32_t own = builder->cpus.items[at->cpu].tid;
    if (other->dead && at->time - its->begin <= LONGEST_EXEC && (at->tgid <= 0 || at->tgid == tid)) {
        uint32_t heir = thread_succeeded(builder->trace, named, at->time);
        builder->trace->threads.items[heir].took_id = true;
        take_id(builder, running, heir, at->time);
    } else if (dies && its->state == THREAD_RUNNING && (at->tgid <= 0 || at->tgid == own)) {
        return own;
    }
    return tid;
}

/* Every wake-up logs a sched_waking, so with none since it left, the one just before is what woke it. */
static void settle_wake_race(ScheduleBuilder *builder, uint32_t thread)
{
    const OpenThread *open = &builder->threads.items[thread];
    StateChange left = open->log.pending;
    if (open->early_wakeup != DETAIL_PREEMPTED && left.begin - open->early_wakeup_time <= LONGEST_WAKE_RACE &&
        (left.state == THREAD_SLEEPING || left.state == THREAD_BLOCKED))
        change(builder, thread, (StateChange){left.begin, open->early_wakeup, left.cpu, THREAD_RUNNABLE});
}

void schedule_switch(ScheduleBuilder *builder, const LoggedAt *at, NamedTask previous, Leaving leaving,
                     NamedTask next)
{
    OpenCpu *cpu = open_cpu(builder, at->cpu);
    /* Perfetto's packed switches do not say who leaves. */
    if (cpu->is_carried && previous.tid < 0)
        previous = (NamedTask){cpu->tid, builder->threads.items[cpu->runs.pending.detail].comm};
    cpu->is_carried = false;
    if (cpu->tid != previous.tid)
        previous.tid = follow_exec(builder, at, previous.tid, leaving == LEAVES_DEAD);
    bool expected = cpu->runs.begun && cpu->tid == previous.tid;
    if (cpu->runs.begun && !expected)
        withdraw_run(builder, at);
    if (previous.tid > 0) {
        uint32_t thread = thread_of_task(builder, previous, at->time, false);
        const StateChange *now = &builder->threads.items[thread].log.pending;
        /* CPUs' clocks can differ by more than a migration takes. */
        bool moved_on = expected && now->state == THREAD_RUNNING && now->cpu != at->cpu;
        builder->threads.items[thread].met_idle |= next.tid == 0;
        if (!moved_on)
            leave(builder, thread, at, leaving);
    }
    StateChange run = {.begin = at->time, .state = THREAD_SLEEPING};
    if (next.tid > 0) {
        uint32_t thread = thread_of_task(builder, next, at->time, false);
        OpenThread *open = &builder->threads.items[thread];
        if (open->log.pending.state == THREAD_RUNNING)
            contradict_thread(builder, thread);
        settle_wake_race(builder, thread);
        change(builder, thread, (StateChange){.begin = at->time, .cpu = at->cpu, .state = THREAD_RUNNING});
        open->met_idle |= previous.tid == 0;
        open->early_wakeup = DETAIL_PREEMPTED;
        open->has_slept = false;
        run = (StateChange){.begin = at->time, .detail = thread, .state = THREAD_RUNNING};
    }
    open_log_change(&cpu->runs, &builder->schedule.cpus.items[at->cpu], run);
    cpu->tid = next.tid;
    cpu->depth = 0;
    cpu->device = NULL;
    builder->has_switches = true;
}

/* The idle task only wakes others on behalf of an interrupt, or of another CPU. */
static uint32_t waker_detail(ScheduleBuilder *builder, const LoggedAt *at, int32_t woken, bool surely_in_task)
{
    const OpenCpu *cpu = open_cpu(builder, at->cpu);
    int32_t tid = logger_tid(cpu, at);
    bool in_interrupt =
        at->shows_interrupts ? at->in_interrupt : cpu->depth && cpu->interrupts[0].level != LEVEL_FUNCTION;
    if (tid < 0)
        return DETAIL_WAKER_UNKNOWN;
    if (tid == 0 || tid == woken || in_interrupt)
        return at->in_softirq ? DETAIL_BY_SOFTIRQ : DETAIL_BY_INTERRUPT;
    if (cpu->tid != tid)
        follow_exec(builder, at, tid, false);
    uint32_t waker = open_holder(builder, tid, at->time);
    note_process(builder, waker, at);
    return detail_of_waker(waker, surely_in_task || at->shows_interrupts || builder->has_interrupt_events);
}

void schedule_wakeup(ScheduleBuilder *builder, const LoggedAt *at, WakeupStage stage, NamedTask woken,
                     uint16_t target_cpu)
{
    if (woken.tid <= 0)
        return;
    uint32_t detail = waker_detail(builder, at, woken.tid, stage == WAKEUP_OF_NEWBORN);
    uint32_t thread = thread_of_task(builder, woken, at->time, stage == WAKEUP_OF_NEWBORN);
    OpenThread *open = &builder->threads.items[thread];
    StateChange *now = &open->log.pending;
    if (now->state == THREAD_RUNNING) {
        /* It was about to sleep. If it still does, this is the wake-up that ends that. */
        open->early_wakeup = stage == WAKEUP_BEGUN ? detail : DETAIL_PREEMPTED;
        open->early_wakeup_time = at->time;
        return;
    }
    if (now->state == THREAD_RUNNABLE) {
        /* sched_waking's CPU is only where it last ran. */
        if (stage == WAKEUP_DONE && open->waking)
            now->cpu = target_cpu;
        /* A thread is only woken again after it has run. */
        if (stage != WAKEUP_BEGUN || !open->waking)
            return;
        contradict_thread(builder, thread);
    }
    if (stage == WAKEUP_DONE && open->early_wakeup != DETAIL_PREEMPTED)
        detail = open->early_wakeup;
    const OpenCpu *cpu = &builder->cpus.items[at->cpu];
    if (open->has_slept && (cpu->depth || builder->device || builder->thawer))
        explain_wakeup(builder, at, thread);
    change(builder, thread, (StateChange){at->time, detail, target_cpu, THREAD_RUNNABLE});
    open->waking = stage == WAKEUP_BEGUN;
}

void schedule_off_cpu(ScheduleBuilder *builder, Nanos time, NamedTask task, Leaving leaving)
{
    uint32_t thread = schedule_known_thread(builder, task.tid, time);
    const StateChange *last = thread == NONE ? NULL : &builder->threads.items[thread].log.pending;
    if (last && last->state == THREAD_RUNNING) {
        schedule_switch(builder, &(LoggedAt){.time = time, .cpu = last->cpu}, task, leaving,
                        (NamedTask){0, ""});
        return;
    }
    if (leaving == LEAVES_DEAD && (thread == NONE || builder->threads.items[thread].dead))
        return;
    thread = thread_of_task(builder, task, time, false);
    StateChange now = builder->threads.items[thread].log.pending;
    StateChange to = {time, DETAIL_WAKER_UNKNOWN, now.cpu,
                      leaving == LEAVES_RUNNABLE                                ? THREAD_RUNNABLE
                      : leaving == LEAVES_SLEEPING || leaving == LEAVES_STOPPED ? THREAD_SLEEPING
                      : leaving == LEAVES_BLOCKED                               ? THREAD_BLOCKED
                                                                                : THREAD_UNKNOWN};
    bool was_displaced =
        builder->threads.items[thread].log.begun && now.state == THREAD_UNKNOWN && now.begin == time;
    if (to.state != THREAD_RUNNABLE || was_displaced)
        to.detail = DETAIL_PREEMPTED;
    if (to.state != now.state)
        change(builder, thread, to);
    builder->threads.items[thread].dead = leaving == LEAVES_DEAD;
}

void schedule_add_interval(ScheduleBuilder *builder, IntervalKind kind, uint32_t owner, Nanos time,
                           int64_t value)
{
    StateLogs *logs = &builder->schedule.intervals[kind];
    if (is_cpu_interval(kind))
        open_cpu(builder, (uint16_t)owner);
    VEC_COVER(*logs, owner);
    state_log_add(&logs->items[owner],
                  (StateChange){.begin = time,
                                .detail = known(value) ? (uint32_t)value : 0,
                                .state = known(value) ? THREAD_RUNNING : THREAD_UNKNOWN});
}

uint32_t schedule_label(ScheduleBuilder *builder, const char *interned)
{
    uint32_t *place = map_slot(&builder->label_places, key_of_address(interned), 0);
    if (*place == NONE) {
        *place = (uint32_t)builder->schedule.labels.count;
        VEC_PUSH(builder->schedule.labels, interned);
    }
    return *place;
}
