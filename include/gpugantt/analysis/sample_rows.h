/* CPU samples as rows, in order of time. Their types are their innermost functions, and their groups their
 * threads. */
#ifndef GPUGANTT_ANALYSIS_SAMPLE_ROWS_H
#define GPUGANTT_ANALYSIS_SAMPLE_ROWS_H

#include "gpugantt/analysis/rows.h"
#include "gpugantt/model/trace.h"

extern const RowSchema sample_kind;
extern const RowSchema switch_kind; /* the same columns, for the stacks of threads that left their CPUs */

const char *sample_comm(const Trace *trace, const StackSample *sample); /* its thread's name at the time */

#endif
