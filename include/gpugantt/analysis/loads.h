/* How busy blocks and contexts were. */
#ifndef GPUGANTT_ANALYSIS_LOADS_H
#define GPUGANTT_ANALYSIS_LOADS_H

#include "gpugantt/analysis/analysis.h"

typedef struct {
    size_t jobs;
    Nanos busy;   /* where the data is complete; UNKNOWN when the trace does not show when jobs ran */
    Nanos unseen; /* of a block: time in which it may have been busy as well */
} Load;

typedef struct {
    Load *blocks, *contexts; /* by index; the last of each is for NONE */
    Nanos observed;
} Loads;

Nanos observed_part(const Trace *trace, const Slice *slice, Interval range); /* in range, and not lost */
Loads measure_loads(const Selection *selection);
/* Whether enough is unseen to change the load's percentage, which is then "at least". */
bool load_is_lower_bound(const Loads *loads, const Load *load);
void loads_free(Loads *loads);

#endif
