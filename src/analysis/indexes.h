/* What an analysis builds on first use. Each belongs to the file that builds it, and is empty when zeroed. */
#ifndef GPUGANTT_ANALYSIS_INDEXES_H
#define GPUGANTT_ANALYSIS_INDEXES_H

#include "gpugantt/analysis/analysis.h"
#include "gpugantt/analysis/compute.h"
#include "gpugantt/analysis/table_indexes.h"

struct Indexes {
    CauseIndex causes;
    Norms norms;
    KernelNorms kernels; /* by job */
    DeviceUses devices;
    SliceIndexes slices;
    UnfinishedJobs unfinished;
    JobRowCache job_cells;
    ThreadTable threads;
    SpanTable spans;
    IndexVec roles; /* by thread */
    Map name_entities;
    ValueCache percentiles;
    TableIndexes tables;
};

#endif
