/* The distribution of one measure over the selected job's type, or of one checkpoint of a profile. */
#include "app.h"

#include "gpugantt/diff.h"
#include "gpugantt/sort.h"

#include <math.h>

enum { EDGE_WIDTH = 8, ENTRY_WIDTH = 14, PERCENTILE_ENTRIES = 20, STATISTIC_ENTRIES = 6, MOST_BARS = 32 };
enum { ENTRY_COUNT = STATISTIC_ENTRIES + PERCENTILE_ENTRIES };

static const Profile *profile_of(const Trace *trace, size_t *checkpoint)
{
    VEC_EACH(const Profile, profile, trace->profiles) {
        if (*checkpoint < profile->checkpoints.count)
            return profile;
        *checkpoint -= profile->checkpoints.count;
    }
    return NULL;
}

const char *histogram_measure_name(const App *app)
{
    size_t checkpoint = app->histogram.checkpoint;
    const Profile *profile = app_shows_profile(app) ? profile_of(app->trace, &checkpoint) : NULL;
    return profile ? profile->checkpoints.items[checkpoint] : columns[app->histogram.measure].name;
}

static void gather_sorted(App *app, const Selection *selection, Int64Vec *values)
{
    const Histogram *histogram = &app->histogram;
    const Trace *trace = selection->analysis->trace;
    size_t checkpoint = histogram->checkpoint;
    const Profile *profile = app_shows_profile(app) ? profile_of(trace, &checkpoint) : NULL;
    uint32_t type =
        histogram->type == NONE ? NONE : type_named(trace, type_name(app->trace, histogram->type));
    values->count = 0;
    if (profile)
        gather_checkpoint(profile, checkpoint, histogram->per_stage, values);
    VEC_EACH(const uint32_t, job, selection->jobs) {
        int64_t value = trace->jobs.items[*job].type == type
                            ? column_value(selection->analysis, *job, histogram->measure)
                            : UNKNOWN;
        if (known(value))
            VEC_PUSH(*values, value);
    }
    sort_values(values->items, values->count);
}

static void free_series(Series *series)
{
    VEC_FREE(series->values);
    VEC_FREE(series->old_values);
}

void histogram_stop(Histogram *histogram)
{
    VEC_EACH(Series, series, histogram->series)
        free_series(series);
    VEC_FREE(histogram->series);
}

/* Kept for each type, since moving the selection goes back and forth between them. */
static const Series *current_series(App *app)
{
    Histogram *histogram = &app->histogram;
    if (histogram->stale)
        histogram_stop(histogram);
    histogram->stale = false;
    histogram->type = app->job == NONE ? NONE : app->trace->jobs.items[app->job].type;
    VEC_COVER(histogram->series, histogram->type + 1);
    Series *series = &histogram->series.items[histogram->type + 1];
    if (!series->ready) {
        gather_sorted(app, &app->selection, &series->values);
        if (app->baseline.analysis)
            gather_sorted(app, &app->baseline, &series->old_values);
        series->mean = mean_of(&series->values);
        series->variance = variance_of(&series->values);
        series->ready = true;
    }
    return series;
}

typedef struct {
    Rect bars, entries; /* either may be empty */
    int entry_columns;
} Parts;

/* The table of percentiles stands below or beside the bars where there is room; elsewhere a key swaps them.
 */
static Parts divide(const App *app, Rect area)
{
    enum { LEAST_BAR_ROWS = 10, LEAST_BAR_COLUMNS = 44 };
    Parts parts = {.bars = area, .entry_columns = MAX(area.width / (ENTRY_WIDTH + 1), 1)};
    int rows_below = (ENTRY_COUNT + parts.entry_columns - 1) / parts.entry_columns + 1;
    int columns_beside = (ENTRY_COUNT + area.height - 1) / MAX(area.height, 1);
    if (app->histogram.shows_table) {
        parts.entries = area;
        parts.bars.height = 0;
    } else if (area.width >= LEAST_BAR_COLUMNS + columns_beside * (ENTRY_WIDTH + 1)) {
        parts.entry_columns = columns_beside;
        parts.bars.width -= columns_beside * (ENTRY_WIDTH + 1) + 1;
        parts.entries =
            (Rect){area.y, area.x + parts.bars.width + 1, area.height, area.width - parts.bars.width - 1};
    } else if (area.height >= LEAST_BAR_ROWS + rows_below) {
        parts.bars.height -= rows_below;
        parts.entries = (Rect){area.y + parts.bars.height + 1, area.x, rows_below - 1, area.width};
    } else if (area.height > 4) {
        parts.bars.height--;
    }
    return parts;
}

