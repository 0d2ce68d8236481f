/* Adds up a path's parts under keys that mean the same in its peers. */
#include "judge.h"

#include <assert.h>

/* Whom a step is about: the other process, the thread that it waits on, or its own thread. */
static uint32_t who_of(const Judge *judge, uint32_t place, PathCause cause)
{
    const Step *step = &judge->subject.path->items[place];
    if (cause == PATH_OTHERS)
        return (uint32_t)owner_of_thread(judge->analysis->trace, step->who.thread);
    if (step->type->place != PLACE_THREAD || cause == PATH_STARVED)
        return 0;
    return thread_role(judge->analysis, step->on.thread != NONE ? step->on.thread : step->who.thread);
}

static uint32_t type_of_span(const Judge *judge, uint32_t span)
{
    return span == NONE ? NONE : analysis_spans(judge->analysis)->rows.items[span].type;
}

SumKey key_of_part(const Judge *judge, const Part *part, SumKind kind)
{
    SumKey key = {(uint8_t)kind, (uint8_t)part->cause, .state = 0};
    const Step *leaf = &judge->subject.path->items[part->leaf];
    if (kind != SUM_CAUSE && kind != SUM_SHOWN_CAUSE)
        key.who = who_of(judge, part->held, part->cause);
    if (kind >= SUM_ROOT && kind <= SUM_SHOWN_PART) {
        key.root_cause = (uint8_t)part->root_cause;
        key.root_who = who_of(judge, part->root, part->root_cause);
    }
    if (kind == SUM_SHOWN_PART) {
        key.state = (uint8_t)(leaf->type->place * THREAD_STATE_COUNT + leaf->state);
        key.span_type = type_of_span(judge, part->span);
    }
    key.state = kind == SUM_SHOWN_CAUSE || kind == SUM_SHOWN_CULPRIT
                    ? leaf->type->is_blameless && part->cause == PATH_UNKNOWN
                    : key.state;
    return key;
}

BaselineKey baseline_key(SumKey key)
{
    static_assert(sizeof key == sizeof(BaselineKey), "a key has no padding");
    BaselineKey words;
    memcpy(&words, &key, sizeof words);
    return words;
}

bool part_adds_to(const Judge *judge, const Part *part, const Sum *sum)
{
    SumKey key = key_of_part(judge, part, (SumKind)sum->key.kind);
    return memcmp(&key, &sum->key, sizeof key) == 0;
}

Nanos blamable_time(const Judge *judge, const Part *part)
{
    return judge->subject.path->items[part->leaf].type->is_blameless &&
                   !(judge->blames_all && part->cause != PATH_UNKNOWN)
               ? 0
               : interval_length(
                     (Interval){MAX(part->when.begin, judge->subject.counts_from), part->when.end});
}

Sum *sum_for(Judge *judge, SumKey key)
{
    BaselineKey words = baseline_key(key);
    uint32_t *place = map_slot(&judge->places, words.a, words.b);
    if (*place == NONE) {
        *place = (uint32_t)judge->sums.count;
        VEC_PUSH(judge->sums, (Sum){key, .longest = -1, .last_part = NONE, .last_span = NONE});
    }
    assert(*place < judge->sums.count);
    return &judge->sums.items[*place];
}

/* A part counts once, though it lie in several spans of one type. */
static void add(Judge *judge, SumKey key, const Part *part, uint32_t span)
{
    Nanos time = key.kind < SUM_SHOWN_PART ? blamable_time(judge, part) : interval_length(part->when);
    uint32_t number = (uint32_t)(part - judge->parts.items);
    Sum *sum = sum_for(judge, key);
    if (sum->last_part == number)
        return;
    sum->time += time;
    sum->spans += span != sum->last_span;
    sum->last_part = number;
    sum->last_span = span;
    if (time > sum->longest) {
        sum->longest = time;
        sum->part = number;
        sum->span = span;
    }
}

static void add_to_spans(Judge *judge, const Part *part, uint32_t innermost, SumKind kind)
{
    SumKey key = innermost == NONE ? (SumKey){0} : key_of_part(judge, part, kind);
    for (uint32_t row = innermost; row != NONE;) {
        const Span *span = &analysis_spans(judge->analysis)->rows.items[row];
        key.span_type = span->type;
        add(judge, key, part, row);
        if (judge->is_shown) {
            SumKey shown = {SUM_SHOWN_SPAN, .who = thread_role(judge->analysis, span->thread),
                            .span_type = span->type};
            add(judge, shown, part, row);
            shown.kind = SUM_SHOWN_SELF;
            if (row == innermost)
                add(judge, shown, part, row);
        }
        row = span->parent;
    }
}

void judge_sum(Judge *judge, Subject subject)
{
    judge->subject = subject;
    judge->sums.count = 0;
    map_clear(&judge->places);
    cut_into_parts(judge);
    VEC_EACH(const Part, part, judge->parts) {
        for (SumKind kind = SUM_CAUSE; kind <= SUM_ROOT; kind++)
            add(judge, key_of_part(judge, part, kind), part, NONE);
        add_clock_sums(judge, part);
        add_to_spans(judge, part, part->waiter_span, SUM_ROOT_IN_WAITER_SPAN);
        if (part->span != part->waiter_span)
            add_to_spans(judge, part, part->span, SUM_ROOT_IN_LEAF_SPAN);
        for (SumKind kind = SUM_SHOWN_PART; judge->is_shown && kind <= SUM_SHOWN_CULPRIT; kind++)
            add(judge, key_of_part(judge, part, kind), part, NONE);
    }
}

const Sum *find_sum(const Judge *judge, SumKey key)
{
    BaselineKey words = baseline_key(key);
    uint32_t place = map_get(&judge->places, words.a, words.b);
    return place == NONE ? NULL : &judge->sums.items[place];
}

void judge_add_peer(const Judge *judge, Baseline *baseline, size_t peer)
{
    VEC_EACH(const Sum, sum, judge->sums)
        baseline_add(baseline, peer, baseline_key(sum->key), sum->time);
}

void judge_free(Judge *judge)
{
    VEC_FREE(judge->parts);
    VEC_FREE(judge->sums);
    map_free(&judge->places);
}
