/* A table of SQL's. A new one is a TableType, and a row in database.c. */
#ifndef GPUGANTT_ANALYSIS_SQL_TABLE_H
#define GPUGANTT_ANALYSIS_SQL_TABLE_H

#include "gpugantt/analysis/sql.h"

#include <sqlite3.h>

typedef struct TableType TableType;

/* What the constraints leave of a column's values, both ends included. Text goes by its interned address. */
typedef struct {
    int64_t least, most;
} Bounds;

#define NO_BOUNDS ((Bounds){INT64_MIN, INT64_MAX})

typedef struct {
    bool is_built;
    KeyedVec order; /* value -> place, without the nulls */
} ColumnOrder;

typedef struct {
    const TableType *type;
    Sql *sql;
    SqlColumns columns;

    /* Of a table that lists its rows, once it is first read. */
    bool is_listed;
    IndexVec rows;
    IndexVec extras; /* whatever else its type keeps */
    VEC(ColumnOrder) orders;
    Nanos longest;                /* of its rows, from begin_ns to end_ns; UNKNOWN until it is needed */
    VEC(VEC(const char *)) texts; /* by column and entity */
} Table;

/* A table either lists its rows, which can then be found by any column that seeks, or is read as a stream. */
struct TableType {
    const char *name;
    const RowSchema *kind; /* that its columns come from; else NULL, and it has its own */
    const SqlColumn *columns;
    size_t column_count;
    SqlType id_type; /* of a kind's first column */
    SqlNeeds needs;

    void (*describe)(Table *table); /* adds further columns; may be NULL */
    void (*list)(Table *table);
    SqlValue (*cell)(Table *table, uint32_t place, size_t column); /* text that seeks must be interned */

    void *(*open)(Table *table, const Bounds *bounds); /* by column; the stream may give more */
    SqlStep (*next)(void *stream, Error *error);
    SqlValue (*read)(void *stream, size_t column);
    void (*close)(void *stream);
    int64_t (*row_id)(void *stream); /* the same in every stream; NULL where `key` says what that is */
    const char *key;
};

extern const TableType jobs_table, slices_table, fences_table, frames_table, spans_table, stages_table,
    threads_table, counters_table, samples_table, states_table, path_table, events_table;

struct Sql {
    SqlScope scope;
    Analysis *analysis;
    StringPool *strings;
    sqlite3 *database;
    Table *tables;
    bool is_trusted; /* the statements are ours */
    SqlNeeds needs;
    sqlite3_stmt *statement;
    SqlColumns result_columns;
    Text scratch;
};

static inline SqlValue integer_value(int64_t integer)
{
    return (SqlValue){known(integer) ? VALUE_INTEGER : VALUE_NULL, .integer = integer};
}

static inline SqlValue id_value(uint32_t index)
{
    return integer_value(index == NONE ? UNKNOWN : (int64_t)index + 1);
}

/* As the CSV has it, and null where that is empty. The first lasts until the next like it. */
SqlValue text_value(Sql *sql, const char *text);
SqlValue interned_value(Sql *sql, const char *text);

/* row_tables.c */
void add_kind_columns(Table *table);
SqlValue kind_cell(Table *table, Rows rows, uint32_t row, ColumnIndex column);
void list_kind(Table *table);

/* seek.c: the places of the fewest rows that hold all within the bounds; NULL `order` stands for every row.
 */
typedef struct {
    const Keyed *order;
    size_t first, end;
} Candidates;

Candidates seek_rows(Table *table, const Bounds *bounds);

/* virtual_table.c */
void create_virtual_table(Table *table);
void add_column_definitions(Text *out, const Table *table, bool is_virtual);
SqlType declared_type(const char *declaration); /* which may be NULL */

/* functions.c */
void add_sql_functions(sqlite3 *database);

#endif