static void choose_buckets(App *app, const Series *series, int rows)
{
    Histogram *histogram = &app->histogram;
    const Int64Vec *old = series->old_values.count ? &series->old_values : &series->values;
    histogram->buckets.count = 0;
    if (series->values.count == 0)
        return;
    histogram->buckets = buckets_for(MIN(series->values.items[0], old->items[0]),
                                     MAX(VEC_LAST(series->values), VEC_LAST(*old)),
                                     (size_t)CLAMP(rows, 1, MOST_BARS), histogram->logarithmic);
    int64_t value = app->job == NONE ? UNKNOWN : column_value(app->analysis, app->job, histogram->measure);
    if (known(value) && (histogram->followed != app->job || app->focus != PANE_HISTOGRAM))
        histogram->scroll.cursor = bucket_of(&histogram->buckets, value);
    histogram->followed = app->job;
    histogram->scroll.cursor = MIN(histogram->scroll.cursor, histogram->buckets.count - 1);
}

static double share_in(const Buckets *buckets, size_t bucket, const Int64Vec *values)
{
    return values->count ? (double)bucket_size(buckets, bucket, values) / (double)values->count : 0;
}

static void draw_bar(App *app, Rect line, const Series *series, size_t bucket, double fullest)
{
    const Buckets *buckets = &app->histogram.buckets;
    bool is_cursor = bucket == app->histogram.scroll.cursor;
    Label marks = percentiles_in_bucket(buckets, bucket, &series->values);
    /* Marks that share a bucket always include the middle one, so its bucket needs the most room. */
    size_t most_marked = bucket_of(buckets, sorted_percentile(&series->values, 95 * PERCENT));
    int after = (int)(strlen(count_label(series->values.count).text) +
                      strlen(percentiles_in_bucket(buckets, most_marked, &series->values).text));
    int room = MAX(line.width - EDGE_WIDTH - 2 - after, 1);
    int eighths = (int)ceil(share_in(buckets, bucket, &series->values) / fullest * room * EIGHTHS - 1e-9);
    attr_t style = is_cursor && app->job != NONE ? ink(INK_DEFAULT) : ink(INK_ACCENT);
    int start = draw_fitted(line, 0, -EDGE_WIDTH,
                            !is_cursor                     ? A_NORMAL
                            : app->focus == PANE_HISTOGRAM ? A_REVERSE
                                                           : A_BOLD,
                            duration_label(buckets->edges[bucket]).text) +
                1;
    int x = draw_repeated(line, start, eighths / EIGHTHS, style, glyph_wide(EIGHTHS));
    x = eighths % EIGHTHS ? draw_text(line, x, style, glyph_wide(eighths % EIGHTHS)) : x;
    double old_share = share_in(buckets, bucket, &series->old_values);
    if (old_share > 0) {
        int old_x = start + MIN((int)(old_share / fullest * room), room - 1);
        x = MAX(x, draw_text(line, old_x, old_x < x ? label_on(is_cursor ? INK_DEFAULT : INK_ACCENT) : A_BOLD,
                             glyph(GLYPH_INSTANT)));
    }
    if (eighths)
        x = draw_format(line, x, ink(INK_DIM), " %s",
                        count_label(bucket_size(buckets, bucket, &series->values)).text);
    draw_text(line, MAX(x, line.width - (int)strlen(marks.text)), A_BOLD, marks.text);
}

