/* This machine's clocks. */
#ifndef GPUGANTT_BASE_CLOCK_H
#define GPUGANTT_BASE_CLOCK_H

#include "gpugantt/base/nanos.h"

#include <time.h>

static inline Nanos read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static inline Nanos monotonic_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

static inline struct timespec timespec_of(Nanos time)
{
    return (struct timespec){.tv_sec = (time_t)(time / SECOND), .tv_nsec = (long)(time % SECOND)};
}

#endif
