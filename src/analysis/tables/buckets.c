/*
 * Several layouts are tried, the plainest first: linear or logarithmic, over all the values or over their
 * body with bars for the outliers at either end. The first that spreads the values nearly as well as the best
 * is taken. Spread is the entropy of the bars' shares.
 */
#include "gpugantt/analysis/buckets.h"

#include "gpugantt/base/sort.h"

#include <math.h>
#include <stdio.h>

/* In bits. Half a bit is what 1.4 times as many bars would gain. */
#define NEGLIGIBLE_SPREAD 0.5
/* Bars are no narrower than this share of their values, so that a label has at most six digits. */
#define FINEST_SHARE 2e-5L
/* Beside outliers they are wider, or the first outliers' bar would be labelled like one of the body's. */
#define FINEST_SHARE_BESIDE_OUTLIERS 1e-3L
/* Values below this share of the largest have the first logarithmic bar to themselves. */
#define LEAST_LOGARITHMIC_SHARE 1e-6L
/* Values beyond this stand in the outermost bars. */
#define LARGEST_REAL 1e290L

typedef enum { BODY_ALL, BODY_WITHIN_FENCES, BODY_P1_TO_P99, BODY_COUNT } Body;

/* Both ends are included. */
typedef struct {
    int64_t least, most;
} Extent;

typedef struct {
    ColumnKind kind;
    const Int64Vec *samples[2];
    size_t sample_count;
    Extent whole;
    long double quantum; /* that all values are multiples of; 0 for reals */
} Data;

static long double bounded(const Data *data, int64_t value)
{
    long double limit = data->kind == KIND_REAL ? LARGEST_REAL : (long double)TIME_LIMIT;
    return fminl(fmaxl(number_of(data->kind, value), -limit), limit);
}

static int64_t value_at(const Data *data, long double number)
{
    return data->kind == KIND_REAL ? key_of_real((double)number)
                                   : (int64_t)llroundl(fminl(fmaxl(number, -9e18L), 9e18L));
}

/* Dividing by an exact power gives the number that the same digits would be read as. */
static long double times_ten_to(long double number, int exponent)
{
    return exponent < 0 ? number / powl(10, -exponent) : number * powl(10, exponent);
}

static Extent body_of(const Data *data, const Int64Vec *sorted, Body body)
{
    if (body != BODY_WITHIN_FENCES)
        return (Extent){sorted_percentile(sorted, body == BODY_ALL ? 0 : 1 * PERCENT),
                        sorted_percentile(sorted, (body == BODY_ALL ? 100 : 99) * PERCENT)};
    /* Tukey's far fences, three interquartile ranges out. */
    Extent box = {sorted_percentile(sorted, 25 * PERCENT), sorted_percentile(sorted, 75 * PERCENT)};
    long double reach = 3 * (bounded(data, box.most) - bounded(data, box.least));
    int64_t low = MIN(value_at(data, bounded(data, box.least) - reach), box.least);
    int64_t high = MAX(value_at(data, bounded(data, box.most) + reach), box.most);
    size_t within = high == INT64_MAX ? sorted->count : VEC_COUNT_BELOW(*sorted, high + 1);
    return (Extent){sorted->items[VEC_COUNT_BELOW(*sorted, low)], sorted->items[within - 1]};
}

static Extent joint_body(const Data *data, Body body)
{
    Extent first = body_of(data, data->samples[0], body);
    Extent last = body_of(data, data->samples[data->sample_count - 1], body);
    return (Extent){MIN(first.least, last.least), MAX(first.most, last.most)};
}

static void add_edge(Buckets *buckets, int64_t edge)
{
    if (edge > buckets->edges[buckets->count])
        buckets->edges[++buckets->count] = edge;
}

