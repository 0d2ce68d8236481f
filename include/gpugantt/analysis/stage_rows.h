/* Render stages as rows. Their types are their names, and their groups their processes. */
#ifndef GPUGANTT_ANALYSIS_STAGE_ROWS_H
#define GPUGANTT_ANALYSIS_STAGE_ROWS_H

#include "gpugantt/analysis/rows.h"

typedef enum {
    STAGE_COLUMN_ID,
    STAGE_COLUMN_JOB,
    STAGE_COLUMN_ENGINE,
    STAGE_COLUMN_PID,
    STAGE_COLUMN_COMM,
    STAGE_COLUMN_NAME,
    STAGE_COLUMN_DEPTH,
    STAGE_COLUMN_BEGIN,
    STAGE_COLUMN_END,
    STAGE_COLUMN_DURATION,
    STAGE_COLUMN_SELF, /* its duration, less that of the stages within it */
    STAGE_COLUMN_TYPE,
    STAGE_COLUMN_COUNT,
} StageColumn;

extern const RowSchema stage_kind;

Selection stages_of_jobs(const Selection *jobs); /* but for the outermost, which are the jobs themselves */

#endif
