/* An ftrace bundle: some of one CPU's events, with its switches and wake-ups apart from them in packed
 * arrays. */
#ifndef GPUGANTT_INPUT_FORMATS_PERFETTO_BUNDLE_H
#define GPUGANTT_INPUT_FORMATS_PERFETTO_BUNDLE_H

#include "wire.h"

enum {
    BUNDLE_CPU = 1,
    BUNDLE_EVENT = 2,
    BUNDLE_LOST = 3,
    BUNDLE_COMPACT = 4,
    BUNDLE_CLOCK = 5,
    BUNDLE_FTRACE_TIME = 6,
    BUNDLE_BOOT_TIME = 7,
    BUNDLE_OLD_PREVIOUS_END = 9,
    BUNDLE_PREVIOUS_END = 10,
    BUNDLE_DESCRIPTOR = 11,
};

enum { EVENT_TIME = 1, EVENT_PID = 2, EVENT_FLAGS = 5 };

/* The first time in each array is absolute, and the rest count from the one before. */
enum {
    SWITCH_TIMES = 1,
    SWITCH_STATES = 2,
    SWITCH_PIDS = 3,
    SWITCH_PRIORITIES = 4,
    COMPACT_COMMS = 5,
    SWITCH_COMMS = 6,
    WAKING_TIMES = 7,
    WAKING_PIDS = 8,
    WAKING_CPUS = 9,
    WAKING_PRIORITIES = 10,
    WAKING_COMMS = 11,
    WAKING_FLAGS = 12,
};

/* Some payloads of an event. */
enum {
    PAYLOAD_PRINT = 3,
    PAYLOAD_SWITCH = 4,
    PAYLOAD_WAKING = 20,
    PAYLOAD_BINDER_CALL = 50,
    PAYLOAD_RENAME = 236,
    PAYLOAD_GENERIC = 327,
};

#endif
