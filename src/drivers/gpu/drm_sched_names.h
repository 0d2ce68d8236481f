/* What a DRM scheduler's name says about the queue behind it. */
#ifndef GPUGANTT_DRIVERS_GPU_DRM_SCHED_NAMES_H
#define GPUGANTT_DRIVERS_GPU_DRM_SCHED_NAMES_H

#include "gpugantt/base/text.h"

typedef struct {
    StrView block;
    bool is_ring;      /* one in-order hardware ring; else one of many queues that run side by side, unseen */
    uint32_t xe_queue; /* the client's queue that it stands for; else NONE */
} SchedulerName;

SchedulerName read_scheduler_name(const char *name);

#endif
