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

static OpenCpu *open_cpu(ScheduleBuilder *builder, uint16_t cpu)
{
    VEC_COVER(builder->cpus, cpu);
    VEC_COVER(builder->schedule.cpus, cpu);
    return &builder->cpus.items[cpu];
}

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
    contradict(&builder->threads.items[thread].log, &builder->schedule.threads.items[thread].states);
}

static void change(ScheduleBuilder *builder, uint32_t thread, StateChange to)
{
    OpenThread *open = &builder->threads.items[thread];
    open_log_change(&open->log, &builder->schedule.threads.items[thread].states, to);
    open->waking = open->maybe_dead = false;
}

static bool runs_on(const ScheduleBuilder *builder, uint32_t thread, uint16_t cpu)
{
    const StateChange *now = &builder->threads.items[thread].log.pending;
    return now->state == THREAD_RUNNING && now->cpu == cpu;
}

static uint32_t add_thread(ScheduleBuilder *builder, int32_t tid, Nanos time)
{
    Schedule *schedule = &builder->schedule;
    uint32_t *latest = map_slot(&schedule->latest, (uint32_t)tid, 0);
    uint32_t generation = *latest == NONE ? 0 : schedule->threads.items[*latest].generation + 1;
    uint32_t far = *latest;
    while (far != NONE && schedule->threads.items[far].generation > (generation & (generation - 1)))
        far = schedule->threads.items[far].far;
    VEC_PUSH(schedule->threads, (ScheduledThread){.tid = tid,
                                                  .tgid = NO_PID,
                                                  .comm = "",
                                                  .seen = {time, time},
                                                  .in_trace = NONE,
                                                  .earlier = *latest,
                                                  .generation = generation,
                                                  .far = far});
    VEC_PUSH(builder->threads, (OpenThread){.log.pending.state = THREAD_UNKNOWN,
                                            .last_blocked = UNKNOWN,
                                            .early_reason.since = UNKNOWN});
    *latest = (uint32_t)schedule->threads.count - 1;
    return *latest;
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

static uint32_t thread_named(ScheduleBuilder *builder, NamedTask task, Nanos time, bool newborn)
{
    uint32_t thread = map_get(&builder->schedule.latest, (uint32_t)task.tid, 0);
    if (thread != NONE) {
        const OpenThread *open = &builder->threads.items[thread];
        if (newborn || open->dead ||
            (open->maybe_dead && builder->schedule.threads.items[thread].comm != task.comm)) {
            supersede(builder, thread, time);
            thread = NONE;
        }
    }
    if (thread == NONE)
        thread = add_thread(builder, task.tid, time);
    builder->schedule.threads.items[thread].comm = task.comm;
    return thread;
}

static void add_reason(ScheduleBuilder *builder, uint32_t thread, BlockedReason reason, Nanos since)
{
    reason.since = since;
    VEC_PUSH(builder->schedule.threads.items[thread].reasons, reason);
}

static void leave(ScheduleBuilder *builder, uint32_t thread, const LoggedAt *at, Leaving leaving)
{
    static const uint8_t states[] = {
        [LEAVES_RUNNABLE] = THREAD_RUNNABLE,       [LEAVES_SLEEPING] = THREAD_SLEEPING,
        [LEAVES_BLOCKED] = THREAD_BLOCKED,         [LEAVES_DEAD] = THREAD_UNKNOWN,
        [LEAVES_DEAD_OR_PARKED] = THREAD_SLEEPING, [LEAVES_UNKNOWN] = THREAD_UNKNOWN};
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
           (StateChange){
               .begin = at->time, .detail = DETAIL_PREEMPTED, .cpu = at->cpu, .state = states[leaving]});
    open->dead = leaving == LEAVES_DEAD;
    open->maybe_dead = leaving == LEAVES_DEAD_OR_PARKED;
    open->last_blocked = leaving == LEAVES_BLOCKED ? open->log.pending.begin : UNKNOWN;
    if (leaving == LEAVES_BLOCKED && known(open->early_reason.since))
        add_reason(builder, thread, open->early_reason, open->last_blocked);
    open->early_reason.since = UNKNOWN;
    if (at->tgid > 0 && at->tid == builder->schedule.threads.items[thread].tid)
        builder->schedule.threads.items[thread].tgid = at->tgid;
}

/* The CPU was thought to run another task than the one that it leaves. */
static void withdraw_run(ScheduleBuilder *builder, const LoggedAt *at)
{
    OpenLog *runs = &builder->cpus.items[at->cpu].runs;
    uint32_t thread = runs->pending.detail;
    VEC_PUSH(builder->gaps, (Loss){{runs->pending.begin, at->time}, LOSS_DROPPED, at->cpu, UNKNOWN});
    contradict(runs, &builder->schedule.cpus.items[at->cpu].runs);
    if (runs->pending.state == THREAD_RUNNING && runs_on(builder, thread, at->cpu)) {
        contradict_thread(builder, thread);
        change(builder, thread, (StateChange){.begin = at->time, .state = THREAD_UNKNOWN});
    }
}

