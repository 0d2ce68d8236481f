#include "gpugantt/analysis/stats.h"

#include "gpugantt/base/sort.h"

#include <math.h>

size_t percentile_rank(size_t count, uint32_t percentile)
{
    const uint64_t whole = UINT64_C(100) * PERCENT;
    return (size_t)MAX(((uint64_t)percentile * count + whole - 1) / whole, 1) - 1;
}

int64_t sorted_percentile(const Int64Vec *sorted, uint32_t percentile)
{
    return sorted->count ? sorted->items[percentile_rank(sorted->count, percentile)] : UNKNOWN;
}

int64_t unsorted_percentile(const Int64Vec *values, uint32_t percentile)
{
    return values->count
               ? select_rank(values->items, values->count, percentile_rank(values->count, percentile))
               : UNKNOWN;
}

/* The values, which must not be negative, are summed by halves: a plain sum can overflow. */
static int64_t floor_of_mean(const Int64Vec *values, uint64_t *remainder)
{
    uint64_t highs = 0;
    uint64_t lows = 0;
    VEC_EACH(const int64_t, value, *values) {
        highs += (uint64_t)*value >> 32;
        lows += (uint32_t)*value;
    }
    lows += highs % values->count << 32;
    *remainder = lows % values->count;
    return (int64_t)((highs / values->count << 32) + lows / values->count);
}

int64_t mean_of(const Int64Vec *values)
{
    uint64_t remainder;
    if (values->count == 0)
        return UNKNOWN;
    int64_t mean = floor_of_mean(values, &remainder);
    return mean + (2 * remainder >= values->count);
}

long double variance_of(const Int64Vec *values)
{
    if (values->count < 2)
        return NAN;
    uint64_t remainder;
    int64_t centre = floor_of_mean(values, &remainder);
    long double squares = 0;
    VEC_EACH(const int64_t, value, *values)
        squares += (long double)(*value - centre) * (long double)(*value - centre);
    long double count = (long double)values->count;
    return (squares - (long double)remainder * (long double)remainder / count) / (count - 1);
}

TypeGroups group_by_type(Rows rows, const IndexVec *indexes)
{
    size_t types = rows.kind->type_count(rows.analysis);
    TypeGroups groups = {allocate(indexes->count, sizeof *groups.rows),
                         allocate(types + 2, sizeof *groups.starts)};
    /* Counted two places up, so that filling leaves each start where it belongs. */
    VEC_EACH(const uint32_t, row, *indexes)
        groups.starts[rows.kind->type(rows.analysis, *row) + 2]++;
    for (size_t type = 2; type < types + 2; type++)
        groups.starts[type] += groups.starts[type - 1];
    VEC_EACH(const uint32_t, row, *indexes)
        groups.rows[groups.starts[rows.kind->type(rows.analysis, *row) + 1]++] = *row;
    return groups;
}

void type_groups_free(TypeGroups *groups)
{
    free(groups->rows);
    free(groups->starts);
    *groups = (TypeGroups){0};
}

uint32_t find_type(Rows rows, const char *name)
{
    uint32_t types = rows.kind->type_count(rows.analysis);
    for (uint32_t type = 0; type < types; type++)
        if (strcmp(rows.kind->type_name(rows.analysis, type), name) == 0)
            return type;
    return NONE;
}

void gather(Rows rows, const uint32_t *indexes, size_t count, ColumnIndex column, Int64Vec *values)
{
    VEC_RESERVE(*values, count);
    values->count = 0;
    for (size_t i = 0; i < count; i++) {
        values->items[values->count] = row_value(rows, indexes[i], column);
        values->count += known(values->items[values->count]);
    }
}

