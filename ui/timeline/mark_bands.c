/* The model's lanes that are no thread's: vblanks, and markers from nobody in particular. */
#include "band.h"
#include "cells.h"
#include "mark_rows.h"

static const Lane *lane_of(const View *view, const Band *band)
{
    return &view->window.trace->lanes.items[band->index];
}

static void list(View *view, Bands *bands)
{
    const Trace *trace = view->window.trace;
    for (uint32_t i = 0; i < trace->lanes.count; i++) {
        const Lane *lane = &trace->lanes.items[i];
        if (lane->thread != NONE || lane->unit || lane->kind == LANE_STAGE)
            continue;
        const char *name = lane_label(trace, lane);
        const char *family = lane_kind_names[lane->kind];
        VEC_PUSH(bands->all, (Band){.type = &mark_bands,
                                    .index = i,
                                    .parts = 1,
                                    .main_parts = 1,
                                    .key = intern_format(view->choices.keys, "%s %d %u %s", family, NO_PID,
                                                         (unsigned)lane->depth, name),
                                    .name = name,
                                    .family = family,

                                    .tier = lane_is_display(lane) ? TIER_DISPLAY : TIER_COUNTERS,
                                    .folder = NONE});
    }
}

static Sighting look(View *view, const Band *band, uint32_t part, Interval visible)
{
    (void)part;
    return look_for_marks(lane_of(view, band), visible);
}

static void draw_vblanks(const View *view, Rect line, const Lane *lane)
{
    const Viewport *viewport = &view->choices.viewport;
    for (int cell = 0; cell < viewport->cells; cell++) {
        MarkRange marks = marks_within(lane, viewport_cell(viewport, cell));
        if (marks.first < marks.end)
            draw_text(line, cell, ink(INK_DIM), glyph(GLYPH_DIVIDER));
    }
}

static Caption draw(View *view, const Band *band, uint32_t part, Rect line)
{
    (void)part;
    const Lane *lane = lane_of(view, band);
    if (lane_is_display(lane))
        draw_vblanks(view, line, lane);
    else
        draw_marks(view, line, lane);
    return (Caption){0};
}

static Item visit(View *view, const Band *band, uint32_t part, Nanos time)
{
    (void)part;
    const Lane *lane = lane_of(view, band);
    if (!lane_is_display(lane))
        return nearest_mark(view, lane, time);
    size_t begun = VEC_COUNT_BELOW(lane->marks, time + view->choices.viewport.step);
    if (begun)
        say(view, "%s: the last was at %s", band->name,
            instant_label(lane->marks.items[begun - 1].begin, view->window.origin).text);
    return NO_ITEM;
}

static uint32_t part_holding(View *view, const Band *band, Item item)
{
    return mark_of_item(&view->window, lane_of(view, band), item) ? 0 : NONE;
}

static Item neighbour(View *view, const Band *band, Item item, bool forwards)
{
    return neighbouring_mark(view, lane_of(view, band), item, forwards);
}

const BandType mark_bands = {.list = list,
                             .look = look,
                             .draw = draw,
                             .part_holding = part_holding,
                             .visit = visit,
                             .neighbour = neighbour};
