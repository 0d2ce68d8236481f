/*
 * The kernel does not clear the room that it takes for an event. What no field fills still holds older
 * events: the holes between fields, the end, and each string's room after its terminator.
 */
#ifndef GPUGANTT_INPUT_FTRACE_SCRUB_H
#define GPUGANTT_INPUT_FTRACE_SCRUB_H

#include "formats.h"

/* Zeroed but for its formats, it is ready. */
typedef struct {
    const Formats *formats;
    Map is_string; /* by a field's address */
    Text room;
} Scrubber;

/* A copy of the same length, with only the fields' values; valid until the next. It has `common_size` bytes.
 */
StrView scrub_event(Scrubber *scrubber, Format *format, StrView event);
void scrubber_free(Scrubber *scrubber);

#endif
