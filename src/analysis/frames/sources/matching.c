/* Frames from the markers that the user chose. */
#include "sources.h"

#include <assert.h>

typedef struct {
    Interval when; /* its end is UNKNOWN for an unfinished span */
    const char *label;
} Match;

/* One thread's matches of one layer at any depth, or one counter's. */
typedef struct {
    const Lane *lane; /* the first */
    VEC(Match) matches;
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
        if (matched)
            VEC_PUSH(found->matches,
                     (Match){{mark->begin, lane_is_unfinished(lane, i) ? UNKNOWN : mark->end}, label});
    }
}

static int compare_matches(const void *a, const void *b)
{
    const Match *left = a;
    const Match *right = b;
    return left->when.begin != right->when.begin ? COMPARE(left->when.begin, right->when.begin)
                                                 : COMPARE(right->when.end, left->when.end);
}

/* A match within another is a part of that frame. */
static FrameMarks frame_marks_of_matches(const Trace *trace, Matches *found)
{
    const Lane *lane = found->lane;
    FrameMarks result = {.evidence = holds_spans(lane) ? EVIDENCE_SPAN : EVIDENCE_MARKER,
                         .thread = lane->thread,
                         .render_thread = NONE};
    VEC_SORT(found->matches, compare_matches);
    Nanos covered = UNKNOWN;
    VEC_EACH(const Match, match, found->matches) {
        if (holds_spans(lane) && lane->layer == LAYER_NESTED && match->when.begin < covered)
            continue;
        covered = match->when.end;
        VEC_PUSH(result.marks, match->when.begin);
        if (holds_spans(lane))
            VEC_PUSH(result.ends, match->when.end);
    }
    Text type = {0};
    span_pattern(&type, found->matches.count ? found->matches.items[0].label : "");
    result.source = intern(trace->strings, text_string(&type), type.count);
    VEC_FREE(type);
    return result;
}

/* The markers of two threads do not interleave into frames: the one with most is taken. */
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
    FrameMarks best = {0};
    VEC_EACH(Matches, group, groups) {
        FrameMarks found = frame_marks_of_matches(trace, group);
        if (found.marks.count > MAX(best.marks.count, 1)) {
            frame_marks_free(&best);
            best = found;
        } else {
            frame_marks_free(&found);
        }
        VEC_FREE(group->matches);
    }
    VEC_FREE(groups);
    map_free(&places);
    add_client_series(search, client, best);
    return true;
}
