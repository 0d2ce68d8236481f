/* Jobs as rows: the one definition of their columns. */
#ifndef GPUGANTT_ANALYSIS_JOB_ROWS_H
#define GPUGANTT_ANALYSIS_JOB_ROWS_H

#include "gpugantt/analysis/causes.h"
#include "gpugantt/analysis/rows.h"

/* Those up to COLUMN_IDLE are the CSV's, in its order. */
typedef enum {
    COLUMN_ID,
    COLUMN_SOURCE,
    COLUMN_BLOCK,
    COLUMN_CONTEXT,
    COLUMN_JOB_ID,
    COLUMN_TYPE,
    COLUMN_PID,
    COLUMN_COMM,
    COLUMN_PRIORITY,
    COLUMN_ENQUEUE,
    COLUMN_SUBMIT,
    COLUMN_BEGIN,
    COLUMN_END,
    COLUMN_WAIT,
    COLUMN_EXEC,
    COLUMN_TOTAL,
    COLUMN_SLICES,
    COLUMN_FLAGS,
    COLUMN_WAITS_ON,
    COLUMN_SIGNALS,
    COLUMN_FENCE,
    COLUMN_PREEMPTED,
    COLUMN_OWN,
    COLUMN_OTHERS,
    COLUMN_IDLE,
    COLUMN_UNKNOWN,
    COLUMN_QUEUE,
    COLUMN_RING,
    COLUMN_KIND, /* from here on, what a compute profiler says */
    COLUMN_NAME,
    COLUMN_OPERATOR,
    COLUMN_BYTES,
    COLUMN_DEVICE,
    COLUMN_RANK,
    COLUMN_COUNT,
} Column;

enum { MEASURE_COUNT = 11, BASIC_MEASURE_COUNT = 5 };

extern const RowSchema job_kind;
extern const ColumnInfo columns[COLUMN_COUNT];
extern const ColumnIndex measures[MEASURE_COUNT];

/* Jobs with the same block, context, type and thread, so that these are read without going through all jobs.
 */
typedef struct {
    uint16_t *class_of; /* by job; NULL where there are too many classes */
    IndexVec examples;  /* a job of each */
} JobClasses;

JobClasses job_classes_of(const Trace *trace);
void job_classes_free(JobClasses *classes);

/* Zeroed, it is empty. */
typedef struct {
    uint32_t split_id; /* of the job whose causes are kept, since a row has several columns of them */
    bool has_causes;
    Causes causes;
} JobRowCache;

static inline Rows job_rows(Analysis *analysis)
{
    return (Rows){&job_kind, analysis};
}

int64_t column_value(Analysis *analysis, uint32_t index, ColumnIndex column); /* as a RowSchema's `value` */

#endif
