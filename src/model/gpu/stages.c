#include "gpugantt/model/spans.h"

enum { MOST_LANES = 12 };

static void give_types(Trace *trace)
{
    RenderStages *stages = &trace->stages;
    Map type_of = {0}; /* (name, 0) and (pattern, 1) */
    Text text = {0};
    VEC_EACH(RenderStage, stage, stages->rows) {
        stage->type = map_get(&type_of, key_of_address(stage->name), 0);
        if (stage->type != NONE)
            continue;
        text.count = 0;
        span_pattern(&text, stage->name);
        const char *pattern = intern(trace->strings, text_string(&text), text.count);
        uint32_t *type = map_slot(&type_of, key_of_address(pattern), 1);
        if (*type == NONE) {
            *type = (uint32_t)stages->types.count;
            VEC_PUSH(stages->types, stage->name);
        } else {
            stages->types.items[*type] = pattern;
        }
        stage->type = *type;
        map_put(&type_of, key_of_address(stage->name), 0, stage->type);
    }
    VEC_FREE(text);
    map_free(&type_of);
}

/* An outermost stage is drawn as its job. One that finds its depth's lane taken goes further down, if it can.
 */
static bool add_to_lane(Trace *trace, uint32_t row)
{
    const RenderStage *stage = &trace->stages.rows.items[row];
    for (uint32_t depth = 0; depth < MOST_LANES; depth++) {
        Lane *lane = trace_lane(
            trace, (Lane){.kind = LANE_STAGE, .name = stage->engine, .thread = NONE, .depth = depth});
        if (depth + 1 < stage->depth || (lane->marks.count && VEC_LAST(lane->marks).end > stage->when.begin))
            continue;
        VEC_PUSH(lane->marks,
                 (Mark){.begin = stage->when.begin, .end = stage->when.end, .label = stage->name});
        VEC_PUSH(lane->stages, row);
        return true;
    }
    return false;
}

void stages_finish(Trace *trace)
{
    RenderStages *stages = &trace->stages;
    uint64_t undrawn = 0;
    give_types(trace);
    for (uint32_t row = 0; row < stages->rows.count; row++) {
        if (stages->rows.items[row].job != NONE)
            VEC_PUSH(stages->by_job, (Keyed){stages->rows.items[row].job, row});
        if (stages->rows.items[row].depth > 0)
            undrawn += !add_to_lane(trace, row);
    }
    if (undrawn)
        trace_note(trace, NOTE_INFO,
                   "an engine has %d lanes of stages, which leaves %s stage%s listed but not drawn",
                   MOST_LANES, count_label(undrawn).text, plural(undrawn));
    sort_keyed(stages->by_job.items, stages->by_job.count);
}

void stages_free(RenderStages *stages)
{
    VEC_FREE(stages->rows);
    VEC_FREE(stages->types);
    VEC_FREE(stages->by_job);
}

KeyedVec job_stages(const Trace *trace, uint32_t job)
{
    const KeyedVec *by_job = &trace->stages.by_job;
    size_t first = VEC_COUNT_BELOW(*by_job, job);
    size_t count = VEC_COUNT_BELOW(*by_job, (int64_t)job + 1) - first;
    return (KeyedVec){count ? by_job->items + first : NULL, count, 0};
}
