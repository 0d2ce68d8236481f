/*
 * The critical path through threads and streams. A job could begin at the latest of its launch, the end of
 * the job before it and the events that it waits on; a thread could go on when the job that it waited for
 * ended. Whoever was ready sooner had time to spare, so the path moves to the other and does not come back.
 */
#include "host.h"

#include "gpugantt/model/waits.h"

static const char *name_of_launcher(const Trace *trace, const Step *step)
{
    return thread_name_at(trace, step->who.thread, step->when.begin);
}

const WaitType host_wait = {"host",
                            PATH_CPU,
                            .culprit = name_of_launcher,
                            .verb = "spent",
                            .object = " on the host",
                            .state = "on the host"};
const WaitType dispatch_wait = {
    "dispatch",       PATH_UNKNOWN, PLACE_JOB, .verb = "waited", .object = " to begin, first in its stream",
    .state = "queued"};

/* Who has the path until a time. */
typedef struct {
    Actor who;
    Nanos until;
    bool is_inferred;
} Hop;

static uint32_t job_ahead(const Trace *trace, uint32_t index)
{
    const Job *job = &trace->jobs.items[index];
    const Block *block = &trace->blocks.items[job->block];
    size_t place = slices_around(trace, job->block, (Interval){job->begin, job->begin + 1}).end;
    while (place > 0 && block_slice(trace, block, place - 1).job != index)
        place--;
    return place > 1 ? block_slice(trace, block, place - 2).job : NONE;
}

static void offer(Hop *latest, const Trace *trace, uint32_t job, bool is_inferred)
{
    if (job != NONE && trace->jobs.items[job].end > latest->until)
        *latest = (Hop){JOB_ACTOR(job), trace->jobs.items[job].end, is_inferred};
}

/* Profilers rarely say which event a stream waits on. It is of a job that the process launched earlier. */
static void offer_other_streams(Hop *latest, const Trace *trace, const Job *job)
{
    Interval just_before = {job->begin - LONGEST_DISPATCH - 1, job->begin};
    for (uint32_t i = 0; i < trace->blocks.count; i++) {
        SliceRange places = i == job->block ? (SliceRange){0, 0} : slices_around(trace, i, just_before);
        for (size_t place = places.first; place < places.end; place++) {
            uint32_t index = block_slice(trace, &trace->blocks.items[i], place).job;
            const Job *other = &trace->jobs.items[index];
            if (other->end <= job->begin && other->end > just_before.begin &&
                other->enqueue <= job->enqueue &&
                owner_of_thread(trace, thread_of_job(trace, other)) ==
                    owner_of_thread(trace, thread_of_job(trace, job)))
                offer(latest, trace, index, true);
        }
    }
}

static Hop before_job(const Trace *trace, uint32_t index)
{
    const Job *job = &trace->jobs.items[index];
    Hop latest = {THREAD_ACTOR(job->thread), job_launched(trace, index), false};
    offer(&latest, trace, job_ahead(trace, index), false);
    EACH_FENCE(fence, trace, job)
        if (fence->role != FENCE_SIGNALS)
            offer(&latest, trace, fence->producer, false);
    if (latest.until < job->begin - LONGEST_DISPATCH)
        offer_other_streams(&latest, trace, job);
    if (latest.who.job == NONE)
        latest.until = known(latest.until) ? job_handed_over(trace, index) : job->begin;
    latest.until = MIN(latest.until, job->begin);
    return latest;
}

/* The last job to release the thread before a time, if that was since another. */
static Hop last_release(const Trace *trace, uint32_t thread, Interval range)
{
    const Lane *waits = thread_wait_lane(trace, thread);
    for (size_t i = waits ? VEC_COUNT_BELOW(waits->marks, range.end) : 0;
         i-- > 0 && waits->marks.items[i].end > range.begin;) {
        const AwaitedFence *fence = &waits->fences.items[i];
        Nanos end = fence->job == NONE ? UNKNOWN : trace->jobs.items[fence->job].end;
        if (end > waits->marks.items[i].begin && end >= range.begin && end < range.end)
            return (Hop){JOB_ACTOR(fence->job), end, fence->is_inferred};
    }
    return (Hop){THREAD_ACTOR(thread), range.begin, false};
}

static void add_leaf(Path *path, const WaitType *type, Actor who, Interval when, bool is_inferred)
{
    if (interval_length(when) == 0)
        return;
    if (type == &host_wait && path->count && VEC_LAST(*path).type == type &&
        VEC_LAST(*path).who.thread == who.thread)
        VEC_LAST(*path).when.begin = when.begin;
    else
        VEC_PUSH(*path, (Step){when, type, who, NO_ACTOR, THREAD_UNKNOWN, NONE, .is_inferred = is_inferred});
}

