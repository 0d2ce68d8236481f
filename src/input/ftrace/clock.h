/* From the times in a ring buffer to nanoseconds. Zeroed, a clock leaves them as they are. */
#ifndef GPUGANTT_INPUT_FTRACE_CLOCK_H
#define GPUGANTT_INPUT_FTRACE_CLOCK_H

#include "gpugantt/base/nanos.h"

/* At `time` on a guest's clock, the host's reads (time * scaling >> fraction_bits) + offset. */
typedef struct {
    Nanos time;
    int64_t offset;
    uint64_t scaling, fraction_bits;
} GuestSample;

typedef VEC(GuestSample) GuestSamples; /* in order, at distinct times */

/* Its steps are taken in this order. */
typedef struct {
    const GuestSamples *guest; /* NULL unless a host's clock is to be followed */
    bool interpolates;
    uint64_t multiplier, divisor; /* ticks to nanoseconds; 0 when they are that already */
    int64_t offset;
} PageClock;

static inline bool clock_converts(const PageClock *clock)
{
    return clock->guest || clock->multiplier || clock->offset;
}

Nanos clock_time(const PageClock *clock, Nanos raw);

#endif
