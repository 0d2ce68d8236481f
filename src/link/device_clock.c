#include "gpugantt/link/device_clock.h"

#include <assert.h>
#include <math.h>

/* Less than this is rounding, or clocks that were only meant to agree roughly. */
#define PLAIN_DISAGREEMENT (100 * MICROSECOND)
/* With no enqueue to go by: no driver logs even its promptest event this late. */
#define IMPLAUSIBLE_DELAY (100 * MILLISECOND)

static double slope_between(ClockPoint from, ClockPoint to)
{
    return ((double)to.lead - (double)from.lead) / (double)(to.device - from.device);
}

/* A point that comes out of order was logged later than its neighbours, and is no corner. */
static void hull_add(ClockHull *hull, ClockPoint point)
{
    if (hull->count++ == 0) {
        hull->first = point;
        hull->least_lead = point.lead;
    }
    hull->least_lead = MIN(hull->least_lead, point.lead);
    hull->device_sum += (double)(point.device - hull->first.device);
    hull->lead_sum += (double)saturating_add(point.lead, -hull->first.lead);
    if (hull->corners.count && point.device <= VEC_LAST(hull->corners).device)
        return;
    for (; hull->corners.count > 1; hull->corners.count--) {
        const ClockPoint *last = &VEC_LAST(hull->corners);
        if (slope_between(last[-1], *last) < slope_between(*last, point))
            break;
    }
    VEC_PUSH(hull->corners, point);
}

void clock_logged_at(DeviceClock *clock, Nanos device_time, Nanos logged)
{
    hull_add(&clock->logged, (ClockPoint){device_time, logged - device_time});
}

void clock_enqueued_at(DeviceClock *clock, Nanos device_begin, Nanos enqueued)
{
    if (known(enqueued))
        hull_add(&clock->enqueued, (ClockPoint){device_begin, device_begin - enqueued});
}

void device_clock_free(DeviceClock *clock)
{
    VEC_FREE(clock->logged.corners);
    VEC_FREE(clock->enqueued.corners);
}

static Nanos offset_at(const ClockMap *map, Nanos device_time)
{
    if (map->drift == 0)
        return map->offset;
    Nanos gain = scale(device_time - map->anchor, (uint64_t)llabs(map->drift), SECOND);
    return saturating_add(map->offset, map->drift < 0 ? -gain : gain);
}

Nanos clock_map_time(const ClockMap *map, Nanos device_time)
{
    return known(device_time) ? time_shifted(device_time, offset_at(map, device_time)) : UNKNOWN;
}

/* The least time from a report to its log line. Negative when the map has one logged before it happened. */
static Nanos least_delay(const DeviceClock *clock, const ClockMap *map)
{
    if (map->drift == 0)
        return saturating_add(clock->logged.least_lead, -map->offset);
    Nanos least = INT64_MAX;
    VEC_EACH(const ClockPoint, point, clock->logged.corners)
        least = MIN(least, saturating_add(point->lead, -offset_at(map, point->device)));
    return least;
}

/* The least time from an enqueue to its job's begin; INT64_MAX when there is no enqueue. */
static Nanos least_wait(const DeviceClock *clock, const ClockMap *map)
{
    if (map->drift == 0 && clock->enqueued.count)
        return saturating_add(clock->enqueued.least_lead, map->offset);
    Nanos least = INT64_MAX;
    VEC_EACH(const ClockPoint, point, clock->enqueued.corners)
        least = MIN(least, saturating_add(point->lead, offset_at(map, point->device)));
    return least;
}

static Nanos mean_device_time(const ClockHull *hull)
{
    return time_shifted(hull->first.device, llround(hull->device_sum / (double)hull->count));
}

static double mean_delay(const ClockHull *hull, const ClockMap *map)
{
    return hull->lead_sum / (double)hull->count +
           (double)saturating_add(hull->first.lead, -offset_at(map, mean_device_time(hull)));
}

/* The line that leaves the least delay in all is the hull's edge under the mean. False when there is none. */
static bool fit_rate(const ClockHull *hull, ClockMap *map)
{
    /* Beyond this, it is one batch that was logged all at once, and no clock. */
    enum { LARGEST_RATIO = 8 };
    const ClockPoint *corners = hull->corners.items;
    if (hull->corners.count < 2)
        return false;
    Nanos mean = mean_device_time(hull);
    size_t edge = 0;
    while (edge + 2 < hull->corners.count && corners[edge + 1].device < mean)
        edge++;
    double slope = slope_between(corners[edge], corners[edge + 1]);
    if (1 + slope > LARGEST_RATIO || (1 + slope) * LARGEST_RATIO < 1)
        return false;
    *map = (ClockMap){
        .offset = corners[edge].lead, .anchor = corners[edge].device, .drift = llround(slope * 1e9)};
    return true;
}

/* Whether the delays under one rate for both clocks are mostly a trend, and larger than `least`. */
static bool delays_drift(const ClockHull *hull, const ClockMap *level, const ClockMap *sloped, Nanos least)
{
    enum { FEWEST_POINTS = 8, TIMES_BETTER = 4 };
    double delay = mean_delay(hull, level);
    return hull->count >= FEWEST_POINTS && delay > (double)least &&
           delay > TIMES_BETTER * mean_delay(hull, sloped);
}

