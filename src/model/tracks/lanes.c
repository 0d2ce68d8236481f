#include "gpugantt/base/sort.h"
#include "gpugantt/model/trace.h"

#include <assert.h>

const char *const lane_kind_names[LANE_KIND_COUNT] = {"vblanks", "counters", "markers",
                                                      "waits",   "flips",    "stages"};

static uint64_t lane_scope(const Lane *lane)
{
    assert(lane->depth < UINT32_MAX / LANE_KIND_COUNT);
    return key_of_pair(lane->thread, lane->depth * LANE_KIND_COUNT + (uint32_t)lane->kind);
}

Lane *trace_find_lane(const Trace *trace, Lane like)
{
    uint32_t index = map_get(&trace->lanes.index, lane_scope(&like), key_of_address(like.name));
    return index == NONE ? NULL : &trace->lanes.items[index];
}

Lane *trace_lane(Trace *trace, Lane like)
{
    uint32_t *index = map_slot(&trace->lanes.index, lane_scope(&like), key_of_address(like.name));
    if (*index == NONE) {
        *index = (uint32_t)trace->lanes.count;
        VEC_PUSH(trace->lanes, like);
    }
    return &trace->lanes.items[*index];
}

void lane_set_depth(Trace *trace, Lane *lane, uint32_t depth)
{
    uint32_t index = map_take(&trace->lanes.index, lane_scope(lane), key_of_address(lane->name));
    lane->depth = depth;
    map_put(&trace->lanes.index, lane_scope(lane), key_of_address(lane->name), index);
}

void lanes_drop_from_depth(Trace *trace, uint32_t depth)
{
    Lanes *lanes = &trace->lanes;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < lanes->count; i++) {
        Lane *lane = &lanes->items[i];
        if (lane->depth >= depth) {
            map_take(&lanes->index, lane_scope(lane), key_of_address(lane->name));
            VEC_FREE(lane->marks);
            continue;
        }
        if (kept < i)
            map_put(&lanes->index, lane_scope(lane), key_of_address(lane->name), kept);
        lanes->items[kept++] = *lane;
    }
    lanes->count = kept;
}

static int compare_marks(const void *a, const void *b)
{
    const Mark *left = a;
    const Mark *right = b;
    int order = COMPARE(left->begin, right->begin);
    return order ? order : COMPARE(left->end, right->end);
}

/* Only lanes whose marks carry times of their own, such as counters and instants, can be out of order. */
static void sort_marks(Lane *lane)
{
    for (size_t i = 1; i < lane->marks.count; i++)
        if (lane->marks.items[i].begin < lane->marks.items[i - 1].begin) {
            assert(lane->unfinished.count == 0 && lane->fences.count == 0);
            VEC_SORT(lane->marks, compare_marks);
            return;
        }
}

/* A span's end may be among lost events, and a span that nests cannot outlast its thread. */
static Nanos surely_open_until(const Trace *trace, const Lane *lane, Nanos begin)
{
    size_t loss = coverage_first_after(&trace->lost, begin);
    Nanos until = loss < trace->lost.count ? trace->lost.items[loss].begin : trace->range.end;
    if (lane->thread != NONE && lane->layer != LAYER_ASYNC)
        until = MIN(until, trace->threads.items[lane->thread].life.end);
    return until;
}

static void settle_lane(const Trace *trace, Lane *lane)
{
    sort_marks(lane);
    for (size_t i = 0; i < lane->marks.count; i++) {
        Mark *mark = &lane->marks.items[i];
        if (lane->unit)
            lane->peak = MAX(lane->peak, mark->value);
        if (known(mark->end))
            continue;
        Nanos next = i + 1 < lane->marks.count ? mark[1].begin : trace->range.end;
        mark->end = MAX(mark->begin, next);
        if (!lane->unit)
            VEC_PUSH(lane->unfinished, (int64_t)i);
    }
    sort_values(lane->unfinished.items, lane->unfinished.count);
    VEC_EACH(const int64_t, place, lane->unfinished) {
        Mark *mark = &lane->marks.items[*place];
        Nanos until = surely_open_until(trace, lane, mark->begin);
        mark->end = CLAMP(until, mark->begin, mark->end);
    }
}

void lanes_finish(Trace *trace)
{
    VEC_EACH(Lane, lane, trace->lanes)
        settle_lane(trace, lane);
}

void lanes_free(Lanes *lanes)
{
    VEC_EACH(Lane, lane, *lanes) {
        VEC_FREE(lane->marks);
        VEC_FREE(lane->unfinished);
        VEC_FREE(lane->fences);
        VEC_FREE(lane->stages);
    }
    VEC_FREE(*lanes);
    map_free(&lanes->index);
}

const char *lane_label(const Trace *trace, const Lane *lane)
{
    const char *name = lane->name ? lane->name : thread_label(trace, lane->thread);
    if (lane->kind == LANE_STAGE)
        return intern_format(trace->strings, "%s stages %u", name, (unsigned)lane->depth + 1);
    return lane->kind == LANE_FENCE_WAIT ? intern_format(trace->strings, "%s waits", name) : name;
}

uint32_t lane_mark_at(const Lane *lane, Nanos time)
{
    size_t begun = VEC_COUNT_BELOW(lane->marks, time + 1);
    return begun && lane->marks.items[begun - 1].end > time ? (uint32_t)begun - 1 : NONE;
}

bool lane_is_unfinished(const Lane *lane, size_t mark)
{
    size_t place = VEC_COUNT_BELOW(lane->unfinished, (int64_t)mark);
    return place < lane->unfinished.count && lane->unfinished.items[place] == (int64_t)mark;
}
