#include "clocks.h"

#include "gpugantt/analysis/stats.h"

#include <math.h>

/* A period is measured over so many, since an interrupt may come late. */
enum { SMOOTHED = 4 };

int64_t periods_between(const Mark *earlier, const Mark *later)
{
    if (!known(earlier->sequence) || !known(later->sequence))
        return 1;
    return MAX((int32_t)(uint32_t)(later->sequence - earlier->sequence), 1);
}

static bool is_counted(const Lane *lane)
{
    return !lane->unit && known(lane->marks.items[0].sequence);
}

static Nanos period_between(const Lane *lane, size_t first, size_t last)
{
    const Mark *marks = lane->marks.items;
    return (marks[last].begin - marks[first].begin) /
           (is_counted(lane) ? periods_between(&marks[first], &marks[last]) : (int64_t)(last - first));
}

/* The mean of the intervals near the median, which jitter moves less than it does the median itself. */
static Nanos usual_period(const Lane *lane)
{
    Int64Vec intervals = {0};
    for (size_t i = 1; i < lane->marks.count; i++)
        VEC_PUSH(intervals, period_between(lane, i - 1, i));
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

static bool is_same_rate(Nanos period, Nanos other)
{
    return llabs(period - other) <= scale(other, SAME_RATE_PERCENT, 100);
}

static bool is_refresh_period(Nanos period)
{
    return period >= SHORTEST_REFRESH && period <= LONGEST_REFRESH;
}

static void add_mode(Display *display, Mode mode)
{
    if (display->modes.count && is_same_rate(mode.period, VEC_LAST(display->modes).period))
        VEC_LAST(display->modes).end = mode.end;
    else
        VEC_PUSH(display->modes, mode);
}

/* Returns how many of its intervals are in a mode. */
static size_t find_modes(Display *display)
{
    const Lane *lane = display->lane;
    size_t steady = 0;
    for (size_t first = 0, last = SMOOTHED; last < lane->marks.count; last = first + SMOOTHED) {
        Nanos period = period_between(lane, first, last);
        while (last + 1 < lane->marks.count &&
               is_same_rate(period_between(lane, last + 1 - SMOOTHED, last + 1), period))
            last++;
        if (last - first < SHORTEST_MODE || !is_refresh_period(period)) {
            first++;
            continue;
        }
        period = period_between(lane, first, last);
        add_mode(display, (Mode){lane->marks.items[first].begin, lane->marks.items[last].begin,
                                 is_same_rate(period, display->period) ? display->period : period});
        steady += last - first;
        first = last;
    }
    return steady;
}

static bool has_many_rates(const Display *display)
{
    Nanos rates[MOST_RATES];
    size_t count = 0;
    VEC_EACH(const Mode, mode, display->modes) {
        size_t place = 0;
        while (place < count && !is_same_rate(mode->period, rates[place]))
            place++;
        if (place == MOST_RATES)
            return true;
        rates[place] = place == count ? mode->period : rates[place];
        count += place == count;
    }
    return false;
}

/* Only a count of vblanks shows that none was left out, and so that the rate varies. */
static Display display_of(const Lane *lane, Nanos period)
{
    Display display = {lane, period, .is_variable = false};
    size_t steady = find_modes(&display);
    display.is_variable = is_counted(lane) && lane->marks.count > (size_t)2 * SHORTEST_MODE &&
                          (2 * steady < lane->marks.count || has_many_rates(&display));
    if (display.is_variable || display.modes.count == 1)
        VEC_FREE(display.modes);
    return display;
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
        bool is_clock = lane->marks.count > 2 && (lane->kind == LANE_VBLANK || lane->ticks_at_refresh ||
                                                  (lane->kind == LANE_FLIP && is_counted(lane)));
        Nanos period = is_clock ? usual_period(lane) : UNKNOWN;
        if (is_refresh_period(period))
            VEC_PUSH(displays, display_of(lane, period));
    }
    VEC_SORT(displays, compare_displays);
    return displays;
}

void displays_free(Displays *displays)
{
    VEC_EACH(Display, display, *displays)
        VEC_FREE(display->modes);
    VEC_FREE(*displays);
}

/* Between two modes it may be in either. */
Nanos display_period(const Display *display, Interval when)
{
    if (display->modes.count == 0)
        return display->period;
    size_t first = MAX(VEC_COUNT_BELOW(display->modes, when.begin + 1), 1) - 1;
    Nanos period = display->modes.items[first].period;
    for (size_t i = first + 1; i < display->modes.count && display->modes.items[i - 1].end < when.end; i++)
        period = MAX(period, display->modes.items[i].period);
    return period;
}

/* From 0 where the times fall anywhere between two refreshes, to 1 where they always fall at one place. */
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
        Nanos period = display_period(display, (Interval){*time, *time});
        if (since >= 0 && since < MOST_PERIODS * period)
            counts[since * PHASES / period % PHASES]++;
    }
    double x = 0;
    double y = 0;
    for (size_t phase = 0; phase < PHASES; phase++) {
        x += (double)counts[phase] * cos(2 * M_PI * (double)phase / PHASES);
        y += (double)counts[phase] * sin(2 * M_PI * (double)phase / PHASES);
    }
    return hypot(x, y) / (double)MAX(times->count, 1);
}

Fit fit_to(const Display *display, const Int64Vec *times)
{
    size_t in_step = 0;
    size_t every_refresh = 0;
    for (size_t i = 1; i < times->count; i++) {
        Interval when = {times->items[i - 1], times->items[i]};
        Nanos period = display_period(display, when);
        int64_t periods = (interval_length(when) + period / 2) / period;
        bool fits =
            periods >= 1 && periods <= MOST_PERIODS &&
            llabs(interval_length(when) - periods * period) <= scale(period, STEP_TOLERANCE_PERCENT, 100);
        in_step += fits;
        every_refresh += fits && periods == 1;
    }
    double lock = 100 * phase_lock(display, times);
    /* Frames that suit 60 Hz also suit 120 Hz, but they do not come with its every refresh. */
    return (Fit){display, lock + (double)(50 * in_step + 25 * every_refresh) / (double)MAX(times->count, 1),
                 2 * in_step >= times->count || (display->is_variable && lock >= LOCKED_PERCENT),
                 lock >= LOCKED_PERCENT, every_refresh};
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
