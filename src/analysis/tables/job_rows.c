#include "analysis/indexes.h"
#include "gpugantt/analysis/loads.h"
#include "gpugantt/base/async.h"

const ColumnInfo columns[COLUMN_COUNT] = {
    [COLUMN_ID] = {"id", .kind = KIND_NUMBER},
    [COLUMN_SOURCE] = {"source", .kind = KIND_TEXT},
    [COLUMN_BLOCK] = {"block", .kind = KIND_TEXT, .searched = true},
    [COLUMN_CONTEXT] = {"ctx", .kind = KIND_TEXT, .searched = true},
    [COLUMN_JOB_ID] = {"job_id", .kind = KIND_NUMBER},
    [COLUMN_TYPE] = {"type", .kind = KIND_TEXT, .searched = true},
    [COLUMN_PID] = {"pid", .kind = KIND_NUMBER},
    [COLUMN_COMM] = {"comm", .kind = KIND_TEXT, .searched = true},
    [COLUMN_PRIORITY] = {"prio", .kind = KIND_NUMBER},
    [COLUMN_ENQUEUE] = {"enqueue", .kind = KIND_INSTANT},
    [COLUMN_SUBMIT] = {"submit", .kind = KIND_INSTANT},
    [COLUMN_BEGIN] = {"begin", .kind = KIND_INSTANT},
    [COLUMN_END] = {"end", .kind = KIND_INSTANT},
    [COLUMN_WAIT] = {"wait", .kind = KIND_DURATION},
    [COLUMN_EXEC] = {"exec", .kind = KIND_DURATION},
    [COLUMN_TOTAL] = {"total", .kind = KIND_DURATION},
    [COLUMN_SLICES] = {"slices", .kind = KIND_NUMBER},
    [COLUMN_FLAGS] = {"flags", .kind = KIND_TEXT, .is_list = true},
    [COLUMN_WAITS_ON] = {"waits_on", .kind = KIND_TEXT, .is_list = true},
    [COLUMN_SIGNALS] = {"signals", .kind = KIND_TEXT, .is_list = true},
    [COLUMN_FENCE] = {"fence", .kind = KIND_DURATION},
    [COLUMN_PREEMPTED] = {"preempted", .kind = KIND_DURATION},
    [COLUMN_OWN] = {"own", .kind = KIND_DURATION},
    [COLUMN_OTHERS] = {"others", .kind = KIND_DURATION},
    [COLUMN_IDLE] = {"idle", .kind = KIND_DURATION},
    [COLUMN_UNKNOWN] = {"unknown", .kind = KIND_DURATION},
    [COLUMN_QUEUE] = {"queue", .kind = KIND_DURATION},
    [COLUMN_RING] = {"ring", .kind = KIND_DURATION},
    [COLUMN_KIND] = {"kind", .kind = KIND_TEXT},
    [COLUMN_NAME] = {"name", .kind = KIND_TEXT},
    [COLUMN_OPERATOR] = {"operator", .kind = KIND_TEXT},
    [COLUMN_BYTES] = {"bytes", .kind = KIND_NUMBER},
    [COLUMN_DEVICE] = {"device", .kind = KIND_NUMBER},
    [COLUMN_RANK] = {"rank", .kind = KIND_NUMBER},
};

const ColumnIndex measures[MEASURE_COUNT] = {COLUMN_WAIT,   COLUMN_EXEC,  COLUMN_TOTAL,     COLUMN_QUEUE,
                                             COLUMN_RING,   COLUMN_FENCE, COLUMN_PREEMPTED, COLUMN_OWN,
                                             COLUMN_OTHERS, COLUMN_IDLE,  COLUMN_UNKNOWN};

static int64_t first_fence_key(const Trace *trace, const Job *job, bool signalled)
{
    EACH_FENCE(fence, trace, job)
        if ((fence->role == FENCE_SIGNALS) == signalled)
            return (int64_t)(key_of_pair(trace->timelines.items[fence->timeline].id, fence->value) &
                             INT64_MAX);
    return UNKNOWN;
}

static Nanos cause_value(Analysis *analysis, uint32_t index, Cause cause)
{
    JobRowCache *cache = &analysis->indexes->job_cells;
    if (cache->split_id != index + 1) {
        cache->split_id = index + 1;
        cache->has_causes = job_causes(analysis, index, &cache->causes);
    }
    return cache->has_causes ? stated_cause(&analysis->trace->jobs.items[index], &cache->causes, cause)
                             : UNKNOWN;
}

