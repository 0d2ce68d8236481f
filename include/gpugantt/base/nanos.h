/* Time: signed 64-bit nanoseconds. */
#ifndef GPUGANTT_BASE_NANOS_H
#define GPUGANTT_BASE_NANOS_H

#include "gpugantt/base/text.h"

typedef int64_t Nanos;

#define UNKNOWN INT64_MIN
#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)
/* Instants are kept within this (the year 2096), so that sums and differences of two cannot overflow. */
#define TIME_LIMIT INT64_C(4000000000000000000)

/* From `begin` up to, and not including, `end`. */
typedef struct {
    Nanos begin, end;
} Interval;

#define ALL_TIME ((Interval){-TIME_LIMIT - 1, TIME_LIMIT + 1})

static inline bool known(Nanos time)
{
    return time != UNKNOWN;
}

static inline Nanos elapsed(Nanos from, Nanos to)
{
    return known(from) && known(to) ? to - from : UNKNOWN;
}

/* 0 where it ends before it begins, as it does at an UNKNOWN end. */
static inline Nanos interval_length(Interval interval)
{
    return interval.end > interval.begin ? interval.end - interval.begin : 0;
}

static inline Interval interval_hull(Interval a, Interval b)
{
    return (Interval){MIN(a.begin, b.begin), MAX(a.end, b.end)};
}

static inline Interval interval_overlap(Interval a, Interval b)
{
    return (Interval){MAX(a.begin, b.begin), MIN(a.end, b.end)};
}

/* time + shift, held within TIME_LIMIT. UNKNOWN stays UNKNOWN. */
Nanos time_shifted(Nanos time, int64_t shift);
/* a + b, held within the range of the type, short of UNKNOWN. */
int64_t saturating_add(int64_t a, int64_t b);
uint64_t wide_scale(uint64_t a, uint64_t b, uint64_t divisor); /* a * b / divisor, or UINT64_MAX */

/*
 * value * multiplier / divisor, rounded towards zero, with a 128-bit product. Held within TIME_LIMIT. Inline,
 * so that a constant divisor becomes a multiplication.
 */
static inline int64_t scale(int64_t value, uint64_t multiplier, uint64_t divisor)
{
    uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    uint64_t result;
    if (divisor == 0 || __builtin_mul_overflow(magnitude, multiplier, &result))
        result = wide_scale(magnitude, multiplier, divisor);
    else
        result /= divisor;
    result = result > (uint64_t)TIME_LIMIT ? (uint64_t)TIME_LIMIT : result;
    return value < 0 ? -(int64_t)result : (int64_t)result;
}

/* `wrapped` holds the low `bits` of a counter: the full value that is nearest to `near`. */
int64_t unwrap(int64_t near, uint64_t wrapped, unsigned bits);

/* Reads a decimal such as "-1.5" as a multiple of `unit`. Returns where it stopped, or NULL. */
const char *parse_decimal(const char *text, int64_t unit, int64_t *value);
/* Reads all of "1.5s", "200ms", "30us", "7ns" or "2min". A bare number needs `bare_unit`, or is 0. */
bool parse_duration(const char *text, int64_t bare_unit, Nanos *duration);

/* Reads all of a time between frames, as that or as a rate: "11.1ms", "90Hz", "60fps". */
bool parse_frame_target(const char *text, Nanos *target);

/* A short string, returned by value so that it can stand in an argument list. */
typedef struct {
    char text[40];
} Label;

Label duration_label(Nanos duration);             /* "7.02 ms"; "-" when unknown */
Label seconds_label(Nanos time, int decimals);    /* "0.8563" */
Label instant_label(Nanos time, Nanos origin);    /* "0.856312 s" after the origin; "-" when unknown */
Label count_label(uint64_t count);                /* "53,507" */
Label percent_label(int64_t part, int64_t whole); /* "67%", "0.4%"; "-" when whole is not positive */

#endif
