/*
 * What a Perfetto trace does not say of its events: their names and their fields', which are the kernel's.
 * With these, the drivers' declarations are bound to it as they are to a trace.dat's formats.
 *
 * Fields are listed from number 1, with blanks between. "7:name" jumps to a number. After a name stands
 *   $ for text    - if it may be negative    * for an address    @ for a kernel symbol    . for a double
 */
#ifndef GPUGANTT_INPUT_FORMATS_PERFETTO_SCHEMA_H
#define GPUGANTT_INPUT_FORMATS_PERFETTO_SCHEMA_H

#include "index.h"

typedef struct {
    uint32_t number;
    const char *name, *fields;
} TypedEvent;

/* Events whose fields no driver reads and few people need: their names in order, with blanks between. */
typedef struct {
    uint32_t first_number;
    const char *prefix, *names;
} NamedEvents;

enum { TYPED_NUMBERS = 1024 };

extern const TypedEvent typed_events[];
extern const size_t typed_event_count;
extern const NamedEvents named_events[];
extern const size_t named_event_count;
extern const TypedEvent entry_events[ENTRY_KIND_COUNT]; /* by kind; a text is a NameId */

#endif