static int64_t device_value(const Device *device, ColumnIndex column)
{
    return !device                   ? UNKNOWN
           : column == COLUMN_DEVICE ? device->number
           : device->rank == NO_RANK ? UNKNOWN
                                     : device->rank;
}

static const char *detail_name(const Trace *trace, uint32_t index, ColumnIndex column)
{
    const JobDetail *detail = job_detail(trace, index);
    const char *name = column == COLUMN_NAME ? detail->name : detail->operator_name;
    return name ? name : "";
}

static ALWAYS_INLINE int64_t value_of(Analysis *analysis, uint32_t index, ColumnIndex column)
{
    const Trace *trace = analysis->trace;
    const Job *job = &trace->jobs.items[index];
    switch (column) {
    case COLUMN_ID:
        return (int64_t)index + 1;
    case COLUMN_JOB_ID:
        return job->flags & JOB_HAS_ID ? (int64_t)MIN(job_driver_id(trace, job), (uint64_t)INT64_MAX)
                                       : UNKNOWN;
    case COLUMN_PID:
        return job->thread == NONE ? UNKNOWN : trace->threads.items[job->thread].pid;
    case COLUMN_PRIORITY:
        return job_priority(trace, job) == NO_PRIORITY ? UNKNOWN : job_priority(trace, job);
    case COLUMN_ENQUEUE:
        return job->enqueue;
    case COLUMN_SUBMIT:
        return job->submit;
    case COLUMN_BEGIN:
        return job->begin;
    case COLUMN_END:
        return job->end;
    case COLUMN_WAIT:
        return job_wait(job);
    case COLUMN_QUEUE:
        return elapsed(job->enqueue, job->submit);
    case COLUMN_RING:
        return elapsed(job->submit, job->begin);
    case COLUMN_EXEC:
        return job_exec(trace, job);
    case COLUMN_TOTAL:
        return job_total(job);
    case COLUMN_SLICES:
        return job_slice_count(trace, job);
    case COLUMN_WAITS_ON:
    case COLUMN_SIGNALS:
        return first_fence_key(trace, job, column == COLUMN_SIGNALS);
    case COLUMN_BYTES:
        return job_detail(trace, index)->bytes;
    case COLUMN_DEVICE:
    case COLUMN_RANK:
        return device_value(block_device(trace, job->block), column);
    default:
        return column >= COLUMN_FENCE && column <= COLUMN_UNKNOWN
                   ? cause_value(analysis, index, (Cause)(CAUSE_FENCE + (column - COLUMN_FENCE)))
                   : UNKNOWN;
    }
}

int64_t column_value(Analysis *analysis, uint32_t index, ColumnIndex column)
{
    return value_of(analysis, index, column);
}

static bool job_text(Analysis *analysis, uint32_t index, ColumnIndex column, Text *out)
{
    const Trace *trace = analysis->trace;
    const Job *job = &trace->jobs.items[index];
    switch (column) {
    case COLUMN_SOURCE:
        text_add(out, trace->sources.items[job->source]);
        return true;
    case COLUMN_BLOCK:
        text_add(out, block_name(trace, job->block));
        return true;
    case COLUMN_CONTEXT:
        text_add(out, context_id(trace, job->context));
        return true;
    case COLUMN_TYPE:
        text_add(out, type_name(trace, job->type));
        return true;
    case COLUMN_COMM:
        text_add(out, job_comm(trace, index));
        return true;
    case COLUMN_KIND:
        text_add(out, work_kind_names[job_detail(trace, index)->kind]);
        return true;
    case COLUMN_NAME:
    case COLUMN_OPERATOR:
        text_add(out, detail_name(trace, index, column));
        return true;
    case COLUMN_FLAGS:
        describe_flags(out, job->flags);
        return true;
    case COLUMN_WAITS_ON:
    case COLUMN_SIGNALS:
        describe_fences(out, trace, job, column == COLUMN_SIGNALS);
        return true;
    case COLUMN_JOB_ID:
        if (job->flags & JOB_HAS_ID)
            text_add_unsigned(out, job_driver_id(trace, job));
        return true;
    default:
        return false;
    }
}

static ALWAYS_INLINE const Job *job_like(const Job *jobs, JobClasses classes, uint32_t index)
{
    return &jobs[classes.class_of ? classes.examples.items[classes.class_of[index]] : index];
}

