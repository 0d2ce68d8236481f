/* What is usual: the median, over some peers, of the time that each spends on a key. */
#ifndef GPUGANTT_ANALYSIS_BASELINE_H
#define GPUGANTT_ANALYSIS_BASELINE_H

#include "gpugantt/base/map.h"
#include "gpugantt/base/nanos.h"
#include "gpugantt/base/sort.h"

enum { BASELINE_PEERS = 63 }; /* odd, so that the median is one peer's */

typedef struct {
    uint64_t a, b;
} BaselineKey;

/* Zeroed, it has no peers. */
typedef struct {
    size_t peers;
    Map places; /* key -> the first of its times, one for each peer */
    Int64Vec times;
    Map samples; /* (a thread's role, a function's name or NULL for any) -> CPU samples, of each peer once */
} Baseline;

/*
 * The indexes at BASELINE_PEERS even quantiles of the candidates, which are sorted by length, and of equals
 * the first. So a trace that is repeated has the same peers. None where there are no candidates.
 */
IndexVec choose_peers(const Keyed *candidates, size_t count);

void baseline_add(Baseline *baseline, size_t peer, BaselineKey key, Nanos time);
void baseline_close(Baseline *baseline);                         /* once all are added */
Nanos baseline_usual(const Baseline *baseline, BaselineKey key); /* UNKNOWN where there are no peers */
void baseline_free(Baseline *baseline);

bool is_slower(Nanos time, Nanos usual); /* by more than noise */
/* The length above which one of a kind of work is an outlier, from the quartiles of that kind's. */
Nanos outlier_fence(Nanos lower, Nanos median, Nanos upper);

#endif
