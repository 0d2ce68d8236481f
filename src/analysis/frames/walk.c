/*
 * A frame's own threads hand its work on, so its path moves from one to the next and does not come back. It
 * begins where it meets one that had nothing to draw.
 */
#include "walk.h"

#include "gpugantt/analysis/compute.h"

enum { DEEPEST_QUEUE = 64 }; /* so many of its latest jobs are searched */
enum { MOST_WAITERS = 8 };

/* A thread that the path left by a wait, and when that began. */
typedef struct {
    uint32_t thread;
    Nanos since;
} Waiter;

/* One thread's turn on the path. */
typedef struct {
    uint32_t thread;
    Interval rest;   /* what is left to cover */
    bool must_reach; /* the frame's begin is given */
    size_t waiter_count;
    Waiter waiters[MOST_WAITERS]; /* each waits for the next, and the last for this thread */
} Turn;

FrameWalk frame_walk(Analysis *analysis, const Frames *frames, const FrameSeries *series)
{
    return (FrameWalk){analysis, frames, series, .finder.trace = analysis->trace};
}

Nanos add_wait(FrameWalk *walk, const WaitType *type, uint32_t thread, Interval when)
{
    return follow_step(&walk->finder,
                       (Step){when, type, THREAD_ACTOR(thread), NO_ACTOR, .state = THREAD_UNKNOWN},
                       FOLLOW_ALL);
}

/* Back to the job's start, which it returns. */
static Nanos add_job(FrameWalk *walk, uint32_t job, Interval range)
{
    Nanos start = job_life(&walk->finder.trace->jobs.items[job]).begin;
    range.begin = CLAMP(start, range.begin, range.end);
    follow_actor(&walk->finder, JOB_ACTOR(job), range);
    return range.begin;
}

bool is_own_thread(const FrameWalk *walk, uint32_t thread)
{
    return thread != NONE && (walk->learns ? may_be_of_owner(walk->finder.trace, walk->subject.owner, thread)
                                           : subject_owns(walk->analysis, &walk->subject, thread));
}

/* Of its process's jobs, the first to end at or after `time`, if one is in flight; else the last to end
 * before. */
static uint32_t nearest_job(FrameWalk *walk, Nanos time)
{
    const Trace *trace = walk->finder.trace;
    const IndexVec *jobs = &walk->series->jobs;
    size_t started = walk->finder.jobs_started =
        jobs_started_by(trace, jobs, time - 1, walk->finder.jobs_started);
    uint32_t nearest = NONE;
    for (size_t i = started; i-- > 0 && started - i <= DEEPEST_QUEUE;) {
        const Job *job = &trace->jobs.items[jobs->items[i]];
        if (!known(job->end) || job->flags & JOB_LATE_END)
            continue;
        if (job->end < time)
            return nearest == NONE ? jobs->items[i] : nearest;
        nearest = jobs->items[i];
    }
    return nearest;
}

/* A process with jobs in flight has something to draw, though its thread need not have waited for them. */
static void judge_unseen(FrameWalk *walk, Step *step)
{
    uint32_t index = nearest_job(walk, step->when.end);
    const Job *job = index == NONE ? NULL : &walk->finder.trace->jobs.items[index];
    bool is_in_flight = job && job->end >= step->when.end;
    if (job)
        step->when.begin = MAX(step->when.begin, is_in_flight ? job_start(job) : job->end);
    if (!is_in_flight && walk->series->evidence != EVIDENCE_SPAN &&
        walk->series->evidence != EVIDENCE_BUFFERS && walk->series->evidence != EVIDENCE_REPORTED)
        step->type = &gap_wait;
    if (is_in_flight && walk->frame->gpu > scale(walk->target, GPU_FULL_PERCENT, 100))
        *step =
            (Step){step->when, &job_end_wait, step->who, JOB_ACTOR(index), step->state, .is_inferred = true};
}

