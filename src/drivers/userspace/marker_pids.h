/*
 * The pid in a marker is what getpid() told its writer. Inside a PID namespace (Flatpak, a container,
 * Chrome's sandbox) that is not the kernel's id, and on the host it names a stranger. What it stands for is
 * therefore only settled once the whole trace has been read.
 */
#ifndef GPUGANTT_DRIVERS_USERSPACE_MARKER_PIDS_H
#define GPUGANTT_DRIVERS_USERSPACE_MARKER_PIDS_H

#include "gpugantt/link/linker.h"

typedef enum {
    PID_OF_WRITER = 1 << 0,   /* it begins a span, which only a process itself does */
    PID_FROM_KERNEL = 1 << 1, /* a driver wrote it, and the kernel knows only the host's ids */
} PidTrait;

/* One thread's use of one pid. */
typedef struct {
    uint32_t writer;
    int32_t pid;
    Nanos first_use;
    uint8_t traits; /* of PidTrait */
    /* Once settled. */
    int32_t writer_process; /* by the kernel's word; else NO_PID */
    uint32_t owner;         /* the main thread of the process that is meant, or else the writer */
    bool is_unplaced;       /* which process is meant is unknown */
} MarkerPid;

typedef struct {
    VEC(MarkerPid) uses;
    Map places; /* (writer and PID_FROM_KERNEL, pid) */
} MarkerPids;

uint32_t marker_pid_use(Linker *linker, MarkerPids *pids, uint32_t writer, int32_t pid, uint8_t traits);
/* Also gives each writer of spans its process, where the pid can be believed. */
void marker_pids_settle(Trace *trace, MarkerPids *pids);
void marker_pids_free(MarkerPids *pids);

/* The thread that a marker names by id, unless that id is plainly a namespace's: then the writer. */
uint32_t marker_thread(Linker *linker, uint32_t writer, int32_t tid);

#endif
