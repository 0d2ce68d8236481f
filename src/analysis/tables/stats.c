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

static bool has_only_counts(ColumnKind kind, const Int64Vec *values)
{
    bool has_only = kind != KIND_REAL;
    VEC_EACH(const int64_t, value, *values)
        has_only &= *value >= 0;
    return has_only;
}

static long double sum_of(ColumnKind kind, const Int64Vec *values)
{
    long double sum = 0;
    VEC_EACH(const int64_t, value, *values)
        sum += number_of(kind, *value);
    return sum;
}

int64_t mean_of_kind(ColumnKind kind, const Int64Vec *values)
{
    if (values->count == 0 || has_only_counts(kind, values))
        return mean_of(values);
    long double mean = sum_of(kind, values) / (long double)values->count;
    return kind == KIND_REAL ? key_of_real((double)mean) : (int64_t)llroundl(mean);
}

long double variance_of_kind(ColumnKind kind, const Int64Vec *values)
{
    if (values->count < 2 || has_only_counts(kind, values))
        return variance_of(values);
    long double mean = sum_of(kind, values) / (long double)values->count;
    long double squares = 0;
    VEC_EACH(const int64_t, value, *values)
        squares += (number_of(kind, *value) - mean) * (number_of(kind, *value) - mean);
    return squares / (long double)(values->count - 1);
}

int64_t sum_of_kind(ColumnKind kind, const Int64Vec *values)
{
    int64_t sum = kind == KIND_REAL ? key_of_real((double)sum_of(kind, values)) : 0;
    for (size_t i = 0; kind != KIND_REAL && i < values->count; i++)
        sum = saturating_add(sum, values->items[i]);
    return values->count ? sum : UNKNOWN;
}

Figures figures_of(ColumnKind kind, const Int64Vec *values)
{
    size_t count = values->count;
    if (count == 0)
        return (Figures){0, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};
    const size_t ranks[] = {percentile_rank(count, 50 * PERCENT), percentile_rank(count, 95 * PERCENT),
                            percentile_rank(count, 99 * PERCENT), count - 1};
    int64_t found[COUNT_OF(ranks)];
    select_ranks(values->items, count, ranks, found, COUNT_OF(ranks));
    return (Figures){count, found[0], found[1], found[2], found[3], sum_of_kind(kind, values)};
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
    int64_t *cells = values->items;
    size_t kept = 0;
    rows_read(rows, FACET_VALUE, column, indexes, count, cells);
    for (size_t i = 0; i < count; i++) {
        cells[kept] = cells[i];
        kept += known(cells[i]);
    }
    values->count = kept;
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
