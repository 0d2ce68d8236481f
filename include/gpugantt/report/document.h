/* An answer, built once and shown as text, as JSON, or on the screen. */
#ifndef GPUGANTT_REPORT_DOCUMENT_H
#define GPUGANTT_REPORT_DOCUMENT_H

#include "gpugantt/analysis/rows.h"
#include "gpugantt/base/json.h"
#include "gpugantt/base/output.h"
#include "gpugantt/model/trace.h"

typedef enum {
    CELL_TEXT,
    CELL_ID,
    CELL_COUNT,
    CELL_DURATION,
    CELL_INSTANT,
    CELL_SHARE,
    CELL_REAL,
    CELL_EXACT,   /* a real that keeps all its digits for programs */
    CELL_NUMERAL, /* a number too large for the other kinds, as text */
    CELL_FLAG,
} CellKind;

/* NULL, UNKNOWN and NAN are "-" in text and null in JSON. Text must live as long as the document. */
typedef struct {
    CellKind kind;
    bool at_least; /* the text says so */
    const char *text;
    int64_t number, whole;
    double real;
} Cell;

#define TEXT_CELL(value) ((Cell){.kind = CELL_TEXT, .text = (value)})
#define ID_CELL(value) ((Cell){.kind = CELL_ID, .number = (value)})
#define JOB_CELL(job) ID_CELL((job) == NONE ? UNKNOWN : (int64_t)(job) + 1)
#define COUNT_CELL(value) ((Cell){.kind = CELL_COUNT, .number = (int64_t)(value)})
#define DURATION_CELL(value) ((Cell){.kind = CELL_DURATION, .number = (value)})
#define INSTANT_CELL(value) ((Cell){.kind = CELL_INSTANT, .number = (value)})
#define SHARE_CELL(part, of) ((Cell){.kind = CELL_SHARE, .number = (part), .whole = (of)})
#define REAL_CELL(value) ((Cell){.kind = CELL_REAL, .real = (value)})
#define EXACT_CELL(value) ((Cell){.kind = CELL_EXACT, .real = (value)})
#define NUMERAL_CELL(value) ((Cell){.kind = CELL_NUMERAL, .text = (value)})
#define FLAG_CELL(value) ((Cell){.kind = CELL_FLAG, .number = (value)})

Cell value_cell(ColumnKind kind, int64_t value); /* of any column but text */

static inline Cell at_least_if(bool condition, Cell cell)
{
    cell.at_least = condition;
    return cell;
}

/* A column with no key is left out of JSON, and one with no title out of text. */
typedef struct {
    const char *key, *title;
} Heading;

/* Where a row leads on the screen. */
typedef struct {
    uint32_t job;
    Interval when; /* empty for the job's own time */
} Target;

#define NO_TARGET ((Target){.job = NONE})
#define JOB_TARGET(index) ((Target){.job = (index)})

typedef enum {
    SECTION_TABLE,
    SECTION_PROSE, /* each row's first cell is a paragraph */
    SECTION_FIELD, /* one value, for JSON alone */
} SectionKind;

typedef struct {
    SectionKind kind;
    const char *key, *title; /* as for a heading; an empty title gives no line */
    const Heading *headings;
    size_t width;
    size_t most_shown; /* rows in text; 0 for all */
    bool shows_empty_columns;
    VEC(Cell) cells;
    VEC(Target) targets; /* one for each row */
} Section;

typedef struct {
    const Trace *trace;
    VEC(Section) sections;
} Document;

void document_add_section(Document *document, Section section);
void document_add_row(Document *document, Target target, const Cell *cells, size_t count);
/* If the text will cut the last section short, puts the rows with the largest numbers in a column first. */
void document_rank_rows(Document *document, size_t column);
void document_field(Document *document, const char *key, Cell value);
/* A paragraph of the text alone. */
void document_say(Document *document, const char *format, ...) PRINTF_LIKE(2, 3);
/* Whether the text leaves rows of the section out. */
static inline bool section_is_cut(const Section *section)
{
    return section->most_shown && section->targets.count > section->most_shown + 1;
}

/* A string that lives as long as the document. */
#define DOCUMENT_FORMAT(document, ...) intern_format((document)->trace->strings, __VA_ARGS__)
#define DOCUMENT_SECTION(document, section_kind, json_key, text_title, static_headings, most)                \
    document_add_section(document, (Section){.kind = (section_kind),                                         \
                                             .key = (json_key),                                              \
                                             .title = (text_title),                                          \
                                             .headings = (static_headings),                                  \
                                             .width = COUNT_OF(static_headings),                             \
                                             .most_shown = (most)})
#define DOCUMENT_ROW(document, target, ...)                                                                  \
    document_add_row(document, target, (const Cell[]){__VA_ARGS__}, COUNT_OF(((const Cell[]){__VA_ARGS__})))
void document_free(Document *document);

typedef enum { LINE_PLAIN, LINE_TITLE, LINE_HEADINGS } LineStyle;

typedef struct {
    const char *text; /* free of control characters */
    LineStyle style;
    Target target;
} Line;

typedef struct {
    VEC(Line) lines;
    Arena text;
} Layout;

/* Paragraphs wrap at `width`, and tables cut their longest names to fit it. What still has no room goes on
 * further lines. */
Layout document_layout(const Document *document, int width);
void layout_free(Layout *layout);
void document_write_text(const Document *document, int width, Output *output);
void document_write_json(const Document *document, Output *output);

/* One row, for tables that are too long to keep. Columns with no key are left out. */
void cells_as_json(Json *json, const Heading *headings, const Cell *cells, size_t count);
void cells_as_csv(Text *out, const Heading *headings, const Cell *cells, size_t count);
void headings_as_csv(Text *out, const Heading *headings, size_t count);

/* The part of `text` that fits in `width` columns, broken at a space if it has one. */
StrView wrap_line(const char *text, int width);

#endif
