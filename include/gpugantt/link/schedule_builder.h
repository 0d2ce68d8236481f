/* Makes a trace's schedule from events that come in order of time. Zeroed but for its trace, it has seen
 * none. */
#ifndef GPUGANTT_LINK_SCHEDULE_BUILDER_H
#define GPUGANTT_LINK_SCHEDULE_BUILDER_H

#include "gpugantt/model/trace.h"

/* A task as an event names it. The idle task's id is 0. */
typedef struct {
    int32_t tid;
    const char *comm; /* interned */
} NamedTask;

/* What becomes of a thread that leaves its CPU. */
typedef enum {
    LEAVES_RUNNABLE,
    LEAVES_SLEEPING,
    LEAVES_STOPPED, /* by a signal or a debugger */
    LEAVES_BLOCKED,
    LEAVES_DEAD,
    LEAVES_DEAD_OR_PARKED, /* one bit has meant both */
    LEAVES_UNKNOWN,
} Leaving;

/* Where and when an event was logged. */
typedef struct {
    Nanos time;
    uint16_t cpu;
    int32_t tid, tgid; /* of the task that was running; 0 or less when unknown */
    bool shows_interrupts, in_interrupt;
} LoggedAt;

/* sched_waking is logged by the waker; sched_wakeup follows, perhaps on the CPU of the woken. */
typedef enum { WAKEUP_BEGUN, WAKEUP_DONE, WAKEUP_OF_NEWBORN } WakeupStage;

/* A log's last change is held back, since the next event may show that it did not last. */
typedef struct {
    StateChange pending;
    bool begun;
    IndexVec contradicted; /* the changes that something ended unseen, in order */
} OpenLog;

typedef struct {
    const char *function; /* interned, as it was logged; may be NULL */
    bool in_io, is_given;
} BlockedReason;

typedef struct {
    OpenLog log;
    const char *comm; /* the last name that a switch or a wake-up gave; NULL before the first */
    /* A sched_waking that found it still on its CPU: its detail, else DETAIL_PREEMPTED; and its time. */
    uint32_t early_wakeup;
    Nanos early_wakeup_time;
    bool waking; /* runnable since a sched_waking */
    bool dead, maybe_dead;
    bool met_idle; /* a switch between it and the idle task was logged, so no filter by pid leaves it out */
    Nanos last_blocked; /* when the slice began that its last switch-out made, if blocked; else UNKNOWN */
    BlockedReason early_reason; /* logged just before it blocks */
} OpenThread;

typedef struct {
    OpenLog runs;
    int32_t tid;         /* running now, once `runs` has begun */
    bool is_carried;     /* and no switch has come since */
    uint32_t interrupts; /* how deep in them it is, by their entry and exit events */
} OpenCpu;

typedef struct {
    Trace *trace;
    Schedule schedule;
    VEC(OpenThread) threads;
    IndexVec open_threads; /* those that have had a state since the last gap */
    Map label_places;
    VEC(OpenCpu) cpus;
    VEC(Loss) gaps; /* in which a CPU must have switched unseen */
    Nanos end;      /* of all states, once it is being built */
    bool has_switches, has_interrupt_events;
} ScheduleBuilder;

void schedule_take_carried(ScheduleBuilder *builder);          /* before any event */
void schedule_skip(ScheduleBuilder *builder, Interval unread); /* its events will not come */
uint32_t schedule_running_on(const ScheduleBuilder *builder,
                             uint16_t cpu); /* NONE unless a thread is known to */
void schedule_switch(ScheduleBuilder *builder, const LoggedAt *at, NamedTask previous, Leaving leaving,
                     NamedTask next);
void schedule_wakeup(ScheduleBuilder *builder, const LoggedAt *at, WakeupStage stage, NamedTask woken,
                     uint16_t target_cpu);
/* For kernels that log states: the thread leaves its CPU, if it has one, for the state that `leaving` leads
 * to. */
void schedule_off_cpu(ScheduleBuilder *builder, Nanos time, NamedTask task, Leaving leaving);
/* A thread that is not its process's leader takes the leader's id in exec. */
void schedule_exec(ScheduleBuilder *builder, const LoggedAt *at, int32_t old_tid, int32_t tid);
void schedule_blocked_reason(ScheduleBuilder *builder, Nanos time, int32_t tid, BlockedReason reason);
void schedule_interrupt(ScheduleBuilder *builder, uint16_t cpu, bool enters, bool is_hardware);

/* For any driver. An interval lasts until the next of its kind and owner; with an UNKNOWN value, it only ends
 * the last. */
void schedule_add_interval(ScheduleBuilder *builder, IntervalKind kind, uint32_t owner, Nanos time,
                           int64_t value);
uint32_t schedule_label(ScheduleBuilder *builder, const char *interned); /* as an interval's value */

/* Ends what is open, withdraws what the trace's losses put in doubt, and gives the trace the result. */
void schedule_build(ScheduleBuilder *builder);
/* Withdraws what further losses put in doubt. */
void schedule_withdraw(Schedule *schedule, const Loss *losses, size_t count);
void schedule_builder_free(ScheduleBuilder *builder);

#endif