static void lay_out_linearly(Buckets *buckets, const Data *data, Extent body, size_t most)
{
    static const int tenths[] = {10, 12, 15, 20, 25, 30, 40, 50, 60, 80};
    long double low = bounded(data, body.least);
    long double high = bounded(data, body.most);
    long double size = fmaxl(fabsl(low), fabsl(high));
    long double share = low == high                    ? 0.01L
                        : data->whole.most > body.most ? FINEST_SHARE_BESIDE_OUTLIERS
                                                       : FINEST_SHARE;
    long double finest = fmaxl((high - low) / (long double)most, size * share);
    finest = fmaxl(fmaxl(finest, data->quantum), size > 0 ? 1 / LARGEST_REAL : 1);
    for (int exponent = (int)floorl(log10l(finest)) - 1;; exponent++)
        for (size_t i = 0; i < COUNT_OF(tenths); i++) {
            long double step = times_ten_to(tenths[i], exponent);
            long double first = floorl(low / step);
            long double count = floorl(high / step) - first + 1;
            bool is_coarsest = step > 2 * size; /* two bars on either side of zero stay two */
            if (step < finest || (data->quantum > 0 && fmodl(step, data->quantum) != 0) ||
                (count > (long double)most && !is_coarsest))
                continue;
            buckets->edges[0] = value_at(data, times_ten_to(first * tenths[i], exponent));
            for (size_t edge = 1; edge <= MIN((size_t)count, most); edge++)
                add_edge(buckets,
                         value_at(data, times_ten_to((first + (long double)edge) * tenths[i], exponent)));
            return;
        }
}

/* To so many digits: downwards, or to the next above. */
static int64_t rounded(const Data *data, long double number, int digits, bool upwards)
{
    int exponent = (int)floorl(log10l(number)) + 1 - digits;
    exponent = data->quantum > 0 ? MAX(exponent, (int)lroundl(log10l(data->quantum))) : exponent;
    return value_at(data, times_ten_to(floorl(times_ten_to(number, -exponent)) + upwards, exponent));
}

static long double least_above_zero(const Data *data, Extent body)
{
    int64_t least = body.most;
    for (size_t i = 0; i < data->sample_count; i++) {
        size_t at = VEC_COUNT_BELOW(*data->samples[i], MAX(body.least, 1));
        least = at < data->samples[i]->count ? MIN(least, data->samples[i]->items[at]) : least;
    }
    return bounded(data, least);
}

static void lay_out_logarithmically(Buckets *buckets, const Data *data, long double low, long double high,
                                    size_t most)
{
    buckets->is_logarithmic = true;
    buckets->edges[0] = rounded(data, low, 3, false);
    for (size_t i = 1; i < most; i++)
        add_edge(buckets,
                 rounded(data, low * powl(high / low, (long double)i / (long double)most), 3, false));
    add_edge(buckets, rounded(data, high, 3, true));
}

/* A bar for each tripling, in up to a quarter of the room. */
static size_t tail_bars(const Data *data, Extent body, size_t most)
{
    long double top = bounded(data, body.most);
    long double triplings = top > 0 ? floorl(logl(bounded(data, data->whole.most) / top) / logl(3)) : 1;
    size_t room = most / 4;
    return data->whole.most > body.most ? (size_t)fmaxl(fminl(triplings, (long double)room), 1) : 0;
}

/* Outliers get bars of their own where there is room, and else join the outermost. */
static void add_rests(Buckets *buckets, const Data *data, size_t tail, size_t most)
{
    size_t body = buckets->count;
    long double top = bounded(data, buckets->edges[body]);
    long double largest = bounded(data, data->whole.most);
    buckets->has_low_rest = data->whole.least < buckets->edges[0];
    if (data->whole.most >= buckets->edges[body]) {
        for (size_t i = 1; i < tail && top > 0 && buckets->count + 2 <= most; i++)
            add_edge(buckets,
                     rounded(data, top * powl(largest / top, (long double)i / (long double)tail), 1, false));
        buckets->count += buckets->count < most;
        buckets->edges[buckets->count] = saturating_add(data->whole.most, 1);
        buckets->tail = MAX(buckets->count - body, 1);
    }
    if (buckets->has_low_rest && buckets->count < most)
        memmove(buckets->edges + 1, buckets->edges, ++buckets->count * sizeof *buckets->edges);
    buckets->edges[0] = MIN(buckets->edges[0], data->whole.least);
}

static Buckets lay_out(const Data *data, Body which, bool is_logarithmic, size_t most)
{
    Extent body = joint_body(data, which);
    long double high = bounded(data, body.most);
    is_logarithmic &= high > 1 / LARGEST_REAL;
    long double low = is_logarithmic ? fmaxl(least_above_zero(data, body), high * LEAST_LOGARITHMIC_SHARE)
                                     : bounded(data, body.least);
    size_t tail = tail_bars(data, body, most);
    size_t rests = (size_t)(bounded(data, data->whole.least) < low) + tail;
    Buckets buckets = {.kind = data->kind};
    if (is_logarithmic)
        lay_out_logarithmically(&buckets, data, low, high, most - MIN(rests, most - 1));
    else
        lay_out_linearly(&buckets, data, body, most - MIN(rests, most - 1));
    add_rests(&buckets, data, tail, most);
    return buckets;
}

