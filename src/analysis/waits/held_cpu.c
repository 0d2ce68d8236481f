/* A thread has a CPU, in a trace with no interrupts, and the display's show that the time may not be its own.
 */
#include "waits.h"

static bool at(const Moment *moment, Step *step)
{
    (void)step;
    const Trace *trace = moment->trace;
    if (trace->held_cpus.count == 0 || trace->schedule.intervals[CPU_INTERRUPT].count)
        return false;
    for (size_t i = VEC_COUNT_BELOW(trace->held_cpus, moment->slice.when.begin);
         i < trace->held_cpus.count && trace->held_cpus.items[i].key <= moment->slice.when.end; i++)
        if ((int32_t)trace->held_cpus.items[i].index == moment->slice.cpu)
            return true;
    return false;
}

const WaitType held_cpu_wait = {
    "running",
    PATH_UNKNOWN,
    .at = at,
    .verb = "was on a CPU for",
    .object = ", but late vblanks show that the CPU was in a long interrupt or had interrupts off",
    .events_needed = "irq:*|irq_vectors:local_timer_*|timer:hrtimer_expire_entry",
    .question = "which interrupt"};
