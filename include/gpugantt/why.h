/* Why a job took as long as it did, and which slow jobs share a cause. */
#ifndef GPUGANTT_WHY_H
#define GPUGANTT_WHY_H

#include "gpugantt/analysis.h"

typedef struct {
    uint32_t job;
    Cause cause;
    Nanos time;
} Culprit;

typedef VEC(Culprit) Culprits;

/* The jobs that held one up, longest first. Their times never overlap. The caller frees the vector. */
Culprits culprits_of(Analysis *analysis, uint32_t job);

/* Back from a job through fences and queues. Each step has the cause that led on; the last is the root's own.
 */
typedef VEC(Culprit) CriticalPath;

CriticalPath critical_path(Analysis *analysis, uint32_t job); /* starts with the job; empty when unfinished */

/* Outliers whose critical paths end in the same kind of job, for the same reason. */
typedef struct {
    uint32_t worst; /* the job with most excess; one that was held up, if any was */
    Culprit root;   /* of that job */
    Cause through;  /* how the root held it up */
    size_t jobs, roots;
    Nanos excess; /* over their medians, summed */
} OutlierGroup;

typedef struct {
    VEC(OutlierGroup) groups; /* worst first */
    size_t count, explained;  /* only the worst are explained, and grouped */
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
