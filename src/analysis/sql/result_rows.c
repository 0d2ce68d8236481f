#include "gpugantt/analysis/result_rows.h"

#include "analysis/indexes.h"
#include "gpugantt/analysis/frame_rows.h"
#include "gpugantt/analysis/stage_rows.h"

#include <math.h>
#include <strings.h>

/* About half a gigabyte. A query that never ends must fail before it fills the memory. */
enum { MOST_CELLS = 50000000, MOST_TEXT_BYTES = 500000000 };

struct SqlResult {
    _Atomic uint32_t users;
    RowSchema kind;
    VEC(ColumnInfo) columns;
    VEC(SqlType) types;
    IndexVec measures;
    uint32_t rows;
    Bytes kinds;    /* of each cell, row after row: a SqlValueKind */
    Int64Vec cells; /* an integer, a real's key, or a text's place */
    StringPool *strings;
    VEC(const char *) texts; /* the first is empty */
    ColumnIndex begin, end;  /* the instants that a row's time is taken from; or NONE */
};

static const SqlResult *result_of(const Analysis *analysis)
{
    return analysis->indexes->tables.result;
}

static size_t place_of(const SqlResult *result, uint32_t row, ColumnIndex column)
{
    return (size_t)row * result->columns.count + column;
}

static uint32_t count_rows(const Analysis *analysis)
{
    return result_of(analysis) ? result_of(analysis)->rows : 0;
}

static int64_t cell_value(const SqlResult *result, uint32_t row, ColumnIndex column)
{
    size_t place = place_of(result, row, column);
    int64_t cell = result->cells.items[place];
    bool wants_real = result->columns.items[column].kind == KIND_REAL;
    switch (result->kinds.items[place]) {
    case VALUE_INTEGER:
        return wants_real ? key_of_real((double)cell) : cell;
    case VALUE_REAL:
        return wants_real ? cell : llround(fmin(fmax(real_of_key(cell), -9e18), 9e18));
    default:
        return UNKNOWN;
    }
}

static int64_t result_value(Analysis *analysis, uint32_t row, ColumnIndex column)
{
    return cell_value(result_of(analysis), row, column);
}

static void add_cell(const SqlResult *result, size_t place, Text *out)
{
    int64_t cell = result->cells.items[place];
    if (result->kinds.items[place] == VALUE_INTEGER)
        text_add_signed(out, cell);
    else if (result->kinds.items[place] == VALUE_REAL)
        text_add_real(out, real_of_key(cell));
    else
        text_add(out, result->texts.items[cell]);
}

static bool result_text(Analysis *analysis, uint32_t row, ColumnIndex column, Text *out)
{
    add_cell(result_of(analysis), place_of(result_of(analysis), row, column), out);
    return true;
}

static uint32_t result_entity(Analysis *analysis, uint32_t row, ColumnIndex column)
{
    const SqlResult *result = result_of(analysis);
    return result->columns.items[column].kind == KIND_TEXT
               ? (uint32_t)result->cells.items[place_of(result, row, column)]
               : NONE;
}

static Rows rows_with_ids(Analysis *analysis, SqlType type)
{
    return type == SQL_JOB     ? job_rows(analysis)
           : type == SQL_FRAME ? frame_rows(analysis)
           : type == SQL_SPAN  ? span_rows(analysis)
                               : (Rows){&stage_kind, analysis};
}

ResultSubject result_subject(Analysis *analysis, uint32_t row)
{
    const SqlResult *result = result_of(analysis);
    ResultSubject subject = {SQL_UNDECLARED, NONE, {UNKNOWN, UNKNOWN}};
    for (ColumnIndex column = 0; column < result->columns.count && subject.index == NONE; column++) {
        SqlType type = result->types.items[column];
        int64_t id = type >= SQL_JOB ? cell_value(result, row, column) : UNKNOWN;
        Rows rows = id >= 1 ? rows_with_ids(analysis, type) : (Rows){0};
        if (rows.kind && id <= rows.kind->count(analysis))
            subject = (ResultSubject){type, (uint32_t)id - 1, rows.kind->when(analysis, (uint32_t)id - 1)};
    }
    Nanos begin = result->begin == NONE ? UNKNOWN : cell_value(result, row, result->begin);
    Nanos end = result->end == NONE ? UNKNOWN : cell_value(result, row, result->end);
    if (known(begin))
        subject.when = (Interval){begin, MAX(begin, end)};
    return subject;
}

static Interval result_when(Analysis *analysis, uint32_t row)
{
    Interval when = result_subject(analysis, row).when;
    return known(when.begin) ? when : analysis->trace->range;
}

static uint32_t count_one(const Analysis *analysis)
{
    (void)analysis;
    return 1;
}

