/* The connection, what it may do, and running one statement. */
#include "table.h"

#include <strings.h>

static const TableType *const table_types[] = {&jobs_table,   &slices_table,   &fences_table,  &frames_table,
                                               &path_table,   &spans_table,    &stages_table,  &threads_table,
                                               &states_table, &counters_table, &samples_table, &events_table};

const char *sql_table_name(size_t table)
{
    return table < COUNT_OF(table_types) ? table_types[table]->name : NULL;
}

const Trace *sql_trace(const Sql *sql)
{
    return sql->scope.trace;
}

const SqlColumns *sql_table_columns(const Sql *sql, size_t table)
{
    return &sql->tables[table].columns;
}

SqlValue text_value(Sql *sql, const char *text)
{
    sql->scratch.count = 0;
    text_add_clean(&sql->scratch, text ? text : "");
    return (SqlValue){sql->scratch.count ? VALUE_TEXT : VALUE_NULL, .text = text_string(&sql->scratch)};
}

SqlValue interned_value(Sql *sql, const char *text)
{
    SqlValue value = text_value(sql, text);
    value.text = intern(sql->strings, value.text, sql->scratch.count);
    return value;
}

static void note_read(Sql *sql, const char *table, const char *column)
{
    for (size_t i = 0; i < COUNT_OF(table_types); i++) {
        if (strcasecmp(table, table_types[i]->name) != 0)
            continue;
        bool is_frame = column && strcmp(column, "frame") == 0;
        sql->needs.frames |= table_types[i]->needs.frames || is_frame;
        sql->needs.states |= table_types[i]->needs.states || sql->needs.frames;
        sql->needs.events |= table_types[i]->needs.events;
    }
}

static int authorize(void *context, int action, const char *first, const char *second, const char *database,
                     const char *trigger)
{
    (void)database;
    (void)trigger;
    Sql *sql = context;
    if (action == SQLITE_READ)
        note_read(sql, first, second);
    bool only_reads = action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_RECURSIVE ||
                      (action == SQLITE_FUNCTION && strcasecmp(second, "load_extension") != 0 &&
                       strcasecmp(second, "fts3_tokenizer") != 0) ||
                      (action == SQLITE_PRAGMA &&
                       (strcasecmp(first, "table_info") == 0 || strcasecmp(first, "table_xinfo") == 0));
    /* SQLite asks this as it declares a table-valued function such as json_each. It writes nothing. */
    bool is_declaration = action == SQLITE_UPDATE && strcmp(first, "sqlite_master") == 0;
    return sql->is_trusted || only_reads ? SQLITE_OK : is_declaration ? SQLITE_IGNORE : SQLITE_DENY;
}

static int is_stopped(void *context)
{
    const SqlScope *scope = context;
    return scope->goes_on && !scope->goes_on(scope->context);
}

