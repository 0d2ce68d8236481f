/* Exact statistics of every sample. */
#ifndef GPUGANTT_ANALYSIS_STATS_H
#define GPUGANTT_ANALYSIS_STATS_H

#include "gpugantt/analysis/analysis.h"

/* Percentiles are counted in thousandths of a percent. */
#define PERCENT 1000U

size_t percentile_rank(size_t count, uint32_t percentile); /* nearest rank, from 0; count must not be 0 */
/* Each of these is UNKNOWN when there are no values. */
int64_t sorted_percentile(const Int64Vec *sorted, uint32_t percentile);
int64_t unsorted_percentile(const Int64Vec *values, uint32_t percentile);
int64_t mean_of(const Int64Vec *values);         /* to the nearest whole */
long double variance_of(const Int64Vec *values); /* of a sample; NAN for fewer than two */

/* The same for the values of any measure, which may be negative or real. The mean is in their own form. */
int64_t mean_of_kind(ColumnKind kind, const Int64Vec *values);
int64_t sum_of_kind(ColumnKind kind, const Int64Vec *values);
long double variance_of_kind(ColumnKind kind, const Int64Vec *values);

static inline long double number_of(ColumnKind kind, int64_t value)
{
    return kind == KIND_REAL ? (long double)real_of_key(value) : (long double)value;
}

/* What a table says of a group of rows. All but the count are UNKNOWN where it has no values. */
typedef struct {
    size_t count;
    int64_t p50, p95, p99, max, sum;
} Figures;

Figures figures_of(ColumnKind kind, const Int64Vec *values);

/* Rows grouped by type: those of type t are rows[starts[t]] up to rows[starts[t + 1]]. */
typedef struct {
    uint32_t *rows;
    size_t *starts;
} TypeGroups;

TypeGroups group_by_type(Rows rows, const IndexVec *indexes);
void type_groups_free(TypeGroups *groups);
uint32_t find_type(Rows rows, const char *name); /* NONE when absent */
/* Replaces `values` with the column's known values, in the rows' order. */
void gather(Rows rows, const uint32_t *indexes, size_t count, ColumnIndex column, Int64Vec *values);
void gather_type(Rows rows, const TypeGroups *groups, uint32_t type, ColumnIndex column, Int64Vec *values);
/* The same for a profile's checkpoint: since the start, or `per_stage` since the last checkpoint reached. */
void gather_checkpoint(const Profile *profile, size_t checkpoint, bool per_stage, Int64Vec *values);
int64_t profile_value(const Profile *profile, size_t row, size_t checkpoint, bool per_stage);

#endif
