/* The array of events, which is nearly all of a file. */
#ifndef GPUGANTT_INPUT_FORMATS_JSON_EVENTS_H
#define GPUGANTT_INPUT_FORMATS_JSON_EVENTS_H

#include "event.h"
#include "window.h"

/* How often something was found, and where first. */
typedef struct {
    uint64_t count, offset;
    const char *cause;
} Finding;

typedef struct {
    Finding skipped, controls;
    JsonFault fault; /* that ended the array; JSON_FINE at its closing bracket */
    uint64_t stop;   /* after that bracket, or at what could not be read */
    bool ends_between_events;
    Nanos last_time; /* of the last entry; else UNKNOWN */
} EventsRead;

/* From after its opening bracket. False when the user has cancelled, or the index cannot be written. */
bool events_read(EntryIndex *index, const Source *source, uint64_t offset, const CaptureOptions *options,
                 EventsRead *result, Error *error);

#endif
