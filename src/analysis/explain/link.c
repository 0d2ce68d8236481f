/* Names what is behind the parts of one sum: the culprit, or the crowd, and the call or the lock. */
#include "judge.h"

#include "gpugantt/analysis/runqueue.h"

typedef struct {
    Map places;
    Int64Vec times;
    const char *leader;
    Nanos most;
} Poll;

/* Whether it leads now. */
static bool vote(Poll *poll, const char *name, Nanos time)
{
    uint32_t *place = map_slot(&poll->places, key_of_address(name), 0);
    *place = MIN(*place, (uint32_t)poll->times.count);
    VEC_COVER(poll->times, *place);
    poll->times.items[*place] += time;
    if (!name || poll->times.items[*place] <= poll->most)
        return false;
    poll->leader = name;
    poll->most = poll->times.items[*place];
    return true;
}

static void poll_free(Poll *poll)
{
    map_free(&poll->places);
    VEC_FREE(poll->times);
}

static const char *culprit_of(const Trace *trace, PathCause cause, const Step *step)
{
    return cause == PATH_UNKNOWN  ? NULL
           : cause == PATH_OTHERS ? owner_name(trace, step->who.thread)
                                  : step_culprit(trace, step);
}

typedef enum { BY_NAME, BY_PATTERN, BY_PROCESS, BY_CGROUP, GROUPING_COUNT } Grouping;

static const char *group_of(const Trace *trace, uint32_t thread, Nanos time, Grouping grouping)
{
    if (grouping == BY_NAME)
        return thread_label(trace, thread);
    if (grouping == BY_PROCESS)
        return thread_process(trace, thread) == NO_PID ? NULL : owner_name(trace, thread);
    if (grouping == BY_CGROUP) {
        const char *cgroup = thread_cgroup(trace, thread, time);
        return cgroup && cgroup[1] ? cgroup : NULL;
    }
    Text pattern = {0};
    span_pattern(&pattern, thread_comm(trace, thread));
    const char *name = pattern.count ? intern(trace->strings, pattern.items, pattern.count) : NULL;
    VEC_FREE(pattern);
    return name;
}

/* Who had the CPU that the steps waited for, and how long the CPUs were idle meanwhile. */
typedef struct {
    CpuShares shares; /* one for each thread */
    Map places;
    Int64Vec idle; /* by CPU; time that is unknown counts */
} Holders;

static void add_holders(Holders *holders, const Schedule *schedule, const Step *step)
{
    StateSlice slice = thread_state_at(schedule, step->who.thread, step->when.begin);
    CpuShares shares = cpu_shares(schedule, awaited_cpu(schedule, &slice), step->when);
    VEC_EACH(const CpuShare, share, shares) {
        uint32_t *place = map_slot(&holders->places, share->thread, 0);
        *place = MIN(*place, (uint32_t)holders->shares.count);
        VEC_COVER(holders->shares, *place);
        holders->shares.items[*place] =
            (CpuShare){share->thread, holders->shares.items[*place].time + share->time};
    }
    VEC_FREE(shares);
    for (uint32_t cpu = 0; cpu < schedule->cpus.count; cpu++) {
        VEC_COVER(holders->idle, cpu);
        holders->idle.items[cpu] +=
            interval_length(step->when) -
            state_log_times(&schedule->cpus.items[cpu], step->when).in[THREAD_RUNNING];
    }
}

