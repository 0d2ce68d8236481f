/* A thread sleeps until an interrupt, or until a wake-up that the trace does not show. */
#include "waits.h"

const WaitType sleep_wait = {"sleep",
                             PATH_UNKNOWN,
                             .verb = "slept for",
                             .events_needed = "dma_fence:dma_fence_wait_start|dma_fence:dma_fence_wait_end",
                             .question = "whether it waited for a fence",
                             .may_be_idle = true};
