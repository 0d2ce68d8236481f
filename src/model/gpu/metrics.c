#include "gpugantt/base/sort.h"
#include "gpugantt/model/trace.h"

#include <math.h>

size_t trace_metric(Trace *trace, MetricName name)
{
    for (size_t i = 0; i < trace->metrics.count; i++)
        if (strcmp(trace->metrics.items[i].name.column, name.column) == 0)
            return i;
    VEC_PUSH(trace->metrics, (Metric){.name = name});
    return trace->metrics.count - 1;
}

void metric_set(Trace *trace, size_t metric, uint32_t job, double value)
{
    if (!isnan(value))
        VEC_PUSH(trace->metrics.items[metric].values, (MetricValue){job, value});
}

static int compare_values(const void *a, const void *b)
{
    return COMPARE(((const MetricValue *)a)->job, ((const MetricValue *)b)->job);
}

void metrics_sort(Metrics *metrics)
{
    VEC_EACH(Metric, metric, *metrics)
        VEC_SORT(metric->values, compare_values);
}

void metrics_renumber(Metrics *metrics, const uint32_t *new_job_numbers)
{
    VEC_EACH(Metric, metric, *metrics) {
        size_t kept = 0;
        VEC_EACH(const MetricValue, entry, metric->values)
            if (new_job_numbers[entry->job] != NONE)
                metric->values.items[kept++] = (MetricValue){new_job_numbers[entry->job], entry->value};
        metric->values.count = kept;
    }
}

void metrics_free(Metrics *metrics)
{
    VEC_EACH(Metric, metric, *metrics)
        VEC_FREE(metric->values);
    VEC_FREE(*metrics);
}

size_t metric_count(const Trace *trace)
{
    return trace->metrics.count;
}

const MetricName *metric_name(const Trace *trace, size_t metric)
{
    return &trace->metrics.items[metric].name;
}

double job_metric(const Trace *trace, uint32_t job, size_t metric)
{
    const Metric *entry = &trace->metrics.items[metric];
    size_t at = VEC_COUNT_BELOW(entry->values, job);
    return at < entry->values.count && entry->values.items[at].job == job ? entry->values.items[at].value
                                                                          : NAN;
}
