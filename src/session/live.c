#include "gpugantt/session/live.h"

#include "gpugantt/base/clock.h"

/* The share of one CPU that the whole process may take; looks come more slowly rather than exceed it. */
enum { CPU_PERMILLE = 90, CALIBRATED_LOADS = 4 };

static LiveLook look(Live *live, Reach reach, bool is_recent, LoadOptions options, Error *error)
{
    LiveLook result = {0};
    Source source = live_buffer_copy(live->kept, reach, &result.state);
    bool inherits = is_recent && result.state.stretch.end < live->calibrated_until;
    options.with_states = !is_recent || live->recent.with_threads;
    result.recording = recording_load_source(source, inherits ? &live->calibration : NULL, &options, error);
    if (!result.recording)
        live_look_free(&result);
    return result;
}

/* Verdicts keep names and lanes steady from one load to the next. They expire, as clocks drift and evidence
 * grows.
 */
static void take_calibration(Live *live, const LiveLook *recent)
{
    Interval stretch = recent->state.stretch;
    if (stretch.end >= live->calibrated_until)
        live->calibrated_until = stretch.end + CALIBRATED_LOADS * interval_length(stretch);
    calibration_free(&live->calibration);
    calibration_merge(&live->calibration, &recent->recording->calibration);
}

LiveLook live_load_recent(Live *live, Nanos from, const LoadOptions *options, Error *error)
{
    live->last_look = monotonic_now();
    live->time_spent = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    from = MIN(from, live_buffer_state(live->kept).stretch.end - live->recent.least_length);
    LiveLook recent = look(live, (Reach){from, live->recent.events}, true, *options, error);
    if (recent.recording)
        take_calibration(live, &recent);
    return recent;
}

LiveLook live_load_all(Live *live, const LoadOptions *options, Error *error)
{
    return look(live, (Reach){.from = ALL_TIME.begin}, false, *options, error);
}

Nanos live_rest(const Live *live)
{
    Nanos earned = scale(read_clock(CLOCK_PROCESS_CPUTIME_ID) - live->time_spent, 1000, CPU_PERMILLE);
    return MAX(live->last_look + CLAMP(earned, live->recent.least_rest, live->recent.most_rest) -
                   monotonic_now(),
               0);
}

void live_look_free(LiveLook *look)
{
    recording_free(look->recording);
    *look = (LiveLook){0};
}

void live_free(Live *live)
{
    live_buffer_free(live->kept);
    calibration_free(&live->calibration);
}
