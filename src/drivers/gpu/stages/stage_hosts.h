/* The kernel's jobs that hold the work which render stages describe, so that it is counted once. */
#ifndef GPUGANTT_DRIVERS_GPU_STAGES_STAGE_HOSTS_H
#define GPUGANTT_DRIVERS_GPU_STAGES_STAGE_HOSTS_H

#include "gpugantt/link/linker.h"

/* A user-space driver's mapping of the GPU's clock is about this good. */
#define STAGE_CLOCK_ERROR (200 * MICROSECOND)

typedef struct {
    Nanos end, start; /* as the kernel has them */
    uint32_t job;
    bool is_measured;
    Nanos rival_start; /* the earliest among those that end later on another block; else TIME_LIMIT */
} Host;

/* One process's. */
typedef struct {
    VEC(Host) hosts; /* by end */
    Nanos *starts;   /* a tree of the earliest starts: node n is over 2n and 2n + 1, and the leaves are the
                        hosts */
    size_t leaves;   /* a power of two */
} HostList;

typedef struct {
    Map list_of_process;
    VEC(HostList) lists;
} Hosts;

typedef struct {
    const Host *host; /* NULL when there is none */
    bool holds_all;   /* else the work goes on in another job */
    bool has_rival;   /* on another block, which would do as well */
} HostChoice;

Hosts hosts_index(const Linker *linker);
HostChoice hosts_choose(const Hosts *hosts, int32_t process, Interval work);
void hosts_free(Hosts *hosts);

#endif
