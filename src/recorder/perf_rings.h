/* The kernel's sampling, through perf_event_open: on each CPU a timer, and the switches that begin a sleep.
 */
#ifndef GPUGANTT_RECORDER_PERF_RINGS_H
#define GPUGANTT_RECORDER_PERF_RINGS_H

#include "input/formats/perf/records.h"

typedef struct {
    int timer, sleeps;                /* descriptors; either may be -1 */
    struct perf_event_mmap_page *map; /* both write to it; NULL for a CPU that is offline */
} PerfRing;

typedef struct {
    VEC(PerfRing) of_cpu;
    Attributes attributes;
    size_t page_bytes;
} PerfRings;

/* They start off. `switch_id` is sched_switch's, or 0 for no sleeps. After a failure too, they must be
 * closed. */
bool perf_rings_open(PerfRings *rings, uint32_t cpus, uint32_t hertz, uint64_t switch_id, Error *error);
void perf_event_turn(int fd, bool is_on);                                 /* which may be -1 */
void perf_ring_take(const PerfRings *rings, uint32_t cpu, Text *records); /* appends those that wait */
void perf_rings_close(PerfRings *rings);

#endif
