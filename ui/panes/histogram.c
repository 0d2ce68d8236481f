#include "histogram.h"

#include "ui/state/matching.h"
#include "ui/term/labels.h"

#include "gpugantt/report/reports.h"

static void forget(void *state)
{
    Histogram *histogram = state;
    data_forget(&histogram->data);
    histogram->cursor_follows_selection = true;
}

static int figure_rows(Pair pair, Rect area)
{
    enum { LEAST_BAR_ROWS = 4, ROOMY_BAR_ROWS = 12, ROOMY_COLUMNS = 90 };
    int samples = pair.lower ? 2 : 1;
    if (!pair.lower && area.height >= ROOMY_BAR_ROWS + 2 && area.width < ROOMY_COLUMNS)
        return 2;
    return area.height >= LEAST_BAR_ROWS + samples ? samples : 0;
}

static size_t entry_rows(Pair pair, Rect area)
{
    size_t beside = (size_t)MAX(area.width / entry_width(pair), 1);
    return MAX((ENTRY_COUNT + beside - 1) / beside, (size_t)MIN(area.height, ENTRY_COUNT));
}

static void prepare(void *state, View *view, Rect area)
{
    Histogram *histogram = state;
    HistogramData *data = &histogram->data;
    histogram->cursor_follows_selection |= histogram->stamps.selection != view->stamps.selection ||
                                           histogram->stamps.matches != view->stamps.matches ||
                                           !data->is_ready || data->measure != listed_measure(view);
    histogram->stamps = view->stamps;
    data_keep_up(data, view);
    Pair pair = data_pair(data, view);
    histogram->buckets.count = 0;
    if (pair.upper->values.count == 0)
        return;
    histogram->buckets =
        buckets_for(pair.upper->kind, &pair.upper->values, pair.lower ? &pair.lower->values : NULL,
                    (size_t)MAX(area.height - figure_rows(pair, area), 1), view->choices.scale);
    int64_t value = selected_row(view) == NONE || data->measure == NONE
                        ? UNKNOWN
                        : row_value(listed_rows(view), selected_row(view), data->measure);
    if (known(value) && (histogram->cursor_follows_selection || view->arrangement.focus != PANE_HISTOGRAM))
        histogram->scroll.cursor = bucket_of(&histogram->buckets, value);
    histogram->cursor_follows_selection = false;
    histogram->scroll.cursor = MIN(histogram->scroll.cursor, histogram->buckets.count - 1);
}

static void draw(void *state, View *view, Rect area)
{
    Histogram *histogram = state;
    Pair pair = data_pair(&histogram->data, view);
    if (histogram->buckets.count == 0) {
        draw_lack_of_values(view, area, histogram->data.is_ready);
        return;
    }
    if (histogram->shows_table) {
        size_t rows = entry_rows(pair, area);
        histogram->table_scroll.cursor =
            MIN(histogram->table_scroll.cursor, rows - MIN(rows, (size_t)area.height));
        draw_entries(area, pair, rows, histogram->table_scroll.cursor);
        return;
    }
    bool is_focused = view->arrangement.focus == PANE_HISTOGRAM;
    bool has_own = selected_row(view) != NONE && !view->is_on_heading;
    draw_buckets(area, pair, &histogram->buckets,
                 (BarCursor){is_focused || has_own ? histogram->scroll.cursor : SIZE_MAX,
                             is_focused ? A_REVERSE : A_BOLD, has_own ? INK_DEFAULT : INK_ACCENT});
    int rows = figure_rows(pair, area);
    draw_figures((Rect){area.y + area.height - rows, area.x, rows, area.width}, pair);
}

static Interval cursor_bucket(const Histogram *histogram)
{
    return (Interval){histogram->buckets.edges[histogram->scroll.cursor],
                      histogram->buckets.edges[histogram->scroll.cursor + 1]};
}

static void select_slowest_in_bucket(Histogram *histogram, View *view)
{
    IndexVec slowest = {0};
    RowQuery query = {histogram->data.follower.scope, true, histogram->data.measure, cursor_bucket(histogram),
                      .only_largest = true};
    if (!shown_profile(&histogram->data, view) && view_query(view, query, &slowest) && slowest.count)
        view_select(view, (Item){.kind = view->choices.listed, .index = slowest.items[0]});
    histogram->stamps.selection = view->stamps.selection;
    VEC_FREE(slowest);
}

