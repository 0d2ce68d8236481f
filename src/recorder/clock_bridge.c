#include "clock_bridge.h"

#include "gpugantt/base/clock.h"

#include <unistd.h>

enum { READINGS = 8, MOST_SAMPLES = 4096 };

#define SAMPLE_PERIOD (20 * MILLISECOND)

/*
 * Each reading of `to` lies between two of `from`. Both cost the same, so that cancels. Readings that were
 * interrupted are left out, and the mean of the others evens out the rounding to microseconds.
 */
static bool compare_clocks(int from_stats, int to_stats, GuestSample *sample)
{
    Nanos from[READINGS + 1] = {now_in_stats(from_stats)};
    Nanos to[READINGS];
    Nanos narrowest = INT64_MAX;
    for (size_t i = 0; i < READINGS; i++) {
        to[i] = now_in_stats(to_stats);
        from[i + 1] = now_in_stats(from_stats);
        if (!known(from[i]) || !known(to[i]) || !known(from[i + 1]))
            return false;
        narrowest = MIN(narrowest, from[i + 1] - from[i]);
    }
    Nanos first = to[0] - from[0];
    Nanos deviations = 0;
    int64_t count = 0;
    for (size_t i = 0; i < READINGS; i++)
        if (from[i + 1] - from[i] <= narrowest + MICROSECOND) {
            deviations += to[i] - (from[i] + (from[i + 1] - from[i]) / 2) - first;
            count++;
        }
    *sample =
        (GuestSample){.time = from[READINGS], .offset = first + deviations / MAX(count, 1), .scaling = 1};
    return true;
}

void bridge_refresh(ClockBridge *bridge)
{
    GuestSamples *samples = &bridge->samples;
    if (!bridge->from || (samples->count && monotonic_now() - bridge->sampled_at < SAMPLE_PERIOD))
        return;
    if (samples->count == MOST_SAMPLES) {
        samples->count /= 2;
        memmove(samples->items, samples->items + samples->count, samples->count * sizeof *samples->items);
    }
    int files[] = {instance_open_stats(bridge->from), instance_open_stats(bridge->to)};
    GuestSample sample;
    if (compare_clocks(files[0], files[1], &sample) &&
        (!samples->count || sample.time > VEC_LAST(*samples).time))
        VEC_PUSH(*samples, sample);
    bridge->sampled_at = monotonic_now();
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i] >= 0)
            close(files[i]);
}

Nanos bridge_time(const ClockBridge *bridge, Nanos time)
{
    return clock_time(
        &(PageClock){.guest = bridge->samples.count ? &bridge->samples : NULL, .interpolates = true}, time);
}
