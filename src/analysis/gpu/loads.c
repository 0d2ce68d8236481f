/* How busy blocks and contexts were, leaving out the time for which data was lost. */
#include "gpugantt/analysis/loads.h"

Nanos observed_part(const Trace *trace, const Slice *slice, Interval range)
{
    Interval part = interval_overlap(range, (Interval){slice->begin, slice->end});
    return trace->lost.count ? trace_observed(trace, part) : interval_length(part);
}

static void add_busy(Load *load, Nanos time)
{
    load->busy = saturating_add(MAX(load->busy, 0), time);
}

static Nanos selected_busy(const Selection *selection, const Block *block)
{
    const Trace *trace = selection->analysis->trace;
    if (!selection->filtered)
        return trace_observed_busy(trace, &block->busy, selection->range);
    Nanos busy = 0;
    Interval rest = selection->range;
    VEC_EACH(const uint32_t, index, block->slices) {
        const Slice slice = slice_of(trace, *index);
        if (!selection->member.items[slice.job])
            continue;
        busy += observed_part(trace, &slice, rest);
        rest.begin = MAX(rest.begin, slice.end);
    }
    return busy;
}

Loads measure_loads(const Selection *selection)
{
    const Trace *trace = selection->analysis->trace;
    Loads loads = {allocate(trace->blocks.count + 1, sizeof(Load)),
                   allocate(trace->contexts.count + 1, sizeof(Load)),
                   trace_observed(trace, selection->range)};
    for (size_t i = 0; i <= trace->contexts.count; i++)
        loads.contexts[i].busy = UNKNOWN;
    VEC_EACH(const uint32_t, index, selection->jobs) {
        const Job *job = &trace->jobs.items[*index];
        Load *context = &loads.contexts[MIN(job->context, trace->contexts.count)];
        loads.blocks[MIN(job->block, trace->blocks.count)].jobs++;
        context->jobs++;
        bool whole = job_has_exec(job) && !(job->flags & JOB_LOSS) && job->begin >= selection->range.begin &&
                     job->end <= selection->range.end;
        if (whole)
            add_busy(context, job_exec(trace, job));
        else
            EACH_SLICE(slice, trace, job)
                add_busy(context, observed_part(trace, slice, selection->range));
    }
    loads.blocks[trace->blocks.count].busy = UNKNOWN;
    for (size_t i = 0; i < trace->blocks.count; i++) {
        const Block *block = &trace->blocks.items[i];
        loads.blocks[i].busy = block->slices.count ? selected_busy(selection, block) : UNKNOWN;
        loads.blocks[i].unseen = block_unseen(trace, block, selection->range);
    }
    return loads;
}

bool load_is_lower_bound(const Loads *loads, const Load *load)
{
    enum { HALF_PERCENTS = 200 };
    return known(load->busy) && load->unseen > loads->observed / HALF_PERCENTS;
}

void loads_free(Loads *loads)
{
    free(loads->blocks);
    free(loads->contexts);
    *loads = (Loads){0};
}
