/* A thread waits for a fence, between the events that say so. */
#include "waits.h"

#include "gpugantt/model/waits.h"

/* With no states, the logged waits are all that is known of a thread. */
static Nanos instant_to_ask(const Moment *moment, Step *step)
{
    if (is_asleep(moment))
        return middle_of(&moment->slice);
    const Lane *waits = thread_wait_lane(moment->trace, moment->thread);
    size_t begun = waits ? VEC_COUNT_BELOW(waits->marks, moment->time + 1) : 0;
    if (begun && !is_since(moment, step, waits->marks.items[begun - 1].end))
        begin_at(step, waits->marks.items[begun - 1].begin);
    return moment->time;
}

static bool at(const Moment *moment, Step *step)
{
    FenceWait wait;
    if (moment->thread == NONE ||
        !thread_wait_at(moment->trace, moment->thread, instant_to_ask(moment, step), &wait))
        return false;
    step->on = JOB_ACTOR(wait.fence.job);
    return true;
}

const WaitType fence_wait = {"fence", PATH_UNKNOWN, .at = at, .verb = "waited",
                             .object = " for a fence whose producer is not traced"};

static bool is_on_stack(const Moment *moment, Step *step)
{
    (void)step;
    return moment->reason.kind == SLEEP_ON_FENCE;
}

const WaitType unlogged_fence_wait = {"fence",
                                      PATH_UNKNOWN,
                                      .at = is_on_stack,
                                      .verb = "waited",
                                      .object = " for a fence whose producer is not traced",
                                      .events_needed =
                                          "dma_fence:dma_fence_wait_start|dma_fence:dma_fence_wait_end",
                                      .question = "which fence"};
