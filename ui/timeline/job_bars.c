/*
 * One track of bars. Close up, a cell holds at most two things, split at an eighth: what it starts with and
 * what it ends with. Once most bars are thinner than a cell, it shows load and its main context instead.
 */
#include "job_bars.h"

#include "cells.h"
#include "ui/state/inks.h"
#include "ui/term/labels.h"

#include "gpugantt/analysis/compute.h"

typedef struct {
    Ink ink;
    Glyph fill;
} Look;

/* Close up: the visible bars, and the one after them. */
typedef struct {
    const Track *track;
    size_t first; /* its place in the track */
    VEC(Bar) bars;
} Closeup;

static Look look_of(const View *view, uint32_t index)
{
    const Job *job = &view->window.trace->jobs.items[index];
    Ink own = ink_of_job(view, index);
    if (index == job_in_hand(view))
        return (Look){INK_DEFAULT, job->first_slice == NONE ? GLYPH_LATENCY : GLYPH_SELECTED};
    if (map_get(&view->culprits, index, 0) != NONE)
        return (Look){own, GLYPH_CULPRIT};
    if (!view_matches(view, ITEM_JOB)->member.items[index])
        return (Look){INK_DIM, GLYPH_DIMMED};
    return (Look){own, job->first_slice == NONE ? GLYPH_LATENCY : GLYPH_BAR};
}

static void draw_fill(Rect line, int cell, Look look)
{
    /* A culprit keeps its colour, and is lit by a stripe in the text's. */
    bool striped = look.fill == GLYPH_CULPRIT && theme_has_color() && theme_has_unicode();
    draw_text(line, cell, striped ? ink_on(INK_DEFAULT, look.ink) : ink(look.ink),
              look.fill == GLYPH_BAR ? glyph_fill(look.ink) : glyph(look.fill));
}

static int eighths_into(Interval cell, Nanos time)
{
    int eighths = eighths_of(time - cell.begin, interval_length(cell));
    return CLAMP(eighths, 1, EIGHTHS - 1);
}

/* Either side may be NULL, for nothing. */
static void draw_split(const View *view, Rect line, int cell, const Bar *left, const Bar *right, int eighths)
{
    Look first = left ? look_of(view, left->job) : (Look){INK_DEFAULT, GLYPH_BAR};
    Look second = right ? look_of(view, right->job) : first;
    if (first.fill == GLYPH_DIMMED && second.fill == GLYPH_DIMMED) {
        draw_fill(line, cell, first);
    } else if (left && right && inks_look_alike(first.ink, second.ink)) {
        draw_text(line, cell, ink(first.ink), glyph(GLYPH_SEAM));
    } else if (!theme_has_unicode() || !theme_has_color()) {
        draw_fill(line, cell,
                  left && (!right || eighths >= EIGHTHS / 2 || second.fill == GLYPH_DIMMED) &&
                          first.fill != GLYPH_DIMMED
                      ? first
                      : second);
    } else if (!right || (left && second.fill == GLYPH_DIMMED)) {
        draw_text(line, cell, ink(first.ink), glyph_wide(eighths));
    } else if (left && first.fill != GLYPH_DIMMED && second.ink != INK_DEFAULT) {
        draw_text(line, cell, ink_on(first.ink, second.ink), glyph_wide(eighths));
    } else {
        /* There are no blocks from the right, and the text's colour cannot be a background: reverse it. */
        Ink behind = left && first.fill != GLYPH_DIMMED ? first.ink : INK_DEFAULT;
        draw_text(line, cell, ink_on(second.ink, behind) | A_REVERSE, glyph_wide(eighths));
    }
}

/* A bar that lies wholly within this cell has no other place to be seen: the most interesting such one. */
static const Bar *bar_inside(const View *view, const Bar *first, const Bar *last, Interval cell)
{
    const Bar *found = NULL;
    for (const Bar *bar = first; bar <= last; bar++)
        if (bar->begin >= cell.begin && bar->end <= cell.end &&
            (!found || bar->job == job_in_hand(view) ||
             (found->job != job_in_hand(view) && !view_matches(view, ITEM_JOB)->member.items[found->job])))
            found = bar;
    return found;
}

