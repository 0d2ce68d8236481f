/*
 * The ring rule. A ring runs its jobs one at a time and in order, but the trace shows only when each was
 * written to it and when each ended:
 *
 *   job A   submit ========= end
 *   job B        submit - - - ======= end        begin = max(submit, the previous end on that ring)
 *
 * A capture opens and closes while rings are at work, and what they do then is unseen, not idle:
 *
 *        | ? ? ? ? ? stray end                                           |
 *        |    submit - - - - - ======= end                               |
 *        |                        submit - - ? ? ? ? ? ? ? ? ? ? ? ? ? ? |
 *
 * Where a stray end does not name its ring, the first job of every ring may have waited for it.
 *
 * The rule is wrong where one name stands for several rings. Those are split first where the trace gives a
 * clue; where it gives none and jobs overtake each other, their begin is left unknown.
 */
#include "rings.h"

#include "gpugantt/base/sort.h"

#include <assert.h>

/*
 * Cancelled jobs end out of order too, so a ring is only given up when over one job in this many does. Below
 * that, each job that is overtaken is flagged.
 */
enum { TOLERATED_OVERTAKING = 50 };

/* In place of a stray end's block: it was a known job's after all. */
#define EXPLAINED (NONE - 1)

/* A job that was written to a ring, and whose end is not in the trace. */
typedef struct {
    Nanos submit;
    uint32_t job;
    uint32_t successor; /* the next job of its priority to be submitted that did end */
    Nanos ring_free;    /* the last end of the jobs submitted before it */
} Unended;

typedef struct {
    Nanos last_end, latest_submit;
    size_t ended, overtaken;
    bool in_order;
    bool ended_earlier;   /* `last_end` is only an upper bound */
    bool drained;         /* a job submitted within the trace has ended, so none from before it is left */
    VEC(Unended) unended; /* in order of submit */
} Ring;

uint32_t ring_stray_end(Linker *linker, uint32_t block)
{
    VEC_PUSH(linker->ring_ends, (RingEnd){linker->record->time, NONE, block});
    return (uint32_t)linker->ring_ends.count - 1;
}

void ring_place_stray_end(Linker *linker, uint32_t stray, uint32_t block)
{
    assert(stray < linker->ring_ends.count && linker->ring_ends.items[stray].job == NONE);
    linker->ring_ends.items[stray].block = block;
}

void ring_forget_stray_end(Linker *linker, uint32_t stray)
{
    ring_place_stray_end(linker, stray, EXPLAINED);
}

static bool is_on_ring(const Job *job)
{
    return (job->flags & (JOB_ON_RING | JOB_DISCARDED)) == JOB_ON_RING && job->block != NONE;
}

static bool is_overtaken(const Trace *trace, Ring *ring, const Job *job)
{
    bool overtaken = job->submit < ring->latest_submit;
    ring->latest_submit = MAX(ring->latest_submit, job->submit);
    return overtaken && !coverage_touches(&trace->lost, (Interval){job->submit, job->end});
}

/* Returns how many rings ran a job. */
static size_t judge_order(Linker *linker, Ring *rings)
{
    Trace *trace = linker->trace;
    for (size_t i = 0; i < trace->blocks.count; i++)
        rings[i].latest_submit = UNKNOWN;
    VEC_EACH(const RingEnd, end, linker->ring_ends) {
        const Job *job = end->job == NONE ? NULL : link_job(linker, end->job);
        if (job && is_on_ring(job) && known(job->submit)) {
            rings[job->block].ended++;
            rings[job->block].overtaken += is_overtaken(trace, &rings[job->block], job);
        }
    }
    size_t used = 0;
    for (uint32_t i = 0; i < trace->blocks.count; i++) {
        Ring *ring = &rings[i];
        int64_t judged = ring->ended ? ring->overtaken * TOLERATED_OVERTAKING <= ring->ended : UNKNOWN;
        ring->in_order = link_verdict(linker, judged, "ring/%s/in-order", block_name(trace, i)) != 0;
        ring->last_end = ring->latest_submit = UNKNOWN;
        used += ring->ended > 0;
        if (!ring->in_order)
            trace_note(trace, NOTE_INFO, "jobs on %s finish out of order, so that name covers several queues",
                       block_name(trace, i));
    }
    return used;
}

static void mark_unseen_until(Trace *trace, uint32_t block, Ring *ring, Nanos time)
{
    trace_add_unseen(trace, block, (Interval){MAX(ring->last_end, ALL_TIME.begin), time});
}

/* `stray` is the last end that may be any ring's, and `only_ring` says that no other is seen at work. */
static void infer_begin(Trace *trace, uint32_t index, Ring *ring, Nanos stray, bool only_ring)
{
    Job *job = &trace->jobs.items[index];
    Nanos begin = MAX(job->submit, ring->last_end);
    job->flags |= JOB_INFERRED;
    if (!ring->drained && known(stray)) {
        mark_unseen_until(trace, job->block, ring, stray);
        job->flags |= stray > begin ? JOB_GUESSED : 0;
        begin = only_ring ? MAX(begin, stray) : begin;
    }
    ring->drained = true;
    if (is_overtaken(trace, ring, job)) {
        job->flags |= JOB_GUESSED;
        trace_add_unseen(trace, job->block, (Interval){job->submit, begin});
    }
    if (ring->ended_earlier && job->submit < ring->last_end)
        job->flags |= JOB_GUESSED;
    ring->ended_earlier = job->flags & JOB_LATE_END;
    if (!ring->ended_earlier) {
        trace_add_last_slice(trace, index, MIN(begin, job->end));
        return;
    }
    /* How much of the time until its end was found it ran is unknown. */
    job->begin = MIN(begin, job->end);
    trace_add_unseen(trace, job->block, (Interval){job->begin, job->end});
}

