#include "cadence.h"

#include "gpugantt/analysis/stats.h"

#include <math.h>

int64_t periods_between(const Mark *earlier, const Mark *later)
{
    if (!known(earlier->sequence) || !known(later->sequence))
        return 1;
    return MAX((int32_t)(uint32_t)(later->sequence - earlier->sequence), 1);
}

/* The mean of the intervals near the median, which jitter moves less than it does the median itself. */
static Nanos refresh_period(const Lane *lane)
{
    Int64Vec intervals = {0};
    for (size_t i = 1; i < lane->marks.count; i++) {
        const Mark *mark = &lane->marks.items[i];
        VEC_PUSH(intervals,
                 (mark->begin - mark[-1].begin) / (lane->unit ? 1 : periods_between(mark - 1, mark)));
    }
    Nanos median = unsorted_percentile(&intervals, 50 * PERCENT);
    size_t near = 0;
    VEC_EACH(const int64_t, interval, intervals)
        if (llabs(*interval - median) <= scale(median, STEP_TOLERANCE_PERCENT, 100))
            intervals.items[near++] = *interval;
    intervals.count = near;
    Nanos period = mean_of(&intervals);
    VEC_FREE(intervals);
    return period;
}

static int compare_displays(const void *a, const void *b)
{
    const Lane *left = ((const Display *)a)->lane;
    const Lane *right = ((const Display *)b)->lane;
    int order = COMPARE(right->marks.count, left->marks.count);
    return order ? order : COMPARE(left, right);
}

Displays find_displays(const Trace *trace)
{
    Displays displays = {0};
    VEC_EACH(const Lane, lane, trace->lanes) {
        bool is_clock =
            lane->kind == LANE_VBLANK || lane->ticks_at_refresh ||
            (lane->kind == LANE_FLIP && lane->marks.count && known(lane->marks.items[0].sequence));
        Nanos period = is_clock && lane->marks.count > 2 ? refresh_period(lane) : UNKNOWN;
        if (period >= SHORTEST_REFRESH && period <= LONGEST_REFRESH)
            VEC_PUSH(displays, (Display){lane, period});
    }
    VEC_SORT(displays, compare_displays);
    return displays;
}

/* From 0 where the times fall anywhere between two refreshes, to 1 where they always fall at the same place.
 */
static double phase_lock(const Display *display, const Int64Vec *times)
{
    enum { PHASES = 32 };
    size_t counts[PHASES] = {0};
    const Mark *marks = display->lane->marks.items;
    size_t latest = 0;
    VEC_EACH(const int64_t, time, *times) {
        while (latest + 1 < display->lane->marks.count && marks[latest + 1].begin <= *time)
            latest++;
        Nanos since = *time - marks[latest].begin;
        if (since >= 0 && since < MOST_PERIODS * display->period)
            counts[since * PHASES / display->period % PHASES]++;
    }
    double x = 0;
    double y = 0;
    for (size_t phase = 0; phase < PHASES; phase++) {
        x += (double)counts[phase] * cos(2 * M_PI * (double)phase / PHASES);
        y += (double)counts[phase] * sin(2 * M_PI * (double)phase / PHASES);
    }
    return hypot(x, y) / (double)MAX(times->count, 1);
}

static Fit fit_to(const Display *display, const Int64Vec *times)
{
    size_t in_step = 0;
    size_t every_refresh = 0;
    for (size_t i = 1; i < times->count; i++) {
        Nanos interval = times->items[i] - times->items[i - 1];
        int64_t periods = (interval + display->period / 2) / display->period;
        bool fits = periods >= 1 && periods <= MOST_PERIODS &&
                    llabs(interval - periods * display->period) <=
                        scale(display->period, STEP_TOLERANCE_PERCENT, 100);
        in_step += fits;
        every_refresh += fits && periods == 1;
    }
    double lock = phase_lock(display, times);
    /* Frames that suit 60 Hz also suit 120 Hz, but they do not come with its every refresh. */
    return (Fit){display,
                 100 * lock + (double)(50 * in_step + 25 * every_refresh) / (double)MAX(times->count, 1),
                 2 * in_step >= times->count};
}

Fit best_fit(const Displays *displays, const Int64Vec *times)
{
    Fit best = {0};
    VEC_EACH(const Display, display, *displays) {
        Fit fit = fit_to(display, times);
        best = !best.display || fit.score > best.score + CLEARLY_BETTER_FIT ? fit : best;
    }
    return best;
}

Cadence cadence_of(const Int64Vec *times)
{
    if (times->count < 2)
        return (Cadence){.period = UNKNOWN};
    Int64Vec intervals = {0};
    VEC_RESERVE(intervals, times->count);
    for (size_t i = 1; i < times->count; i++)
        intervals.items[intervals.count++] = times->items[i] - times->items[i - 1];
    Cadence cadence = {unsorted_percentile(&intervals, 50 * PERCENT), intervals.count, 0};
    Interval regular = {scale(cadence.period, SHORTEST_REGULAR_PERCENT, 100),
                        scale(cadence.period, LONGEST_REGULAR_PERCENT, 100)};
    VEC_EACH(const int64_t, interval, intervals)
        cadence.regular += *interval >= regular.begin && *interval <= regular.end;
    VEC_FREE(intervals);
    return cadence;
}

bool is_frame_like(Cadence cadence)
{
    return cadence.intervals + 1 >= LEAST_FRAMES && cadence.period >= SHORTEST_REFRESH &&
           cadence.period <= LONGEST_FRAME &&
           (uint64_t)cadence.regular * 100 >= (uint64_t)cadence.intervals * REGULAR_PERCENT;
}
