/* Building a document, and writing its cells for programs to read. */
#include "gpugantt/report/document.h"
#include "gpugantt/report/csv.h"

#include "gpugantt/base/sort.h"

#include <assert.h>
#include <math.h>

Cell value_cell(ColumnKind kind, int64_t value)
{
    return kind == KIND_REAL       ? EXACT_CELL(real_of_key(value))
           : kind == KIND_DURATION ? DURATION_CELL(value)
           : kind == KIND_INSTANT  ? INSTANT_CELL(value)
                                   : ID_CELL(value);
}

void document_add_section(Document *document, Section section)
{
    VEC_PUSH(document->sections, section);
}

void document_add_row(Document *document, Target target, const Cell *cells, size_t count)
{
    Section *section = &VEC_LAST(document->sections);
    assert(count == section->width);
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(section->cells, cells[i]);
    VEC_PUSH(section->targets, target);
}

void document_rank_rows(Document *document, size_t column)
{
    Section section = VEC_LAST(document->sections);
    if (!section_is_cut(&section))
        return;
    KeyedVec order = {0};
    for (uint32_t row = 0; row < section.targets.count; row++)
        VEC_PUSH(order, (Keyed){-MAX(section.cells.items[row * section.width + column].number, -1), row});
    sort_keyed(order.items, order.count);
    Section *ranked = &VEC_LAST(document->sections);
    memset(&ranked->cells, 0, sizeof ranked->cells);
    memset(&ranked->targets, 0, sizeof ranked->targets);
    VEC_EACH(const Keyed, row, order)
        document_add_row(document, section.targets.items[row->index],
                         &section.cells.items[row->index * section.width], section.width);
    VEC_FREE(order);
    VEC_FREE(section.cells);
    VEC_FREE(section.targets);
}

void document_field(Document *document, const char *key, Cell value)
{
    document_add_section(document, (Section){.kind = SECTION_FIELD, .key = key, .width = 1});
    document_add_row(document, NO_TARGET, &value, 1);
}

void document_say(Document *document, const char *format, ...)
{
    static const Heading paragraph[] = {{NULL, ""}};
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    const Section *last = document->sections.count ? &VEC_LAST(document->sections) : NULL;
    if (!last || last->headings != paragraph)
        DOCUMENT_SECTION(document, SECTION_PROSE, NULL, "", paragraph, 0);
    DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(DOCUMENT_FORMAT(document, "%s", text_string(&text))));
    VEC_FREE(text);
}

void document_free(Document *document)
{
    VEC_EACH(Section, section, document->sections) {
        VEC_FREE(section->cells);
        VEC_FREE(section->targets);
    }
    VEC_FREE(document->sections);
}

static bool is_unknown(const Cell *cell)
{
    if (cell->kind == CELL_TEXT || cell->kind == CELL_NUMERAL)
        return !cell->text;
    if (cell->kind == CELL_REAL || cell->kind == CELL_EXACT)
        return !isfinite(cell->real);
    return !known(cell->number) || (cell->kind == CELL_SHARE && cell->whole <= 0);
}

/* As JSON and CSV both write it. */
static void add_number(Text *out, const Cell *cell)
{
    if (cell->kind == CELL_NUMERAL)
        text_add(out, cell->text);
    else if (cell->kind == CELL_SHARE)
        text_format(out, "%.3f", 100.0 * (double)cell->number / (double)cell->whole);
    else if (cell->kind == CELL_REAL)
        text_format(out, "%.9g", cell->real);
    else if (cell->kind == CELL_EXACT)
        text_add_real(out, cell->real);
    else
        text_add_signed(out, cell->number);
}

static void add_json_member(Json *json, const char *key, const Cell *cell)
{
    if (is_unknown(cell))
        json_string(json, key, NULL);
    else if (cell->kind == CELL_TEXT)
        json_string(json, key, cell->text);
    else if (cell->kind == CELL_FLAG)
        text_add(json_member(json, key), cell->number ? "true" : "false");
    else
        add_number(json_member(json, key), cell);
}

void cells_as_json(Json *json, const Heading *headings, const Cell *cells, size_t count)
{
    json_open_object(json, NULL);
    for (size_t i = 0; i < count; i++)
        if (headings[i].key)
            add_json_member(json, headings[i].key, &cells[i]);
    json_close_object(json);
}

void headings_as_csv(Text *out, const Heading *headings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (headings[i].key) {
            csv_add_text(out, headings[i].key);
            text_add_char(out, ',');
        }
    csv_end_row(out);
}

void cells_as_csv(Text *out, const Heading *headings, const Cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!headings[i].key)
            continue;
        if (cells[i].kind == CELL_TEXT && cells[i].text)
            csv_add_text(out, cells[i].text);
        else if (!is_unknown(&cells[i]))
            add_number(out, &cells[i]);
        text_add_char(out, ',');
    }
    csv_end_row(out);
}

void document_write_json(const Document *document, Output *output)
{
    Json json = {.out = &output->text};
    json_open_object(&json, NULL);
    VEC_EACH(const Section, section, document->sections) {
        if (!section->key)
            continue;
        if (section->kind == SECTION_FIELD) {
            add_json_member(&json, section->key, section->cells.items);
            continue;
        }
        json_open_array(&json, section->key);
        for (size_t row = 0; row < section->targets.count && output_drain(output); row++)
            cells_as_json(&json, section->headings, &section->cells.items[row * section->width],
                          section->width);
        json_close_array(&json);
    }
    json_close_object(&json);
}
