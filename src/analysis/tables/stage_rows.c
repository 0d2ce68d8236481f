#include "gpugantt/analysis/stage_rows.h"

#include "analysis/indexes.h"

static const ColumnInfo stage_columns[STAGE_COLUMN_COUNT] = {
    [STAGE_COLUMN_ID] = {"id", .kind = KIND_NUMBER},
    [STAGE_COLUMN_JOB] = {"job", .kind = KIND_NUMBER},
    [STAGE_COLUMN_ENGINE] = {"engine", .kind = KIND_TEXT, .searched = true},
    [STAGE_COLUMN_PID] = {"pid", .kind = KIND_NUMBER},
    [STAGE_COLUMN_COMM] = {"comm", .kind = KIND_TEXT, .searched = true},
    [STAGE_COLUMN_NAME] = {"name", .kind = KIND_TEXT, .searched = true},
    [STAGE_COLUMN_DEPTH] = {"depth", .kind = KIND_NUMBER},
    [STAGE_COLUMN_BEGIN] = {"begin", .kind = KIND_INSTANT},
    [STAGE_COLUMN_END] = {"end", .kind = KIND_INSTANT},
    [STAGE_COLUMN_DURATION] = {"duration", .kind = KIND_DURATION},
    [STAGE_COLUMN_SELF] = {"self", .kind = KIND_DURATION},
    [STAGE_COLUMN_TYPE] = {"type", .kind = KIND_TEXT},
};

static const ColumnIndex stage_measures[] = {STAGE_COLUMN_DURATION, STAGE_COLUMN_SELF};

static const RenderStage *stage_in(const Analysis *analysis, uint32_t row)
{
    return &analysis->trace->stages.rows.items[row];
}

static uint32_t count_stages(const Analysis *analysis)
{
    return (uint32_t)analysis->trace->stages.rows.count;
}

/* A stage lies in the latest one level up, of its process and its engine. Its siblings may overlap it. */
static Int64Vec find_self_times(const RenderStages *stages)
{
    Int64Vec times = {0};
    VEC_RESERVE(times, stages->rows.count);
    Nanos *covered_until = reallocate(NULL, stages->rows.count, sizeof *covered_until);
    Map latest = {0};
    for (uint32_t row = 0; row < stages->rows.count; row++) {
        const RenderStage *stage = &stages->rows.items[row];
        uint64_t engine = key_of_address(stage->engine);
        VEC_PUSH(times, interval_length(stage->when));
        covered_until[row] = stage->when.begin;
        map_put(&latest, engine, key_of_pair(stage->thread, stage->depth), row);
        uint32_t parent = map_get(&latest, engine, key_of_pair(stage->thread, stage->depth - 1));
        if (parent == NONE)
            continue;
        Interval rest = {covered_until[parent], stages->rows.items[parent].when.end};
        times.items[parent] -= interval_length(interval_overlap(stage->when, rest));
        covered_until[parent] = MAX(covered_until[parent], stage->when.end);
    }
    map_free(&latest);
    free(covered_until);
    return times;
}

static Nanos self_time(Analysis *analysis, uint32_t row)
{
    Int64Vec *times = &analysis->indexes->tables.stage_self_times;
    if (times->count == 0)
        *times = find_self_times(&analysis->trace->stages);
    return times->items[row];
}

static int64_t stage_value(Analysis *analysis, uint32_t row, ColumnIndex column)
{
    const RenderStage *stage = stage_in(analysis, row);
    switch (column) {
    case STAGE_COLUMN_ID:
        return (int64_t)row + 1;
    case STAGE_COLUMN_JOB:
        return stage->job == NONE ? UNKNOWN : (int64_t)stage->job + 1;
    case STAGE_COLUMN_PID:
        return stage->thread == NONE ? UNKNOWN : analysis->trace->threads.items[stage->thread].pid;
    case STAGE_COLUMN_DEPTH:
        return stage->depth;
    case STAGE_COLUMN_BEGIN:
        return stage->when.begin;
    case STAGE_COLUMN_END:
        return stage->when.end;
    case STAGE_COLUMN_DURATION:
        return interval_length(stage->when);
    case STAGE_COLUMN_SELF:
        return self_time(analysis, row);
    default:
        return UNKNOWN;
    }
}

static const char *stage_type_name(const Analysis *analysis, uint32_t type)
{
    return analysis->trace->stages.types.items[type];
}

/* NULL for a column that holds none. */
static const char *stage_name(const Analysis *analysis, uint32_t row, ColumnIndex column)
{
    const RenderStage *stage = stage_in(analysis, row);
    switch (column) {
    case STAGE_COLUMN_ENGINE:
        return stage->engine;
    case STAGE_COLUMN_COMM:
        return thread_comm(analysis->trace, stage->thread);
    case STAGE_COLUMN_NAME:
        return stage->name;
    case STAGE_COLUMN_TYPE:
        return stage_type_name(analysis, stage->type);
    default:
        return NULL;
    }
}

static bool stage_text(Analysis *analysis, uint32_t row, ColumnIndex column, Text *out)
{
    const char *name = stage_name(analysis, row, column);
    if (name)
        text_add(out, name);
    return name != NULL;
}

static uint32_t stage_entity(Analysis *analysis, uint32_t row, ColumnIndex column)
{
    const char *name = stage_name(analysis, row, column);
    return name ? name_entity(analysis, name) : NONE;
}

static Interval stage_when(Analysis *analysis, uint32_t row)
{
    return stage_in(analysis, row)->when;
}

static uint32_t count_stage_types(const Analysis *analysis)
{
    return (uint32_t)analysis->trace->stages.types.count;
}

static uint32_t stage_type(const Analysis *analysis, uint32_t row)
{
    return stage_in(analysis, row)->type;
}

static uint32_t count_processes(const Analysis *analysis)
{
    return (uint32_t)analysis->trace->threads.count;
}

static uint32_t stage_process(const Analysis *analysis, uint32_t row)
{
    return stage_in(analysis, row)->thread;
}

static const char *process_label(const Analysis *analysis, uint32_t thread)
{
    return thread == NONE ? "no process" : thread_label(analysis->trace, thread);
}

const RowSchema stage_kind = {
    .noun = "stage",
    .columns = stage_columns,
    .column_count = STAGE_COLUMN_COUNT,
    .csv_column_count = STAGE_COLUMN_TYPE,
    .measures = stage_measures,
    .measure_count = COUNT_OF(stage_measures),
    .basic_measure_count = 1,
    .main_measure = STAGE_COLUMN_DURATION,
    .count = count_stages,
    .value = stage_value,
    .text = stage_text,
    .entity = stage_entity,
    .when = stage_when,
    .type_count = count_stage_types,
    .type = stage_type,
    .type_name = stage_type_name,
    .group_count = count_processes,
    .group = stage_process,
    .group_label = process_label,
};

Selection stages_of_jobs(const Selection *jobs)
{
    Selection stages = {
        .kind = &stage_kind, .analysis = jobs->analysis, .range = jobs->range, .filtered = true};
    for (uint32_t row = 0; row < count_stages(jobs->analysis); row++) {
        const RenderStage *stage = stage_in(jobs->analysis, row);
        bool is_chosen = stage->depth > 0 && stage->job != NONE && jobs->member.items[stage->job];
        VEC_PUSH(stages.member, is_chosen);
        if (is_chosen)
            VEC_PUSH(stages.chosen, row);
    }
    return stages;
}
