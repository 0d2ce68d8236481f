/* What keeps the threads and the GPUs of a capture's profiler files apart: see sorted/ids.c. */
#ifndef GPUGANTT_INPUT_CORE_IDS_H
#define GPUGANTT_INPUT_CORE_IDS_H

#include "gpugantt/model/trace.h"

typedef struct {
    Device device;
    int64_t host;
} HostedDevice;

typedef struct {
    Map processes; /* (host, the file's id) -> ours */
    Map threads;   /* (our process, the file's id) -> ours */
    Map taken;
    uint32_t stand_ins, scopes, files;
    VEC(HostedDevice) devices;
    Map device_places; /* (host, number) */
    bool has_epoch;
    Nanos epoch;
} CaptureIds;

static inline void capture_ids_free(CaptureIds *ids)
{
    map_free(&ids->processes);
    map_free(&ids->threads);
    map_free(&ids->taken);
    map_free(&ids->device_places);
    VEC_FREE(ids->devices);
}

#endif
