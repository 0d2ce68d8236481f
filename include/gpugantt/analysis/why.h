/* Why a job took as long as it did, and which slow jobs share a cause. */
#ifndef GPUGANTT_ANALYSIS_WHY_H
#define GPUGANTT_ANALYSIS_WHY_H

#include "gpugantt/analysis/analysis.h"
#include "gpugantt/analysis/thresholds.h"

typedef struct {
    uint32_t job;
    Cause cause;
    Nanos time;
} Culprit;

typedef VEC(Culprit) Culprits;

/* How long it was ready on an idle block while the driver's thread waited for a CPU, with the longest wait.
 */
Link starvation_of(const Trace *trace, uint32_t job);

/* The jobs that held one up, longest first. Their times never overlap. The caller frees the vector. */
Culprits culprits_of(Analysis *analysis, uint32_t job);

/*
 * From a job to the one that added most to its time, and so on. Each link has the cause that led on; the last
 * is the root's own.
 */
typedef VEC(Culprit) CulpritChain;

CulpritChain culprit_chain(Analysis *analysis, uint32_t job); /* starts with the job; empty when unfinished */

/* The same, a step at a time. A step's time is UNKNOWN where its job is only partly in the trace. */
Culprit chain_start(Analysis *analysis, uint32_t job);
bool chain_advance(Analysis *analysis, Culprit *step); /* false at the root */

/* How a step compares with the same pass in other frames. Only what is abnormal is a root cause. */
typedef enum {
    STANDING_ABNORMAL,
    STANDING_ORDINARY,
    STANDING_ALONE,    /* too few jobs are like it */
    STANDING_IN_DOUBT, /* its own times are, or which pass it is */
} Standing;

Standing standing_of(Analysis *analysis, Culprit step);

/* Outliers whose critical paths end in the same kind of job, for the same reason. */
typedef struct {
    uint32_t worst; /* the job with most excess; one that was held up, if any was */
    Culprit root;   /* of that job */
    Cause through;  /* how the root held it up */
    size_t jobs, roots;
    Nanos excess; /* over their medians, summed */
    bool notable; /* one of its jobs is worth a finding */
} OutlierGroup;

typedef struct {
    VEC(OutlierGroup) groups; /* worst first */
    size_t count;
    size_t judged; /* the selected jobs that could have been one */
} Outliers;

Outliers find_outliers(const Selection *selection);

/* Mean causes of a type's slowest twentieth, and of its middle half. */
typedef struct {
    uint32_t type;
    size_t tail_jobs;
    Causes tail, middle;
    Cause largest_difference;
} Tail;

typedef VEC(Tail) Tails;

Tails compare_tails(const Selection *selection);

#endif
