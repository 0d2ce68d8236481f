/* A lane for each series of frames. Frames that overlap share it: each is drawn from where the last one
 * ended. */
#include "band.h"
#include "cells.h"
#include "ui/term/labels.h"

#include "gpugantt/report/frame_reports.h"

#include <stdio.h>

static const FrameSeries *series_of(const View *view, const Band *band)
{
    return &window_frames(&view->window)->series.items[band->index];
}

/* The late frames before this one, of any series. */
static size_t late_before(const View *view, uint32_t frame)
{
    return VEC_COUNT_BELOW(view->window.late_frames, frame);
}

static size_t late_count(const View *view, const FrameSeries *series)
{
    return late_before(view, series->first + series->count) - late_before(view, series->first);
}

/* The foremost series heads the timeline, and the others are in sight only if they have late frames. */
static Tier tier_of(const View *view, const FrameSeries *series)
{
    if (series->is_minor || series->evidence == EVIDENCE_VBLANKS)
        return TIER_COUNTERS;
    return series == window_frames(&view->window)->series.items ? TIER_FRAMES
           : late_count(view, series)                           ? TIER_DISPLAY
                                                                : TIER_COUNTERS;
}

static Label figure_of(const View *view, const FrameSeries *series)
{
    size_t late = late_count(view, series);
    Label figure;
    snprintf(figure.text, sizeof figure.text, "%ss", frame_noun(series));
    if (late)
        snprintf(figure.text, sizeof figure.text, "%.20s late", count_label(late).text);
    return figure;
}

static void list(View *view, Bands *bands)
{
    enum { LEAST_ROOM = 8 };
    const Frames *frames = window_frames(&view->window);
    for (uint32_t i = 0; i < frames->series.count; i++) {
        const FrameSeries *series = &frames->series.items[i];
        VEC_PUSH(bands->all,
                 (Band){.type = &frame_bands,
                        .index = i,
                        .parts = series->count > 0,
                        .main_parts = 1,
                        .key = intern_format(view->choices.keys, "frames %s", series->name),
                        .name = series->name,
                        .family = "frames",
                        .name_room = MAX(string_columns(figure_of(view, series).text) + 1, LEAST_ROOM),
                        .tier = tier_of(view, series),
                        .tgid = series->tgid,
                        .folder = NONE});
    }
}

/* The series' first frame that ends after the time; just past its last when none does. */
static uint32_t first_ending_after(const View *view, const FrameSeries *series, Nanos time)
{
    const Frame *first = &window_frames(&view->window)->frames.items[series->first];
    return series->first + (uint32_t)count_below(&first->when.end, series->count, sizeof *first, time + 1);
}

static Sighting look(View *view, const Band *band, uint32_t part, Interval visible)
{
    (void)part;
    const FrameSeries *series = series_of(view, band);
    uint32_t next = first_ending_after(view, series, visible.begin);
    return (Sighting){.has_any = next < series->first + series->count &&
                                 window_frames(&view->window)->frames.items[next].when.begin < visible.end};
}

/* Of frames that share a cell, the selected one shows, else a late one, else the last. */
static uint32_t frame_to_show(const View *view, uint32_t first, uint32_t last)
{
    const Int64Vec *late = &view->window.late_frames;
    size_t next_late = late_before(view, first);
    if (view->selected.kind == ITEM_FRAME && view->selected.index >= first && view->selected.index <= last)
        return view->selected.index;
    return next_late < late->count && late->items[next_late] <= last ? (uint32_t)late->items[next_late]
                                                                     : last;
}

static void add_frame_label(const View *view, uint32_t index, int width, Text *label)
{
    const Frame *frame = &window_frames(&view->window)->frames.items[index];
    Text whole = {0};
    text_add(&whole, is_marked(view, (Item){.kind = ITEM_FRAME, .index = index}) ? "*" : "");
    if (frame->late) {
        const Link *blame = &frame_blame(window_frames(&view->window), frame)->own;
        text_format(&whole, "!%s", blame->cause == PATH_OTHERS ? "GPU busy" : path_cause_names[blame->cause]);
        if (blame->culprit && string_columns(blame->culprit) + (int)whole.count + 2 <= width)
            text_format(&whole, ": %s", blame->culprit);
    } else {
        text_add_unsigned(&whole, (uint64_t)index + 1);
        whole.count = (int)whole.count <= width ? whole.count : 0; /* part of a number would be another */
    }
    add_cut_label(label, text_string(&whole), width, &(Siblings){0}, "");
    VEC_FREE(whole);
}

