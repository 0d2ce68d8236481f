#include "drawing.h"

#include "cells.h"
#include "selection_row.h"
#include "ui/term/labels.h"

static void draw_heading(const Timeline *timeline, const LaneRow *row, Rect line)
{
    const Folder *folder = &timeline->bands.folders.items[row->part];
    int x = draw_format(line, 1, A_NORMAL, "%s ", glyph(row->members_listed ? GLYPH_OPEN : GLYPH_CLOSED));
    x = draw_text(line, x, A_BOLD, folder->name) + 2;
    bool is_partial = row->members_listed && row->members_listed < folder->size;
    if (is_partial)
        x = draw_format(line, x, ink(INK_DIM), "%s of ", count_label(row->members_listed).text);
    if (folder->member || is_partial)
        x = draw_text(line, x, ink(INK_DIM), count_label(folder->size).text);
    if (folder->member)
        draw_format(line, x, ink(INK_DIM), " %s%s", folder->member, plural(folder->size));
}

static void draw_caption(const Band *band, Caption caption, bool is_first, const Siblings *names, Rect labels)
{
    int indent = 1 + (band->folder != NONE) + (caption.name != NULL);
    int spare = labels.width - 2 - indent - string_columns(caption.name ? caption.name : band->name);
    int figure = MIN(string_columns(caption.figure.text), MAX(labels.width / 2, spare));
    int room = labels.width - 1 - indent - (figure ? figure + 1 : 0);
    attr_t style = caption.is_prominent ? A_BOLD : is_first && !caption.name ? A_NORMAL : ink(INK_DIM);
    Text name = {0};
    if (caption.name)
        text_add(&name, caption.name);
    else if (is_first)
        add_cut_name(&name, band->name, room, names, glyph(GLYPH_ELLIPSIS));
    draw_fitted(labels, indent, MAX(room, 0), style, text_string(&name));
    draw_fitted(labels, labels.width - 1 - figure, -figure, caption.is_prominent ? A_NORMAL : ink(INK_DIM),
                caption.figure.text);
    VEC_FREE(name);
}

/* A job shows by its own look that it is in hand. */
static void light_path(View *view, const Band *band, Rect line)
{
    const Viewport *viewport = &view->choices.viewport;
    const Step *in_hand = step_in_hand(view);
    if (in_hand && step_is_on_thread(in_hand) && band->type->has_step(view, band, in_hand))
        highlight_stretch(view, line,
                          (Interval){part_in_hand(view)->when.begin, part_in_hand(view)->when.end - 1});
    VEC_EACH(const Step, step, view->explanation.path) {
        int from = viewport_cell_of(viewport, step->when.begin);
        bool is_here = step_is_leaf(step) && (step_is_on_thread(step) || step->type == &executing_wait);
        if (is_here && band->type->has_step(view, band, step))
            light_up(line, from, viewport_cell_of(viewport, step->when.end - 1) - from + 1);
    }
}

static void draw_lanes(Timeline *timeline, View *view, Rect area, Rect labels, Rect plot)
{
    const LaneRows *rows = &timeline->rows;
    Siblings names = {.numbers_differ = true};
    int lines = 0;
    for (size_t at;
         lines < lane_lines(timeline, area) && (at = row_on_line(timeline, area, lines)) < rows->count;
         lines++)
        if (rows->items[at].band != NONE)
            siblings_add(&names, timeline->bands.all.items[rows->items[at].band].name);
    uint32_t above = NONE;
    for (int line = 0; line < lines; line++) {
        size_t at = row_on_line(timeline, area, line);
        const LaneRow *row = &rows->items[at];
        Rect label = rect_row(labels, line + 1);
        if (row->band == NONE) {
            draw_heading(timeline, row, rect_row(area, line + 1));
        } else {
            const Band *band = &timeline->bands.all.items[row->band];
            Caption caption = band->type->draw(view, band, row->part, rect_row(plot, line + 1));
            if (row->part == 0 && band->type->has_step)
                light_path(view, band, rect_row(plot, line + 1));
            draw_caption(band, caption, row->band != above, &names, label);
        }
        if (at == timeline->scroll.cursor && view->arrangement.focus == PANE_TIMELINE)
            draw_text(label, 0, A_BOLD, glyph(GLYPH_CLOSED));
        else if (at < rows->pinned && row->band != above)
            draw_text(label, 0, ink(INK_ACCENT), "*");
        above = row->band;
    }
    VEC_FREE(names.labels);
}

void draw_timeline(void *state, View *view, Rect area)
{
    Timeline *timeline = state;
    Rect labels = {area.y, area.x, area.height, timeline->label_width};
    Rect plot = {area.y, area.x + labels.width, area.height, view->choices.viewport.cells};
    int lines = lane_lines(timeline, area);
    draw_axis(view, rect_row(labels, 0), rect_row(plot, 0));
    draw_lanes(timeline, view, area, labels, plot);
    draw_selection_row(view, rect_row(labels, lines + 1), rect_row(plot, lines + 1));
    Rect graph = {plot.y + lines + 2, plot.x, area.height - lines - 2, plot.width};
    draw_overview(&timeline->overview, view, (Rect){graph.y, labels.x, graph.height, labels.width}, graph);
    size_t above = timeline->scroll.top;
    size_t below = timeline->rows.count - MIN(timeline->rows.count, above + (size_t)lines);
    if (above || below)
        draw_format(rect_row(labels, area.height - 1), 1, ink(INK_ACCENT), "%s %s more",
                    glyph(below ? GLYPH_OPEN : GLYPH_ASCENDING), count_label(below ? below : above).text);
    else
        draw_text(rect_row(labels, area.height - 1), 1, ink(INK_DIM),
                  timeline->overview.series != NONE
                      ? (window_frames(&view->window)->series.items[timeline->overview.series].is_steps
                             ? "step times"
                             : "frame times")
                  : view->window.is_part ? "this window"
                                         : "whole trace");
}
