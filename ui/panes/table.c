#include "table.h"

#include "table_drawing.h"
#include "ui/state/matching.h"

#include "gpugantt/report/frame_reports.h"

static TableOrder *order_of(Table *table, const View *view)
{
    return &table->orders[view->choices.listed];
}

static void forget(void *state)
{
    Table *table = state;
    lines_free(&table->lines);
    VEC_FREE(table->columns);
    VEC_FREE(table->shown);
    table->is_current = table->has_all_columns = false;
}

static void list_lines(Table *table, View *view, bool has_same_rows)
{
    const TableOrder *order = order_of(table, view);
    RowQuery query = query_of_table(view);
    query.sort = order->sort;
    query.descending = order->descending;
    query.is_sorted = table_is_sorted(order, view->choices.listed);
    TableLines before = table->lines;
    table->lines = (TableLines){.rows = before.rows};
    before.rows = (IndexVec){0};
    table->is_current = view_query(view, query, &table->lines.rows);
    if (!order->flat && table->is_current) {
        lines_group(&table->lines, view, query.is_sorted);
        if (has_same_rows && before.groups.count && table->measure == listed_measure(view))
            lines_take_figures(&table->lines, &before);
        else
            table->is_current = lines_measure(&table->lines, view);
    }
    lines_free(&before);
    /* With chosen groups, the question is which of them costs most. */
    if (query.scope.listing.grouping && query.is_sorted && order->sort == listed_measure(view))
        lines_order_by_sum(&table->lines, order->descending);
    table->measure = listed_measure(view);
    lines_count(&table->lines, &view->choices);
}

/* Tells the histogram and the plot. While the user moves through those, they keep to their rows. */
static void note_cursor(const Table *table, View *view)
{
    const RowGroup *group = group_at(&table->lines, table->scroll.cursor);
    if (view->arrangement.focus == PANE_HISTOGRAM || view->arrangement.focus == PANE_PLOT)
        return;
    view->is_on_heading = group && (size_t)group->line == table->scroll.cursor;
    view->heading_group = group ? group->id : NONE;
}

/* A heading that the user has gone to stays under the cursor while the same groups are listed again. */
static void place_cursor(Table *table, View *view, bool stays)
{
    VEC_EACH(const RowGroup, group, table->lines.groups)
        if (stays && view->is_on_heading && group->id == view->heading_group) {
            table->scroll.cursor = (size_t)group->line;
            return;
        }
    if (!find_line(&table->lines, related_row(view), &table->scroll.cursor))
        table->scroll.cursor = MIN(table->scroll.cursor, MAX(table->lines.count, 1) - 1);
    if (related_row(view) != NONE || view->choices.groupings[view->choices.listed])
        note_cursor(table, view);
    else
        view->is_on_heading = false;
}

/* Chosen groups start folded, but a row that the user has gone to is to be seen. */
static void unfold_selection(Table *table, View *view)
{
    size_t line;
    if (!view_listing(view).grouping || view->selected.kind != view->choices.listed ||
        !find_line(&table->lines, view->selected.index, &line))
        return;
    fold_group(&view->choices, group_at(&table->lines, line)->key, false);
    lines_count(&table->lines, &view->choices);
}

static bool rows_are_stale(const Table *table, View *view)
{
    return !table->is_current || table->stamps.matches != view->stamps.matches ||
           table->stamps.bucket != view->stamps.bucket;
}

static bool lines_are_stale(const Table *table, View *view)
{
    return rows_are_stale(table, view) ||
           (table->measure != listed_measure(view) && table->lines.groups.count);
}

