/*
 * Follows each CPU's buffer through the scan, to bound what it lost: a loss lasts from the last sample before
 * it to the first after it.
 */
#ifndef GPUGANTT_INPUT_FORMATS_PERF_BUFFERS_H
#define GPUGANTT_INPUT_FORMATS_PERF_BUFFERS_H

#include "records.h"

#include "input/core/facts.h"

typedef struct {
    bool exists;
    Interval range;   /* of its samples */
    uint64_t bytes;   /* likewise */
    uint32_t piece;   /* of its last sample, or NONE */
    uint64_t damages; /* of the file's, those that it has accounted for */
    int64_t missed;   /* since its last sample: 0, a count, or UNKNOWN */
    Nanos missed_since;
    int64_t reported, counted; /* lost in all: by its records of losses, and by perf's totals at the end */
} CpuBuffer;

typedef struct {
    VEC(CpuBuffer) of_cpu;
    Map cpu_of_id;
    int64_t counted_anywhere; /* by totals whose CPU is unknown */
    uint64_t damages;         /* each may have hidden any CPU's samples */
    /* With --per-thread, a buffer follows a thread from CPU to CPU. */
    bool follow_threads;
    Map thread_slots; /* tid -> index in `thread_times` */
    Int64Vec thread_times;
    Losses losses;
} CpuBuffers;

CpuBuffer *buffers_add(CpuBuffers *buffers, uint32_t cpu);
void buffers_take_id_index(CpuBuffers *buffers, PerfRecord record, bool big_endian);
void buffers_take_loss(CpuBuffers *buffers, const Attributes *attributes, PerfRecord record);
void buffers_take_total(CpuBuffers *buffers, const Attributes *attributes, PerfRecord record);
void buffers_follow_thread(CpuBuffers *buffers, const Sample *sample);
void buffers_end_loss(CpuBuffers *buffers, uint32_t cpu, Nanos time);
/* Frees the buffers, and gives their losses within the span of all samples. */
Losses buffers_finish(CpuBuffers *buffers, const Attributes *attributes, Interval span);

static inline CpuBuffer *buffer_of(CpuBuffers *buffers, uint32_t cpu)
{
    return cpu < buffers->of_cpu.count && buffers->of_cpu.items[cpu].exists ? &buffers->of_cpu.items[cpu]
                                                                            : buffers_add(buffers, cpu);
}

static inline bool buffer_is_in_loss(const CpuBuffers *buffers, const CpuBuffer *buffer)
{
    return buffer->missed || buffer->damages != buffers->damages;
}

#endif
