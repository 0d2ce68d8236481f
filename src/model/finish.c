/* From what the drivers saw to a model whose invariants hold: enqueue <= submit <= begin <= end. */
#include "model/gpu/fences.h"
#include "model/gpu/slices.h"

#include "gpugantt/base/async.h"
#include "gpugantt/base/sort.h"
#include "gpugantt/model/waits.h"

#include <assert.h>

static int compare_losses(const void *a, const void *b)
{
    const Loss *left = a;
    const Loss *right = b;
    int order = COMPARE(left->when.begin, right->when.begin);
    return order ? order : COMPARE(left->when.end, right->when.end);
}

void trace_index_losses(Trace *trace)
{
    VEC_SORT(trace->losses, compare_losses);
    trace->lost.count = 0;
    VEC_EACH(const Loss, loss, trace->losses)
        coverage_add(&trace->lost, loss->when);
}

static uint32_t renumbered(const uint32_t *numbers, uint32_t index)
{
    return index == NONE ? NONE : numbers[index];
}

static void renumber_keys(KeyedVec *by_job, const uint32_t *numbers)
{
    size_t kept = 0;
    VEC_EACH(const Keyed, entry, *by_job)
        if (numbers[entry->key] != NONE)
            by_job->items[kept++] = (Keyed){numbers[entry->key], entry->index};
    by_job->count = kept;
}

static void renumber_fences(Trace *trace, const uint32_t *numbers)
{
    VEC_RESERVE(trace->fences, trace->fences.count + 1); /* so that appending moves nothing */
    const Trace before = *trace;
    trace->fences.count = 0;
    trace->fence_highs = (IndexVec){0};
    map_free(&trace->many_fences);
    VEC_EACH(Job, job, trace->jobs)
        job->first_fence = NONE;
    VEC_EACH(const Fence, fence, before.fences) /* in place: each lands no later than it stood */
        if (numbers[fence->job] != NONE)
            trace_append_fence(trace, fence_value(&before, fence), fence->timeline, fence->role,
                               numbers[fence->job], renumbered(numbers, fence->producer));
    free(before.fence_highs.items);
}

static void drop_discarded_jobs(Trace *trace)
{
    uint32_t *numbers = allocate(trace->jobs.count, sizeof *numbers);
    size_t kept = 0;
    for (size_t i = 0; i < trace->jobs.count; i++) {
        numbers[i] = trace->jobs.items[i].flags & JOB_DISCARDED ? NONE : (uint32_t)kept;
        if (numbers[i] == NONE)
            continue;
        const Job *job = &trace->jobs.items[i];
        if (kept < trace->ready.count)
            trace->ready.items[kept] = job_ready(trace, job);
        if (kept < trace->id_highs.count)
            trace->id_highs.items[kept] = (uint32_t)(job_driver_id(trace, job) >> 32);
        if (kept < trace->priorities.count)
            trace->priorities.items[kept] = job_priority(trace, job);
        trace->jobs.items[kept++] = *job;
    }
    trace->jobs.count = kept;
    trace->ready.count = MIN(trace->ready.count, kept);
    trace->id_highs.count = MIN(trace->id_highs.count, kept);
    trace->priorities.count = MIN(trace->priorities.count, kept);
    slices_renumber(trace, numbers);
    renumber_fences(trace, numbers);
    VEC_EACH(Origin, origin, trace->origins)
        origin->job = numbers[origin->job];
    VEC_EACH(RenderStage, stage, trace->stages.rows)
        stage->job = renumbered(numbers, stage->job);
    renumber_keys(&trace->submitters, numbers);
    renumber_keys(&trace->frame_ends, numbers);
    metrics_renumber(&trace->metrics, numbers);
    compute_renumber(&trace->compute, numbers);
    VEC_EACH(Lane, lane, trace->lanes)
        VEC_EACH(AwaitedFence, fence, lane->fences)
            fence->job = renumbered(numbers, fence->job);
    free(numbers);
}

/* Makes `*earlier` no later than `later`, and returns whichever of the two now bounds what came before. */
static Nanos keep_before(Job *job, Nanos *earlier, Nanos later)
{
    if (known(*earlier) && known(later) && *earlier > later) {
        *earlier = *earlier - later <= TOLERATED_SKEW ? later : UNKNOWN;
        job->flags |= JOB_ADJUSTED;
    }
    return known(*earlier) ? *earlier : later;
}

static void assert_in_order(const Job *job)
{
    /* UNKNOWN is below every instant. */
    assert(!known(job->submit) || job->enqueue <= job->submit);
    assert(!known(job->begin) || MAX(job->enqueue, job->submit) <= job->begin);
    assert(!known(job->end) || MAX(MAX(job->enqueue, job->submit), job->begin) <= job->end);
    assert(job->first_slice == NONE || (known(job->begin) && job->block != NONE));
    (void)job;
}

