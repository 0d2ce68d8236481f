/* Everything on the timeline but the bars: the axis, the labels, the other lanes and the overview. */
#include "app.h"

#include "gpugantt/sort.h"

#include <math.h>

enum { LEAST_TICK_CELLS = 12, LOAD_WIDTH = 5, MOST_OVERVIEW_GROUPS = 32 };

static bool is_lost(const App *app, Interval cell)
{
    return coverage_within(&app->trace->lost, cell) > 0;
}

static void highlight(const App *app, Rect line, Interval when, attr_t style)
{
    int from = timeline_cell_of(&app->timeline, when.begin);
    restyle(line, from, timeline_cell_of(&app->timeline, when.end) - from + 1, style);
}

static void draw_axis(const App *app, Rect labels, Rect line)
{
    const Timeline *timeline = &app->timeline;
    Nanos origin = app->trace->span.begin;
    Nanos spacing = 1;
    int decimals = 9;
    for (int rung = 0; spacing / LEAST_TICK_CELLS < timeline->step && spacing < TIME_LIMIT / 3; rung++) {
        spacing = rung % 3 == 1 ? spacing / 2 * 5 : spacing * 2;
        decimals -= rung % 3 == 2 && decimals > 0;
    }
    Interval visible = timeline_visible(timeline);
    for (int cell = 0; cell < timeline->cells; cell++)
        if (is_lost(app, timeline_cell(timeline, cell)))
            draw_text(line, cell, ink(INK_ALERT), glyph(GLYPH_LOST));
    const char *unit = " s";
    for (Nanos tick = (visible.begin - origin + spacing - 1) / spacing * spacing; tick < visible.end - origin;
         tick += spacing, unit = "") {
        int cell = timeline_cell_of(timeline, origin + tick);
        Label label = seconds_label(tick, decimals);
        bool fits = cell + 1 + (int)(strlen(label.text) + strlen(unit)) <= line.width;
        draw_format(line, cell, ink(INK_DIM), "%s%s%s", glyph(GLYPH_TICK), fits ? label.text : "",
                    fits ? unit : "");
    }
    draw_fitted(labels, 0, -labels.width, app->focus == PANE_TIMELINE ? A_REVERSE | A_BOLD : ink(INK_DIM),
                intern_format(app->trace->strings, " %s ", duration_label(interval_length(visible)).text));
    if (app->choosing_range || app->measuring)
        highlight(app, line,
                  app->measuring ? (Interval){MIN(app->anchor.begin, app->point.begin),
                                              MAX(app->anchor.begin, app->point.begin)}
                                 : pending_range(app),
                  A_REVERSE);
    else if (app_has_range(app))
        highlight(app, line, app->selection.range, A_REVERSE);
    if (app->point.begin == app->point.end && app->job != NONE)
        draw_text(line, timeline_cell_of(timeline, app->point.begin), A_BOLD, glyph(GLYPH_OPEN));
}

static void draw_lost_cells(const App *app, Rect line)
{
    for (int cell = 0; app->trace->lost.count && cell < app->timeline.cells; cell++)
        if (is_lost(app, timeline_cell(&app->timeline, cell)))
            draw_text(line, cell, ink(INK_DIM), glyph(GLYPH_LOST));
}

/* The mean number waiting in each cell, rounded up: an eighth for each job, until that would not fit. */
static void draw_waiting(const App *app, Rect labels, Rect line, const TrackGroup *group)
{
    const Timeline *timeline = &app->timeline;
    Nanos *depths = allocate((size_t)timeline->cells, sizeof *depths);
    Nanos deepest = 0;
    for (int cell = 0; cell < timeline->cells; cell++) {
        depths[cell] =
            (group_waiting(group, timeline_cell(timeline, cell)) + timeline->step - 1) / timeline->step;
        deepest = MAX(deepest, depths[cell]);
    }
    for (int cell = 0; cell < timeline->cells; cell++)
        if (depths[cell])
            draw_text(line, cell, ink(INK_DIM),
                      glyph_high((int)MAX(scale(depths[cell], EIGHTHS, (uint64_t)MAX(deepest, EIGHTHS)), 1)));
    draw_fitted(labels, 2, labels.width - 2, ink(INK_DIM), "waiting");
    draw_fitted(labels, labels.width - LOAD_WIDTH + 1, -(LOAD_WIDTH - 2), ink(INK_DIM),
                deepest < 1000 ? count_label((uint64_t)deepest).text : "1k+");
    free(depths);
}

/* The marks that touch a cell. */
static BarRange marks_within(const Lane *lane, Interval cell)
{
    BarRange marks = {VEC_COUNT_BELOW(lane->marks, cell.begin), VEC_COUNT_BELOW(lane->marks, cell.end), 0};
    marks.first -= marks.first > 0 && lane->marks.items[marks.first - 1].end > cell.begin;
    return marks;
}

