/* What the name of a render stage's queue says: which engine ran it, and whether it is work of its own. */
#ifndef GPUGANTT_DRIVERS_GPU_STAGES_STAGE_QUEUES_H
#define GPUGANTT_DRIVERS_GPU_STAGES_STAGE_QUEUES_H

#include "gpugantt/base/intern.h"

typedef enum {
    QUEUE_WORK,     /* its outermost stages are the engine's time */
    QUEUE_PARTS,    /* the same, but they mostly lie in the stages of another queue of the engine */
    QUEUE_LABELS,   /* words over its engine's work, or stages that repeat it */
    QUEUE_COMMENTS, /* the same, over the work of whichever engine */
    QUEUE_HELPER,   /* a part of a submission that runs beside the engine, and may run ahead of it */
    QUEUE_NAMELESS, /* it may be any of those */
} QueueRole;

typedef struct {
    const char *engine; /* interned */
    QueueRole role;
    bool counts_alone; /* the engine numbers its submissions by itself, from 0 */
} StageQueue;

/* `name` is "" when the trace has lost it. */
StageQueue stage_queue_named(StringPool *strings, const char *name, uint32_t gpu);
bool is_helper_stage(const char *name); /* its role is QUEUE_HELPER, whatever its queue is called */

#endif