/* The jobs of a client that is killed end without having reached the ring. */
static bool never_ran(const Trace *trace, const Ring *ring, const Job *job)
{
    return known(job->enqueue) && !known(job->submit) && ring->ended &&
           !coverage_touches(&trace->lost, job_life(job));
}

/* A block that was known by an address has been renamed since, and so may have a twin that only has strays.
 */
static uint32_t working_twin(const Trace *trace, const Ring *rings, uint32_t block)
{
    for (uint32_t i = 0; !rings[block].ended && i < trace->blocks.count; i++)
        if (rings[i].ended && block_name(trace, i) == block_name(trace, block))
            return i;
    return block;
}

static void infer_begins(Linker *linker, Ring *rings, bool only_ring)
{
    Trace *trace = linker->trace;
    Nanos stray = UNKNOWN;
    VEC_EACH(const RingEnd, end, linker->ring_ends) {
        if (end->job == NONE) {
            if (end->block != EXPLAINED)
                trace_add_stray_end(trace, end->time);
            if (end->block == NONE)
                stray = end->time;
            if (end->block >= EXPLAINED)
                continue;
            uint32_t block = working_twin(trace, rings, end->block);
            mark_unseen_until(trace, block, &rings[block], end->time);
            rings[block].last_end = MAX(rings[block].last_end, end->time);
            continue;
        }
        Job *job = link_job(linker, end->job);
        if (job->block == NONE || job->flags & (JOB_DISCARDED | JOB_LATENCY))
            continue;
        Ring *ring = &rings[job->block];
        if (job->flags & JOB_ON_RING) { /* else it was measured, and only delays the next */
            if (!ring->in_order)
                job->flags |= JOB_LATENCY;
            else if (known(job->submit))
                infer_begin(trace, end->job, ring, stray, only_ring);
            else if (never_ran(trace, ring, job))
                continue;
            else
                mark_unseen_until(trace, job->block, ring, job->end);
        }
        ring->last_end = MAX(ring->last_end, job->end);
    }
}

static int compare_submits(const void *a, const void *b)
{
    const Unended *left = a;
    const Unended *right = b;
    return left->submit != right->submit ? COMPARE(left->submit, right->submit)
                                         : COMPARE(left->job, right->job);
}

static void note_ended_neighbour(const Trace *trace, Ring *ring, uint32_t index)
{
    const Job *job = &trace->jobs.items[index];
    size_t earlier = VEC_COUNT_BELOW(ring->unended, job->submit);
    if (earlier < ring->unended.count)
        ring->unended.items[earlier].ring_free = MAX(ring->unended.items[earlier].ring_free, job->end);
    Unended *before = earlier ? &ring->unended.items[earlier - 1] : NULL;
    if (before && job_priority(trace, &trace->jobs.items[before->job]) == job_priority(trace, job) &&
        (before->successor == NONE || job->submit < trace->jobs.items[before->successor].submit))
        before->successor = index;
}

/* Such a job holds its ring until the trace ends or, if its end was lost, at most until the next job's. */
static void mark_unended(Trace *trace, uint32_t block, Ring *ring)
{
    Unended *jobs = ring->unended.items;
    for (size_t i = 1; i < ring->unended.count; i++)
        jobs[i].ring_free = MAX(jobs[i].ring_free, jobs[i - 1].ring_free);
    Nanos until = ALL_TIME.end;
    for (size_t i = ring->unended.count; i-- > 0;) {
        /* An end that is missing for a loss lies within that loss. */
        size_t loss = coverage_first_after(&trace->lost, jobs[i].submit);
        Nanos loss_end = loss < trace->lost.count ? coverage_stretch(&trace->lost, loss).end : ALL_TIME.end;
        if (jobs[i].successor != NONE) {
            Job *successor = &trace->jobs.items[jobs[i].successor];
            if (successor->flags & JOB_ON_RING && successor->submit < loss_end)
                successor->flags |= JOB_GUESSED;
            until = successor->end;
        }
        trace_add_unseen(trace, block,
                         (Interval){MAX(jobs[i].submit, jobs[i].ring_free), MIN(until, loss_end)});
    }
}

static void account_for_unended(Trace *trace, Ring *rings)
{
    for (uint32_t i = 0; i < trace->jobs.count; i++) {
        const Job *job = &trace->jobs.items[i];
        if (!known(job->end) && known(job->submit) && is_on_ring(job))
            VEC_PUSH(rings[job->block].unended, (Unended){job->submit, i, NONE, UNKNOWN});
    }
    bool any_unended = false;
    for (uint32_t i = 0; i < trace->blocks.count; i++) {
        VEC_SORT(rings[i].unended, compare_submits);
        any_unended |= rings[i].unended.count > 0;
    }
    for (uint32_t i = 0; any_unended && i < trace->jobs.count; i++) {
        const Job *job = &trace->jobs.items[i];
        if (known(job->end) && known(job->submit) && job->block != NONE && rings[job->block].unended.count &&
            !(job->flags & JOB_DISCARDED))
            note_ended_neighbour(trace, &rings[job->block], i);
    }
    for (uint32_t i = 0; i < trace->blocks.count; i++) {
        mark_unended(trace, i, &rings[i]);
        VEC_FREE(rings[i].unended);
    }
}

void rings_finish(Linker *linker)
{
    linker->driver_index = NONE;
    split_rings_by_device(linker);
    link_doubt_half_reports(linker);
    Ring *rings = allocate(linker->trace->blocks.count, sizeof *rings);
    infer_begins(linker, rings, judge_order(linker, rings) == 1);
    account_for_unended(linker->trace, rings);
    free(rings);
}