static void keep_up(Table *table, View *view)
{
    ItemKind kind = view->choices.listed;
    bool knows_columns = kind == ITEM_RESULT || view->window.columns[kind].is_known;
    bool has_moved = table->stamps.selection != view->stamps.selection;
    bool is_another_list = table->columns_kind != kind;
    bool is_stale = lines_are_stale(table, view);
    if (is_stale && !view_find_groups(view)) {
        lines_free(&table->lines);
        table->is_current = false;
    } else if (is_stale && !rows_are_stale(table, view) && !view_listing(view).grouping) {
        /* Only the order of chosen groups depends on the measure. */
        table->is_current = lines_measure(&table->lines, view);
        table->measure = listed_measure(view);
    } else if (is_stale) {
        list_lines(table, view, false);
    }
    if (!table->has_all_columns || !knows_columns || table->columns_kind != kind ||
        table->stamps.columns != view->stamps.columns) {
        list_columns(view, &table->columns);
        table->columns_kind = kind;
        table->has_all_columns = kind == ITEM_RESULT || view->window.columns[kind].is_known;
    }
    if (table->stamps.jumps != view->stamps.jumps && table->lines.groups.count)
        unfold_selection(table, view);
    /* A list of chosen groups opens on its first, which is the costliest where they go by their sums. */
    if (is_another_list && view_listing(view).grouping && view->selected.kind != kind) {
        table->scroll = (Scroll){0};
        note_cursor(table, view);
    } else if (is_stale || has_moved) {
        place_cursor(table, view, !has_moved && table->stamps.bucket == view->stamps.bucket);
    }
    table->stamps = view->stamps;
}

static void prepare(void *state, View *view, Rect area)
{
    Table *table = state;
    keep_up(table, view);
    const TableOrder *order = order_of(table, view);
    fit_columns(&table->columns, listed_rows(view).kind, order->sort,
                order->flat || view_listing(view).grouping, area.width, &table->shown);
}

/* Sorting is for seeing what comes first, so it goes there; the way back is kept. */
void table_sort(Table *table, View *view, ColumnIndex column, bool descending)
{
    TableOrder *order = order_of(table, view);
    TableOrder before = *order;
    bool has_same_rows = !lines_are_stale(table, view);
    order->sort = column;
    order->descending = descending;
    table->is_current = false;
    const RowSchema *kind = listed_rows(view).kind;
    for (size_t i = 0; view_listing(view).grouping && i < kind->measure_count; i++)
        if (kind->measures[i] == column)
            view->choices.measures[view->choices.listed] = column;
    if (has_same_rows)
        list_lines(table, view, true);
    if (!has_same_rows || table->is_current)
        keep_up(table, view);
    const RowGroup *first = group_at(&table->lines, 0);
    if (!table->is_current)
        *order = before;
    else if (table->lines.rows.count)
        view_jump(view, (Item){.kind = view->choices.listed,
                               .index = table->lines.rows.items[first ? first->first : 0]});
    table->scroll = (Scroll){0};
    table->stamps.jumps = view->stamps.jumps; /* the groups' order is the answer, so they stay folded */
}

static void select_cursor(Table *table, View *view)
{
    uint32_t row = row_at(&table->lines, table->scroll.cursor);
    if (row != NONE)
        view_select(view, (Item){.kind = view->choices.listed, .index = row});
    table->stamps.selection = view->stamps.selection;
    note_cursor(table, view);
}

/* To the row that it names, else to its time. */
static void follow_result(View *view, uint32_t row)
{
    Item subject = subject_of_result(&view->window, row);
    ResultSubject place = result_subject(view->window.workspace->analysis, row);
    if (subject.kind != ITEM_NONE) {
        view_jump(view, subject);
        viewport_fit(&view->choices.viewport, item_extent(&view->window, subject));
    } else if (interval_length(place.when)) {
        view_go_to(view, (Target){NONE, place.when});
    } else {
        view_go_to_time(view, place.when.begin);
    }
    if (subject.kind == ITEM_NONE)
        say(view, "The timeline is at %s; 7 lists the events there.",
            instant_label(place.when.begin, view->window.origin).text);
}

