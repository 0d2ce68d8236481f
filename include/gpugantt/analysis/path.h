/*
 * The critical path of a thread or a job over a stretch of time. A step is one actor in one kind of wait.
 * Where it waits on another actor, that one's steps follow it and tile its time:
 *
 *   game     |-- running --|---------- woken by loader ----------|-- running --|    depth 0
 *   loader                 |------ runnable ------|-- running ---|                  depth 1
 *
 * So the steps at depth 0 tile the stretch, and so do the leaves, which wait on nobody.
 */
#ifndef GPUGANTT_ANALYSIS_PATH_H
#define GPUGANTT_ANALYSIS_PATH_H

#include "gpugantt/model/trace.h"

typedef enum {
    PATH_CPU,       /* a thread computes */
    PATH_RUNNABLE,  /* or waits for a CPU */
    PATH_BLOCKED,   /* or for another thread */
    PATH_IO,        /* or for storage */
    PATH_STARVED,   /* a job is ready while the driver's thread cannot get a CPU */
    PATH_GPU,       /* the process's own jobs run */
    PATH_OTHERS,    /* another process's do */
    PATH_DISPLAY,   /* the display has a frame that is ready */
    PATH_SLEEP,     /* a thread waits for a timer of its own */
    PATH_IRQ,       /* an interrupt has its CPU */
    PATH_MEMORY,    /* it reclaims or compacts, or waits for a page */
    PATH_THROTTLED, /* its cgroup's CPU quota is used up */
    PATH_STOPPED,   /* a signal, a debugger or the freezer has stopped it */
    PATH_PACING,    /* nothing is slow, but a limiter is out of step with the display */
    PATH_UNKNOWN,
    PATH_CAUSE_COUNT,
} PathCause;

extern const char *const path_cause_names[PATH_CAUSE_COUNT];

/* A job, or where that is NONE, a thread. Nothing is known of an actor that is neither. */
typedef struct {
    uint32_t thread, job;
} Actor;

#define THREAD_ACTOR(index) ((Actor){(index), NONE})
#define JOB_ACTOR(index) ((Actor){NONE, (index)})
#define NO_ACTOR ((Actor){NONE, NONE})

typedef struct WaitType WaitType;

typedef struct {
    Interval when;
    const WaitType *type;
    Actor who;         /* a job's step also has its owner's thread, or the driver's that holds it up */
    Actor on;          /* NO_ACTOR for a leaf */
    ThreadState state; /* unknown unless the step is a thread's */
    uint32_t parent;   /* the step that waits on this one's actor; NONE at depth 0 */
    uint16_t depth;
    bool is_inferred; /* no event states its type or its hand-off */
} Step;

typedef VEC(Step) Path; /* the latest first, and each before those that it waits on */

static inline bool step_is_leaf(const Step *step)
{
    return step->on.thread == NONE && step->on.job == NONE;
}

typedef enum { PLACE_THREAD, PLACE_JOB, PLACE_ELSEWHERE } WaitPlace;

typedef struct Moment Moment;

/* A kind of wait: a file in src/analysis/waits/, and a row in its table.c. */
struct WaitType {
    const char *name;
    PathCause cause; /* unknown for a hand-off that only leads to a cause */
    WaitPlace place;
    /*
     * Whether the actor waits so at the moment. The step comes with all that the earlier types left of its
     * time. Whatever the answer, a type moves the step's begin up to where that answer last changed.
     */
    bool (*at)(const Moment *moment, Step *step);
    const char *(*culprit)(const Trace *trace, const Step *step); /* may be NULL, and may return it */
    /*
     * Its sentence: the subject, the verb, the time, the object and the culprit. The actor's name is the
     * subject where there is none, and ends one that ends in a space.
     */
    const char *subject, *verb, *object, *before_culprit;
    /* The call, the lock or the like, and what joins that to its sentence. It may be NULL, and may return it.
     */
    const char *(*about)(const Trace *trace, const Step *step);
    const char *before_about;
    const char *state;         /* one word; NULL for the thread's state */
    const char *events_needed; /* "system:event|...": those that could explain an unknown one */
    const char *question;      /* that they would answer: "whether it ..." */
    bool may_be_idle;          /* the actor may have had nothing to do */
    bool is_same_work;         /* the hand-off is to whoever made the actor */
    bool is_blameless;
};

extern const WaitType irq_wait, memory_wait, held_cpu_wait, running_wait, birth_wait, throttled_wait,
    idle_cpu_wait, starved_work_wait, runqueue_wait, stopped_wait, frozen_wait, fence_wait, io_wait,
    journal_wait, job_end_wait, unlogged_fence_wait, binder_wait, monitor_wait, lock_wait, timer_wait,
    kernel_timer_wait, likely_io_wait, wakeup_wait, kernel_wait, sleep_wait, unseen_wait;
extern const WaitType enqueue_wait, signal_wait, executing_wait, dependency_wait, latency_wait, block_wait,
    starved_wait, untraced_fence_wait, idle_block_wait;

/* The thread is asleep, and waits for nobody. */
static inline bool step_is_sleep(const Step *step)
{
    return step->type == &sleep_wait || step->type == &timer_wait;
}

static inline bool step_awaits_cpu(const Step *step)
{
    return step->type->cause == PATH_RUNNABLE || step->type->cause == PATH_STARVED;
}

Path critical_path(const Trace *trace, Actor last, Interval range); /* the caller frees it */
Path own_steps(const Trace *trace, Actor actor, Interval range);    /* likewise, only those at depth 0 */
Step step_at(const Trace *trace, Actor actor, Nanos time); /* the one that holds an instant, up to that */

/* The state of its thread in which it begins. */
static inline StateSlice slice_of_step(const Trace *trace, const Step *step)
{
    return thread_state_at(&trace->schedule, step->who.thread, step->when.begin);
}

/* Who is behind a step: its thread, who woke it, who had its CPU, or its function. NULL when unknown. */
const char *step_culprit(const Trace *trace, const Step *step);
const char *step_about(const Trace *trace, const Step *step);   /* NULL for nothing */
uint32_t step_cpu_holder(const Trace *trace, const Step *step); /* of a wait for a CPU; else NONE */
const char *thread_name_at(const Trace *trace, uint32_t thread, Nanos time); /* NULL for NONE */

#endif
