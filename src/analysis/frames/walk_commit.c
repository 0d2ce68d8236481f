/*
 * A frame that a page flip shows:
 *
 *   client      |-- draws --|
 *   compositor              |-|  . . timer . .  |-- paints --|
 *   worker                                                   |-|  . . . . |
 *                       handed over                       commit  ready   flip
 *
 * Each of them also wakes for events that draw nothing, so who woke it last is no guide. The path takes each
 * in turn, and goes back over its short sleeps, since a delay before one still moves all that follows.
 */
#include "walk.h"

static bool is_partner_thread(const FrameWalk *walk, uint32_t thread)
{
    return thread != NONE &&
           map_get(&walk->frames->partners, (uint64_t)owner_of_thread(walk->finder.trace, thread), 0) != NONE;
}

/* Where the trace does not show interrupts, a compositor and its clients are still known to wake each other.
 */
static void believe_partner(FrameWalk *walk, Step *step)
{
    if (step->type != &sleep_wait)
        return;
    StateSlice sleep = finder_state(&walk->finder, step->who.thread, step->when.end - 1);
    if (sleep.wake == WAKE_PERHAPS_BY_THREAD && is_partner_thread(walk, sleep.waker)) {
        step->type = &wakeup_wait;
        step->on = THREAD_ACTOR(sleep.waker);
        step->is_inferred = true;
    }
}

/* The next step of a process's work, on whichever of its own threads had it. */
static Step step_of_process(FrameWalk *walk, uint32_t *thread, Interval rest, bool is_subject)
{
    const Trace *trace = walk->finder.trace;
    for (int hops = 0;; hops++) {
        Step step = last_step(&walk->finder, THREAD_ACTOR(*thread), rest);
        believe_partner(walk, &step);
        uint32_t waker = step.state == THREAD_SLEEPING ? step.on.thread : NONE;
        bool is_kin = waker != NONE && owner_of_thread(trace, waker) == owner_of_thread(trace, *thread);
        bool is_partner = !is_kin && is_partner_thread(walk, waker);
        if (hops == MOST_HOPS_AT_ONCE || (is_subject ? is_partner || !is_own_thread(walk, waker) : !is_kin))
            return step;
        *thread = waker;
    }
}

static bool may_be_idle(const Step *step)
{
    return step->state == THREAD_SLEEPING && (step_is_sleep(step) || step->type == &wakeup_wait);
}

/* How many of the two frames beside this one keep their pace. One that the trace ends before does. */
static int steady_neighbours(const FrameWalk *walk)
{
    const Frame *first = &walk->frames->frames.items[walk->series->first];
    int steady = walk->frame + 1 == first + walk->series->count;
    for (const Frame *frame = MAX(walk->frame, first + 1) - 1;
         frame <= walk->frame + 1 && frame < first + walk->series->count; frame++)
        steady += frame != walk->frame && known(frame->interval) &&
                  !interval_is_odd(walk->series, frame->interval, walk->target);
    return steady;
}

static StateSlice sleep_before(const FrameWalk *walk, uint32_t thread, StateSlice sleep)
{
    return thread_last_sleep(&walk->finder.trace->schedule, thread,
                             (Interval){sleep.when.begin - walk->target, sleep.when.begin});
}

static bool is_stranger(const FrameWalk *walk, uint32_t thread)
{
    const Trace *trace = walk->finder.trace;
    return thread != NONE && !thread_serves_interrupts(trace, thread) && !is_partner_thread(walk, thread);
}

/* The freezer wakes a thread to put it to sleep, in a state like any other sleep's, and wakes it again to
 * thaw it. */
static bool is_frozen(FrameWalk *walk, const Step *step)
{
    if (!is_stranger(walk, step->on.thread))
        return false;
    StateSlice sleep = finder_state(&walk->finder, step->who.thread, step->when.begin);
    return interval_length(sleep.when) > walk->target / 2 &&
           sleep_before(walk, step->who.thread, sleep).waker == sleep.waker;
}

