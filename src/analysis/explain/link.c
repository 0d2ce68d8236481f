/* Names what is behind the parts of one sum: the culprit, or the crowd, and the call or the lock. */
#include "judge.h"

#include "gpugantt/analysis/runqueue.h"

typedef struct {
    const char *first; /* most polls have no other name, and so need no map */
    Map places;
    Int64Vec times;
    const char *leader;
    Nanos most;
} Poll;

/* Whether it leads now. */
static bool vote(Poll *poll, const char *name, Nanos time)
{
    poll->first = poll->times.count ? poll->first : name;
    uint32_t *place = name == poll->first ? &(uint32_t){0} : map_slot(&poll->places, key_of_address(name), 0);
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

/* Who had the CPUs that some steps waited for, and when those were. */
typedef struct {
    CpuShares shares; /* one for each thread */
    Map places;
    VEC(Interval) waits;
} Holders;

static void add_holders(Holders *holders, const Trace *trace, const Step *step)
{
    const Schedule *schedule = &trace->schedule;
    StateSlice slice = slice_of_step(trace, step);
    CpuShares shares = cpu_shares(schedule, awaited_cpu(schedule, &slice), step->when);
    VEC_EACH(const CpuShare, share, shares) {
        uint32_t *place = map_slot(&holders->places, share->thread, 0);
        *place = MIN(*place, (uint32_t)holders->shares.count);
        VEC_COVER(holders->shares, *place);
        holders->shares.items[*place] =
            (CpuShare){share->thread, holders->shares.items[*place].time + share->time};
    }
    VEC_FREE(shares);
    VEC_PUSH(holders->waits, step->when);
}

/* Idle time is looked for first: asking for what is unknown may have the whole schedule read. */
static bool are_all_busy(const Schedule *schedule, const Holders *holders, Nanos time)
{
    for (int counts_unknown = 0; counts_unknown <= 1; counts_unknown++)
        for (uint32_t cpu = 0; cpu < schedule->cpus.count; cpu++) {
            Nanos spare = 0;
            VEC_EACH(const Interval, wait, holders->waits)
                spare += counts_unknown
                             ? interval_length(*wait) - cpu_times(schedule, (int32_t)cpu, *wait).busy
                             : state_log_times(&schedule->cpus.items[cpu], *wait).in[THREAD_SLEEPING];
            if (spare >= scale(time, BUSY_CPU_IDLE_PERCENT, 100))
                return false;
        }
    return true;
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
    size_t cpus = trace->schedule.cpus.count;
    link->busy_cpus = cpus > 1 && are_all_busy(&trace->schedule, holders, link->time) ? (uint32_t)cpus : 0;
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
    Step led_by = link.step;
    VEC_EACH(const Part, part, judge->parts) {
        Nanos time =
            sum->key.kind < SUM_SHOWN_PART ? blamable_time(judge, part) : interval_length(part->when);
        if (time == 0 || !part_adds_to(judge, part, sum))
            continue;
        Step step = steps[of_root ? part->root : part->held];
        step.when = (Interval){part->when.end - time, part->when.end};
        if (step_awaits_cpu(&link.step))
            add_holders(&holders, trace, &step);
        else if (vote(&culprits, culprit_of(trace, link.cause, &step), time))
            led_by = step;
        if (vote(&topics, step_about(trace, &step), time))
            link.before_about = step.type->before_about;
    }
    /* A device is no journal's thread: the words are those of the kind of wait that names the culprit. */
    if (link.cause == PATH_IO && led_by.type != link.step.type)
        link.step = led_by;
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
    VEC_FREE(holders.waits);
    return link;
}

/* The first call or lock on the way down from where a part is held; NONE where there is none. */
static uint32_t first_topic(const Judge *judge, const Part *part)
{
    const Step *steps = judge->subject.path->items;
    uint32_t first = NONE;
    for (uint32_t place = part->leaf; place != part->held; place = steps[place].parent)
        if (steps[place].type->cause == PATH_BLOCKED && step_about(judge->analysis->trace, &steps[place]))
            first = place;
    return first;
}

Link link_between(const Judge *judge, const Sum *own)
{
    const Trace *trace = judge->analysis->trace;
    Poll kinds = {.most = scale(own->time, MAIN_PART_PERCENT, 100) - 1};
    KeyedVec found = {0}; /* time -> step */
    VEC_EACH(const Part, part, judge->parts) {
        uint32_t place =
            part->leaf != part->held && part_adds_to(judge, part, own) ? first_topic(judge, part) : NONE;
        if (place != NONE) {
            VEC_PUSH(found, (Keyed){blamable_time(judge, part), place});
            vote(&kinds, judge->subject.path->items[place].type->name, VEC_LAST(found).key);
        }
    }
    Link link = {PATH_BLOCKED, .time = kinds.leader ? kinds.most : 0, .usual = UNKNOWN};
    Poll culprits = {0};
    Poll topics = {.most = scale(link.time, MAIN_PART_PERCENT, 100) - 1};
    VEC_EACH(const Keyed, entry, found) {
        const Step *step = &judge->subject.path->items[entry->index];
        if (step->type->name != kinds.leader)
            continue;
        vote(&culprits, step_culprit(trace, step), entry->key);
        if (vote(&topics, step_about(trace, step), entry->key)) {
            link.step = *step;
            link.before_about = step->type->before_about;
        }
    }
    link.culprit = culprits.leader;
    link.has_others = is_slower(link.time, culprits.most);
    link.about = topics.leader;
    link.about_time = topics.most;
    link.time = link.about ? link.time : 0;
    VEC_FREE(found);
    poll_free(&kinds);
    poll_free(&culprits);
    poll_free(&topics);
    return link;
}
