/* The tables as a database file. SQLite needs a name to write to, so a temporary file is made and copied. */
#include "table.h"

#include "gpugantt/base/io.h"

#include <errno.h>
#include <strings.h>
#include <unistd.h>

bool names_sql_database(const char *path)
{
    const char *extension = path ? strrchr(path, '.') : NULL;
    return extension && (strcasecmp(extension, ".sqlite") == 0 || strcasecmp(extension, ".sqlite3") == 0 ||
                         strcasecmp(extension, ".db") == 0);
}

static bool attach(Sql *sql, const char *path)
{
    char *statement = sqlite3_mprintf("ATTACH %Q AS file; PRAGMA file.journal_mode = OFF; "
                                      "PRAGMA file.synchronous = OFF; PRAGMA file.locking_mode = EXCLUSIVE",
                                      path);
    bool is_attached = statement && sqlite3_exec(sql->database, statement, NULL, NULL, NULL) == SQLITE_OK;
    sqlite3_free(statement);
    return is_attached;
}

static bool copy_tables(Sql *sql)
{
    Text script = {0};
    text_add(&script, "BEGIN;");
    for (size_t i = 0; sql_table_name(i); i++) {
        const Table *table = &sql->tables[i];
        text_format(&script, "CREATE TABLE file.%s(", table->type->name);
        add_column_definitions(&script, table, false);
        text_format(&script, "); INSERT INTO file.%s SELECT ", table->type->name);
        VEC_EACH(const SqlColumn, column, table->columns)
            text_format(&script, "%s\"%s\"", column == table->columns.items ? "" : ", ", column->name);
        text_format(&script, " FROM main.%s;", table->type->name);
    }
    text_add(&script, "COMMIT");
    bool is_copied = sqlite3_exec(sql->database, text_string(&script), NULL, NULL, NULL) == SQLITE_OK;
    VEC_FREE(script);
    return is_copied;
}

static bool copy_file(int fd, Output *output, Error *error)
{
    enum { PIECE_BYTES = 1 << 20 };
    ssize_t length;
    do {
        VEC_RESERVE(output->text, output->text.count + PIECE_BYTES);
        length = read(fd, output->text.items + output->text.count, PIECE_BYTES);
        output->text.count += (size_t)MAX(length, 0);
    } while (length > 0 && output_drain(output));
    return length >= 0 || FAIL(error, "%s: cannot read a temporary copy: %s", output->name, strerror(errno));
}

bool sql_export(SqlScope scope, Output *output, Error *error)
{
    Text path = {0};
    int fd = open_named_scratch_file(&path);
    Sql *sql = sql_open(scope);
    sql->is_trusted = true;
    sqlite3_db_config(sql->database, SQLITE_DBCONFIG_DEFENSIVE, 0, NULL); /* which insists on a journal */
    bool is_written = fd >= 0 && attach(sql, text_string(&path));
    if (fd >= 0)
        unlink(text_string(&path));
    is_written = is_written && copy_tables(sql);
    if (!is_written)
        error_set(error, "%s: cannot write a temporary copy: %s; set TMPDIR to a directory with room",
                  output->name, fd < 0 ? "its directory does not exist" : sqlite3_errmsg(sql->database));
    sql_close(sql);
    is_written = is_written && copy_file(fd, output, error);
    if (fd >= 0)
        close(fd);
    VEC_FREE(path);
    return is_written;
}
