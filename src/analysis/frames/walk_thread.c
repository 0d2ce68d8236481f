/* The CPU's part of a frame's path. */
#include "walk.h"

#include "gpugantt/base/sort.h"
#include "gpugantt/model/waits.h"

#include <assert.h>

/* Without wait events, a sleep that ends this soon after one of its process's jobs was a wait for that job.
 */
#define WAKE_LATENCY (200 * MICROSECOND)
/* Wake-ups that are stamped alike can form a circle. */
enum { MOST_HOPS_AT_ONCE = 16 };
/* How far back a process's jobs are searched, and the share of its target that leaves a frame no room. */
enum { DEEPEST_QUEUE = 64, FULL_PERCENT = 85 };

/* One thread's turn on the path. */
typedef struct {
    Walk *walk;
    Actor actor;
    Interval rest; /* what is left to cover */
    bool must_reach, has_stopped;
    int hops;
} Turn;

static Actor scheduled_actor(const Walk *walk, uint32_t thread)
{
    (void)walk;
    return (Actor){thread, thread};
}

static bool is_of_other_process(const Walk *walk, Actor actor)
{
    int32_t tgid = actor.scheduled != NONE ? walk->analysis->trace->threads.items[actor.scheduled].tgid
                                           : thread_process(walk->analysis->trace, actor.in_trace);
    return walk->owner >= 0 && tgid != NO_PID && tgid != walk->owner;
}

static bool is_own(const Walk *walk, uint32_t thread)
{
    if (is_of_other_process(walk, scheduled_actor(walk, thread)))
        return false;
    uint32_t in_trace = thread;
    if (walk->report && in_trace != NONE &&
        (in_trace == walk->report->first_thread || in_trace == walk->report->last_thread))
        return true;
    VEC_EACH(const uint32_t, usual, walk->series->usual_threads)
        if (*usual == id_of_thread(walk, thread))
            return true;
    return walk->learns;
}

/* Covers the time back to `from`. */
static Step *add(Turn *turn, Nanos from, ThreadState state, FrameCause cause)
{
    assert(from >= turn->rest.begin && from < turn->rest.end);
    bool is_others = cause != FRAME_UNKNOWN && is_of_other_process(turn->walk, turn->actor);
    walk_add(turn->walk, (Step){.when = {from, turn->rest.end},
                                .kind = STEP_THREAD,
                                .cause = is_others ? FRAME_OTHERS : cause,
                                .state = state,
                                .thread = turn->actor,
                                .job = NONE,
                                .waker = NONE});
    turn->rest.end = from;
    turn->hops = 0;
    return &VEC_LAST(turn->walk->steps);
}

static void follow_job(Turn *turn, uint32_t job, Nanos from)
{
    walk_awaited_job(turn->walk, job, (Interval){from, turn->rest.end});
    turn->rest.end = from;
}

static void stop(Turn *turn, bool is_idle)
{
    turn->has_stopped = true;
    turn->walk->began_idle |= is_idle;
}

static bool is_past_mark(const Turn *turn)
{
    return turn->must_reach || turn->rest.end > turn->walk->frame->mark;
}

static size_t started_by(Walk *walk, Nanos time)
{
    walk->jobs_started =
        jobs_started_by(walk->analysis->trace, &walk->series->jobs, time, walk->jobs_started);
    return walk->jobs_started;
}

/* Of its process's jobs, the first to end at or after `time`, if one is in flight; else the last to end
 * before. */
static uint32_t nearest_job(Walk *walk, Nanos time)
{
    const Job *all = walk->analysis->trace->jobs.items;
    const IndexVec *jobs = &walk->series->jobs;
    size_t started = started_by(walk, time - 1);
    uint32_t nearest = NONE;
    for (size_t i = started; i-- > 0 && started - i <= DEEPEST_QUEUE;) {
        const Job *job = &all[jobs->items[i]];
        if (!known(job->end) || job->flags & JOB_LATE_END)
            continue;
        if (job->end < time)
            return nearest == NONE ? jobs->items[i] : nearest;
        nearest = jobs->items[i];
    }
    return nearest;
}

