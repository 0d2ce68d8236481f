#include "gpugantt/analysis/job_survey.h"

#include "gpugantt/analysis/stats.h"
#include "gpugantt/base/sort.h"

static void take_percentiles(Int64Vec *values, TypeMeasure measure, TypeTimes *times)
{
    Nanos found[] = {UNKNOWN, UNKNOWN};
    size_t count = values->count;
    if (count)
        select_ranks(values->items, count,
                     (size_t[]){percentile_rank(count, 50 * PERCENT), percentile_rank(count, 99 * PERCENT)},
                     found, COUNT_OF(found));
    times->p50[measure] = found[0];
    times->p99[measure] = found[1];
    values->count = 0;
}

static ALWAYS_INLINE void add_if_known(Int64Vec *values, Nanos value)
{
    if (known(value))
        VEC_PUSH(*values, value);
}

static void free_each(Int64Vec *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        VEC_FREE(values[i]);
    free(values);
}

/* One measure at a time, since its values are as many as the jobs. */
static ALWAYS_INLINE void measure_types(const Selection *selection, TypeMeasure measure, Int64Vec *values,
                                        TypeTimes *types)
{
    const Trace *trace = selection->analysis->trace;
    VEC_EACH(const uint32_t, index, selection->jobs) {
        const Job *job = &trace->jobs.items[*index];
        Nanos value = measure == TYPE_WAIT   ? job_wait(job)
                      : measure == TYPE_EXEC ? job_exec(trace, job)
                                             : job_total(job);
        add_if_known(&values[job->type], value);
        if (measure == TYPE_EXEC) {
            types[job->type].jobs++;
            types[job->type].exec = saturating_add(types[job->type].exec, MAX(value, 0));
        }
    }
    for (size_t type = 0; type < trace->types.count; type++)
        take_percentiles(&values[type], measure, &types[type]);
}

static TypeTimes *times_of_types(const Selection *selection)
{
    size_t count = selection->analysis->trace->types.count;
    TypeTimes *types = allocate(count, sizeof *types);
    Int64Vec *values = allocate(count, sizeof *values);
    measure_types(selection, TYPE_WAIT, values, types);
    measure_types(selection, TYPE_EXEC, values, types);
    measure_types(selection, TYPE_TOTAL, values, types);
    free_each(values, count);
    return types;
}

static TypeTimes *times_of_contexts(const Selection *selection)
{
    const Trace *trace = selection->analysis->trace;
    TypeTimes *contexts = allocate(trace->contexts.count, sizeof *contexts);
    Int64Vec *values = allocate(trace->contexts.count, sizeof *values);
    VEC_EACH(const uint32_t, index, selection->jobs) {
        const Job *job = &trace->jobs.items[*index];
        if (job->context != NONE)
            add_if_known(&values[job->context], job_total(job));
    }
    for (size_t context = 0; context < trace->contexts.count; context++)
        take_percentiles(&values[context], TYPE_TOTAL, &contexts[context]);
    free_each(values, trace->contexts.count);
    return contexts;
}

/* The outliers need most memory meanwhile, so they come first, before the caller's frames have theirs. */
JobSurvey survey_jobs(const Selection *selection)
{
    JobSurvey survey = {.outliers = find_outliers(selection)};
    survey.types = times_of_types(selection);
    survey.contexts = times_of_contexts(selection);
    return survey;
}

void job_survey_free(JobSurvey *survey)
{
    free(survey->types);
    free(survey->contexts);
    VEC_FREE(survey->outliers.groups);
}
