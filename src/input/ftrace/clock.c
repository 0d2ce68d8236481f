#include "clock.h"

#include "gpugantt/base/sort.h"

/* Rounds as trace-cmd does, wherever its 64-bit product is right. */
static int64_t interpolated_offset(const GuestSample *from, const GuestSample *to, Nanos raw)
{
    int64_t period = to->time - from->time;
    int64_t drift = saturating_add(to->offset, -from->offset);
    int64_t product;
    if (__builtin_mul_overflow(raw - from->time, drift, &product) ||
        __builtin_add_overflow(product, period / 2, &product))
        return saturating_add(from->offset, scale(drift < 0 ? from->time - raw : raw - from->time,
                                                  (uint64_t)llabs(drift), (uint64_t)period));
    return saturating_add(from->offset, product / period);
}

/* As in trace-cmd, a lone sample does not scale, and the last of several only ends a line. */
static Nanos host_time(const PageClock *clock, Nanos raw)
{
    const GuestSamples *samples = clock->guest;
    if (samples->count == 1)
        return time_shifted(raw, samples->items[0].offset);
    size_t reached = VEC_COUNT_BELOW(*samples, raw + 1);
    const GuestSample *from = &samples->items[CLAMP(reached, 1, samples->count - 1) - 1];
    return time_shifted(scale(raw, from->scaling, UINT64_C(1) << from->fraction_bits),
                        clock->interpolates ? interpolated_offset(from, from + 1, raw) : from->offset);
}

Nanos clock_time(const PageClock *clock, Nanos raw)
{
    Nanos time = clock->guest ? host_time(clock, raw) : raw;
    return time_shifted(clock->multiplier ? scale(time, clock->multiplier, clock->divisor) : time,
                        clock->offset);
}
