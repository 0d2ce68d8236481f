/* A lane for each engine's render stages, with a row for each depth. */
#include "band.h"
#include "mark_rows.h"

static const Lane *lane_at(const View *view, const Band *band, uint32_t part)
{
    const Trace *trace = view->window.trace;
    return trace_find_lane(trace, (Lane){.kind = LANE_STAGE,
                                         .name = trace->lanes.items[band->index].name,
                                         .thread = NONE,
                                         .depth = part});
}

static void list(View *view, Bands *bands)
{
    const Trace *trace = view->window.trace;
    for (uint32_t i = 0; i < trace->lanes.count; i++) {
        const Lane *lane = &trace->lanes.items[i];
        if (lane->kind != LANE_STAGE || lane->depth > 0)
            continue;
        Band band = {.type = &stage_bands,
                     .index = i,
                     .main_parts = 1,
                     .key = intern_format(view->choices.keys, "stages %s", lane->name),
                     .name = intern_format(view->choices.keys, "%s stages", lane->name),
                     .family = lane_kind_names[LANE_STAGE],
                     .tier = TIER_GPU,
                     .folder = NONE};
        while (lane_at(view, &band, band.parts))
            band.parts++;
        VEC_PUSH(bands->all, band);
    }
}

static Sighting look(View *view, const Band *band, uint32_t part, Interval visible)
{
    return look_for_marks(lane_at(view, band, part), visible);
}

static Caption draw(View *view, const Band *band, uint32_t part, Rect line)
{
    draw_marks(view, line, lane_at(view, band, part));
    return (Caption){0};
}

static Item visit(View *view, const Band *band, uint32_t part, Nanos time)
{
    return nearest_mark(view, lane_at(view, band, part), time);
}

static uint32_t part_holding(View *view, const Band *band, Item item)
{
    for (uint32_t part = 0; item.kind == ITEM_STAGE && part < band->parts; part++)
        if (mark_of_item(&view->window, lane_at(view, band, part), item))
            return part;
    return NONE;
}

static Item neighbour(View *view, const Band *band, Item item, bool forwards)
{
    return neighbouring_mark(view, lane_at(view, band, part_holding(view, band, item)), item, forwards);
}

const BandType stage_bands = {.list = list,
                              .look = look,
                              .draw = draw,
                              .part_holding = part_holding,
                              .visit = visit,
                              .neighbour = neighbour};