/*
 * A process with jobs in flight has something to draw. Whether its thread waited for them is not known, so
 * they get the time only in a frame whose GPU time alone leaves no room in its target.
 */
static void walk_unseen(Turn *turn, Nanos from)
{
    Walk *walk = turn->walk;
    uint32_t index = nearest_job(walk, turn->rest.end);
    const Job *job = index == NONE ? NULL : &walk->analysis->trace->jobs.items[index];
    if (!job || job->end < turn->rest.end) {
        add(turn, job ? MAX(from, job->end) : from, THREAD_UNKNOWN, FRAME_UNKNOWN)->may_be_idle =
            walk->series->evidence != EVIDENCE_SPAN && !walk->report;
        return;
    }
    from = MAX(from, job_start(job));
    if (walk->frame->gpu > scale(walk->series->target, FULL_PERCENT, 100) && walk->depth == 0)
        follow_job(turn, index, from);
    else
        add(turn, from, THREAD_UNKNOWN, FRAME_UNKNOWN);
}

/* Between its spans, a series' second thread waits for the first. Returns how far back it was at work. */
static Nanos companion_busy_since(const Turn *turn)
{
    const FrameSeries *series = turn->walk->series;
    bool is_companion =
        !turn->must_reach && series->companion != NONE && turn->actor.in_trace == series->companion;
    const Lane *spans =
        is_companion ? thread_marker_lane(turn->walk->analysis->trace, series->companion, 0) : NULL;
    if (!spans)
        return turn->rest.begin;
    size_t begun = VEC_COUNT_BELOW(spans->marks, turn->rest.end);
    return begun && spans->marks.items[begun - 1].end >= turn->rest.end ? spans->marks.items[begun - 1].begin
                                                                        : turn->rest.end;
}

/* With no states, spans and fence waits are all that is known of a thread. */
static void walk_unknown(Turn *turn, Nanos from)
{
    const Trace *trace = turn->walk->analysis->trace;
    if (!is_past_mark(turn)) {
        stop(turn, false);
        return;
    }
    from = turn->must_reach ? from : MAX(from, turn->walk->frame->mark);
    Nanos at_work = companion_busy_since(turn);
    if (at_work == turn->rest.end && turn->hops++ < MOST_HOPS_AT_ONCE) {
        turn->actor = actor_in_trace(turn->walk, turn->walk->series->thread, at_work);
        return;
    }
    from = at_work < turn->rest.end ? MAX(from, at_work) : from;
    const Lane *waits = turn->actor.in_trace == NONE ? NULL : thread_wait_lane(trace, turn->actor.in_trace);
    size_t begun = waits ? VEC_COUNT_BELOW(waits->marks, turn->rest.end) : 0;
    const Mark *wait =
        begun && waits->marks.items[begun - 1].end > from ? &waits->marks.items[begun - 1] : NULL;
    bool is_waiting = wait && wait->end >= turn->rest.end;
    if (is_waiting && waits->fences.items[begun - 1].job != NONE) {
        follow_job(turn, waits->fences.items[begun - 1].job, MAX(from, wait->begin));
        return;
    }
    if (is_waiting)
        add(turn, MAX(from, wait->begin), THREAD_UNKNOWN, FRAME_UNKNOWN);
    else
        walk_unseen(turn, wait ? wait->end : from);
}

static uint32_t job_that_just_ended(Walk *walk, Interval sleep)
{
    const Trace *trace = walk->analysis->trace;
    const IndexVec *jobs = &walk->series->jobs;
    size_t started = started_by(walk, sleep.begin);
    for (size_t i = started; i-- > 0 && started - i <= DEEPEST_QUEUE;) {
        Nanos end = trace->jobs.items[jobs->items[i]].end;
        if (end > sleep.begin && end <= sleep.end && sleep.end - end <= WAKE_LATENCY)
            return jobs->items[i];
        if (known(end) && end < sleep.begin - walk->series->target)
            break;
    }
    return NONE;
}