/* Returns the bar that fills the whole cell, if one does. */
static const Bar *draw_close_cell(const View *view, Rect line, int index, const Closeup *closeup)
{
    Interval cell = viewport_cell(&view->choices.viewport, index);
    BarRange bars = track_within(closeup->track, cell);
    if (bars.first == bars.end || !closeup->bars.count)
        return NULL;
    const Bar *first = &closeup->bars.items[bars.first - closeup->first];
    const Bar *last = first + (bars.end - 1 - bars.first);
    if (first->begin <= cell.begin && first->end >= cell.end) {
        bool touches_twin = first->end == cell.end && last < &VEC_LAST(closeup->bars) &&
                            first[1].begin == cell.end &&
                            inks_look_alike(look_of(view, first->job).ink, look_of(view, first[1].job).ink);
        if (touches_twin)
            draw_split(view, line, index, first, first + 1, EIGHTHS - 1);
        else
            draw_fill(line, index, look_of(view, first->job));
        return touches_twin ? NULL : first;
    }
    const Bar *inside = bar_inside(view, first, last, cell);
    const Bar *left = first->begin < cell.begin ? first : NULL;
    const Bar *right = last->end > cell.end ? last : NULL;
    if (inside && left && !right)
        draw_split(view, line, index, left, inside, MIN(eighths_into(cell, inside->begin), EIGHTHS - 2));
    else if (inside)
        draw_split(
            view, line, index, inside, right,
            MAX(right ? eighths_into(cell, right->begin) : eighths_into(cell, cell.begin + bars.covered), 2));
    else if (left && right && right->begin - left->end > interval_length(cell) / 2)
        draw_split(view, line, index, left, NULL, eighths_into(cell, left->end));
    else
        draw_split(view, line, index, left, right, eighths_into(cell, left ? left->end : last->begin));
    return NULL;
}

static const char *name_of(const View *view, const Bar *bar)
{
    const Trace *trace = view->window.trace;
    const Job *job = &trace->jobs.items[bar->job];
    return view->choices.by_context || is_stream_job(trace, bar->job) ? type_name(trace, job->type)
                                                                      : job_owner(trace, job);
}

static void draw_label(const View *view, Rect line, const Bar *bar, const Siblings *names, int from, int to)
{
    const Job *job = &view->window.trace->jobs.items[bar->job];
    Look look = look_of(view, bar->job);
    /* With no colour, a label leaves a cell of the fill that tells its context. */
    to -= !theme_has_color() && bar->job != job_in_hand(view);
    if (to - from < LEAST_LABEL_CELLS || look.fill == GLYPH_DIMMED)
        return;
    Text label = {0};
    text_add(&label, is_marked(view, job_item(bar->job)) ? "*" : "");
    add_cut_label(&label, name_of(view, bar), to - from - (int)label.count, names, glyph(GLYPH_ELLIPSIS));
    if (string_columns(text_string(&label)) + 16 <= to - from)
        text_format(
            &label, " %s",
            duration_label(job->first_slice == NONE ? job_duration(job) : bar->end - bar->begin).text);
    /* Latency must not look like a solid bar of GPU time. */
    attr_t style = look.fill == GLYPH_LATENCY ? A_UNDERLINE : label_on(look.ink);
    draw_text(line, from, style | (look.fill == GLYPH_CULPRIT ? A_UNDERLINE : 0), text_string(&label));
    VEC_FREE(label);
}

static void draw_load_cell(const View *view, Rect line, int index, const Track *track)
{
    Interval cell = viewport_cell(&view->choices.viewport, index);
    BarRange bars = track_within(track, cell);
    if (bars.first == bars.end)
        return;
    uint32_t main = track_main_job(track, view_matches(view, ITEM_JOB), bars, cell);
    Ink main_ink = view_matches(view, ITEM_JOB)->member.items[main] ? ink_of_job(view, main) : INK_DIM;
    int eighths = eighths_of(bars.covered, interval_length(cell));
    /* A job that fills a cell can be told apart even among a crowd. */
    if (bars.end - bars.first == 1 && eighths == EIGHTHS && look_of(view, main).fill != GLYPH_LATENCY &&
        (main == job_in_hand(view) || look_of(view, main).fill == GLYPH_CULPRIT))
        draw_fill(line, index, look_of(view, main));
    else
        draw_text(line, index, ink(main_ink), glyph_high(MAX(eighths, 1)));
}

void draw_track(const View *view, Rect line, const Track *track)
{
    const Viewport *viewport = &view->choices.viewport;
    BarRange visible = track_within(track, viewport_visible(viewport));
    Nanos count = (Nanos)(visible.end - visible.first);
    bool crowded = count > viewport->cells / 2 && visible.covered / count < viewport->step;
    Siblings names = {.numbers_differ = true};
    Closeup closeup = {.track = track, .first = visible.first};
    for (size_t i = visible.first; !crowded && i <= visible.end && i < track->slices.count; i++) {
        VEC_PUSH(closeup.bars, track_bar(track, i));
        if (i < visible.end)
            siblings_add(&names, name_of(view, &VEC_LAST(closeup.bars)));
    }
    const Bar *filling = NULL;
    for (int cell = 0, since = 0; cell <= viewport->cells; cell++) {
        const Bar *bar = NULL;
        if (cell < viewport->cells && crowded)
            draw_load_cell(view, line, cell, track);
        else if (cell < viewport->cells)
            bar = draw_close_cell(view, line, cell, &closeup);
        if (bar == filling)
            continue;
        if (filling)
            draw_label(view, line, filling, &names, since, cell);
        filling = bar;
        since = cell;
    }
    VEC_FREE(closeup.bars);
    VEC_FREE(names.labels);
}
