/* Narrows the blame from a cause to a culprit, to its root, and to the spans that hold most of that. */
#include "judge.h"

#include "gpugantt/analysis/runqueue.h"

static Nanos excess_of(const Sum *sum, const Baseline *baseline)
{
    return sum->time - MAX(baseline_usual(baseline, baseline_key(sum->key)), 0);
}

/* Whether a key is of that kind, and of the parts that have the wider key. */
static bool narrows(SumKey key, SumKind kind, const Sum *wider)
{
    return key.kind == kind &&
           (!wider || (key.cause == wider->key.cause && (kind == SUM_CULPRIT || key.who == wider->key.who) &&
                       (kind <= SUM_ROOT ||
                        (key.root_cause == wider->key.root_cause && key.root_who == wider->key.root_who))));
}

static const Sum *worst_sum(const Judge *judge, const Baseline *baseline, SumKind kind, const Sum *wider)
{
    const Sum *worst = NULL;
    VEC_EACH(const Sum, sum, judge->sums)
        if (sum->time > 0 && narrows(sum->key, kind, wider) &&
            (!worst || excess_of(sum, baseline) > excess_of(worst, baseline)))
            worst = sum;
    return worst;
}

/* The innermost of the spans that hold the main part of the excess; NULL when none does. */
static const Sum *main_span(const Judge *judge, const Baseline *baseline, SumKind kind, const Sum *root)
{
    const Sum *main = NULL;
    Nanos least = scale(MAX(excess_of(root, baseline), 0), MAIN_PART_PERCENT, 100);
    VEC_EACH(const Sum, sum, judge->sums) {
        if (sum->time == 0 || !narrows(sum->key, kind, root) || excess_of(sum, baseline) < least)
            continue;
        const Span *rows = analysis_spans(judge->analysis)->rows.items;
        if (!main || rows[sum->span].depth > rows[main->span].depth)
            main = sum;
    }
    return main;
}

static const char *culprit_of(const Trace *trace, PathCause cause, const Step *step)
{
    return cause == PATH_UNKNOWN  ? NULL
           : cause == PATH_OTHERS ? owner_name(trace, step->who.thread)
                                  : step_culprit(trace, step);
}

typedef struct {
    Map places;
    Int64Vec times;
    const char *leader;
    Nanos most;
} Poll;

static void vote(Poll *poll, const char *name, Nanos time)
{
    uint32_t *place = map_slot(&poll->places, key_of_address(name), 0);
    *place = MIN(*place, (uint32_t)poll->times.count);
    VEC_COVER(poll->times, *place);
    poll->times.items[*place] += time;
    if (name && poll->times.items[*place] > poll->most) {
        poll->leader = name;
        poll->most = poll->times.items[*place];
    }
}

static void vote_for_holders(Poll *poll, const Trace *trace, const Step *step)
{
    StateSlice slice = thread_state_at(&trace->schedule, step->who.thread, step->when.begin);
    CpuShares shares =
        cpu_shares(&trace->schedule, cpu_holders(&trace->schedule, &slice, step->when).cpu, step->when);
    VEC_EACH(const CpuShare, share, shares)
        vote(poll, thread_label(trace, share->thread), share->time);
    VEC_FREE(shares);
}

/* The culprit of most of a sum's time is named. A CPU's holders count by name, and must have its main part.
 */
Link link_of(const Judge *judge, const Baseline *baseline, const Sum *sum, const Part *example)
{
    bool of_root = sum->key.kind == SUM_ROOT;
    const Step *steps = judge->subject.path->items;
    Link link = {of_root ? example->root_cause : example->cause,
                 steps[of_root ? example->root : example->held], sum->time,
                 baseline_usual(baseline, baseline_key(sum->key)), .culprit = NULL};
    link.step.when = interval_overlap(link.step.when, example->when);
    bool waits_for_cpu = link.step.state == THREAD_RUNNABLE;
    Poll poll = {.most = waits_for_cpu ? scale(sum->time, MAIN_PART_PERCENT, 100) - 1 : 0};
    VEC_EACH(const Part, part, judge->parts) {
        if (!part_adds_to(judge, part, sum))
            continue;
        Step step = steps[of_root ? part->root : part->held];
        Nanos time =
            sum->key.kind < SUM_SHOWN_PART ? blamable_time(judge, part) : interval_length(part->when);
        step.when = (Interval){part->when.end - time, part->when.end};
        if (waits_for_cpu && time)
            vote_for_holders(&poll, judge->analysis->trace, &step);
        else if (time)
            vote(&poll, culprit_of(judge->analysis->trace, link.cause, &step), time);
    }
    link.culprit = poll.leader;
    link.has_others =
        (link.cause == PATH_CPU || link.cause == PATH_BLOCKED) && is_slower(sum->time, poll.most);
    map_free(&poll.places);
    VEC_FREE(poll.times);
    return link;
}

