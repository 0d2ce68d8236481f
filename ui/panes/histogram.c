#include "histogram.h"

#include "ui/state/matching.h"
#include "ui/term/labels.h"

#include "gpugantt/report/reports.h"

enum { MOST_BARS = 32 };

static const Profile *profile_of(const Trace *trace, size_t *checkpoint)
{
    VEC_EACH(const Profile, profile, trace->profiles) {
        if (*checkpoint < profile->checkpoints.count)
            return profile;
        *checkpoint -= profile->checkpoints.count;
    }
    return NULL;
}

static const Profile *shown_profile(const Histogram *histogram, const View *view, size_t *checkpoint)
{
    *checkpoint = histogram->checkpoint;
    return window_shows_profile(&view->window) ? profile_of(view->window.trace, checkpoint) : NULL;
}

static ColumnIndex measure_of(const View *view)
{
    return view->choices.measures[view->choices.listed];
}

const char *histogram_measure_name(const Histogram *histogram, const View *view)
{
    size_t checkpoint;
    const Profile *profile = shown_profile(histogram, view, &checkpoint);
    return profile ? profile->checkpoints.items[checkpoint]
                   : listed_rows(view).kind->columns[measure_of(view)].name;
}

static void forget(void *state)
{
    Histogram *histogram = state;
    VEC_EACH(Distribution, distribution, histogram->by_type)
        distribution_free(distribution);
    VEC_FREE(histogram->by_type);
    histogram->type = NONE;
    histogram->cursor_follows_selection = true;
}

typedef struct {
    ItemKind kind;
    const char *type; /* NULL for a profile */
    ColumnIndex measure;
    size_t checkpoint;
    bool per_stage;
    Distribution distribution;
} Gathering;

static void gather_from(const Selection *matches, const Gathering *gathering, Int64Vec *values)
{
    Rows rows = rows_of(matches);
    size_t checkpoint = gathering->checkpoint;
    const Profile *profile = gathering->type ? NULL : profile_of(rows.analysis->trace, &checkpoint);
    if (profile)
        gather_checkpoint(profile, checkpoint, gathering->per_stage, values);
    if (gathering->type)
        gather_of_type(matches, find_type(rows, gathering->type), gathering->measure, values);
}

static void run_gathering(Workspace *workspace, void *work)
{
    Gathering *gathering = work;
    gather_from(&workspace->matches[gathering->kind], gathering, &gathering->distribution.values);
    if (workspace->baseline)
        gather_from(&workspace->old_matches[gathering->kind], gathering, &gathering->distribution.old_values);
    distribution_settle(&gathering->distribution);
}

static void discard_gathering(void *work)
{
    distribution_free(&((Gathering *)work)->distribution);
    free(work);
}

static Distribution *shown_distribution(Histogram *histogram)
{
    VEC_COVER(histogram->by_type, histogram->type + 1);
    return &histogram->by_type.items[histogram->type + 1];
}

/* The type that was shown last, else that of the longest row. */
static uint32_t steady_type(const Histogram *histogram, Rows rows, const IndexVec *matches)
{
    Keyed longest = {-1, NONE};
    VEC_EACH(const uint32_t, row, *matches) {
        uint32_t type = rows.kind->type(rows.analysis, *row);
        Nanos length = interval_length(rows.kind->when(rows.analysis, *row));
        if (histogram->last_type &&
            strcmp(rows.kind->type_name(rows.analysis, type), histogram->last_type) == 0)
            return type;
        longest = length > longest.key ? (Keyed){length, type} : longest;
    }
    return longest.index;
}

/* While something of another kind is selected, it stays with the type that it had. */
static void choose_type(Histogram *histogram, View *view)
{
    Rows rows = listed_rows(view);
    const IndexVec *matches = &view_matches(view, view->choices.listed)->chosen;
    uint32_t row = related_row(view);
    if (row != NONE)
        histogram->type = rows.kind->type(rows.analysis, row);
    else if (histogram->type == NONE && view->is_fleeting)
        histogram->type = steady_type(histogram, rows, matches);
    else if (histogram->type == NONE && matches->count)
        histogram->type = rows.kind->type(rows.analysis, matches->items[0]);
    if (histogram->type != NONE)
        histogram->last_type =
            stable_key(&view->choices, rows.kind->type_name(rows.analysis, histogram->type));
}

