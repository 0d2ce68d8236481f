#include "gpugantt/model/coverage.h"

#include "gpugantt/base/sort.h"

void coverage_add(Coverage *coverage, Interval interval)
{
    if (interval.end <= interval.begin)
        return;
    if (coverage->count == 0) {
        VEC_PUSH(*coverage, (Stretch){interval.begin, interval_length(interval)});
        return;
    }
    Nanos reach = coverage_stretch(coverage, coverage->count - 1).end;
    Nanos through = VEC_LAST(*coverage).through;
    if (interval.begin <= reach)
        VEC_LAST(*coverage).through += MAX(interval.end, reach) - reach;
    else
        VEC_PUSH(*coverage, (Stretch){interval.begin, through + interval_length(interval)});
}

size_t coverage_begun_near(const Coverage *coverage, Nanos time, size_t guess)
{
    size_t low = MIN(guess, coverage->count);
    size_t high = low;
    for (size_t step = 1; low > 0 && coverage->items[low - 1].begin >= time; step *= 2) {
        high = low - 1;
        low -= MIN(step, low);
    }
    for (size_t step = 1; high < coverage->count && coverage->items[high].begin < time; step *= 2) {
        low = high + 1;
        high = MIN(high + step, coverage->count);
    }
    return low == high ? low : low + count_below(coverage->items + low, high - low, sizeof(Stretch), time);
}

static Nanos covered_before(const Coverage *coverage, Nanos time, size_t *hint)
{
    size_t begun = *hint = coverage_begun_near(coverage, time, *hint);
    if (begun == 0)
        return 0;
    Nanos end = coverage_stretch(coverage, begun - 1).end;
    return coverage->items[begun - 1].through - (end - MIN(time, end));
}

Nanos coverage_within_near(const Coverage *coverage, Interval range, size_t *hint)
{
    if (range.end <= range.begin)
        return 0;
    Nanos before = covered_before(coverage, range.begin, hint);
    return covered_before(coverage, range.end, hint) - before;
}

Nanos coverage_within(const Coverage *coverage, Interval range)
{
    size_t hint = VEC_COUNT_BELOW(*coverage, range.begin);
    return coverage_within_near(coverage, range, &hint);
}

size_t coverage_first_after(const Coverage *coverage, Nanos time)
{
    size_t begun = VEC_COUNT_BELOW(*coverage, time);
    return begun > 0 && coverage_stretch(coverage, begun - 1).end > time ? begun - 1 : begun;
}

bool coverage_touches(const Coverage *coverage, Interval range)
{
    size_t first = coverage_first_after(coverage, range.begin);
    return first < coverage->count && coverage->items[first].begin <= range.end;
}

bool coverage_next_hole(const Coverage *coverage, Interval *rest, Interval *hole)
{
    size_t next = coverage_first_after(coverage, rest->begin);
    if (next < coverage->count && coverage->items[next].begin <= rest->begin)
        rest->begin = coverage_stretch(coverage, next++).end;
    if (rest->begin >= rest->end)
        return false;
    *hole = *rest;
    if (next < coverage->count)
        hole->end = MIN(hole->end, coverage->items[next].begin);
    rest->begin = hole->end;
    return true;
}
