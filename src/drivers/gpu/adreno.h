/* Adreno's always-on counter, with which both of its drivers time a job. */
#ifndef GPUGANTT_DRIVERS_GPU_ADRENO_H
#define GPUGANTT_DRIVERS_GPU_ADRENO_H

#include "gpugantt/link/tick_spans.h"

#define ADRENO_COUNTER "Adreno"
#define ADRENO_HERTZ 19200000

#endif
