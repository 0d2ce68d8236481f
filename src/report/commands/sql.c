#include "gpugantt/report/sql_reports.h"

#include "gpugantt/analysis/result_rows.h"
#include "gpugantt/report/reports.h"

static Heading *headings_of(const SqlColumns *given)
{
    Heading *headings = allocate(given->count, sizeof *headings);
    for (size_t i = 0; i < given->count; i++)
        headings[i] = (Heading){given->items[i].name, given->items[i].name};
    return headings;
}

/* `texts` holds the cells' text. */
static void read_row(Sql *sql, Cell *cells, Text *texts)
{
    for (size_t i = 0; i < sql_result_columns(sql)->count; i++) {
        SqlValue value = sql_value(sql, i);
        text_set(&texts[i], value.kind == VALUE_TEXT ? value.text : "");
        cells[i] = value.kind == VALUE_TEXT      ? TEXT_CELL(text_string(&texts[i]))
                   : value.kind == VALUE_REAL    ? EXACT_CELL(value.real)
                   : value.kind == VALUE_INTEGER ? ID_CELL(value.integer)
                                                 : ID_CELL(UNKNOWN);
    }
}

/* As CSV where there is no `json`. */
static bool write_rows(Output *output, Sql *sql, Json *json, Error *error)
{
    size_t width = sql_result_columns(sql)->count;
    Heading *headings = headings_of(sql_result_columns(sql));
    Cell *cells = allocate(width, sizeof *cells);
    Text *texts = allocate(width, sizeof *texts);
    if (!json)
        headings_as_csv(&output->text, headings, width);
    SqlStep step = SQL_DONE;
    while (output_drain(output) && (step = sql_step(sql, error)) == SQL_ROW) {
        read_row(sql, cells, texts);
        if (json)
            cells_as_json(json, headings, cells, width);
        else
            cells_as_csv(&output->text, headings, cells, width);
    }
    for (size_t i = 0; i < width; i++)
        VEC_FREE(texts[i]);
    free(texts);
    free(cells);
    free(headings);
    return step != SQL_FAILED;
}

bool write_sql_csv(Output *output, Sql *sql, Error *error)
{
    return write_rows(output, sql, NULL, error);
}

bool write_sql_json(Output *output, Sql *sql, Error *error)
{
    Json json = {.out = &output->text};
    json_open_object(&json, NULL);
    json_open_array(&json, "rows");
    bool is_whole = write_rows(output, sql, &json, error);
    json_close_array(&json);
    json_close_object(&json);
    return is_whole;
}

bool write_sql_table(Output *output, Sql *sql, int width, Error *error)
{
    enum { MOST_ROWS = 100000 };
    SqlResult *result = sql_result_read(sql, error);
    if (!result)
        return false;
    Analysis *analysis = analysis_new(sql_trace(sql));
    analysis_use_result(analysis, result);
    sql_result_release(result);
    Rows rows = result_rows(analysis);
    uint32_t count = rows.kind->count(analysis);
    Heading *headings = headings_of(sql_result_columns(sql));
    for (ColumnIndex column = 0; column < rows.kind->column_count; column++)
        headings[column].title =
            rows.kind->columns[column].name; /* no "_ns", as the cells have their units */
    Cell *cells = allocate(rows.kind->column_count, sizeof *cells);
    Document document = {.trace = analysis->trace};
    document_add_section(&document, (Section){SECTION_TABLE, NULL, "", headings, rows.kind->column_count,
                                              .shows_empty_columns = true});
    for (uint32_t row = 0; row < MIN(count, MOST_ROWS); row++) {
        for (ColumnIndex column = 0; column < rows.kind->column_count; column++)
            cells[column] = row_cell(rows, row, column);
        document_add_row(&document, NO_TARGET, cells, rows.kind->column_count);
    }
    if (count == 0)
        document_say(&document, "No rows.");
    else if (count > MOST_ROWS)
        document_say(&document, "And %s more rows; --csv writes them all.",
                     count_label(count - MOST_ROWS).text);
    document_write_text(&document, width, output);
    document_free(&document);
    free(cells);
    free(headings);
    analysis_free(analysis);
    return true;
}
