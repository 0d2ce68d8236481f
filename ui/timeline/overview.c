#include "overview.h"

#include "cells.h"

enum { LEAST_TICK_CELLS = 12 };

static void draw_ticks(const Viewport *viewport, Nanos origin, Rect line)
{
    Nanos spacing = 1;
    int decimals = 9;
    for (int rung = 0; spacing / LEAST_TICK_CELLS < viewport->step && spacing < TIME_LIMIT / 3; rung++) {
        spacing = rung % 3 == 1 ? spacing / 2 * 5 : spacing * 2;
        decimals -= rung % 3 == 2 && decimals > 0;
    }
    Interval visible = viewport_visible(viewport);
    const char *unit = " s";
    for (Nanos tick = (visible.begin - origin + spacing - 1) / spacing * spacing; tick < visible.end - origin;
         tick += spacing, unit = "") {
        int cell = viewport_cell_of(viewport, origin + tick);
        Label label = seconds_label(tick, decimals);
        bool fits = cell + 1 + (int)(strlen(label.text) + strlen(unit)) <= line.width;
        draw_format(line, cell, ink(INK_DIM), "%s%s%s", glyph(GLYPH_TICK), fits ? label.text : "",
                    fits ? unit : "");
    }
}

void draw_axis(const View *view, Rect labels, Rect line)
{
    const Choices *choices = &view->choices;
    const Viewport *viewport = &choices->viewport;
    draw_coverage(view, line, &view->window.trace->lost, ink(INK_ALERT), GLYPH_LOST);
    draw_ticks(viewport, view->window.origin, line);
    Label length = duration_label(interval_length(viewport_visible(viewport)));
    draw_format(labels, MAX(labels.width - 2 - (int)strlen(length.text), 0),
                view->arrangement.focus == PANE_TIMELINE ? A_REVERSE | A_BOLD : ink(INK_DIM), " %s ",
                length.text);
    if (choices->stretch != STRETCH_NONE)
        highlight_stretch(view, line, choices_stretch(choices));
    else if (choices_have_range(choices))
        highlight_stretch(view, line, choices->range);
    if (choices->point.begin == choices->point.end && view->selected.kind != ITEM_NONE &&
        choices->point.begin != choices->selected.when.begin)
        draw_text(line, viewport_cell_of(viewport, choices->point.begin), A_BOLD, glyph(GLYPH_OPEN));
}

static Nanos busiest_block(const Window *window, Interval when)
{
    Nanos busiest = 0;
    VEC_EACH(const TrackGroup, group, window->tracks[0].groups)
        busiest = MAX(busiest, track_within(&group->tracks[0], when).covered);
    return busiest;
}

static Nanos all_cpus(const Window *window, Interval when)
{
    Nanos busy = 0;
    for (uint32_t cpu = 0; cpu < window->schedule->cpus.count; cpu++)
        busy = saturating_add(busy, cpu_times(window->schedule, (int32_t)cpu, when).busy);
    return busy;
}

/* The busiest block's load; or where there are no jobs, the CPUs' against its peak. */
static void measure_load(Overview *overview, const Window *window, const Viewport *whole)
{
    bool has_jobs = window->trace->jobs.count > 0;
    overview->full = has_jobs ? whole->step : 1;
    for (int cell = 0; cell < whole->cells; cell++) {
        Interval when = viewport_cell(whole, cell);
        Nanos load = has_jobs ? busiest_block(window, when) : all_cpus(window, when);
        overview->cells.items[cell].value = load ? load : UNKNOWN;
        overview->full = MAX(overview->full, load);
    }
}

