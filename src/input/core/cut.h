/* What the containers' `cut` calls share. */
#ifndef GPUGANTT_INPUT_CORE_CUT_H
#define GPUGANTT_INPUT_CORE_CUT_H

#include "state.h"

/*
 * One CPU's losses, to be marked before the first event that follows each. They are marked whatever showed
 * them: a counter or a damaged page that the cut leaves out would otherwise leave its jobs unflagged.
 */
typedef struct {
    Losses losses; /* in order of their end */
    size_t next;
} PendingLosses;

/* carried.c */
#define CARRIED_PREFIX "# gpugantt-carried: "
/* Adds each fact's thread and process to a set that is keyed by (id, 0). */
void carried_name_tasks(const CarriedList *facts, Map *named);
void carried_write(Text *out, const CarriedList *facts);
void carried_read(Capture *capture, const char *file, StrView lines); /* other lines are stepped over */

PendingLosses pending_losses(const Buffer *buffer, uint32_t cpu); /* the caller frees `losses` */
/* How many events were lost before one at this time, since the last call: 0, a count, or UNKNOWN. */
int64_t take_losses_before(PendingLosses *pending, Nanos time);
bool cut_is_drained(Output *output, Error *error); /* false when a write has failed */
/* After each chunk. False when the user has cancelled, or a write has failed. */
bool cut_goes_on(const Capture *capture, Output *output, uint32_t chunk, Error *error);

#endif
