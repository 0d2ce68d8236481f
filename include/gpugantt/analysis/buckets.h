/* The bars of a histogram, chosen so that they show a distribution's shape whatever its outliers. */
#ifndef GPUGANTT_ANALYSIS_BUCKETS_H
#define GPUGANTT_ANALYSIS_BUCKETS_H

#include "gpugantt/analysis/stats.h"

enum { MAX_BUCKETS = 64 };

typedef enum { SCALE_AUTOMATIC, SCALE_LINEAR, SCALE_LOGARITHMIC } BucketScale;

/* Bucket i holds edges[i] <= value < edges[i + 1]. Edges are round numbers, so their labels are exact. */
typedef struct {
    size_t count;
    size_t tail; /* so many of the last hold the outliers, and are wider; they end at the largest value */
    int64_t edges[MAX_BUCKETS + 1];
    ColumnKind kind;
    bool is_logarithmic;
    bool has_low_rest; /* the first holds all that is below the others */
} Buckets;

/* For one sorted sample, or two on the same axis. The first must not be empty, and the second may be. */
Buckets buckets_for(ColumnKind kind, const Int64Vec *sorted, const Int64Vec *other, size_t most_buckets,
                    BucketScale scale);
size_t bucket_size(const Buckets *buckets, size_t bucket, const Int64Vec *sorted);
size_t bucket_of(const Buckets *buckets, int64_t value);
Label edge_label(ColumnKind kind, int64_t edge);
Label percentiles_in_bucket(const Buckets *buckets, size_t bucket, const Int64Vec *sorted); /* " p50 p95" */

#endif
