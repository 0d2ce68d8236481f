/* What is shown of a judged path, and the subjects that are neither frames nor jobs. */
#include "judge.h"

#include "gpugantt/analysis/thresholds.h"

enum { MOST_CULPRITS = 32 }; /* each costs a pass over the parts */

static void add_total(Explanation *explanation, const Judge *judge, const Baseline *baseline, const Sum *sum)
{
    Nanos usual = baseline_usual(baseline, baseline_key(sum->key));
    const Part *part = &judge->parts.items[sum->part];
    SumKey of_self = sum->key;
    of_self.kind = SUM_SHOWN_SELF;
    const Sum *self = find_sum(judge, of_self);
    if (sum->key.kind == SUM_SHOWN_CAUSE)
        VEC_PUSH(explanation->causes,
                 (Link){part->cause, explanation->path.items[part->held], sum->time, usual, .culprit = NULL});
    else if (sum->key.kind == SUM_SHOWN_CULPRIT && explanation->culprits.count < MOST_CULPRITS)
        VEC_PUSH(explanation->culprits, link_of(judge, baseline, sum, part));
    else if (sum->key.kind == SUM_SHOWN_SPAN)
        VEC_PUSH(explanation->spans,
                 (SpanTotal){sum->span, sum->spans, sum->time, self ? self->time : 0, usual});
}

static bool is_same_work(const Judge *judge, const Part *a, const Part *b)
{
    const Step *first = &judge->subject.path->items[a->leaf];
    const Step *second = &judge->subject.path->items[b->leaf];
    return first->type == second->type && first->parent == second->parent &&
           first->who.thread == second->who.thread && a->span == b->span &&
           a->waiter_span == b->waiter_span &&
           (a->when.begin < judge->subject.begin) == (b->when.begin < judge->subject.begin) &&
           step_culprit(judge->analysis->trace, first) == step_culprit(judge->analysis->trace, second);
}

/* Ticks divide every long run or softirq. Returns the part with which it goes on after brief interrupts, or
 * NULL. */
static const Part *resumption(const Judge *judge, const Part *run, const Part *next)
{
    const Step *steps = judge->subject.path->items;
    const Part *end = judge->parts.items + judge->parts.count;
    if (steps[run->leaf].state != THREAD_RUNNING && steps[run->leaf].type != &irq_wait)
        return NULL;
    enum { MOST_IN_A_ROW = 64 };
    for (const Part *after = next; after < end && after - next < MOST_IN_A_ROW; after++) {
        if (after > next && is_same_work(judge, run, after)) {
            Nanos whole = after->when.end - run->when.begin;
            return is_slower(whole, whole - run->interrupted - (after->when.begin - next->when.begin))
                       ? NULL
                       : after;
        }
        if (steps[after->leaf].type != &irq_wait ||
            steps[after->leaf].who.thread != steps[run->leaf].who.thread || after->is_blamed)
            break;
    }
    return NULL;
}

static void set_usual(const Judge *judge, const Baseline *baseline, Part *part)
{
    const Sum *sum = find_sum(judge, key_of_part(judge, part, SUM_SHOWN_PART));
    if (sum && !is_slower(sum->time, interval_length(part->when) - part->interrupted))
        part->usual = baseline_usual(baseline, baseline_key(sum->key));
}

static Parts parts_to_show(const Judge *judge, const Baseline *baseline)
{
    Parts shown = {0};
    if (judge->parts.count == 0)
        return shown;
    const Part *end = judge->parts.items + judge->parts.count;
    for (const Part *next = judge->parts.items; next < end;) {
        Part run = *next++;
        for (const Part *after; (after = resumption(judge, &run, next)) != NULL; next = after + 1) {
            run.interrupted += after->when.begin - run.when.end;
            run.when.end = after->when.end;
            run.is_blamed |= after->is_blamed;
        }
        set_usual(judge, baseline, &run);
        VEC_PUSH(shown, run);
    }
    return shown;
}

