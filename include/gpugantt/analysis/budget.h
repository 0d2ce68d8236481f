/* A limit such as "p99(total)<16ms" or "fps>58", which may be followed by a filter of its own. */
#ifndef GPUGANTT_ANALYSIS_BUDGET_H
#define GPUGANTT_ANALYSIS_BUDGET_H

#include "gpugantt/analysis/filter.h"
#include "gpugantt/base/sort.h"

typedef enum {
    BUDGET_TIME, /* a statistic of a measure, over all the rows together */
    BUDGET_LATE, /* the percentage of late frames, in the worst series */
    BUDGET_RATE, /* frames a second, likewise */
    BUDGET_LOAD, /* the percentage of the busiest block */
} BudgetKind;

/* Percentages and rates are counted in thousandths. */
enum { BUDGET_UNIT = 1000 };

typedef struct {
    const char *text, *filter_text; /* borrowed */
    BudgetKind kind;
    const RowSchema *rows;
    bool is_mean;
    uint32_t percentile;
    ColumnIndex measure;
    Comparison comparison;
    int64_t limit;
} Budget;

/* What its value and its limit are: a duration, a counter's real, or a number of thousandths. */
static inline ColumnKind budget_unit(const Budget *budget)
{
    return budget->kind == BUDGET_TIME ? budget->rows->columns[budget->measure].kind : KIND_NUMBER;
}

typedef struct {
    bool met;
    bool is_within;    /* the value is; the budget may still be missed */
    bool is_thin;      /* most of its rows are unmeasured, or of its time unseen */
    bool is_undecided; /* what was not read could miss it, or the gaps could */
    size_t gaps;       /* frames that may be late, where they would miss it if they were */
    bool at_least;     /* the value is a lower bound */
    int64_t value;
    const char *subject; /* the series or block that it is of; else NULL */
    size_t rows, unmeasured;
    size_t overdue;     /* of the rows: unmeasured, but already past the limit */
    size_t hung;        /* jobs that never finished, and so miss it whatever the value */
    KeyedVec offenders; /* rows beyond the limit, worst first; the key is the value, or minus it */
} Verdict;

/* What a run of budgets is judged on. */
typedef struct {
    const Selection *rows;   /* of the kind that the budgets were parsed for */
    const Selection *frames; /* NULL unless a budget's rows are frames */
    bool require_measured;   /* makes a thin verdict a miss */
} BudgetScope;

/* The measures of frames can be named whatever `kind` is. Sets error->column. */
bool budget_parse(const RowSchema *kind, const char *text, Budget *budget, Error *error);
/* Fails when nothing has the measure, unless that is a miss. The caller frees the offenders. */
bool budget_judge(const Budget *budget, BudgetScope scope, Verdict *verdict, Error *error);

#endif