static bool is_woken_by_thread(const StateSlice *slice)
{
    return slice->wake == WAKE_BY_THREAD || slice->wake == WAKE_PERHAPS_BY_THREAD;
}

/* Where the trace does not show interrupts, only a thread of the same process is believed to be the waker. */
static uint32_t believed_waker(const Walk *walk, const StateSlice *slice)
{
    if (slice->wake != WAKE_PERHAPS_BY_THREAD)
        return slice->wake == WAKE_BY_THREAD ? slice->waker : NONE;
    bool is_kin = walk->owner >= 0 && walk->analysis->trace->threads.items[slice->waker].tgid == walk->owner;
    return is_kin || (!walk->learns && is_own(walk, slice->waker)) ? slice->waker : NONE;
}

/* Since when a waker, and those that woke it, had been at work; no earlier than the sleep's begin. */
static Nanos busy_since(Walk *walk, uint32_t thread, Interval sleep)
{
    Nanos at = sleep.end;
    for (int hops = 0; at > sleep.begin && hops < MOST_HOPS_AT_ONCE;) {
        StateSlice slice = walk_state(walk, thread, at - 1);
        if (slice.state == THREAD_UNKNOWN || (slice.state == THREAD_SLEEPING && slice.wake != WAKE_BY_THREAD))
            break;
        if (slice.state == THREAD_SLEEPING) {
            thread = slice.waker;
            hops++;
        } else {
            at = slice.when.begin;
            hops = 0;
        }
    }
    return MAX(at, sleep.begin);
}

/* Whether another of the frame's threads had handed this one its work, so that it cannot have been idle. */
static bool was_handed_work(const Turn *turn, Nanos before)
{
    while (before > turn->rest.begin) {
        StateSlice slice = walk_state(turn->walk, turn->actor.scheduled, before - 1);
        if (slice.state == THREAD_UNKNOWN)
            return false;
        if (slice.state == THREAD_SLEEPING)
            return slice.wake == WAKE_BY_THREAD && !turn->walk->learns && is_own(turn->walk, slice.waker);
        before = slice.when.begin;
    }
    return false;
}

static bool has_own_series(const Walk *walk, uint32_t thread)
{
    int32_t tgid = walk->analysis->trace->threads.items[thread].tgid;
    VEC_EACH(const FrameSeries, series, walk->frames->series)
        if (tgid != NO_PID && series->tgid == tgid && series->owner != walk->owner && !series->is_slow &&
            (series->evidence != EVIDENCE_REPORTED || series->is_compositor))
            return true;
    return false;
}

static void walk_blocked(Turn *turn, uint32_t waker, Nanos from)
{
    Walk *walk = turn->walk;
    bool is_mid_frame = is_past_mark(turn) || was_handed_work(turn, from);
    Nanos since = is_mid_frame ? from : busy_since(walk, waker, (Interval){from, turn->rest.end});
    /* Whoever passes on a vsync or a touch has only just woken. */
    if (since == from || turn->rest.end - since >= walk->series->target / 2)
        add(turn, since, THREAD_SLEEPING, has_own_series(walk, waker) ? FRAME_DISPLAY : FRAME_BLOCKED)
            ->waker = waker;
    if (since > from)
        stop(turn, true);
}

static void walk_pause(Turn *turn, const StateSlice *slice, Nanos from)
{
    bool is_sure = slice->wake == WAKE_BY_INTERRUPT;
    if (!is_past_mark(turn) && !was_handed_work(turn, from)) {
        stop(turn, is_sure);
        return;
    }
    uint32_t span = span_type_at(turn->walk, turn->actor, slice->when);
    bool is_usual =
        map_get(&turn->walk->series->pacing, id_of_thread(turn->walk, turn->actor.scheduled), span) != NONE;
    Step *step = add(turn, from, THREAD_SLEEPING, FRAME_UNKNOWN);
    step->paces = is_usual && is_sure;
    step->may_be_idle = is_usual && !is_sure;
}

