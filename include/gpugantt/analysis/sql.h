/* A trace's tables in SQLite, read where they lie. A query can only read them. */
#ifndef GPUGANTT_ANALYSIS_SQL_H
#define GPUGANTT_ANALYSIS_SQL_H

#include "gpugantt/analysis/analysis.h"
#include "gpugantt/base/output.h"

typedef struct Sql Sql;

typedef struct {
    const Trace *trace;
    Frames *frames; /* may be NULL, to find them when they are needed */
    FrameOptions frame_options;
    Interval range;                 /* that the rows touch */
    const IndexVec *jobs;           /* ascending; NULL for all in the range */
    bool (*goes_on)(void *context); /* asked now and then; may be NULL */
    void *context;
} SqlScope;

/* What a column holds. Those from SQL_JOB on are the public ids of those rows. */
typedef enum {
    SQL_UNDECLARED, /* an expression */
    SQL_INTEGER,
    SQL_REAL,
    SQL_TEXT,
    SQL_INSTANT,
    SQL_DURATION,
    SQL_JOB,
    SQL_FRAME,
    SQL_SPAN,
    SQL_STAGE,
    SQL_TYPE_COUNT
} SqlType;

typedef struct {
    const char *name;
    SqlType type;
    bool is_hidden; /* from "*" */
    bool seeks;     /* a constraint on it saves a scan */
} SqlColumn;

typedef VEC(SqlColumn) SqlColumns;

typedef enum { VALUE_NULL, VALUE_INTEGER, VALUE_REAL, VALUE_TEXT } SqlValueKind;

typedef struct {
    SqlValueKind kind;
    union {
        int64_t integer;
        double real;
        const char *text;
    };
} SqlValue;

/* It has an analysis of its own, so nothing that it reads depends on what else is being asked. */
Sql *sql_open(SqlScope scope);
void sql_close(Sql *sql);
const Trace *sql_trace(const Sql *sql);
const char *sql_table_name(size_t table); /* NULL past the last */
const SqlColumns *sql_table_columns(const Sql *sql, size_t table);

/* Takes one statement. A failure, here or in sql_step(), sets error->column, or leaves it SQL_NO_PLACE. */
bool sql_prepare(Sql *sql, const char *query, Error *error);
#define SQL_NO_PLACE SIZE_MAX
const SqlColumns *sql_result_columns(const Sql *sql); /* their names are unlike each other */

typedef enum { SQL_ROW, SQL_DONE, SQL_FAILED } SqlStep;

SqlStep sql_step(Sql *sql, Error *error);
SqlValue sql_value(Sql *sql, size_t column); /* its text lasts until the next call; a blob is in hex */

typedef struct {
    bool states, frames, events;
} SqlNeeds;

/* Checks a query before any trace is loaded, and says what it reads. */
bool sql_check(const char *query, SqlNeeds *needs, Error *error);

/* Every table, as a database file. */
bool sql_export(SqlScope scope, Output *output, Error *error);
bool names_sql_database(const char *path); /* by its extension */

#endif