static uint32_t first_thread(const FrameWalk *walk)
{
    const QueuedBuffer *buffer = frame_facts(walk->frames, walk->frame)->buffer;
    return buffer ? buffer->first_thread : walk->series->thread;
}

/* Between its spans, a render thread waits for the series' first. Returns how far back it was in one. */
static Nanos rendering_since(const FrameWalk *walk, const Turn *turn)
{
    bool is_buffer = walk->series->evidence == EVIDENCE_BUFFERS;
    bool renders = !turn->must_reach && turn->thread != NONE && turn->thread != first_thread(walk) &&
                   turn->thread == (is_buffer ? walk->frame->thread : walk->series->render_thread);
    const Lane *spans = renders ? thread_marker_lane(walk->finder.trace, turn->thread, 0) : NULL;
    if (!spans)
        return turn->rest.begin;
    size_t begun = VEC_COUNT_BELOW(spans->marks, turn->rest.end);
    return begun && spans->marks.items[begun - 1].end >= turn->rest.end ? spans->marks.items[begun - 1].begin
                                                                        : turn->rest.end;
}

/*
 * A thread cannot be idle after the mark. Where that is only the first job, nor can it once another of the
 * frame's threads has given it work, unless that one was handing back the frame that it had just submitted.
 */
static bool is_mid_frame(const FrameWalk *walk, const Turn *turn, const Step *step)
{
    const Trace *trace = walk->finder.trace;
    if (turn->must_reach || step->when.end > walk->frame->mark)
        return true;
    if (walk->series->evidence <= EVIDENCE_BUFFERS || walk->frame->last_job == NONE || walk->learns ||
        !trace->schedule.has_wakeups)
        return false;
    StateSlice before =
        thread_last_sleep(&trace->schedule, turn->thread, (Interval){turn->rest.begin + 1, step->when.begin});
    return before.wake == WAKE_BY_THREAD && is_own_thread(walk, before.waker) &&
           before.waker != walk->frame->thread &&
           !(known(walk->frame->interval) && before.waker == walk->frame[-1].thread);
}

BaselineKey key_of_sleep(Analysis *analysis, const Step *step)
{
    uint32_t span = thread_marker_lane(analysis->trace, step->who.thread, 0)
                        ? innermost_span_at(analysis_spans(analysis), step->who.thread,
                                            step->when.begin + interval_length(step->when) / 2)
                        : NONE;
    uint32_t type = span == NONE ? NONE : analysis_spans(analysis)->rows.items[span].type;
    return (BaselineKey){HABIT_SLEEP, key_of_pair(thread_role(analysis, step->who.thread), type)};
}

/* These three add a step, and are false where the frame begins within it or at its end. */
static bool add_sleep(FrameWalk *walk, Turn *turn, Step step)
{
    bool is_sure = finder_state(&walk->finder, turn->thread, step.when.begin).wake == WAKE_BY_INTERRUPT;
    const Waiter *waiter = turn->waiter_count ? &turn->waiters[turn->waiter_count - 1] : NULL;
    if (!is_mid_frame(walk, turn, &step)) {
        /* One that later waited for this thread was still at work, so the frame had begun. */
        if (waiter && waiter->since >= step.when.end && walk->series->evidence > EVIDENCE_BUFFERS) {
            turn->thread = waiter->thread;
            turn->waiter_count--;
            return true;
        }
        walk->began_idle |= is_sure;
        walk->timer = is_sure ? step : walk->timer;
        return false;
    }
    /* A thread that slept on its own did not hold up the one that waits for it before that began to wait. */
    if (waiter && waiter->since > MAX(step.when.begin, walk->frame->mark)) {
        step.when.begin = waiter->since;
        turn->thread = waiter->thread;
        turn->waiter_count--;
    }
    /* With no wake-ups, a later thread's sleep is most likely a wait for the first to hand the frame on. */
    if (!is_sure && turn->thread == walk->series->render_thread && step.when.begin < walk->frame->mark) {
        step.when.begin = walk->frame->mark;
        turn->thread = first_thread(walk);
    } else if (step.when.end > step.when.begin &&
               baseline_usual(&walk->series->habits, key_of_sleep(walk->analysis, &step)) > 0) {
        bool is_usual =
            !interval_is_long(interval_length(step.when), MAX(walk->series->period, walk->target));
        step.type = is_sure && is_usual ? &idle_wait : &gap_wait;
    }
    turn->rest.end = follow_step(&walk->finder, step, FOLLOW_ALL);
    return true;
}

