/* SQLite's side of a Table: its declaration, the plan of a scan, and a cursor. */
#include "table.h"

#include <math.h>

/* SQLite hands these back for a result's columns. Any with "INT" in it compares as an integer. */
static const char *const declarations[SQL_TYPE_COUNT] = {
    [SQL_UNDECLARED] = "",    [SQL_INTEGER] = "INTEGER",     [SQL_REAL] = "REAL",
    [SQL_TEXT] = "TEXT",      [SQL_INSTANT] = "INSTANT INT", [SQL_DURATION] = "DURATION INT",
    [SQL_JOB] = "JOB INT",    [SQL_FRAME] = "FRAME INT",     [SQL_SPAN] = "SPAN INT",
    [SQL_STAGE] = "STAGE INT"};

SqlType declared_type(const char *declaration)
{
    for (SqlType type = SQL_INTEGER; declaration && type < SQL_TYPE_COUNT; type++)
        if (starts_with(declaration, declarations[type]))
            return type;
    return SQL_UNDECLARED;
}

void add_column_definitions(Text *out, const Table *table, bool is_virtual)
{
    VEC_EACH(const SqlColumn, column, table->columns)
        text_format(out, "%s\"%s\" %s%s", column == table->columns.items ? "" : ", ", column->name,
                    declarations[is_virtual || column->type < SQL_INSTANT ? column->type : SQL_INTEGER],
                    is_virtual && column->is_hidden ? " HIDDEN" : "");
}

typedef struct {
    sqlite3_vtab base;
    Table *table;
} VirtualTable;

typedef struct {
    sqlite3_vtab_cursor base;
    Table *table;
    Bounds *bounds;
    Candidates rest;
    void *stream;
    bool is_done;
} Cursor;

static int connect_table(sqlite3 *database, void *context, int count, const char *const *arguments,
                         sqlite3_vtab **made, char **message)
{
    (void)count;
    (void)arguments;
    (void)message;
    Table *table = context;
    Text definition = {0};
    text_add(&definition, "CREATE TABLE x(");
    add_column_definitions(&definition, table, true);
    if (table->type->key)
        text_format(&definition, ", PRIMARY KEY (%s)) WITHOUT ROWID", table->type->key);
    else
        text_add(&definition, ")");
    int status = sqlite3_declare_vtab(database, text_string(&definition));
    VEC_FREE(definition);
    if (status != SQLITE_OK)
        return status;
    VirtualTable *virtual = allocate(1, sizeof *virtual);
    virtual->table = table;
    *made = &virtual->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *virtual)
{
    free(virtual);
    return SQLITE_OK;
}

/* 0 for a constraint that bounds nothing. */
static char operator_of(sqlite3_index_info *plan, int at, const Table *table)
{
    const struct sqlite3_index_constraint *constraint = &plan->aConstraint[at];
    const SqlColumn *column = constraint->iColumn < 0 ? NULL : &table->columns.items[constraint->iColumn];
    if (!constraint->usable || !column || !column->seeks)
        return 0;
    if (constraint->op == SQLITE_INDEX_CONSTRAINT_EQ)
        return sqlite3_stricmp(sqlite3_vtab_collation(plan, at), "BINARY") == 0 ? '=' : 0;
    if (column->type == SQL_TEXT)
        return 0;
    if (constraint->op == SQLITE_INDEX_CONSTRAINT_GT || constraint->op == SQLITE_INDEX_CONSTRAINT_GE)
        return '>';
    return constraint->op == SQLITE_INDEX_CONSTRAINT_LT || constraint->op == SQLITE_INDEX_CONSTRAINT_LE ? '<'
                                                                                                        : 0;
}

/*
 * The plan is a list such as "0=9>". Its bounds are inclusive, and SQLite checks each constraint again. The
 * estimates only have to order the joins: the scan itself takes the narrowest of its bounds.
 */
