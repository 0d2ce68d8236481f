/*
 * What a compute profiler says beside a job's times. A stream is a block, a launch is an enqueue, and a
 * kernel, copy or fill is a job. Strings are interned.
 */
#ifndef GPUGANTT_MODEL_COMPUTE_H
#define GPUGANTT_MODEL_COMPUTE_H

#include "gpugantt/model/thread.h"

#define NO_RANK (-1)

typedef enum {
    WORK_UNKNOWN,
    WORK_COMPUTE,
    WORK_COMMUNICATION,
    WORK_COPY,
    WORK_FILL,
    WORK_KIND_COUNT
} WorkKind;

extern const char *const work_kind_names[WORK_KIND_COUNT]; /* "" for WORK_UNKNOWN */

/* A GPU that ran jobs. Ranks that share one each have their own. */
typedef struct {
    const char *label; /* "gpu0", or "rank3/gpu0" among several ranks; its blocks' names start with it */
    const char *model; /* "NVIDIA H100 80GB HBM3"; NULL when unknown */
    int32_t number;    /* on its host */
    int32_t rank;      /* or NO_RANK */
    int32_t ranks;     /* how many the whole job has; 0 when unknown */
    uint32_t thread;   /* the first that launched to it, or NONE */
} Device;

typedef struct {
    const char *name;          /* in full, where the job's type is the short one; NULL when unknown */
    const char *operator_name; /* the innermost that its launch lies in; NULL for none */
    int64_t bytes;             /* copied or filled; else UNKNOWN */
    Nanos launch_end;          /* when the call that launched it returned; else UNKNOWN */
    WorkKind kind;
} JobDetail;

typedef struct {
    VEC(Device) devices;    /* in order of rank and number. In a window, one may have no block */
    VEC(JobDetail) details; /* by job, as far as any has one */
} Compute;

void compute_free(Compute *compute);
void compute_renumber(Compute *compute, const uint32_t *numbers); /* of the jobs; NONE drops one */
void trace_set_detail(Trace *trace, uint32_t job, JobDetail detail);

const JobDetail *job_detail(const Trace *trace, uint32_t job); /* never NULL: all is unknown for other jobs */
const Device *block_device(const Trace *trace, uint32_t block); /* NULL for NONE, and for what is no stream */

#endif