/* Before a frame, another's thread holds it up only for as long as that has been at work. */
static bool add_first_wakeup(FrameWalk *walk, Turn *turn, Step step)
{
    size_t count = walk->finder.path.count;
    Nanos since = follow_step(&walk->finder, step, FOLLOW_WHILE_BUSY);
    bool was_idle = since > step.when.begin;
    if (was_idle && step.when.end - since < scale(walk->target, RELAY_PERCENT, 100))
        walk->finder.path.count = count;
    else
        turn->rest.end = since;
    walk->began_idle |= was_idle;
    return !was_idle;
}

static bool add_step(FrameWalk *walk, Turn *turn, Step step)
{
    if (step_is_sleep(&step))
        return add_sleep(walk, turn, step);
    if (step.type == &wakeup_wait && step.state != THREAD_BLOCKED && !is_mid_frame(walk, turn, &step))
        return add_first_wakeup(walk, turn, step);
    /* With no states, a frame begins at its mark. */
    if (step.state == THREAD_UNKNOWN && !turn->must_reach) {
        if (step.when.end <= walk->frame->mark)
            return false;
        Nanos since = rendering_since(walk, turn);
        step.when.begin =
            MAX(step.when.begin, MAX(walk->frame->mark, since < step.when.end ? since : UNKNOWN));
    }
    if (step.type == &unseen_wait)
        judge_unseen(walk, &step);
    turn->rest.end = follow_step(&walk->finder, step, FOLLOW_ALL);
    return true;
}

/* The frame's own thread that had its work before this one; else NONE. A kernel lock hands no work on. */
static uint32_t handed_on_by(const FrameWalk *walk, const Turn *turn, const Step *step)
{
    if (step->type->is_same_work || (step->state != THREAD_BLOCKED && is_own_thread(walk, step->on.thread)))
        return step->on.thread;
    return step->state == THREAD_UNKNOWN && rendering_since(walk, turn) == turn->rest.end ? first_thread(walk)
                                                                                          : NONE;
}

/* The path moves to the thread that ended a wait. If that is a waiter, it is back where the work was asked
 * for. */
static void move_to(Turn *turn, const Step *wait, uint32_t thread)
{
    size_t place = 0;
    while (place < turn->waiter_count && turn->waiters[place].thread != thread)
        place++;
    if (place < turn->waiter_count) {
        turn->waiter_count = place;
    } else if (wait->type->cause == PATH_BLOCKED && wait->when.begin > turn->rest.begin) {
        turn->waiter_count = MIN(place + 1, MOST_WAITERS);
        turn->waiters[turn->waiter_count - 1] = (Waiter){turn->thread, wait->when.begin};
    }
    turn->thread = thread;
}

static void walk_threads(FrameWalk *walk, Turn turn)
{
    for (int hops = 0; turn.rest.end > turn.rest.begin;) {
        Step step = last_step(&walk->finder, THREAD_ACTOR(turn.thread), turn.rest);
        uint32_t before = handed_on_by(walk, &turn, &step);
        hops = before == NONE || hops == MOST_HOPS_AT_ONCE ? 0 : hops + 1;
        if (hops)
            move_to(&turn, &step, before);
        else if (!add_step(walk, &turn, step))
            break;
    }
    walk->begin = walk->awake_since = turn.rest.end;
}

