#include "table.h"

#include "ui/state/matching.h"
#include "ui/term/labels.h"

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

static void list_lines(Table *table, View *view)
{
    const TableOrder *order = order_of(table, view);
    RowQuery query = query_of_table(view);
    query.sort = order->sort;
    query.descending = order->descending;
    query.is_sorted = order->descending || order->sort != 0 || view->choices.listed == ITEM_THREAD;
    lines_free(&table->lines);
    table->is_current = view_query(view, query, &table->lines.rows);
    if (!order->flat)
        lines_group(&table->lines, view, query.is_sorted);
    lines_count(&table->lines, &view->choices.folded_groups);
}

static void keep_up(Table *table, View *view)
{
    bool matches_changed = table->stamps.matches != view->stamps.matches;
    table->has_all_columns &= view->window.columns[view->choices.listed].is_known;
    bool is_stale = !table->is_current || matches_changed || table->stamps.bucket != view->stamps.bucket;
    if (is_stale)
        list_lines(table, view);
    if (!table->has_all_columns || table->columns_kind != view->choices.listed) {
        list_columns(view, &table->columns);
        table->columns_kind = view->choices.listed;
        table->has_all_columns = view->window.columns[view->choices.listed].is_known;
    }
    if (is_stale || table->stamps.selection != view->stamps.selection)
        find_line(&table->lines, related_row(view), &table->scroll.cursor);
    table->stamps = view->stamps;
}

static void prepare(void *state, View *view, Rect area)
{
    Table *table = state;
    keep_up(table, view);
    const TableOrder *order = order_of(table, view);
    fit_columns(&table->columns, listed_rows(view).kind, order->sort, order->flat, area.width, &table->shown);
}

/* Sorting is for seeing what comes first, so it goes there; the way back is kept. */
void table_sort(Table *table, View *view, ColumnIndex column, bool descending)
{
    TableOrder *order = order_of(table, view);
    TableOrder before = *order;
    order->sort = column;
    order->descending = descending;
    table->is_current = false;
    keep_up(table, view);
    if (!table->is_current)
        *order = before;
    else if (table->lines.rows.count)
        view_jump(view, (Item){.kind = view->choices.listed, .index = table->lines.rows.items[0]});
    table->scroll = (Scroll){0};
}

static void add_cell(const View *view, uint32_t row, ColumnIndex column, Text *out)
{
    Rows rows = listed_rows(view);
    ColumnKind kind = rows.kind->columns[column].kind;
    Nanos value = kind >= KIND_INSTANT ? row_value(rows, row, column) : UNKNOWN;
    if (kind == KIND_DURATION)
        text_add(out, duration_label(value).text);
    else if (kind == KIND_INSTANT)
        text_add(out, seconds_label(elapsed(view->window.origin, value), 4).text);
    else
        row_text(rows, row, column, out);
}

/* The rows that are on the screen, from the top; NONE for a heading. */
typedef struct {
    Rect area;
    IndexVec rows;
    VEC(attr_t) styles;
} Page;

static void draw_column(const View *view, const Page *page, int x, const TableColumn *column)
{
    bool is_text = listed_rows(view).kind->columns[column->column].kind == KIND_TEXT;
    const char **cells = allocate(page->rows.count, sizeof *cells);
    StringPool *strings = pool_new();
    Siblings siblings = {0};
    Text text = {0};
    for (size_t i = 0; i < page->rows.count; i++)
        if (page->rows.items[i] != NONE) {
            text.count = 0;
            add_cell(view, page->rows.items[i], column->column, &text);
            cells[i] = intern(strings, text_string(&text), text.count);
            siblings_add(&siblings, cells[i]);
        }
    for (size_t i = 0; i < page->rows.count; i++) {
        if (!cells[i])
            continue;
        text.count = 0;
        if (is_text)
            add_cut_name(&text, cells[i], column->width, &siblings, glyph(GLYPH_ELLIPSIS));
        draw_fitted(rect_row(page->area, (int)i), x, is_text ? column->width : -column->width,
                    page->styles.items[i], is_text ? text_string(&text) : cells[i]);
    }
    VEC_FREE(text);
    VEC_FREE(siblings.labels);
    pool_free(strings);
    free((void *)cells);
}

