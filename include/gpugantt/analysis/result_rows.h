/* A query's result as rows, so that it is sorted, filtered, drawn and exported like any others. */
#ifndef GPUGANTT_ANALYSIS_RESULT_ROWS_H
#define GPUGANTT_ANALYSIS_RESULT_ROWS_H

#include "gpugantt/analysis/sql.h"

typedef struct SqlResult SqlResult; /* it never changes, so threads may share it */

SqlResult *sql_result_read(Sql *sql, Error *error); /* all of a prepared query; NULL on failure */
void sql_result_release(SqlResult *result);         /* takes NULL too */

/* An analysis keeps one result at a time; NULL is one with no rows. */
void analysis_use_result(Analysis *analysis, SqlResult *result);
Rows result_rows(Analysis *analysis);
extern const RowSchema no_result_kind;

/* What a row is about: the first id that it holds, and its time or that id's. */
typedef struct {
    SqlType type;   /* SQL_JOB or one after it; else SQL_UNDECLARED */
    uint32_t index; /* of that row */
    Interval when;  /* to its last instant, inclusive; its ends are UNKNOWN where it has no time */
} ResultSubject;

ResultSubject result_subject(Analysis *analysis, uint32_t row);

#endif