static void draw_counter(const App *app, Rect labels, Rect line, const Lane *lane)
{
    enum { MOST_SAMPLES = 8, TALLEST = EIGHTHS - 1 }; /* which keeps neighbouring lanes apart */
    for (int cell = 0; cell < app->timeline.cells; cell++) {
        BarRange marks = marks_within(lane, timeline_cell(&app->timeline, cell));
        double sum = 0;
        size_t samples = MIN(marks.end - marks.first, MOST_SAMPLES);
        for (size_t i = 0; i < samples; i++)
            sum += lane->marks.items[marks.first + (marks.end - marks.first) * i / samples].value;
        double full = strcmp(lane->unit, "%") == 0 ? 100 : lane->peak;
        if (sum > 0)
            draw_text(line, cell, ink(INK_ACCENT),
                      glyph_high((int)fmin(ceil(TALLEST * sum / (double)samples / full - 0.01), TALLEST)));
    }
    size_t begun = VEC_COUNT_BELOW(lane->marks, app->point.begin + interval_length(app->point) / 2 + 1);
    Text value = {0};
    if (begun)
        text_format(&value, " %.4g%s", round(lane->marks.items[begun - 1].value), lane->unit);
    int width = MIN(string_columns(text_string(&value)), labels.width / 2);
    draw_fitted(labels, labels.width - 1 - width, -width, ink(INK_DIM), value.items);
    VEC_FREE(value);
}

static bool ends_late_frame(const App *app, Nanos time)
{
    size_t begun = VEC_COUNT_BELOW(app->frames.frames, time);
    return begun && app->frames.frames.items[begun - 1].when.end == time &&
           app->frames.frames.items[begun - 1].late;
}

static void draw_marks(const App *app, Rect line, const Lane *lane)
{
    const Timeline *timeline = &app->timeline;
    Ink tint = lane->kind == LANE_FENCE_WAIT ? INK_ALERT : INK_DIM;
    for (int cell = 0; cell < timeline->cells;) {
        BarRange marks = marks_within(lane, timeline_cell(timeline, cell));
        if (marks.first == marks.end) {
            cell++;
            continue;
        }
        const Mark *mark = &lane->marks.items[marks.end - 1];
        bool is_span = mark->end > mark->begin;
        int next =
            marks.end < lane->marks.count ? timeline_cell_of(timeline, mark[1].begin) : timeline->cells;
        int end = CLAMP(is_span ? timeline_cell_of(timeline, mark->end - 1) + 1 : next, cell + 1, next);
        Rect own = {line.y, line.x, 1, end};
        if (lane->kind == LANE_VBLANK)
            draw_text(own, cell, ends_late_frame(app, mark->begin) ? ink(INK_ALERT) | A_BOLD : ink(INK_DIM),
                      glyph(ends_late_frame(app, mark->begin) ? GLYPH_INSTANT : GLYPH_DIVIDER));
        else if (!is_span)
            draw_text(own, draw_text(own, cell, ink(INK_ACCENT), glyph(GLYPH_INSTANT)), ink(INK_DIM),
                      end - cell > 4 ? mark->label : "");
        else if (end - cell < 3)
            draw_repeated(own, cell, end - cell, ink(tint),
                          theme_has_unicode() ? glyph_high(EIGHTHS / 2) : "=");
        else
            draw_repeated(own, draw_text(own, cell, label_on(tint), mark->label), end - cell, label_on(tint),
                          " ");
        cell = end;
    }
}

static void draw_group_label(App *app, Rect labels, LaneRow row, attr_t style)
{
    const TrackGroup *group = &timeline_tracks(app)->groups.items[row.index];
    const Trace *trace = app->trace;
    const Coverage *busy =
        app->timeline.by_context ? &group->context_busy : &trace->blocks.items[group->owner].busy;
    Interval visible = timeline_visible(&app->timeline);
    Label load = percent_label(busy->count ? trace_observed_busy(trace, busy, visible) : UNKNOWN,
                               trace_observed(trace, visible));
    draw_fitted(labels, 1, labels.width - LOAD_WIDTH - 1, style, row_name(app, row));
    draw_fitted(labels, labels.width - LOAD_WIDTH, -(LOAD_WIDTH - 1), A_NORMAL,
                *load.text == '<'              ? "0%"
                : !busy->count && group->depth ? "lat."
                                               : load.text);
}

static void draw_row(App *app, Rect labels, Rect line, size_t index)
{
    const Timeline *timeline = &app->timeline;
    LaneRow row = timeline->rows.items[index];
    bool is_current = index == timeline->scroll.cursor && app->focus == PANE_TIMELINE;
    if (row.kind == ROW_LANE) {
        const Lane *lane = &app->trace->lanes.items[row.index];
        const LaneRow *above = index > timeline->scroll.top ? &timeline->rows.items[index - 1] : NULL;
        bool continues = above && above->kind == ROW_LANE && row_name(app, *above) == row_name(app, row);
        draw_fitted(labels, 1, labels.width - 2, ink(INK_DIM), continues ? "" : row_name(app, row));
        if (lane->unit)
            draw_counter(app, labels, line, lane);
        else
            draw_marks(app, line, lane);
    } else if (row.kind == ROW_WAITING) {
        draw_waiting(app, labels, line, &timeline_tracks(app)->groups.items[row.index]);
    } else {
        if (row.track == 0 || index == timeline->scroll.top)
            draw_group_label(app, labels, row, A_BOLD);
        draw_lost_cells(app, line);
        draw_track(app, line, &timeline_tracks(app)->groups.items[row.index].tracks[row.track]);
    }
    if (is_current)
        draw_text(labels, 0, A_BOLD, glyph(GLYPH_CLOSED));
}

