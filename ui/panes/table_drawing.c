/* The table's titles, headings and rows, as they stand on the screen. */
#include "table_drawing.h"

#include "ui/state/inks.h"
#include "ui/state/matching.h"
#include "ui/term/labels.h"

#include <stdio.h>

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

static void draw_job_margins(const View *view, Rect line, uint32_t index, bool shows_context, attr_t style)
{
    const Job *job = &view->window.trace->jobs.items[index];
    if (shows_context && !(style & A_REVERSE)) {
        Ink colour = ink_of_job(view, index);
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
        draw_job_margins(view, line, row, is_flat, style);
    if (item.kind == ITEM_FRAME && frame_of(&view->window, item)->late)
        draw_text(line, 1, style & A_REVERSE ? style : ink(INK_ALERT) | A_BOLD, "!");
    if (is_marked(view, item))
        draw_text(line, 1, style | A_BOLD, "*");
}

static Label context_load(View *view, uint32_t context)
{
    const Loads *loads = window_loads(&view->window);
    const Load *load = &loads->contexts[MIN(context, view->window.trace->contexts.count)];
    Label label = {""};
    if (known(load->busy) && !view->choices.bucket.active)
        snprintf(label.text, sizeof label.text, "%.4s%.20s",
                 load_is_lower_bound(loads, load) ? glyph(GLYPH_AT_LEAST) : "",
                 percent_label(load->busy, loads->observed).text);
    return label;
}

/* What follows a group's name. They stand in columns at the right, and the last ranks give way first. */
typedef struct {
    const char *before, *after;
    Label value;
    int width; /* of the value; 0 where no group has it */
    int rank;
} Figure;

enum { FIGURE_COUNT = 6, MEDIAN_FIGURE = 2, WIDE_WIDTH = 78, VALUE_WIDTH = 7, TIGHT_WIDTH = 60 };

static void list_figures(const Table *table, View *view, const RowGroup *group, Figure figures[FIGURE_COUNT])
{
    Rows rows = listed_rows(view);
    Listing listing = view_listing(view);
    ColumnKind kind = table->measure == NONE ? KIND_NUMBER : rows.kind->columns[table->measure].kind;
    int width = table->measure == NONE ? 0 : VALUE_WIDTH;
    bool has_load = listing.kind == ITEM_JOB && !listing.grouping;
    bool has_sum = listing.grouping && kind != KIND_REAL;
    bool goes_by_sum = has_sum && table->orders[listing.kind].sort == table->measure;
    const char *noun =
        intern_format(view->choices.keys, " %s%s", row_noun(rows.kind), group->count == 1 ? " " : "s");
    const Figure all[FIGURE_COUNT] = {
        {"", noun, count_label(group->count), (int)strlen(count_label(table->lines.rows.count).text), 3},
        {"load ", "", has_load ? context_load(view, group->id) : (Label){""}, has_load ? 4 : 0, 4},
        {"p50 ", "", value_label(kind, group->figures.p50), width, 1},
        {"p99 ", "", value_label(kind, group->figures.p99), width, 2},
        {"max ", "", value_label(kind, group->figures.max), width, 6},
        {"sum ", "", value_label(kind, group->figures.sum), has_sum ? width : 0, goes_by_sum ? 0 : 5}};
    memcpy(figures, all, sizeof all);
}

/* "8.38ms" */
static void tighten(Figure *figure)
{
    char *space = strchr(figure->value.text, ' ');
    if (space)
        memmove(space, space + 1, strlen(space));
    figure->width -= figure->width == VALUE_WIDTH && !*figure->after;
}

static int figure_columns(const Figure *figure)
{
    return figure->width ? 1 + (int)(strlen(figure->before) + strlen(figure->after)) + figure->width : 0;
}

/* Leaves the widths of those without room 0, and returns the columns that the others take. */
static int fit_figures(Figure figures[FIGURE_COUNT], int room)
{
    int used = 0;
    bool is_full = false; /* a narrow figure does not take the place of one that matters more */
    for (int rank = 0; rank <= FIGURE_COUNT; rank++)
        for (Figure *figure = figures; figure < figures + FIGURE_COUNT; figure++) {
            if (figure->rank != rank)
                continue;
            if (used + figure_columns(figure) > room && *figure->after) {
                figure->before = "n=";
                figure->after = "";
            }
            is_full |= used + figure_columns(figure) > room;
            figure->width = is_full ? 0 : figure->width;
            used += figure_columns(figure);
        }
    return used;
}

static void draw_heading(const Table *table, View *view, Rect line, const RowGroup *group,
                         const Siblings *names, attr_t style)
{
    enum { NARROWEST_NAME = 10, LEAST_NAME_COLUMNS = 19, ENOUGH_NAME_COLUMNS = 32 };
    Listing listing = view_listing(view);
    int x = draw_text(line, 0, style, glyph(group->is_folded ? GLYPH_CLOSED : GLYPH_OPEN)) + 1;
    if (listing.kind == ITEM_JOB && !listing.grouping) {
        Ink colour = ink_of_context(view, group->id);
        x = draw_text(line, x, style & A_REVERSE ? style : ink(colour), glyph_swatch(colour)) + 1;
    }
    int widest = 0;
    VEC_EACH(const char *, name, names->labels)
        widest = MAX(widest, string_columns(*name));
    Figure figures[FIGURE_COUNT];
    list_figures(table, view, group, figures);
    if (line.width >= WIDE_WIDTH && table->measure != NONE)
        figures[MEDIAN_FIGURE].before = intern_format(view->choices.keys, " %s p50 ",
                                                      listed_rows(view).kind->columns[table->measure].name);
    for (Figure *figure = figures; line.width < TIGHT_WIDTH && figure < figures + FIGURE_COUNT; figure++)
        tighten(figure);
    int kept = MIN(widest, CLAMP(line.width / 3, LEAST_NAME_COLUMNS, ENOUGH_NAME_COLUMNS));
    int beside_percentiles = line.width - x - 2 * figure_columns(&figures[MEDIAN_FIGURE]);
    /* Every field of a key is needed to tell the groups apart, so the count gives way to them. */
    kept = listing.grouping && strchr(listing.grouping, ',') ? widest : kept;
    kept = MIN(kept, MAX(beside_percentiles, NARROWEST_NAME));
    int used = fit_figures(figures, line.width - x - kept);
    int room = MIN(line.width - x - used, widest + 1);
    Text name = {0};
    add_cut_name(&name, group_name(view->window.workspace, listing, group->id), room, names,
                 glyph(GLYPH_ELLIPSIS));
    x = draw_fitted(line, x, room, style | A_BOLD, text_string(&name));
    VEC_FREE(name);
    for (const Figure *figure = figures; figure < figures + FIGURE_COUNT; x += figure_columns(figure++)) {
        if (!figure->width || !*figure->value.text)
            continue;
        int at = draw_text(line, x + 1, style & A_REVERSE ? style : ink(INK_DIM), figure->before);
        at = draw_fitted(line, at, *figure->before ? figure->width : -figure->width, style,
                         figure->value.text);
        draw_text(line, at, style, figure->after);
    }
}

static void draw_headings(const Table *table, View *view, const Page *page)
{
    Siblings names = {.numbers_differ = true};
    for (int pass = 0; pass < 2; pass++)
        for (size_t y = 0; y < page->rows.count; y++) {
            const RowGroup *group = group_at(&table->lines, table->scroll.top + y);
            if (page->rows.items[y] == NONE && pass == 0)
                siblings_add(&names, group_name(view->window.workspace, view_listing(view), group->id));
            else if (page->rows.items[y] == NONE)
                draw_heading(table, view, rect_row(page->area, (int)y), group, &names, page->styles.items[y]);
        }
    VEC_FREE(names.labels);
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
                    row_noun(rows.kind), so_far(view));
    else
        draw_format(line, TABLE_GUTTER, A_NORMAL, "No %ss.", rows.kind->noun);
}

void draw_table(void *state, View *view, Rect area)
{
    Table *table = state;
    const TableLines *lines = &table->lines;
    const TableOrder *order = &table->orders[view->choices.listed];
    Scroll *scroll = &table->scroll;
    Page page = {.area = {area.y + 1, area.x, area.height - 1, area.width}};
    /* The top line is kept for the heading of the group that is scrolled into. */
    bool keeps_heading = lines->groups.count && page.area.height > 1;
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
        VEC_PUSH(page.rows, row);
        VEC_PUSH(page.styles, style);
    }
    draw_headings(table, view, &page);
    int x = TABLE_GUTTER;
    VEC_EACH(const TableColumn, column, table->shown) {
        draw_title(rect_row(area, 0), x, column->width, &listed_rows(view).kind->columns[column->column],
                   column->column == order->sort ? order : NULL);
        draw_column(view, &page, x, column);
        x += column->width + 1;
    }
    for (size_t i = 0; i < page.rows.count; i++)
        if (page.rows.items[i] != NONE)
            draw_margins(view, rect_row(page.area, (int)i), page.rows.items[i],
                         order->flat || view_listing(view).grouping, page.styles.items[i]);
    VEC_FREE(page.rows);
    VEC_FREE(page.styles);
}
