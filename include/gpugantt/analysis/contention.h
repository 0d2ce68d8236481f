/* Who waits behind whom. */
#ifndef GPUGANTT_ANALYSIS_CONTENTION_H
#define GPUGANTT_ANALYSIS_CONTENTION_H

#include "gpugantt/analysis/gaps.h"
#include "gpugantt/analysis/loads.h"

/* Stands for contexts that each held a job up very briefly, where a block has very many. */
#define MINOR_CONTEXTS (NONE - 1)

typedef struct {
    uint32_t block, waiting, running; /* two contexts */
    Nanos time;                       /* summed over the waiting jobs */
    size_t jobs;
    uint32_t worst_job;
    Nanos worst_time;
    bool inverted; /* the waiting context has the more urgent priority */
} Delay;

typedef VEC(Delay) Delays;

Delays find_delays(const Selection *selection); /* longest first */

#endif