typedef struct {
    bool has_jobs, has_type;
    uint32_t type; /* named after it */
} BlockUse;

static void settle_job(Trace *trace, Job *job, BlockUse *uses)
{
    keep_before(job, &job->enqueue, keep_before(job, &job->submit, keep_before(job, &job->begin, job->end)));

    bool lacks_enqueue = !known(job->enqueue) && !(job->flags & JOB_NO_ENQUEUE);
    bool lacks_begin = !known(job->begin) && !(job->flags & (JOB_LATENCY | JOB_MERGED));
    if ((lacks_enqueue || lacks_begin || !known(job->end)) && !(job->flags & JOB_SOFTWARE))
        job->flags |= JOB_PARTIAL;

    assert_in_order(job);
    if (lacks_enqueue && known(job->end))
        trace_add_stray_end(trace, job->end);

    Interval life = job_life(job);
    trace->range = interval_hull(trace->range, life);
    if (trace->lost.count && coverage_touches(&trace->lost, life))
        job->flags |= JOB_LOSS;

    if (job->block != NONE) {
        Block *block = &trace->blocks.items[job->block];
        if (job->flags & JOB_LATENCY)
            block->opaque = true;
        BlockUse *use = &uses[job->block];
        use->has_jobs = true;
        if (job->type == NONE && !use->has_type)
            *use = (BlockUse){true, true, trace_type(trace, block->name)};
        if (job->type == NONE)
            job->type = use->type;
    }
    if (job->type == NONE)
        job->type = trace_type(trace, intern_format(trace->strings, "unknown"));
    if (job->context != NONE && trace->contexts.items[job->context].thread == NONE)
        trace->contexts.items[job->context].thread = job->thread;
}

/* Where some jobs show only their latency, no stretch of the block is known to be idle. */
static void index_unseen(Trace *trace)
{
    KeyedVec order = {0};
    for (uint32_t i = 0; i < trace->unseen.count; i++)
        VEC_PUSH(order, (Keyed){trace->unseen.items[i].when.begin, i});
    for (uint32_t i = 0; i < trace->blocks.count; i++)
        if (trace->blocks.items[i].opaque)
            coverage_add(&trace->blocks.items[i].unseen, trace->range);
    sort_keyed(order.items, order.count);
    VEC_EACH(const Keyed, entry, order) {
        const UnseenStretch *stretch = &trace->unseen.items[entry->index];
        coverage_add(&trace->blocks.items[stretch->block].unseen,
                     interval_overlap(stretch->when, trace->range));
    }
    VEC_FREE(order);
    VEC_FREE(trace->unseen);
}

/* A block that nothing refers to was split, or named by a job that was discarded. */
static void drop_unused_blocks(Trace *trace, const BlockUse *uses)
{
    uint32_t *numbers = allocate(trace->blocks.count, sizeof *numbers);
    size_t kept = 0;
    for (size_t i = 0; i < trace->blocks.count; i++) {
        numbers[i] = (uint32_t)kept;
        if (uses[i].has_jobs || trace->blocks.items[i].slices.count)
            trace->blocks.items[kept++] = trace->blocks.items[i];
        else
            block_free(&trace->blocks.items[i]);
    }
    if (kept < trace->blocks.count) {
        VEC_EACH(Job, job, trace->jobs)
            job->block = renumbered(numbers, job->block);
        VEC_EACH(Slice, slice, trace->slices)
            slice->block = numbers[slice->block];
    }
    trace->blocks.count = kept;
    free(numbers);
}

void trace_finish(Trace *trace)
{
    if (trace->has_discarded_jobs)
        drop_discarded_jobs(trace);
    trace_index_losses(trace);
    FenceIndex *fences = fence_index_new(trace);
    AsyncCall indexing = async_call(fence_index_fill, fences);
    slices_finish(trace);
    AsyncCall beside = async_call(slices_index_blocks, trace);
    BlockUse *uses = allocate(trace->blocks.count, sizeof *uses);
    VEC_EACH(Job, job, trace->jobs)
        settle_job(trace, job, uses);
    if (trace->range.begin > trace->range.end)
        trace->range = (Interval){0, 0};
    if (!known(trace->whole.begin))
        trace->whole = trace->range;
    sort_keyed(trace->submitters.items, trace->submitters.count);
    sort_keyed(trace->frame_ends.items, trace->frame_ends.count);
    async_join(indexing);
    resolve_fences(trace, fences);
    async_join(beside);
    index_unseen(trace);
    drop_unused_blocks(trace, uses);
    free(uses);
    threads_finish(trace);
    owners_index(trace);
    stages_finish(trace);
    lanes_finish(trace);
    waits_find_jobs(trace);
    map_free(&trace->many_fences);
    map_free(&trace->entities);
}
