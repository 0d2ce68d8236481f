#include "gpugantt/analysis/runqueue.h"

/* A wake-up may name the CPU that the thread last ran on, and not the one whose queue it joins. */
static int32_t awaited_cpu(const Schedule *schedule, const StateSlice *slice)
{
    if (slice->next_cpu == NO_CPU || slice->cpu == slice->next_cpu ||
        (slice->preempted && slice->cpu != NO_CPU))
        return slice->cpu;
    Nanos queued = cpu_times(schedule, slice->cpu, slice->when).busy;
    return queued > cpu_times(schedule, slice->next_cpu, slice->when).busy ? slice->cpu : slice->next_cpu;
}

RunQueueWait runqueue_wait(const Schedule *schedule, const StateSlice *slice, Interval range)
{
    range = interval_overlap(range, slice->when);
    RunQueueWait rivals = {.cpu = awaited_cpu(schedule, slice), .thread = NONE};
    if (interval_length(range) == 0)
        return rivals;
    CpuShares shares = cpu_shares(schedule, rivals.cpu, range);
    if (shares.count) {
        rivals.thread = shares.items[0].thread;
        rivals.time = shares.items[0].time;
        rivals.others = shares.count - 1;
    }
    rivals.idle = cpu_times(schedule, rivals.cpu, range).idle;
    VEC_FREE(shares);
    return rivals;
}

Starvation starvation_of(const Schedule *schedule, const Trace *trace, const Job *job, Interval when)
{
    int32_t pid = when.begin < job->submit && schedule->threads.count ? job_submitter(trace, job) : NO_PID;
    Starvation starvation = {.thread = pid == NO_PID ? NONE : thread_find(trace, pid, job->submit),
                             .when = {when.begin, MIN(when.end, job->submit)}};
    if (starvation.thread != NONE)
        starvation.slices = thread_walk(schedule, starvation.thread, starvation.when);
    return starvation;
}

bool starvation_next(Starvation *starvation, StateSlice *slice)
{
    while (starvation->thread != NONE && thread_walk_next(&starvation->slices, slice))
        if (slice->state == THREAD_RUNNABLE) {
            slice->when = interval_overlap(slice->when, starvation->when);
            return true;
        }
    return false;
}

size_t longest_cpu_waits(const Schedule *schedule, uint32_t thread, Interval range,
                         StateSlice waits[LONGEST_WAITS])
{
    size_t count = 0;
    ScheduleWalk walk = thread_walk(schedule, thread, range);
    Nanos to_beat = 0;
    for (StateSlice slice; thread_walk_next_long(&walk, THREAD_RUNNABLE, to_beat, &slice);) {
        size_t place = count;
        for (; place > 0 && interval_length(slice.when) > interval_length(waits[place - 1].when); place--)
            if (place < LONGEST_WAITS)
                waits[place] = waits[place - 1];
        waits[place] = slice;
        count = MIN(count + 1, LONGEST_WAITS);
        to_beat = count == LONGEST_WAITS ? interval_length(waits[count - 1].when) : 0;
    }
    return count;
}
