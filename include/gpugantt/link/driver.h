/* A driver: the events that it reads, and how it turns them into jobs. table.c lists them all. */
#ifndef GPUGANTT_LINK_DRIVER_H
#define GPUGANTT_LINK_DRIVER_H

#include "gpugantt/link/linker.h"

enum { MAX_NEEDS = 4 };

typedef struct {
    const char *events; /* any one of these will do; separated by '|' */
    const char *gives;
} Need;

struct Driver {
    const char *name;
    const EventSpec *events;
    size_t event_count;
    Need needs[MAX_NEEDS];
    const char *clues; /* how its other events' names start, or its name in dma_fence's and a '_' */
    size_t state_size; /* zeroed, and given to every handler */
    /* Each of these may be NULL. */
    void (*on_loss)(Linker *linker, void *state);
    void (*finish)(Linker *linker, void *state); /* only if it saw an event; trace->lost is known by then */
    void (*annotate)(Trace *trace); /* adds what follows from the finished trace, whoever's events made it */
    void (*release)(void *state);
};

#define DRIVER_EVENTS(specs) .events = (specs), .event_count = COUNT_OF(specs)

#endif
