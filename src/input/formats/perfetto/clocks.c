#include "clocks.h"

#include "wire.h"

#include "gpugantt/base/sort.h"

enum { FIRST_PRIVATE_ID = 64, LAST_PRIVATE_ID = 127, MOST_STEPS = 4 };

uint32_t clock_named(Clocks *clocks, uint32_t sequence, uint64_t id)
{
    bool is_private = id >= FIRST_PRIVATE_ID && id <= LAST_PRIVATE_ID;
    uint32_t *clock = map_slot(&clocks->clock_of_id, is_private ? sequence : 0, (uint32_t)id);
    if (*clock == NONE) {
        *clock = (uint32_t)clocks->clocks.count;
        VEC_PUSH(clocks->clocks, (Clock){.id = (uint32_t)id, .unit = 1});
    }
    return *clock;
}

static Nanos in_nanoseconds(const Clock *clock, uint64_t count)
{
    Nanos time = (Nanos)MIN(count, (uint64_t)TIME_LIMIT);
    return clock->unit == 1 ? time : scale(time, clock->unit, 1);
}

bool clocks_take_snapshot(Clocks *clocks, uint32_t sequence, StrView snapshot)
{
    enum { CLOCKS = 1, PRIMARY = 2 };
    enum { ID = 1, TIMESTAMP, IS_INCREMENTAL, UNIT };
    Wire wire = wire_of(snapshot);
    bool is_first = true;
    for (WireField field; wire_next(&wire, &field);) {
        Message reading;
        if (field.number == PRIMARY && !clocks->primary_id)
            clocks->primary_id = (uint32_t)field.value;
        if (field.number != CLOCKS)
            continue;
        if (!message_read(&reading, field.bytes))
            return false;
        uint32_t index = clock_named(clocks, sequence, message_number(&reading, ID));
        Clock *clock = &clocks->clocks.items[index];
        clock->unit = MAX(message_number(&reading, UNIT), 1);
        clock->is_incremental = message_number(&reading, IS_INCREMENTAL) != 0;
        clock->latest = clock->written = message_number(&reading, TIMESTAMP);
        VEC_PUSH(clocks->readings,
                 (ClockReading){in_nanoseconds(clock, clock->latest), index, is_first, false});
        is_first = false;
    }
    return !wire.is_damaged;
}

Nanos clock_advance(Clocks *clocks, uint32_t index, uint64_t timestamp)
{
    Clock *clock = &clocks->clocks.items[index];
    if (clock->is_incremental)
        timestamp = clock->latest += timestamp;
    return in_nanoseconds(clock, timestamp);
}

/* By the latest snapshot that is not after the time, or by the first if all are. */
Nanos clock_convert(const Clocks *clocks, uint32_t index, Nanos time)
{
    if (index == clocks->target || index == NONE)
        return time;
    const Clock *clock = &clocks->clocks.items[index];
    if (clock->ties.count == 0)
        return UNKNOWN;
    size_t taken = VEC_COUNT_BELOW(clock->ties, time + 1);
    return time_shifted(time, clock->ties.items[MAX(taken, 1) - 1].offset);
}

static int compare_ties(const void *a, const void *b)
{
    const ClockTie *left = a;
    const ClockTie *right = b;
    return left->reading != right->reading ? COMPARE(left->reading, right->reading)
                                           : COMPARE(left->offset, right->offset);
}

static Nanos snapshot_time(const Clocks *clocks, const ClockReading *first, const ClockReading *end)
{
    Nanos time = UNKNOWN;
    for (const ClockReading *reading = first; reading < end; reading++)
        if (!known(time) || reading->clock == clocks->target)
            time = clock_convert(clocks, reading->clock, reading->reading);
    return time;
}

/* Ties the snapshots that read a clock which is tied already. */
static void take_step(Clocks *clocks)
{
    ClockReading *readings = clocks->readings.items;
    Int64Vec times = {0};
    for (size_t first = 0, end = 0; first < clocks->readings.count; first = end) {
        while (++end < clocks->readings.count && !readings[end].starts_snapshot)
            continue;
        Nanos time =
            readings[first].is_tied ? UNKNOWN : snapshot_time(clocks, readings + first, readings + end);
        while (times.count < end)
            VEC_PUSH(times, time);
    }
    for (size_t i = 0; i < times.count; i++)
        if (known(times.items[i])) {
            readings[i].is_tied = true;
            VEC_PUSH(clocks->clocks.items[readings[i].clock].ties,
                     (ClockTie){readings[i].reading, times.items[i] - readings[i].reading});
        }
    VEC_EACH(Clock, clock, clocks->clocks)
        VEC_SORT(clock->ties, compare_ties);
    VEC_FREE(times);
}

void clocks_settle(Clocks *clocks, bool needs_boottime, uint32_t usual)
{
    clocks->target = clock_named(clocks, 0, CLOCK_ID_BOOTTIME);
    VEC_EACH(const ClockReading, reading, clocks->readings)
        needs_boottime |= reading->clock == clocks->target;
    if (!needs_boottime && clocks->primary_id)
        clocks->target = clock_named(clocks, 0, clocks->primary_id);
    else if (!needs_boottime && usual != NONE)
        clocks->target = usual;
    for (int step = 0; step < MOST_STEPS; step++)
        take_step(clocks);
}

/* As ftrace names them, where it has them. */
const char *clocks_target_name(const Clocks *clocks)
{
    static const char *const names[] = {NULL, "realtime", "realtime", "mono", "mono", "mono_raw", "boot"};
    uint32_t id = clocks->clocks.items[clocks->target].id;
    return id < COUNT_OF(names) ? names[id] : NULL;
}

void clocks_free(Clocks *clocks)
{
    VEC_EACH(Clock, clock, clocks->clocks)
        VEC_FREE(clock->ties);
    VEC_FREE(clocks->clocks);
    VEC_FREE(clocks->readings);
    map_free(&clocks->clock_of_id);
}
