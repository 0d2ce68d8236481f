/* The GPU's part of a frame's path. */
#include "walk.h"

#include "gpugantt/analysis/runqueue.h"

/* Fences can form a circle in a damaged trace. Real chains end long before, with the frame. */
enum { DEEPEST_CHAIN = 2000 };

static Step job_step(const Walk *walk, uint32_t index, StepKind kind, Interval when)
{
    const Trace *trace = walk->analysis->trace;
    uint32_t thread = thread_of_job(trace, &trace->jobs.items[index]);
    FrameCause cause = owner_of_thread(trace, thread) == walk->owner ? FRAME_GPU : FRAME_OTHERS;
    /* Where no job is known to be the application's, one without an owner may be. */
    if (cause == FRAME_OTHERS && thread == NONE && walk->series->jobs.count == 0)
        cause = FRAME_UNKNOWN;
    return (Step){.when = when,
                  .kind = kind,
                  .cause = kind == STEP_JOB_RUNS ? cause : FRAME_UNKNOWN,
                  .state = THREAD_UNKNOWN,
                  .thread = {thread, NONE},
                  .job = index,
                  .waker = NONE};
}

static void walk_idle_block(Walk *walk, uint32_t index, Interval when)
{
    const Trace *trace = walk->analysis->trace;
    Starvation starvation = starvation_of(walk->schedule, trace, &trace->jobs.items[index], when);
    for (StateSlice slice; starvation_next(&starvation, &slice);) {
        Step starved = job_step(walk, index, STEP_JOB_WAITS, slice.when);
        walk_add(walk, job_step(walk, index, STEP_JOB_WAITS, (Interval){when.begin, starved.when.begin}));
        starved.cause = FRAME_STARVED;
        starved.state = THREAD_RUNNABLE;
        starved.thread = (Actor){starvation.thread, starvation.thread};
        walk_add(walk, starved);
        when.begin = starved.when.end;
    }
    walk_add(walk, job_step(walk, index, STEP_JOB_WAITS, when));
}

static void walk_block(Walk *walk, uint32_t index, Interval when)
{
    const Trace *trace = walk->analysis->trace;
    uint32_t block = trace->jobs.items[index].block;
    SliceRange range = block == NONE ? (SliceRange){0} : slices_around(walk->analysis, block, when);
    for (size_t i = range.first; i < range.end; i++) {
        const Slice slice = block_slice(trace, &trace->blocks.items[block], i);
        Interval part = interval_overlap(when, (Interval){slice.begin, slice.end});
        if (interval_length(part) == 0)
            continue;
        if (part.begin > when.begin)
            walk_idle_block(walk, index, (Interval){when.begin, part.begin});
        walk_add(walk, job_step(walk, slice.job, STEP_JOB_RUNS, part));
        when.begin = part.end;
    }
    if (when.end > when.begin)
        walk_idle_block(walk, index, when);
}

/* Where the driver gives only latency, the time is the GPU's if no other client uses the block. */
static void walk_latency(Walk *walk, uint32_t index, Interval when)
{
    const Job *job = &walk->analysis->trace->jobs.items[index];
    Nanos handed_over = CLAMP(job->submit, when.begin, when.end);
    if (handed_over > when.begin)
        walk_idle_block(walk, index, (Interval){when.begin, handed_over});
    Step step = job_step(walk, index, STEP_JOB_WAITS, (Interval){handed_over, when.end});
    if (job->block != NONE && walk->frames->sole_users.items[job->block] == walk->owner)
        step.cause = FRAME_GPU;
    walk_add(walk, step);
}

static void walk_wait(Walk *walk, uint32_t index, Interval when)
{
    const Trace *trace = walk->analysis->trace;
    const Job *job = &trace->jobs.items[index];
    if (when.end <= when.begin)
        return;
    Nanos unblocked = job_unblocked(trace, job);
    unblocked = CLAMP(unblocked, when.begin, when.end);
    if (unblocked > when.begin) {
        const Fence *fence = last_awaited_fence(trace, job);
        if (fence)
            walk_awaited_job(walk, fence->producer, (Interval){when.begin, unblocked});
        else
            walk_add(walk, job_step(walk, index, STEP_JOB_WAITS, (Interval){when.begin, unblocked}));
    }
    if (unblocked < when.end)
        (job->first_slice == NONE ? walk_latency : walk_block)(walk, index, (Interval){unblocked, when.end});
}

Nanos walk_job(Walk *walk, uint32_t index, Interval range)
{
    const Trace *trace = walk->analysis->trace;
    const Job *job = &trace->jobs.items[index];
    Nanos start = job_life(job).begin;
    start = CLAMP(start, range.begin, range.end);
    Nanos end = known(job->end) ? CLAMP(job->end, start, range.end) : range.end;
    Nanos at = start;
    EACH_SLICE(slice, trace, job) {
        Interval part = interval_overlap((Interval){at, end}, (Interval){slice->begin, slice->end});
        if (interval_length(part) == 0)
            continue;
        walk_wait(walk, index, (Interval){at, part.begin});
        walk_add(walk, job_step(walk, index, STEP_JOB_RUNS, part));
        at = part.end;
    }
    walk_wait(walk, index, (Interval){at, end});
    /* Its end takes a moment to reach whoever waits for it. */
    walk_add(walk, job_step(walk, index, STEP_JOB_WAITS, (Interval){end, range.end}));
    return start;
}

void walk_awaited_job(Walk *walk, uint32_t index, Interval range)
{
    if (walk->depth >= DEEPEST_CHAIN) {
        walk_add(walk, job_step(walk, index, STEP_JOB_WAITS, range));
        return;
    }
    walk->depth++;
    const Trace *trace = walk->analysis->trace;
    range.end = walk_job(walk, index, range);
    if (range.end > range.begin)
        walk_thread(walk, actor_in_trace(walk, thread_of_job(trace, &trace->jobs.items[index]), range.end),
                    range, true);
    walk->depth--;
}
