/* The calls that submitted what render stages describe. */
#ifndef GPUGANTT_DRIVERS_GPU_STAGES_STAGE_SUBMITS_H
#define GPUGANTT_DRIVERS_GPU_STAGES_STAGE_SUBMITS_H

#include "gpugantt/link/linker.h"

typedef struct {
    Nanos time;
    uint64_t key;    /* process and submission id */
    uint64_t handle; /* of its VkQueue, or 0 */
    uint32_t thread;
    EventPlace place;
    uint32_t timeline; /* that has taken it, or NONE */
    bool is_guessed;
} Submit;

typedef struct {
    VEC(Submit) calls;
    Map processes;   /* that have any */
    Map last_submit; /* timeline -> a call that was surely its own */
} Submits;

void submits_add(Submits *submits, Linker *linker, uint32_t id, uint64_t handle); /* the record is the call */
void submits_index(Submits *submits);
bool submits_are_traced(const Submits *submits, int32_t process);
/* For work that began then, asked in order of begin. A timeline is one engine of one context. May be NULL. */
const Submit *submits_take(Submits *submits, int32_t process, uint32_t id, uint32_t timeline, Nanos begin);
void submits_free(Submits *submits);

#endif
