/* A worker waits for a CPU, to commit a flip or to submit a job. */
#include "waits.h"

static bool at(const Moment *moment, Step *step)
{
    (void)step;
    const Schedule *schedule = &moment->trace->schedule;
    const StateSlice *wait = &moment->slice;
    if (moment->thread >= schedule->intervals[THREAD_WORK_ITEM].count)
        return false;
    /* Woken from idling, it begins its item once it runs. */
    bool was_idle = !wait->preempted &&
                    thread_state_at(schedule, moment->thread, wait->when.begin - 1).state == THREAD_SLEEPING;
    Nanos time = was_idle
                     ? interval_at(schedule, THREAD_WORK_ITEM, moment->thread, wait->when.end - 1).when.end
                     : wait->when.begin;
    const WorkItem *item = work_item_at(schedule, moment->thread, time);
    return item && item->serves_gpu && item->queued <= wait->when.begin;
}

const WaitType starved_work_wait = {"work item",
                                    PATH_STARVED,
                                    .at = at,
                                    .culprit = name_of_cpu_holder,
                                    .subject = "the driver's thread ",
                                    .verb = "waited",
                                    .object = " for a CPU",
                                    .before_culprit = " behind "};
