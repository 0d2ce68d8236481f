/* What changed between two traces, for each job type. */
#ifndef GPUGANTT_DIFF_H
#define GPUGANTT_DIFF_H

#include "gpugantt/analysis.h"

/* A change is real when a test rejects chance at this level, shared among all tests of the run, ... */
#define SIGNIFICANCE 0.01
/* ... and the percentile that it is about has moved by this much. */
enum { LEAST_CHANGE_PERCENT = 5, LEAST_SAMPLES = 8 };

typedef enum {
    CHANGE_NONE,
    CHANGE_TOO_FEW,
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
    Column measure;
    Side old, new;
    double shift_p, tail_p; /* Mann-Whitney U; Fisher's exact test on the share above the pooled p95 */
    Change change;
} MeasureDiff;

typedef struct {
    const char *type;
    size_t old_jobs, new_jobs;
    Nanos old_busy, new_busy; /* summed exec */
} TypeDiff;

typedef struct {
    VEC(TypeDiff) types;
    VEC(MeasureDiff) measures;
    size_t changes;
} Diff;

Diff diff_selections(const Selection *old, const Selection *new);
void diff_free(Diff *diff);
uint32_t type_named(const Trace *trace, const char *name); /* NONE when absent */

/* Two-sided p-values. The samples must be sorted, and not empty. */
double mann_whitney_p(const Int64Vec *a, const Int64Vec *b);
double fisher_p(size_t hits_a, size_t count_a, size_t hits_b, size_t count_b);

#endif