void schedule_take_carried(ScheduleBuilder *builder, const CarriedList *facts)
{
    VEC_EACH(const Carried, fact, *facts) {
        if (fact->kind < CARRIED_RUNNING)
            continue;
        bool runs = fact->kind == CARRIED_RUNNING;
        uint16_t number = (uint16_t)fact->cpu;
        uint32_t thread = thread_named(builder, (NamedTask){fact->tid, fact->comm}, fact->when.begin, false);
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

/* The thread goes on as a new one under that id, in the same state. */
static void take_id(ScheduleBuilder *builder, uint32_t thread, int32_t tid, Nanos time)
{
    StateChange state = builder->threads.items[thread].log.pending;
    bool is_running = state.state == THREAD_RUNNING;
    change(builder, thread, (StateChange){.begin = time, .state = THREAD_UNKNOWN});
    builder->threads.items[thread].dead = true;
    uint32_t heir =
        thread_named(builder, (NamedTask){tid, builder->schedule.threads.items[thread].comm}, time, true);
    builder->schedule.threads.items[heir].tgid = tid;
    state.begin = time;
    change(builder, heir, state);
    if (!is_running)
        return;
    builder->cpus.items[state.cpu].tid = tid;
    open_log_change(&builder->cpus.items[state.cpu].runs, &builder->schedule.cpus.items[state.cpu].runs,
                    (StateChange){.begin = time, .detail = heir, .state = THREAD_RUNNING});
}

/* The thread that a CPU is known to run, or NONE. */
static uint32_t running_on(const ScheduleBuilder *builder, uint16_t cpu)
{
    const OpenLog *runs = &builder->cpus.items[cpu].runs;
    bool is_known =
        runs->begun && runs->pending.state == THREAD_RUNNING && runs_on(builder, runs->pending.detail, cpu);
    return is_known ? runs->pending.detail : NONE;
}

void schedule_exec(ScheduleBuilder *builder, const LoggedAt *at, int32_t old_tid, int32_t tid)
{
    if (old_tid != tid && tid > 0 && open_cpu(builder, at->cpu)->tid == old_tid &&
        running_on(builder, at->cpu) != NONE)
        take_id(builder, running_on(builder, at->cpu), tid, at->time);
}

/*
 * exec swaps the two ids long before sched_process_exec is logged, if that is recorded at all. It shows when
 * a CPU's task goes by the id of a thread that has just died, or dies under the id of one that lives on.
 * Returns the id that the CPU's task has in the schedule.
 */
static int32_t follow_exec(ScheduleBuilder *builder, const LoggedAt *at, int32_t tid, bool dies)
{
    uint32_t running = running_on(builder, at->cpu);
    uint32_t named = map_get(&builder->schedule.latest, (uint32_t)tid, 0);
    if (running == NONE || named == NONE || named == running)
        return tid;
    const OpenThread *other = &builder->threads.items[named];
    const StateChange *its = &other->log.pending;
    int32_t own = builder->cpus.items[at->cpu].tid;
    if (other->dead && at->time - its->begin <= LONGEST_EXEC && (at->tgid <= 0 || at->tgid == tid)) {
        take_id(builder, running, tid, at->time);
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
        previous = (NamedTask){cpu->tid, builder->schedule.threads.items[cpu->runs.pending.detail].comm};
    cpu->is_carried = false;
    if (cpu->tid != previous.tid)
        previous.tid = follow_exec(builder, at, previous.tid, leaving == LEAVES_DEAD);
    bool expected = cpu->runs.begun && cpu->tid == previous.tid;
    if (cpu->runs.begun && !expected)
        withdraw_run(builder, at);
    if (previous.tid > 0) {
        uint32_t thread = thread_named(builder, previous, at->time, false);
        const StateChange *now = &builder->threads.items[thread].log.pending;
        /* CPUs' clocks can differ by more than a migration takes. */
        bool moved_on = expected && now->state == THREAD_RUNNING && now->cpu != at->cpu;
        builder->threads.items[thread].met_idle |= next.tid == 0;
        if (!moved_on)
            leave(builder, thread, at, leaving);
    }
    StateChange run = {.begin = at->time, .state = THREAD_SLEEPING};
    if (next.tid > 0) {
        uint32_t thread = thread_named(builder, next, at->time, false);
        OpenThread *open = &builder->threads.items[thread];
        if (open->log.pending.state == THREAD_RUNNING)
            contradict_thread(builder, thread);
        settle_wake_race(builder, thread);
        change(builder, thread, (StateChange){.begin = at->time, .cpu = at->cpu, .state = THREAD_RUNNING});
        open->met_idle |= previous.tid == 0;
        open->early_wakeup = DETAIL_PREEMPTED;
        run = (StateChange){.begin = at->time, .detail = thread, .state = THREAD_RUNNING};
    }
    open_log_change(&cpu->runs, &builder->schedule.cpus.items[at->cpu].runs, run);
    cpu->tid = next.tid;
    cpu->interrupts = 0;
    builder->has_switches = true;
}

/* The idle task only wakes others on behalf of an interrupt, or of another CPU. */
static uint32_t waker_detail(ScheduleBuilder *builder, const LoggedAt *at, int32_t woken, bool surely_in_task)
{
    const OpenCpu *cpu = open_cpu(builder, at->cpu);
    int32_t tid = at->tid < 0 && cpu->runs.begun ? cpu->tid : at->tid;
    bool in_interrupt = at->shows_interrupts ? at->in_interrupt : cpu->interrupts > 0;
    if (tid < 0)
        return DETAIL_WAKER_UNKNOWN;
    if (tid == 0 || tid == woken || in_interrupt)
        return DETAIL_BY_INTERRUPT;
    if (cpu->tid != tid)
        follow_exec(builder, at, tid, false);
    uint32_t waker = map_get(&builder->schedule.latest, (uint32_t)tid, 0);
    if (waker == NONE || builder->threads.items[waker].dead)
        waker = add_thread(builder, tid, at->time);
    if (at->tgid > 0)
        builder->schedule.threads.items[waker].tgid = at->tgid;
    return detail_of_waker(waker, surely_in_task || at->shows_interrupts || builder->has_interrupt_events);
}

void schedule_wakeup(ScheduleBuilder *builder, const LoggedAt *at, WakeupStage stage, NamedTask woken,
                     uint16_t target_cpu)
{
    builder->schedule.has_wakeups |= stage != WAKEUP_OF_NEWBORN;
    if (woken.tid <= 0)
        return;
    uint32_t detail = waker_detail(builder, at, woken.tid, stage == WAKEUP_OF_NEWBORN);
    uint32_t thread = thread_named(builder, woken, at->time, stage == WAKEUP_OF_NEWBORN);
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
    change(builder, thread, (StateChange){at->time, detail, target_cpu, THREAD_RUNNABLE});
    open->waking = stage == WAKEUP_BEGUN;
}

void schedule_off_cpu(ScheduleBuilder *builder, Nanos time, NamedTask task, Leaving leaving)
{
    uint32_t thread = map_get(&builder->schedule.latest, (uint32_t)task.tid, 0);
    if (leaving == LEAVES_DEAD && (thread == NONE || builder->threads.items[thread].dead))
        return;
    thread = thread_named(builder, task, time, false);
    StateChange now = builder->threads.items[thread].log.pending;
    StateChange to = {time, DETAIL_WAKER_UNKNOWN, now.cpu,
                      leaving == LEAVES_RUNNABLE   ? THREAD_RUNNABLE
                      : leaving == LEAVES_SLEEPING ? THREAD_SLEEPING
                      : leaving == LEAVES_BLOCKED  ? THREAD_BLOCKED
                                                   : THREAD_UNKNOWN};
    bool was_displaced =
        builder->threads.items[thread].log.begun && now.state == THREAD_UNKNOWN && now.begin == time;
    if (to.state != THREAD_RUNNABLE || was_displaced)
        to.detail = DETAIL_PREEMPTED;
    if (to.state != now.state)
        change(builder, thread, to);
    builder->threads.items[thread].dead = leaving == LEAVES_DEAD;
    builder->schedule.has_wakeups = true;
}

/* Most kernels log it as the thread is woken, and some as it is about to block. */
void schedule_blocked_reason(ScheduleBuilder *builder, int32_t tid, BlockedReason reason)
{
    uint32_t thread = map_get(&builder->schedule.latest, (uint32_t)tid, 0);
    if (thread == NONE)
        return;
    OpenThread *open = &builder->threads.items[thread];
    if (open->log.pending.state == THREAD_RUNNING)
        open->early_reason = reason;
    else if (known(open->last_blocked))
        add_reason(builder, thread, reason, open->last_blocked);
}

void schedule_interrupt(ScheduleBuilder *builder, uint16_t cpu, bool enters, bool is_hardware)
{
    OpenCpu *open = open_cpu(builder, cpu);
    if (enters)
        open->interrupts++;
    else if (open->interrupts)
        open->interrupts--;
    builder->has_interrupt_events |= is_hardware;
}

void schedule_frequency(ScheduleBuilder *builder, uint16_t cpu, Nanos time, uint32_t kilohertz)
{
    open_cpu(builder, cpu);
    state_log_add(&builder->schedule.cpus.items[cpu].frequency,
                  (StateChange){.begin = time, .detail = kilohertz, .state = THREAD_RUNNING});
}

void schedule_idle(ScheduleBuilder *builder, uint16_t cpu, Nanos time, int32_t state)
{
    open_cpu(builder, cpu);
    state_log_add(&builder->schedule.cpus.items[cpu].idle,
                  (StateChange){.begin = time,
                                .detail = (uint32_t)MAX(state, 0),
                                .state = state < 0 ? THREAD_RUNNING : THREAD_SLEEPING});
}
