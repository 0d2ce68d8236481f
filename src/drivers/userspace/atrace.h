/*
 * atrace's markers, and OpenHarmony's, whose names start with "H:".
 *
 *   atrace             B|pid|name   E   C|pid|name|value   S|pid|name|cookie   G|pid|track|name|cookie
 *   hitrace            B|pid|H:name     C|pid|H:name value     S|pid|H:name cookie
 *   from its API 19    the same, with bars between, and more fields behind
 *
 * F ends an S, H ends a G, and I and N are instants.
 */
#ifndef GPUGANTT_DRIVERS_USERSPACE_ATRACE_H
#define GPUGANTT_DRIVERS_USERSPACE_ATRACE_H

#include "marker_pids.h"

/* One writer's values of a counter. */
typedef struct {
    const char *name;
    uint32_t pid_use;
    Marks values;
} AtraceCounter;

/* The begin or the end of an async span. */
typedef struct {
    Nanos time;
    const char *key; /* its name, or its track's */
    const char *label;
    uint64_t cookie;
    uint32_t pid_use;
    bool begins, is_on_track;
} AtraceEdge;

/* Counters and async spans are a process's, so they wait here until their pids are settled. */
typedef struct {
    MarkerPids pids;
    VEC(AtraceCounter) counters;
    Map counter_places; /* (use of a pid, name) */
    VEC(AtraceEdge) edges;
} Atrace;

bool atrace_take(Linker *linker, Atrace *atrace, uint32_t writer,
                 const char *text); /* false for other text */
void atrace_count(Linker *linker, Atrace *atrace, uint32_t pid_use, const char *name, double value);
void atrace_finish(Linker *linker, Atrace *atrace);
void atrace_free(Atrace *atrace);

#endif
