/* Every kind of wait. The first that answers wins, so a logged fact stands before what is inferred. */
#include "waits.h"

static const WaitType *const of_running[] = {&irq_wait, &memory_wait, &held_cpu_wait, &running_wait};

static const WaitType *const of_runnable[] = {&irq_wait, &throttled_wait, &idle_cpu_wait, &starved_work_wait,
                                              &runqueue_wait};

static const WaitType *const of_sleeping[] = {
    &stopped_wait,      &frozen_wait,         &fence_wait,  &memory_wait,  &io_wait,   &journal_wait,
    &job_end_wait,      &unlogged_fence_wait, &binder_wait, &monitor_wait, &lock_wait, &timer_wait,
    &kernel_timer_wait, &likely_io_wait,      &wakeup_wait, &kernel_wait,  &sleep_wait};

static const WaitType *const of_unknown[] = {&birth_wait, &runqueue_wait, &fence_wait, &wakeup_wait,
                                             &unseen_wait};

static const WaitType *const *const of_state[THREAD_STATE_COUNT] = {[THREAD_RUNNING] = of_running,
                                                                    [THREAD_RUNNABLE] = of_runnable,
                                                                    [THREAD_SLEEPING] = of_sleeping,
                                                                    [THREAD_BLOCKED] = of_sleeping,
                                                                    [THREAD_UNKNOWN] = of_unknown};

static const WaitType *const of_jobs[] = {&enqueue_wait,    &signal_wait,         &executing_wait,
                                          &dependency_wait, &latency_wait,        &block_wait,
                                          &starved_wait,    &untraced_fence_wait, &idle_block_wait};

StateSlice finder_state(PathFinder *finder, uint32_t thread, Nanos time)
{
    return thread_state_near(&finder->trace->schedule, thread, time,
                             &finder->readers[thread % FINDER_READERS]);
}

Step last_step(PathFinder *finder, Actor actor, Interval range)
{
    const Trace *trace = finder->trace;
    Moment moment = {finder, trace, range.end - 1, actor.thread, .job = NULL};
    Step step = {.when = range, .who = actor, .on = NO_ACTOR, .state = THREAD_UNKNOWN, .parent = NONE};
    if (actor.job != NONE) {
        moment.job = &trace->jobs.items[actor.job];
        step.who.thread = thread_of_job(trace, moment.job);
    } else {
        moment.slice = finder_state(finder, actor.thread, moment.time);
        moment.reason = moment.slice.state == THREAD_SLEEPING
                            ? sleep_reason(&trace->schedule, actor.thread, &moment.slice)
                            : moment.slice.reason;
        step.state = moment.slice.state;
        begin_at(&step, moment.slice.when.begin);
    }
    /* The last of each table always answers, or has no `at`: it is what is left. */
    const WaitType *const *type = moment.job ? of_jobs : of_state[moment.slice.state];
    while ((*type)->at && !(*type)->at(&moment, &step))
        type++;
    step.type = *type;
    return step;
}