static ALWAYS_INLINE uint32_t comm_entity(Analysis *analysis, uint32_t index, uint32_t thread)
{
    const Trace *trace = analysis->trace;
    if (thread == NONE || trace->threads.items[thread].names.count < 2)
        return thread + 1;
    const char *comm = job_comm(trace, index);
    if (comm == trace->threads.items[thread].comm)
        return thread + 1;
    return (uint32_t)trace->threads.count + 1 + name_entity(analysis, comm);
}

/* Indexes are shifted by one, which takes NONE to 0. */
static uint32_t job_entity(Analysis *analysis, uint32_t index, ColumnIndex column)
{
    const Job *job = &analysis->trace->jobs.items[index];
    switch (column) {
    case COLUMN_SOURCE:
        return job->source;
    case COLUMN_BLOCK:
        return job->block + 1;
    case COLUMN_CONTEXT:
        return job->context + 1;
    case COLUMN_TYPE:
        return job->type + 1;
    case COLUMN_COMM:
        return comm_entity(analysis, index, job->thread);
    case COLUMN_KIND:
        return job_detail(analysis->trace, index)->kind;
    case COLUMN_NAME:
    case COLUMN_OPERATOR:
        return name_entity(analysis, detail_name(analysis->trace, index, column));
    case COLUMN_FLAGS:
        return job->flags & ((1U << JOB_FLAG_COUNT) - 1);
    default:
        return NONE;
    }
}

typedef struct {
    Analysis *analysis;
    Cause cause;
    const uint32_t *indexes;
    size_t count;
    int64_t *out;
} CauseReading;

static void *read_causes(void *argument)
{
    CauseReading *reading = argument;
    for (size_t i = 0; i < reading->count; i++)
        reading->out[i] = cause_value(reading->analysis, reading->indexes[i], reading->cause);
    return NULL;
}

static void read_causes_in_halves(Analysis *analysis, Cause cause, const uint32_t *indexes, size_t count,
                                  int64_t *out)
{
    size_t half = count / 2;
    int64_t *middle = out + half;
    CauseReading first = {analysis, cause, indexes, half, out};
    CauseReading second = {analysis_new(analysis->trace), cause, indexes + half, count - half, middle};
    /* Building the occupancies again would take the second thread as long as its half of the jobs. */
    borrow_occupancies(second.analysis, analysis);
    AsyncCall beside = async_call(read_causes, &second);
    read_causes(&first);
    async_join(beside);
    analysis_free(second.analysis);
}

static void read_jobs(Analysis *analysis, Facet facet, ColumnIndex column, const uint32_t *indexes,
                      size_t count, int64_t *out)
{
    const Job *jobs = analysis->trace->jobs.items;
    const JobClasses classes = analysis->job_classes ? *analysis->job_classes : (JobClasses){0};
    const uint32_t shift = facet == FACET_ENTITY;
    enum { MANY_JOBS = 1 << 14 };
    if (facet == FACET_VALUE && column >= COLUMN_FENCE && column <= COLUMN_UNKNOWN && count >= MANY_JOBS)
        read_causes_in_halves(analysis, (Cause)(CAUSE_FENCE + (column - COLUMN_FENCE)), indexes, count, out);
    else if (facet == FACET_VALUE)
        for (size_t i = 0; i < count; i++)
            out[i] = value_of(analysis, indexes[i], column);
    else if (facet == FACET_ENTITY && column == COLUMN_COMM)
        for (size_t i = 0; i < count; i++)
            out[i] = comm_entity(analysis, indexes[i], job_like(jobs, classes, indexes[i])->thread);
    else if (facet == FACET_TYPE || (facet == FACET_ENTITY && column == COLUMN_TYPE))
        for (size_t i = 0; i < count; i++)
            out[i] = job_like(jobs, classes, indexes[i])->type + shift;
    else if (facet == FACET_GROUP || column == COLUMN_CONTEXT)
        for (size_t i = 0; i < count; i++)
            out[i] = job_like(jobs, classes, indexes[i])->context + shift;
    else if (column == COLUMN_BLOCK)
        for (size_t i = 0; i < count; i++)
            out[i] = job_like(jobs, classes, indexes[i])->block + shift;
    else
        for (size_t i = 0; i < count; i++)
            out[i] = job_entity(analysis, indexes[i], column);
}

