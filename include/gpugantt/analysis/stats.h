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
/* Adds to them, from the selected rows of one type. */
void gather_of_type(const Selection *selection, uint32_t type, ColumnIndex column, Int64Vec *values);
void gather_type(Rows rows, const TypeGroups *groups, uint32_t type, ColumnIndex column, Int64Vec *values);
/* The same for a profile's checkpoint: since the start, or `per_stage` since the last checkpoint reached. */
void gather_checkpoint(const Profile *profile, size_t checkpoint, bool per_stage, Int64Vec *values);
int64_t profile_value(const Profile *profile, size_t row, size_t checkpoint, bool per_stage);

enum { MAX_BUCKETS = 64 };

/* Bucket i holds edges[i] <= value < edges[i + 1]. Edges have three significant digits, so labels are exact.
 */
typedef struct {
    size_t count;
    int64_t edges[MAX_BUCKETS + 1];
} Buckets;

Buckets buckets_for(int64_t least, int64_t most, size_t most_buckets, bool logarithmic);
size_t bucket_size(const Buckets *buckets, size_t bucket, const Int64Vec *sorted);
size_t bucket_of(const Buckets *buckets, int64_t value);
Label percentiles_in_bucket(const Buckets *buckets, size_t bucket, const Int64Vec *sorted); /* " p50 p95" */

#endif
