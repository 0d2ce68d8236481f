/* From what a read has tallied to when each CPU's data is incomplete. */
#ifndef GPUGANTT_INPUT_CORE_LOSSES_H
#define GPUGANTT_INPUT_CORE_LOSSES_H

#include "state.h"

/* Fills in every buffer's `losses`. Once for each read. */
void losses_settle(Capture *capture);
/* Gives the trace those that bear on jobs. */
void losses_describe(const Capture *capture, Trace *trace);

#endif
