/* A lane for each counter. A cell is as high as its greatest value, on the scale of the greatest in view. */
#include "band.h"
#include "mark_rows.h"

#include <math.h>
#include <stdio.h>

static const Lane *lane_of(const View *view, const Band *band)
{
    return &view->window.trace->lanes.items[band->index];
}

static void list(View *view, Bands *bands)
{
    enum { VALUE_COLUMNS = 8 };
    const Trace *trace = view->window.trace;
    for (uint32_t i = 0; i < trace->lanes.count; i++) {
        const Lane *lane = &trace->lanes.items[i];
        if (!lane->unit)
            continue;
        const char *name = lane_label(trace, lane);
        const char *family = lane_kind_names[lane->kind];
        int pid = lane->thread == NONE ? NO_PID : trace->threads.items[lane->thread].pid;
        VEC_PUSH(bands->all, (Band){.type = &counter_bands,
                                    .index = i,
                                    .parts = 1,
                                    .main_parts = 1,
                                    .key = intern_format(view->choices.keys, "%s %d %u %s", family, pid,
                                                         (unsigned)lane->depth, name),
                                    .name = name,
                                    .family = family,
                                    .name_room = VALUE_COLUMNS,
                                    .tier = TIER_COUNTERS,
                                    .folder = NONE});
    }
}

static Sighting look(View *view, const Band *band, uint32_t part, Interval visible)
{
    (void)part;
    ValueRange range = counter_range(window_counter_peaks(&view->window, band->index), visible);
    return (Sighting){.has_any = range.most > 0 || range.least < 0};
}

static Label label_of(const Lane *lane, double value)
{
    Label label;
    snprintf(label.text, sizeof label.text, "%.12s%.20s", real_label(value).text, lane->unit);
    return label;
}

/* The selected sample; else the one at the middle of the selection, or at the instant panned to. */
static const Mark *mark_at_cursor(const View *view, const Lane *lane)
{
    Interval point = view->choices.point;
    const Mark *selected = mark_of_item(&view->window, lane, view->selected);
    size_t begun = VEC_COUNT_BELOW(lane->marks, point.begin + interval_length(point) / 2 + 1);
    return selected ? selected : begun ? &lane->marks.items[begun - 1] : NULL;
}

/* Over the lowest stretch of cells, so that it hides no peak; the rightmost of equal ones. */
static void draw_scale(Rect line, const uint8_t *heights, const char *scale)
{
    int width = string_columns(scale);
    Keyed lowest = {INT64_MAX, NONE};
    for (int first = 0; first + width <= line.width; first++) {
        int64_t highest = 0;
        for (int cell = first; cell < first + width; cell++)
            highest = MAX(highest, heights[cell]);
        lowest = highest <= lowest.key ? (Keyed){highest, (uint32_t)first} : lowest;
    }
    if (lowest.index != NONE)
        draw_text(line, (int)lowest.index, ink(INK_DIM), scale);
}

static Caption draw(View *view, const Band *band, uint32_t part, Rect line)
{
    enum { TALLEST = EIGHTHS - 1 }; /* which keeps neighbouring lanes apart */
    (void)part;
    const Viewport *viewport = &view->choices.viewport;
    const Lane *lane = lane_of(view, band);
    const CounterPeaks *peaks = window_counter_peaks(&view->window, band->index);
    ValueRange whole = counter_range(peaks, viewport_visible(viewport));
    double bottom = fmin(whole.least, 0);
    const Mark *selected = mark_of_item(&view->window, lane, view->selected);
    uint8_t *heights = allocate((size_t)line.width, sizeof *heights);
    for (int cell = 0; cell < MIN(viewport->cells, line.width); cell++) {
        Interval when = viewport_cell(viewport, cell);
        double most = counter_range(peaks, when).most;
        bool is_selected =
            selected && selected->begin < when.end && MAX(selected->end - 1, selected->begin) >= when.begin;
        if (most > bottom || (most < 0 && isfinite(most)))
            heights[cell] = (uint8_t)fmin(
                fmax(ceil(TALLEST * (most - bottom) / (whole.most - bottom) - 0.01), 1), TALLEST);
        draw_text(line, cell, ink(is_selected ? INK_DEFAULT : INK_ACCENT), glyph_high(heights[cell]));
        heights[cell] = is_selected ? EIGHTHS : heights[cell];
    }
    Text scale = {0};
    if (bottom < 0)
        text_format(&scale, " %s to %s ", real_label(bottom).text, label_of(lane, whole.most).text);
    else if (whole.most > 0)
        text_format(&scale, " max %s ", label_of(lane, whole.most).text);
    draw_scale(line, heights, text_string(&scale));
    VEC_FREE(scale);
    free(heights);
    const Mark *mark = mark_at_cursor(view, lane);
    return (Caption){.figure = mark ? label_of(lane, mark->value) : (Label){""}};
}

/* The greatest in the cursor's cell, which is the one that is drawn. */
static Item visit(View *view, const Band *band, uint32_t part, Nanos time)
{
    (void)part;
    const Viewport *viewport = &view->choices.viewport;
    const Lane *lane = lane_of(view, band);
    MarkRange marks = marks_within(lane, viewport_cell(viewport, viewport_cell_of(viewport, time)));
    size_t best = marks.first;
    for (size_t at = marks.first; at < marks.end; at++)
        best = lane->marks.items[at].value > lane->marks.items[best].value ? at : best;
    return marks.first < marks.end ? item_of_mark(&view->window, lane, best) : NO_ITEM;
}

static uint32_t part_holding(View *view, const Band *band, Item item)
{
    return item.kind == ITEM_COUNTER && mark_of_item(&view->window, lane_of(view, band), item) ? 0 : NONE;
}

static Item neighbour(View *view, const Band *band, Item item, bool forwards)
{
    return neighbouring_mark(view, lane_of(view, band), item, forwards);
}

const BandType counter_bands = {.list = list,
                                .look = look,
                                .draw = draw,
                                .part_holding = part_holding,
                                .visit = visit,
                                .neighbour = neighbour};