static uint32_t first_for_all(const Analysis *analysis, uint32_t row)
{
    (void)analysis;
    (void)row;
    return 0;
}

static const char *name_all(const Analysis *analysis, uint32_t which)
{
    (void)analysis;
    (void)which;
    return "all rows";
}

static const ColumnInfo no_columns[] = {{"", .kind = KIND_TEXT}};

const RowSchema no_result_kind = {
    .noun = "row",
    .columns = no_columns,
    .main_measure = NONE,
    .count = count_rows,
    .value = result_value,
    .text = result_text,
    .entity = result_entity,
    .when = result_when,
    .type_count = count_one,
    .type = first_for_all,
    .type_name = name_all,
    .group_count = count_one,
    .group = first_for_all,
    .group_label = name_all,
};

void sql_result_release(SqlResult *result)
{
    if (!result || --result->users > 0)
        return;
    VEC_FREE(result->columns);
    VEC_FREE(result->types);
    VEC_FREE(result->measures);
    VEC_FREE(result->kinds);
    VEC_FREE(result->cells);
    VEC_FREE(result->texts);
    pool_free(result->strings);
    free(result);
}

void analysis_use_result(Analysis *analysis, SqlResult *result)
{
    SqlResult *old = analysis->indexes->tables.result;
    if (result)
        result->users++;
    if (old)
        value_cache_forget(&analysis->indexes->percentiles, &old->kind);
    sql_result_release(old);
    analysis->indexes->tables.result = result;
}

Rows result_rows(Analysis *analysis)
{
    return (Rows){result_of(analysis) ? &result_of(analysis)->kind : &no_result_kind, analysis};
}

typedef struct {
    SqlResult *result;
    const Trace *trace;
    Map text_places;
    size_t text_bytes;
} Reader;

static int64_t place_of_text(Reader *reader, const char *text)
{
    SqlResult *result = reader->result;
    const char *kept = intern(result->strings, text, strlen(text));
    uint32_t *place = map_slot(&reader->text_places, key_of_address(kept), 0);
    if (*place == NONE) {
        *place = (uint32_t)result->texts.count;
        reader->text_bytes += strlen(kept) + 2 * sizeof(MapEntry);
        VEC_PUSH(result->texts, kept);
    }
    return *place;
}

static void add_value(Reader *reader, SqlValue value)
{
    VEC_PUSH(reader->result->kinds, (uint8_t)value.kind);
    VEC_PUSH(reader->result->cells, value.kind == VALUE_INTEGER ? value.integer
                                    : value.kind == VALUE_REAL  ? key_of_real(value.real)
                                    : value.kind == VALUE_TEXT  ? place_of_text(reader, value.text)
                                                                : 0);
}

typedef struct {
    bool has_text, has_reals, has_values;
    bool is_within_trace; /* all its values could be instants */
} Contents;

static Contents contents_of(const Reader *reader, ColumnIndex column)
{
    const SqlResult *result = reader->result;
    Interval whole = reader->trace->whole;
    Contents contents = {.is_within_trace = true};
    for (uint32_t row = 0; row < result->rows; row++) {
        SqlValueKind kind = result->kinds.items[place_of(result, row, column)];
        int64_t value = cell_value(result, row, column);
        contents.has_text |= kind == VALUE_TEXT;
        contents.has_reals |= kind == VALUE_REAL;
        contents.has_values |= kind != VALUE_NULL;
        contents.is_within_trace &= !known(value) || (value >= whole.begin - interval_length(whole) &&
                                                      value <= whole.end + interval_length(whole));
    }
    return contents;
}

static bool ends_with(StrView name, const char *end)
{
    size_t length = strlen(end);
    return name.length >= length && strncasecmp(name.start + name.length - length, end, length) == 0;
}

/* The column that an unnamed aggregate, such as max(j.exec_ns), has its unit from; else the whole name. */
static StrView name_with_unit(const char *name)
{
    static const char *const functions[] = {"min(", "max(", "sum(", "total(", "avg(", "percentile("};
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (strncasecmp(name, functions[i], strlen(functions[i])) != 0)
            continue;
        const char *start = name + strlen(functions[i]);
        const char *end = start;
        while (is_identifier_char(*end) || *end == '.')
            end++;
        const char *close = strchr(end, ')');
        if ((*end == ',' || *end == ')') && close && !close[1])
            return str_between(start, end);
    }
    return (StrView){name, strcspn(name, "(+-*/ ") == strlen(name) ? strlen(name) : 0};
}

