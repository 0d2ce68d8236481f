/* What changed between two traces, for each type of row. */
#ifndef GPUGANTT_ANALYSIS_DIFF_H
#define GPUGANTT_ANALYSIS_DIFF_H

#include "gpugantt/analysis/analysis.h"

/* A change is real when a test rejects chance at this level, shared among all tests of the run, ... */
#define SIGNIFICANCE 0.01
/* ... and the percentile that it is about has moved by this much. */
enum { LEAST_CHANGE_PERCENT = 5, LEAST_SAMPLES = 8 };
/* A percentile that has moved by this much is never called unchanged, whatever the tests say. */
enum { LARGE_CHANGE_PERCENT = 25 };

typedef enum {
    CHANGE_NONE,
    CHANGE_TOO_FEW,  /* to be tested */
    CHANGE_UNPROVEN, /* large, and yet it could be chance */
    CHANGE_SLOWER,
    CHANGE_FASTER,
    CHANGE_TAIL_SLOWER,
    CHANGE_TAIL_FASTER
} Change;

typedef struct {
    size_t count;
    Nanos p50, p95, p99, mean;
} Side;

typedef struct {
    const char *type;
    ColumnIndex measure;
    bool is_basic;
    ColumnKind kind;
    long double negligible; /* beside what the type usually takes */
    Side old, new;
    double shift_p;            /* Mann-Whitney U */
    double tail_p, far_tail_p; /* Fisher's exact test on the share above the pooled p95, and p99 */
    Change change;
    uint32_t percent;             /* the percentile that the change is about; 0 for none */
    int64_t old_value, new_value; /* of that */
} MeasureDiff;

typedef struct {
    const char *type;
    size_t old_rows, new_rows;
    Nanos old_busy, new_busy;
} TypeDiff;

typedef struct {
    VEC(TypeDiff) types;
    VEC(MeasureDiff) measures;
    bool is_by_operator; /* its types are operators, and its rows their calls */
    size_t shared_types;
    size_t tested, changes, unproven; /* of the measures */
} Diff;

/* Kernels are compared by their exec alone; and on unlike GPUs, which run unlike kernels, by operator. */
Diff diff_selections(const Selection *old, const Selection *new);
void diff_free(Diff *diff);

/* Two-sided p-values. The samples must be sorted, and not empty. */
double mann_whitney_p(const Int64Vec *a, const Int64Vec *b);
double fisher_p(size_t hits_a, size_t count_a, size_t hits_b, size_t count_b);

#endif
