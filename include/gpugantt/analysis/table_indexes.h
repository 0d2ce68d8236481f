/* What the kinds of row keep in an analysis. Zeroed, it is empty. */
#ifndef GPUGANTT_ANALYSIS_TABLE_INDEXES_H
#define GPUGANTT_ANALYSIS_TABLE_INDEXES_H

#include "gpugantt/base/sort.h"
#include "gpugantt/model/state_log.h"

typedef struct {
    Int64Vec stage_self_times;   /* by stage */
    KeyedVec counter_starts;     /* first row -> lane; the last has the number of rows, and no lane */
    VEC(StateSweep) span_sweeps; /* by thread: at the begin of its span that was timed last */
    struct SqlResult *result;    /* may be NULL */
} TableIndexes;

void table_indexes_free(TableIndexes *indexes);

#endif
