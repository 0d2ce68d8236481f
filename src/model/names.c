/* What the model's parts are called, on the screen and in reports alike. */
#include "gpugantt/model/trace.h"

const char *block_name(const Trace *trace, uint32_t block)
{
    return block == NONE ? "" : trace->blocks.items[block].name;
}

const char *type_name(const Trace *trace, uint32_t type)
{
    return type == NONE ? "" : trace->types.items[type];
}

const char *context_id(const Trace *trace, uint32_t context)
{
    return context == NONE ? "" : trace->contexts.items[context].id;
}

const char *context_owner(const Trace *trace, uint32_t context)
{
    if (context == NONE)
        return "no context";
    const char *owner = thread_label(trace, trace->contexts.items[context].thread);
    return *owner ? owner : intern_format(trace->strings, "ctx %s", context_id(trace, context));
}

const char *context_label(const Trace *trace, uint32_t context)
{
    const char *owner = context_owner(trace, context);
    if (context == NONE || trace->contexts.items[context].thread == NONE)
        return owner;
    return intern_format(trace->strings, "%s, ctx %s", owner, context_id(trace, context));
}

const char *job_owner(const Trace *trace, const Job *job)
{
    const char *owner = thread_comm_at(trace, job->thread, job_life(job).begin);
    if (!*owner)
        owner = thread_label(trace, job->thread);
    return *owner ? owner : context_owner(trace, job->context);
}

const char *loss_label(LossKind kind)
{
    static const char *const labels[] = {[LOSS_DROPPED] = "events dropped",
                                         [LOSS_LATE_START] = "data starts late",
                                         [LOSS_DAMAGE] = "file damaged",
                                         [LOSS_BETWEEN_FILES] = "between files",
                                         [LOSS_REPORTS] = "reports lost"};
    return labels[kind];
}

void describe_flags(Text *out, uint16_t flags)
{
    static const char *const words[JOB_FLAG_COUNT] = {"partial",  "inferred", "guessed",  "loss",  "latency",
                                                      "late-end", "adjusted", "software", "merged"};
    size_t start = out->count;
    for (unsigned bit = 0; bit < JOB_FLAG_COUNT; bit++) {
        if (!(flags >> bit & 1))
            continue;
        if (out->count > start)
            text_add_char(out, ' ');
        text_add(out, words[bit]);
    }
}

void describe_fence(Text *out, const Trace *trace, const Fence *fence)
{
    const FenceTimeline *timeline = &trace->timelines.items[fence->timeline];
    static const char *const kinds[] = {[FENCE_DMA] = "fence:",
                                        [FENCE_SYNCPOINT] = "syncpt:",
                                        [FENCE_TIMESTAMP] = "ts:",
                                        [FENCE_SEQNO] = "seqno:",
                                        [FENCE_STREAM] = "/stream"};
    bool is_stream = timeline->kind == FENCE_STREAM;
    if (is_stream)
        text_add(out, trace->compute.devices.items[timeline->id >> 32].label);
    text_add(out, kinds[timeline->kind]);
    text_add_unsigned(out, is_stream ? (uint32_t)timeline->id : timeline->id);
    text_add_char(out, ':');
    text_add_unsigned(out, fence_value(trace, fence));
}

void describe_fences(Text *out, const Trace *trace, const Job *job, bool signalled)
{
    size_t start = out->count;
    EACH_FENCE(fence, trace, job) {
        if ((fence->role == FENCE_SIGNALS) != signalled)
            continue;
        if (out->count > start)
            text_add_char(out, ' ');
        describe_fence(out, trace, fence);
    }
}