static void walk_sleep(Turn *turn, const StateSlice *slice, Nanos from)
{
    Walk *walk = turn->walk;
    FenceWait wait;
    bool waits = turn->actor.in_trace != NONE && thread_wait_at(walk->analysis->trace, turn->actor.in_trace,
                                                                from + (turn->rest.end - from) / 2, &wait);
    uint32_t waker =
        slice->when.end == turn->rest.end && is_woken_by_thread(slice) ? believed_waker(walk, slice) : NONE;
    bool shows_waits =
        turn->actor.in_trace != NONE && thread_wait_lane(walk->analysis->trace, turn->actor.in_trace);
    uint32_t job = waits                           ? wait.fence.job
                   : waker == NONE && !shows_waits ? job_that_just_ended(walk, slice->when)
                                                   : NONE;
    if (job != NONE)
        follow_job(turn, job, from);
    else if (waits)
        add(turn, from, slice->state, FRAME_UNKNOWN);
    else if (slice->state == THREAD_BLOCKED)
        add(turn, from, THREAD_BLOCKED, FRAME_IO);
    else if (waker == NONE)
        walk_pause(turn, slice, from);
    else if (is_own(walk, waker) && turn->hops++ < MOST_HOPS_AT_ONCE)
        turn->actor = scheduled_actor(walk, waker);
    else
        walk_blocked(turn, waker, from);
}

/* Before a thread's first run comes its wait for a CPU, and before its birth the thread that made it. */
static bool walk_birth(Turn *turn, const StateSlice *slice)
{
    const Trace *trace = turn->walk->analysis->trace;
    const Thread *thread = turn->actor.in_trace == NONE ? NULL : &trace->threads.items[turn->actor.in_trace];
    if (!thread || thread->creator == NONE || turn->actor.scheduled == NONE ||
        slice->when.begin > thread->life.begin || thread->life.begin <= turn->rest.begin ||
        coverage_touches(&trace->lost, (Interval){thread->life.begin, turn->rest.end}))
        return false;
    if (thread->life.begin < turn->rest.end)
        add(turn, thread->life.begin, THREAD_RUNNABLE, FRAME_RUNNABLE);
    turn->actor = actor_in_trace(turn->walk, thread->creator, turn->rest.end);
    return true;
}

/* A thread that the trace first shows being woken was asleep until then, so the path goes on in its waker. */
static bool walk_first_wakeup(Turn *turn, const StateSlice *slice)
{
    bool is_first = slice->when.begin == ALL_TIME.begin && slice->when.end == turn->rest.end;
    uint32_t waker = is_first && is_woken_by_thread(slice) ? believed_waker(turn->walk, slice) : NONE;
    if (waker == NONE || !is_own(turn->walk, waker) || turn->hops++ >= MOST_HOPS_AT_ONCE)
        return false;
    turn->actor = scheduled_actor(turn->walk, waker);
    return true;
}

Nanos walk_thread(Walk *walk, Actor actor, Interval range, bool must_reach)
{
    Turn turn = {.walk = walk, .actor = actor, .rest = range, .must_reach = must_reach};
    while (turn.rest.end > turn.rest.begin && !turn.has_stopped) {
        StateSlice slice = walk_state(walk, turn.actor.scheduled, turn.rest.end - 1);
        Nanos from = MAX(slice.when.begin, turn.rest.begin);
        if (slice.state == THREAD_RUNNING)
            add(&turn, from, slice.state, FRAME_CPU);
        else if (slice.state == THREAD_RUNNABLE)
            add(&turn, from, slice.state, FRAME_RUNNABLE);
        else if (slice.state != THREAD_UNKNOWN)
            walk_sleep(&turn, &slice, from);
        else if (!walk_birth(&turn, &slice) && !walk_first_wakeup(&turn, &slice))
            walk_unknown(&turn, from);
    }
    return turn.rest.end;
}
