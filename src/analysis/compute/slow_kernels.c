/*
 * Which kernels and copies ran for longer than their like. One kernel serves tensors of many sizes, so its
 * like is the job at the same place in other steps; with too few steps, it is the same call between the same
 * neighbours. Waits do not count: a deep queue is normal, and a collective lasts until its last member comes.
 */
#include "analysis/indexes.h"
#include "host.h"

/* Equal pairs get equal numbers. */
static uint32_t number_of(Map *numbers, uint64_t a, uint64_t b)
{
    uint32_t *number = map_slot(numbers, a, b);
    *number = MIN(*number, (uint32_t)numbers->count - 1);
    return *number;
}

static uint32_t step_with_peers(const Frames *frames, uint32_t job)
{
    uint32_t step = frames->frame_of_job.items[job];
    return step != NONE && frame_series(frames, &frames->frames.items[step])->count >= LEAST_PEERS ? step
                                                                                                   : NONE;
}

/* Adds group -> job for one stream's jobs. `numbers` serves all streams. */
static void group_stream(const Trace *trace, const Frames *frames, uint32_t stream, Map *numbers,
                         KeyedVec *groups)
{
    enum { OF_NAME, OF_OPERATOR, OF_SIZE, OF_STREAM, OF_PLACE, OF_NEIGHBOURS };
    const Block *block = &trace->blocks.items[stream];
    Map places = {0};
    for (size_t i = 0; i < block->slices.count; i++) {
        uint32_t job = block_slice(trace, block, i).job;
        const JobDetail *detail = job_detail(trace, job);
        if (detail->kind == WORK_COMMUNICATION || !job_has_exec(&trace->jobs.items[job]))
            continue;
        uint32_t call = number_of(numbers, key_of_pair(OF_NAME, trace->jobs.items[job].type),
                                  key_of_address(detail->name));
        call = number_of(numbers, key_of_pair(OF_OPERATOR, call), key_of_address(detail->operator_name));
        call = number_of(numbers, key_of_pair(OF_SIZE, call), (uint64_t)detail->bytes);
        call = number_of(numbers, key_of_pair(OF_STREAM, call), stream);
        uint32_t step = step_with_peers(frames, job);
        if (step != NONE) {
            uint64_t place = key_of_pair(frames->frames.items[step].series, count_up(&places, call, step));
            VEC_PUSH(*groups, (Keyed){number_of(numbers, key_of_pair(OF_PLACE, call), place), job});
        } else if (i > 0 && i + 1 < block->slices.count) {
            uint64_t around = key_of_pair(trace->jobs.items[block_slice(trace, block, i - 1).job].type,
                                          trace->jobs.items[block_slice(trace, block, i + 1).job].type);
            VEC_PUSH(*groups, (Keyed){number_of(numbers, key_of_pair(OF_NEIGHBOURS, call), around), job});
        }
    }
    map_free(&places);
}

static void judge_group(const Trace *trace, const Frames *frames, const Keyed *jobs, size_t count,
                        KernelNorm *norms)
{
    bool is_by_step = step_with_peers(frames, jobs[0].index) != NONE;
    if (count < (is_by_step ? LEAST_PEERS : LEAST_LOOKALIKES))
        return;
    int64_t *execs = allocate(count, sizeof *execs);
    for (size_t i = 0; i < count; i++)
        execs[i] = job_exec(trace, &trace->jobs.items[jobs[i].index]);
    sort_values(execs, count);
    /* The upper quartile is rounded down, or the slowest of three would set its own fence. */
    Nanos median = execs[(count - 1) / 2];
    Nanos fence = outlier_fence(execs[(count - 1) / 4], median, execs[3 * (count - 1) / 4]);
    for (size_t i = 0; i < count; i++)
        norms[jobs[i].index] = (KernelNorm){
            median, (uint32_t)count, job_exec(trace, &trace->jobs.items[jobs[i].index]) > fence, is_by_step};
    free(execs);
}

static void build_norms(Analysis *analysis, KernelNorms *norms)
{
    const Trace *trace = analysis->trace;
    const Frames *frames = analysis_frames(analysis);
    for (size_t i = 0; i < trace->jobs.count; i++)
        VEC_PUSH(*norms, (KernelNorm){.median = UNKNOWN});
    Map numbers = {0};
    KeyedVec groups = {0};
    for (uint32_t i = 0; i < trace->blocks.count; i++)
        if (block_device(trace, i))
            group_stream(trace, frames, i, &numbers, &groups);
    map_free(&numbers);
    sort_keyed(groups.items, groups.count);
    for (size_t first = 0, end = 0; first < groups.count; first = end) {
        while (end < groups.count && groups.items[end].key == groups.items[first].key)
            end++;
        judge_group(trace, frames, groups.items + first, end - first, norms->items);
    }
    VEC_FREE(groups);
}

const KernelNorm *kernel_norm(Analysis *analysis, uint32_t job)
{
    if (analysis->indexes->kernels.count == 0)
        build_norms(analysis, &analysis->indexes->kernels);
    return &analysis->indexes->kernels.items[job];
}
