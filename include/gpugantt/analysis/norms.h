/* What is usual for a job: what the same pass takes in other frames. */
#ifndef GPUGANTT_ANALYSIS_NORMS_H
#define GPUGANTT_ANALYSIS_NORMS_H

#include "gpugantt/analysis/causes.h"

typedef struct {
    size_t count;
    Nanos median, median_cost;
    Nanos slow_above, costly_above; /* a duration, and an exec */
    IndexVec typical;               /* some jobs from p45 to p55 of duration, until it has its causes */
    bool has_causes;
    Causes causes;
} Norm;

/* Built on first use. Zeroed, it is not built. */
typedef struct {
    VEC(Norm) passes;
    uint32_t *pass_of; /* by job */
    Map longest;       /* (type, context) -> its pass with the longest median */
} Norms;

Norms *norms_of(Analysis *analysis); /* built on first use */
void norms_free(Norms *norms);

/* NULL where the job's own times are missing or in doubt, or it cannot be told which pass it is. */
Norm *norm_of(Analysis *analysis, uint32_t job);
const Norm *longest_norm(Analysis *analysis, const Job *job); /* of its type and context; NULL when none */
/* The pass's median exec, and the median of each other cause among its typical jobs. */
const Causes *norm_causes(Analysis *analysis, Norm *norm);
/* By how much a job ran longer than its pass does; 0 unless that is abnormal. */
Nanos abnormal_cost(Analysis *analysis, uint32_t job);
/* The same, or by how much it took longer in all, whichever is more. An outlier has some. */
Nanos abnormal_excess(Analysis *analysis, uint32_t job);

#endif