/* A sleep that every frame has, and that went on for much longer this once. */
static bool is_overslept(FrameWalk *walk, const Step *step)
{
    Nanos usual = baseline_usual(&walk->series->habits, key_of_sleep(walk->analysis, step));
    Nanos length = interval_length(finder_state(&walk->finder, step->who.thread, step->when.begin).when);
    return usual > 0 && length > MAX(usual, walk->series->cadence) + walk->target && length <= LONGEST_FRAME;
}

/* A sleep that cuts an animation in two is a stall. Beside one end of it, that is in doubt. */
static bool interrupts_animation(const FrameWalk *walk, Step *step, const WaitType *stall)
{
    int steady = steady_neighbours(walk);
    if (steady) {
        step->type = steady == 2 ? stall : &gap_wait;
        step->on = NO_ACTOR;
    }
    return steady > 0;
}

/* Below `above`, all that the compositor has done since it last slept. Returns when that was. */
static Nanos add_compositor(FrameWalk *walk, Step above, uint32_t *thread)
{
    uint32_t open = open_step(&walk->finder, above);
    Interval rest = above.when;
    while (rest.end > rest.begin) {
        Step step = step_of_process(walk, thread, rest, false);
        if (may_be_idle(&step) &&
            !(is_frozen(walk, &step) && interrupts_animation(walk, &step, &held_asleep_wait)))
            break;
        rest.end = follow_below(&walk->finder, step, open);
    }
    close_step(&walk->finder, open, rest.end);
    return rest.end;
}

static void add_composition(FrameWalk *walk, uint32_t thread, Interval rest)
{
    while (rest.end > rest.begin) {
        Step above = {rest, &compositor_wait, THREAD_ACTOR(walk->frame->thread), THREAD_ACTOR(thread),
                      .state = THREAD_UNKNOWN};
        rest.end = add_compositor(walk, above, &thread);
        if (rest.end > rest.begin)
            rest.end = add_wait(walk, &repaint_wait, walk->frame->thread,
                                step_of_process(walk, &thread, rest, false).when);
    }
}

/* The worker sleeps uninterruptibly on the GPU and on the display, and never on storage. */
static void add_worker(FrameWalk *walk, const Commit *commit, Interval rest)
{
    const Trace *trace = walk->finder.trace;
    Nanos job_end = commit->job == NONE ? UNKNOWN : trace->jobs.items[commit->job].end;
    while (rest.end > rest.begin) {
        Step step = last_step(&walk->finder, THREAD_ACTOR(commit->worker), rest);
        if (step_awaits_cpu(&step))
            step.type = &commit_starved_wait;
        else if (step.state == THREAD_BLOCKED && job_end > step.when.begin && job_end <= step.when.end &&
                 step.when.end - job_end <= WAKE_LATENCY)
            step = (Step){step.when,  &job_end_wait,      step.who, JOB_ACTOR(commit->job),
                          step.state, .is_inferred = true};
        else if (step.type == &likely_io_wait)
            step.type = &kernel_wait;
        rest.end = follow_step(&walk->finder, step, FOLLOW_ALL);
    }
}

/* A thread that commits for the rest of its process is given the frame, and sleeps until just before the
 * refresh. */
static bool awaits_deadline(FrameWalk *walk, const Step *step)
{
    const Trace *trace = walk->finder.trace;
    StateSlice sleep = finder_state(&walk->finder, step->who.thread, step->when.begin);
    uint32_t giver =
        interval_length(sleep.when) < walk->target ? sleep_before(walk, step->who.thread, sleep).waker : NONE;
    return giver != NONE && owner_of_thread(trace, giver) == owner_of_thread(trace, step->who.thread);
}

/* Adds all of a sleep that held the frame up, and leaves the step with the rest, in which there was nothing
 * to draw. */
