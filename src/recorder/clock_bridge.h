/*
 * Moves times from one instance's clock to another's. The two drift apart, as NTP slews one of them, so they
 * are compared again and again.
 */
#ifndef GPUGANTT_RECORDER_CLOCK_BRIDGE_H
#define GPUGANTT_RECORDER_CLOCK_BRIDGE_H

#include "files.h"

#include "input/ftrace/clock.h"

/* Zeroed, it leaves times as they are. */
typedef struct {
    Instance *from, *to;
    GuestSamples samples;
    Nanos sampled_at; /* on CLOCK_MONOTONIC */
} ClockBridge;

void bridge_refresh(ClockBridge *bridge); /* call it between reading times and converting them */
Nanos bridge_time(const ClockBridge *bridge, Nanos time);

#endif