/* Its begin and end are given, so the path covers all between, and whatever made a late one begin late. */
static void walk_reported(FrameWalk *walk, const ReportedFrame *reported, const Job *job,
                          const GpuFence *fence)
{
    uint32_t thread = reported->last_thread;
    Interval rest = {walk->frame->floor, walk->frame->when.end};
    Nanos cpu_end = thread == NONE ? rest.begin : reported->last_span.end;
    Nanos gpu_end = job ? job->end : fence ? fence->when.end : rest.begin;
    gpu_end = MIN(gpu_end, rest.end);
    /* An application's span goes on a little after it has handed the frame over. */
    bool ends_on_gpu = gpu_end > cpu_end || (fence && !job && gpu_end == rest.end);
    const WaitType *last = thread == NONE                ? &unreported_wait
                           : walk->series->is_compositor ? &display_wait
                                                         : &handed_over_wait;
    rest.end = add_wait(walk, last, thread, (Interval){ends_on_gpu ? gpu_end : cpu_end, rest.end});
    if (ends_on_gpu && job) {
        rest.end = add_job(walk, walk->frame->last_job, rest);
        if (known(job->enqueue))
            thread = thread_of_job(walk->finder.trace, job);
        else
            rest.end = add_wait(walk, thread == NONE ? last : &handed_over_wait, thread,
                                (Interval){cpu_end, rest.end});
    } else if (ends_on_gpu && fence) {
        rest.end = add_wait(walk, &gpu_fence_wait, thread, (Interval){fence->when.begin, rest.end});
    }
    walk_threads(walk, (Turn){thread, rest, .must_reach = true});
}

/* A display takes a frame a little before its vblank. */
const WaitType *wait_for_flip(const FrameWalk *walk, Nanos length)
{
    return length > scale(walk->target, 100 + STEP_TOLERANCE_PERCENT, 100) ? &display_wait : &refresh_wait;
}

/* How long a buffer was first in its queue, if the compositor let a refresh pass meanwhile; else 0. */
Nanos held_time(const FrameWalk *walk)
{
    const Frame *frame = walk->frame;
    const QueuedBuffer *buffer = frame_facts(walk->frames, frame)->buffer;
    if (!buffer || !known(buffer->latched) || !interval_is_odd(walk->series, frame->interval, walk->target))
        return 0;
    Nanos held = MIN(buffer->latched - frame->when.end, frame->interval);
    return interval_is_long(held, walk->target) ? held : 0;
}

static void walk_marked(FrameWalk *walk, const Job *job, const GpuFence *fence)
{
    const Trace *trace = walk->finder.trace;
    const Frame *frame = walk->frame;
    Turn turn = {frame->thread, {frame->floor, frame->when.end}, .must_reach = false};
    if (held_time(walk))
        add_wait(walk, job || fence ? &display_wait : &handed_over_wait, turn.thread,
                 (Interval){frame->when.end, frame_facts(walk->frames, frame)->buffer->latched});
    if (fence)
        turn.rest.end = add_wait(walk, &gpu_fence_wait, turn.thread, fence->when);
    if (job && walk->series->evidence == EVIDENCE_FLIPS)
        turn.rest.end = add_wait(walk, wait_for_flip(walk, turn.rest.end - job->end),
                                 thread_of_job(trace, job), (Interval){job->end, turn.rest.end});
    if (job && (job->end == turn.rest.end || !known(job->end))) {
        turn.rest.end = add_job(walk, frame->last_job, turn.rest);
        turn.thread = thread_of_job(trace, job);
    }
    walk_threads(walk, turn);
}

/* A limiter that runs beside the display drifts against it, and now and then its frame is ready just too
 * late. */
