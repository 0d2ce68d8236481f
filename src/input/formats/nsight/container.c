/* Nsight Systems' SQLite export. sorted/index.h has the plan. */
#include "database.h"
#include "tables.h"

#include "input/sorted/file.h"

enum { ROWS_PER_REPORT = 1 << 14 };

typedef struct {
    Database database;
    NsightReader reader;
    const CaptureOptions *options;
    Error *error;
    uint64_t rows;
} Reading;

static bool is_sqlite(StrView head)
{
    return has_magic(head, 0, "SQLite format 3", sizeof "SQLite format 3");
}

static bool has_events(const Database *database)
{
    for (size_t i = 0; i < nsight_table_count; i++)
        if (nsight_tables[i].has_events && database_has(database, nsight_tables[i].name, NULL))
            return database_has(database, "StringIds", NULL);
    return false;
}

static bool holds_events(const Source *source)
{
    Database database;
    bool holds = database_open(&database, source) && has_events(&database);
    database_close(&database);
    return holds;
}

static bool read_table(Reading *reading, const NsightTable *table)
{
    sqlite3 *connection = reading->database.connection;
    const Source *source = reading->database.source;
    Text query = {0};
    sqlite3_stmt *row = NULL;
    text_format(&query, "SELECT %s FROM %s", table->columns, table->name);
    int status = sqlite3_prepare_v2(connection, text_string(&query), -1, &row, NULL);
    bool goes_on = true;
    for (; goes_on && row && (status = sqlite3_step(row)) == SQLITE_ROW; reading->rows++) {
        table->read(&reading->reader, row);
        /* Damaged pages can lead to the same rows again and again. */
        goes_on = reading->rows < source->size ||
                  FAIL(reading->error, "%s: table %s: has more rows than bytes", source->name, table->name);
        if (goes_on && reading->rows % ROWS_PER_REPORT == 0)
            goes_on = report_progress(reading->options, "indexing", reading->rows, 0, reading->error);
    }
    if (goes_on && status != SQLITE_DONE)
        goes_on =
            FAIL(reading->error, "%s: table %s: %s", source->name, table->name, sqlite3_errmsg(connection));
    sqlite3_finalize(row);
    VEC_FREE(query);
    return goes_on;
}

static bool read_database(Reading *reading, const Source *source)
{
    Database *database = &reading->database;
    if (!database_open(database, source))
        return FAIL(reading->error, "%s: an SQLite file that is damaged or truncated: %s", source->name,
                    sqlite3_errmsg(database->connection));
    if (!has_events(database))
        return FAIL(reading->error,
                    "%s: an SQLite file, but not an Nsight Systems export with CUDA or NVTX data; record "
                    "with: nsys profile --trace cuda,nvtx --export sqlite PROGRAM",
                    source->name);
    for (const NsightTable *table = nsight_tables; table < nsight_tables + nsight_table_count; table++)
        if (database_has(database, table->name, table->needs) && !read_table(reading, table))
            return false;
    uint64_t skipped = reading->reader.skipped;
    if (skipped)
        entry_index_warn(reading->reader.writer.index, "skipped %s row%s with no time or no device",
                         count_label(skipped).text, plural(skipped));
    return writer_commit(&reading->reader.writer, source->name, reading->error);
}

static EntryIndex *index_export(const Source *source, const CaptureOptions *options, Error *error)
{
    EntryIndex *index = entry_index_new(source->name, error);
    if (!index)
        return NULL;
    index->ids_are_per_process = true;
    Reading reading = {.options = options, .error = error};
    writer_init(&reading.reader.writer, index);
    tables_init(&reading.reader.strings);
    bool is_read = read_database(&reading, source);
    database_close(&reading.database);
    nsight_reader_free(&reading.reader);
    if (!is_read)
        entry_index_release(index);
    return is_read ? index : NULL;
}

static bool open_export(Capture *capture, OpenFile *file, Error *error)
{
    return sorted_open(capture, file, index_export, error);
}

const Container nsight_container = {
    .name = "Nsight Systems",
    .recognises = is_sqlite,
    .holds_a_trace = holds_events,
    .open = open_export,
    SORTED_CONTAINER_CALLS,
};