/* A cell is as high as its longest interval, up to four targets, or twice the median if that is more. */
static void measure_frame_times(Overview *overview, const Frames *frames, const Viewport *whole)
{
    enum { TARGETS_SHOWN = 4 };
    const FrameSeries *series = &frames->series.items[overview->series];
    overview->full = MAX(scale(MAX(series->target, series->period / 2), TARGETS_SHOWN, 1), 1);
    for (uint32_t i = 0; series->is_steps && i < series->count; i++) /* which have no target */
        overview->full =
            MAX(i ? overview->full : 1, interval_length(frames->frames.items[series->first + i].when));
    VEC_EACH(OverviewCell, cell, overview->cells)
        cell->value = UNKNOWN;
    for (const Frame *frame = &frames->frames.items[series->first];
         frame < &frames->frames.items[series->first + series->count]; frame++) {
        /* A first frame has no interval, but a late one must not be drawn as short. */
        bool by_duration = series->is_steps || (frame->late && !known(frame->interval));
        Nanos time = by_duration ? interval_length(frame->when) : frame->interval;
        bool counts = known(time) && (series->is_steps || !frame->follows_pause);
        int last = MIN(viewport_cell_of(whole, frame->when.end), whole->cells - 1);
        int first = MAX(viewport_cell_of(whole, counts ? frame->when.end - time : frame->when.begin), 0);
        for (int cell = first + (first < last); cell <= last; cell++) {
            OverviewCell *shown = &overview->cells.items[cell];
            *shown = (OverviewCell){MAX(shown->value, counts ? time : 0), shown->is_late || frame->late};
        }
    }
}

/* The selected frame's, else the foremost if it is really of frames. */
static uint32_t series_to_graph(const View *view)
{
    const Frames *frames = window_frames(&view->window);
    if (view->selected.kind == ITEM_FRAME)
        return frame_of(&view->window, view->selected)->series;
    return frames->series.count && !frames->series.items[0].is_minor &&
                   frames->series.items[0].evidence != EVIDENCE_VBLANKS
               ? 0
               : NONE;
}

static void keep_up(Overview *overview, const View *view, const Viewport *whole)
{
    if (overview->cells.count == (size_t)whole->cells && overview->series == series_to_graph(view))
        return;
    overview->series = series_to_graph(view);
    overview->cells.count = 0;
    VEC_COVER(overview->cells, whole->cells - 1);
    if (overview->series == NONE)
        measure_load(overview, &view->window, whole);
    else
        measure_frame_times(overview, window_frames(&view->window), whole);
}

int graph_rows_wanted(const View *view)
{
    enum { TALL_SCREEN = 44, TALL_GRAPH = 3 };
    int wanted = view->choices.sizes.graph;
    return wanted                                                  ? MIN(wanted, LINES)
           : LINES >= TALL_SCREEN && series_to_graph(view) != NONE ? TALL_GRAPH
                                                                   : 1;
}

/* The rows above the last have the values at their tops beside them. */
static void draw_scale(const Overview *overview, Rect labels)
{
    for (int row = 0; row + 1 < labels.height; row++) {
        Nanos top = scale(overview->full, (uint64_t)(labels.height - row), (uint64_t)labels.height);
        if (overview->series != NONE)
            draw_fitted(rect_row(labels, row), 0, 1 - labels.width, ink(INK_DIM), duration_label(top).text);
    }
}

void draw_overview(Overview *overview, View *view, Rect labels, Rect area)
{
    Viewport whole = viewport_of_whole(&view->choices.viewport);
    Interval visible = viewport_visible(&view->choices.viewport);
    int first = viewport_cell_of(&whole, visible.begin);
    int last = viewport_cell_of(&whole, visible.end - 1);
    keep_up(overview, view, &whole);
    for (int cell = 0; cell < whole.cells; cell++) {
        OverviewCell shown = overview->cells.items[cell];
        Ink colour = shown.is_late ? INK_ALERT : cell >= first && cell <= last ? INK_ACCENT : INK_DIM;
        int most = area.height * EIGHTHS;
        Nanos halves = scale(MIN(shown.value, overview->full), 2 * (uint64_t)most, (uint64_t)overview->full);
        int eighths = known(shown.value) ? (int)MAX((halves + 1) / 2, 1) : 0;
        bool is_lost = coverage_within(&view->window.trace->lost, viewport_cell(&whole, cell)) > 0;
        for (int row = 0; row < area.height; row++)
            draw_text(rect_row(area, area.height - 1 - row), cell, ink(is_lost ? INK_ALERT : colour),
                      is_lost ? glyph(GLYPH_LOST) : glyph_high(eighths - row * EIGHTHS));
    }
    draw_scale(overview, labels);
    draw_text(rect_row(area, area.height - 1), first - 1, A_BOLD, "[");
    draw_text(rect_row(area, area.height - 1), last + 1, A_BOLD, "]");
}