static void find_beat(FrameWalk *walk)
{
    const Frame *frame = walk->frame;
    Step *last = walk->finder.path.items;
    if (!walk->timer.type || !walk->finder.path.count || last->type != &refresh_wait ||
        walk->series->is_compositor || !interval_is_odd(walk->series, frame->interval, walk->target) ||
        interval_is_long(frame->mark - frame[-1].mark, walk->target))
        return;
    Nanos idle = walk->timer.when.end - walk->since;
    if (llabs(idle) > WAKE_LATENCY && idle < walk->target - WAKE_LATENCY &&
        busy_time(walk) < walk->series->usual_busy + LEAST_GROWTH)
        last->type = &pacing_wait;
}

static void walk_step(FrameWalk *walk)
{
    VEC_FREE(walk->finder.path);
    walk->finder.path = path_of_step(walk->finder.trace, walk->frame);
    walk->begin = walk->awake_since = walk->frame->when.begin;
}

void walk_frame(FrameWalk *walk, const Frame *frame)
{
    const Trace *trace = walk->finder.trace;
    const FrameSeries *series = walk->series;
    const FrameFacts *facts = frame_facts(walk->frames, frame);
    const Job *job = frame->last_job == NONE ? NULL : &trace->jobs.items[frame->last_job];
    const GpuFence *fence =
        facts->gpu_fence == NONE ? NULL : &trace->drawing.gpu_fences.items[facts->gpu_fence];
    bool counts_all = facts->reported || facts->commit != NONE || !known(frame->interval);
    walk->frame = frame;
    walk->since = !known(frame->interval) ? UNKNOWN
                  : facts->buffer         ? MIN(frame[-1].when.end, frame->when.end)
                                          : frame->when.end - frame->interval;
    walk->target = known(facts->target) ? facts->target : series->target;
    walk->subject = (Subject){&walk->finder.path,
                              series->evidence == EVIDENCE_FLIPS && frame->thread != NONE
                                  ? owner_of_thread(trace, frame->thread)
                                  : series->owner,
                              &series->own_roles, counts_all ? frame->floor : walk->since,
                              facts->reported ? frame->when.begin : frame->floor};
    walk->finder.path.count = 0;
    walk->began_idle = false;
    walk->timer.type = NULL;
    walk->timed = 0;
    if (series->is_steps || (has_streams(trace) && series->evidence <= EVIDENCE_MARKER))
        walk_step(walk);
    else if (facts->reported)
        walk_reported(walk, facts->reported, job, fence);
    else if (facts->commit != NONE)
        walk_commit(walk, facts);
    else
        walk_marked(walk, job, fence);
    find_beat(walk);
}

void add_opening_gap(FrameWalk *walk)
{
    add_wait(walk, &gap_wait, walk->frame->thread, (Interval){walk->frame->when.begin, walk->begin});
}

void add_closing_wait(FrameWalk *walk, Nanos presented)
{
    Path *path = &walk->finder.path;
    add_wait(walk, &refresh_wait, walk->frame->thread, (Interval){walk->frame->when.end, presented});
    if (presented <= walk->frame->when.end)
        return;
    Step wait = VEC_LAST(*path);
    for (size_t i = path->count - 1; i > 0; i--) {
        path->items[i] = path->items[i - 1];
        path->items[i].parent += path->items[i].parent != NONE;
    }
    path->items[0] = wait;
}

FreeTime free_time(const FrameWalk *walk, Nanos since)
{
    Nanos gap = MAX(walk->begin - since, 0);
    FreeTime spare = {walk->began_idle ? gap : 0, walk->began_idle ? 0 : gap, 0};
    VEC_EACH(const Step, step, walk->finder.path) {
        Nanos time = interval_length((Interval){MAX(step->when.begin, since), step->when.end});
        spare.idle += step->type == &idle_wait ? time : 0;
        spare.unseen += step->type == &gap_wait ? time : 0;
        spare.ready += step->type == &refresh_wait || step->type == &repaint_wait ? time : 0;
    }
    return spare;
}

Nanos busy_time(const FrameWalk *walk)
{
    FreeTime spare = free_time(walk, walk->begin);
    return walk->frame->when.end - walk->begin - spare.idle - spare.unseen - spare.ready;
}
