/* A source as an SQLite database, read-only. It need not have a path, and nothing beside it is opened. */
#ifndef GPUGANTT_INPUT_FORMATS_NSIGHT_DATABASE_H
#define GPUGANTT_INPUT_FORMATS_NSIGHT_DATABASE_H

#include "gpugantt/input/source.h"

#include <sqlite3.h>

typedef struct {
    sqlite3_vfs files; /* first, since SQLite hands back its address */
    char name[32];
    const Source *source;
    sqlite3 *connection;
} Database;

bool database_open(Database *database, const Source *source); /* which must not move. Close it either way */
void database_close(Database *database);
bool database_has(const Database *database, const char *table, const char *column); /* `column` may be NULL */

#endif
