#ifndef GPUGANTT_DRIVERS_GPU_AMDGPU_H
#define GPUGANTT_DRIVERS_GPU_AMDGPU_H

#include "gpugantt/link/linker.h"

/* The current record ends this job, of any driver. If amdgpu's fallback timer found it, it is flagged so. */
void amdgpu_check_end(Linker *linker, uint32_t job);

#endif
