/* The trace does not show what a thread does. */
#include "waits.h"

const WaitType unseen_wait = {"unseen", PATH_UNKNOWN, .verb = "was in an unknown state for",
                              .may_be_idle = true};
