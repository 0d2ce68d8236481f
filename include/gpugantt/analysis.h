/* A trace together with what is worked out from it on demand: columns, causes, and what is usual. */
#ifndef GPUGANTT_ANALYSIS_H
#define GPUGANTT_ANALYSIS_H

#include "gpugantt/trace.h"

/* Each instant of a job's life goes to the first of these that holds. */
typedef enum {
    CAUSE_EXEC,      /* it is running */
    CAUSE_FENCE,     /* a job that it depends on has not ended */
    CAUSE_PREEMPTED, /* it has begun */
    CAUSE_OWN,       /* its block runs another job of its context */
    CAUSE_OTHERS,    /* its block runs another context's job */
    CAUSE_IDLE,      /* its block runs nothing */
    CAUSE_UNKNOWN,   /* the trace does not show what its block does */
    CAUSE_COUNT,
} Cause;

typedef struct {
    Nanos time[CAUSE_COUNT];
} Causes;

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
    COLUMN_COUNT,
} Column;

typedef enum { KIND_NUMBER, KIND_TEXT, KIND_INSTANT, KIND_DURATION } ColumnKind;

typedef struct {
    const char *name; /* without "_ns" */
    ColumnKind kind;
} ColumnInfo;

extern const ColumnInfo columns[COLUMN_COUNT];

/* The durations, in the order that users step through them. */
enum { MEASURE_COUNT = 11, BASIC_MEASURE_COUNT = 5 };
extern const Column measures[MEASURE_COUNT];

/* When one context ran on one block. */
typedef struct {
    uint32_t block, context;
    Coverage running;
    size_t hint;
} Occupancy;

typedef struct {
    bool indexed; /* its contexts' occupancies are built */
    size_t hint;
} BlockIndex;

/* What a job of one type and context usually looks like, from a sample of them. Never shown as a percentile.
 */
typedef struct {
    size_t count;
    Nanos median;
    Nanos outlier_above; /* UNKNOWN when there are too few jobs to say */
    Causes causes;       /* medians; worked out on first use */
    bool has_causes;
    IndexVec sample;
} Norm;

/* Not thread-safe: its caches fill as it is used. */
typedef struct {
    const Trace *trace;
    BlockIndex *blocks;
    VEC(Occupancy) occupancies;
    Map occupancy_index;
    VEC(Norm) norms;
    Map norm_index;
    Map percentile_index; /* (column, percentile) -> place in percentiles */
    VEC(Int64Vec) percentiles;
} Analysis;

Analysis *analysis_new(const Trace *trace); /* which must outlive it */
void analysis_free(Analysis *analysis);

/* Some of a trace's jobs, within a time range. */
typedef struct {
    Analysis *analysis;
    IndexVec jobs; /* ascending */
    Bytes member;  /* by job */
    Interval range;
    bool filtered;
} Selection;

void selection_free(Selection *selection);

/* columns.c */
bool column_named(Span name, Column *column);                            /* with or without "_ns" */
int64_t column_value(Analysis *analysis, uint32_t index, Column column); /* UNKNOWN when empty, or text */
int64_t cause_column_value(const Job *job, const Causes *causes, Column column);
/* Adds the cell as the CSV has it, before quoting. */
void column_text(Analysis *analysis, uint32_t index, Column column, Text *out);
/* For a text column with few distinct values, a small number that stands for this job's; else NONE. */
uint32_t column_entity(const Job *job, Column column);
/* Stable. Unknown values come last either way. */
void sort_jobs(Analysis *analysis, uint32_t *jobs, size_t count, Column column, bool descending);
/* From job_start() to its end: its total, or as much of that as is known. */
Nanos job_duration(const Job *job);

/* causes.c */
extern const char *const cause_names[CAUSE_COUNT];
/* Splits the job's life from job_start() to its end. False when either is unknown. */
bool job_causes(Analysis *analysis, uint32_t index, Causes *causes);
const Fence *last_awaited_fence(const Trace *trace, const Job *job); /* NULL when none held it up */
Occupancy *occupancy_of(Analysis *analysis, uint32_t block,
                        uint32_t context); /* NULL if it never ran there */

/* Steps through the stretches in which a job could have run and did not. */
typedef struct {
    const Trace *trace;
    const Job *job;
    uint32_t next_slice;
    Nanos at;
} Stalls;

Stalls stalls_of(const Trace *trace, const Job *job);
bool stalls_next(Stalls *stalls,
                 Interval *stall); /* one that ends by job->begin is a wait, else a preemption */

/* norms.c */
Norm *norm_of(Analysis *analysis, const Job *job); /* NULL when no such job has a duration */
const Causes *norm_causes(Analysis *analysis, Norm *norm);
/* Exact, over all jobs of the type in the trace. `percentile` is in thousandths of a percent. */
int64_t type_percentile(Analysis *analysis, uint32_t type, Column column, uint32_t percentile);

#endif
