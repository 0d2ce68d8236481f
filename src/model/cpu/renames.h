#ifndef GPUGANTT_MODEL_CPU_RENAMES_H
#define GPUGANTT_MODEL_CPU_RENAMES_H

#include "gpugantt/model/trace.h"

/* Applies the trace's blind renames. `names` has each thread's last name, or NULL, and is used up. */
void renames_place(Trace *trace, const char **names);

#endif