void gather_of_type(const Selection *selection, uint32_t type, ColumnIndex column, Int64Vec *values)
{
    uint32_t batch[ROW_BATCH];
    int64_t cells[ROW_BATCH];
    VEC_RESERVE(*values, values->count + selection->chosen.count);
    for (size_t first = 0; first < selection->chosen.count; first += ROW_BATCH) {
        const uint32_t *indexes = selection->chosen.items + first;
        size_t count = MIN(selection->chosen.count - first, ROW_BATCH);
        size_t kept = 0;
        rows_read(rows_of(selection), FACET_TYPE, 0, indexes, count, cells);
        for (size_t i = 0; i < count; i++) {
            batch[kept] = indexes[i];
            kept += cells[i] == type;
        }
        rows_read(rows_of(selection), FACET_VALUE, column, batch, kept, cells);
        size_t total = values->count;
        for (size_t i = 0; i < kept; i++) {
            values->items[total] = cells[i];
            total += known(cells[i]);
        }
        values->count = total;
    }
    VEC_FIT(*values);
}

void gather_type(Rows rows, const TypeGroups *groups, uint32_t type, ColumnIndex column, Int64Vec *values)
{
    gather(rows, groups->rows + groups->starts[type], groups->starts[type + 1] - groups->starts[type], column,
           values);
}

int64_t profile_value(const Profile *profile, size_t row, size_t checkpoint, bool per_stage)
{
    const int64_t *samples = profile->samples.items + row * profile->checkpoints.count;
    size_t reached = checkpoint;
    while (per_stage && reached > 0 && !known(samples[reached - 1]))
        reached--;
    if (!per_stage || reached == 0 || !known(samples[checkpoint]))
        return samples[checkpoint];
    /* Concurrent submits can mix their checkpoints in one row. */
    return samples[checkpoint] >= samples[reached - 1] ? samples[checkpoint] - samples[reached - 1] : UNKNOWN;
}

void gather_checkpoint(const Profile *profile, size_t checkpoint, bool per_stage, Int64Vec *values)
{
    values->count = 0;
    for (size_t row = 0; row < profile->samples.count / profile->checkpoints.count; row++) {
        int64_t value = profile_value(profile, row, checkpoint, per_stage);
        if (known(value))
            VEC_PUSH(*values, value);
    }
}

/* The least step in which `value` has three significant digits. */
static int64_t resolution_at(int64_t value)
{
    int64_t step = 1;
    while (value / step >= 1000)
        step *= 10;
    return step;
}

static Buckets linear_buckets(int64_t least, int64_t most, size_t most_buckets)
{
    static const int64_t factors[] = {1, 2, 3, 4, 5};
    for (int64_t power = resolution_at(most);; power *= 10)
        for (size_t i = 0; i < COUNT_OF(factors); i++) {
            int64_t step = power * factors[i];
            Buckets buckets = {.count = (size_t)(most / step - least / step + 1)};
            if (buckets.count > most_buckets)
                continue;
            for (size_t edge = 0; edge <= buckets.count; edge++)
                buckets.edges[edge] = (least / step + (int64_t)edge) * step;
            return buckets;
        }
}

Buckets buckets_for(int64_t least, int64_t most, size_t most_buckets, bool logarithmic)
{
    most = MIN(most, TIME_LIMIT);
    least = MIN(least, most);
    most_buckets = CLAMP(most_buckets, 1, MAX_BUCKETS);
    if (!logarithmic)
        return linear_buckets(least, most, most_buckets);
    /* Zeros, and values far below the rest, share the first bucket. */
    double low = (double)MAX(MAX(least, most / 100000), 1);
    Buckets buckets = {.edges = {least / resolution_at(least) * resolution_at(least)}};
    for (size_t i = 1; i < most_buckets; i++) {
        int64_t edge = (int64_t)(low * pow((double)MAX(most, 1) / low, (double)i / (double)most_buckets));
        edge = edge / resolution_at(edge) * resolution_at(edge);
        if (edge > buckets.edges[buckets.count] && edge <= most)
            buckets.edges[++buckets.count] = edge;
    }
    buckets.edges[++buckets.count] = (most / resolution_at(most) + 1) * resolution_at(most);
    return buckets;
}

size_t bucket_size(const Buckets *buckets, size_t bucket, const Int64Vec *sorted)
{
    return VEC_COUNT_BELOW(*sorted, buckets->edges[bucket + 1]) -
           VEC_COUNT_BELOW(*sorted, buckets->edges[bucket]);
}

size_t bucket_of(const Buckets *buckets, int64_t value)
{
    return count_below(buckets->edges + 1, buckets->count - 1, sizeof(int64_t), saturating_add(value, 1));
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