static const char *variance_label(App *app, long double variance)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; variance >= 1e4L && unit + 1 < COUNT_OF(units); unit++)
        variance /= 1e6L;
    return isnan(variance) ? "-"
                           : intern_format(app->trace->strings, variance >= 100 ? "%.0Lf %s%s" : "%.3Lg %s%s",
                                           variance, units[unit], glyph(GLYPH_SQUARED));
}

static void draw_entry(App *app, Rect line, int x, const Series *series, size_t entry)
{
    static const char *const names[STATISTIC_ENTRIES] = {"min", "max", "mean", "median", "var", "99pc"};
    static const unsigned percents[STATISTIC_ENTRIES] = {0, 100, 0, 50, 0, 99};
    bool named = entry < STATISTIC_ENTRIES;
    unsigned percent = named ? percents[entry] : (unsigned)(entry - STATISTIC_ENTRIES + 1) * 5;
    Label value =
        duration_label(entry == 2 ? series->mean : sorted_percentile(&series->values, percent * PERCENT));
    int after = named ? draw_text(line, x + 1, ink(INK_DIM), names[entry])
                      : draw_format(line, x + 1, ink(INK_DIM), "%3upc", percent);
    draw_fitted(line, after, -(x + 1 + ENTRY_WIDTH - after), A_NORMAL,
                entry == 4 ? variance_label(app, series->variance) : value.text);
}

static size_t entry_rows(Parts parts)
{
    return (ENTRY_COUNT + (size_t)parts.entry_columns - 1) / (size_t)parts.entry_columns;
}

static void draw(App *app, Rect area)
{
    Histogram *histogram = &app->histogram;
    const Series *series = current_series(app);
    Parts parts = divide(app, area);
    choose_buckets(app, series, parts.bars.height);
    if (series->values.count == 0) {
        draw_paragraph((Rect){area.y, area.x, MIN(area.height, 3), area.width}, A_NORMAL,
                       "No matching job of this type has this measure. p tries the next.");
        return;
    }
    double fullest = 0;
    for (size_t i = 0; i < histogram->buckets.count; i++)
        fullest = fmax(fullest, fmax(share_in(&histogram->buckets, i, &series->values),
                                     share_in(&histogram->buckets, i, &series->old_values)));
    for (size_t i = 0; parts.bars.height && i < histogram->buckets.count; i++)
        draw_bar(app, rect_row(parts.bars, (int)i), series, i, fullest);
    size_t rows = entry_rows(parts);
    size_t top = histogram->table_scroll.cursor =
        MIN(histogram->table_scroll.cursor, rows - MIN(rows, (size_t)parts.entries.height));
    for (size_t entry = 0; parts.entries.height && entry < ENTRY_COUNT; entry++)
        draw_entry(app, rect_row(parts.entries, (int)(entry % rows) - (int)top),
                   (int)(entry / rows) * (ENTRY_WIDTH + 1), series, entry);
    if (parts.entries.height == 0 && parts.bars.height < area.height)
        draw_format(rect_row(area, area.height - 1), 1, ink(INK_DIM), "p50 %s  p99 %s",
                    duration_label(sorted_percentile(&series->values, 50 * PERCENT)).text,
                    duration_label(sorted_percentile(&series->values, 99 * PERCENT)).text);
}

static Interval cursor_bucket(const Histogram *histogram)
{
    return (Interval){histogram->buckets.edges[histogram->scroll.cursor],
                      histogram->buckets.edges[histogram->scroll.cursor + 1]};
}

static void select_slowest_in_bucket(App *app)
{
    Histogram *histogram = &app->histogram;
    Interval bucket = cursor_bucket(histogram);
    Keyed slowest = {UNKNOWN, NONE};
    VEC_EACH(const uint32_t, job, app->selection.jobs) {
        int64_t value = app->trace->jobs.items[*job].type == histogram->type
                            ? column_value(app->analysis, *job, histogram->measure)
                            : UNKNOWN;
        if (value >= bucket.begin && value < bucket.end && value > slowest.key)
            slowest = (Keyed){value, *job};
    }
    if (slowest.index != NONE)
        app_select(app, slowest.index);
    histogram->followed = app->job;
}

