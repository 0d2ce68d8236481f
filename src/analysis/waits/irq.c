/* An interrupt has the CPU that a thread runs on, or waits for. */
#include "waits.h"

#include "gpugantt/analysis/runqueue.h"

/* Every wake-up from an interrupt begins within it, so a wait for a CPU is only theirs if they have most of
 * it. */
static bool at(const Moment *moment, Step *step)
{
    const Schedule *schedule = &moment->trace->schedule;
    const StateSlice *slice = &moment->slice;
    if (slice->state == THREAD_RUNNING)
        return is_within(moment, step, THREAD_INTERRUPTED, moment->thread);
    if (schedule->intervals[CPU_INTERRUPT].count == 0 || interval_length(slice->when) <= WAKE_LATENCY)
        return false;
    uint32_t cpu = (uint32_t)awaited_cpu(schedule, slice);
    return interval_time(schedule, CPU_INTERRUPT, cpu, slice->when) >=
               scale(interval_length(slice->when), MAIN_PART_PERCENT, 100) &&
           is_within(moment, step, CPU_INTERRUPT, cpu);
}

static const char *name_of_handler(const Trace *trace, const Step *step)
{
    if (step->state == THREAD_RUNNING)
        return label_at(&trace->schedule, THREAD_INTERRUPTED, step->who.thread, step->when.begin);
    StateSlice slice = slice_of_step(trace, step);
    return label_at(&trace->schedule, CPU_INTERRUPT, (uint32_t)awaited_cpu(&trace->schedule, &slice),
                    step->when.begin);
}

const WaitType irq_wait = {"irq",
                           PATH_IRQ,
                           .at = at,
                           .culprit = name_of_handler,
                           .verb = "was interrupted for",
                           .before_culprit = " by the ",
                           .state = "interrupted"};