static bool handle(void *state, View *view, Action action, Rect area)
{
    Table *table = state;
    if (action != ACTION_OPEN && !action_scrolls(action))
        return false;
    keep_up(table, view);
    const RowGroup *group = group_at(&table->lines, table->scroll.cursor);
    if (action == ACTION_OPEN && group && (size_t)group->line == table->scroll.cursor) {
        fold_group(&view->choices, group->key, !group->is_folded);
        lines_count(&table->lines, &view->choices);
        /* What has been unfolded comes into view. */
        size_t end = table->scroll.cursor + 1 + (group->is_folded ? 0 : group->count);
        size_t top = end - MIN(end, (size_t)MAX(area.height - 1, 1));
        table->scroll.top = MAX(table->scroll.top, MIN(top, table->scroll.cursor));
        return true;
    }
    if (action == ACTION_OPEN && view->selected.kind == ITEM_RESULT &&
        item_has_place(&view->window, view->selected)) {
        follow_result(view, view->selected.index);
        return true;
    }
    if (!scroll_by_action(&table->scroll, action, table->lines.count, area.height - 1))
        return false;
    if (action == ACTION_FIRST && group && row_at(&table->lines, 1) != NONE)
        table->scroll.cursor = 1;
    select_cursor(table, view);
    return true;
}

static void sort_afresh(Table *table, View *view, ColumnIndex column)
{
    const RowSchema *kind = listed_rows(view).kind;
    bool is_measure = kind->columns[column].kind == KIND_DURATION;
    for (size_t i = 0; i < kind->measure_count; i++)
        is_measure |= kind->measures[i] == column;
    table_sort(table, view, column, is_measure);
}

static void sort_by_neighbour(Table *table, View *view, bool forwards)
{
    const TableOrder *order = order_of(table, view);
    const TableColumns *all = &table->columns;
    size_t at = 0;
    while (at + 1 < all->count && all->items[at].column != order->sort)
        at++;
    at = order->sort == NONE && !forwards ? 0 : at;
    for (size_t tried = 0; tried < all->count; tried++) {
        at = (at + (forwards ? 1 : all->count - 1)) % all->count;
        if (column_is_offered(&all->items[at], order->flat || view_listing(view).grouping)) {
            sort_afresh(table, view, all->items[at].column);
            return;
        }
    }
}

static void fold_all(Table *table, View *view)
{
    order_of(table, view)->flat = false;
    table->is_current = false;
    keep_up(table, view);
    bool any_folded = false;
    VEC_EACH(const RowGroup, group, table->lines.groups)
        any_folded |= group->is_folded;
    VEC_EACH(const RowGroup, group, table->lines.groups)
        fold_group(&view->choices, group->key, !any_folded);
    lines_count(&table->lines, &view->choices);
    place_cursor(table, view, true);
}

/* The kind of something newly selected if that is not listed, else the next that the window has. */
static ItemKind next_listed_kind(const Table *table, const View *view)
{
    ItemKind listed = view->choices.listed;
    ItemKind selected = view->selected.kind == ITEM_STATE ? ITEM_THREAD : view->selected.kind;
    if (selected < ITEM_RESULT && selected != listed &&
        table->selection_when_listed != view->stamps.selection)
        return selected;
    for (size_t step = 1; step < LISTED_KINDS; step++)
        if (window_has_rows(&view->window, (ItemKind)((listed + step) % LISTED_KINDS)))
            return (ItemKind)((listed + step) % LISTED_KINDS);
    return listed;
}

static void list_next_kind(Table *table, View *view)
{
    Error error;
    ItemKind kind = next_listed_kind(table, view);
    if (kind == view->choices.listed) {
        say(view, "The trace has nothing else to list: no frames, spans or sched_switch.");
    } else if (view_list(view, kind, &error)) {
        if (selected_row(view) == NONE && view->selected.kind != ITEM_NONE)
            VEC_PUSH(view->choices.trail, view->choices.selected);
        view_keep_to_matches(view);
        table->selection_when_listed = view->stamps.selection;
        if (view->arrangement.lower != PANE_TABLE)
            view_go_home(view);
    } else {
        say_failure(view, &error);
    }
}

