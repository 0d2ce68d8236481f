/* A block that runs one job at a time, whose driver logs each begin and each end under a seqno. */
#ifndef GPUGANTT_LINK_SERIAL_QUEUE_H
#define GPUGANTT_LINK_SERIAL_QUEUE_H

#include "gpugantt/link/linker.h"

/* A zeroed one is ready once it has its block. */
typedef struct {
    uint32_t block;
    uint32_t running; /* 1 + the job */
    uint64_t seqno;
    bool is_seen; /* it has had a begin or an end */
    Nanos last_seen;
} SerialQueue;

void serial_begin(Linker *linker, SerialQueue *queue, uint32_t job, uint64_t seqno);
void serial_end(Linker *linker, SerialQueue *queue, uint64_t seqno);
/* The last job is still running if the trace would show its end; else the block is unseen from its begin. */
void serial_finish(Linker *linker, const SerialQueue *queue, bool ends_are_logged);

#endif
