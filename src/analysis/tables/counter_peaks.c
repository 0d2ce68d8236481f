#include "gpugantt/analysis/counter_peaks.h"

#include "gpugantt/base/sort.h"

#include <math.h>

enum { MARKS_PER_LEAF = 16 };

#define NO_VALUES ((ValueRange){INFINITY, -INFINITY})

static ValueRange joined(ValueRange a, ValueRange b)
{
    return (ValueRange){fmin(a.least, b.least), fmax(a.most, b.most)};
}

static ValueRange range_of_marks(const Lane *lane, size_t first, size_t end)
{
    ValueRange range = NO_VALUES;
    for (size_t at = first; at < end; at++) {
        double value = lane->marks.items[at].value;
        range = isfinite(value) ? joined(range, (ValueRange){value, value}) : range;
    }
    return range;
}

CounterPeaks counter_peaks(const Lane *lane)
{
    CounterPeaks peaks = {.lane = lane};
    size_t leaves = lane->marks.count / MARKS_PER_LEAF;
    VEC_COVER(peaks.tree, 2 * leaves);
    for (size_t i = 0; i < leaves; i++)
        peaks.tree.items[leaves + i] = range_of_marks(lane, i * MARKS_PER_LEAF, (i + 1) * MARKS_PER_LEAF);
    for (size_t i = leaves; i-- > 1;)
        peaks.tree.items[i] = joined(peaks.tree.items[2 * i], peaks.tree.items[2 * i + 1]);
    return peaks;
}

ValueRange counter_range(const CounterPeaks *peaks, Interval when)
{
    const Lane *lane = peaks->lane;
    size_t first = VEC_COUNT_BELOW(lane->marks, when.begin);
    size_t end = VEC_COUNT_BELOW(lane->marks, when.end);
    first -= first > 0 && lane->marks.items[first - 1].end > when.begin;
    size_t low = (first + MARKS_PER_LEAF - 1) / MARKS_PER_LEAF;
    size_t high = end / MARKS_PER_LEAF;
    if (low >= high)
        return range_of_marks(lane, first, end);
    ValueRange range = joined(range_of_marks(lane, first, low * MARKS_PER_LEAF),
                              range_of_marks(lane, high * MARKS_PER_LEAF, end));
    size_t leaves = lane->marks.count / MARKS_PER_LEAF;
    for (low += leaves, high += leaves; low < high; low /= 2, high /= 2) {
        if (low % 2)
            range = joined(range, peaks->tree.items[low++]);
        if (high % 2)
            range = joined(range, peaks->tree.items[--high]);
    }
    return range;
}
