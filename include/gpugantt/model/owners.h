/* Whose jobs and markers belong together: a process's, or a thread's where its process is unknown. */
#ifndef GPUGANTT_MODEL_OWNERS_H
#define GPUGANTT_MODEL_OWNERS_H

#include "gpugantt/model/thread.h"

typedef int64_t Owner; /* a tgid, or below zero for a thread */

#define NO_OWNER INT64_MIN

typedef struct {
    Owner owner;
    IndexVec jobs; /* those that draw or compute, in order of start */
} OwnerJobs;

typedef struct {
    VEC(OwnerJobs) list; /* in order of their first jobs */
    Map places;
    uint32_t version; /* counts the times that it was made */
} Owners;

void owners_index(Trace *trace); /* once jobs and threads are finished; gives the blocks their sole users */
void owners_free(Owners *owners);

Owner owner_of_thread(const Trace *trace, uint32_t thread);
const char *owner_name(const Trace *trace, uint32_t thread); /* its process's, else its own; NULL for NONE */
IndexVec owner_jobs(const Trace *trace, Owner owner);        /* borrowed */
/* How many of the jobs, which are in order, started by then. It searches outwards from a guess. */
size_t jobs_started_by(const Trace *trace, const IndexVec *jobs, Nanos time, size_t guess);

#endif
