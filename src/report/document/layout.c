/* A document as lines of text. */
#include "gpugantt/report/document.h"

#include <inttypes.h>
#include <math.h>

enum { INDENT = 2, GUTTER = 2, NARROWEST_NAME = 12, NARROWEST_PARAGRAPH = 22, BELOW_INDENT = 14 };

/* Not between a number and its unit, nor between an option and its value. */
static bool may_break_at(const char *text, const char *space)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    for (size_t i = 0; space > text && is_digit(space[-1]) && i < COUNT_OF(units); i++)
        if (starts_with(space + 1, units[i]) && !is_identifier_char(space[1 + strlen(units[i])]))
            return false;
    return space > text && !(space - text > 2 && space[-2] == '-' && space[-3] == ' ');
}

StrView wrap_line(const char *text, int width)
{
    const char *last_space = NULL;
    const char *at = text;
    for (int used = 0; *at;) {
        const char *next = at;
        last_space = *at == ' ' && may_break_at(text, at) ? at : last_space;
        used += code_point_columns(utf8_next(&next));
        if (used > width && at > text)
            return str_between(text, last_space ? last_space : at);
        at = next;
    }
    return str_between(text, at);
}

static void add_line(Layout *layout, Text *text, Line line)
{
    while (text->count && VEC_LAST(*text) == ' ')
        text->count--;
    line.text = arena_copy(&layout->text, text_string(text), text->count);
    VEC_PUSH(layout->lines, line);
    text->count = 0;
}

static void add_cell(Text *out, const Cell *cell, Nanos origin)
{
    bool is_bound = cell->at_least && known(cell->number);
    bool is_tiny =
        is_bound && cell->kind == CELL_SHARE && *percent_label(cell->number, cell->whole).text == '<';
    text_add(out, is_bound && !is_tiny ? "at least " : "");
    if (is_tiny)
        text_add(out, "over 0%");
    else if (cell->kind == CELL_TEXT || cell->kind == CELL_NUMERAL)
        text_add_clean(out, cell->text ? cell->text : "-");
    else if (cell->kind == CELL_REAL || cell->kind == CELL_EXACT ? isnan(cell->real) : !known(cell->number))
        text_add(out, "-");
    else if (cell->kind == CELL_REAL)
        text_format(out, fabs(cell->real) >= 1 ? "%.1f" : "%.2g", cell->real);
    else if (cell->kind == CELL_EXACT)
        text_format(out, fabs(cell->real) >= 1e5 && fabs(cell->real) < 1e15 ? "%.0f" : "%.6g", cell->real);
    else if (cell->kind == CELL_ID)
        text_add_signed(out, cell->number);
    else if (cell->kind == CELL_FLAG)
        text_add(out, cell->number ? "yes" : "");
    else
        text_add(out, (cell->kind == CELL_COUNT      ? count_label((uint64_t)cell->number)
                       : cell->kind == CELL_DURATION ? duration_label(cell->number)
                       : cell->kind == CELL_INSTANT  ? instant_label(cell->number, origin)
                                                     : percent_label(cell->number, cell->whole))
                          .text);
}

static void add_padded(Text *out, const char *text, int width, bool to_left)
{
    int columns = string_columns(text);
    text_repeat(out, " ", to_left ? 0 : width - columns);
    const char *end = text;
    for (int used = 0; *end && columns > width;) {
        const char *next = end;
        int more = code_point_columns(utf8_next(&next));
        if (used + more >= width) {
            text_append(out, text, (size_t)(end - text));
            text_repeat(out, "~", width - used);
            return;
        }
        used += more;
        end = next;
    }
    text_add(out, text);
    text_repeat(out, " ", to_left ? width - columns : 0);
}

static size_t shown_rows(const Section *section)
{
    return section_is_cut(section) ? section->most_shown : section->targets.count;
}

/* A column that has no value in any row is left out. */
static void measure_columns(const Section *section, Nanos origin, int room, int *widths)
{
    Text text = {0};
    int total = INDENT - GUTTER;
    for (size_t i = 0; i < section->width; i++) {
        widths[i] = 0;
        for (size_t row = 0; section->headings[i].title && row < shown_rows(section); row++) {
            text.count = 0;
            add_cell(&text, &section->cells.items[row * section->width + i], origin);
            if (strcmp(text_string(&text), "-") != 0 || section->shows_empty_columns)
                widths[i] = MAX(widths[i], string_columns(text.items));
        }
        widths[i] = widths[i] ? MAX(widths[i], string_columns(section->headings[i].title)) : 0;
        total += widths[i] ? widths[i] + GUTTER : 0;
    }
    for (; total > room; total--) {
        size_t widest = 0;
        for (size_t i = 0; i < section->width; i++)
            widest = widths[i] > widths[widest] ? i : widest;
        if (widths[widest] <= NARROWEST_NAME || section->cells.items[widest].kind != CELL_TEXT)
            break;
        widths[widest]--;
    }
    VEC_FREE(text);
}

