/* How much more memory this process may take: by the machine, by its cgroup and by its own limits. */
#ifndef GPUGANTT_SESSION_HEADROOM_H
#define GPUGANTT_SESSION_HEADROOM_H

#include "gpugantt/base/memory.h"

/* Zeroed, it starts counting at the first question. In bytes. */
typedef struct {
    bool started;
    uint64_t resident;          /* then */
    uint64_t free;              /* then */
    unsigned skipped_questions; /* to come, since there was ample room at the last */
} Headroom;

/* Whether there is still room for this share of what the process has grown by. True when it cannot tell. */
bool headroom_allows(Headroom *headroom, unsigned percent);

#endif