static void draw_frame(const View *view, Rect line, uint32_t index, int from, int to)
{
    const Frame *frame = &window_frames(&view->window)->frames.items[index];
    bool is_selected = view->selected.kind == ITEM_FRAME && view->selected.index == index;
    bool matches = view_matches(view, ITEM_FRAME)->member.items[index];
    Ink colour = is_selected ? INK_DEFAULT : !matches ? INK_DIM : frame->late ? INK_ALERT : INK_GOOD;
    if (to - from >= LEAST_LABEL_CELLS) {
        Text label = {0};
        add_frame_label(view, index, to - from - 1, &label);
        draw_bar(line, from, to - from, colour, text_string(&label));
        VEC_FREE(label);
    } else if (frame->late) {
        draw_repeated(line, from, to - from, label_on(colour) | A_BOLD, "!");
    } else {
        draw_repeated(line, from, to - from, ink(colour),
                      is_selected ? glyph(GLYPH_SELECTED) : glyph_high(EIGHTHS / 2));
    }
}

static Caption draw(View *view, const Band *band, uint32_t part, Rect line)
{
    (void)part;
    const Viewport *viewport = &view->choices.viewport;
    const FrameSeries *series = series_of(view, band);
    const Frame *frames = window_frames(&view->window)->frames.items;
    uint32_t end = series->first + series->count;
    for (int cell = 0, next; cell < viewport->cells; cell = next) {
        Interval when = viewport_cell(viewport, cell);
        uint32_t first = first_ending_after(view, series, when.begin);
        next = cell + 1;
        if (first == end || frames[first].when.begin >= when.end)
            continue;
        /* A frame has the cell that it ends in, so one that only starts there waits for the next. */
        uint32_t last = MAX(first_ending_after(view, series, when.end), first + 1) - 1;
        next = CLAMP(viewport_cell_of(viewport, frames[last].when.end - 1) + 1, next, viewport->cells);
        draw_frame(view, line, frame_to_show(view, first, last), cell, next);
    }
    return (Caption){.figure = figure_of(view, series), .is_prominent = true};
}

static uint32_t part_holding(View *view, const Band *band, Item item)
{
    return item.kind == ITEM_FRAME && frame_of(&view->window, item)->series == band->index ? 0 : NONE;
}

static Item visit(View *view, const Band *band, uint32_t part, Nanos time)
{
    const FrameSeries *series = series_of(view, band);
    const Frame *frames = window_frames(&view->window)->frames.items;
    Interval visible = viewport_visible(&view->choices.viewport);
    if (!look(view, band, part, visible).has_any)
        return NO_ITEM;
    uint32_t end = series->first + series->count;
    uint32_t next = first_ending_after(view, series, time);
    bool has_earlier = next > series->first && frames[next - 1].when.end > visible.begin;
    if (next == end || (has_earlier && (frames[next].when.begin >= visible.end ||
                                        time - frames[next - 1].when.end < frames[next].when.begin - time)))
        next--;
    return (Item){.kind = ITEM_FRAME, .index = next};
}

static Item neighbour(View *view, const Band *band, Item item, bool forwards)
{
    const FrameSeries *series = series_of(view, band);
    uint32_t next = forwards ? item.index + 1 : item.index - 1;
    return next - series->first < series->count ? (Item){.kind = ITEM_FRAME, .index = next} : NO_ITEM;
}

const BandType frame_bands = {.list = list,
                              .look = look,
                              .draw = draw,
                              .part_holding = part_holding,
                              .visit = visit,
                              .neighbour = neighbour};
