/* A thread sleeps until an interrupt, or until a wake-up that the trace does not show. */
#include "waits.h"

static bool at(const Moment *moment, Step *step)
{
    (void)step;
    return moment->slice.state == THREAD_SLEEPING;
}

const WaitType sleep_wait = {"sleep",
                             PATH_UNKNOWN,
                             .at = at,
                             .verb = "slept for",
                             .events_needed = "dma_fence:dma_fence_wait_start|dma_fence:dma_fence_wait_end",
                             .may_be_idle = true};
