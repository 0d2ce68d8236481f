#ifndef GPUGANTT_MODEL_GPU_SLICES_H
#define GPUGANTT_MODEL_GPU_SLICES_H

#include "gpugantt/model/trace.h"

/* After jobs have moved to the places that `numbers` gives, or gone where that is NONE. */
void slices_renumber(Trace *trace, const uint32_t *numbers);
/* Gives stored slices to their blocks and jobs, and from them the jobs their block, begin, end and exec. */
void slices_finish(Trace *trace);
/* Takes a Trace. Writes only the blocks' time index, and reads only what slices_finish() has settled. */
void *slices_index_blocks(void *argument);

#endif