/* An expression has no declared type, so its name stands in. */
static SqlType type_by_name(const char *name, Contents contents)
{
    static const char *const instants[] = {"begin_ns",  "end_ns",       "enqueue_ns",
                                           "submit_ns", "presented_ns", "time_ns"};
    StrView unit = name_with_unit(name);
    for (size_t i = 0; contents.is_within_trace && i < COUNT_OF(instants); i++)
        if (ends_with(unit, instants[i]))
            return SQL_INSTANT;
    return ends_with(unit, "_ns")       ? SQL_DURATION
           : strcmp(name, "job") == 0   ? SQL_JOB
           : strcmp(name, "frame") == 0 ? SQL_FRAME
                                        : SQL_UNDECLARED;
}

static void turn_into_text(Reader *reader, ColumnIndex column)
{
    SqlResult *result = reader->result;
    Text text = {0};
    for (uint32_t row = 0; row < result->rows; row++) {
        size_t place = place_of(result, row, column);
        if (result->kinds.items[place] == VALUE_TEXT)
            continue;
        text.count = 0;
        add_cell(result, place, &text);
        result->cells.items[place] = place_of_text(reader, text_string(&text));
        result->kinds.items[place] = VALUE_TEXT;
    }
    VEC_FREE(text);
}

static void describe_column(Reader *reader, ColumnIndex column, SqlColumn given)
{
    SqlResult *result = reader->result;
    Contents contents = contents_of(reader, column);
    SqlType type = given.type ? given.type : type_by_name(given.name, contents);
    /* The parts of a union may differ, and only the first is declared. */
    type = contents.has_text                                  ? SQL_TEXT
           : type == SQL_INSTANT && !contents.is_within_trace ? SQL_INTEGER
                                                              : type;
    ColumnKind kind = type == SQL_TEXT       ? KIND_TEXT
                      : type == SQL_INSTANT  ? KIND_INSTANT
                      : type == SQL_DURATION ? KIND_DURATION
                      : contents.has_reals   ? KIND_REAL
                                             : KIND_NUMBER;
    StrView name = {given.name, strlen(given.name)};
    name.length -= kind >= KIND_INSTANT && name.length > 3 && ends_with(name, "_ns") ? 3 : 0;
    result->columns.items[column] =
        (ColumnInfo){intern(result->strings, name.start, name.length), kind, .searched = kind == KIND_TEXT,
                     .heading = intern(result->strings, given.name, strlen(given.name))};
    VEC_PUSH(result->types, kind == KIND_REAL ? SQL_REAL : type);
    if (kind == KIND_TEXT)
        turn_into_text(reader, column);
    else if (kind == KIND_INSTANT && result->begin == NONE)
        result->begin = column;
    else if (kind == KIND_INSTANT && str_is(name, "end"))
        result->end = column;
    else if (kind != KIND_INSTANT && type < SQL_JOB && contents.has_values)
        VEC_PUSH(result->measures, column);
}

/* The first duration; else the last number, since what a query groups by comes first. */
static ColumnIndex choose_measure(const SqlResult *result)
{
    VEC_EACH(const uint32_t, column, result->measures)
        if (result->columns.items[*column].kind == KIND_DURATION)
            return *column;
    return result->measures.count ? VEC_LAST(result->measures) : NONE;
}

static void describe_result(Reader *reader, const SqlColumns *given)
{
    SqlResult *result = reader->result;
    for (ColumnIndex column = 0; column < given->count; column++)
        describe_column(reader, column, given->items[column]);
    result->kind = no_result_kind;
    result->kind.columns = result->columns.items;
    result->kind.column_count = result->kind.csv_column_count = (ColumnIndex)given->count;
    result->kind.measures = result->measures.items;
    result->kind.measure_count = result->kind.basic_measure_count = result->measures.count;
    result->kind.main_measure = choose_measure(result);
}

SqlResult *sql_result_read(Sql *sql, Error *error)
{
    const SqlColumns *given = sql_result_columns(sql);
    SqlResult *result = allocate(1, sizeof *result);
    *result = (SqlResult){.users = 1, .strings = pool_new(), .begin = NONE, .end = NONE};
    VEC_COVER(result->columns, given->count - 1);
    Reader reader = {.result = result, .trace = sql_trace(sql)};
    place_of_text(&reader, "");
    SqlStep step;
    while ((step = sql_step(sql, error)) == SQL_ROW && result->cells.count < MOST_CELLS &&
           reader.text_bytes < MOST_TEXT_BYTES) {
        for (size_t column = 0; column < given->count; column++)
            add_value(&reader, sql_value(sql, column));
        result->rows++;
    }
    if (step == SQL_ROW) {
        error->column = SQL_NO_PLACE;
        error_set(error, "the result is too large to show; add a LIMIT, or have 'gpugantt sql' write CSV");
    }
    if (step == SQL_DONE)
        describe_result(&reader, given);
    map_free(&reader.text_places);
    if (step == SQL_DONE)
        return result;
    sql_result_release(result);
    return NULL;
}
