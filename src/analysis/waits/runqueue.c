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
    StateSlice slice = slice_of_step(trace, step);
    return main_holder(cpu_holders(&trace->schedule, &slice, step->when), interval_length(step->when));
}

const char *name_of_cpu_holder(const Trace *trace, const Step *step)
{
    uint32_t holder = step_cpu_holder(trace, step);
    return holder == NONE ? NULL : thread_label(trace, holder);
}

static const char *about(const Trace *trace, const Step *step)
{
    uint32_t holder = trace->platform.meanings.count ? step_cpu_holder(trace, step) : NONE;
    return garbage_collection_at(trace, holder, step->when.begin);
}

const WaitType runqueue_wait = {"runqueue",
                                PATH_RUNNABLE,
                                .at = at,
                                .culprit = name_of_cpu_holder,
                                .verb = "waited",
                                .object = " for a CPU",
                                .before_culprit = " behind ",
                                .about = about,
                                .before_about = " during "};
