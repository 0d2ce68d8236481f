/*
 * What lasts across the edges of a cut, and so has an event that the cut leaves out. The cut states these
 * facts beside its events: widening it to reach them could make it the whole trace.
 */
#ifndef GPUGANTT_MODEL_CARRIED_H
#define GPUGANTT_MODEL_CARRIED_H

#include "gpugantt/base/nanos.h"

typedef enum {
    CARRIED_OPEN_SPAN,  /* nested, and begun before the cut; a thread's come outermost first */
    CARRIED_SPAN_END,   /* nested, and begun within it */
    CARRIED_ASYNC_SPAN, /* across either edge */
    CARRIED_RUNNING,    /* a thread's state when the cut begins */
    CARRIED_RUNNABLE,
    CARRIED_KIND_COUNT,
} CarriedKind;

typedef struct {
    CarriedKind kind;
    Interval when;           /* its end may be UNKNOWN */
    int32_t tid, tgid, cpu;  /* each is -1 when unknown */
    const char *comm, *name; /* interned; "" for none */
} Carried;

typedef VEC(Carried) CarriedList;

#endif