static void draw_job_margins(const View *view, Rect line, const Job *job, bool shows_context, attr_t style)
{
    if (shows_context && !(style & A_REVERSE)) {
        Ink colour = ink_of_context(view, job->context);
        draw_text(line, 1, ink(colour), theme_has_color() ? glyph(GLYPH_TICK) : glyph_swatch(colour));
    }
    const char *doubt = job->flags & JOB_LOSS                                                    ? "!"
                        : job->flags & (JOB_GUESSED | JOB_PARTIAL | JOB_ADJUSTED | JOB_LATE_END) ? "?"
                        : job->flags & (JOB_INFERRED | JOB_MERGED)                               ? "~"
                                                                                                 : "";
    draw_text(line, line.width - 1, style & A_REVERSE ? style : ink(*doubt == '~' ? INK_DIM : INK_ALERT),
              doubt);
}

static void draw_margins(const View *view, Rect line, uint32_t row, bool is_flat, attr_t style)
{
    Item item = {.kind = view->choices.listed, .index = row};
    draw_text(line, 0, style, row == selected_row(view) ? glyph(GLYPH_CLOSED) : " ");
    if (item.kind == ITEM_JOB)
        draw_job_margins(view, line, &view->window.trace->jobs.items[row], is_flat, style);
    if (item.kind == ITEM_FRAME && frame_of(&view->window, item)->late)
        draw_text(line, 1, style & A_REVERSE ? style : ink(INK_ALERT) | A_BOLD, "!");
    if (is_marked(view, item))
        draw_text(line, 1, style | A_BOLD, "*");
}

static void add_context_load(View *view, uint32_t context, bool is_wide, Text *out)
{
    const Loads *loads = window_loads(&view->window);
    const Load *load = &loads->contexts[MIN(context, view->window.trace->contexts.count)];
    if (!known(load->busy) || view->choices.bucket.active)
        return;
    text_format(out, "  load %s%s", load_is_lower_bound(loads, load) ? glyph(GLYPH_AT_LEAST) : "",
                percent_label(load->busy, loads->observed).text);
    if (is_wide)
        text_format(out, " (%s)", duration_label(load->busy).text);
}

static void draw_heading(View *view, Rect line, const RowGroup *group, attr_t style)
{
    Rows rows = listed_rows(view);
    bool is_context = view->choices.listed == ITEM_JOB;
    Text totals = {0};
    text_format(&totals, " %s %s%s", count_label(group->count).text, rows.kind->noun, plural(group->count));
    int x = draw_text(line, 0, style, glyph(group->is_folded ? GLYPH_CLOSED : GLYPH_OPEN)) + 1;
    if (is_context) {
        Ink colour = ink_of_context(view, group->id);
        add_context_load(view, group->id, line.width > 64, &totals);
        x = draw_text(line, x, style & A_REVERSE ? style : ink(colour), glyph_swatch(colour)) + 1;
    }
    int room = line.width - x - 1 - string_columns(text_string(&totals));
    x = draw_fitted(line, x, CLAMP(room, 0, 32), style | A_BOLD,
                    rows.kind->group_label(rows.analysis, group->id));
    draw_text(line, x, style, totals.items);
    VEC_FREE(totals);
}

static void draw_title(Rect line, int x, int width, const ColumnInfo *column, const TableOrder *sorted)
{
    int length = (int)strlen(column->name);
    bool is_text = column->kind == KIND_TEXT;
    draw_fitted(line, x, is_text ? width : -width, sorted ? A_BOLD : ink(INK_DIM), column->name);
    if (sorted)
        draw_text(line, x + (is_text || length >= width ? length : width - length - 1), A_BOLD,
                  glyph(sorted->descending ? GLYPH_DESCENDING : GLYPH_ASCENDING));
}

static void draw_emptiness(const Table *table, const View *view, Rect line)
{
    Rows rows = listed_rows(view);
    if (!table->is_current)
        draw_text(line, TABLE_GUTTER, A_NORMAL, STOPPED_NOTICE);
    else if (rows.kind->count(rows.analysis))
        draw_format(line, TABLE_GUTTER, A_NORMAL, "No %s matches%s. Esc clears the range and filter.",
                    rows.kind->noun, so_far(view));
    else
        draw_format(line, TABLE_GUTTER, A_NORMAL, "No %ss.", rows.kind->noun);
}

