/* Counters as rows, one for each sample. A counter's rows stand together, and it is their type and group. */
#ifndef GPUGANTT_ANALYSIS_COUNTER_ROWS_H
#define GPUGANTT_ANALYSIS_COUNTER_ROWS_H

#include "gpugantt/analysis/rows.h"
#include "gpugantt/model/lane.h"

typedef enum {
    COUNTER_COLUMN_NAME,
    COUNTER_COLUMN_TIME,
    COUNTER_COLUMN_VALUE,
    COUNTER_COLUMN_UNIT,
    COUNTER_COLUMN_DURATION, /* until the next sample */
    COUNTER_COLUMN_TGID,
    COUNTER_COLUMN_COUNT,
} CounterColumn;

extern const RowSchema counter_kind;

Rows counter_rows(Analysis *analysis);

typedef struct {
    const Lane *lane;
    const Mark *mark;
} CounterSample;

CounterSample counter_sample(Analysis *analysis, uint32_t row);
uint32_t counter_row(Analysis *analysis, CounterSample sample);

#endif