static void add_delay(FrameWalk *walk, Step *step, uint32_t compositor, bool is_last)
{
    const Trace *trace = walk->finder.trace;
    uint32_t waker = step->on.thread;
    bool is_timed = waker == NONE &&
                    finder_state(&walk->finder, step->who.thread, step->when.begin).wake == WAKE_BY_INTERRUPT;
    Step held = *step;
    if (is_last && is_timed && compositor == NONE && awaits_deadline(walk, step)) {
        step->when.end = add_wait(walk, &repaint_wait, step->who.thread, step->when);
    } else if ((is_frozen(walk, step) && interrupts_animation(walk, &held, &held_asleep_wait)) ||
               (is_last && is_timed && is_overslept(walk, step) &&
                interrupts_animation(walk, &held, held.type))) {
        step->when.end = follow_step(&walk->finder, held, FOLLOW_ALL);
    } else if (waker != NONE && compositor != NONE &&
               owner_of_thread(trace, waker) == owner_of_thread(trace, compositor)) {
        step->when.end = add_compositor(walk, held, &waker);
    } else if (is_stranger(walk, waker) && steady_neighbours(walk) == 2) {
        step->when.end = follow_step(&walk->finder, held, FOLLOW_WHILE_BUSY);
    } else if (is_timed) {
        walk->timer = is_last ? *step : walk->timer;
        walk->timed += interval_length(step->when);
    }
}

/* `compositor` is NONE where the thread is its own. */
static void add_drawing(FrameWalk *walk, uint32_t thread, Interval rest, uint32_t compositor)
{
    Nanos idle = 0;
    size_t kept = walk->finder.path.count;
    walk->begin = rest.end;
    walk->awake_since = UNKNOWN;
    while (rest.end > rest.begin && !walk->began_idle) {
        Step step = step_of_process(walk, &thread, rest, true);
        if (step.state == THREAD_UNKNOWN && step_is_leaf(&step))
            break;
        if (may_be_idle(&step)) {
            add_delay(walk, &step, compositor, idle == 0);
        } else {
            follow_step(&walk->finder, step, FOLLOW_ALL);
            step.when.end = step.when.begin;
        }
        if (step.when.end < rest.end) {
            kept = walk->finder.path.count;
            walk->begin = step.when.end;
        }
        walk->awake_since = idle ? walk->awake_since : walk->begin;
        idle += interval_length(step.when);
        walk->began_idle = interval_is_long(interval_length(step.when), walk->target) ||
                           idle > MOST_IDLE_PERIODS * walk->target;
        step.type = &idle_wait;
        step.on = NO_ACTOR;
        follow_step(&walk->finder, step, FOLLOW_ALL);
        rest.end = step.when.begin;
    }
    walk->began_idle |= rest.end == rest.begin;
    walk->awake_since = MAX(walk->awake_since, walk->begin);
    walk->finder.path.count = kept;
}

void walk_commit(FrameWalk *walk, const FrameFacts *facts)
{
    const Frame *frame = walk->frame;
    const Commit *commit = &walk->frames->commits.items[facts->commit];
    /* A frame is asked for once the one before is painted, within a period of that one's flip. */
    Nanos asked = known(frame->interval) ? frame->when.end - frame->interval - walk->target : frame->floor;
    Nanos floor = walk->is_final ? frame->when.begin : MAX(frame->floor, MIN(asked, facts->handed_over));
    bool is_client = owner_of_thread(walk->finder.trace, frame->thread) !=
                     owner_of_thread(walk->finder.trace, commit->thread);
    Interval shown = {MAX(commit->ready, floor), commit->flip};
    add_wait(walk, wait_for_flip(walk, interval_length(shown)), frame->thread, shown);
    Interval committed = {MAX(commit->time, floor), shown.begin};
    if (commit->worker != NONE)
        add_worker(walk, commit, committed);
    else if (commit->job != NONE)
        follow_actor(&walk->finder, JOB_ACTOR(commit->job), committed);
    Interval composed = {MAX(facts->handed_over, floor), committed.begin};
    add_composition(walk, commit->thread, composed);
    add_drawing(walk, frame->thread, (Interval){floor, composed.begin}, is_client ? commit->thread : NONE);
}
