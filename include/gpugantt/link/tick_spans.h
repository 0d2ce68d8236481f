/* Jobs that a free-running device counter times, where the driver also logs readings of that counter. */
#ifndef GPUGANTT_LINK_TICK_SPANS_H
#define GPUGANTT_LINK_TICK_SPANS_H

#include "gpugantt/link/linker.h"

/* A reading of the counter, and when it was logged. `ticks` is 0 when there is none. */
typedef struct {
    uint64_t ticks;
    Nanos time;
} TickPair;

/* What a driver reports when a job retires. Each may be 0 for not reported. */
typedef struct {
    uint64_t start, end; /* ticks */
    uint64_t active;     /* the ticks between those in which it was not preempted */
    Nanos length;        /* as the driver has converted it */
} TickReport;

typedef struct {
    TickReport report;
    TickPair pair;
    Nanos retired;
    uint32_t job;
    bool own_pair; /* the pair is from its own submit */
} TickSpan;

/* Zeroed, it is empty. */
typedef struct {
    VEC(TickPair) pairs; /* by job: the pair nearest its submit */
    TickPair latest;
    Int64Vec rates; /* in Hz, from one pair to a later one */
    TickPair rate_from;
    VEC(TickSpan) spans;
} TickSpans;

void ticks_anchor(TickSpans *ticks, uint32_t job, TickPair pair);
/* Ends the job at the current record. Its ticks replace that, where they are valid; else the ring rule
 * applies. */
void ticks_retire(Linker *linker, TickSpans *ticks, uint32_t job, TickReport report);
/* Gives the jobs their slices. The rate is `nominal_hertz` unless the pairs show another. */
void ticks_finish(Linker *linker, TickSpans *ticks, const char *counter, int64_t nominal_hertz);
void ticks_release(TickSpans *ticks);

#endif
