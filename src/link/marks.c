#include "gpugantt/link/linker.h"

#include <inttypes.h>

void link_mark(Linker *linker, Lane lane, Mark mark)
{
    Lane *added = trace_lane(linker->trace, lane);
    VEC_PUSH(added->marks, mark);
}

void link_counter(Linker *linker, const char *name, const char *unit, Nanos time, double value)
{
    if (!linker->record->maybe_cut)
        link_mark(linker, (Lane){.kind = LANE_COUNTER, .name = name, .unit = unit, .thread = NONE},
                  (Mark){.begin = time, .end = UNKNOWN, .value = value});
}

/* A driver's wait and dma_fence's own can nest: the outer one is kept. */
static bool is_inner_wait(const Linker *linker, const Lane *lane)
{
    return lane->marks.count && !known(VEC_LAST(lane->marks).end) &&
           link_is_back_to_back(linker, VEC_LAST(lane->marks).begin);
}

void link_wait_for(Linker *linker, FenceKind kind, uint64_t timeline, uint64_t value)
{
    Trace *trace = linker->trace;
    uint32_t thread = link_thread(linker);
    if (thread == NONE || linker->record->maybe_cut)
        return;
    Lane *lane = trace_lane(trace, (Lane){.kind = LANE_FENCE_WAIT, .thread = thread});
    if (is_inner_wait(linker, lane))
        return;
    AwaitedFence fence = {value, trace_timeline(trace, kind, timeline), NONE, false};
    Mark mark = {.begin = linker->record->time, .end = UNKNOWN};
    if (lane->marks.count)
        mark.begin = MAX(mark.begin, VEC_LAST(lane->marks).begin);
    if (lane->marks.count && VEC_LAST(lane->fences).timeline == fence.timeline)
        mark.label = VEC_LAST(lane->marks).label;
    else
        mark.label = intern_format(trace->strings, "fence context %" PRIu64, timeline);
    VEC_PUSH(lane->marks, mark);
    VEC_PUSH(lane->fences, fence);
}

void link_wait_ends(Linker *linker)
{
    Lane *lane =
        trace_find_lane(linker->trace, (Lane){.kind = LANE_FENCE_WAIT, .thread = link_thread(linker)});
    if (lane && !known(VEC_LAST(lane->marks).end))
        VEC_LAST(lane->marks).end = MAX(linker->record->time, VEC_LAST(lane->marks).begin);
}

void link_on_wait_end(Linker *linker, void *state, const Record *record)
{
    (void)state;
    (void)record;
    link_wait_ends(linker);
}