Explanation judge_explain(Judge *judge, Path path, const Baseline *baseline, Blame blame)
{
    Explanation explanation = {path, judge->parts, parts_to_show(judge, baseline), .blame = blame,
                               .usual = UNKNOWN};
    VEC_EACH(Part, part, judge->parts)
        set_usual(judge, baseline, part);
    KeyedVec order = {0};
    for (uint32_t i = 0; i < judge->sums.count; i++)
        VEC_PUSH(order, (Keyed){-judge->sums.items[i].time, i});
    sort_keyed(order.items, order.count);
    VEC_EACH(const Keyed, entry, order)
        add_total(&explanation, judge, baseline, &judge->sums.items[entry->index]);
    VEC_FREE(order);
    judge->parts = (Parts){0};
    judge_free(judge);
    return explanation;
}

void explanation_free(Explanation *explanation)
{
    VEC_FREE(explanation->path);
    VEC_FREE(explanation->exact);
    VEC_FREE(explanation->parts);
    VEC_FREE(explanation->causes);
    VEC_FREE(explanation->culprits);
    VEC_FREE(explanation->spans);
}

static Path sum_stretch(Judge *judge, Actor actor, Interval range)
{
    const Trace *trace = judge->analysis->trace;
    Path path = critical_path(trace, actor, range);
    uint32_t thread = actor.job == NONE ? actor.thread : thread_of_job(trace, &trace->jobs.items[actor.job]);
    judge_sum(judge, (Subject){&path, owner_of_thread(trace, thread), NULL, range.begin, range.begin});
    judge->subject.path = NULL;
    return path;
}

static Explanation explain(Judge *judge, Actor actor, Interval range, const Baseline *baseline, bool is_slow)
{
    Path path = sum_stretch(judge, actor, range);
    judge->subject.path = &path;
    return judge_explain(judge, path, baseline, judge_blame(judge, is_slow ? baseline : &(Baseline){0}));
}

Explanation explain_stretch(Analysis *analysis, Actor actor, Interval range)
{
    return explain(&(Judge){analysis, .is_shown = true}, actor, range, &(Baseline){0}, false);
}

const AppStart *start_of_span(Analysis *analysis, uint32_t span)
{
    const Span *row = &analysis_spans(analysis)->rows.items[span];
    VEC_EACH(const AppStart, start, analysis->trace->platform.starts)
        if (start->span == row->name && start->when.begin == row->when.begin && start->thread != NONE)
            return start;
    return NULL;
}

Explanation explain_span(Analysis *analysis, uint32_t span)
{
    const AppStart *start = start_of_span(analysis, span);
    if (start)
        return explain_stretch(analysis, THREAD_ACTOR(start->thread), start->when);
    const Span *rows = analysis_spans(analysis)->rows.items;
    KeyedVec like = spans_like(analysis, span);
    size_t count = like.count < LEAST_PEERS ? 0 : like.count;
    IndexVec peers = choose_peers(like.items, count);
    Judge judge = {analysis, .is_shown = true};
    Baseline baseline = {.peers = peers.count};
    for (size_t i = 0; i < peers.count; i++) {
        if (i == 0 || peers.items[i] != peers.items[i - 1]) {
            Path path =
                sum_stretch(&judge, THREAD_ACTOR(rows[peers.items[i]].thread), rows[peers.items[i]].when);
            judge.subject.path = &path;
            judge_add_samples(&judge, &baseline);
            judge.subject.path = NULL;
            VEC_FREE(path);
        }
        judge_add_peer(&judge, &baseline, i);
    }
    baseline_close(&baseline);
    Nanos usual = count ? like.items[(count - 1) / 2].key : UNKNOWN;
    Explanation explanation = explain(&judge, THREAD_ACTOR(rows[span].thread), rows[span].when, &baseline,
                                      count && is_slower(interval_length(rows[span].when), usual));
    explanation.peers = count;
    explanation.usual = usual;
    baseline_free(&baseline);
    VEC_FREE(peers);
    VEC_FREE(like);
    return explanation;
}
