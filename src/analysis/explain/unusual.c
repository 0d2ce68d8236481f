#include "gpugantt/analysis/unusual.h"

#include "gpugantt/analysis/runqueue.h"
#include "gpugantt/analysis/stats.h"

/* A span with no end counts by how long it is known to have lasted, and sets no standard. */
static UnusualSpans judge_kind(const Spans *spans, const IndexVec *kind, Interval range)
{
    Int64Vec lengths = {0};
    VEC_EACH(const uint32_t, row, *kind)
        if (!(spans->rows.items[*row].flags & SPAN_UNFINISHED))
            VEC_PUSH(lengths, interval_length(spans->rows.items[*row].when));
    sort_values(lengths.items, lengths.count);
    UnusualSpans found = {.has_peers = lengths.count >= LEAST_PEERS + (lengths.count == kind->count)};
    Nanos median = found.has_peers ? sorted_percentile(&lengths, 50 * PERCENT) : 0;
    /* The upper quartile mirrors the lower one, so that up to half may be slow without raising the fence. */
    Nanos lower = found.has_peers ? sorted_percentile(&lengths, 25 * PERCENT) : 0;
    Nanos fence = found.has_peers ? outlier_fence(lower, median, saturating_add(median, median - lower))
                                  : NOTABLE_EXCESS;
    VEC_EACH(const uint32_t, row, *kind) {
        Interval when = spans->rows.items[*row].when;
        if (interval_length(when) <= fence || interval_length(interval_overlap(when, range)) == 0)
            continue;
        found.count++;
        found.worst = interval_length(when) - median > found.excess ? *row : found.worst;
        found.excess = MAX(found.excess, interval_length(when) - median);
    }
    VEC_FREE(lengths);
    return found;
}

static int compare_unusual(const void *a, const void *b)
{
    const UnusualSpans *left = a;
    const UnusualSpans *right = b;
    int order = COMPARE(right->has_peers, left->has_peers);
    order = order ? order : COMPARE(right->excess, left->excess);
    return order ? order : COMPARE(left->worst, right->worst);
}

/* The spans around a slow one, and within it, tell the same story. */
static void drop_nested(const Spans *spans, UnusualSpanList *list)
{
    enum { TOLD = 1, HOLDS_TOLD };
    uint8_t *seen = allocate(spans->rows.count, 1);
    size_t kept = 0;
    VEC_EACH(const UnusualSpans, entry, *list) {
        uint32_t row = entry->worst;
        while (row != NONE && seen[row] != TOLD)
            row = spans->rows.items[row].parent;
        if (row != NONE || seen[entry->worst])
            continue;
        for (row = entry->worst; row != NONE; row = spans->rows.items[row].parent)
            seen[row] = row == entry->worst ? TOLD : HOLDS_TOLD;
        list->items[kept++] = *entry;
    }
    list->count = kept;
    free(seen);
}

UnusualSpanList find_unusual_spans(Analysis *analysis, Interval range)
{
    const Spans *spans = analysis_spans(analysis);
    VEC(IndexVec) kinds = {0};
    Map places = {0};
    VEC_EACH(const Span, span, spans->rows) {
        if (span->flags & (SPAN_LOSS | SPAN_ASYNC))
            continue;
        uint32_t *place =
            map_slot(&places, span->type, key_of_address(owner_name(analysis->trace, span->thread)));
        *place = MIN(*place, (uint32_t)kinds.count);
        VEC_COVER(kinds, *place);
        VEC_PUSH(kinds.items[*place], (uint32_t)(span - spans->rows.items));
    }
    UnusualSpanList list = {0};
    VEC_EACH(IndexVec, kind, kinds) {
        UnusualSpans found = judge_kind(spans, kind, range);
        if (found.count)
            VEC_PUSH(list, found);
        VEC_FREE(*kind);
    }
    VEC_FREE(kinds);
    map_free(&places);
    VEC_SORT(list, compare_unusual);
    drop_nested(spans, &list);
    return list;
}

static int compare_stalls(const void *a, const void *b)
{
    const Stall *left = a;
    const Stall *right = b;
    int order = COMPARE(interval_length(right->slice.when), interval_length(left->slice.when));
    return order ? order : COMPARE(left->thread, right->thread);
}

StallList find_stalls(const Trace *trace, Interval range)
{
    StallList stalls = {0};
    for (uint32_t thread = 0; thread < trace->schedule.threads.count; thread++) {
        StateSlice slice = longest_stall(&trace->schedule, thread, range);
        StateTimes times = thread_times(&trace->schedule, thread, trace->range);
        /* Some of the kernel's threads wait for work in state D, and never sleep otherwise. */
        bool idles_so = slice.state == THREAD_BLOCKED && times.in[THREAD_SLEEPING] == 0 &&
                        slice.reason.kind <= SLEEP_IN_KERNEL &&
                        (is_slower(times.in[THREAD_BLOCKED], interval_length(slice.when)) ||
                         (slice.reason.kind == SLEEP_IN_KERNEL &&
                          step_at(trace, THREAD_ACTOR(thread), slice.when.begin).type == &kernel_wait));
        if (interval_length(slice.when) > NOTABLE_EXCESS && !idles_so)
            VEC_PUSH(stalls, (Stall){slice, thread});
    }
    VEC_SORT(stalls, compare_stalls);
    return stalls;
}
