#ifndef GPUGANTT_MODEL_GPU_FENCES_H
#define GPUGANTT_MODEL_GPU_FENCES_H

#include "gpugantt/model/trace.h"

typedef struct FenceIndex FenceIndex;

FenceIndex *fence_index_new(const Trace *trace);
/* Of a FenceIndex. It reads only the fences, so another thread may change the rest of the trace. */
void *fence_index_fill(void *argument);
/* Gives each wait that has no producer yet the job that signals its fence, if any. Frees the index. */
void resolve_fences(Trace *trace, FenceIndex *fences);

#endif
