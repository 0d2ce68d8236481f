#include "mark_rows.h"

#include "cells.h"
#include "ui/term/labels.h"

MarkRange marks_within(const Lane *lane, Interval range)
{
    MarkRange marks = {VEC_COUNT_BELOW(lane->marks, range.begin), VEC_COUNT_BELOW(lane->marks, range.end)};
    marks.first -= marks.first > 0 && lane->marks.items[marks.first - 1].end > range.begin;
    return marks;
}

Sighting look_for_marks(const Lane *lane, Interval visible)
{
    MarkRange range = marks_within(lane, visible);
    const Mark *marks = lane->marks.items;
    size_t middle = (range.first + range.end) / 2;
    if (range.first < range.end)
        return (Sighting){true, {marks[middle].begin, MAX(marks[middle].end, marks[middle].begin + 1)}};
    return (Sighting){false,
                      {range.first ? marks[range.first - 1].end + 1 : ALL_TIME.begin,
                       range.end < lane->marks.count ? marks[range.end].begin : ALL_TIME.end}};
}

static bool has_lengths(const Lane *lane)
{
    return lane_holds_spans(lane) || lane->kind == LANE_STAGE;
}

/* The cells that stand for one mark. An instant's reach to the next mark, for its label. */
typedef struct {
    const Mark *mark;
    int from, to;
} Piece;

typedef VEC(Piece) Pieces;

/* A cell shows the selected mark, else the one that begins last in it. */
static Pieces cut_into_pieces(const Viewport *viewport, const Lane *lane, const Mark *selected)
{
    Pieces pieces = {0};
    for (int cell = 0; cell < viewport->cells;) {
        MarkRange marks = marks_within(lane, viewport_cell(viewport, cell));
        if (marks.first == marks.end) {
            cell++;
            continue;
        }
        const Mark *mark = &lane->marks.items[marks.end - 1];
        int next =
            marks.end < lane->marks.count ? viewport_cell_of(viewport, mark[1].begin) : viewport->cells;
        int end = has_lengths(lane) ? viewport_cell_of(viewport, MAX(mark->end - 1, mark->begin)) + 1 : next;
        bool is_hidden = selected && selected >= &lane->marks.items[marks.first] && selected < mark &&
                         viewport_cell_of(viewport, selected->begin) == cell;
        end = is_hidden ? cell + 1 : CLAMP(end, cell + 1, next);
        VEC_PUSH(pieces, (Piece){is_hidden ? selected : mark, cell, end});
        cell = end;
    }
    return pieces;
}

static void draw_instant(Rect line, Piece piece, const Siblings *labels, bool is_selected)
{
    enum { LEAST_CELLS = 5 };
    Text label = {0};
    if (piece.to - piece.from >= LEAST_CELLS)
        add_cut_label(&label, piece.mark->label, piece.to - piece.from - 1, labels, glyph(GLYPH_ELLIPSIS));
    int x = draw_text(line, piece.from, is_selected ? A_REVERSE : ink(INK_ACCENT), glyph(GLYPH_INSTANT));
    draw_text(line, x, is_selected ? A_REVERSE : ink(INK_DIM), text_string(&label));
    VEC_FREE(label);
}

static void draw_span(Rect line, const Lane *lane, Piece piece, const Siblings *labels, Ink tint)
{
    int width = piece.to - piece.from;
    if (width < LEAST_LABEL_CELLS) {
        draw_repeated(line, piece.from, width, ink(tint),
                      tint == INK_DEFAULT   ? glyph(GLYPH_SELECTED)
                      : theme_has_unicode() ? glyph_high(EIGHTHS / 2)
                                            : "=");
        return;
    }
    Text label = {0};
    add_cut_label(&label, piece.mark->label, width - 1, labels, glyph(GLYPH_ELLIPSIS));
    if (string_columns(text_string(&label)) + 16 <= width)
        text_format(&label, " %s%s",
                    lane_is_unfinished(lane, (size_t)(piece.mark - lane->marks.items)) ? glyph(GLYPH_AT_LEAST)
                                                                                       : "",
                    duration_label(piece.mark->end - piece.mark->begin).text);
    draw_bar(line, piece.from, width, tint, text_string(&label));
    VEC_FREE(label);
}

/* Names that differ only in their numbers get one colour. */
static Ink ink_of_name(const char *name)
{
    uint32_t hash = UINT32_C(2166136261); /* FNV-1a, whose upper bits are the best mixed */
    for (; *name; name++)
        hash = is_digit(*name) ? hash : (hash ^ (uint8_t)*name) * UINT32_C(16777619);
    return theme_has_color() ? (Ink)(INK_FIRST_SPAN + (hash >> 16) % SPAN_INKS) : INK_DIM;
}

/* Those that a filter has picked out, or that are marked, stand out from the rest, as the selected job's
 * stages do. */
static Ink ink_of_mark(const View *view, const Lane *lane, const Mark *mark)
{
    bool is_stage = lane->kind == LANE_STAGE;
    size_t place = (size_t)(mark - lane->marks.items);
    if (is_stage && view_job(view) != NONE &&
        view->window.trace->stages.rows.items[lane->stages.items[place]].job == view_job(view))
        return INK_ACCENT;
    const Selection *matches = view_matches(view, is_stage ? ITEM_STAGE : ITEM_SPAN);
    Item item = matches->kind ? item_of_mark(&view->window, lane, place) : NO_ITEM;
    if (item.kind != ITEM_SPAN && item.kind != ITEM_STAGE)
        return ink_of_name(mark->label);
    if (is_marked(view, item) || (matches->filtered && matches->member.items[item.index]))
        return INK_ACCENT;
    return matches->filtered ? INK_DIM : ink_of_name(mark->label);
}

void draw_marks(const View *view, Rect line, const Lane *lane)
{
    const Mark *selected = mark_of_item(&view->window, lane, view->selected);
    Pieces pieces = cut_into_pieces(&view->choices.viewport, lane, selected);
    Siblings labels = {0};
    VEC_EACH(const Piece, piece, pieces)
        siblings_add(&labels, piece->mark->label);
    VEC_EACH(const Piece, piece, pieces)
        if (!has_lengths(lane))
            draw_instant(line, *piece, &labels, piece->mark == selected);
        else
            draw_span(line, lane, *piece, &labels,
                      piece->mark == selected ? INK_DEFAULT : ink_of_mark(view, lane, piece->mark));
    VEC_FREE(labels.labels);
    VEC_FREE(pieces);
}

Item nearest_mark(const View *view, const Lane *lane, Nanos time)
{
    MarkRange marks = marks_within(lane, viewport_visible(&view->choices.viewport));
    if (marks.first == marks.end)
        return NO_ITEM;
    size_t begun = VEC_COUNT_BELOW(lane->marks, time + 1);
    size_t at = CLAMP(begun, marks.first + 1, marks.end) - 1;
    const Mark *mark = &lane->marks.items[at];
    at += at + 1 < marks.end && mark[1].begin - time < time - mark->end;
    return item_of_mark(&view->window, lane, at);
}

Item neighbouring_mark(const View *view, const Lane *lane, Item item, bool forwards)
{
    size_t at = (size_t)(mark_of_item(&view->window, lane, item) - lane->marks.items);
    at = forwards ? at + 1 : at - 1;
    return at < lane->marks.count ? item_of_mark(&view->window, lane, at) : NO_ITEM;
}
