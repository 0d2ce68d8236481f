/* Which render stage lies in which. Only their times say so. */
#ifndef GPUGANTT_DRIVERS_GPU_STAGES_STAGE_NESTING_H
#define GPUGANTT_DRIVERS_GPU_STAGES_STAGE_NESTING_H

#include "stage_queues.h"

#include "gpugantt/model/trace.h"

#define NO_SUBMISSION UINT64_MAX

/* A stage on its way into the trace. */
typedef struct {
    RenderStage stage;
    StageQueue queue;
    uint64_t submission;
    uint64_t owner; /* its process and context */
    int32_t process;
    uint32_t parent;
    Nanos reach; /* the first end among itself and those that it lies in */
    EventPlace place;
} Draft;

typedef VEC(Draft) Drafts;

/* What is known of the stages of each name. */
typedef struct {
    Map facts;
} Nestings;

static inline bool draft_is_work(const Draft *draft)
{
    return draft->queue.role == QUEUE_WORK || draft->queue.role == QUEUE_PARTS;
}

/* Sorts the drafts by begin, and gives each its parent, depth and engine. */
void nest_stages(Drafts *drafts, Nestings *nestings);
/* A stage that nearly always lies in another has lost its parent, as at the trace's end. */
bool is_orphan(const Nestings *nestings, const Draft *draft);
bool is_outermost_on_many_engines(const Nestings *nestings, const Draft *draft); /* by its name */

#endif
