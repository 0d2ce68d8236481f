/* From the history of i915's submission ports to when each request ran. */
#ifndef GPUGANTT_DRIVERS_GPU_I915_PORTS_H
#define GPUGANTT_DRIVERS_GPU_I915_PORTS_H

#include "gpugantt/link/linker.h"

typedef enum {
    PORT_IN_FIRST,
    PORT_IN_SECOND,
    PORT_OUT, /* unfinished */
    PORT_DONE,
    PORT_EARLIER_DONE, /* a request before this one in its context, which the trace does not hold */
    PORT_LOSS,         /* of events, for every engine */
} PortChange;

typedef struct {
    Nanos time;
    uint32_t job; /* NONE for a request that the trace does not hold */
    uint32_t block;
    PortChange change;
} PortEvent;

typedef VEC(PortEvent) PortEvents;

typedef struct {
    PortEvents events;
    bool reloads; /* the kernel logs the ports' contents again at every update */
} PortHistory;

/* `has_ports` is by block. The ends of the driver's jobs need not be among the events, and are added. */
void i915_replay_ports(Linker *linker, PortHistory *history, const bool *has_ports);

#endif
