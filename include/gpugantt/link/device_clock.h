/*
 * Puts a device's times on the trace clock. Nothing is logged before it happens, and no job begins before its
 * enqueue. Against device time, the true offset is thus a line below all of the first and above all of the
 * second:
 *
 *   logged - device      .    . .   .  .  .      it is level when both clocks run at one rate,
 *   offset            ----------------------     and at 0 when they are one clock
 *   enqueued - device    '  '     '   '   '
 *
 * Some event is nearly always logged at once, while no job starts at once, so the line is laid against the
 * first.
 */
#ifndef GPUGANTT_LINK_DEVICE_CLOCK_H
#define GPUGANTT_LINK_DEVICE_CLOCK_H

#include "gpugantt/link/linker.h"

typedef struct {
    Nanos device, lead; /* the lead is the trace's time less the device's */
} ClockPoint;

/* The points that a line from below could touch, and the mean of all. */
typedef struct {
    VEC(ClockPoint) corners;
    ClockPoint first;
    double device_sum, lead_sum; /* from the first's */
    uint64_t count;
    Nanos least_lead;
} ClockHull;

/* Zeroed, it has seen nothing. */
typedef struct {
    ClockHull logged;
    ClockHull enqueued; /* upside down */
} DeviceClock;

typedef struct {
    Nanos offset;  /* at the anchor */
    Nanos anchor;  /* a device time */
    int64_t drift; /* what the offset gains, in nanoseconds a second of device time */
    bool doubtful; /* durations may be wrong too: jobs are to be flagged as guessed */
} ClockMap;

void clock_logged_at(DeviceClock *clock, Nanos device_time, Nanos logged);
void clock_enqueued_at(DeviceClock *clock, Nanos device_begin, Nanos enqueued); /* which may be UNKNOWN */
/* For times that are meant to be on the trace clock. Notes what it found, and keeps it in the calibration. */
ClockMap clock_decide(Linker *linker, const DeviceClock *clock, const char *event);
Nanos clock_map_time(const ClockMap *map, Nanos device_time); /* UNKNOWN stays UNKNOWN */
void device_clock_free(DeviceClock *clock);

/* A counter whose rate and zero the trace does not give. */
typedef struct {
    int64_t ticks;
    Nanos logged;
} TickReading;

typedef VEC(TickReading) TickReadings; /* in the order logged */

typedef struct {
    int64_t hertz;
    ClockMap map;
} TickClock;

/* `prompt` are logged as they are read, `late` at any time after; one must have some. The usual rate is
 * first. */
TickClock tick_clock_decide(Linker *linker, const TickReadings *prompt, const TickReadings *late,
                            const int64_t *rates, size_t rate_count, const char *event);
Nanos tick_time(const TickClock *clock, int64_t ticks);

#endif