static uint32_t count_jobs(const Analysis *analysis)
{
    return (uint32_t)analysis->trace->jobs.count;
}

static Interval job_when(Analysis *analysis, uint32_t index)
{
    const Job *job = &analysis->trace->jobs.items[index];
    Interval life = job_life(job);
    if (unfinished_job(analysis, index))
        life.end = analysis->trace->range.end;
    return life;
}

static uint32_t count_types(const Analysis *analysis)
{
    return (uint32_t)analysis->trace->types.count;
}

static uint32_t job_type(const Analysis *analysis, uint32_t index)
{
    return analysis->trace->jobs.items[index].type;
}

static const char *job_type_name(const Analysis *analysis, uint32_t type)
{
    return type_name(analysis->trace, type);
}

static uint32_t count_contexts(const Analysis *analysis)
{
    return (uint32_t)analysis->trace->contexts.count;
}

static uint32_t job_context(const Analysis *analysis, uint32_t index)
{
    return analysis->trace->jobs.items[index].context;
}

static const char *job_context_label(const Analysis *analysis, uint32_t context)
{
    return context_label(analysis->trace, context);
}

static const char *job_alias(const Analysis *analysis, uint32_t index, ColumnIndex column)
{
    uint32_t context = job_context(analysis, index);
    return column == COLUMN_CONTEXT && context != NONE ? context_label(analysis->trace, context) : NULL;
}

static Nanos unfinished_at_least(const Trace *trace, const UnfinishedJob *unfinished, ColumnIndex column)
{
    const Job *job = &trace->jobs.items[unfinished->job];
    Nanos now = trace->range.end;
    Nanos began = known(unfinished->running_since) ? unfinished->running_since
                  : job->flags & JOB_LATENCY       ? UNKNOWN
                                                   : now;
    switch (column) {
    case COLUMN_TOTAL:
        return now - job_start(job);
    case COLUMN_EXEC:
        return elapsed(unfinished->running_since, now);
    case COLUMN_WAIT:
        return known(job->begin) ? UNKNOWN : elapsed(job_start(job), began);
    case COLUMN_RING:
        return known(job->begin) ? UNKNOWN : elapsed(job->submit, began);
    case COLUMN_QUEUE:
        return job->flags & JOB_ON_RING && !known(job->submit) ? elapsed(job->enqueue, now) : UNKNOWN;
    default:
        return UNKNOWN;
    }
}

static Nanos job_at_least(Analysis *analysis, uint32_t index, ColumnIndex column)
{
    const Job *job = &analysis->trace->jobs.items[index];
    const UnfinishedJob *unfinished = unfinished_job(analysis, index);
    if (unfinished)
        return unfinished_at_least(analysis->trace, unfinished, column);
    bool is_sure = !(job->flags & (JOB_LOSS | JOB_GUESSED | JOB_LATE_END | JOB_MERGED | JOB_NO_ENQUEUE));
    return column == COLUMN_TOTAL && is_sure ? job_duration(job) : UNKNOWN;
}

static bool job_hangs(Analysis *analysis, uint32_t index)
{
    const UnfinishedJob *unfinished = unfinished_job(analysis, index);
    return unfinished && unfinished->hangs;
}

static Nanos job_busy(const Analysis *analysis, uint32_t index, Interval range)
{
    const Trace *trace = analysis->trace;
    Nanos busy = UNKNOWN;
    EACH_SLICE(slice, trace, &trace->jobs.items[index])
        busy = saturating_add(MAX(busy, 0), observed_part(trace, slice, range));
    return busy;
}

const RowSchema job_kind = {
    .noun = "job",
    .columns = columns,
    .column_count = COLUMN_COUNT,
    .csv_column_count = COLUMN_IDLE + 1,
    .measures = measures,
    .measure_count = MEASURE_COUNT,
    .basic_measure_count = BASIC_MEASURE_COUNT,
    .main_measure = COLUMN_TOTAL,
    .count = count_jobs,
    .value = column_value,
    .text = job_text,
    .entity = job_entity,
    .when = job_when,
    .type_count = count_types,
    .type = job_type,
    .type_name = job_type_name,
    .group_count = count_contexts,
    .group = job_context,
    .group_label = job_context_label,
    .read = read_jobs,
    .alias = job_alias,
    .at_least = job_at_least,
    .hangs = job_hangs,
    .busy = job_busy,
};