static void list_bucket(const Histogram *histogram, View *view)
{
    Bucket bucket = bucket_of_scope(view, histogram->data.follower.scope);
    bucket.measure = histogram->data.measure;
    bucket.values = cursor_bucket(histogram);
    view_set_bucket(view, bucket);
    view_open(view, PANE_TABLE);
    say(view, "The table lists this bucket's %ss. Esc lists all again.", row_noun(listed_rows(view).kind));
}

static bool handle(void *state, View *view, Action action, Rect area)
{
    Histogram *histogram = state;
    if (action != ACTION_OPEN && !action_scrolls(action))
        return false;
    prepare(histogram, view, area);
    if (histogram->shows_table)
        return scroll_by_action(&histogram->table_scroll, action,
                                entry_rows(data_pair(&histogram->data, view), area), area.height);
    if (histogram->buckets.count == 0)
        return false;
    if (scroll_by_action(&histogram->scroll, action, histogram->buckets.count, area.height))
        select_slowest_in_bucket(histogram, view);
    else if (!shown_profile(&histogram->data, view))
        list_bucket(histogram, view);
    return true;
}

static void click(void *state, View *view, Rect area, int row, int column)
{
    (void)column;
    Histogram *histogram = state;
    prepare(histogram, view, area);
    if (!histogram->shows_table && (size_t)row < histogram->buckets.count) {
        histogram->scroll.cursor = (size_t)row;
        select_slowest_in_bucket(histogram, view);
    }
}

/* Profiles may repeat each other's names, so their checkpoints go by number. */
static void next_measure(HistogramData *data, View *view)
{
    MeasureNames names = list_measures(view);
    if (shown_profile(data, view)) {
        data->checkpoint = (data->checkpoint + 1) % names.count;
        data_forget(data);
    } else if (names.count) {
        size_t at = 0;
        while (at + 1 < names.count && names.items[at] != data_measure_name(data, view))
            at++;
        data_choose(data, view, names.items[(at + 1) % names.count]);
    }
    VEC_FREE(names);
}

static void toggle_pin(HistogramData *data, View *view)
{
    if (data->pinned.name) {
        data_unpin(data);
        say(view, "The histogram is no longer pinned.");
        return;
    }
    data_keep_up(data, view);
    if (data_pair(data, view).upper->values.count == 0) {
        say(view, "There is no histogram to pin.");
        return;
    }
    data_pin(data, view);
    if (data->pinned.name)
        say(view, "Pinned %s. Move, filter or set a range to compare; O unpins.", data->pinned.name);
}

static void show_histogram(View *view)
{
    Arrangement *arrangement = &view->arrangement;
    arrangement->has_plot = false;
    arrangement->focus = arrangement->focus == PANE_PLOT ? PANE_HISTOGRAM : arrangement->focus;
}

static bool act(void *state, View *view, Action action)
{
    Histogram *histogram = state;
    HistogramData *data = &histogram->data;
    if (action == ACTION_MEASURE) {
        next_measure(data, view);
    } else if (action == ACTION_LOGARITHMIC && !view->arrangement.has_plot) {
        bool is_logarithmic = view->choices.scale ? view->choices.scale == SCALE_LOGARITHMIC
                                                  : histogram->buckets.is_logarithmic;
        view->choices.scale = is_logarithmic ? SCALE_LINEAR : SCALE_LOGARITHMIC;
    } else if (action == ACTION_PERCENTILES) {
        histogram->shows_table = !histogram->shows_table || view->arrangement.has_plot;
        show_histogram(view);
    } else if (action == ACTION_OVERLAY) {
        show_histogram(view);
        toggle_pin(data, view);
    } else if (action == ACTION_WIDEN) {
        view->choices.is_widened = !view->choices.is_widened;
        view->is_on_heading = false;
        view->stamps.selection++;
    } else if (action == ACTION_FLAT && shown_profile(data, view)) {
        data->per_stage = !data->per_stage;
        data_forget(data);
    } else {
        return false;
    }
    histogram->cursor_follows_selection = true;
    return true;
}

