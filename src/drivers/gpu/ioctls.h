/*
 * Some drivers log a client's request before the job has an id, and the job itself later in the same thread.
 * A request that fails has no job, so none is made until then.
 */
#ifndef GPUGANTT_DRIVERS_GPU_IOCTLS_H
#define GPUGANTT_DRIVERS_GPU_IOCTLS_H

#include "gpugantt/link/linker.h"

typedef struct {
    Nanos time;
    uint64_t detail; /* the driver's own */
    EventPlace place;
    uint32_t thread;
    bool open;
} Ioctl;

typedef VEC(Ioctl) Ioctls; /* by thread; emptied after a loss */

Ioctl ioctl_of_record(Linker *linker, uint64_t detail);
void ioctl_begins(Linker *linker, Ioctls *ioctls, uint64_t detail);
Ioctl *ioctl_in_progress(Linker *linker, const Ioctls *ioctls);  /* in the record's thread; else NULL */
void ioctl_enqueues(Linker *linker, Ioctl *ioctl, uint32_t job); /* gives it its enqueue and owner */

/* For drivers that name no client, or give a client's id to the next: each thread's `id` is a context. */
uint32_t context_of_thread(Linker *linker, uint32_t thread, uint64_t id);
/* The same where there is no id. It is shown as the thread's. */
uint32_t thread_as_context(Linker *linker, uint32_t thread);

#endif