static void draw_stretch(const App *app, Rect line, Interval when, attr_t style, const char *fill)
{
    int from = MAX(timeline_cell_of(&app->timeline, when.begin), 0);
    draw_repeated(line, from, timeline_cell_of(&app->timeline, MAX(when.end - 1, when.begin)) - from + 1,
                  style, fill);
}

static void draw_selected_job(const App *app, Rect labels, Rect line)
{
    const Timeline *timeline = &app->timeline;
    const Job *job = &app->trace->jobs.items[app->job];
    Interval life = job_life(job);
    attr_t style = ink(ink_of_context(app, job->context));
    draw_format(labels, 1, A_BOLD, "job %lu", (unsigned long)app->job + 1);
    draw_stretch(app, line, life, style, glyph(job->flags & JOB_LATENCY ? GLYPH_LATENCY : GLYPH_WAIT));
    EACH_SLICE(slice, app->trace, job) {
        if (slice->end >= timeline->start)
            draw_stretch(app, line, (Interval){slice->begin, slice->end}, style,
                         theme_has_unicode() ? glyph(GLYPH_SELECTED) : glyph(GLYPH_BAR));
        life.end = MAX(life.end, slice->end);
    }
    int first = timeline_cell_of(timeline, life.begin);
    int last = timeline_cell_of(timeline, MAX(life.end - 1, life.begin));
    draw_text(line, last < 0 ? 0 : first - 1, A_BOLD, glyph(last < 0 ? GLYPH_LEFT : GLYPH_STARTS));
    if (first >= timeline->cells)
        draw_text(line, timeline->cells - 1, A_BOLD, glyph(GLYPH_CLOSED));
    else if (last >= 0)
        draw_text(line, last + 1, A_BOLD, known(job->end) ? glyph(GLYPH_ENDS) : "?");
}

/* The whole trace: its busiest lane's load, with the visible part in brackets. */
static void draw_overview(const App *app, Rect labels, Rect line)
{
    const Timeline *timeline = &app->timeline;
    const Tracks *tracks = &timeline->tracks[0];
    Timeline whole = {.start = app->trace->span.begin,
                      .step = interval_length(app->trace->span) / timeline->cells + 1,
                      .cells = timeline->cells};
    Interval visible = timeline_visible(timeline);
    int first = timeline_cell_of(&whole, visible.begin);
    int last = timeline_cell_of(&whole, visible.end - 1);
    for (int cell = 0; cell < whole.cells; cell++) {
        Interval when = timeline_cell(&whole, cell);
        Nanos busiest = 0;
        for (size_t i = 0; i < MIN(tracks->groups.count, MOST_OVERVIEW_GROUPS); i++)
            busiest = MAX(busiest, track_within(&tracks->groups.items[i].tracks[0], when).covered);
        int eighths = (int)scale(busiest, EIGHTHS - 1, (uint64_t)whole.step) + (busiest > 0);
        bool lost = is_lost(app, when);
        draw_text(line, cell,
                  ink(lost                            ? INK_ALERT
                      : cell >= first && cell <= last ? INK_ACCENT
                                                      : INK_DIM),
                  lost ? glyph(GLYPH_LOST) : glyph_high(eighths));
    }
    draw_text(line, first - 1, A_BOLD, "[");
    draw_text(line, last + 1, A_BOLD, "]");
    size_t below = timeline->rows.count -
                   MIN(timeline->rows.count,
                       timeline->scroll.top + (size_t)(line.y - app->layout.panes[PANE_TIMELINE].y - 2));
    if (below || timeline->scroll.top)
        draw_format(labels, 1, ink(INK_ACCENT), "%s %zu more", glyph(below ? GLYPH_OPEN : GLYPH_ASCENDING),
                    below ? below : timeline->scroll.top);
    else
        draw_text(labels, 1, ink(INK_DIM), "whole trace");
}

void timeline_draw(App *app, Rect area)
{
    Timeline *timeline = &app->timeline;
    Rect labels = {area.y, area.x, area.height, timeline->label_width};
    Rect plot = {area.y, area.x + labels.width, area.height, timeline->cells};
    int lanes = area.height - TIMELINE_FIXED_ROWS;
    scroll_into_view(&timeline->scroll, timeline->rows.count, lanes);
    draw_axis(app, rect_row(labels, 0), rect_row(plot, 0));
    for (int row = 0; row < lanes && timeline->scroll.top + (size_t)row < timeline->rows.count; row++)
        draw_row(app, rect_row(labels, row + 1), rect_row(plot, row + 1), timeline->scroll.top + (size_t)row);
    if (app->job != NONE)
        draw_selected_job(app, rect_row(labels, lanes + 1), rect_row(plot, lanes + 1));
    draw_overview(app, rect_row(labels, lanes + 2), rect_row(plot, lanes + 2));
}
