#include "series.h"

#include "gpugantt/analysis/frame_rows.h"

static const ColumnInfo frame_columns[FRAME_COLUMN_COUNT] = {
    [FRAME_COLUMN_ID] = {"frame", .kind = KIND_NUMBER},
    [FRAME_COLUMN_SERIES] = {"series", .kind = KIND_TEXT, .searched = true},
    [FRAME_COLUMN_TGID] = {"tgid", .kind = KIND_NUMBER},
    [FRAME_COLUMN_COMM] = {"comm", .kind = KIND_TEXT},
    [FRAME_COLUMN_BEGIN] = {"begin", .kind = KIND_INSTANT},
    [FRAME_COLUMN_END] = {"end", .kind = KIND_INSTANT},
    [FRAME_COLUMN_DURATION] = {"duration", .kind = KIND_DURATION},
    [FRAME_COLUMN_INTERVAL] = {"interval", .kind = KIND_DURATION},
    [FRAME_COLUMN_TARGET] = {"target", .kind = KIND_DURATION},
    [FRAME_COLUMN_LATE] = {"late", .kind = KIND_NUMBER},
    [FRAME_COLUMN_JOBS] = {"jobs", .kind = KIND_NUMBER},
    [FRAME_COLUMN_GPU] = {"gpu", .kind = KIND_DURATION},
    [FRAME_COLUMN_CAUSE] = {"cause", .kind = KIND_TEXT, .searched = true},
    [FRAME_COLUMN_CAUSE_TIME] = {"cause", .kind = KIND_DURATION},
    [FRAME_COLUMN_THREAD] = {"thread", .kind = KIND_TEXT, .searched = true},
    [FRAME_COLUMN_CULPRIT] = {"culprit", .kind = KIND_TEXT, .searched = true},
    [FRAME_COLUMN_REPORTED] = {"reported", .kind = KIND_TEXT},
    [FRAME_COLUMN_ROOT_CAUSE] = {"root_cause", .kind = KIND_TEXT},
    [FRAME_COLUMN_ROOT_CULPRIT] = {"root_culprit", .kind = KIND_TEXT},
    [FRAME_COLUMN_DETAIL] = {"detail", .kind = KIND_TEXT},
    [FRAME_COLUMN_PRESENTED] = {"presented", .kind = KIND_INSTANT},
    [FRAME_COLUMN_NUMBER] = {"number", .kind = KIND_NUMBER},
};

static const ColumnIndex frame_measures[] = {FRAME_COLUMN_DURATION, FRAME_COLUMN_INTERVAL, FRAME_COLUMN_GPU};

Rows frame_rows(Analysis *analysis)
{
    analysis_frames(analysis);
    return (Rows){&frame_kind, analysis};
}

static void prepare_frames(Analysis *analysis, Interval range)
{
    (void)range;
    analysis_frames(analysis);
}

static uint32_t count_frames(const Analysis *analysis)
{
    return (uint32_t)analysis->frames->frames.count;
}

static int64_t frame_value(Analysis *analysis, uint32_t row, ColumnIndex column)
{
    const Frames *frames = analysis->frames;
    const Frame *frame = &frames->frames.items[row];
    const FrameSeries *series = &frames->series.items[frame->series];
    const FrameFacts *facts = frame_facts(frames, frame);
    bool has_end = !frame->is_open && (!facts->reported || known(facts->reported->when.end));
    switch (column) {
    case FRAME_COLUMN_ID:
        return (int64_t)row + 1;
    case FRAME_COLUMN_TGID:
        return series->tgid == NO_PID ? UNKNOWN : series->tgid;
    case FRAME_COLUMN_BEGIN:
        return frame->when.begin;
    case FRAME_COLUMN_END:
        return has_end ? frame->when.end : UNKNOWN;
    case FRAME_COLUMN_DURATION:
        return has_end ? interval_length(frame->when) : UNKNOWN;
    case FRAME_COLUMN_INTERVAL:
        return frame->follows_pause || frame->is_open ? UNKNOWN : frame->interval;
    case FRAME_COLUMN_TARGET:
        return series->is_steps ? UNKNOWN : target_of(frames, frame);
    case FRAME_COLUMN_PRESENTED:
        return facts->presented;
    case FRAME_COLUMN_NUMBER:
        return frame_number(analysis->trace, frames, frame);
    case FRAME_COLUMN_LATE:
        return frame->late;
    case FRAME_COLUMN_JOBS:
        return frame->jobs;
    case FRAME_COLUMN_GPU:
        return frame->gpu;
    case FRAME_COLUMN_CAUSE_TIME:
        return frame->late ? frame_blame(frames, frame)->own.time : UNKNOWN;
    default:
        return UNKNOWN;
    }
}

