/* Perfetto's clocks. A snapshot reads several at once, which ties each to the trace's in a few steps. */
#ifndef GPUGANTT_INPUT_FORMATS_PERFETTO_CLOCKS_H
#define GPUGANTT_INPUT_FORMATS_PERFETTO_CLOCKS_H

#include "gpugantt/base/map.h"
#include "gpugantt/base/nanos.h"

enum { CLOCK_ID_BOOTTIME = 6 };

typedef struct {
    Nanos reading, offset;
} ClockTie;

typedef struct {
    uint32_t id;
    uint64_t unit; /* in nanoseconds */
    bool is_incremental;
    uint64_t latest;    /* of an incremental one, in its unit */
    uint64_t written;   /* the same, of the packets that a cut has kept */
    VEC(ClockTie) ties; /* by reading, once they are settled */
} Clock;

typedef struct {
    Nanos reading;
    uint32_t clock;
    bool starts_snapshot, is_tied;
} ClockReading;

typedef struct {
    VEC(Clock) clocks;
    Map clock_of_id; /* (sequence or 0, id) */
    VEC(ClockReading) readings;
    uint32_t primary_id; /* 0 when no snapshot names one */
    uint32_t target;     /* the trace's, once they are settled */
} Clocks;

uint32_t clock_named(Clocks *clocks, uint32_t sequence, uint64_t id);
bool clocks_take_snapshot(Clocks *clocks, uint32_t sequence, StrView snapshot); /* false on damage */
/* A packet's timestamp in nanoseconds, still on its own clock. Every packet of a sequence must pass here. */
Nanos clock_advance(Clocks *clocks, uint32_t index, uint64_t timestamp);
/* The trace's clock is BOOTTIME unless nothing ties it to the rest; then it is the primary one, or `usual`.
 */
void clocks_settle(Clocks *clocks, bool needs_boottime, uint32_t usual);
Nanos clock_convert(const Clocks *clocks, uint32_t index, Nanos time); /* UNKNOWN when nothing ties it */
const char *clocks_target_name(const Clocks *clocks);
void clocks_free(Clocks *clocks);

#endif
