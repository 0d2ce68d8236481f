/* What a summary works out from the jobs alone. It reads no thread, so states may be read meanwhile. */
#ifndef GPUGANTT_ANALYSIS_JOB_SURVEY_H
#define GPUGANTT_ANALYSIS_JOB_SURVEY_H

#include "gpugantt/analysis/why.h"

typedef enum { TYPE_WAIT, TYPE_EXEC, TYPE_TOTAL, TYPE_MEASURE_COUNT } TypeMeasure;

typedef struct {
    size_t jobs;
    Nanos exec; /* summed */
    Nanos p50[TYPE_MEASURE_COUNT], p99[TYPE_MEASURE_COUNT];
} TypeTimes;

typedef struct {
    TypeTimes *types;
    TypeTimes *contexts; /* with only the percentiles of their totals */
    Outliers outliers;
} JobSurvey;

JobSurvey survey_jobs(const Selection *selection);
void job_survey_free(JobSurvey *survey);

#endif
