/* Figures that a source measured over single jobs, such as hardware counters. Each source declares its own.
 */
#ifndef GPUGANTT_MODEL_METRICS_H
#define GPUGANTT_MODEL_METRICS_H

#include "gpugantt/model/thread.h"

/* Strings that outlive the trace. */
typedef struct {
    const char *label, *unit, *column;
} MetricName;

typedef struct {
    int64_t job;
    double value;
} MetricValue;

typedef struct {
    MetricName name;
    VEC(MetricValue) values; /* in order of job once the trace is finished */
} Metric;

typedef VEC(Metric) Metrics;

size_t trace_metric(Trace *trace, MetricName name); /* finds it by its column, or adds it */
void metric_set(Trace *trace, size_t metric, uint32_t job, double value); /* NAN sets nothing */
void metrics_sort(Metrics *metrics); /* after setting values out of order */
void metrics_renumber(Metrics *metrics, const uint32_t *new_job_numbers); /* NONE drops a job's values */
void metrics_free(Metrics *metrics);

/* The metrics that the trace's sources declared, in the order of their columns; none in most traces. */
size_t metric_count(const Trace *trace);
const MetricName *metric_name(const Trace *trace, size_t metric);
double job_metric(const Trace *trace, uint32_t job, size_t metric); /* NAN where the job has no value */

#endif
