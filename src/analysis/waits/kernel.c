/* A thread sleeps uninterruptibly, and nothing shows that it is for I/O or for another thread. */
#include "waits.h"

static bool at(const Moment *moment, Step *step)
{
    (void)step;
    return moment->slice.state == THREAD_BLOCKED;
}

const WaitType kernel_wait = {"kernel", PATH_UNKNOWN, .at = at, .verb = "slept uninterruptibly for"};
