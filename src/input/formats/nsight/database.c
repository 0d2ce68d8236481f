#include "database.h"

#include <stdio.h>

typedef struct {
    sqlite3_file base;
    const Source *source;
} File;

static int read_file(sqlite3_file *file, void *buffer, int length, sqlite3_int64 offset)
{
    size_t got = source_read(((File *)file)->source, (uint64_t)offset, buffer, (size_t)length);
    memset((char *)buffer + got, 0, (size_t)length - got);
    return got == (size_t)length ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int size_file(sqlite3_file *file, sqlite3_int64 *size)
{
    *size = (sqlite3_int64)((File *)file)->source->size;
    return SQLITE_OK;
}

static int do_nothing(sqlite3_file *file)
{
    (void)file;
    return SQLITE_OK;
}

static int change_lock(sqlite3_file *file, int level)
{
    (void)level;
    return do_nothing(file);
}

static int control_file(sqlite3_file *file, int operation, void *argument)
{
    (void)file, (void)operation, (void)argument;
    return SQLITE_NOTFOUND;
}

/* SQLite then looks for no journal, and takes no lock. */
static int describe_file(sqlite3_file *file)
{
    (void)file;
    return SQLITE_IOCAP_IMMUTABLE;
}

static int open_file(sqlite3_vfs *files, const char *name, sqlite3_file *file, int flags, int *granted)
{
    static const sqlite3_io_methods methods = {.iVersion = 1,
                                               .xClose = do_nothing,
                                               .xRead = read_file,
                                               .xFileSize = size_file,
                                               .xLock = change_lock,
                                               .xUnlock = change_lock,
                                               .xFileControl = control_file,
                                               .xDeviceCharacteristics = describe_file};
    (void)name;
    bool is_database = flags & SQLITE_OPEN_MAIN_DB;
    *(File *)file = (File){{is_database ? &methods : NULL}, ((Database *)files)->source};
    if (granted)
        *granted = SQLITE_OPEN_READONLY;
    return is_database ? SQLITE_OK : SQLITE_CANTOPEN;
}

static int name_file(sqlite3_vfs *files, const char *name, int room, char *full)
{
    (void)files;
    snprintf(full, (size_t)room, "%s", name);
    return SQLITE_OK;
}

bool database_open(Database *database, const Source *source)
{
    enum { LONGEST_VALUE_BYTES = 16 << 20 };
    *database = (Database){.files = *sqlite3_vfs_find(NULL), .source = source};
    snprintf(database->name, sizeof database->name, "%p", (void *)database);
    database->files.zName = database->name;
    database->files.szOsFile = sizeof(File);
    database->files.xOpen = open_file;
    database->files.xFullPathname = name_file;
    sqlite3_vfs_register(&database->files, 0);
    if (sqlite3_open_v2("export", &database->connection, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX,
                        database->name) != SQLITE_OK)
        return false;
    /* A view in a table's place could run for ever. */
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_limit(database->connection, SQLITE_LIMIT_LENGTH, LONGEST_VALUE_BYTES);
    sqlite3_drop_modules(database->connection, NULL);
    return sqlite3_exec(database->connection,
                        "PRAGMA cell_size_check = ON; SELECT count(*) FROM sqlite_master", NULL, NULL,
                        NULL) == SQLITE_OK;
}

void database_close(Database *database)
{
    sqlite3_close(database->connection);
    sqlite3_vfs_unregister(&database->files);
}

bool database_has(const Database *database, const char *table, const char *column)
{
    return sqlite3_table_column_metadata(database->connection, NULL, table, column, NULL, NULL, NULL, NULL,
                                         NULL) == SQLITE_OK;
}
