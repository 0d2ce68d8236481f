/* A limit on a statistic, such as "p99(total)<16ms", which may be followed by a filter of its own. */
#ifndef GPUGANTT_BUDGET_H
#define GPUGANTT_BUDGET_H

#include "gpugantt/filter.h"

typedef struct {
    const char *text; /* borrowed */
    bool is_mean;
    uint32_t percentile;
    Column measure;
    Comparison comparison;
    Nanos limit;
    Filter *filter;
} Budget;

typedef struct {
    bool met;
    Nanos value;
    size_t jobs, unmeasured;
    IndexVec offenders; /* jobs beyond the limit, worst first */
} Verdict;

bool budget_parse(const char *text, Budget *budget, Error *error); /* sets error->column */
void budget_free(Budget *budget);
/* Over all the selected jobs together. Fails when none has the measure. The caller frees the offenders. */
bool budget_judge(const Budget *budget, const Selection *selection, Verdict *verdict, Error *error);

#endif
