/* A trace together with what is worked out from it on demand: columns, causes, and what is usual. */
#ifndef GPUGANTT_ANALYSIS_ANALYSIS_H
#define GPUGANTT_ANALYSIS_ANALYSIS_H

#include "gpugantt/analysis/causes.h"
#include "gpugantt/analysis/frames.h"
#include "gpugantt/analysis/job_rows.h"
#include "gpugantt/analysis/norms.h"
#include "gpugantt/analysis/slice_index.h"
#include "gpugantt/analysis/thread_rows.h"
#include "gpugantt/analysis/unfinished_jobs.h"

/* Not thread-safe: its caches fill as it is used. */
struct Analysis {
    const Trace *trace;
    const Schedule *schedule; /* the trace's */
    CauseIndex causes;
    Norms norms;
    SliceIndexes slice_index;
    UnfinishedJobs unfinished;
    JobRowCache job_cells;
    ThreadTable threads;
    SpanTable spans;
    FrameOptions frame_options;
    Frames frames;
    Map name_entities;
    PercentileCache percentiles;
};

Analysis *analysis_new(const Trace *trace); /* which must outlive it */
void analysis_free(Analysis *analysis);
uint32_t name_entity(Analysis *analysis, const char *interned); /* a small number that stands for it */

#endif
