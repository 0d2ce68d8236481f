/*
 * A frame's own threads hand its work on, so its path moves from one to the next and does not come back. It
 * begins where it meets one that had nothing to draw.
 */
#include "walk.h"

/* Wake-ups that are stamped alike can form a circle. */
enum { MOST_HOPS_AT_ONCE = 16 };
enum { DEEPEST_QUEUE = 64 }; /* so many of its latest jobs are searched */

/* One thread's turn on the path. */
typedef struct {
    uint32_t thread;
    Interval rest;   /* what is left to cover */
    bool must_reach; /* the frame's begin is given */
    Step left;       /* the last wait, in mid-frame, by which the path left a thread */
} Turn;

FrameWalk frame_walk(Analysis *analysis, const Frames *frames, const FrameSeries *series)
{
    return (FrameWalk){analysis, frames, series, .finder.trace = analysis->trace};
}

static Nanos add_wait(FrameWalk *walk, const WaitType *type, uint32_t thread, Interval when)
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

static bool is_own(const FrameWalk *walk, uint32_t thread)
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
        walk->series->evidence != EVIDENCE_REPORTED)
        step->type = &gap_wait;
    if (is_in_flight && walk->frame->gpu > scale(walk->series->target, GPU_FULL_PERCENT, 100))
        *step =
            (Step){step->when, &job_end_wait, step->who, JOB_ACTOR(index), step->state, .is_inferred = true};
}

/* Between its spans, a render thread waits for the series' first. Returns how far back it was in one. */
static Nanos rendering_since(const FrameWalk *walk, const Turn *turn)
{
    bool renders = !turn->must_reach && turn->thread != NONE && turn->thread == walk->series->render_thread;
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
    if (walk->series->evidence <= EVIDENCE_MARKER || walk->frame->last_job == NONE || walk->learns ||
        !trace->schedule.has_wakeups)
        return false;
    StateSlice before =
        thread_last_sleep(&trace->schedule, turn->thread, (Interval){turn->rest.begin + 1, step->when.begin});
    return before.wake == WAKE_BY_THREAD && is_own(walk, before.waker) &&
           before.waker != thread_of_job(trace, &trace->jobs.items[walk->frame->last_job]);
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
    if (!is_mid_frame(walk, turn, &step)) {
        walk->began_idle |= is_sure;
        return false;
    }
    /* A thread that slept on its own did not hold up the one that waits for it before that began to wait. */
    if (step.when.begin < turn->left.when.begin && turn->left.who.thread != turn->thread) {
        step.when.begin = turn->left.when.begin;
        turn->thread = turn->left.who.thread;
        turn->left.when.begin = UNKNOWN;
    }
    if (step.when.end > step.when.begin &&
        baseline_usual(&walk->series->habits, key_of_sleep(walk->analysis, &step)) > 0)
        step.type = is_sure ? &pacing_wait : &gap_wait;
    turn->rest.end = follow_step(&walk->finder, step, FOLLOW_ALL);
    return true;
}

/* Before a frame, another's thread holds it up only for as long as that has been at work. */
static bool add_first_wakeup(FrameWalk *walk, Turn *turn, Step step)
{
    size_t count = walk->finder.path.count;
    Nanos since = follow_step(&walk->finder, step, FOLLOW_WHILE_BUSY);
    bool was_idle = since > step.when.begin;
    if (was_idle && step.when.end - since < scale(walk->series->target, RELAY_PERCENT, 100))
        walk->finder.path.count = count;
    else
        turn->rest.end = since;
    walk->began_idle |= was_idle;
    return !was_idle;
}

static bool add_step(FrameWalk *walk, Turn *turn, Step step)
{
    if (step.type == &sleep_wait)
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
    if (step->type->is_same_work || (step->state != THREAD_BLOCKED && is_own(walk, step->on.thread)))
        return step->on.thread;
    return step->state == THREAD_UNKNOWN && rendering_since(walk, turn) == turn->rest.end
               ? walk->series->thread
               : NONE;
}

static void walk_threads(FrameWalk *walk, Turn turn)
{
    turn.left.when.begin = UNKNOWN;
    for (int hops = 0; turn.rest.end > turn.rest.begin;) {
        Step step = last_step(&walk->finder, THREAD_ACTOR(turn.thread), turn.rest);
        uint32_t before = handed_on_by(walk, &turn, &step);
        hops = before == NONE || hops == MOST_HOPS_AT_ONCE ? 0 : hops + 1;
        if (hops && step.type == &wakeup_wait && step.when.begin > walk->frame->mark &&
            step.when.begin > turn.rest.begin)
            turn.left = step;
        if (hops)
            turn.thread = before;
        else if (!add_step(walk, &turn, step))
            break;
    }
    walk->begin = turn.rest.end;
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

void walk_frame(FrameWalk *walk, const Frame *frame)
{
    const Trace *trace = walk->finder.trace;
    const FrameSeries *series = walk->series;
    const FrameReport *report = frame_report(walk->frames, frame);
    const Job *job = frame->last_job == NONE ? NULL : &trace->jobs.items[frame->last_job];
    const GpuFence *fence =
        frame->gpu_fence == NONE ? NULL : &trace->drawing.gpu_fences.items[frame->gpu_fence];
    bool is_flipped = series->evidence == EVIDENCE_FLIPS && job;
    walk->frame = frame;
    walk->subject = (Subject){
        &walk->finder.path, is_flipped ? owner_of_thread(trace, thread_of_job(trace, job)) : series->owner,
        &series->own_roles,
        report || !known(frame->interval) ? frame->floor : frame->when.end - frame->interval,
        report ? frame->when.begin : frame->floor};
    walk->finder.path.count = 0;
    walk->began_idle = series->evidence == EVIDENCE_SPAN;
    if (report) {
        walk_reported(walk, report->reported, job, fence);
        return;
    }
    Turn turn = {frame->ends_on_render_thread ? series->render_thread : series->thread,
                 {frame->floor, frame->when.end},
                 .must_reach = false};
    if (fence)
        turn.rest.end = add_wait(walk, &gpu_fence_wait, turn.thread, fence->when);
    if (is_flipped)
        turn.rest.end =
            add_wait(walk, turn.rest.end - job->end > series->target ? &display_wait : &refresh_wait,
                     thread_of_job(trace, job), (Interval){job->end, turn.rest.end});
    if (job && job->end == turn.rest.end) {
        turn.rest.end = add_job(walk, frame->last_job, turn.rest);
        turn.thread = thread_of_job(trace, job);
    }
    walk_threads(walk, turn);
}

void add_opening_gap(FrameWalk *walk)
{
    const Trace *trace = walk->finder.trace;
    const Frame *frame = walk->frame;
    uint32_t thread = walk->series->thread == NONE && frame->last_job != NONE
                          ? thread_of_job(trace, &trace->jobs.items[frame->last_job])
                          : walk->series->thread;
    add_wait(walk, &gap_wait, thread, (Interval){frame->when.begin, walk->begin});
}

FreeTime free_time(const FrameWalk *walk, Nanos since)
{
    Nanos gap = MAX(walk->begin - since, 0);
    FreeTime spare = {walk->began_idle ? gap : 0, walk->began_idle ? 0 : gap};
    VEC_EACH(const Step, step, walk->finder.path) {
        Nanos time = interval_length((Interval){MAX(step->when.begin, since), step->when.end});
        spare.idle += step->type == &pacing_wait ? time : 0;
        spare.unseen += step->type == &gap_wait ? time : 0;
    }
    return spare;
}