Sql *sql_open(SqlScope scope)
{
    enum { STEPS_BETWEEN_LOOKS = 4096 };
    Sql *sql = allocate(1, sizeof *sql);
    scope.range = interval_overlap(scope.range, scope.trace->window);
    *sql = (Sql){scope, analysis_new(scope.trace), pool_new(), .is_trusted = true};
    analysis_use_frames(sql->analysis, scope.frame_options, scope.frames);
    if (sqlite3_open_v2(":memory:", &sql->database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) !=
            SQLITE_OK ||
        sqlite3_exec(sql->database, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL) != SQLITE_OK)
        out_of_memory();
    sqlite3_db_config(sql->database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(sql->database, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
    /* Otherwise a mistyped column in double quotes is taken for a string. */
    sqlite3_db_config(sql->database, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    add_sql_functions(sql->database);
    sql->tables = allocate(COUNT_OF(table_types), sizeof *sql->tables);
    for (size_t i = 0; i < COUNT_OF(table_types); i++) {
        Table *table = &sql->tables[i];
        *table = (Table){table_types[i], sql, .longest = UNKNOWN};
        if (table->type->kind)
            add_kind_columns(table);
        for (size_t column = 0; column < table->type->column_count; column++)
            VEC_PUSH(table->columns, table->type->columns[column]);
        if (table->type->describe)
            table->type->describe(table);
        create_virtual_table(table);
    }
    sql->is_trusted = false;
    sqlite3_set_authorizer(sql->database, authorize, sql);
    sqlite3_progress_handler(sql->database, STEPS_BETWEEN_LOOKS, is_stopped, &sql->scope);
    return sql;
}

static void table_free(Table *table)
{
    VEC_FREE(table->columns);
    VEC_FREE(table->rows);
    VEC_FREE(table->extras);
    VEC_EACH(ColumnOrder, order, table->orders)
        VEC_FREE(order->order);
    VEC_FREE(table->orders);
    for (size_t i = 0; i < table->texts.count; i++)
        VEC_FREE(table->texts.items[i]);
    VEC_FREE(table->texts);
}

void sql_close(Sql *sql)
{
    sqlite3_finalize(sql->statement);
    sqlite3_close(sql->database);
    for (size_t i = 0; i < COUNT_OF(table_types); i++)
        table_free(&sql->tables[i]);
    free(sql->tables);
    VEC_FREE(sql->result_columns);
    VEC_FREE(sql->scratch);
    pool_free(sql->strings);
    analysis_free(sql->analysis);
    free(sql);
}

static bool refuse(Error *error, size_t place)
{
    error->column = place;
    return FAIL(error, "queries are read-only: use one SELECT, WITH or VALUES");
}

/* SQLite gives no place for a name that it looks up late, such as a table's. */
static size_t place_of_name(const char *query, const char *message)
{
    const char *colon = strstr(message, ": ");
    size_t length = colon ? strlen(colon + 2) : 0;
    for (const char *at = query; length && (at = strstr(at, colon + 2)) != NULL; at++)
        if ((at == query || !is_identifier_char(at[-1])) && !is_identifier_char(at[length]))
            return (size_t)(at - query);
    return strcmp(message, "incomplete input") == 0 ? strlen(query) : SQL_NO_PLACE;
}

static bool fail_to_prepare(Sql *sql, const char *query, Error *error)
{
    const char *message = sqlite3_errmsg(sql->database);
    int offset = sqlite3_error_offset(sql->database);
    if (sqlite3_errcode(sql->database) == SQLITE_AUTH)
        return refuse(error, strspn(query, " \t\r\n"));
    error->column = offset >= 0 ? (size_t)offset : place_of_name(query, message);
    Text tables = {0};
    for (size_t i = 0; starts_with(message, "no such table") && i < COUNT_OF(table_types); i++)
        text_format(&tables, "%s%s", i ? " " : "; the tables are: ", table_types[i]->name);
    error_set(error, "%s%s", message, text_string(&tables));
    VEC_FREE(tables);
    return false;
}

static bool is_taken(const SqlColumns *taken, const char *name)
{
    VEC_EACH(const SqlColumn, column, *taken)
        if (column->name == name)
            return true;
    return false;
}

static void name_result_columns(Sql *sql)
{
    for (int i = 0; i < sqlite3_column_count(sql->statement); i++) {
        const char *own = interned_value(sql, sqlite3_column_name(sql->statement, i)).text;
        const char *name = own;
        for (unsigned number = 2; is_taken(&sql->result_columns, name); number++)
            name = intern_format(sql->strings, "%s:%u", own, number);
        VEC_PUSH(sql->result_columns,
                 (SqlColumn){name, .type = declared_type(sqlite3_column_decltype(sql->statement, i))});
    }
}

bool sql_prepare(Sql *sql, const char *query, Error *error)
{
    const char *rest;
    sqlite3_limit(sql->database, SQLITE_LIMIT_ATTACHED, 0);
    if (sqlite3_prepare_v2(sql->database, query, -1, &sql->statement, &rest) != SQLITE_OK)
        return fail_to_prepare(sql, query, error);
    error->column = 0;
    if (!sql->statement)
        return FAIL(error, "the query is empty");
    if (!sqlite3_stmt_readonly(sql->statement))
        return refuse(error, strspn(query, " \t\r\n"));
    sqlite3_stmt *second = NULL;
    bool is_alone = sqlite3_prepare_v2(sql->database, rest, -1, &second, NULL) == SQLITE_OK && !second;
    sqlite3_finalize(second);
    error->column = (size_t)(rest - query) + strspn(rest, " \t\r\n");
    if (!is_alone)
        return FAIL(error, "only one statement is allowed");
    name_result_columns(sql);
    return true;
}

const SqlColumns *sql_result_columns(const Sql *sql)
{
    return &sql->result_columns;
}

SqlStep sql_step(Sql *sql, Error *error)
{
    int status = sqlite3_step(sql->statement);
    if (status == SQLITE_ROW || status == SQLITE_DONE)
        return status == SQLITE_ROW ? SQL_ROW : SQL_DONE;
    error->column = SQL_NO_PLACE;
    error_set(error, "%s", sqlite3_errmsg(sql->database));
    return SQL_FAILED;
}

SqlValue sql_value(Sql *sql, size_t column)
{
    sqlite3_stmt *statement = sql->statement;
    int at = (int)column;
    switch (sqlite3_column_type(statement, at)) {
    case SQLITE_INTEGER: {
        int64_t integer = sqlite3_column_int64(statement, at);
        return known(integer) ? integer_value(integer) : (SqlValue){VALUE_REAL, .real = (double)integer};
    }
    case SQLITE_FLOAT:
        return (SqlValue){VALUE_REAL, .real = sqlite3_column_double(statement, at)};
    case SQLITE_TEXT: {
        const char *text = (const char *)sqlite3_column_text(statement, at);
        return (SqlValue){VALUE_TEXT, .text = text ? text : ""};
    }
    case SQLITE_BLOB: {
        const uint8_t *bytes = sqlite3_column_blob(statement, at);
        sql->scratch.count = 0;
        for (int i = 0; i < sqlite3_column_bytes(statement, at); i++)
            text_format(&sql->scratch, "%02X", bytes[i]);
        return (SqlValue){VALUE_TEXT, .text = text_string(&sql->scratch)};
    }
    default:
        return (SqlValue){.kind = VALUE_NULL};
    }
}

bool sql_check(const char *query, SqlNeeds *needs, Error *error)
{
    StringPool *strings = pool_new();
    Trace empty;
    trace_init(&empty, strings);
    Sql *sql = sql_open((SqlScope){.trace = &empty, .range = ALL_TIME});
    bool is_valid = sql_prepare(sql, query, error);
    /* Some sources add columns to the jobs, so only the trace itself can rule a column out. */
    bool is_open = !is_valid && starts_with(error->message, "no such column");
    *needs = is_open ? (SqlNeeds){true, true, true} : sql->needs;
    sql_close(sql);
    trace_free(&empty);
    pool_free(strings);
    return is_valid || is_open;
}
