/* The scheduler's events as text. Tasks' names may hold anything, so these are not read as key=value pairs.
 */
#ifndef GPUGANTT_DRIVERS_KERNEL_SCHED_TEXT_H
#define GPUGANTT_DRIVERS_KERNEL_SCHED_TEXT_H

#include "gpugantt/input/record.h"
#include "gpugantt/link/schedule_builder.h"

enum { PREVIOUS_COMM, PREVIOUS_PID, PREVIOUS_STATE, NEXT_COMM, NEXT_PID };
enum { WOKEN_COMM, WOKEN_PID, WOKEN_CPU };

/* These cut a text into the fields above. False for one in no known spelling. */
bool split_switch(StrView text, StrView values[MAX_FIELDS]);
bool split_wakeup(StrView text, StrView values[MAX_FIELDS]);
/* From prev_state's letters, such as "D|K", or from its number where nothing names the bits. */
Leaving leaving_of(const char *state);

#endif
