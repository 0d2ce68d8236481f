/* Threads and spans as rows. */
#ifndef GPUGANTT_ANALYSIS_THREAD_ROWS_H
#define GPUGANTT_ANALYSIS_THREAD_ROWS_H

#include "gpugantt/analysis/rows.h"
#include "gpugantt/model/schedule.h"
#include "gpugantt/model/spans.h"

/* In both, the known states are in the order of ThreadState, and the columns before the unknown one are the
 * CSV's. */
typedef enum {
    THREAD_COLUMN_TID,
    THREAD_COLUMN_TGID,
    THREAD_COLUMN_COMM,
    THREAD_COLUMN_RUNNING,
    THREAD_COLUMN_RUNNABLE,
    THREAD_COLUMN_SLEEPING,
    THREAD_COLUMN_BLOCKED,
    THREAD_COLUMN_INTERRUPTED, /* within its running time */
    THREAD_COLUMN_UNKNOWN,
    THREAD_COLUMN_PROCESS,
    THREAD_COLUMN_COUNT,
} ThreadColumn;

typedef enum {
    SPAN_COLUMN_ID,
    SPAN_COLUMN_TID,
    SPAN_COLUMN_TGID,
    SPAN_COLUMN_COMM,
    SPAN_COLUMN_NAME,
    SPAN_COLUMN_DEPTH,
    SPAN_COLUMN_BEGIN,
    SPAN_COLUMN_END,
    SPAN_COLUMN_DURATION,
    SPAN_COLUMN_RUNNING,
    SPAN_COLUMN_RUNNABLE,
    SPAN_COLUMN_SLEEPING,
    SPAN_COLUMN_BLOCKED,
    SPAN_COLUMN_UNKNOWN,
    SPAN_COLUMN_TYPE,
    SPAN_COLUMN_FLAGS,
    SPAN_COLUMN_COUNT,
} SpanColumn;

extern const RowSchema thread_kind, span_kind;

typedef struct {
    int32_t tgid;
    const char *name; /* its main thread's; NULL when that is not in the trace */
} Process;

/* Filled as it is used. Zeroed, it is empty. */
typedef struct {
    bool is_built;
    Interval range;        /* that `times` are of */
    VEC(StateTimes) times; /* by thread */
    IndexVec process_of;   /* likewise; NONE where it is unknown */
    VEC(Process) processes;
} ThreadTable;

typedef struct {
    Spans spans;       /* its trace is NULL until it is built */
    uint32_t timed_id; /* of the span whose times are kept, since a row has several columns of them */
    StateTimes times;
} SpanTable;

void thread_table_free(ThreadTable *table);

Rows thread_rows(Analysis *analysis); /* those that have states; times are of the last range selected */
const ThreadTable *thread_table(Analysis *analysis);
Nanos thread_interrupted(Analysis *analysis, uint32_t thread); /* in that range; UNKNOWN with no interrupts */
Rows span_rows(Analysis *analysis);
const Spans *analysis_spans(Analysis *analysis);
/* The other whole spans of its type in processes of its process's name: length -> row, in order. */
KeyedVec spans_like(Analysis *analysis, uint32_t row);
StateTimes span_times(Analysis *analysis, uint32_t row);

#endif
