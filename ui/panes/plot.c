#include "plot.h"

#include "distribution.h"
#include "ui/state/matching.h"
#include "ui/term/labels.h"

#include <math.h>

enum { DOTS_ACROSS = 2, DOTS_DOWN = 4, AXIS_COLUMNS = 8, NAME_COLUMNS = 4 };

static void points_free(Points *points)
{
    VEC_FREE(points->dots);
    VEC_FREE(points->worst);
}

static void forget(void *state)
{
    Plot *plot = state;
    points_free(&plot->points);
    plot->is_ready = plot->follower.has_scope = false;
}

static int dot_across(const Points *points, Nanos time)
{
    int64_t dots = (int64_t)points->request.columns * DOTS_ACROSS;
    int64_t dot =
        scale(time - points->when.begin, (uint64_t)dots, (uint64_t)interval_length(points->when) + 1);
    return (int)CLAMP(dot, 0, dots - 1);
}

static long double height_of(const Points *points, int64_t value)
{
    long double number = number_of(points->kind, CLAMP(value, points->bottom, points->top));
    return points->is_logarithmic ? log((double)number) : number;
}

static int dot_down(const Points *points, int64_t value)
{
    int last = points->request.rows * DOTS_DOWN - 1;
    double share = (double)((points->top_height - height_of(points, value)) / points->height);
    return isfinite(share) ? (int)lround(share * last) : last / 2;
}

/* From zero, unless the values are so close that they would be one line. A long tail makes it logarithmic. */
static void choose_axis(Points *points, const Int64Vec *values)
{
    enum { LONG_TAIL = 10 };
    int64_t least = INT64_MAX;
    int64_t least_above_zero = INT64_MAX;
    VEC_EACH(const int64_t, value, *values) {
        least = MIN(least, *value);
        least_above_zero = *value > 0 ? MIN(least_above_zero, *value) : least_above_zero;
    }
    points->top = points->figures.max;
    long double top = number_of(points->kind, points->top);
    bool has_long_tail =
        points->figures.p50 > 0 && top > LONG_TAIL * number_of(points->kind, points->figures.p50);
    points->is_logarithmic =
        least >= 0 && points->top > 0 &&
        (points->request.scale ? points->request.scale == SCALE_LOGARITHMIC : has_long_tail);
    points->bottom = points->is_logarithmic                                  ? least_above_zero
                     : least < 0 || 2 * number_of(points->kind, least) > top ? least
                                                                             : 0;
    points->top_height = height_of(points, points->top);
    points->height = points->top_height - height_of(points, points->bottom);
}

static void add_dot(Points *points, Nanos time, int64_t value)
{
    static const uint8_t bits[DOTS_DOWN][DOTS_ACROSS] = {
        {0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}};
    int across = dot_across(points, time);
    int down = dot_down(points, value);
    points->dots.items[down / DOTS_DOWN * points->request.columns + across / DOTS_ACROSS] |=
        bits[down % DOTS_DOWN][across % DOTS_ACROSS];
}

static void place_points(Workspace *workspace, void *work)
{
    Points *points = work;
    PlotRequest request = points->request;
    Rows rows = rows_in(workspace->analysis, request.scope.listing.kind);
    IndexVec members = {0};
    Int64Vec values = {0};
    rows_of_scope(workspace, request.scope, &members);
    points->kind = rows.kind->columns[request.measure].kind;
    VEC_COVER(values, members.count);
    rows_read(rows, FACET_VALUE, request.measure, members.items, members.count, values.items);
    values.count = 0;
    for (size_t i = 0; i < members.count; i++) {
        members.items[values.count] = members.items[i];
        values.items[values.count] = values.items[i];
        values.count += known(values.items[i]);
    }
    points->figures = figures_of(points->kind, &values);
    if (values.count)
        choose_axis(points, &values);
    VEC_COVER(points->dots, (size_t)request.rows * (size_t)request.columns);
    Int64Vec largest = {0};
    for (int column = 0; column < request.columns; column++) {
        VEC_PUSH(points->worst, NONE);
        VEC_PUSH(largest, UNKNOWN);
    }
    for (size_t i = 0; i < values.count && largest.count; i++) {
        Nanos time = rows.kind->when(rows.analysis, members.items[i]).begin;
        int column = dot_across(points, time) / DOTS_ACROSS;
        add_dot(points, time, values.items[i]);
        if (values.items[i] > largest.items[column]) {
            largest.items[column] = values.items[i];
            points->worst.items[column] = members.items[i];
        }
    }
    VEC_FREE(largest);
    VEC_FREE(values);
    VEC_FREE(members);
}

