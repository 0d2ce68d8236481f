#include "gpugantt/analysis/runqueue.h"

/* A wake-up may name the CPU that the thread last ran on, and not the one whose queue it joins. */
int32_t awaited_cpu(const Schedule *schedule, const StateSlice *slice)
{
    if (slice->next_cpu == NO_CPU || slice->cpu == slice->next_cpu ||
        (slice->preempted && slice->cpu != NO_CPU))
        return slice->cpu;
    Nanos queued = cpu_times(schedule, slice->cpu, slice->when).busy;
    return queued > cpu_times(schedule, slice->next_cpu, slice->when).busy ? slice->cpu : slice->next_cpu;
}

CpuHolders cpu_holders(const Schedule *schedule, const StateSlice *slice, Interval range)
{
    range = interval_overlap(range, slice->when);
    CpuHolders holders = {.cpu = awaited_cpu(schedule, slice), .thread = NONE};
    if (interval_length(range) == 0)
        return holders;
    CpuShares shares = cpu_shares(schedule, holders.cpu, range);
    if (shares.count) {
        holders.thread = shares.items[0].thread;
        holders.time = shares.items[0].time;
        holders.others = shares.count - 1;
    }
    holders.idle = cpu_times(schedule, holders.cpu, range).idle;
    VEC_FREE(shares);
    return holders;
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

StateSlice longest_stall(const Schedule *schedule, uint32_t thread, Interval range)
{
    static const ThreadState states[] = {THREAD_RUNNABLE, THREAD_BLOCKED};
    StateSlice longest = {0};
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        ScheduleWalk walk = thread_walk(schedule, thread, range);
        for (StateSlice slice;
             thread_walk_next_long(&walk, states[i], interval_length(longest.when), &slice);)
            longest = slice;
    }
    return longest;
}
