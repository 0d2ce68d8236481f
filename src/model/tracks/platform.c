#include "gpugantt/model/spans.h"

void platform_free(Platform *platform)
{
    VEC_FREE(platform->meanings);
    VEC_FREE(platform->starts);
    map_free(&platform->meaning_of_name);
}

void platform_add_meaning(Platform *platform, const char *name, SpanMeaning meaning)
{
    uint32_t *place = map_slot(&platform->meaning_of_name, key_of_address(name), 0);
    if (*place != NONE)
        return;
    *place = (uint32_t)platform->meanings.count;
    VEC_PUSH(platform->meanings, meaning);
}

const SpanMeaning *span_meaning(const Trace *trace, const char *name)
{
    uint32_t place = map_get(&trace->platform.meaning_of_name, key_of_address(name), 0);
    return place == NONE ? NULL : &trace->platform.meanings.items[place];
}

const SpanMeaning *span_meaning_at(const Trace *trace, uint32_t thread, Nanos time, SpanMeaningKind kind)
{
    const Lane *lane;
    for (uint32_t depth = 0;
         trace->platform.meanings.count && thread != NONE &&
         (lane = thread_marker_lane(trace, thread, depth)) != NULL && lane->layer == LAYER_NESTED;
         depth++) {
        uint32_t mark = lane_mark_at(lane, time);
        const SpanMeaning *meaning = mark == NONE ? NULL : span_meaning(trace, lane->marks.items[mark].label);
        if (meaning && meaning->kind == kind)
            return meaning;
    }
    return NULL;
}