static void keep_up(Histogram *histogram, View *view)
{
    static const WorkType type = {"Working out the histogram", run_gathering, discard_gathering};
    if (histogram->stamps.matches != view->stamps.matches || histogram->measure != measure_of(view))
        forget(histogram);
    histogram->cursor_follows_selection |= histogram->stamps.selection != view->stamps.selection;
    histogram->stamps = view->stamps;
    histogram->measure = measure_of(view);
    choose_type(histogram, view);
    if (shown_distribution(histogram)->is_ready)
        return;
    Rows rows = listed_rows(view);
    Gathering *gathering = allocate(1, sizeof *gathering);
    *gathering = (Gathering){
        .kind = view->choices.listed,
        .type = histogram->type == NONE ? NULL : rows.kind->type_name(rows.analysis, histogram->type),
        .measure = histogram->measure,
        .checkpoint = histogram->checkpoint,
        .per_stage = histogram->per_stage};
    if (window_work(&view->window, &view->tasks, &type, gathering)) {
        *shown_distribution(histogram) = gathering->distribution;
        free(gathering);
    }
}

typedef struct {
    Rect bars, entries; /* either may be empty */
    int entry_columns;
} Areas;

/* The table of percentiles stands below or beside the bars where there is room; elsewhere a key swaps them.
 */
