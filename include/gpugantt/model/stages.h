/* Render stages: the parts of a job that a user-space driver timed on the GPU, such as a render pass. */
#ifndef GPUGANTT_MODEL_STAGES_H
#define GPUGANTT_MODEL_STAGES_H

#include "gpugantt/base/sort.h"
#include "gpugantt/model/thread.h"

typedef struct {
    Interval when;
    const char *name;
    const char *engine; /* as the user-space driver names it */
    uint32_t job;       /* NONE for a label that lies in none */
    uint32_t type;      /* among the stage types */
    uint32_t thread;    /* its process's main one, or NONE */
    uint32_t depth;     /* how many stages it lies in */
} RenderStage;

typedef struct {
    VEC(RenderStage) rows;   /* in order of begin; a parent comes before its children */
    VEC(const char *) types; /* their names, with '#' for each number where they differ in it */
    KeyedVec by_job;         /* job -> row */
} RenderStages;

/* Once the jobs have their last numbers: gives types and lanes, and indexes them by job. */
void stages_finish(Trace *trace);
void stages_free(RenderStages *stages);
KeyedVec job_stages(const Trace *trace, uint32_t job); /* borrowed; the `index` of each is a row */

#endif
