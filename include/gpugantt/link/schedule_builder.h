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
    bool shows_interrupts, in_interrupt, in_softirq;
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
    OpenLog log;
    const char *comm; /* the last name that a switch or a wake-up gave; NULL before the first */
    /* A sched_waking that found it still on its CPU: its detail, else DETAIL_PREEMPTED; and its time. */
    uint32_t early_wakeup;
    Nanos early_wakeup_time;
    bool waking; /* runnable since a sched_waking */
    bool dead, maybe_dead;
    bool met_idle; /* a switch between it and the idle task was logged, so no filter by pid leaves it out */
    bool has_open_reason;     /* the reason of its last sleep is still to be told, or was only told in part */
    uint8_t stalls;           /* how deep it is in reclaim and compaction */
    bool has_slept;           /* its last switch-out began a sleep, and it has not run since */
    SleepReason early_reason; /* logged just before it blocks */
    const char *stopper;      /* who sent the stop signal that is in force */
    Nanos last_sleep, sleep_before; /* when its last two began */
    Nanos stalled_since;
    const char *stall;
    uint32_t call; /* its innermost with no reply, plus one */
} OpenThread;

typedef enum { LEVEL_HARDIRQ, LEVEL_SOFTIRQ, LEVEL_FUNCTION } InterruptLevel;

/* A handler or a softirq, or a function that one of them calls. */
typedef struct {
    InterruptLevel level;
    WakingInterrupt what;
} OpenInterrupt;

enum { DEEPEST_INTERRUPT = 6 };

typedef struct {
    OpenLog runs;
    int32_t tid;     /* running now, once `runs` has begun */
    bool is_carried; /* and no switch has come since */
    uint8_t depth;
    OpenInterrupt interrupts[DEEPEST_INTERRUPT];
    KeyedVec handlers; /* time -> label, since the outermost began */
    Nanos completed;   /* when it last completed a request to storage, if `device` is set */
    const char *device;
} OpenCpu;

/* A cgroup that was frozen. */
typedef struct {
    const char *path, *freezer;
    Nanos since;
} Freeze;

enum { RECENT_THREADS = 4096 };

typedef struct {
    Trace *trace;
    Schedule schedule;
    VEC(OpenThread) threads;
    uint32_t recent_threads[RECENT_THREADS]; /* a direct-mapped cache, indexed by tid % RECENT_THREADS */
    IndexVec open_threads;                   /* those that have had a state since the last gap */
    Map label_places, reason_places;
    Map names;      /* a driver's key -> the label or the reason that it has worked out for that */
    Map unfinished; /* the calls and work items that are on their way, by their ids */
    VEC(Freeze) freezes;
    Freeze thawed; /* the last; `thawer` wakes its threads one after another, and `thawing` is when it last
                      did */
    int32_t thawer;
    Nanos thawing;
    const char
        *device; /* the last to complete a request, at `device_seen`; no other has since `device_alone` */
    Nanos device_seen, device_alone;
    VEC(OpenCpu) cpus;
    VEC(Loss) gaps; /* in which a CPU must have switched unseen */
    Nanos end;      /* of all states, once it is being built */
    bool has_switches, has_interrupt_events;
} ScheduleBuilder;

static inline OpenCpu *open_cpu(ScheduleBuilder *builder, uint16_t cpu)
{
    VEC_COVER(builder->cpus, cpu);
    VEC_COVER(builder->schedule.cpus, cpu);
    return &builder->cpus.items[cpu];
}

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
uint32_t schedule_known_thread(const ScheduleBuilder *builder, int32_t tid, Nanos time); /* or NONE */
uint32_t schedule_any_thread(ScheduleBuilder *builder, int32_t tid,
                             Nanos time); /* that any event has named */
uint32_t schedule_logger(ScheduleBuilder *builder,
                         const LoggedAt *at); /* NONE for the idle task, or an unknown one */

/* schedule_interrupts.c. An interrupt counts once its exit has come, so one whose exit is not recorded does
 * not. */
void schedule_enter_interrupt(ScheduleBuilder *builder, const LoggedAt *at, OpenInterrupt interrupt);
void schedule_exit_interrupt(ScheduleBuilder *builder, const LoggedAt *at, InterruptLevel level);
void schedule_memory_stall(ScheduleBuilder *builder, const LoggedAt *at, const char *what); /* NULL ends it */

/* schedule_sleeps.c */
/* Of the sleep that it is in or has just been woken from; with `may_be_early`, or of the one that it is about
 * to begin. */
void schedule_sleep_reason(ScheduleBuilder *builder, uint32_t thread, SleepReason reason, bool may_be_early);
void schedule_request_completed(ScheduleBuilder *builder, const LoggedAt *at, const char *device);
void schedule_stop_signal(ScheduleBuilder *builder, const LoggedAt *at, int32_t tid, bool stops);
void schedule_freeze(ScheduleBuilder *builder, const LoggedAt *at, const char *path, bool freezes);
void explain_sleep(ScheduleBuilder *builder, uint32_t thread); /* that has just begun */
void explain_wakeup(ScheduleBuilder *builder, const LoggedAt *at,
                    uint32_t thread); /* which is still asleep */

/* schedule_handoffs.c. The ids are the kernel's. */
void schedule_work_queued(ScheduleBuilder *builder, const LoggedAt *at, uint64_t id);
void schedule_work_begun(ScheduleBuilder *builder, const LoggedAt *at, uint64_t id, WorkItem item);
void schedule_call_made(ScheduleBuilder *builder, const LoggedAt *at, uint64_t id, int32_t process,
                        uint32_t code);
void schedule_call_received(ScheduleBuilder *builder, const LoggedAt *at, uint64_t id);
void schedule_call_answered(ScheduleBuilder *builder, const LoggedAt *at, int32_t client);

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
