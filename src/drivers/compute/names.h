/* What the names of CUDA's and ROCm's kernels and calls say. */
#ifndef GPUGANTT_DRIVERS_COMPUTE_NAMES_H
#define GPUGANTT_DRIVERS_COMPUTE_NAMES_H

#include "gpugantt/base/text.h"

typedef enum {
    CALL_OTHER,
    CALL_LAUNCH,
    CALL_ASYNC_COPY,
    CALL_BLOCKING_COPY,
    CALL_ALLOCATE,
    CALL_FREE, /* which waits for the device */
    CALL_DEVICE_SYNC,
    CALL_STREAM_SYNC,
    CALL_EVENT_SYNC,
    CALL_STREAM_WAIT,
} CallKind;

CallKind call_kind_of(const char *name);
StrView kernel_short_name(const char *name); /* a part of it: without its type, namespaces and arguments */
bool kernel_communicates(const char *name);

#endif
