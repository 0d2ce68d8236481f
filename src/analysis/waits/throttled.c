/*
 * A thread is runnable, and its cgroup has used its CPU quota. The kernel logs no throttling, but it does not
 * leave a CPU idle for a thread that may run, and the timer that refills a quota has a function of its own.
 */
#include "waits.h"

#include "gpugantt/analysis/runqueue.h"

#define LONGEST_QUOTA_PERIOD SECOND /* the kernel's limit */

/* The end of its last long idle in that time; or UNKNOWN. */
static Nanos idle_until(const Schedule *schedule, int32_t cpu, Interval range)
{
    Nanos until = UNKNOWN;
    if (cpu_times(schedule, cpu, range).idle <= LONGEST_IDLE_EXIT)
        return until;
    ScheduleWalk walk = cpu_walk(schedule, cpu, range);
    for (CpuRun run; cpu_walk_next(&walk, &run);) {
        run.when = interval_overlap(run.when, range);
        if (run.activity == CPU_IDLE &&
            interval_length(run.when) - interval_time(schedule, CPU_INTERRUPT, (uint32_t)cpu, run.when) >
                LONGEST_IDLE_EXIT)
            until = run.when.end;
    }
    return until;
}

/* It may have been on either CPU's queue. */
static Nanos passed_over_until(const Schedule *schedule, const StateSlice *wait)
{
    Nanos until = interval_length(wait->when) > LONGEST_IDLE_EXIT
                      ? idle_until(schedule, wait->cpu, wait->when)
                      : UNKNOWN;
    return !known(until) || wait->next_cpu == NO_CPU || wait->next_cpu == wait->cpu
               ? until
               : MIN(until, idle_until(schedule, wait->next_cpu, wait->when));
}

static bool ends_at_refill(const Schedule *schedule, const StateSlice *wait)
{
    IntervalValue refill = interval_at(schedule, CPU_QUOTA_REFILL, 0, wait->when.end);
    return known(refill.value) && wait->when.end - refill.when.begin <= WAKE_LATENCY;
}

/*
 * On a CPU that never idles, a throttled thread takes over at the refill. So may any other at a tick, with
 * which refills can coincide, but then most of its long waits end at other ticks.
 */
static bool waits_for_refills(const Moment *moment)
{
    const Schedule *schedule = &moment->trace->schedule;
    const StateSlice *wait = &moment->slice;
    if (interval_length(wait->when) <= LONGEST_IDLE_EXIT || !ends_at_refill(schedule, wait))
        return false;
    uint32_t holder = cpu_run_at(schedule, wait->next_cpu, wait->when.end - 1).thread;
    if (holder == NONE || !thread_state_at(schedule, holder, wait->when.end).preempted)
        return false;
    ScheduleWalk walk = thread_walk(
        schedule, moment->thread,
        (Interval){wait->when.begin - LONGEST_QUOTA_PERIOD, wait->when.end + LONGEST_QUOTA_PERIOD});
    int64_t lead = 0;
    for (StateSlice other;
         thread_walk_next_long(&walk, THREAD_RUNNABLE, interval_length(wait->when) / 2, &other);)
        lead += ends_at_refill(schedule, &other) ? 1 : -1;
    return lead > 0;
}

static bool is_throttled(const Moment *moment, Step *step)
{
    const Schedule *schedule = &moment->trace->schedule;
    Interval wait = moment->slice.when;
    IntervalValue last = interval_at(schedule, CPU_QUOTA_REFILL, 0, wait.end);
    if (!known(last.value) || last.when.begin <= wait.begin)
        return false;
    Nanos until = passed_over_until(schedule, &moment->slice);
    if (!known(until)) {
        step->is_inferred = waits_for_refills(moment);
        return step->is_inferred;
    }
    Nanos refilled = interval_at(schedule, CPU_QUOTA_REFILL, 0, until - WAKE_LATENCY).when.end;
    return !is_since(moment, step, refilled <= wait.end ? MAX(until, refilled) : until);
}

static const char *name_of_cgroup(const Trace *trace, const Step *step)
{
    return thread_cgroup(trace, step->who.thread, step->when.begin);
}

static bool is_passed_over(const Moment *moment, Step *step)
{
    const Schedule *schedule = &moment->trace->schedule;
    Nanos until = passed_over_until(schedule, &moment->slice);
    return known(until) && !is_since(moment, step, until) &&
           cpu_times(schedule, moment->slice.cpu, moment->slice.when).idle >=
               scale(interval_length(moment->slice.when), MAIN_PART_PERCENT, 100);
}

/* The quota may be that of a cgroup above its own. */
const WaitType throttled_wait = {"throttled",
                                 PATH_THROTTLED,
                                 .at = is_throttled,
                                 .culprit = name_of_cgroup,
                                 .verb = "was throttled for",
                                 .object = " by a CPU quota",
                                 .before_culprit = ", in cgroup ",
                                 .state = "throttled"};
const WaitType idle_cpu_wait = {"runqueue",
                                PATH_UNKNOWN,
                                .at = is_passed_over,
                                .verb = "was runnable for",
                                .object = " while its CPU was mostly idle",
                                .events_needed = "timer:hrtimer_expire_entry",
                                .question = "whether a cgroup's CPU quota throttled it"};