static void draw(void *state, View *view, Rect area)
{
    Table *table = state;
    const TableLines *lines = &table->lines;
    const TableOrder *order = order_of(table, view);
    Scroll *scroll = &table->scroll;
    Page page = {.area = {area.y + 1, area.x, area.height - 1, area.width}};
    /* The top line is kept for the heading of the group that is scrolled into. */
    bool keeps_heading = !order->flat && page.area.height > 1;
    scroll_into_view(scroll, lines->count, page.area.height);
    if (keeps_heading && scroll->cursor == scroll->top && row_at(lines, scroll->top) != NONE)
        scroll->top--;
    uint32_t related = related_row(view);
    if (lines->count == 0)
        draw_emptiness(table, view, rect_row(page.area, 0));
    for (int y = 0; y < page.area.height && scroll->top + (size_t)y < lines->count; y++) {
        size_t line = scroll->top + (size_t)y;
        uint32_t row = y == 0 && keeps_heading ? NONE : row_at(lines, line);
        bool is_focused = view->arrangement.focus == PANE_TABLE;
        bool is_cursor = line == scroll->cursor && (row == NONE || row == selected_row(view));
        bool is_related = line == scroll->cursor && row == related;
        attr_t style = is_cursor && is_focused ? A_REVERSE : is_cursor || is_related ? A_BOLD : A_NORMAL;
        draw_repeated(rect_row(page.area, y), 0, area.width, style, " ");
        if (row == NONE)
            draw_heading(view, rect_row(page.area, y), group_at(lines, line), style);
        VEC_PUSH(page.rows, row);
        VEC_PUSH(page.styles, style);
    }
    int x = TABLE_GUTTER;
    VEC_EACH(const TableColumn, column, table->shown) {
        draw_title(rect_row(area, 0), x, column->width, &listed_rows(view).kind->columns[column->column],
                   column->column == order->sort ? order : NULL);
        draw_column(view, &page, x, column);
        x += column->width + 1;
    }
    for (size_t i = 0; i < page.rows.count; i++)
        if (page.rows.items[i] != NONE)
            draw_margins(view, rect_row(page.area, (int)i), page.rows.items[i], order->flat,
                         page.styles.items[i]);
    VEC_FREE(page.rows);
    VEC_FREE(page.styles);
}

static void select_cursor(Table *table, View *view)
{
    uint32_t row = row_at(&table->lines, table->scroll.cursor);
    if (row != NONE)
        view_select(view, (Item){.kind = view->choices.listed, .index = row});
    table->stamps.selection = view->stamps.selection;
}

static bool handle(void *state, View *view, Action action, Rect area)
{
    Table *table = state;
    if (action != ACTION_OPEN && !action_scrolls(action))
        return false;
    keep_up(table, view);
    const RowGroup *group = group_at(&table->lines, table->scroll.cursor);
    if (action == ACTION_OPEN && group && (size_t)group->line == table->scroll.cursor) {
        key_put_in(&view->choices.folded_groups, group->key, !group->is_folded);
        lines_count(&table->lines, &view->choices.folded_groups);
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
    table_sort(table, view, column, listed_rows(view).kind->columns[column].kind == KIND_DURATION);
}

static void sort_by_neighbour(Table *table, View *view, bool forwards)
{
    const TableOrder *order = order_of(table, view);
    const TableColumns *all = &table->columns;
    size_t at = 0;
    while (at + 1 < all->count && all->items[at].column != order->sort)
        at++;
    for (size_t tried = 0; tried < all->count; tried++) {
        at = (at + (forwards ? 1 : all->count - 1)) % all->count;
        if (column_is_offered(&all->items[at], order->flat)) {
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
        key_put_in(&view->choices.folded_groups, group->key, !any_folded);
    lines_count(&table->lines, &view->choices.folded_groups);
    find_line(&table->lines, selected_row(view), &table->scroll.cursor);
}

/* The kind of something newly selected if that is not listed, else the next that the window has. */
static ItemKind next_listed_kind(const Table *table, const View *view)
{
    ItemKind listed = view->choices.listed;
    ItemKind selected = view->selected.kind == ITEM_STATE ? ITEM_THREAD : view->selected.kind;
    if ((size_t)selected < LISTED_KINDS && selected != listed &&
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
        table_sort(table, view, order->sort, !order->descending);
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
    handle(table, view, ACTION_OPEN, area);
}

static void title(void *state, View *view, Rect area, Text *out)
{
    (void)area;
    const Table *table = state;
    const RowSchema *kind = listed_rows(view).kind;
    const Bucket *bucket = &view->choices.bucket;
    text_format(out, "%c%ss", kind->noun[0] - 'a' + 'A', kind->noun + 1);
    if (bucket->active)
        text_format(out, ": %s %s %s to %s", bucket->type, kind->columns[bucket->measure].name,
                    duration_label(bucket->values.begin).text, duration_label(bucket->values.end).text);
    else if (next_listed_kind(table, view) != view->choices.listed)
        text_format(out, " (o: %ss)", schema_of(next_listed_kind(table, view))->noun);
}

const PaneType table_pane = {.prepare = prepare,
                             .draw = draw,
                             .title = title,
                             .handle = handle,
                             .act = act,
                             .click = click,
                             .forget = forget};
