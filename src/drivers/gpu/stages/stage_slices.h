/* From the outermost render stages to slices, so that no time on an engine is counted twice. */
#ifndef GPUGANTT_DRIVERS_GPU_STAGES_STAGE_SLICES_H
#define GPUGANTT_DRIVERS_GPU_STAGES_STAGE_SLICES_H

#include "gpugantt/model/trace.h"

typedef struct {
    Interval when;
    const char *engine; /* interned */
    uint32_t job, block;
} StageSlice;

typedef struct {
    VEC(StageSlice) slices;
    Map latest; /* (engine, job), and with NONE of any job */
} StageSlices;

void stage_slices_add(StageSlices *slices, StageSlice slice); /* in order of begin */
void stage_slices_finish(StageSlices *slices, Trace *trace);  /* adds them to the trace */
void stage_slices_free(StageSlices *slices);

#endif
