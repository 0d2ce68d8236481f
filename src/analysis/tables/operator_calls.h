/* The GPU time of each call of an operator, however many kernels a GPU's libraries make of it. */
#ifndef GPUGANTT_ANALYSIS_TABLES_OPERATOR_CALLS_H
#define GPUGANTT_ANALYSIS_TABLES_OPERATOR_CALLS_H

#include "gpugantt/analysis/analysis.h"

typedef struct {
    const char *name;
    Int64Vec times[2]; /* in the old trace, and in the new */
} OperatorCalls;

/* Zeroed, it is empty. */
typedef struct {
    VEC(OperatorCalls) all;
    Map places; /* by name */
} Operators;

/* Both name operators, and their GPUs differ; or where a model is not known, their kernels mostly do. */
bool compares_by_operator(const Trace *old, const Trace *new);
void add_operator_calls(Operators *operators, const Selection *jobs, StringPool *names, bool is_new);
void operators_free(Operators *operators);

#endif