static void discard_points(void *work)
{
    points_free(work);
    free(work);
}

static Rect field_of(Rect area)
{
    return (Rect){area.y, area.x + AXIS_COLUMNS + 1, MAX(area.height - 1, 1),
                  MAX(area.width - AXIS_COLUMNS - 1 - NAME_COLUMNS, 1)};
}

static bool same_request(PlotRequest a, PlotRequest b)
{
    return same_scope(a.scope, b.scope) && a.measure == b.measure && a.scale == b.scale && a.rows == b.rows &&
           a.columns == b.columns;
}

static void prepare(void *state, View *view, Rect area)
{
    static const WorkType type = {"Plotting", place_points, discard_points};
    Plot *plot = state;
    if (plot->matches != view->stamps.matches)
        forget(plot);
    plot->matches = view->stamps.matches;
    if (listed_measure(view) == NONE || !follow_cursor(view, &plot->follower)) {
        forget(plot);
        return;
    }
    PlotRequest request = {plot->follower.scope, listed_measure(view), view->choices.scale,
                           field_of(area).height, field_of(area).width};
    if (plot->is_ready && same_request(request, plot->points.request))
        return;
    points_free(&plot->points);
    Points *points = allocate(1, sizeof *points);
    *points = (Points){request, .when = interval_overlap(view->choices.range, view->window.own)};
    plot->is_ready = window_work(&view->window, &view->tasks, &type, points);
    if (plot->is_ready) {
        plot->points = *points;
        free(points);
    }
}

/* Where two share a row, the later stands. */
static void draw_levels(const Points *points, Rect area)
{
    const struct {
        const char *name;
        int64_t value;
    } levels[] = {{"", points->bottom},
                  {"max", points->top},
                  {"p95", points->figures.p95},
                  {"p50", points->figures.p50},
                  {"p99", points->figures.p99}};
    Rect field = field_of(area);
    int median_row = dot_down(points, points->figures.p50) / DOTS_DOWN;
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        int row = dot_down(points, levels[i].value) / DOTS_DOWN;
        bool is_percentile = *levels[i].name == 'p';
        if (i + 1 == COUNT_OF(levels) && row == median_row)
            continue;
        Rect line = rect_row(area, row);
        draw_repeated(line, 0, line.width, A_NORMAL, " ");
        draw_fitted(line, 0, -AXIS_COLUMNS, is_percentile ? A_NORMAL : ink(INK_DIM),
                    value_label(points->kind, levels[i].value).text);
        draw_repeated(rect_row(field, row), 0, is_percentile ? field.width : 0, ink(INK_DIM),
                      glyph(GLYPH_DASH));
        draw_text(line, area.width - NAME_COLUMNS + 1, is_percentile ? A_BOLD : ink(INK_DIM), levels[i].name);
    }
}

static void draw_dots(const Points *points, Rect field)
{
    enum { BRAILLE = 0x2800, UPPER_DOTS = 0x1b };
    Text cell = {0};
    for (int row = 0; row < field.height; row++)
        for (int column = 0; column < field.width; column++) {
            uint8_t dots = points->dots.items[row * field.width + column];
            cell.count = 0;
            text_add_code_point(&cell, theme_has_unicode()    ? BRAILLE + dots
                                       : !(dots & UPPER_DOTS) ? '.'
                                       : dots & ~UPPER_DOTS   ? ':'
                                                              : '\'');
            if (dots)
                draw_text(rect_row(field, row), column, ink(INK_ACCENT) | A_BOLD, text_string(&cell));
        }
    VEC_FREE(cell);
}

static void draw_times(const Points *points, const View *view, Rect line)
{
    int decimals = interval_length(points->when) < SECOND ? 3 : 1;
    Label end = seconds_label(points->when.end - view->window.origin, decimals);
    draw_format(line, 0, ink(INK_DIM), "%s s",
                seconds_label(points->when.begin - view->window.origin, decimals).text);
    draw_format(line, line.width - 2 - (int)strlen(end.text), ink(INK_DIM), "%s s", end.text);
}

static int column_of_row(const Points *points, const View *view, uint32_t row)
{
    Rows rows = listed_rows(view);
    return dot_across(points, rows.kind->when(rows.analysis, row).begin) / DOTS_ACROSS;
}

