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

/* Whether the moment is within one of a driver's intervals. Either way, the step begins no earlier than that
 * answer. */
static inline bool is_within(const Moment *moment, Step *step, IntervalKind kind, uint32_t owner)
{
    if (owner >= moment->trace->schedule.intervals[kind].count)
        return false;
    IntervalValue found = interval_at(&moment->trace->schedule, kind, owner, moment->time);
    begin_at(step, found.when.begin);
    return known(found.value);
}

/* The middle of a sleep is within the span that it is for, whichever way the clocks were rounded. */
static inline Nanos middle_of(const StateSlice *slice)
{
    return slice->when.begin + interval_length(slice->when) / 2;
}

/* As a step's topic; NULL unless the thread, which may be NONE, collects garbage then. */
static inline const char *garbage_collection_at(const Trace *trace, uint32_t thread, Nanos time)
{
    return span_meaning_at(trace, thread, time, SPAN_COLLECTS_GARBAGE) ? "garbage collection" : NULL;
}

/* Culprits. */
const char *name_of_thread(const Trace *trace, const Step *step);
const char *name_of_cpu_holder(const Trace *trace, const Step *step);
const char *name_of_awaited_thread(const Trace *trace, const Step *step);
const char *name_of_sleep_culprit(const Trace *trace, const Step *step);

/* wakeup.c */
uint32_t believed_waker(const Moment *moment); /* or NONE */
/* Directly, or through a kernel thread that only passed it on. */
bool is_woken_by_interrupt(const Moment *moment);

#endif
