/* What limits work that feeds no display: the busiest of its blocks, if that is full. */
#include "series.h"

#include "gpugantt/analysis/frame_rows.h"

typedef struct {
    Nanos fence, life; /* summed over its jobs */
    bool is_used;
} BlockUse;

/* When it is at work: its iterations and the time between them, less its pauses. */
static Coverage active_time(const Frames *frames, const IndexVec *chosen)
{
    Coverage active = {0};
    Nanos last_end = UNKNOWN;
    VEC_EACH(const uint32_t, index, *chosen) {
        const Frame *frame = &frames->frames.items[*index];
        Nanos begin = known(frame->interval) && !frame->follows_pause && known(last_end)
                          ? last_end
                          : MAX(frame->mark, last_end);
        coverage_add(&active, (Interval){begin, frame->when.end});
        last_end = MAX(last_end, frame->when.end);
    }
    return active;
}

static BlockUse *find_uses(Analysis *analysis, const FrameSeries *series, const Coverage *active)
{
    const Trace *trace = analysis->trace;
    BlockUse *uses = allocate(trace->blocks.count, sizeof *uses);
    VEC_EACH(const uint32_t, index, series->jobs) {
        const Job *job = &trace->jobs.items[*index];
        Causes causes;
        if (job->block == NONE || !coverage_touches(active, job_life(job)) ||
            !job_causes(analysis, *index, &causes))
            continue;
        BlockUse *use = &uses[job->block];
        *use = (BlockUse){saturating_add(use->fence, causes.time[CAUSE_FENCE]),
                          saturating_add(use->life, job_duration(job)), true};
    }
    return uses;
}

Throughput find_throughput(Analysis *analysis, const FrameSeries *series, const IndexVec *chosen)
{
    const Trace *trace = analysis->trace;
    Coverage active = active_time(analysis->frames, chosen);
    BlockUse *uses = find_uses(analysis, series, &active);
    Throughput throughput = {NONE, NONE, .time = coverage_within(&active, ALL_TIME)};
    for (uint32_t block = 0; block < trace->blocks.count; block++) {
        Nanos busy = 0;
        for (size_t i = 0; uses[block].is_used && i < active.count; i++)
            busy += coverage_within(&trace->blocks.items[block].busy, coverage_stretch(&active, i));
        throughput.block = busy > throughput.busy ? block : throughput.block;
        throughput.busy = MAX(throughput.busy, busy);
        throughput.is_partial |= uses[block].is_used && trace->blocks.items[block].opaque;
    }
    for (uint32_t block = 0; block < trace->blocks.count; block++)
        if (block != throughput.block && uses[block].fence > scale(uses[block].life, MAIN_PART_PERCENT, 100))
            throughput.waiter = block;
    throughput.is_full =
        throughput.block != NONE && throughput.busy >= scale(throughput.time, 100 - SPARE_PERCENT, 100);
    free(uses);
    VEC_FREE(active);
    return throughput;
}
