/* Frames from the markers that the user chose. */
#include "sources.h"

#include <assert.h>

/* One thread's matches of one layer at any depth, or one counter's. */
typedef struct {
    const Lane *lane;  /* the first */
    const char *label; /* likewise */
    MarkedSpans spans;
} Matches;

static void match_lane(const Trace *trace, const Lane *lane, Pattern *marker, Matches *found)
{
    const char *label = lane->unit ? lane_label(trace, lane) : NULL;
    bool matched = label && pattern_matches(marker, label);
    for (size_t i = 0; i < lane->marks.count; i++) {
        const Mark *mark = &lane->marks.items[i];
        if (!lane->unit && mark->label != label) {
            label = mark->label;
            matched = pattern_matches(marker, label);
        }
        if (!matched)
            continue;
        found->label = found->label ? found->label : label;
        VEC_PUSH(found->spans, span_of_lane(lane, i));
    }
}

/* Threads take turns if the marks of one come while the other has none, or midway between its own. */
static bool takes_turns(const MarkedSpans *spans, const MarkedSpans *others)
{
    size_t clashes = 0;
    VEC_EACH(const MarkedSpan, span, *others) {
        size_t next = VEC_COUNT_BELOW(*spans, span->when.begin);
        Nanos margin =
            next && next < spans->count
                ? MIN(spans->items[next].when.begin - spans->items[next - 1].when.begin, LONGEST_FRAME) / 8
                : 0;
        clashes += (next && span->when.begin < MAX(spans->items[next - 1].when.end,
                                                   spans->items[next - 1].when.begin + margin)) ||
                   (next < spans->count &&
                    MAX(span->when.end, span->when.begin + margin) > spans->items[next].when.begin);
    }
    return 8 * clashes <= others->count;
}

static const char *type_of_matches(const Trace *trace, const Matches *matches)
{
    Text scratch = {0};
    const char *type = type_of_label(trace->strings, matches->label, &scratch);
    VEC_FREE(scratch);
    return type;
}

/* The group with most, and those of its type that take turns with it. A match within another is a part of
 * that frame. */
static FrameMarks choose_matches(const Trace *trace, Matches *groups, size_t count)
{
    Matches *best = NULL;
    for (Matches *group = groups; group < groups + count; group++) {
        keep_outermost(&group->spans);
        best = group->spans.count > (best ? best->spans.count : 1) ? group : best;
    }
    if (!best)
        return (FrameMarks){0};
    FrameMarks found = {holds_spans(best->lane) ? EVIDENCE_SPAN : EVIDENCE_MARKER, best->lane->thread,
                        type_of_matches(trace, best), .spans = best->spans};
    best->spans = (MarkedSpans){0};
    for (const Matches *group = groups; group < groups + count; group++) {
        if (!group->spans.count || group->lane->unit || group->lane->layer != best->lane->layer ||
            type_of_matches(trace, group) != found.source || !takes_turns(&found.spans, &group->spans))
            continue;
        VEC_EACH(const MarkedSpan, span, group->spans)
            VEC_PUSH(found.spans, *span);
        keep_outermost(&found.spans);
    }
    take_marks_of_spans(&found);
    return found;
}

bool add_matching(Search *search, const Client *client)
{
    const Trace *trace = search->trace;
    Pattern *marker = search->options.marker;
    if (!marker)
        return false;
    VEC(Matches) groups = {0};
    Map places = {0};
    VEC_EACH(const uint32_t, index, client->lanes) {
        const Lane *lane = &trace->lanes.items[*index];
        uint32_t *place =
            map_slot(&places, key_of_pair(lane->thread, lane->layer), lane->unit ? *index : NONE);
        if (*place == NONE) {
            *place = (uint32_t)groups.count;
            VEC_PUSH(groups, (Matches){.lane = lane});
        }
        assert(*place < groups.count);
        match_lane(trace, lane, marker, &groups.items[*place]);
    }
    FrameMarks found = choose_matches(trace, groups.items, groups.count);
    VEC_EACH(Matches, group, groups)
        VEC_FREE(group->spans);
    VEC_FREE(groups);
    map_free(&places);
    IndexVec jobs = found.marks.count ? jobs_of_spans(trace, client, &found) : (IndexVec){0};
    add_client_series(search, client, &jobs, found);
    VEC_FREE(jobs);
    return true;
}
