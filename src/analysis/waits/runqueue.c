/* A thread waits for a CPU. */
#include "waits.h"

#include "gpugantt/analysis/runqueue.h"

static bool at(const Moment *moment, Step *step)
{
    (void)moment;
    return step->state == THREAD_RUNNABLE;
}

uint32_t step_cpu_holder(const Trace *trace, const Step *step)
{
    if (step->state != THREAD_RUNNABLE)
        return NONE;
    StateSlice slice = thread_state_at(&trace->schedule, step->who.thread, step->when.begin);
    return main_holder(cpu_holders(&trace->schedule, &slice, step->when), interval_length(step->when));
}

const char *name_of_cpu_holder(const Trace *trace, const Step *step)
{
    uint32_t holder = step_cpu_holder(trace, step);
    return holder == NONE ? NULL : thread_label(trace, holder);
}

const WaitType runqueue_wait = {"runqueue",
                                PATH_RUNNABLE,
                                .at = at,
                                .culprit = name_of_cpu_holder,
                                .verb = "waited",
                                .object = " for a CPU",
                                .before_culprit = " behind "};
