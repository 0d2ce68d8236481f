/* The trace does not show what a thread does. */
#include "waits.h"

const WaitType unseen_wait = {"unseen", PATH_UNKNOWN, .verb = "spent", .object = " with no scheduling data",
                              .may_be_idle = true};