static bool handle(App *app, Action action, Rect area)
{
    Histogram *histogram = &app->histogram;
    Parts parts = divide(app, area);
    if (histogram->shows_table)
        return scroll_by_action(&histogram->table_scroll, action, entry_rows(parts), area.height);
    choose_buckets(app, current_series(app), parts.bars.height);
    if (histogram->buckets.count == 0)
        return false;
    if (action == ACTION_OPEN && app->job != NONE) {
        app->bucket = (Bucket){true, histogram->type, histogram->measure, cursor_bucket(histogram)};
        app->table.stale = true;
        app_open(app, PANE_TABLE);
        say(app, "The table lists this bucket's jobs. Esc lists all again.");
        return true;
    }
    if (!scroll_by_action(&histogram->scroll, action, histogram->buckets.count, area.height))
        return false;
    select_slowest_in_bucket(app);
    return true;
}

static void click(App *app, Rect area, int row, int column)
{
    if (rect_contains(divide(app, area).bars, area.y + row, area.x + column) &&
        (size_t)row < app->histogram.buckets.count) {
        app->histogram.scroll.cursor = (size_t)row;
        select_slowest_in_bucket(app);
    }
}

static void next_measure(App *app, bool only_known)
{
    Histogram *histogram = &app->histogram;
    size_t checkpoint = ++histogram->checkpoint;
    if (!profile_of(app->trace, &checkpoint))
        histogram->checkpoint = 0;
    size_t at = 0;
    while (measures[at] != histogram->measure)
        at++;
    for (size_t tried = 0;
         tried == 0 || (only_known && tried < MEASURE_COUNT && !app->has_column[histogram->measure]); tried++)
        histogram->measure = measures[++at % MEASURE_COUNT];
    histogram->stale = true;
    histogram->followed = NONE;
}

bool histogram_choose(App *app, const char *measure)
{
    const char *original = histogram_measure_name(app);
    for (size_t tried = 0; strcmp(histogram_measure_name(app), measure) != 0; tried++) {
        if (tried && histogram_measure_name(app) == original)
            return false;
        next_measure(app, false);
    }
    return true;
}

bool histogram_act(App *app, Action action)
{
    Histogram *histogram = &app->histogram;
    if (action == ACTION_MEASURE)
        next_measure(app, true);
    else if (action == ACTION_LOGARITHMIC)
        histogram->logarithmic = !histogram->logarithmic;
    else if (action == ACTION_PERCENTILES)
        histogram->shows_table = !histogram->shows_table;
    else if (action == ACTION_FLAT && app_shows_profile(app))
        histogram->per_stage = !histogram->per_stage;
    else
        return false;
    histogram->stale |= action == ACTION_FLAT;
    histogram->followed = NONE;
    return true;
}

static void title(App *app, Text *out)
{
    const Histogram *histogram = &app->histogram;
    const Series *series = current_series(app);
    size_t checkpoint = histogram->checkpoint;
    const Profile *profile = app_shows_profile(app) ? profile_of(app->trace, &checkpoint) : NULL;
    text_format(out, "%s: %s, n=%zu", profile ? profile->name : type_name(app->trace, histogram->type),
                histogram_measure_name(app), series->values.count);
    text_add(out, !profile ? "" : histogram->per_stage ? ", per stage" : ", cumulative");
    text_add(out, histogram->logarithmic ? ", log" : "");
    if (app->baseline.analysis)
        text_format(out, " %sold %zu", glyph(GLYPH_INSTANT), series->old_values.count);
}

static const Hint hints[] = {
    {ACTION_MEASURE, 0, "measure"}, {ACTION_LOGARITHMIC, 0, "log"}, {ACTION_PERCENTILES, 0, "percentiles"},
    {ACTION_OPEN, 0, "list jobs"},  {ACTION_NEXT_PANE, 0, "pane"},  {ACTION_MAXIMISE, 0, "big"},
    {ACTION_FILTER, 0, "filter"},   {ACTION_SLOWEST, 0, "slowest"}, {0}};

const View histogram_view = {.title = title, .draw = draw, .handle = handle, .click = click, .hints = hints};