/* The delays that are left bound the line's tilt: it is sure to about 1% when they are small beside its
 * length. */
static bool is_sure_rate(const ClockHull *hull, const ClockMap *sloped)
{
    enum { FEWEST_POINTS = 4, LENGTH_IN_DELAYS = 200 };
    Nanos length = VEC_LAST(hull->corners).device - hull->first.device;
    return hull->count >= FEWEST_POINTS && mean_delay(hull, sloped) * LENGTH_IN_DELAYS < (double)length;
}

static ClockMap judge(const DeviceClock *clock)
{
    enum { TIMES_BETTER = 10 };
    ClockMap same = {0};
    ClockMap level = {.offset = clock->logged.least_lead};
    ClockMap sloped;
    Nanos wait = least_wait(clock, &level);
    bool contradicted = wait < -PLAIN_DISAGREEMENT;
    /* An enqueue that no offset can put before its job was matched wrongly, or the rate is off. */
    bool foreign = level.offset < -PLAIN_DISAGREEMENT ||
                   (clock->enqueued.count ? !contradicted && least_wait(clock, &same) < -PLAIN_DISAGREEMENT
                                          : level.offset >= IMPLAUSIBLE_DELAY);
    if (fit_rate(&clock->logged, &sloped)) {
        bool fits = least_wait(clock, &sloped) >= MIN(-PLAIN_DISAGREEMENT, wait / TIMES_BETTER);
        bool drifts =
            delays_drift(&clock->logged, &level, &sloped, foreign ? MILLISECOND : IMPLAUSIBLE_DELAY);
        sloped.doubtful = !is_sure_rate(&clock->logged, &sloped);
        if (fits && (contradicted || drifts))
            return sloped;
    }
    level.doubtful = contradicted;
    return foreign ? level : same;
}

static ClockMap calibrated(Linker *linker, ClockMap judged, const char *event)
{
    return (ClockMap){.offset = link_verdict(linker, judged.offset, "clock/%s/offset", event),
                      .anchor = link_verdict(linker, judged.anchor, "clock/%s/anchor", event),
                      .drift = link_verdict(linker, judged.drift, "clock/%s/drift", event),
                      .doubtful = link_verdict(linker, judged.doubtful, "clock/%s/doubtful", event)};
}

/* Returns whether there was anything to warn of. */
static bool warn_of_contradiction(Trace *trace, const DeviceClock *clock, const ClockMap *map,
                                  const char *event)
{
    Nanos delay = least_delay(clock, map);
    Nanos wait = least_wait(clock, map);
    if (delay < -PLAIN_DISAGREEMENT)
        trace_note(
            trace, NOTE_WARNING,
            "%s: device timestamps do not fit the trace clock: some are up to %s later than their own event",
            event, duration_label(-delay).text);
    if (wait < -PLAIN_DISAGREEMENT)
        trace_note(
            trace, NOTE_WARNING,
            "%s: device timestamps do not fit the trace clock: some jobs begin up to %s before their enqueue",
            event, duration_label(-wait).text);
    return MIN(delay, wait) < -PLAIN_DISAGREEMENT;
}

static double speed_of(const ClockMap *map)
{
    return 1e9 / (1e9 + (double)map->drift);
}

static void note_estimate(Trace *trace, const DeviceClock *clock, const ClockMap *map, bool fits,
                          const char *event)
{
    Nanos offset = offset_at(map, clock->logged.first.device);
    if (map->drift) {
        trace_note(trace, NOTE_CLOCK,
                   "%s: device times run an estimated %.6g times as fast as the trace clock; they are "
                   "scaled, and the first is shifted by %s s",
                   event, speed_of(map), seconds_label(offset, 9).text);
        trace_note(trace, NOTE_WARNING,
                   "%s times are on a clock that runs %.6g times as fast as the trace's; its rate and offset "
                   "were estimated, and so are these jobs' durations",
                   event, speed_of(map));
        return;
    }
    bool bounded = fits && clock->enqueued.count;
    trace_note(trace, NOTE_CLOCK, "%s: device times are shifted by an estimated %s s", event,
               seconds_label(offset, 9).text);
    trace_note(
        trace, NOTE_WARNING,
        "%s times are on another clock; their offset was estimated as %s s%s%s (--clock-offset overrides it)",
        event, seconds_label(offset, 6).text, bounded ? ", and is too large by at most " : "",
        bounded ? duration_label(MAX(least_wait(clock, map), 0)).text : "");
}

