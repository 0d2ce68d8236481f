/*
 * What the threads did on the CPUs. A thread is
 *
 *   running   from a switch to it until the next from it, interrupts that it takes included;
 *   runnable  from being preempted, or from the first wake-up that finds it off the CPU, until it runs;
 *   blocked   from leaving the CPU in state D until such a wake-up, or until it runs if none was logged;
 *   sleeping  the same from any other live state;
 *   unknown   before the first event that names it, after it died, and from where events are lost that could
 *             have changed its state until the next that names it.
 *
 * Switches can be half of a trace, so a trace's schedule is empty unless it was asked for (session/states.h).
 * Threads are the trace's. A zeroed Schedule is empty. Queries are O(log n) unless they say otherwise.
 */
#ifndef GPUGANTT_MODEL_SCHEDULE_H
#define GPUGANTT_MODEL_SCHEDULE_H

#include "gpugantt/base/map.h"
#include "gpugantt/model/coverage.h"
#include "gpugantt/model/reasons.h"
#include "gpugantt/model/state_log.h"

extern const char *const thread_state_names[THREAD_STATE_COUNT]; /* "running", ... "unknown" */

#define NO_CPU (-1)

/* What drivers say of a CPU or a thread beside its state. Each interval has a number, or a label. */
typedef enum {
    CPU_FREQUENCY,       /* in kHz */
    CPU_IDLE_STATE,      /* from 1; 0 while it is awake */
    CPU_INTERRUPT,       /* the label of the innermost handler, softirq or function */
    CPU_QUOTA_REFILL,    /* one begins whenever any cgroup's quota is refilled; all are CPU 0's */
    THREAD_INTERRUPTED,  /* as CPU_INTERRUPT, while it has the CPU */
    THREAD_MEMORY_STALL, /* the label of the reclaim or the compaction that it is in */
    THREAD_WORK_ITEM,    /* the place of the last that it began */
    THREAD_CALL,         /* the place of the last that it made, or went back to */
    /* These begin with the sleep that they describe. */
    THREAD_SLEEP_REASON,  /* its place */
    THREAD_SLEEP_CULPRIT, /* the label of a device, or of who stopped it */
    THREAD_SLEEP_END,     /* the interrupt that ended it: label * INTERRUPT_SOURCE_COUNT + source */
    INTERVAL_KIND_COUNT,
} IntervalKind;

static inline bool is_cpu_interval(IntervalKind kind)
{
    return kind < THREAD_INTERRUPTED;
}

typedef VEC(StateLog) StateLogs; /* by thread or CPU, as far as the last that has any */

typedef struct {
    Interval range;       /* of the trace */
    Coverage unread;      /* the stretches that were not asked for; all states are unknown there */
    _Atomic bool *lacked; /* with those: set by any answer that reading them could change */
    StateLogs threads;    /* empty where the trace has no switches */
    StateLogs cpus;       /* running: a thread, which is the detail; sleeping: the idle task */
    StateLogs intervals[INTERVAL_KIND_COUNT]; /* running: within one, whose value is the detail */
    VEC(const char *) labels;
    VEC(SleepReason) reasons;
    VEC(WorkItem) work_items;
    VEC(Call) calls;
    Int64Vec top_frequencies; /* by CPU, in kHz; 0 where there is none */
    /* Without wake-ups, a thread seems asleep until it runs: runnable time is a lower bound. Say so. */
    bool has_wakeups;
    bool has_completions; /* of requests to storage */
    bool is_whole;        /* it was read, and nothing is unread */
} Schedule;

void schedule_free(Schedule *schedule);
const StateLog *state_log_of(const StateLogs *logs, uint32_t owner); /* an empty one where there is none */
/* From a thread's first state until it died, or the schedule ends. It ends before it begins if there is none.
 */
Interval thread_known(const Schedule *schedule, uint32_t thread);

typedef enum {
    WAKE_UNSEEN,       /* no wake-up was logged, or not by whom */
    WAKE_BY_INTERRUPT, /* a timer, a device, or another CPU's request: whoever was running is a bystander */
    WAKE_BY_THREAD,
    WAKE_PERHAPS_BY_THREAD, /* logged in that thread, by a trace that does not show interrupts */
} WakeKind;

/* One stretch of a thread in one state. */
typedef struct {
    Interval when; /* an unknown one may reach the ends of ALL_TIME */
    ThreadState state;
    /* Running: where. Runnable: whose queue it joined, and where it then ran, if it did. Else NO_CPU. */
    int32_t cpu, next_cpu;
    bool preempted;  /* runnable because it lost its CPU, and not because it was woken */
    bool is_stopped; /* sleeping because of a signal, a debugger or the freezer */
    bool is_frozen;
    /* The wake-up that began a runnable slice, or that ended a sleeping, blocked or unknown one. */
    bool by_softirq;
    WakeKind wake;
    uint32_t waker;     /* NONE unless the kind names a thread */
    SleepReason reason; /* of a blocked one; sleep_reason() has a sleeping one's */
} StateSlice;