static Nanos frame_at_least(Analysis *analysis, uint32_t row, ColumnIndex column)
{
    const Frame *frame = &analysis->frames->frames.items[row];
    if (!frame->is_open || !frame->late)
        return UNKNOWN;
    return column == FRAME_COLUMN_DURATION   ? interval_length(frame->when)
           : column == FRAME_COLUMN_INTERVAL ? frame->interval
                                             : UNKNOWN;
}

static const char *frame_name(const Analysis *analysis, uint32_t row, ColumnIndex column)
{
    const Frames *frames = analysis->frames;
    const Frame *frame = &frames->frames.items[row];
    const Blame *blame = frame_blame(frames, frame);
    const char *name = NULL;
    if (column == FRAME_COLUMN_SERIES)
        name = frames->series.items[frame->series].name;
    else if (column == FRAME_COLUMN_COMM)
        name = frames->series.items[frame->series].comm;
    else if (column == FRAME_COLUMN_REPORTED)
        name = frame_report(frames, frame);
    else if (blame && column == FRAME_COLUMN_CAUSE)
        name = path_cause_names[blame->own.cause];
    else if (blame && column == FRAME_COLUMN_THREAD)
        name = blame->thread;
    else if (blame && column == FRAME_COLUMN_CULPRIT)
        name = blame->own.culprit;
    else if (blame && column == FRAME_COLUMN_ROOT_CAUSE)
        name = path_cause_names[blame->root.cause];
    else if (blame && column == FRAME_COLUMN_ROOT_CULPRIT)
        name = blame->root.culprit;
    else if (blame && column == FRAME_COLUMN_DETAIL)
        name = blame->detail;
    return name ? name : "";
}

static bool frame_text(Analysis *analysis, uint32_t row, ColumnIndex column, Text *out)
{
    if (frame_columns[column].kind == KIND_TEXT)
        text_add(out, frame_name(analysis, row, column));
    return frame_columns[column].kind == KIND_TEXT;
}

static uint32_t frame_entity(Analysis *analysis, uint32_t row, ColumnIndex column)
{
    return frame_columns[column].kind == KIND_TEXT ? name_entity(analysis, frame_name(analysis, row, column))
                                                   : NONE;
}

static Interval frame_when(Analysis *analysis, uint32_t row)
{
    return analysis->frames->frames.items[row].when;
}

static uint32_t count_series(const Analysis *analysis)
{
    return (uint32_t)analysis->frames->series.count;
}

static uint32_t series_of_row(const Analysis *analysis, uint32_t row)
{
    return analysis->frames->frames.items[row].series;
}

static const char *series_name(const Analysis *analysis, uint32_t series)
{
    return analysis->frames->series.items[series].name;
}

const RowSchema frame_kind = {
    .noun = "frame",
    .columns = frame_columns,
    .column_count = FRAME_COLUMN_COUNT,
    .csv_column_count = FRAME_COLUMN_COUNT,
    .measures = frame_measures,
    .measure_count = COUNT_OF(frame_measures),
    .basic_measure_count = COUNT_OF(frame_measures),
    .main_measure = FRAME_COLUMN_DURATION,
    .count = count_frames,
    .value = frame_value,
    .text = frame_text,
    .entity = frame_entity,
    .when = frame_when,
    .at_least = frame_at_least,
    .filters_by_bounds = true,
    .type_count = count_series,
    .type = series_of_row,
    .type_name = series_name,
    .group_count = count_series,
    .group = series_of_row,
    .group_label = series_name,
    .prepare = prepare_frames,
};
