/* Building a document, and writing it as JSON. */
#include "gpugantt/document.h"

#include <assert.h>
#include <math.h>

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

static void add_json_value(Text *out, const Cell *cell)
{
    bool is_unknown = cell->kind == CELL_TEXT ? !cell->text
                      : cell->kind == CELL_REAL
                          ? !isfinite(cell->real)
                          : !known(cell->number) || (cell->kind == CELL_SHARE && cell->whole <= 0);
    if (is_unknown)
        text_add(out, "null");
    else if (cell->kind == CELL_TEXT)
        json_add_string(out, cell->text);
    else if (cell->kind == CELL_FLAG)
        text_add(out, cell->number ? "true" : "false");
    else if (cell->kind == CELL_SHARE)
        text_format(out, "%.3f", 100.0 * (double)cell->number / (double)cell->whole);
    else if (cell->kind == CELL_REAL)
        text_format(out, "%.9g", cell->real);
    else
        text_add_signed(out, cell->number);
}

static void write_json_rows(const Section *section, Output *output)
{
    Text *out = &output->text;
    text_add_char(out, '[');
    for (size_t row = 0; row < section->targets.count && output_drain(output); row++) {
        const char *separator = row ? ",\n    {" : "\n    {";
        for (size_t i = 0; i < section->width; i++) {
            if (!section->headings[i].key)
                continue;
            text_format(out, "%s\"%s\": ", separator, section->headings[i].key);
            add_json_value(out, &section->cells.items[row * section->width + i]);
            separator = ", ";
        }
        text_add_char(out, '}');
    }
    text_add(out, section->targets.count ? "\n  ]" : "]");
}

void document_write_json(const Document *document, Output *output)
{
    const char *separator = "\n";
    text_add_char(&output->text, '{');
    VEC_EACH(const Section, section, document->sections) {
        if (!section->key)
            continue;
        text_format(&output->text, "%s  \"%s\": ", separator, section->key);
        if (section->kind == SECTION_FIELD)
            add_json_value(&output->text, section->cells.items);
        else
            write_json_rows(section, output);
        separator = ",\n";
    }
    text_add(&output->text, "\n}\n");
}
