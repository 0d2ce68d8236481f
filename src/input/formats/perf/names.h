/* What each thread was called at each time, from perf's records of forks and new names. */
#ifndef GPUGANTT_INPUT_FORMATS_PERF_NAMES_H
#define GPUGANTT_INPUT_FORMATS_PERF_NAMES_H

#include "input/core/worker.h"

typedef struct {
    Nanos since;
    int32_t tid;
    int32_t parent; /* whose name a fork takes; -1 when it has its own */
    uint32_t count; /* in a thread's first: how many it has */
    uint8_t length;
    char comm[COMM_BYTES];
} NameChange;

typedef struct {
    VEC(NameChange) changes; /* once finished: by thread, then by time */
    Map first_of_tid;
} Names;

void names_add(Names *names, Nanos time, int32_t tid, StrView comm);
void names_add_fork(Names *names, Nanos time, int32_t tid, int32_t parent);
void names_finish(Names *names);
const NameChange *names_at(const Names *names, int32_t tid, Nanos time); /* NULL when it is unknown */
void names_free(Names *names);

#endif
