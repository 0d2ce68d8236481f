#include "cadence.h"

#include "gpugantt/analysis/stats.h"

static size_t count_within(const Int64Vec *values, Nanos centre, uint64_t from_percent, uint64_t to_percent)
{
    Interval range = {scale(centre, from_percent, 100), scale(centre, to_percent, 100)};
    size_t count = 0;
    VEC_EACH(const int64_t, value, *values)
        count += *value >= range.begin && *value <= range.end;
    return count;
}

/* The middle of the shortest intervals that are alike and a quarter of all; UNKNOWN where none are. */
static Nanos first_cluster(Int64Vec *intervals)
{
    sort_values(intervals->items, intervals->count);
    size_t least = MAX((intervals->count + 3) / 4, LEAST_PEERS);
    for (size_t first = 0; first + least <= intervals->count; first++) {
        Nanos longest = scale(intervals->items[first], 100 + STEP_TOLERANCE_PERCENT, 100);
        if (intervals->items[first] >= SHORTEST_UNCLOCKED_FRAME &&
            intervals->items[first + least - 1] <= longest)
            return intervals->items[(first + VEC_COUNT_BELOW(*intervals, longest + 1)) / 2];
    }
    return UNKNOWN;
}

Cadence cadence_of(const Int64Vec *times)
{
    if (times->count < 2)
        return (Cadence){.period = UNKNOWN, .base = UNKNOWN};
    Int64Vec intervals = {0};
    VEC_RESERVE(intervals, times->count);
    for (size_t i = 1; i < times->count; i++)
        intervals.items[intervals.count++] = times->items[i] - times->items[i - 1];
    Nanos median = unsorted_percentile(&intervals, 50 * PERCENT);
    Cadence cadence = {median, median, intervals.count,
                       count_within(&intervals, median, SHORTEST_REGULAR_PERCENT, LONGEST_REGULAR_PERCENT),
                       .has_pace = true};
    if (4 * cadence.regular <= 3 * cadence.intervals) {
        Nanos cluster = first_cluster(&intervals);
        cadence.base = known(cluster) ? MIN(cluster, median) : median;
        cadence.has_pace = known(cluster) && cadence.intervals + 1 >= (size_t)2 * LEAST_FRAMES;
    }
    cadence.hasty = count_within(&intervals, cadence.base, 0, SHORTEST_REGULAR_PERCENT / 2);
    VEC_FREE(intervals);
    return cadence;
}

bool is_frame_like(Cadence cadence)
{
    return cadence.intervals + 1 >= LEAST_FRAMES && cadence.period >= SHORTEST_REFRESH &&
           cadence.period <= LONGEST_FRAME &&
           (uint64_t)cadence.regular * 100 >= (uint64_t)cadence.intervals * REGULAR_PERCENT;
}