static bool act(void *state, View *view, Action action)
{
    Table *table = state;
    TableOrder *order = order_of(table, view);
    Rows rows = listed_rows(view);
    if (action == ACTION_NEXT_TABLE) {
        list_next_kind(table, view);
        return true;
    }
    if (action < ACTION_SORT_PREVIOUS || action > ACTION_COLLAPSE || rows.kind->count(rows.analysis) == 0)
        return false;
    keep_up(table, view);
    if (action == ACTION_SORT_NEXT || action == ACTION_SORT_PREVIOUS) {
        sort_by_neighbour(table, view, action == ACTION_SORT_NEXT);
    } else if (action == ACTION_SORT_REVERSE) {
        table_sort(table, view, order->sort == NONE ? 0 : order->sort, !order->descending);
    } else if (action == ACTION_COLLAPSE) {
        fold_all(table, view);
    } else {
        order->flat = !order->flat;
        table->is_current = false;
    }
    return true;
}

static void click_title(Table *table, View *view, int x)
{
    const TableOrder *order = order_of(table, view);
    VEC_EACH(const TableColumn, column, table->shown) {
        if (x >= 0 && x <= column->width && column->column == order->sort)
            table_sort(table, view, column->column, !order->descending);
        else if (x >= 0 && x <= column->width)
            sort_afresh(table, view, column->column);
        x -= column->width + 1;
    }
}

static void click(void *state, View *view, Rect area, int y, int x)
{
    Table *table = state;
    prepare(table, view, area);
    if (y == 0)
        click_title(table, view, x - TABLE_GUTTER);
    if (y == 0 || table->scroll.top + (size_t)y > table->lines.count)
        return;
    const RowGroup *top = group_at(&table->lines, table->scroll.top);
    table->scroll.cursor = y == 1 && top ? (size_t)top->line : table->scroll.top + (size_t)y - 1;
    select_cursor(table, view);
    if (view->is_on_heading)
        handle(table, view, ACTION_OPEN, area);
}

/* Steps and iterations are listed as frames. They have their own word only where all the rows are such. */
static const char *noun_of(const View *view, ItemKind kind)
{
    const Frames *frames = window_frames(&view->window);
    bool are_alike = kind == ITEM_FRAME && frames->series.count;
    VEC_EACH(const FrameSeries, series, frames->series)
        are_alike &= strcmp(frame_noun(series), frame_noun(frames->series.items)) == 0;
    return are_alike ? frame_noun(frames->series.items) : schema_of(kind)->noun;
}

static void title(void *state, View *view, Rect area, Text *out)
{
    const Table *table = state;
    const RowSchema *kind = listed_rows(view).kind;
    const Bucket *bucket = &view->choices.bucket;
    const char *grouping = view_listing(view).grouping;
    const char *noun = noun_of(view, view->choices.listed);
    if (view->choices.listed == ITEM_RESULT)
        text_add(out, "Query");
    else
        text_format(out, "%c%ss", noun[0] - 'a' + 'A', noun + 1);
    if (grouping && table->lines.groups.count)
        text_format(out, " by %s%s%s", grouping, table->measure == NONE ? "" : ": ",
                    table->measure == NONE ? "" : kind->columns[table->measure].name);
    size_t left_out = 0;
    VEC_EACH(const TableColumn, column, table->columns)
        left_out += column->is_asked_for;
    VEC_EACH(const TableColumn, column, table->shown)
        left_out -= column->is_asked_for;
    if (bucket->active) {
        ColumnKind unit = kind->columns[bucket->measure].kind;
        text_format(out, ": %s %s %s to %s",
                    bucket->group  ? bucket->group
                    : bucket->type ? bucket->type
                                   : "all",
                    kind->columns[bucket->measure].name, value_label(unit, bucket->values.begin).text,
                    value_label(unit, bucket->values.end).text);
    } else if (left_out) {
        text_format(out, ", no room for %zu column%s (%s)", left_out, plural(left_out),
                    area.width < COLS ? "z, K" : "K");
    } else if (next_listed_kind(table, view) != view->choices.listed) {
        text_format(out, " (o: %ss)", noun_of(view, next_listed_kind(table, view)));
    }
}

const PaneType table_pane = {.prepare = prepare,
                             .draw = draw_table,
                             .title = title,
                             .handle = handle,
                             .act = act,
                             .click = click,
                             .forget = forget};
