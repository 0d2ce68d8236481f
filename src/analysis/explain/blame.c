/* Narrows the blame from a cause to a culprit, to its root, and to the spans that hold most of that. */
#include "judge.h"

#include "gpugantt/analysis/thresholds.h"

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

static const char *joined(StringPool *strings, const char *outer, const char *inner)
{
    return outer && inner ? intern_format(strings, "%s > %s", outer, inner) : outer ? outer : inner;
}

/* A span that only says what a link says is left to that. */
static const char *name_of_span(const Judge *judge, const Sum *sum)
{
    const Span *rows = sum ? analysis_spans(judge->analysis)->rows.items : NULL;
    for (uint32_t row = sum ? sum->span : NONE; row != NONE; row = rows[row].parent) {
        const SpanMeaning *meaning = span_meaning(judge->analysis->trace, rows[row].name);
        if (!meaning || (meaning->kind != SPAN_AWAITS_MONITOR && meaning->kind != SPAN_AWAITS_LOCK) ||
            !trace_has_switches(judge->analysis->trace))
            return rows[row].name;
    }
    return NULL;
}

static const char *topic_of(const Link *link)
{
    return link->about == link->culprit ? NULL : link->about;
}

static void find_place(const Judge *judge, Blame *blame, const Sum *const spans[2], const Part *part)
{
    const Trace *trace = judge->analysis->trace;
    const Step *leaf = &judge->subject.path->items[part->leaf];
    const Step *held = &judge->subject.path->items[part->held];
    const Step *in_kernel = leaf->state == THREAD_BLOCKED ? leaf : held;
    const char *function =
        in_kernel->state == THREAD_BLOCKED
            ? thread_state_at(&trace->schedule, in_kernel->who.thread, part->when.begin).reason.function
            : NULL;
    const char *outer = name_of_span(judge, spans[0]);
    const char *inner = name_of_span(judge, spans[1]);
    /* Each thread's spans come before the function in which it went to sleep. */
    if (held != leaf)
        outer = joined(trace->strings, outer, sleeping_caller(trace, held, part->when.begin));
    function = joined(trace->strings, sleeping_caller(trace, leaf, part->when.begin), function);
    blame->place = joined(trace->strings, joined(trace->strings, outer, inner), function);
    const Link *root = &blame->root;
    const char *names[] = {outer,
                           topic_of(&blame->own),
                           topic_of(&blame->via),
                           inner,
                           has_deeper_root(blame) ? topic_of(root) : NULL,
                           function,
                           sampled_detail(trace, &blame->sampled),
                           root->crowd ? intern_format(trace->strings, "%lu %s%s", (unsigned long)root->crowd,
                                                       root->is_group ? "threads of " : "", root->culprit)
                                       : NULL,
                           blame->clock.verdict == CLOCK_WAS_LOW           ? "low clock"
                           : blame->clock.verdict == CLOCK_WAS_LITTLE_CORE ? "little core"
                                                                           : NULL};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        blame->detail = joined(trace->strings, blame->detail, names[i]);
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
    Blame blame = {link_of(judge, baseline, culprit, part), .via = link_between(judge, culprit),
                   .clock = judge_clock(judge, baseline, root),
                   .sampled = judge_samples(judge, baseline, root, part)};
    blame.root = part->root == part->held ? blame.own : link_of(judge, baseline, root, part);
    if (blame.via.about == blame.root.about)
        blame.via = (Link){0};
    find_place(judge, &blame, spans, part);
    const Sum *innermost = spans[1] ? spans[1] : spans[0];
    blame.is_partly_elsewhere = innermost && is_slower(culprit->time, innermost->time);
    const Step *leaf = &judge->subject.path->items[part->leaf];
    if (part->root != part->leaf && blame.root.cause == PATH_BLOCKED && leaf->parent == part->root &&
        leaf->state != THREAD_UNKNOWN)
        blame.dead_end = leaf->type;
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
