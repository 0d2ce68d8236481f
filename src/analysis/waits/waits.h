/* What the wait types share. */
#ifndef GPUGANTT_ANALYSIS_WAITS_WAITS_H
#define GPUGANTT_ANALYSIS_WAITS_WAITS_H

#include "analysis/explain/finder.h"

static inline void begin_at(Step *step, Nanos time)
{
    step->when.begin = MAX(step->when.begin, time);
}

/* Whether the moment is at or after `time`; the step then begins no earlier. */
static inline bool is_since(const Moment *moment, Step *step, Nanos time)
{
    if (moment->time >= time)
        begin_at(step, time);
    return moment->time >= time;
}

static inline bool is_asleep(const Moment *moment)
{
    return moment->slice.state == THREAD_SLEEPING || moment->slice.state == THREAD_BLOCKED;
}

/* Culprits. */
const char *name_of_thread(const Trace *trace, const Step *step);
const char *name_of_cpu_holder(const Trace *trace, const Step *step);
const char *name_of_function(const Trace *trace, const Step *step);

/* wakeup.c. Directly, or through a kernel thread that only passed it on. */
bool is_woken_by_interrupt(const Moment *moment);

#endif
