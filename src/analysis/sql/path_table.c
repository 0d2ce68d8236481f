/* The steps of each frame's critical path that wait on nobody. They tile the frame. */
#include "table.h"

#include "gpugantt/analysis/frame_rows.h"

typedef enum {
    PART_FRAME,
    PART_BEGIN,
    PART_END,
    PART_DURATION,
    PART_DEPTH,
    PART_TID,
    PART_COMM,
    PART_JOB,
    PART_SPAN,
    PART_WAIT,
    PART_CAUSE,
    PART_CULPRIT,
    PART_ROOT_CAUSE,
    PART_ROOT_CULPRIT,
    PART_INFERRED,
    PART_COLUMNS
} PartColumn;

static const SqlColumn part_columns[PART_COLUMNS] = {[PART_FRAME] = {"frame", SQL_FRAME, .seeks = true},
                                                     [PART_BEGIN] = {"begin_ns", SQL_INSTANT, .seeks = true},
                                                     [PART_END] = {"end_ns", SQL_INSTANT, .seeks = true},
                                                     [PART_DURATION] = {"duration_ns", .type = SQL_DURATION},
                                                     [PART_DEPTH] = {"depth", .type = SQL_INTEGER},
                                                     [PART_TID] = {"tid", .type = SQL_INTEGER},
                                                     [PART_COMM] = {"comm", .type = SQL_TEXT},
                                                     [PART_JOB] = {"job", .type = SQL_JOB},
                                                     [PART_SPAN] = {"span", .type = SQL_SPAN},
                                                     [PART_WAIT] = {"wait", .type = SQL_TEXT},
                                                     [PART_CAUSE] = {"cause", .type = SQL_TEXT},
                                                     [PART_CULPRIT] = {"culprit", .type = SQL_TEXT},
                                                     [PART_ROOT_CAUSE] = {"root_cause", .type = SQL_TEXT},
                                                     [PART_ROOT_CULPRIT] = {"root_culprit", .type = SQL_TEXT},
                                                     [PART_INFERRED] = {"inferred", .type = SQL_INTEGER}};

typedef struct {
    Sql *sql;
    uint32_t next, end; /* frames */
    Nanos from, to;     /* its parts end no earlier, and begin no later */
    Explanation explanation;
    size_t part;
} PathStream;

static void *open_paths(Table *table, const Bounds *bounds)
{
    int64_t count = (int64_t)analysis_frames(table->sql->analysis)->frames.count;
    PathStream *stream = allocate(1, sizeof *stream);
    *stream = (PathStream){table->sql, (uint32_t)(CLAMP(bounds[PART_FRAME].least, 1, count + 1) - 1),
                           (uint32_t)CLAMP(bounds[PART_FRAME].most, 0, count),
                           MAX(bounds[PART_BEGIN].least, bounds[PART_END].least),
                           .to = MIN(bounds[PART_BEGIN].most, bounds[PART_END].most)};
    return stream;
}

/* A reported frame's path may start at its floor, before its own begin. */
static bool is_wanted(const PathStream *stream, uint32_t index)
{
    Analysis *analysis = stream->sql->analysis;
    const Frame *frame = &analysis->frames->frames.items[index];
    return frame->when.end >= stream->from && MIN(frame->when.begin, frame->floor) <= stream->to &&
           row_is_in_range(frame_rows(analysis), index, stream->sql->scope.range);
}

static SqlStep next_part(void *state, Error *error)
{
    (void)error;
    PathStream *stream = state;
    for (stream->part++; stream->part >= stream->explanation.exact.count; stream->next++) {
        if (stream->next >= stream->end)
            return SQL_DONE;
        explanation_free(&stream->explanation);
        stream->explanation = is_wanted(stream, stream->next)
                                  ? explain_frame(stream->sql->analysis, stream->next)
                                  : (Explanation){0};
        stream->part = 0;
    }
    return SQL_ROW;
}

static SqlValue read_part(void *state, size_t column)
{
    const PathStream *stream = state;
    Sql *sql = stream->sql;
    const Trace *trace = sql->scope.trace;
    const Part *part = &stream->explanation.exact.items[stream->part];
    const Step *steps = stream->explanation.path.items;
    const Step *step = &steps[part->leaf];
    switch (column) {
    case PART_FRAME:
        return integer_value(stream->next);
    case PART_BEGIN:
        return integer_value(part->when.begin);
    case PART_END:
        return integer_value(part->when.end);
    case PART_DURATION:
        return integer_value(interval_length(part->when));
    case PART_DEPTH:
        return integer_value(step->depth);
    case PART_TID:
        return integer_value(
            step->who.thread == NONE ? UNKNOWN : tid_or_unknown(trace->threads.items[step->who.thread].pid));
    case PART_COMM:
        return text_value(sql, thread_name_at(trace, step->who.thread, part->when.begin));
    case PART_JOB:
        return id_value(step->who.job);
    case PART_SPAN:
        return id_value(part->span);
    case PART_WAIT:
        return text_value(sql, step->type->name);
    case PART_CAUSE:
    case PART_ROOT_CAUSE:
        return text_value(sql, path_cause_names[column == PART_CAUSE ? part->cause : part->root_cause]);
    case PART_CULPRIT:
    case PART_ROOT_CULPRIT:
        return text_value(sql, step_culprit(trace, &steps[column == PART_CULPRIT ? part->held : part->root]));
    default:
        return integer_value(step->is_inferred);
    }
}

static void close_paths(void *state)
{
    explanation_free(&((PathStream *)state)->explanation);
    free(state);
}

static int64_t id_of_part(void *state)
{
    const PathStream *stream = state;
    return (int64_t)key_of_pair(stream->next, stream->part);
}

const TableType path_table = {"path",
                              .columns = part_columns,
                              .column_count = PART_COLUMNS,
                              .needs.frames = true,
                              .open = open_paths,
                              .next = next_part,
                              .read = read_part,
                              .close = close_paths,
                              .row_id = id_of_part};
