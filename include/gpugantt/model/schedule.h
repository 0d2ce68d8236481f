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
 * Switches can be half of a trace, so they are not part of a Trace. A Schedule is a value of its own that is
 * made on request (schedule_read.h), and is only read afterwards, from any thread. Its strings are the
 * trace's. Its threads have numbers of their own, since most of them are in no Trace; `thread` below is
 * always such a number. A zeroed Schedule is empty. Queries are O(log n) unless they say otherwise.
 */
#ifndef GPUGANTT_MODEL_SCHEDULE_H
#define GPUGANTT_MODEL_SCHEDULE_H

#include "gpugantt/model/state_log.h"
#include "gpugantt/model/trace.h"

extern const char *const thread_state_names[THREAD_STATE_COUNT]; /* "running", ... "unknown" */

#define NO_CPU (-1)

typedef struct {
    Nanos since;          /* when the blocked slice began */
    const char *function; /* NULL when the trace has only an address */
    bool in_io;
} BlockedReason;

typedef struct {
    int32_t tid, tgid; /* the tgid is NO_PID when unknown */
    const char *comm;  /* the last name that a switch or a wake-up gave; never NULL */
    Interval seen;     /* from its first event until it died, or the schedule ends */
    uint32_t in_trace; /* the same thread among the trace's; NONE when it has no jobs, marks or task events */
    uint32_t earlier;  /* the thread that had its id before, or NONE */
    uint32_t generation, far; /* how many had it before; and the one whose generation lacks the lowest bit */
    StateLog states;
    VEC(BlockedReason) reasons;
} ScheduledThread;

typedef struct {
    StateLog runs;      /* running: a thread, which is the detail; sleeping: the idle task */
    StateLog frequency; /* running: the detail is in kHz */
    StateLog idle;      /* sleeping: in the idle state that the detail numbers; running: out of it */
} ScheduledCpu;

typedef struct Schedule {
    Interval range;               /* what was read, within the trace */
    VEC(ScheduledThread) threads; /* in order of appearance; without the idle task */
    VEC(ScheduledCpu) cpus;       /* by number; one that logged nothing has empty logs */
    Map latest;                   /* tid -> the last thread to have it */
    /* Without wake-ups, a thread seems asleep until it runs: runnable time is a lower bound. Say so. */
    bool has_wakeups;
} Schedule;

void schedule_free(Schedule *schedule);

/* Who had the id at that instant, or else was next to have it; NONE when no event names it. */
uint32_t schedule_find(const Schedule *schedule, int32_t tid, Nanos time);
/* The same for one of the trace's threads, such as a job's owner or a span's thread, which may be NONE. */
uint32_t schedule_find_thread(const Schedule *schedule, const Trace *trace, uint32_t in_trace, Nanos time);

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
    bool preempted; /* runnable because it lost its CPU, and not because it was woken */
    /* The wake-up that began a runnable slice, or that ended a sleeping, blocked or unknown one. */
    WakeKind wake;
    uint32_t waker; /* NONE unless the kind names a thread */
    /* Of a blocked one, from sched_blocked_reason: the kernel function or NULL, and whether it waits for I/O.
     */
    const char *reason;
    bool in_io;
} StateSlice;

/*
 * For NONE, the state is unknown. To walk backwards, ask next for `when.begin - 1`: on this thread, or on the
 * waker for the end of a sleep.
 */
StateSlice thread_state_at(const Schedule *schedule, uint32_t thread, Nanos time);
/* The same, and quicker where many questions fall close together. A reader serves one schedule. */
StateSlice thread_state_near(const Schedule *schedule, uint32_t thread, Nanos time, StateReader *reader);
StateTimes thread_times(const Schedule *schedule, uint32_t thread, Interval range);

/* Walks forwards in O(1) a step. Slices come whole, not cut to the range; those of no length are left out. */
typedef struct {
    const ScheduledThread *thread; /* NULL on a CPU's walk */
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

/* A value, and for how long it held. */
typedef struct {
    Interval when;
    int64_t value; /* UNKNOWN before the first event that gives it, and after lost data */
} CpuLevel;

CpuLevel cpu_frequency_at(const Schedule *schedule, int32_t cpu, Nanos time); /* in kHz */
CpuLevel cpu_idle_state_at(const Schedule *schedule, int32_t cpu,
                           Nanos time); /* from 0; -1 when it is awake */

/* How a runnable thread's detail is packed; for the schedule's builder and its queries. */
enum { DETAIL_PREEMPTED, DETAIL_WAKER_UNKNOWN, DETAIL_BY_INTERRUPT, DETAIL_FIRST_WAKER };

static inline uint32_t detail_of_waker(uint32_t thread, bool certain)
{
    return DETAIL_FIRST_WAKER + 2 * thread + certain;
}

#endif
