#include "gpugantt/model/trace.h"

const char *const work_kind_names[WORK_KIND_COUNT] = {"", "compute", "communication", "copy", "fill"};

static const JobDetail no_detail = {.bytes = UNKNOWN, .launch_end = UNKNOWN};

void compute_free(Compute *compute)
{
    VEC_FREE(compute->devices);
    VEC_FREE(compute->details);
}

void compute_renumber(Compute *compute, const uint32_t *numbers)
{
    size_t kept = 0;
    for (size_t i = 0; i < compute->details.count; i++)
        if (numbers[i] != NONE)
            compute->details.items[kept++] = compute->details.items[i];
    compute->details.count = kept;
}

void trace_set_detail(Trace *trace, uint32_t job, JobDetail detail)
{
    while (trace->compute.details.count <= job)
        VEC_PUSH(trace->compute.details, no_detail);
    trace->compute.details.items[job] = detail;
}

const JobDetail *job_detail(const Trace *trace, uint32_t job)
{
    return job < trace->compute.details.count ? &trace->compute.details.items[job] : &no_detail;
}

const Device *block_device(const Trace *trace, uint32_t block)
{
    uint32_t device = block == NONE ? NONE : trace->blocks.items[block].device;
    return device < trace->compute.devices.count ? &trace->compute.devices.items[device] : NULL;
}
