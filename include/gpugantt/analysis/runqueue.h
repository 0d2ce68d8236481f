/* Who had the CPU while a thread waited for it. */
#ifndef GPUGANTT_ANALYSIS_RUNQUEUE_H
#define GPUGANTT_ANALYSIS_RUNQUEUE_H

#include "gpugantt/analysis/thresholds.h"
#include "gpugantt/model/trace.h"

typedef struct {
    int32_t cpu;     /* NO_CPU when the trace does not show which it waited for */
    uint32_t thread; /* that ran longest there; NONE when none did */
    Nanos time;      /* that one's */
    size_t others;   /* how many more ran */
    Nanos idle;
} CpuHolders;

int32_t awaited_cpu(const Schedule *schedule, const StateSlice *slice); /* of a runnable one; or NO_CPU */
/* During the part of a runnable slice that lies within `range`. */
CpuHolders cpu_holders(const Schedule *schedule, const StateSlice *slice, Interval range);

/* For each of these runnable slices, whole. The caller frees them. */
CpuHolders *cpu_holders_of_each(const Schedule *schedule, const StateSlice *waits, size_t count);

/* The same where one thread took the main part of that time, and so can be blamed; else NONE. */
static inline uint32_t main_holder(CpuHolders holders, Nanos waited)
{
    return holders.time > holders.idle && holders.time >= scale(waited, MAIN_PART_PERCENT, 100)
               ? holders.thread
               : NONE;
}

enum { LONGEST_WAITS = 3 };

/* A thread's longest waits for a CPU that touch the range, the longest first. Returns how many there are. */
size_t longest_cpu_waits(const Schedule *schedule, uint32_t thread, Interval range,
                         StateSlice waits[LONGEST_WAITS]);

/* Its longest wait for a CPU or uninterruptible sleep that touches the range; empty where it has none. */
StateSlice longest_stall(const Schedule *schedule, uint32_t thread, Interval range);

#endif
