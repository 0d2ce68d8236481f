/* What stands out among a trace's spans and threads. The caller frees each vector. */
#ifndef GPUGANTT_ANALYSIS_UNUSUAL_H
#define GPUGANTT_ANALYSIS_UNUSUAL_H

#include "gpugantt/analysis/analysis.h"

/* The outliers among the spans of one type in one program. */
typedef struct {
    uint32_t worst, count;
    Nanos excess; /* the worst's, over their median; its whole length where too few are like it */
    bool has_peers;
} UnusualSpans;

typedef VEC(UnusualSpans) UnusualSpanList;

/* Of those that touch the range: outliers first, the worst first, and then spans that have no peers. */
UnusualSpanList find_unusual_spans(Analysis *analysis, Interval range);

typedef struct {
    StateSlice slice;
    uint32_t thread;
} Stall;

typedef VEC(Stall) StallList;

StallList find_stalls(const Trace *trace, Interval range); /* each thread's longest, the longest first */

#endif