static int plan_scan(sqlite3_vtab *virtual, sqlite3_index_info *plan)
{
    const Table *table = ((VirtualTable *)virtual)->table;
    Text bounds = {0};
    double rows = table->type->open ? 1e7 : 1e6;
    for (int i = 0, used = 0; i < plan->nConstraint; i++) {
        char relation = operator_of(plan, i, table);
        if (!relation)
            continue;
        SqlType type = table->columns.items[plan->aConstraint[i].iColumn].type;
        text_format(&bounds, "%d%c", plan->aConstraint[i].iColumn, relation);
        plan->aConstraintUsage[i].argvIndex = ++used;
        rows /= relation != '=' ? 30 : type >= SQL_INSTANT ? 1e5 : 1e3;
    }
    plan->estimatedRows = (sqlite3_int64)fmax(rows, 1);
    plan->estimatedCost = fmax(rows, 1) + (table->type->open ? 100 : 1);
    plan->idxStr = sqlite3_mprintf("%s", text_string(&bounds));
    plan->needToFreeIdxStr = true;
    VEC_FREE(bounds);
    return plan->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static int open_cursor(sqlite3_vtab *virtual, sqlite3_vtab_cursor **made)
{
    Cursor *cursor = allocate(1, sizeof *cursor);
    cursor->table = ((VirtualTable *)virtual)->table;
    cursor->bounds = allocate(cursor->table->columns.count, sizeof *cursor->bounds);
    *made = &cursor->base;
    return SQLITE_OK;
}

static void close_stream(Cursor *cursor)
{
    if (cursor->stream)
        cursor->table->type->close(cursor->stream);
    cursor->stream = NULL;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    Cursor *cursor = (Cursor *)base;
    close_stream(cursor);
    free(cursor->bounds);
    free(cursor);
    return SQLITE_OK;
}

/* What a value stands between. One of another type than its column's bounds nothing. */
static Bounds bounds_of(const Table *table, const SqlColumn *column, sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    if (column->type == SQL_TEXT) {
        const char *text = type == SQLITE_TEXT ? (const char *)sqlite3_value_text(value) : NULL;
        int64_t key = text ? (int64_t)key_of_address(intern(table->sql->strings, text, strlen(text))) : 0;
        return text ? (Bounds){key, key} : NO_BOUNDS;
    }
    if (type == SQLITE_INTEGER)
        return (Bounds){sqlite3_value_int64(value), sqlite3_value_int64(value)};
    double real = type == SQLITE_FLOAT ? sqlite3_value_double(value) : INFINITY;
    return fabs(real) < (double)TIME_LIMIT ? (Bounds){(int64_t)floor(real), (int64_t)ceil(real)} : NO_BOUNDS;
}

/* False where nothing can meet them. */
static bool take_bounds(Cursor *cursor, const char *plan, sqlite3_value **values)
{
    const Table *table = cursor->table;
    for (size_t i = 0; i < table->columns.count; i++)
        cursor->bounds[i] = NO_BOUNDS;
    for (char *end; *plan; plan = end + 1, values++) {
        size_t column = strtoul(plan, &end, 10);
        Bounds *bounds = &cursor->bounds[column];
        Bounds given = bounds_of(table, &table->columns.items[column], *values);
        bounds->least = *end == '<' ? bounds->least : MAX(bounds->least, given.least);
        bounds->most = *end == '>' ? bounds->most : MIN(bounds->most, given.most);
        if (sqlite3_value_type(*values) == SQLITE_NULL || bounds->least > bounds->most)
            return false;
    }
    return true;
}

static int advance(sqlite3_vtab_cursor *base)
{
    Cursor *cursor = (Cursor *)base;
    if (!cursor->stream) {
        cursor->is_done = ++cursor->rest.first >= cursor->rest.end;
        return SQLITE_OK;
    }
    Error error;
    SqlStep step = cursor->table->type->next(cursor->stream, &error);
    cursor->is_done = step != SQL_ROW;
    if (step == SQL_FAILED)
        base->pVtab->zErrMsg = sqlite3_mprintf("%s", error.message);
    return step == SQL_FAILED ? SQLITE_ERROR : SQLITE_OK;
}

static int start_scan(sqlite3_vtab_cursor *base, int number, const char *plan, int count,
                      sqlite3_value **values)
{
    (void)number;
    (void)count;
    Cursor *cursor = (Cursor *)base;
    Table *table = cursor->table;
    close_stream(cursor);
    cursor->is_done = !take_bounds(cursor, plan, values);
    if (cursor->is_done)
        return SQLITE_OK;
    if (table->type->open) {
        cursor->stream = table->type->open(table, cursor->bounds);
        return advance(base);
    }
    cursor->rest = seek_rows(table, cursor->bounds);
    cursor->is_done = cursor->rest.first >= cursor->rest.end;
    return SQLITE_OK;
}

static int is_done(sqlite3_vtab_cursor *base)
{
    return ((Cursor *)base)->is_done;
}

static uint32_t place_of(const Cursor *cursor)
{
    return cursor->rest.order ? cursor->rest.order[cursor->rest.first].index : (uint32_t)cursor->rest.first;
}

static int give_cell(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
    Cursor *cursor = (Cursor *)base;
    Table *table = cursor->table;
    SqlValue value = cursor->stream ? table->type->read(cursor->stream, (size_t)column)
                                    : table->type->cell(table, place_of(cursor), (size_t)column);
    if (value.kind == VALUE_INTEGER)
        sqlite3_result_int64(result, value.integer);
    else if (value.kind == VALUE_REAL)
        sqlite3_result_double(result, value.real);
    else if (value.kind == VALUE_TEXT)
        sqlite3_result_text(result, value.text, -1,
                            /* NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's own constant */
                            value.text == table->sql->scratch.items ? SQLITE_TRANSIENT : SQLITE_STATIC);
    return SQLITE_OK;
}

static int give_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
    const Cursor *cursor = (Cursor *)base;
    *id = cursor->stream ? cursor->table->type->row_id(cursor->stream) : (int64_t)place_of(cursor) + 1;
    return SQLITE_OK;
}

void create_virtual_table(Table *table)
{
    static const sqlite3_module module = {.xCreate = connect_table,
                                          .xConnect = connect_table,
                                          .xBestIndex = plan_scan,
                                          .xDisconnect = disconnect_table,
                                          .xDestroy = disconnect_table,
                                          .xOpen = open_cursor,
                                          .xClose = close_cursor,
                                          .xFilter = start_scan,
                                          .xNext = advance,
                                          .xEof = is_done,
                                          .xColumn = give_cell,
                                          .xRowid = give_row_id};
    Sql *sql = table->sql;
    const char *name = table->type->name;
    if (sqlite3_create_module(sql->database, name, &module, table) != SQLITE_OK ||
        sqlite3_exec(sql->database,
                     intern_format(sql->strings, "CREATE VIRTUAL TABLE %s USING %s", name, name), NULL, NULL,
                     NULL) != SQLITE_OK)
        out_of_memory();
}
