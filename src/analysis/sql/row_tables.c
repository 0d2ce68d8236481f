/* The tables of the kinds of row. They show their CSV's columns, and hide the further fields of filters. */
#include "table.h"

#include "gpugantt/analysis/counter_rows.h"
#include "gpugantt/analysis/frame_rows.h"
#include "gpugantt/analysis/sample_rows.h"
#include "gpugantt/analysis/stage_rows.h"

static SqlType type_of(const Table *table, ColumnIndex column)
{
    static const SqlType types[] = {[KIND_NUMBER] = SQL_INTEGER,
                                    [KIND_TEXT] = SQL_TEXT,
                                    [KIND_REAL] = SQL_REAL,
                                    [KIND_INSTANT] = SQL_INSTANT,
                                    [KIND_DURATION] = SQL_DURATION};
    const ColumnInfo *info = &table->type->kind->columns[column];
    return column == 0 && table->type->id_type ? table->type->id_type
           : strcmp(info->name, "job") == 0    ? SQL_JOB
                                               : types[info->kind];
}

void add_kind_columns(Table *table)
{
    const RowSchema *kind = table->type->kind;
    Text name = {0};
    for (ColumnIndex column = 0; column < kind->column_count; column++) {
        const ColumnInfo *info = &kind->columns[column];
        name.count = 0;
        add_column_heading(&name, info);
        VEC_PUSH(
            table->columns,
            (SqlColumn){interned_value(table->sql, text_string(&name)).text, type_of(table, column),
                        .is_hidden = column >= kind->csv_column_count,
                        .seeks = info->kind != KIND_REAL && info->kind != KIND_DURATION && !info->is_list});
    }
    VEC_FREE(name);
}

static SqlValue read_text(Table *table, Rows rows, uint32_t row, ColumnIndex column)
{
    Text text = {0};
    row_text(rows, row, column, &text);
    SqlValue value =
        (rows.kind->columns[column].is_list ? text_value : interned_value)(table->sql, text_string(&text));
    VEC_FREE(text);
    return value;
}

static SqlValue text_cell(Table *table, Rows rows, uint32_t row, ColumnIndex column)
{
    uint32_t entity = rows.kind->entity(rows.analysis, row, column);
    if (entity == NONE || rows.kind->columns[column].is_list)
        return read_text(table, rows, row, column);
    VEC_COVER(table->texts, column);
    VEC_COVER(table->texts.items[column], entity);
    const char **text = &table->texts.items[column].items[entity];
    *text = *text ? *text : read_text(table, rows, row, column).text;
    return (SqlValue){**text ? VALUE_TEXT : VALUE_NULL, .text = *text};
}

SqlValue kind_cell(Table *table, Rows rows, uint32_t row, ColumnIndex column)
{
    ColumnKind kind = rows.kind->columns[column].kind;
    if (kind == KIND_TEXT)
        return text_cell(table, rows, row, column);
    int64_t value = row_value(rows, row, column);
    if (kind == KIND_REAL && known(value))
        return (SqlValue){VALUE_REAL, .real = real_of_key(value)};
    /* SQLite's integers are signed, so a driver's id beyond them stays as its digits. */
    return value == INT64_MAX ? read_text(table, rows, row, column) : integer_value(value);
}

void list_kind(Table *table)
{
    Selection all = {0};
    select_rows((Rows){table->type->kind, table->sql->analysis}, NULL, table->sql->scope.range, &all,
                &(Error){0});
    table->rows = all.chosen;
    VEC_FREE(all.member);
}

static SqlValue cell(Table *table, uint32_t place, size_t column)
{
    return kind_cell(table, (Rows){table->type->kind, table->sql->analysis}, table->rows.items[place],
                     (ColumnIndex)column);
}

const TableType frames_table = {"frames",          &frame_kind, .id_type = SQL_FRAME, .needs.frames = true,
                                .list = list_kind, .cell = cell};
const TableType spans_table = {"spans",           &span_kind,  .id_type = SQL_SPAN, .needs.states = true,
                               .list = list_kind, .cell = cell};
const TableType stages_table = {"stages", &stage_kind, .id_type = SQL_STAGE, .list = list_kind, .cell = cell};
const TableType threads_table = {"threads", &thread_kind, .needs.states = true, .list = list_kind,
                                 .cell = cell};
const TableType samples_table = {"samples", &sample_kind, .needs.states = true, .list = list_kind,
                                 .cell = cell};
const TableType counters_table = {"counters", &counter_kind, .list = list_kind, .cell = cell};