/* These add an actor's steps back to where it was handed the path, or to `floor`. */
static Hop add_job(Path *path, const Trace *trace, Hop hop, Nanos floor)
{
    const Job *job = &trace->jobs.items[hop.who.job];
    if (!is_stream_job(trace, hop.who.job) || !job_has_exec(job))
        return (Hop){NO_ACTOR, hop.until, false};
    Actor who = {thread_of_job(trace, job), hop.who.job};
    Hop next = before_job(trace, hop.who.job);
    next.until = MIN(next.until, hop.until);
    add_leaf(path, &executing_wait, who, (Interval){MAX(job->begin, floor), hop.until}, hop.is_inferred);
    add_leaf(path, &dispatch_wait, who, (Interval){MAX(next.until, floor), MIN(job->begin, hop.until)},
             false);
    return next;
}

static Hop add_thread(Path *path, const Host *host, Hop hop, Nanos floor)
{
    HostTurn turn = host_turn(host, hop.who.thread, hop.until - 1);
    Hop next = last_release(host->trace, turn.thread, (Interval){MAX(turn.when.begin, floor), hop.until});
    add_leaf(path, &host_wait, THREAD_ACTOR(turn.thread), (Interval){next.until, hop.until}, false);
    return next;
}

Path launch_path(const Trace *trace, Actor last, Interval range)
{
    Path path = {0};
    Host host = host_new(trace);
    Hop hop = {last, range.end, false};
    FenceWait wait;
    if (last.job == NONE && last.thread != NONE && thread_wait_at(trace, last.thread, range.end - 1, &wait) &&
        wait.fence.job != NONE && trace->jobs.items[wait.fence.job].end >= range.end)
        hop = (Hop){JOB_ACTOR(wait.fence.job), range.end, wait.fence.is_inferred};
    /* The events of a damaged trace can form a circle. */
    for (size_t idle_hops = 0; hop.until > range.begin && idle_hops <= trace->jobs.count;) {
        if (hop.who.job == NONE && hop.who.thread == NONE)
            break;
        Hop next = hop.who.job == NONE ? add_thread(&path, &host, hop, range.begin)
                                       : add_job(&path, trace, hop, range.begin);
        idle_hops = next.until == hop.until ? idle_hops + 1 : 0;
        hop = next;
    }
    add_leaf(&path, &unseen_wait, NO_ACTOR, (Interval){range.begin, hop.until}, false);
    host_free(&host);
    return path;
}

Path path_of_step(const Trace *trace, const Frame *step)
{
    bool ends_on_gpu = step->last_job != NONE && trace->jobs.items[step->last_job].end == step->when.end;
    return launch_path(trace, ends_on_gpu ? JOB_ACTOR(step->last_job) : THREAD_ACTOR(step->thread),
                       step->when);
}

static Activity activity_of_dispatch(const Trace *trace, uint32_t job)
{
    Hop before = before_job(trace, job);
    return trace->jobs.items[job].begin - before.until > LONGEST_DISPATCH ? ACTIVITY_QUEUED
           : before.who.job == NONE                                       ? ACTIVITY_LATENCY
                                                                          : ACTIVITY_BETWEEN;
}

void break_down_steps(Breakdown *spent, const Trace *trace, const Step *steps, size_t count)
{
    Host host = host_new(trace);
    for (size_t i = count; i-- > 0;) {
        const Step *step = &steps[i];
        uint32_t job = step->who.job;
        Nanos time = interval_length(step->when);
        if (step->type == &host_wait) {
            break_down_thread(spent, &host, step->who.thread, step->when);
        } else if (step->type == &executing_wait) {
            breakdown_add(spent, activity_of_job(trace, job), time);
            breakdown_name(spent, activity_of_job(trace, job), type_name(trace, trace->jobs.items[job].type),
                           time, job);
        } else {
            breakdown_add(spent,
                          step->type == &dispatch_wait ? activity_of_dispatch(trace, job) : ACTIVITY_UNKNOWN,
                          time);
        }
    }
    host_free(&host);
}

Baseline usual_step(const Trace *trace, const Frames *frames, const FrameSeries *series)
{
    const IndexVec *peers = &series->peers;
    Baseline baseline = {.peers = peers->count};
    Breakdown spent = {0};
    for (size_t i = 0; i < peers->count; i++) {
        if (i == 0 || peers->items[i] != peers->items[i - 1]) {
            breakdown_free(&spent);
            spent = (Breakdown){0};
            Path path = path_of_step(trace, &frames->frames.items[peers->items[i]]);
            break_down_steps(&spent, trace, path.items, path.count);
            VEC_FREE(path);
        }
        for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++)
            baseline_add(&baseline, i, key_of_activity(activity, NULL), spent.of[activity]);
        VEC_EACH(const BreakdownItem, item, spent.items)
            baseline_add(&baseline, i, key_of_activity(item->activity, item->name), item->time);
    }
    breakdown_free(&spent);
    baseline_close(&baseline);
    return baseline;
}