static double spread_of(const Buckets *buckets, const Data *data)
{
    double bits = 0;
    for (size_t sample = 0; sample < data->sample_count; sample++)
        for (size_t i = 0; i < buckets->count; i++) {
            const Int64Vec *sorted = data->samples[sample];
            double share = (double)bucket_size(buckets, i, sorted) / (double)sorted->count;
            bits -= share > 0 ? share * log2(share) : 0;
        }
    return bits / (double)data->sample_count;
}

/* Times from text are whole microseconds, and narrower bars would be full and empty in turn. */
static long double quantum_of(const Data *data)
{
    enum { MOST_LOOKED_AT = 256 };
    int64_t quantum = data->kind == KIND_DURATION ? MICROSECOND : 1;
    for (size_t sample = 0; sample < data->sample_count; sample++) {
        const Int64Vec *sorted = data->samples[sample];
        for (size_t i = 0; i < sorted->count; i += sorted->count / MOST_LOOKED_AT + 1)
            quantum = sorted->items[i] % quantum ? 1 : quantum;
    }
    return data->kind == KIND_REAL ? 0 : (long double)quantum;
}

Buckets buckets_for(ColumnKind kind, const Int64Vec *sorted, const Int64Vec *other, size_t most_buckets,
                    BucketScale scale)
{
    Data data = {kind, {sorted, other}, .sample_count = other && other->count ? 2 : 1};
    data.whole = joint_body(&data, BODY_ALL);
    data.quantum = quantum_of(&data);
    Buckets layouts[2 * BODY_COUNT];
    double spreads[COUNT_OF(layouts)];
    double best = 0;
    size_t count = 0;
    for (BucketScale each = SCALE_LINEAR; each <= SCALE_LOGARITHMIC; each++)
        for (Body body = BODY_ALL; body < BODY_COUNT && (scale == SCALE_AUTOMATIC || scale == each); body++) {
            layouts[count] =
                lay_out(&data, body, each == SCALE_LOGARITHMIC, CLAMP(most_buckets, 1, MAX_BUCKETS));
            spreads[count] = spread_of(&layouts[count], &data);
            best = fmax(best, spreads[count++]);
        }
    size_t chosen = 0;
    while (chosen + 1 < count && spreads[chosen] < best - NEGLIGIBLE_SPREAD)
        chosen++;
    return layouts[chosen];
}

size_t bucket_size(const Buckets *buckets, size_t bucket, const Int64Vec *sorted)
{
    size_t end =
        bucket + 1 == buckets->count ? sorted->count : VEC_COUNT_BELOW(*sorted, buckets->edges[bucket + 1]);
    return end - VEC_COUNT_BELOW(*sorted, buckets->edges[bucket]);
}

size_t bucket_of(const Buckets *buckets, int64_t value)
{
    return count_below(buckets->edges + 1, buckets->count - 1, sizeof(int64_t), saturating_add(value, 1));
}

Label edge_label(ColumnKind kind, int64_t edge)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    static const char *const units[] = {" ns", " us", " ms", " s"};
    Label label = duration_label(edge);
    int64_t digits = edge;
    while (digits && digits % 10 == 0)
        digits /= 10;
    if (kind == KIND_DURATION && digits > -1000 && digits < 1000)
        return label;
    long double number = number_of(kind, edge);
    size_t most = kind == KIND_DURATION ? COUNT_OF(units) : fabsl(number) < 1e6L ? 1 : COUNT_OF(prefixes);
    size_t unit = 0;
    for (; fabsl(number) >= 1000 && unit + 1 < most; unit++)
        number /= 1000;
    snprintf(label.text, sizeof label.text, "%.7Lg%s", number,
             kind == KIND_DURATION ? units[unit] : prefixes[unit]);
    return label;
}

Label percentiles_in_bucket(const Buckets *buckets, size_t bucket, const Int64Vec *sorted)
{
    static const struct {
        uint32_t percent;
        const char *name;
    } marked[] = {{50, " p50"}, {95, " p95"}, {99, " p99"}};
    Label label = {""};
    char *end = label.text;
    for (size_t i = 0; i < COUNT_OF(marked); i++)
        if (bucket_of(buckets, sorted_percentile(sorted, marked[i].percent * PERCENT)) == bucket)
            end = stpcpy(end, marked[i].name);
    return label;
}
