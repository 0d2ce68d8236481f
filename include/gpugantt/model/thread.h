/*
 * The threads that a trace names. A thread is an id for one lifetime: a rename leaves it the same thread, and
 * an id that is used again after an exit is another. What threads did on the CPUs is in schedule.h.
 */
#ifndef GPUGANTT_MODEL_THREAD_H
#define GPUGANTT_MODEL_THREAD_H

#include "gpugantt/base/map.h"
#include "gpugantt/base/nanos.h"

#define NO_PID (-1)
/* Ids from here up stand in for those of threads whose id on the host is unknown. */
#define FIRST_STAND_IN_TID 2100000000

static inline int64_t tid_or_unknown(int32_t tid)
{
    return tid < 0 || tid >= FIRST_STAND_IN_TID ? UNKNOWN : tid;
}

typedef struct Trace Trace;

typedef struct {
    Nanos since;
    const char *comm;
} ThreadName;

/* What says which process a thread is in; a later one overrules an earlier. */
typedef enum {
    PROCESS_UNKNOWN,
    PROCESS_CLAIMED, /* by the thread, in a marker: wrong inside a pid namespace */
    PROCESS_CERTAIN, /* by the kernel */
} ProcessEvidence;

typedef struct {
    int32_t pid;
    int32_t tgid;             /* its process; NO_PID when unknown. Valid once the trace is finished */
    const char *comm;         /* its last name; NULL when unknown */
    const char *command;      /* of a main thread: its process's name in full, where the trace has it */
    Interval life;            /* as ALL_TIME at an end that the trace does not show */
    uint32_t earlier, later;  /* the threads that had its id before and after, or NONE */
    uint32_t generation, far; /* how many had it before; and the one whose generation lacks the lowest bit */
    uint32_t creator;         /* the thread of its process that made it, or NONE */
    uint32_t forker;          /* of a main thread: the one that forked its process, or NONE */
    bool is_placed;           /* it was born into a cgroup of its maker's choice, and not into that one's */
    /* The rest is for threads.c. */
    VEC(ThreadName) cgroups; /* the paths of those that it was seen in or moved to, in no order */
    VEC(ThreadName) names;   /* in order; the first also holds before its time */
    uint32_t kin;            /* the thread of its process that keeps the tgid for all: often itself */
    ProcessEvidence evidence;
    bool renamed;   /* the kernel logs its names, so those from the kernel's cache of names are ignored */
    bool gone;      /* it can log nothing more */
    bool is_linked; /* an event that is always read refers to it */
    bool took_id;   /* of its process's leader, in an exec that is yet to be logged */
} Thread;

/* A rename that does not say whose it is. */
typedef struct {
    uint32_t writer;
    const char *old_comm;
    ThreadName name;
} BlindRename;

typedef struct {
    Thread *items; /* a vector */
    size_t count, capacity;
    Map latest;                     /* pid -> the last thread to have it */
    VEC(BlindRename) blind_renames; /* in order; threads_complete_names() finds their threads */
} Threads;

/* Building, in order of time. Names are interned, or NULL. */

/* Finds or adds the thread that has this id now, and notes its name. */
uint32_t thread_seen(Trace *trace, int32_t pid, const char *comm, Nanos time);
uint32_t thread_born(Trace *trace, int32_t pid, const char *comm, Nanos time); /* always a new one */
/* These two are for the scheduler's events, which may be read after all others. */
uint32_t thread_holding(Trace *trace, int32_t pid, Nanos time);       /* finds or adds it */
uint32_t thread_succeeded(Trace *trace, uint32_t thread, Nanos time); /* its id is another's by then */
/* Unless a surer name is known. A final one is what it was called as it died. */
void thread_named(Trace *trace, uint32_t thread, const char *comm, bool is_final);
void thread_renamed(Trace *trace, uint32_t thread, const char *old_comm, ThreadName name);
/* A thread that exits still runs for a moment, and may log events; one that is `gone` does not. */
void thread_exited(Trace *trace, uint32_t thread, Nanos time, bool gone);
void thread_set_process(Trace *trace, uint32_t thread, int32_t tgid, ProcessEvidence evidence);
void thread_share_process(Trace *trace, uint32_t newborn, uint32_t creator);
void thread_set_cgroup(Trace *trace, uint32_t thread, Nanos since, const char *path);
/* Replaces each name, and each lack of one, with what `complete` returns for it. */
void threads_complete_names(Trace *trace,
                            const char *(*complete)(const void *context, int32_t pid, const char *comm),
                            const void *context);
void threads_finish(Trace *trace);
void threads_free(Threads *threads);

/* Reading. */

uint32_t thread_find(const Trace *trace, int32_t pid, Nanos time); /* who had the id then; else NONE */
int32_t thread_process(const Trace *trace, uint32_t thread);       /* NO_PID when unknown, and for NONE */

const char *thread_cgroup(const Trace *trace, uint32_t thread,
                          Nanos time); /* in cgroup2; NULL when unknown */

/* By its name: a kernel thread to which interrupts hand their work. */
bool thread_serves_interrupts(const Trace *trace, uint32_t thread);

/* Each of these gives "" for NONE. */
const char *thread_comm(const Trace *trace, uint32_t thread);                /* its last name */
const char *thread_label(const Trace *trace, uint32_t thread);               /* the same, else "pid 12" */
const char *thread_comm_at(const Trace *trace, uint32_t thread, Nanos time); /* its name then */
/* The name that a job's owner had when it enqueued the job; "" when unknown. */
const char *job_comm(const Trace *trace, uint32_t job);

#endif
