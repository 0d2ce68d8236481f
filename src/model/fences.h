#ifndef GPUGANTT_MODEL_FENCES_H
#define GPUGANTT_MODEL_FENCES_H

#include "gpugantt/trace.h"

/* Gives each wait that has no producer yet the job that signals its fence, where the trace has one. */
void resolve_fences(Trace *trace);

#endif
