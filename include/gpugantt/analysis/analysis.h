/* One thread's means of asking about a trace. */
#ifndef GPUGANTT_ANALYSIS_ANALYSIS_H
#define GPUGANTT_ANALYSIS_ANALYSIS_H

#include "gpugantt/analysis/causes.h"
#include "gpugantt/analysis/frames.h"
#include "gpugantt/analysis/job_rows.h"
#include "gpugantt/analysis/norms.h"
#include "gpugantt/analysis/slice_index.h"
#include "gpugantt/analysis/thread_rows.h"
#include "gpugantt/analysis/unfinished_jobs.h"

typedef struct Indexes Indexes;

struct Analysis {
    /* These never change once they are made, so analyses on several threads may share them. */
    const Trace *trace;
    const JobClasses *job_classes; /* borrowed; may be NULL */
    Frames *frames;                /* NULL until analysis_frames() finds them */
    FrameOptions frame_options;
    Indexes *indexes; /* its own, and private */
};

Analysis *analysis_new(const Trace *trace); /* which must outlive it */
/* Shares frames that were found with these options; with NULL, it finds its own when they are needed. */
void analysis_use_frames(Analysis *analysis, FrameOptions options, Frames *frames);
void analysis_free(Analysis *analysis);
uint32_t name_entity(Analysis *analysis, const char *interned); /* a small number that stands for it */

#endif
