/* The allocator's settings, which the screen's benchmark shares. */
#ifndef GPUGANTT_CLI_ALLOCATOR_H
#define GPUGANTT_CLI_ALLOCATOR_H

#include <malloc.h>

static inline void tune_allocator(void)
{
    /* What one thread frees then serves the next, and no thread reserves 64 MB that `ulimit -v` counts. */
    mallopt(M_ARENA_MAX, 1);
    /* Large tables go back to the kernel when freed; smaller ones are used again, with no new page faults. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
}

#endif