/* Ends `line` with as much of `text` as fits, and gives the rest lines of its own that start where it did. */
static void add_wrapped(Layout *layout, Text *line, const char *text, int room, Line like)
{
    int indent = string_columns(text_string(line));
    for (; *text; text_repeat(line, " ", *text ? indent : 0)) {
        StrView part = wrap_line(text, MAX(room - indent, 1));
        text_append(line, part.start, part.length);
        add_line(layout, line, like);
        text += part.length + (text[part.length] == ' ');
    }
}

typedef struct {
    const Section *section;
    Nanos origin;
    int room;
    int *widths;
    size_t last; /* of the columns that are shown */
} Grid;

/* Row 0 is the headings. The cells that have no room go below their row, each after its heading. */
static void lay_out_row(Layout *layout, const Grid *grid, size_t row)
{
    const Section *section = grid->section;
    Line like = {.style = row ? LINE_PLAIN : LINE_HEADINGS,
                 .target = row ? section->targets.items[row - 1] : NO_TARGET};
    Text line = {0};
    Text cell = {0};
    Text below = {0};
    int start = 0;
    bool is_ended = false;
    for (size_t i = 0; i <= grid->last; i++) {
        const char *title = section->headings[i].title;
        bool is_text = section->cells.items[i].kind == CELL_TEXT;
        int width = grid->widths[i];
        if (width == 0)
            continue;
        cell.count = 0;
        if (row == 0)
            text_add(&cell, title);
        else
            add_cell(&cell, &section->cells.items[(row - 1) * section->width + i], grid->origin);
        start += GUTTER;
        bool fits = start + width <= grid->room || start == GUTTER;
        bool is_cut = is_text && i == grid->last && string_columns(text_string(&cell)) > width;
        if (fits)
            text_repeat(&line, " ", GUTTER);
        if (fits && !is_cut) {
            add_padded(&line, text_string(&cell), width, is_text);
        } else if (fits && (width >= NARROWEST_PARAGRAPH || start == GUTTER)) {
            add_wrapped(layout, &line, text_string(&cell), grid->room, like);
            is_ended = true;
        } else if (row > 0 && cell.count && strcmp(text_string(&cell), "-") != 0) {
            text_separate(&below, "; ");
            text_format(&below, "%s%s%s", title, *title ? " " : "", text_string(&cell));
        }
        start += width;
    }
    if (!is_ended && (row > 0 || strspn(text_string(&line), " ") < line.count))
        add_line(layout, &line, like);
    line.count = 0;
    text_repeat(&line, " ", MIN(BELOW_INDENT, grid->room / 4));
    add_wrapped(layout, &line, text_string(&below), grid->room, like);
    VEC_FREE(line);
    VEC_FREE(cell);
    VEC_FREE(below);
}

static void lay_out_table(Layout *layout, const Section *section, Nanos origin, int room)
{
    Grid grid = {section, origin, room, .widths = allocate(section->width, sizeof(int))};
    measure_columns(section, origin, room, grid.widths);
    for (size_t i = 0; i < section->width; i++)
        grid.last = grid.widths[i] ? i : grid.last;
    for (size_t row = 0; row <= shown_rows(section); row++)
        lay_out_row(layout, &grid, row);
    free(grid.widths);
}

static void lay_out_prose(Layout *layout, const Section *section, int room)
{
    Text line = {0};
    Text paragraph = {0};
    for (size_t row = 0; row < shown_rows(section); row++) {
        line.count = paragraph.count = 0;
        add_cell(&paragraph, &section->cells.items[row * section->width], 0);
        text_add(&line, *section->title ? "  - " : "");
        add_wrapped(layout, &line, text_string(&paragraph), room,
                    (Line){.target = section->targets.items[row]});
    }
    VEC_FREE(line);
    VEC_FREE(paragraph);
}

Layout document_layout(const Document *document, int width)
{
    Layout layout = {0};
    Text line = {0};
    VEC_EACH(const Section, section, document->sections) {
        if (!section->title || section->targets.count == 0)
            continue;
        if (layout.lines.count)
            add_line(&layout, &line, (Line){.target = NO_TARGET});
        text_add_clean(&line, section->title);
        if (line.count)
            add_line(&layout, &line, (Line){.style = LINE_TITLE, .target = NO_TARGET});
        if (section->kind == SECTION_TABLE)
            lay_out_table(&layout, section, trace_origin(document->trace), width);
        else
            lay_out_prose(&layout, section, width);
        if (shown_rows(section) < section->targets.count) {
            text_format(&line, "  and %s more%s",
                        count_label(section->targets.count - shown_rows(section)).text,
                        section->kind == SECTION_PROSE && section->key ? " (--json has all)" : "");
            add_line(&layout, &line, (Line){.target = NO_TARGET});
        }
    }
    VEC_FREE(line);
    return layout;
}

void layout_free(Layout *layout)
{
    VEC_FREE(layout->lines);
    arena_free(&layout->text);
}

void document_write_text(const Document *document, int width, Output *output)
{
    Layout layout = document_layout(document, width);
    VEC_EACH(const Line, line, layout.lines) {
        text_format(&output->text, "%s\n", line->text);
        output_drain(output);
    }
    layout_free(&layout);
}