/* The narrowest grouping in which one has the main part is named. */
static void name_holders(Link *link, const Trace *trace, const Holders *holders)
{
    Nanos time = link->step.when.end;
    for (Grouping grouping = 0; grouping < GROUPING_COUNT && !link->culprit; grouping++) {
        Poll poll = {.most = scale(link->time, MAIN_PART_PERCENT, 100) - 1};
        VEC_EACH(const CpuShare, share, holders->shares)
            vote(&poll, group_of(trace, share->thread, time, grouping), share->time);
        link->culprit = poll.leader;
        link->is_group = link->culprit && grouping >= BY_PROCESS;
        VEC_EACH(const CpuShare, share, holders->shares)
            link->crowd += link->culprit && group_of(trace, share->thread, time, grouping) == link->culprit;
        poll_free(&poll);
    }
    link->crowd = link->crowd > 1 ? link->crowd : 0;
    bool all_busy = holders->idle.count > 1;
    VEC_EACH(const int64_t, idle, holders->idle)
        all_busy &= *idle < scale(link->time, BUSY_CPU_IDLE_PERCENT, 100);
    link->busy_cpus = all_busy ? (uint32_t)holders->idle.count : 0;
}

Link link_of(const Judge *judge, const Baseline *baseline, const Sum *sum, const Part *example)
{
    const Trace *trace = judge->analysis->trace;
    bool of_root = sum->key.kind == SUM_ROOT;
    const Step *steps = judge->subject.path->items;
    Link link = {of_root ? example->root_cause : example->cause,
                 steps[of_root ? example->root : example->held], sum->time,
                 baseline_usual(baseline, baseline_key(sum->key)), .culprit = NULL};
    link.step.when = interval_overlap(link.step.when, example->when);
    Poll culprits = {0};
    Poll topics = {.most = scale(sum->time, MAIN_PART_PERCENT, 100) - 1};
    Holders holders = {0};
    VEC_EACH(const Part, part, judge->parts) {
        Nanos time =
            sum->key.kind < SUM_SHOWN_PART ? blamable_time(judge, part) : interval_length(part->when);
        if (time == 0 || !part_adds_to(judge, part, sum))
            continue;
        Step step = steps[of_root ? part->root : part->held];
        step.when = (Interval){part->when.end - time, part->when.end};
        if (step_awaits_cpu(&link.step))
            add_holders(&holders, &trace->schedule, &step);
        else
            vote(&culprits, culprit_of(trace, link.cause, &step), time);
        if (vote(&topics, step_about(trace, &step), time))
            link.before_about = step.type->before_about;
    }
    link.culprit = culprits.leader;
    link.about = topics.leader;
    link.about_time = topics.most;
    link.has_others = (link.cause == PATH_CPU || link.cause == PATH_BLOCKED || link.cause == PATH_IRQ) &&
                      is_slower(sum->time, culprits.most);
    if (step_awaits_cpu(&link.step))
        name_holders(&link, trace, &holders);
    poll_free(&culprits);
    poll_free(&topics);
    map_free(&holders.places);
    VEC_FREE(holders.shares);
    VEC_FREE(holders.idle);
    return link;
}

static Step step_within(const Judge *judge, uint32_t place, const Part *part)
{
    Step step = judge->subject.path->items[place];
    step.when = part->when;
    return step;
}

Link link_between(const Judge *judge, const Sum *own, const Part *example)
{
    const Trace *trace = judge->analysis->trace;
    const Step *steps = judge->subject.path->items;
    Link link = {PATH_BLOCKED, .usual = UNKNOWN};
    for (uint32_t place = steps[example->root].parent;
         example->root != example->held && place != example->held && !link.about;
         place = steps[place].parent) {
        link.step = step_within(judge, place, example);
        link.about = link.step.type->cause == PATH_BLOCKED ? step_about(trace, &link.step) : NULL;
    }
    if (!link.about)
        return link;
    link.before_about = link.step.type->before_about;
    link.culprit = step_culprit(trace, &link.step);
    VEC_EACH(const Part, part, judge->parts) {
        bool passes = false;
        for (uint32_t place = part->leaf; part_adds_to(judge, part, own) && place != part->held && !passes;
             place = steps[place].parent) {
            Step step = step_within(judge, place, part);
            passes = step.who.thread == link.step.who.thread && step.on.thread == link.step.on.thread &&
                     step_about(trace, &step) == link.about;
        }
        link.time += passes ? blamable_time(judge, part) : 0;
    }
    link.about_time = link.time;
    return link;
}