static Areas divide(const Histogram *histogram, Rect area)
{
    enum { LEAST_BAR_ROWS = 10, LEAST_BAR_COLUMNS = 44 };
    Areas parts = {.bars = area, .entry_columns = MAX(area.width / ENTRY_COLUMNS, 1)};
    int rows_below = (ENTRY_COUNT + parts.entry_columns - 1) / parts.entry_columns + 1;
    int columns_beside = (ENTRY_COUNT + area.height - 1) / MAX(area.height, 1);
    if (histogram->shows_table) {
        parts.entries = area;
        parts.bars.height = 0;
    } else if (area.width >= LEAST_BAR_COLUMNS + columns_beside * ENTRY_COLUMNS) {
        parts.entry_columns = columns_beside;
        parts.bars.width -= columns_beside * ENTRY_COLUMNS + 1;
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

static size_t entry_rows(Areas parts)
{
    return (ENTRY_COUNT + (size_t)parts.entry_columns - 1) / (size_t)parts.entry_columns;
}

static void prepare(void *state, View *view, Rect area)
{
    Histogram *histogram = state;
    keep_up(histogram, view);
    const Distribution *shown = shown_distribution(histogram);
    const Int64Vec *old = shown->old_values.count ? &shown->old_values : &shown->values;
    histogram->buckets.count = 0;
    if (shown->values.count == 0)
        return;
    int bars = divide(histogram, area).bars.height;
    histogram->buckets =
        buckets_for(MIN(shown->values.items[0], old->items[0]), MAX(VEC_LAST(shown->values), VEC_LAST(*old)),
                    (size_t)CLAMP(bars, 1, MOST_BARS), histogram->logarithmic);
    int64_t value = selected_row(view) == NONE
                        ? UNKNOWN
                        : row_value(listed_rows(view), selected_row(view), histogram->measure);
    if (known(value) && (histogram->cursor_follows_selection || view->arrangement.focus != PANE_HISTOGRAM))
        histogram->scroll.cursor = bucket_of(&histogram->buckets, value);
    histogram->cursor_follows_selection = false;
    histogram->scroll.cursor = MIN(histogram->scroll.cursor, histogram->buckets.count - 1);
}

static void draw_emptiness(const Distribution *shown, const View *view, Rect area)
{
    Text text = {0};
    text_format(&text, "No matching %s of this type has this measure%s. p tries the next.",
                listed_rows(view).kind->noun, so_far(view));
    area.height = MIN(area.height, 3);
    draw_paragraph(area, A_NORMAL, shown->is_ready ? text_string(&text) : STOPPED_NOTICE);
    VEC_FREE(text);
}

static void draw(void *state, View *view, Rect area)
{
    Histogram *histogram = state;
    const Distribution *shown = shown_distribution(histogram);
    Areas parts = divide(histogram, area);
    if (shown->values.count == 0) {
        draw_emptiness(shown, view, area);
        return;
    }
    draw_buckets(parts.bars, shown, &histogram->buckets,
                 (BarCursor){histogram->scroll.cursor,
                             view->arrangement.focus == PANE_HISTOGRAM ? A_REVERSE : A_BOLD,
                             selected_row(view) == NONE ? INK_ACCENT : INK_DEFAULT});
    size_t rows = entry_rows(parts);
    histogram->table_scroll.cursor =
        MIN(histogram->table_scroll.cursor, rows - MIN(rows, (size_t)parts.entries.height));
    draw_entries(parts.entries, shown, rows, histogram->table_scroll.cursor);
    if (parts.entries.height == 0 && parts.bars.height < area.height)
        draw_format(rect_row(area, area.height - 1), 1, ink(INK_DIM), "p50 %s  p99 %s",
                    duration_label(sorted_percentile(&shown->values, 50 * PERCENT)).text,
                    duration_label(sorted_percentile(&shown->values, 99 * PERCENT)).text);
}

static Interval cursor_bucket(const Histogram *histogram)
{
    return (Interval){histogram->buckets.edges[histogram->scroll.cursor],
                      histogram->buckets.edges[histogram->scroll.cursor + 1]};
}

static void select_slowest_in_bucket(Histogram *histogram, View *view)
{
    IndexVec slowest = {0};
    RowQuery query = {.type = histogram->type,
                      .measure = histogram->measure,
                      .values = cursor_bucket(histogram),
                      .only_largest = true};
    if (histogram->type != NONE && view_query(view, query, &slowest) && slowest.count)
        view_select(view, (Item){.kind = view->choices.listed, .index = slowest.items[0]});
    histogram->stamps.selection = view->stamps.selection;
    VEC_FREE(slowest);
}

static void list_bucket(const Histogram *histogram, View *view)
{
    Rows rows = listed_rows(view);
    const char *type = stable_key(&view->choices, rows.kind->type_name(rows.analysis, histogram->type));
    view_set_bucket(view, (Bucket){true, type, histogram->measure, cursor_bucket(histogram)});
    view_open(view, PANE_TABLE);
    say(view, "The table lists this bucket's %ss. Esc lists all again.", rows.kind->noun);
}

static bool handle(void *state, View *view, Action action, Rect area)
{
    Histogram *histogram = state;
    if (histogram->shows_table)
        return scroll_by_action(&histogram->table_scroll, action, entry_rows(divide(histogram, area)),
                                area.height);
    if (action != ACTION_OPEN && !action_scrolls(action))
        return false;
    prepare(histogram, view, area);
    if (histogram->buckets.count == 0)
        return false;
    if (scroll_by_action(&histogram->scroll, action, histogram->buckets.count, area.height))
        select_slowest_in_bucket(histogram, view);
    else if (histogram->type != NONE)
        list_bucket(histogram, view);
    return true;
}

static void click(void *state, View *view, Rect area, int row, int column)
{
    Histogram *histogram = state;
    prepare(histogram, view, area);
    if (rect_contains(divide(histogram, area).bars, area.y + row, area.x + column) &&
        (size_t)row < histogram->buckets.count) {
        histogram->scroll.cursor = (size_t)row;
        select_slowest_in_bucket(histogram, view);
    }
}

static void next_measure(Histogram *histogram, View *view)
{
    const RowSchema *kind = listed_rows(view).kind;
    size_t checkpoint = ++histogram->checkpoint;
    if (!profile_of(view->window.trace, &checkpoint))
        histogram->checkpoint = 0;
    size_t at = 0;
    while (at + 1 < kind->measure_count && kind->measures[at] != measure_of(view))
        at++;
    for (size_t step = 1; step <= kind->measure_count; step++) {
        ColumnIndex measure = kind->measures[(at + step) % kind->measure_count];
        if (view_has_column(view, measure)) {
            view->choices.measures[view->choices.listed] = measure;
            return;
        }
    }
}

bool histogram_choose(Histogram *histogram, View *view, const char *measure)
{
    const RowSchema *kind = listed_rows(view).kind;
    size_t checkpoint = 0;
    forget(histogram);
    VEC_EACH(const Profile, profile, view->window.trace->profiles)
        for (size_t i = 0; window_shows_profile(&view->window) && i < profile->checkpoints.count;
             i++, checkpoint++)
            if (strcmp(profile->checkpoints.items[i], measure) == 0) {
                histogram->checkpoint = checkpoint;
                return true;
            }
    for (size_t i = 0; !window_shows_profile(&view->window) && i < kind->measure_count; i++)
        if (strcmp(kind->columns[kind->measures[i]].name, measure) == 0) {
            view->choices.measures[view->choices.listed] = kind->measures[i];
            return true;
        }
    return false;
}

static bool act(void *state, View *view, Action action)
{
    Histogram *histogram = state;
    if (action == ACTION_MEASURE)
        next_measure(histogram, view);
    else if (action == ACTION_LOGARITHMIC)
        histogram->logarithmic = !histogram->logarithmic;
    else if (action == ACTION_PERCENTILES)
        histogram->shows_table = !histogram->shows_table;
    else if (action == ACTION_FLAT && window_shows_profile(&view->window))
        histogram->per_stage = !histogram->per_stage;
    else
        return false;
    if (action == ACTION_MEASURE || action == ACTION_FLAT)
        forget(histogram);
    histogram->cursor_follows_selection = true;
    return true;
}

static void copy(void *state, View *view, Rect area, Output *output)
{
    (void)area;
    const Histogram *histogram = state;
    write_stats(output, view_matches(view, view->choices.listed),
                (StatsOptions){.measure = histogram_measure_name(histogram, view),
                               .per_stage = histogram->per_stage});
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

/* A long type name gives way to what follows it. */
static void title(void *state, View *view, Rect area, Text *out)
{
    Histogram *histogram = state;
    const Distribution *shown = shown_distribution(histogram);
    Rows rows = listed_rows(view);
    size_t checkpoint;
    const Profile *profile = shown_profile(histogram, view, &checkpoint);
    enum { FRAME_COLUMNS = 3, LEAST_NAME_COLUMNS = 4 };
    const char *name = profile                   ? profile->name
                       : histogram->type == NONE ? ""
                                                 : rows.kind->type_name(rows.analysis, histogram->type);
    int room = area.width - FRAME_COLUMNS, after_name = room - MIN(string_columns(name), LEAST_NAME_COLUMNS);
    Text rest = {0};
    text_format(&rest, ": %s", histogram_measure_name(histogram, view));
    add_whole(&rest, after_name, ", n=%zu", shown->values.count);
    text_add(&rest, !profile ? "" : histogram->per_stage ? ", per stage" : ", cumulative");
    text_add(&rest, histogram->logarithmic ? ", log" : "");
    if (view->window.workspace->baseline) {
        text_format(&rest, " %sold", glyph(GLYPH_INSTANT));
        add_whole(&rest, after_name, " %zu", shown->old_values.count);
    }
    add_cut_name(out, name, MAX(room - string_columns(text_string(&rest)), LEAST_NAME_COLUMNS),
                 &(Siblings){0}, glyph(GLYPH_ELLIPSIS));
    text_add(out, text_string(&rest));
    VEC_FREE(rest);
}

const PaneType histogram_pane = {.prepare = prepare,
                                 .draw = draw,
                                 .title = title,
                                 .handle = handle,
                                 .act = act,
                                 .click = click,
                                 .copy = copy,
                                 .forget = forget};