static const char *detail_of(const Judge *judge, const Sum *const spans[2], const Part *part)
{
    const Trace *trace = judge->analysis->trace;
    const Step *leaf = &judge->subject.path->items[part->leaf];
    const Step *held = &judge->subject.path->items[part->held];
    const Step *in_kernel = leaf->state == THREAD_BLOCKED ? leaf : held;
    const char *names[] = {NULL, NULL, NULL};
    for (size_t i = 0; i < 2; i++)
        names[i] = spans[i] ? analysis_spans(judge->analysis)->rows.items[spans[i]->span].name : NULL;
    if (in_kernel->state == THREAD_BLOCKED)
        names[2] = thread_state_at(&trace->schedule, in_kernel->who.thread, part->when.begin).function;
    const char *detail = NULL;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i])
            detail = detail ? intern_format(trace->strings, "%s > %s", detail, names[i]) : names[i];
    return detail;
}

Blame judge_blame(Judge *judge, const Baseline *baseline)
{
    const Sum *cause = worst_sum(judge, baseline, SUM_CAUSE, NULL);
    if (baseline->peers && !(cause && excess_of(cause, baseline) >= judge->least_growth)) {
        judge->blames_all = true;
        judge_sum(judge, judge->subject);
        Blame largest = judge_blame(judge, &(Baseline){0});
        judge->blames_all = false;
        return largest;
    }
    if (!cause) {
        Link none = {PATH_UNKNOWN,
                     {.type = &unseen_wait, .who = NO_ACTOR, .on = NO_ACTOR, .state = THREAD_UNKNOWN},
                     .usual = UNKNOWN};
        return (Blame){.own = none, .root = none};
    }
    const Sum *culprit = worst_sum(judge, baseline, SUM_CULPRIT, cause);
    const Sum *root = worst_sum(judge, baseline, SUM_ROOT, culprit);
    const Sum *spans[] = {main_span(judge, baseline, SUM_ROOT_IN_WAITER_SPAN, root),
                          main_span(judge, baseline, SUM_ROOT_IN_LEAF_SPAN, root)};
    Part *part = &judge->parts.items[(spans[1] ? spans[1] : spans[0] ? spans[0] : root)->part];
    part->is_blamed = true;
    Blame blame = {link_of(judge, baseline, culprit, part), .detail = detail_of(judge, spans, part)};
    blame.root = part->root == part->held ? blame.own : link_of(judge, baseline, root, part);
    const Sum *innermost = spans[1] ? spans[1] : spans[0];
    blame.is_partly_elsewhere = innermost && is_slower(culprit->time, innermost->time);
    blame.ends_in_sleep = part->root != part->leaf &&
                          judge->subject.path->items[part->leaf].type == &sleep_wait &&
                          blame.root.cause == PATH_BLOCKED;
    Nanos all = 0;
    VEC_EACH(const Sum, sum, judge->sums)
        all += sum->key.kind == SUM_CAUSE ? MAX(excess_of(sum, baseline), 0) : 0;
    blame.is_one_of_many =
        baseline->peers && excess_of(culprit, baseline) < scale(all, MAIN_PART_PERCENT, 100);
    /* Behind a job, it is the thread that waits for the job, or else the one that enqueued the path's own. */
    const Step *held_up = &judge->subject.path->items[part->held];
    while (held_up->parent != NONE && held_up->type->place != PLACE_THREAD && part->cause != PATH_GPU)
        held_up = &judge->subject.path->items[held_up->parent];
    blame.thread = thread_name_at(judge->analysis->trace, held_up->who.thread, part->when.begin);
    return blame;
}