static void draw(void *state, View *view, Rect area)
{
    const Plot *plot = state;
    const Points *points = &plot->points;
    if (!plot->is_ready || points->figures.count == 0) {
        draw_lack_of_values(view, area, plot->is_ready || listed_measure(view) == NONE);
        return;
    }
    Rect field = field_of(area);
    draw_levels(points, area);
    draw_dots(points, field);
    draw_times(points, view, (Rect){field.y + field.height, field.x, area.height > 1, field.width});
    uint32_t row = view->is_on_heading && view->arrangement.focus != PANE_PLOT ? NONE : related_row(view);
    int64_t value = row == NONE ? UNKNOWN : row_value(listed_rows(view), row, points->request.measure);
    if (known(value))
        draw_text(rect_row(field, dot_down(points, value) / DOTS_DOWN), column_of_row(points, view, row),
                  view->arrangement.focus == PANE_PLOT ? A_REVERSE : A_BOLD, glyph(GLYPH_INSTANT));
}

/* The largest in the first column from there on that has any. */
static void select_from(const Points *points, View *view, int column, int direction)
{
    while (column >= 0 && column < points->request.columns && points->worst.items[column] == NONE)
        column += direction;
    if (column >= 0 && column < points->request.columns)
        view_select(view, (Item){.kind = view->choices.listed, .index = points->worst.items[column]});
}

static bool handle(void *state, View *view, Action action, Rect area)
{
    Plot *plot = state;
    bool goes_back = action == ACTION_UP || action == ACTION_PAN_LEFT || action == ACTION_LAST;
    if (!goes_back && action != ACTION_DOWN && action != ACTION_PAN_RIGHT && action != ACTION_FIRST)
        return false;
    prepare(plot, view, area);
    if (!plot->is_ready)
        return true;
    int direction = goes_back ? -1 : 1;
    bool starts_at_end = action == ACTION_FIRST || action == ACTION_LAST || related_row(view) == NONE;
    select_from(&plot->points, view,
                !starts_at_end ? column_of_row(&plot->points, view, related_row(view)) + direction
                : goes_back    ? plot->points.request.columns - 1
                               : 0,
                direction);
    return true;
}

static void click(void *state, View *view, Rect area, int row, int column)
{
    (void)row;
    Plot *plot = state;
    prepare(plot, view, area);
    if (plot->is_ready)
        select_from(&plot->points, view, MAX(area.x + column - field_of(area).x, 0), 1);
}

static bool act(void *state, View *view, Action action)
{
    const Plot *plot = state;
    Arrangement *arrangement = &view->arrangement;
    if (action == ACTION_LOGARITHMIC) {
        view->choices.scale =
            plot->is_ready && plot->points.is_logarithmic ? SCALE_LINEAR : SCALE_LOGARITHMIC;
    } else if (action == ACTION_PLOT && !window_has_rows(&view->window, view->choices.listed)) {
        say(view, "There are no rows with times to plot.");
    } else if (action == ACTION_PLOT) {
        bool is_at_side = arrangement->focus == PANE_HISTOGRAM || arrangement->focus == PANE_PLOT;
        arrangement->has_plot = !arrangement->has_plot || arrangement->lower != PANE_TABLE;
        if (arrangement->lower != PANE_TABLE)
            view_open(view, PANE_TABLE);
        else if (is_at_side ||
                 view->layout.panes[PANE_HISTOGRAM].height + view->layout.panes[PANE_PLOT].height == 0)
            arrangement->focus = arrangement->has_plot ? PANE_PLOT : PANE_HISTOGRAM;
    } else {
        return false;
    }
    return true;
}

static void title(void *state, View *view, Rect area, Text *out)
{
    const Plot *plot = state;
    if (!plot->is_ready) {
        text_add(out, "Over time");
        return;
    }
    Text name = {0};
    Text rest = {0};
    add_scope_name(view, plot->follower.scope, &name);
    text_format(&rest, ": %s over time%s", listed_rows(view).kind->columns[plot->points.request.measure].name,
                plot->points.is_logarithmic ? ", log" : "");
    add_cut_name(out, text_string(&name),
                 MAX(area.width - 3 - string_columns(text_string(&rest)), NAME_COLUMNS), &(Siblings){0},
                 glyph(GLYPH_ELLIPSIS));
    text_add(out, text_string(&rest));
    VEC_FREE(name);
    VEC_FREE(rest);
}

const PaneType plot_pane = {.prepare = prepare,
                            .draw = draw,
                            .title = title,
                            .handle = handle,
                            .act = act,
                            .click = click,
                            .forget = forget};