ClockMap clock_decide(Linker *linker, const DeviceClock *clock, const char *event)
{
    Trace *trace = linker->trace;
    if (clock->logged.count == 0)
        return (ClockMap){0};
    Nanos given = linker->clock_offset;
    ClockMap map = known(given) ? (ClockMap){.offset = given} : calibrated(linker, judge(clock), event);
    bool fits = !warn_of_contradiction(trace, clock, &map, event);
    if (known(given))
        trace_note(trace, NOTE_CLOCK, "%s: device times are shifted by %s s, as --clock-offset says", event,
                   seconds_label(given, 9).text);
    else if (map.offset || map.drift)
        note_estimate(trace, clock, &map, fits, event);
    else
        trace_note(trace, NOTE_CLOCK, "%s: device times are %s", event,
                   fits ? "on the trace clock" : "used unchanged");
    return map;
}

typedef enum { RATE_ASSUMED, RATE_DOUBTED, RATE_SEEN } RateEvidence;

/* A log line's delay upsets what a short stretch shows: that must then be close to a known rate. */
static int64_t choose_rate(const TickReadings *readings, const int64_t *rates, size_t count,
                           RateEvidence *evidence)
{
    enum { SLOWEST = 1000000, LONG_TOLERANCE = 10, SHORT_TOLERANCE = 50 };
    Nanos span = VEC_LAST(*readings).logged - readings->items[0].logged;
    int64_t ticks = VEC_LAST(*readings).ticks - readings->items[0].ticks;
    *evidence = RATE_ASSUMED;
    if (span < MILLISECOND)
        return rates[0];
    int64_t measured = scale(ticks, SECOND, (uint64_t)span);
    bool is_long = span >= IMPLAUSIBLE_DELAY;
    *evidence = RATE_SEEN;
    for (size_t i = 0; i < count; i++)
        if (llabs(measured - rates[i]) < rates[i] / (is_long || i == 0 ? LONG_TOLERANCE : SHORT_TOLERANCE))
            return rates[i];
    if (is_long && measured >= SLOWEST)
        return measured;
    *evidence = RATE_DOUBTED;
    return rates[0];
}

static void add_readings(DeviceClock *clock, const TickReadings *readings, int64_t hertz)
{
    VEC_EACH(const TickReading, reading, *readings)
        clock_logged_at(clock, scale(reading->ticks, SECOND, (uint64_t)hertz), reading->logged);
}

/* The trace clock may be steered by NTP while the counter is not, so even a known rate can drift. */
static ClockMap judge_ticks(const DeviceClock *prompt, const DeviceClock *late)
{
    ClockMap map = {.offset = prompt->logged.least_lead};
    ClockMap sloped;
    if (fit_rate(&prompt->logged, &sloped) &&
        delays_drift(&prompt->logged, &map, &sloped, PLAIN_DISAGREEMENT))
        map = sloped;
    Nanos delay = late->logged.count ? least_delay(late, &map) : 0;
    if (delay < 0)
        map.offset = saturating_add(map.offset, delay);
    return map;
}

TickClock tick_clock_decide(Linker *linker, const TickReadings *prompt, const TickReadings *late,
                            const int64_t *rates, size_t rate_count, const char *event)
{
    assert(prompt->count || late->count);
    const TickReadings *best = prompt->count ? prompt : late;
    RateEvidence evidence;
    TickClock clock = {.hertz = choose_rate(best, rates, rate_count, &evidence)};
    clock.hertz = link_verdict(linker, clock.hertz, "clock/%s/hertz", event);
    evidence = (RateEvidence)link_verdict(linker, evidence, "clock/%s/evidence", event);
    DeviceClock first = {0};
    DeviceClock second = {0};
    add_readings(&first, best, clock.hertz);
    add_readings(&second, late, clock.hertz);
    ClockMap judged = judge_ticks(&first, &second);
    /* Work that was reported long before its ticks say that it ended: the counter is faster than assumed.
     */
    judged.doubtful =
        evidence == RATE_DOUBTED || (evidence == RATE_ASSUMED && least_delay(&first, &judged) > MILLISECOND);
    Nanos given = linker->clock_offset;
    clock.map = known(given) ? (ClockMap){.offset = given, .doubtful = judged.doubtful}
                             : calibrated(linker, judged, event);
    trace_note(linker->trace, NOTE_CLOCK, "%s: ticks at %s%s Hz, shifted by %s%s s", event,
               clock.map.drift         ? "a measured "
               : evidence == RATE_SEEN ? ""
                                       : "an assumed ",
               count_label((uint64_t)llround((double)clock.hertz * speed_of(&clock.map))).text,
               known(given) ? "" : "an estimated ",
               seconds_label(offset_at(&clock.map, first.logged.first.device), 9).text);
    if (clock.map.doubtful)
        trace_note(linker->trace, NOTE_WARNING,
                   "%s: the ticks do not fit the usual rate, and the trace does not show another; their jobs "
                   "are flagged 'guessed'",
                   event);
    if (least_delay(&first, &clock.map) < -PLAIN_DISAGREEMENT)
        warn_of_contradiction(linker->trace, &first, &clock.map, event);
    else if (second.logged.count)
        warn_of_contradiction(linker->trace, &second, &clock.map, event);
    device_clock_free(&first);
    device_clock_free(&second);
    return clock;
}

Nanos tick_time(const TickClock *clock, int64_t ticks)
{
    return clock_map_time(&clock->map, scale(ticks, SECOND, (uint64_t)clock->hertz));
}
