/* Who had the CPU while a thread waited for it. */
#ifndef GPUGANTT_ANALYSIS_RUNQUEUE_H
#define GPUGANTT_ANALYSIS_RUNQUEUE_H

#include "gpugantt/model/trace.h"

typedef struct {
    int32_t cpu;     /* NO_CPU when the trace does not show which it waited for */
    uint32_t thread; /* that ran longest there; NONE when none did */
    Nanos time;      /* that one's */
    size_t others;   /* how many more ran */
    Nanos idle;
} RunQueueWait;

/* During the part of a runnable slice that lies within `range`. */
RunQueueWait runqueue_wait(const Schedule *schedule, const StateSlice *slice, Interval range);

/* For each of these runnable slices, whole. The caller frees them. */
RunQueueWait *runqueue_waits(const Schedule *schedule, const StateSlice *waits, size_t count);

/* The same where one thread took most of that time, and so can be blamed; else NONE. */
static inline uint32_t main_rival(RunQueueWait rivals, Nanos waited)
{
    return rivals.time > rivals.idle && rivals.time >= waited / 3 ? rivals.thread : NONE;
}

/* A ready job on an idle block waits for the driver's thread, which may itself be waiting for a CPU. */
typedef struct {
    uint32_t thread; /* the driver's; NONE when it is not known */
    Interval when;   /* the part of the asked stretch before the job's submit */
    ScheduleWalk slices;
} Starvation;

Starvation starvation_of(const Schedule *schedule, const Trace *trace, const Job *job, Interval when);
bool starvation_next(Starvation *starvation,
                     StateSlice *slice); /* its next runnable slice, cut to the stretch */

enum { LONGEST_WAITS = 3 };

/* A thread's longest waits for a CPU that touch the range, the longest first. Returns how many there are. */
size_t longest_cpu_waits(const Schedule *schedule, uint32_t thread, Interval range,
                         StateSlice waits[LONGEST_WAITS]);

#endif