/*
 * For NONE, the state is unknown. To walk backwards, ask next for `when.begin - 1`: on this thread, or on the
 * waker for the end of a sleep.
 */
StateSlice thread_state_at(const Schedule *schedule, uint32_t thread, Nanos time);
/* The same, and quicker where many questions fall close together. A reader serves one schedule. */
StateSlice thread_state_near(const Schedule *schedule, uint32_t thread, Nanos time, StateReader *reader);
/* Its latest sleep, in state S, that ends within the range; else an unknown slice. O(the slices since). */
StateSlice thread_last_sleep(const Schedule *schedule, uint32_t thread, Interval range);
StateTimes thread_times(const Schedule *schedule, uint32_t thread, Interval range);

/* Walks forwards in O(1) a step. Slices come whole, not cut to the range; those of no length are left out. */
typedef struct {
    const Schedule *schedule;
    uint32_t thread; /* NONE on a CPU's walk */
    StateCursor cursor;
    Interval rest;
} ScheduleWalk;

ScheduleWalk thread_walk(const Schedule *schedule, uint32_t thread, Interval range);
bool thread_walk_next(ScheduleWalk *walk, StateSlice *slice);
/* The next in that known state and of that length, skipping stretches that cannot hold one. */
bool thread_walk_next_long(ScheduleWalk *walk, ThreadState state, Nanos longer_than, StateSlice *slice);

typedef enum { CPU_BUSY, CPU_IDLE, CPU_UNKNOWN } CpuActivity;

/* One stretch of a CPU between two switches. */
typedef struct {
    Interval when;
    CpuActivity activity;
    uint32_t thread; /* NONE unless it is busy */
} CpuRun;

typedef struct {
    Nanos busy, idle, unknown;
} CpuTimes;

/* Any `cpu` may be given: one that is not in the schedule, such as NO_CPU, is unknown throughout. */
CpuRun cpu_run_at(const Schedule *schedule, int32_t cpu, Nanos time);
CpuTimes cpu_times(const Schedule *schedule, int32_t cpu, Interval range);
/* Both of those, for ranges that follow each other. The sweep is zeroed at first, and serves one CPU. */
CpuTimes cpu_sweep(const Schedule *schedule, int32_t cpu, Interval range, StateSweep *sweep, CpuRun *middle);
ScheduleWalk cpu_walk(const Schedule *schedule, int32_t cpu, Interval range);
bool cpu_walk_next(ScheduleWalk *walk, CpuRun *run);

typedef struct {
    uint32_t thread;
    Nanos time;
} CpuShare;

typedef VEC(CpuShare) CpuShares;

/* Who ran there within the range, the longest first. O(log n + the switches within). The caller frees it. */
CpuShares cpu_shares(const Schedule *schedule, int32_t cpu, Interval range);

typedef struct {
    Interval when;
    int64_t value; /* UNKNOWN between intervals, and after lost data */
} IntervalValue;

IntervalValue interval_at(const Schedule *schedule, IntervalKind kind, uint32_t owner, Nanos time);
const char *label_at(const Schedule *schedule, IntervalKind kind, uint32_t owner, Nanos time); /* or NULL */
Nanos interval_time(const Schedule *schedule, IntervalKind kind, uint32_t owner,
                    Interval range); /* within any */
/* Frequencies hold from long before a stretch, so whoever needs them needs the whole schedule. */
bool schedule_has_frequencies(const Schedule *schedule);
int64_t schedule_top_frequency(const Schedule *schedule); /* of any CPU, in kHz; or 0 */

/* Of a thread's sleep, or of the time that it is blocked. */
SleepReason sleep_reason(const Schedule *schedule, uint32_t thread, const StateSlice *sleep);
const char *sleep_culprit(const Schedule *schedule, uint32_t thread, const StateSlice *sleep); /* or NULL */
WakingInterrupt waking_interrupt(const Schedule *schedule, uint32_t thread, const StateSlice *sleep);
/* These two give NULL for none. */
const WorkItem *work_item_at(const Schedule *schedule, uint32_t worker, Nanos time);
const Call *call_awaited(const Schedule *schedule, uint32_t client, const StateSlice *sleep);

/* How a runnable thread's detail is packed; for the schedule's builder and its queries. */
enum { DETAIL_PREEMPTED, DETAIL_WAKER_UNKNOWN, DETAIL_BY_INTERRUPT, DETAIL_BY_SOFTIRQ, DETAIL_FIRST_WAKER };
enum { DETAIL_STOPPED = 1, DETAIL_FROZEN }; /* a sleeping thread's */

static inline uint32_t detail_of_waker(uint32_t thread, bool certain)
{
    return DETAIL_FIRST_WAKER + 2 * thread + certain;
}

#endif
