/*
 * An instance that is ours, and that is cleared away whatever becomes of us.
 *
 * Its owner holds a lock on its folder, so one that can be locked is abandoned. Its name holds all that is
 * needed to undo it: "gpugantt-PID", and while the top-level buffer is borrowed ".CLOCK.ON.KB" as well,
 * then ".FULL.CPUMASK" if those settings are unusual. A lock on `instances` keeps two runs from setting up or
 * clearing at once.
 */
#ifndef GPUGANTT_RECORDER_CLAIM_H
#define GPUGANTT_RECORDER_CLAIM_H

#include "top.h"

#define COPY_MARKERS "options/copy_trace_marker"

typedef struct {
    Instance *top, *own;
    TopSettings borrowed;
    bool copies_markers; /* the kernel can, so nothing need be borrowed */
    Error refusal;       /* why else nothing is borrowed */
    int instances, lock; /* the two folders */
    int lifeline;        /* the sweeper clears up once this is closed */
    pid_t sweeper;
} Claim;

/* Clears what killed runs have left. Other runs then wait for claim_ready(). Release it even after a failure.
 */
bool claim_instance(Claim *claim, const char *tracefs, Error *error);
/* Stops an instance of ours. Use nothing else to turn one off once it may be copying markers. */
void stop_instance(Instance *instance);
void claim_ready(const Claim *claim);
bool claim_release(Claim *claim, Error *error); /* its files must be closed */

#endif
