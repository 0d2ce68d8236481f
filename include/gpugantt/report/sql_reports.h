/* A query's result, written out. Each reads a prepared query to its end. */
#ifndef GPUGANTT_REPORT_SQL_REPORTS_H
#define GPUGANTT_REPORT_SQL_REPORTS_H

#include "gpugantt/analysis/sql.h"

/* These two keep no rows. */
bool write_sql_csv(Output *output, Sql *sql, Error *error);
bool write_sql_json(Output *output, Sql *sql, Error *error);
bool write_sql_table(Output *output, Sql *sql, int width, Error *error); /* with units, for a terminal */

#endif