/* nvgpu's table of each type or group, as `stats` writes it. */
static void copy(void *state, View *view, Rect area, Output *output)
{
    (void)area;
    const HistogramData *data = &((Histogram *)state)->data;
    StatsOptions options = {.measure = data_measure_name(data, view), .per_stage = data->per_stage};
    Listing listing = view_listing(view);
    if (listing.grouping)
        grouping_parse(listed_rows(view).kind, listing.grouping, &options.grouping, &(Error){0});
    write_stats(output, view_matches(view, listing.kind), options);
}

/* Or nothing where there is no room, since a number that is cut would read as a smaller one. */
static PRINTF_LIKE(3, 4) void add_whole(Text *out, int room, const char *format, ...)
{
    size_t before = out->count;
    va_list arguments;
    va_start(arguments, format);
    text_vformat(out, format, arguments);
    va_end(arguments);
    if (string_columns(text_string(out)) > room)
        out->count = before;
}

enum { FRAME_COLUMNS = 3, LEAST_NAME_COLUMNS = 4 };

/* Each name keeps what sets it apart from the other. */
static void add_both_names(const HistogramData *data, View *view, int room, Text *out)
{
    Text own = {0};
    add_data_name(data, view, &own);
    const char *names[] = {text_string(&own), overlay_name(data, view)};
    Siblings siblings = {.numbers_differ = true};
    siblings_add(&siblings, names[0]);
    siblings_add(&siblings, names[1]);
    room -= string_columns(text_string(out)) + 4;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        text_format(out, " %s", glyph(i ? GLYPH_LOWER : GLYPH_UPPER));
        add_cut_name(out, names[i],
                     MAX(room - MIN(string_columns(names[!i]), (room + (int)i) / 2), LEAST_NAME_COLUMNS),
                     &siblings, glyph(GLYPH_ELLIPSIS));
    }
    VEC_FREE(siblings.labels);
    VEC_FREE(own);
}

/* A long name gives way to what follows it. */
static void title(void *state, View *view, Rect area, Text *out)
{
    enum { LEAST_WITH_SCALE = 10 };
    Histogram *histogram = state;
    const HistogramData *data = &histogram->data;
    Pair pair = data_pair(data, view);
    const Profile *profile = shown_profile(data, view);
    int room = area.width - FRAME_COLUMNS;
    bool is_logarithmic =
        histogram->buckets.count && histogram->buckets.is_logarithmic && !histogram->shows_table;
    if (pair.lower) {
        text_add(out, data_measure_name(data, view));
        add_whole(out, room - 2 * LEAST_WITH_SCALE, "%s", is_logarithmic ? ", log" : "");
        text_add(out, ":");
        add_both_names(data, view, room + 1, out);
        return;
    }
    Text name = {0};
    if (profile)
        text_add(&name, profile->name);
    else if (data->is_ready)
        add_scope_name(view, data->follower.scope, &name);
    int after_name = room - MIN(string_columns(text_string(&name)), LEAST_NAME_COLUMNS);
    Text rest = {0};
    if (*data_measure_name(data, view)) {
        text_format(&rest, ": %s", data_measure_name(data, view));
        add_whole(&rest, after_name, ", n=%zu", pair.upper->values.count);
    }
    text_add(&rest, !profile ? "" : data->per_stage ? ", per stage" : ", cumulative");
    add_whole(&rest,
              view->choices.scale ? after_name
                                  : room - MIN(string_columns(text_string(&name)), LEAST_WITH_SCALE),
              "%s", is_logarithmic ? ", log" : "");
    add_cut_name(out, text_string(&name), MAX(room - string_columns(text_string(&rest)), LEAST_NAME_COLUMNS),
                 &(Siblings){0}, glyph(GLYPH_ELLIPSIS));
    text_add(out, text_string(&rest));
    VEC_FREE(rest);
    VEC_FREE(name);
}

const PaneType histogram_pane = {.prepare = prepare,
                                 .draw = draw,
                                 .title = title,
                                 .handle = handle,
                                 .act = act,
                                 .click = click,
                                 .copy = copy,
                                 .forget = forget};
